"""A site as one safetensors file: each layer in whole centimetres, compressed."""

import zlib
from pathlib import Path

import numpy as np
from pydantic import Field

from ag_comm_sim.settings import Settings, validate
from ag_comm_sim.site.geodesy import Origin
from ag_comm_sim.site.surface import LAYERS, MAX_CELLS, MAX_SIZE_M, Site
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.files import write_atomically
from ag_comm_sim.support.reading import read_at_most
from ag_comm_sim.support.tensor_files import pack_tensors, unpack_tensors

MAX_BYTES = 250_000_000
_TALLEST_M = 10_000.0
_MAKER = "ag-comm site"


class _Header(Settings):
    size_m: float = Field(ge=1, le=MAX_SIZE_M)
    cells: int = Field(ge=2, le=MAX_CELLS, multiple_of=2)
    origin: Origin | None = None
    sources: tuple[str, ...] = ()


def to_centimetres(metres: np.ndarray) -> np.ndarray:
    """Heights as a file keeps them, so that a site is the same before and after it is saved."""
    return _in_metres(_in_centimetres(metres))


def site_bytes(site: Site) -> bytes:
    header = _Header(
        size_m=site.size_m, cells=len(site.ground_m), origin=site.origin, sources=site.sources
    )
    layers = {name: _compressed(getattr(site, name)) for name in LAYERS}
    return pack_tensors("site", layers, header.model_dump(mode="json"))


def site_from_bytes(content: bytes, source: str) -> Site:
    arrays, about = unpack_tensors(content, source, "site", _MAKER)
    header = validate(_Header, about, source)
    try:
        ground, buildings, trees = (_expanded(arrays[name], header.cells) for name in LAYERS)
    except (KeyError, ValueError, zlib.error):
        raise InputError(
            f"{source}: its layers do not fit its size; make it again with `{_MAKER}`"
        ) from None
    heights = (np.abs(ground), buildings, trees)
    if not all(each.min() >= 0 and each.max() <= _TALLEST_M for each in heights):
        raise InputError(f"{source}: holds impossible heights; make it again with `{_MAKER}`")
    return Site(header.size_m, ground, buildings, trees, header.origin, header.sources)


def save_site(path: Path, site: Site) -> None:
    with write_atomically(path) as file:
        file.write(site_bytes(site))


def read_site_bytes(path: Path) -> bytes:
    return read_at_most(path, MAX_BYTES, "a site")


def load_site(path: str | Path) -> Site:
    return site_from_bytes(read_site_bytes(Path(path)), str(path))


def _in_centimetres(metres: np.ndarray) -> np.ndarray:
    centimetres: np.ndarray = np.rint(metres * 100.0).astype("<i4")
    return centimetres


def _in_metres(centimetres: np.ndarray) -> np.ndarray:
    return centimetres.astype(np.float32) / np.float32(100)


def _compressed(metres: np.ndarray) -> np.ndarray:
    """Neighbouring cells are alike, so the steps between them take far less room."""
    steps = np.diff(_in_centimetres(metres), axis=1, prepend=np.int32(0))
    return np.frombuffer(zlib.compress(steps.tobytes(), level=3), np.uint8)


def _expanded(packed: np.ndarray, cells: int) -> np.ndarray:
    # The bound stops a small file from unpacking to more than its header says.
    stream = zlib.decompressobj()
    content = stream.decompress(packed.tobytes(), 4 * cells * cells + 1)
    if not stream.eof:
        raise ValueError("the layer is cut short, or too long")
    steps = np.frombuffer(content, "<i4").reshape(cells, cells)
    return _in_metres(steps.cumsum(axis=1, dtype=np.int32))
