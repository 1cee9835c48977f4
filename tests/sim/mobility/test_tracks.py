"""Track files as people save them."""

import gzip
import unicodedata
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
from support import DATA, ROOT, ag_comm

SAMPLES = DATA / "tracks"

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


def walk(scenario, slots):
    """Positions [slots, 2, K]"""
    crowd, path = make_crowd(scenario, NamedNoise(0, [0], range(scenario.users.count))), []
    for _ in range(slots):
        path.append(crowd.xy[..., 0])
        crowd.advance()
    return np.array(path)


def paths(content, name="walk.csv", more="", slot_s=1, slots=4):
    Path("here").mkdir(exist_ok=True)
    Path("here", name).write_bytes(content if isinstance(content, bytes) else content.encode())
    Path("here/s.yaml").write_text(
        f"time: {{slot_s: {slot_s}, duration_s: {200 * slot_s}}}\n"
        f"users:\n  mobility: {{file: {name}{more}}}"
    )
    return walk(load_scenario("here/s.yaml"), slots)


def retimed(heading, write):
    """CLEAN, with each of its times written another way."""
    rows = [line.split(",") for line in CLEAN.splitlines()[1:]]
    lines = (f"{user},{write(int(time))},{x},{y}\n" for user, time, x, y in rows)
    return f"user,{heading},x,y\n{''.join(lines)}"


def around_midnight(seconds):
    return f"23:59:{58 + seconds}" if seconds < 2 else f"00:00:0{seconds - 2}"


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
        *(retimed("time", lambda s, n=n: (1_767_225_600 + s) * 1000**n) for n in range(4)),
        retimed("time_ms", lambda s: s * 1000),
        retimed("timestampMs", lambda s: s * 1000),
        retimed("Time (µs)", lambda s: s * 10**6),
        retimed("t [min]", lambda s: s / 60),
        retimed("time", lambda s: 46085.5 + s / 86400),
        retimed("time", lambda s: 46085.5 + s),  # seconds since midnight, not a date
        retimed("time", around_midnight),
        retimed("time", lambda s: f"11:59:{58 + s} AM" if s < 2 else f"12:00:0{s - 2} PM"),
        retimed("date,time", lambda s: f"2026-0{'1-31' if s < 2 else '2-01'},{around_midnight(s)}"),
        retimed("time", lambda s: f"{'31/1' if s < 2 else '1/2'}/2026 {around_midnight(s)}"),
        retimed("time", lambda s: f"{'1/31' if s < 2 else '2/1'}/26 {around_midnight(s)}"),
        retimed("time", lambda s: f"01/02/2026 9:00:0{s}"),  # either way, it is one day
        retimed("Zeitpunkt", lambda s: f"01.02.2026 09:00:0{s}"),
        retimed("id,tracked_at", lambda s: f"{s},2026-05-01T10:00:0{s}Z"),
        retimed("time", lambda s: 1_767_225_600 + s) + "a,0,7,7\nb,,7,7\nb,1767225601,NaN,\n",
        CLEAN.replace("a,0", "Ana é,0").replace("a,4", unicodedata.normalize("NFD", "Ana é,4")),
    ],
)
def test_every_spelling_gives_the_clean_result(content):
    assert paths(content) == pytest.approx(EXPECTED)


@pytest.mark.parametrize(
    ("name", "at_s", "metres"),
    [
        ("epoch_ms.csv", 200, [600]),
        # By the haversine formula, within the 0.3% by which the Earth is not a sphere.
        ("date_serial.csv", 90, [192.3 / 2, 144.3 * 80 / 140]),
        ("midnight.csv", 100, [100]),
        ("midnight.csv", 200, [150]),
        ("clock_unset.gpx", 200, [88.95]),
        ("null_island.gpx", 20, [44.48]),
        ("null_island.gpx", 200, [100.07]),
        ("one_untimed.gpx", 200, [100.07]),
        ("tracked_at.csv", 15, [100.07 / 3]),
    ],
)
def test_how_far_people_walk_in_files_as_they_have_them(name, at_s, metres):
    path = paths((SAMPLES / name).read_bytes(), name, slot_s=5, slots=at_s // 5 + 1)
    walked = np.linalg.norm(np.diff(path, axis=0), axis=1).sum(axis=0)
    assert walked == pytest.approx(metres, rel=0.003)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("clock_unset.gpx", "dropped 1 point whose clock was not set, on line 2"),
        ("null_island.gpx", "dropped 1 point at latitude 0 and longitude 0, on line 6"),
        ("one_untimed.gpx", "dropped 1 point without a time, on line 6"),
    ],
)
def test_dropped_points_are_counted(name, words):
    assert read_tracks(SAMPLES / name).notes == [words]


def test_a_track_without_true_times_does_not_block_its_neighbours():
    start, end = GPX.index("<trk>"), GPX.index("</gpx>")
    untimed = '<trk><name>Route</name><trkseg><trkpt lat="1" lon="2"/></trkseg></trk>'
    unset = GPX[start:end].replace("2026-05-01", "1970-01-01")
    Path("t.gpx").write_text(GPX[:start] + untimed + unset + GPX[start:])
    done = ag_comm("eval", "--set=users.mobility.file=t.gpx", "--policy=circle", "--episodes=1")
    assert "2×1" in done.stderr + done.stdout
    assert done.stderr.count("track 'Route' is left out") == 1
    assert "dropped 2 points whose clock was not set" in done.stderr


def test_a_long_night_keeps_the_order_of_its_rows():
    night = "a,16:00:00,0,0\na,22:00:00,60,0\na,04:00:00,120,0\nb,01:00:00,0,0\nb,03:00:00,0,20\n"
    newest_first = "".join(reversed(night.splitlines(keepends=True)))
    for rows in (night, newest_first):
        at_two_am = paths(f"user,time,x,y\n{rows}", slot_s=3600, slots=11)[10]
        assert at_two_am.T.tolist() == [[100, 0], [0, 10]]


def test_the_scenario_can_name_any_column_and_the_unit_of_time():
    content = retimed("Takt", lambda s: s * 1000).replace("user,Takt,x,y", "Wer,Takt,Ost,Nord")
    named = ", time_unit: ms, columns: {user: wer, time: Takt, x: Ost, y: Nord}"
    assert paths(content, more=named) == pytest.approx(EXPECTED)
    with pytest.raises(
        InputError, match="no column is named 'Nrod', for the y; did you mean 'Nord'"
    ):
        paths(content, more=named.replace("Nord", "Nrod"))


def test_a_file_alone_means_tracks():
    scenario = load_scenario(SAMPLES / "file_only.yaml")
    assert (scenario.users.mobility.model, scenario.users.count) == ("tracks", 1)


def test_speed_is_judged_only_within_the_episode_and_can_be_allowed():
    assert paths("time,x,y\n0,0,0\n300,300,0\n301,9000,0\n")[3, 0] == pytest.approx(3)
    assert paths("time,x,y\n0,0,0\n3,900,0\n", more=", fastest_mps: 400")[1, 0] == 300


@given(st.integers(0, 86_399), st.permutations(range(4)))
def test_times_of_day_give_the_same_walk_at_any_hour_and_in_any_order(start, order):
    def clock(seconds):
        minutes, seconds = divmod((start + 3_000 * seconds) % 86_400, 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"

    header, *rows = retimed("time", clock).splitlines()
    content = "\n".join([header, *(rows[at] for at in order)])
    assert paths(content, f"{start}.csv", slot_s=3_000) == pytest.approx(EXPECTED)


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
        ("time,x,y\n0,1,2\n1,east,3\n", "t.csv", "line 3: 'east' is not a number"),
        ("time,x,y\n0,inf,2\n", "t.csv", "line 2: 'inf'"),
        ("time,x,y\n0,1,5,2,5\n", "t.csv", "line 2: more cells than the header"),
        ("time;x;y\n0;1,234;2\n", "t.csv", "'1,234' could be a decimal or thousands"),
        (
            "time,x,y\n01/02/2026 23:59,1,2\n02/02/2026 00:01,1,2\n",
            "t.csv",
            "line 3: '02/02/2026 00:01' could have the day or the month first",
        ),
        (
            "time,x,y\n2026-01-02 10:00Z,1,2\n2026-01-02 10:01,1,2\n",
            "t.csv",
            "line 3: '2026-01-02 10:01' is a date without",
        ),
        (
            "time,x,y\n0,0,0\n90,1500,0\n",
            "t.csv",
            "line 3: track '0' is outside the field 90 s into the episode",
        ),
        ("time,lat,lon\n0,147,8\n", "t.csv", "not on the Earth"),
        (GPX.replace("time>", "name>"), "t.gpx", "holds only points without a time"),
        (GPX.replace("47.398742", "47.404"), "t.gpx", "line 3: track '0' moves 700 m in 2 s"),
        ("time,x,y\n0,0,0\n0,500,0\n1,1,0\n1,501,0\n", "t.csv", "if these are several people"),
        ("time,x,y\n0,0,0\n0.01,60,0\n0.02,120,0\n", "t.csv", "line 4: track '0' moves 120 m"),
        ("user,time,x,y\nana,0,0,0\nAna,1,0,0\n", "t.csv", "line 3: 'Ana' could be the same user"),
        ("time,x,y\n20260501100000,0,0\n", "t.csv", "line 2: the time is too large"),
        ("time,X,Y\n0,8.54,47.37\n9,8.5401,47.3701\n", "t.csv", "X and Y look like degrees"),
        (
            "time,x,y\n05:00:00,0,0\n20:00:00,0,0\n6:00:00,0,0\n13:00:00,0,0\n12:00:00,0,0\n",
            "t.csv",
            "line 4: this time could be on the next day",
        ),
        (
            b"\x0e\x10\xd9\x07\xff\0\0\0.FIT\x91",
            "renamed.gpx",
            "FIT files cannot be read; convert it to GPX",
        ),
        pytest.param(gzip.compress(b""), "t.fit.gz", "convert it to GPX", id="fit.gz"),
        ("<?xml version='1.0'?><TrainingCenterDatabase/>", "t.xml", "TCX files cannot be read"),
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
    st.sampled_from(
        [("t.csv", CLEAN), ("t.csv", retimed("time", around_midnight)), ("t.gpx", GPX)]
    ),
    st.integers(0, 300),
    st.text('0123456789,.;:"<>/-+eTZ \n\0', max_size=6),
)
def test_a_mangled_file_gives_finite_tracks_or_a_message(sample, at, text):
    name, content = sample
    at %= len(content)
    Path(name).write_text(content[:at] + text + content[at + 2 :])
    with suppress(InputError):
        for track in read_tracks(Path(name)).tracks:
            assert np.isfinite([track.times_s, *track.places]).all()
