"""What users have stored still opens whole. The files in data/format-* are never made again.

The hill is 400 m of ground with z = x/10 + y/50, a hall of 12.5 m and a wood of 8 m. Whatever was
stored on it names a site file that is gone, and has a copy of its own.
"""

import csv
import json
import shutil
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

import ag_comm
from ag_comm_agents.actors.architectures import AnyArchitecture
from ag_comm_agents.learners import LEARNERS
from ag_comm_agents.storage.policy_file import POLICY_NAME, read_policy
from ag_comm_agents.training.trainer import Training
from ag_comm_agents.training.training_spec import CHECKPOINT_NAME, Limit, read_curve, read_record
from ag_comm_bringup.bags.recording import Recording
from ag_comm_bringup.results.flight import Flight
from ag_comm_bringup.sweep.grid import load_study
from ag_comm_bringup.sweep.latex import latex_table
from ag_comm_bringup.sweep.store import Store
from ag_comm_bringup.sweep.tables import gather, write_fewest, write_tables
from ag_comm_sim.site import library
from ag_comm_sim.site.site_file import load_site
from ag_comm_sim.support.errors import note
from ag_comm_sim.support.tensor_files import read_tensors
from support import DATA

STORED = DATA / "format-1"
NAMES = ("in the wood", "on the slope", "in the hall")

# Each training folder, and the headline figure of its policy's first episode.
TRAININGS = {
    "pmaddpg": ("learners/pmaddpg", 8.480040),  # on the hill, with sensing
    "apg": ("learners/apg", 101.77739),
    "pmaddpg-structured": ("learners/pmaddpg-structured", 80.695958),
    "apg-structured": ("learners/apg-structured", 82.065440),
    "pmaddpg-paper": ("learners/pmaddpg-paper", 82.606843),
    "ac-pmaddpg": ("learners/ac-pmaddpg", 85.439156),
    "dqn-common": ("learners/dqn-common", 107.99397),
    "dqn-distributed": ("learners/dqn-distributed", 80.075562),
    "mappo": ("mappo", 35.190386),
    "ippo": ("learners/ippo", 81.489518),
    "dpg": ("learners/dpg", 10.947107),
    "dpg-recent": ("learners/dpg-recent", 10.524196),
    "dpg-paper": ("learners/dpg-paper", 10.603699),
}


@pytest.fixture(autouse=True)
def _no_site_is_known():
    library._held.clear()
    library._carried.clear()


def architecture_in(folder):
    return read_policy(STORED / folder / POLICY_NAME)[1].architecture


def test_every_learner_and_architecture_has_a_stored_training():
    assert set(TRAININGS) == set(LEARNERS)
    stored = {type(architecture_in(folder)) for folder, _ in TRAININGS.values()}
    assert stored == set(get_args(get_args(AnyArchitecture)[0]))


@pytest.mark.parametrize("algo", TRAININGS)
def test_a_policy_flies_as_it_did(algo):
    folder, expected = TRAININGS[algo]
    (flown,) = ag_comm.evaluate(STORED / folder, episodes=1)
    # A probing UAV searches at random, and a better search may end at another goal.
    tolerance = 0.02 if architecture_in(folder).name == "probing" else 1e-4
    assert flown.result[flown.scenario.headline] == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("algo", TRAININGS)
def test_a_checkpoint_is_restored_whole_and_trains_on(algo):
    stored = STORED / TRAININGS[algo][0]
    folder = Path(shutil.copytree(stored, "training"))
    before = read_record(folder)
    assert before.spec.algo == algo
    longer = before.spec.model_copy(update={"limit": Limit(updates=before.updates + 2)})
    training = Training(longer, folder)

    training.run(stop=lambda _: True)  # which saves what it restored
    for name, content in ((CHECKPOINT_NAME, "checkpoint"), (POLICY_NAME, "policy")):
        np.testing.assert_equal(
            *(read_tensors(each / name, content)[0] for each in (folder, stored))
        )
    assert read_record(folder).curve == before.curve

    training.run()
    assert read_record(folder).updates == before.updates + 2
    old, new = (read_policy(each / POLICY_NAME)[0] for each in (stored, folder))
    assert any((old[name] != new[name]).any() for name in old)


def test_a_curve_reads_as_its_checkpoint_has_it():
    folder = STORED / "learners/pmaddpg"
    curve = read_curve(folder)
    assert curve == list(read_record(folder).curve)
    assert (curve[0].name, curve[-1].updates) == ("objective/2x3", 600)


def test_a_site_has_its_heights_and_its_place():
    site = load_site(STORED / "site/hill.site")
    x, y = np.meshgrid(*[np.arange(-195, 200, 10)] * 2)
    assert site.ground_m == pytest.approx(x / 10 + y / 50, abs=1e-5)
    assert site.buildings_m == pytest.approx(12.5 * ((abs(x - 50) < 10) & (abs(y - 100) < 20)))
    assert site.trees_m == pytest.approx(8 * ((x < -100) & (y > 0) & (y < 100)))
    origin = site.origin
    assert (origin.latitude_deg, origin.longitude_deg, origin.altitude_m) == (-60.5, 24.9, 300)
    assert (site.size_m, site.sources) == (400, ("a slope, a hall and a wood",))


def test_a_scenario_with_its_site_people_and_zones_plays_as_it_did():
    (flown,) = ag_comm.evaluate(STORED / "site/hill.yaml", "circle-strongest", episodes=1)
    assert (tuple(flown.scenario.users.names), len(flown.scenario.zones)) == (NAMES, 2)
    expected = {"objective": 2.3245595, "connected_share": 0.375, "energy_kj": 16.015028}
    assert {name: flown.result[name] for name in expected} == pytest.approx(expected, rel=1e-5)


def test_a_plan_flies_from_its_base_over_its_own_copy_of_the_site():
    plan = STORED / "plan-on-a-site"
    (flown,) = ag_comm.evaluate(plan, episodes=1, overrides=["time.duration_s=200"])
    scenario, written = flown.scenario, json.loads((plan / "plan.json").read_text())
    assert scenario.surface.buildings_m.max() == 12.5
    assert (scenario.uav_start_xy, scenario.uavs.start_heights_m) == ([(13.3, 71.8)], (44.2,))
    assert (scenario.airframes, scenario.base.chargers) == (2, written["chargers"])
    assert flown.result["served_share"] == pytest.approx(0.85)
    assert flown.result["objective"] == pytest.approx(5.6543327, rel=1e-5)


@pytest.mark.parametrize(
    "opened",
    [
        lambda: Flight.load(DATA / "format-2/run-on-a-site"),
        lambda: Recording(DATA / "format-2/bag-on-a-site").flight(),
    ],
    ids=["folder", "bag"],
)
def test_a_run_on_a_site_opens_and_is_flown_again(opened):
    flight = opened()
    assert flight.scenario.surface.trees_m.max() == 8
    assert tuple(flight.trace["user_names"]) == NAMES
    x, y = np.array([[-145, 125, 55], [45, -85, 105]])  # the middles of their cells
    assert flight.trace["user_z"][0, 0] == pytest.approx(x / 10 + y / 50, abs=1e-5)
    for each in (flight, flight.flown_by("circle-strongest")):
        assert each.result["objective"] == pytest.approx(2.3245595, rel=1e-5)


@pytest.fixture
def study():
    """The settings, the runs and the store of a copy of the stored study."""
    shutil.copytree(STORED / "study", "study")
    return *load_study("study/study.yaml"), Store(Path("study/out"))


def test_a_study_of_other_code_is_known_as_stale_and_its_policies_fly(study, caplog):
    _, runs, store = study
    note.cache_clear()
    assert store.unfinished(runs) == runs
    assert "finished runs to be made again in study/out: 4" in caplog.text
    with Path("study/out/runs.csv").open(newline="") as file:
        *_, row = (each for each in csv.DictReader(file) if each["policy"])
    (flown,) = ag_comm.evaluate(runs[-1].scenario, f"study/out/{row['policy']}", episodes=3)
    assert flown.result["fair_mbit"] == pytest.approx(float(row["fair_mbit"]), rel=1e-4)


def test_a_studys_records_give_its_tables(study):
    settings, runs, store = study
    for run in runs:  # as if today's code had made them
        for path in list(Path("study/out/finished").glob(f"{run.settings_key}-*")):
            path.rename(path.with_stem(run.key))
    assert store.unfinished(runs) == []
    cells, folder, stored = gather(runs, store), Path("study/out"), STORED / "study/out"
    tables = ("summary.csv", "comparisons.csv", "curves.csv", "fewest_uavs.csv")
    for name in tables:
        (folder / name).unlink()
    write_tables(folder, cells, store)
    write_fewest(folder, cells, settings.fewest_uavs)
    for name in tables:
        assert (folder / name).read_text() == (stored / name).read_text()
    assert (
        latex_table(cells, settings.journal.figures) == (stored / "journal/table.tex").read_text()
    )
