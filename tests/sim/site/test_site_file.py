"""A site file holds what was saved, and one that was damaged or forged gets a message."""

import zlib
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from ag_comm_sim.site import site_file
from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.site.site_file import load_site, save_site, site_bytes, site_from_bytes
from ag_comm_sim.site.surface import Site
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.tensor_files import pack_tensors, unpack_tensors

LAYERS = ("ground_m", "buildings_m", "trees_m")
ORIGIN = Origin(latitude_deg=-33.86, longitude_deg=151.21, altitude_m=41.5)
SOUND = site_bytes(Site(8, *np.arange(48, dtype=np.float32).reshape(3, 4, 4), ORIGIN, ("a.tif",)))
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([*Origin.model_fields, "x"]), inner)
    ),
    max_leaves=5,
)


def read_forged(layers=None, **about):
    """With a valid checksum."""
    sound_layers, sound_about = unpack_tensors(SOUND, "f", "site", "")
    kept = {
        name: each for name, each in (sound_layers | (layers or {})).items() if each is not None
    }
    return site_from_bytes(pack_tensors("site", kept, sound_about | about), "f")


def assert_usable(site):
    assert site.ground_m.shape == site.buildings_m.shape == site.trees_m.shape
    assert (np.abs(site.tops_m()) <= 20_000).all()
    assert (site.tops_m() >= site.ground_m).all()
    assert site.cell_m > 0
    assert site_from_bytes(site_bytes(site), "f").origin == site.origin


def packed(content):
    return np.frombuffer(zlib.compress(content), np.uint8)


@given(arrays(np.float32, (3, 6, 6), elements=st.floats(0, 9000, width=32)))
def test_heights_come_back_to_the_centimetre(layers):
    layers[0] -= 4000
    site = site_from_bytes(site_bytes(Site(12, *layers, ORIGIN, ("é.tif",))), "f")
    assert np.abs([getattr(site, name) for name in LAYERS] - layers).max() < 0.0065
    assert (site.size_m, site.origin, site.sources) == (12, ORIGIN, ("é.tif",))


@given(st.integers(0, len(SOUND) - 1), st.binary(max_size=4), st.integers(0, len(SOUND)))
def test_any_bytes_replaced(start, new, removed):
    with suppress(InputError):
        assert_usable(site_from_bytes(SOUND[:start] + new + SOUND[start + removed % 5 :], "f"))
    with pytest.raises(InputError):
        site_from_bytes(SOUND[:start], "f")


@given(st.sampled_from(["size_m", "cells", "origin", "sources", "other"]), JUNK)
def test_any_description(key, value):
    with suppress(InputError):
        assert_usable(read_forged(**{key: value}))


@given(
    st.sampled_from(LAYERS),
    st.none()
    | arrays(st.sampled_from(["u1", "i4", "f8", "?"]), array_shapes(min_dims=0, min_side=0))
    | st.binary(max_size=80).map(packed)
    | arrays("<i4", 16).map(lambda steps: packed(steps.tobytes())),
)
def test_any_layer(name, layer):
    with suppress(InputError):
        assert_usable(read_forged({name: layer}))


def test_a_layer_that_unpacks_to_more_than_it_should_is_refused():
    with pytest.raises(InputError, match="do not fit its size"):
        read_forged({"trees_m": packed(bytes(10_000_000))})


def test_a_layer_without_its_end_is_refused():
    with pytest.raises(InputError, match="do not fit its size"):
        read_forged({"trees_m": packed(bytes(64))[:-4]})


@pytest.mark.parametrize("about", [{"cells": 4002}, {"size_m": 20_001}, {"cells": 3}])
def test_a_site_past_the_limits_is_refused(about):
    with pytest.raises(InputError, match=next(iter(about))):
        read_forged(**about)


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    save_site(tmp_path / "a.site", read_forged())
    assert load_site(tmp_path / "a.site").trees_m[3, 3] == 47
    monkeypatch.setattr(site_file, "MAX_BYTES", 100)
    for path in (tmp_path / "a.site", "/dev/zero"):
        with pytest.raises(InputError, match="limit of 100 bytes"):
            load_site(path)
