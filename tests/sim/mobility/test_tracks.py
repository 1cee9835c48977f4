"""Track files as people save them."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ag_comm_sim.mobility import make_crowd
from ag_comm_sim.mobility.track_files import read_tracks
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.support.errors import InputError
from support import ROOT

CLEAN = "user,time,x,y\na,0,0,0\na,4,100.5,-40\nb,2,10,10\nb,3,20,10\n"
EXPECTED = np.array(
    [
        [[0, 10], [0, 10]],
        [[25.125, 10], [-10, 10]],
        [[50.25, 10], [-20, 10]],
        [[75.375, 20], [-30, 10]],
    ]
)
GPX = """<?xml version="1.0"?><gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>
<trkpt lat="47.397742" lon="8.545594"><time>2026-05-01T10:00:00Z</time></trkpt>
<trkpt lat="47.398742" lon="8.546594"><time>2026-05-01T12:00:02+02:00</time></trkpt>
</trkseg></trk></gpx>"""


def paths(content, name="walk.csv", more=""):
    Path("here").mkdir(exist_ok=True)
    Path("here", name).write_bytes(content if isinstance(content, bytes) else content.encode())
    Path("here/s.yaml").write_text(
        f"time: {{slot_s: 1}}\nusers:\n  mobility: {{model: tracks, file: {name}{more}}}"
    )
    scenario = load_scenario("here/s.yaml")
    crowd, path = make_crowd(scenario, NamedNoise(0, [0], range(scenario.users.count))), []
    for _ in range(4):
        path.append(crowd.xy[..., 0])
        crowd.advance()
    return np.array(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN + "Total,9,130.5,-20\n",
        CLEAN.replace(",", " , "),
        CLEAN.replace("100.5", '"100,5"'),
        "Walk in the park, May\n\n" + CLEAN + ",,,\n",
        "Y (m),Note,X [m],Time (s),User ID\n10,,20,3,b\n-40,,1.005e2,4,a\n10,,10,2,b\n0,,0,0,a\n",
        "id,timestamp,x,y\na,2026-05-01T10:00:00Z,0,0\na,2026-05-01 12:00:04+02:00,100.5,-40\n"
        "b,2026-05-01 05:00:02-05:00,10,10\nb,2026-05-01 10:00:03 UTC,20,10\n",
    ],
)
def test_every_spelling_gives_the_clean_result(content):
    assert paths(content) == pytest.approx(EXPECTED)


def test_degrees_become_metres_from_the_origin_or_the_tracks_middle():
    origin = ", origin: {latitude_deg: 47.397742, longitude_deg: 8.545594, altitude_m: 488}"
    assert paths(GPX, "walk.gpx", origin)[2, :, 0] == pytest.approx([75.494, 111.187], abs=0.01)
    in_csv = paths("time;lat;lon\n0;47,397742;8,545594\n2;47,398742;8,546594\n")
    assert in_csv[[0, 1], :, 0] == pytest.approx(np.array([[-37.74, -55.59], [0, 0]]), abs=0.01)


def test_tracks_can_start_together_and_part_way():
    assert paths(CLEAN, more=", align: start, start_s: 1")[0].tolist() == [[25.125, 20], [-10, 10]]


@pytest.mark.parametrize(
    ("content", "name", "words"),
    [
        ("x,y\n1,2\n", "t.csv", "line 1: no column is named time"),
        ("a,b\n1,2\n", "t.csv", "found no header"),
        ("time,x,y\n", "t.csv", "no track points"),
        ("time,x,y\n0,1,2\n1,,3\n", "t.csv", "line 3: '' is not a number"),
        ("time,x,y\n0,nan,2\n", "t.csv", "line 2: 'nan'"),
        ("time,x,y\n0,1,5,2,5\n", "t.csv", "line 2: more cells than the header"),
        ("time;x;y\n0;1,234;2\n", "t.csv", "'1,234' could be a decimal or thousands"),
        (
            "time,x,y\n01/02/2026 10:00,1,2\n",
            "t.csv",
            "line 2: the time '01/02/2026 10:00' is unclear",
        ),
        (
            "time,x,y\n2026-01-02 10:00Z,1,2\n2026-01-02 10:01,1,2\n",
            "t.csv",
            "line 3: '2026-01-02 10:01' is a date without",
        ),
        (
            "time,x,y\n0,0,0\n9,1500,0\n",
            "t.csv",
            "track '0' is outside the field 9 s into the episode",
        ),
        ("time,lat,lon\n0,147,8\n", "t.csv", "not on the Earth"),
        (
            GPX.replace("<time>2026-05-01T10:00:00Z</time>", ""),
            "t.gpx",
            "point 0 of track '0' has no time",
        ),
        (GPX[:-20], "t.gpx", "not valid GPX"),
    ],
)
def test_what_is_unusable_is_named(content, name, words):
    with pytest.raises(InputError, match=name) as caught:
        paths(content, name)
    assert words in str(caught.value)


def test_a_file_set_on_the_command_line_decides_the_users():
    assert (
        load_scenario("paper", [f"users.mobility.file={ROOT / 'examples/walkers.csv'}"]).users.count
        == 3
    )


@given(
    st.sampled_from([("t.csv", CLEAN), ("t.gpx", GPX)]),
    st.integers(0, 300),
    st.text('0123456789,.;:"<>/-+eTZ \n\0', max_size=6),
)
def test_a_mangled_file_gives_finite_tracks_or_a_message(sample, at, text):
    name, content = sample
    at %= len(content)
    Path(name).write_text(content[:at] + text + content[at + 2 :])
    with suppress(InputError):
        assert all(np.isfinite(track).all() for track in read_tracks(Path(name)).tracks.values())
