"""Files that pass their checksums but hold nonsense: each works, or gets a message."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import yaml
from hypothesis import given
from hypothesis import strategies as st
from mcap.writer import Writer

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import evaluate
from ag_comm_agents.learners import LEARNERS
from ag_comm_agents.training.checks import resolve
from ag_comm_agents.training.trainer import Training
from ag_comm_agents.training.training_spec import Limit, TrainingSpec, read_record
from ag_comm_bringup.bags.recording import Recording
from ag_comm_bringup.bags.storage import Storage
from ag_comm_bringup.results import charts
from ag_comm_bringup.results.flight import Flight, simulate
from ag_comm_bringup.results.summary import columns_of, remarks
from ag_comm_bringup.sweep.grid import load_study
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.fleet import load_fleet
from ag_comm_sim.scenario_files import load_scenario
from ag_comm_sim.settings import validate
from ag_comm_sim.support.errors import InputError, RunError
from ag_comm_sim.support.tensor_files import read_tensors, write_tensors
from support import DATA, FIGURES, ROOT

STORED = DATA / "format-1"
SHORT = Scenario().changed("time.duration_s=1", "users.count=2")
MISSING = object()
JUNK = [
    MISSING,
    None,
    True,
    "",
    "x",
    "\0",
    -1,
    0,
    0.5,
    7,
    2**70,
    1e308,
    [],
    [[]],
    [0],
    {},
    {"x": 1},
]
ARRAY_DAMAGE = [
    lambda array: MISSING,
    lambda array: array.ravel()[:1],
    lambda array: array[..., None],
    lambda array: np.zeros(0, array.dtype),
    lambda array: array.astype(np.int8),
    lambda array: array.astype(np.float64),
    lambda array: np.full(array.shape, -1).astype(array.dtype),
    lambda array: np.full(array.shape, np.nan, np.float32),
]


def paths(tree, path=()):
    yield path
    if isinstance(tree, dict | list):
        for key in tree if isinstance(tree, dict) else range(min(len(tree), 2)):
            yield from paths(tree[key], (*path, key))


def replaced(tree, path, value):
    if not path:
        return None if value is MISSING else value
    copy = tree.copy()
    if len(path) == 1 and value is MISSING:
        del copy[path[0]]
    else:
        copy[path[0]] = replaced(tree[path[0]], path[1:], value)
    return copy


def damaged(tree):
    """`tree` with one part gone, or swapped for something else."""
    places = st.sampled_from(list(paths(tree)))
    return st.builds(lambda *change: replaced(tree, *change), places, st.sampled_from(JUNK))


def damaged_arrays(arrays):
    def damage(name, change):
        return replaced(arrays, (name,), change(arrays[name]))

    return st.builds(damage, st.sampled_from(sorted(arrays)), st.sampled_from(ARRAY_DAMAGE))


def damaged_tensor_file(path, content):
    arrays, about = read_tensors(path, content)
    return st.tuples(st.just(arrays), damaged(about)) | st.tuples(
        damaged_arrays(arrays), st.just(about)
    )


def assert_presentable(flight):
    assert all(
        column.text(flight.result[column.key])
        for column in columns_of(flight.scenario, flight.result)
    )
    assert all(remarks(flight))
    assert len(charts.over_time(flight)["fair"]) == flight.trace["bits"].shape[1]
    assert flight.flown_by("circle-strongest").result["slots"] == flight.result["slots"]


@given(damaged_tensor_file(STORED / "training/policy.safetensors", "policy"))
def test_a_policy(parts):
    write_tensors(Path("policy"), "policy", *parts)
    with suppress(InputError):
        source = find_policy("policy")
        assert all(source.caveats(SHORT))
        assert np.isfinite(evaluate(SHORT, source.make, 1)["fair_mbit"])


@given(damaged_tensor_file(STORED / "training/checkpoint.safetensors", "checkpoint"))
def test_a_checkpoint(parts):
    shutil.rmtree("training", ignore_errors=True)
    write_tensors(Path("training/checkpoint.safetensors"), "checkpoint", *parts)
    with suppress(InputError, RunError):
        job = read_record(Path("training")).spec
        training = Training(job.model_copy(update={"limit": Limit(updates=12)}), Path("training"))
        training.run()
        assert training.updates >= 12


MESSAGES = list(Storage(STORED / "bag").messages())
NEEDED = [at for at, (topic, _) in enumerate(MESSAGES) if topic.startswith("/world/")]


@given(
    which=st.sampled_from(NEEDED),
    at=st.floats(0, 1),
    junk=st.none() | st.sampled_from([b"\xff" * 4, b"\xff\xff\xff\x7f", b"\0" * 4, b"9", b"\x80"]),
)
def test_a_bag(which, at, junk):
    topic, data = MESSAGES[which]
    at = int(at * len(data))
    data = data[:at] + (junk + data[at + len(junk) :] if junk else b"")
    writer, channels = Writer("bag.mcap"), {}
    writer.start()
    for name, content in [*MESSAGES[:which], (topic, data), *MESSAGES[which + 1 :]]:
        if name not in channels:
            channels[name] = writer.register_channel(name, "cdr", 0)
        writer.add_message(channels[name], 0, content, 0)
    writer.finish()
    with suppress(InputError):
        assert_presentable(Recording("bag.mcap").flight())


FLOWN = Recording(STORED / "bag").flight()
RESULT = FLOWN.result | {"scenario": FLOWN.scenario.model_dump(mode="json")}


@given(
    st.tuples(damaged(RESULT), st.just(FLOWN.trace))
    | st.tuples(st.just(RESULT), damaged_arrays(FLOWN.trace))
)
def test_a_run_folder(parts):
    Path("result.json").write_text(json.dumps(parts[0]))
    np.savez("trace.npz", **parts[1])
    with suppress(InputError):
        assert_presentable(Flight.load(Path()))


@given(damaged(yaml.safe_load((ROOT / "config/fleet.example.yaml").read_text())))
def test_a_fleet_file(tree):
    Path("fleet.yaml").write_text(json.dumps(tree))
    with suppress(InputError):
        assert all(drone.uav < 2 for drone in load_fleet("fleet.yaml", SHORT).drones)


STUDY = {
    "scenarios": [{"scenario": "paper", "set": {"uavs.count": 2}, "vary": {"users.count": [2]}}],
    "algorithms": [{"algo": "pmaddpg", "vary": {"gamma": [0.5]}, "limit": {"updates": 9}}],
    "policies": ["circle"],
    "seeds": [0],
    "fewest_uavs": {"figure": "jain", "at_least": 0.5},
}


@given(damaged(STUDY))
def test_a_study(tree):
    Path("study.yaml").write_text(json.dumps(tree))
    with suppress(InputError):
        assert all(run.key for run in load_study("study.yaml")[1])


@given(
    damaged(
        load_scenario(
            "disaster", ["time.slot_s=100", "users.mobility.model=gauss_markov"]
        ).model_dump(mode="json")
    )
)
def test_a_scenario(tree):
    Path("scenario.yaml").write_text(json.dumps(tree))
    with suppress(InputError):
        scenario = load_scenario("scenario.yaml")
        flight = simulate(scenario, "pmaddpg", slots=min(scenario.time.slots, 4))
        assert np.isfinite([flight.result[name] for name in FIGURES]).all()


def settings_of(algo):
    scenario = (
        load_scenario("uplink", ["time.duration_s=14"]) if "dpg" in algo.split("-") else SHORT
    )
    job = TrainingSpec(scenario=scenario, algo=algo, limit=Limit(updates=2))
    defaults = resolve(job)[1].model_dump(mode="json")
    small = {
        key: min(value, 100) if key in ("buffer", "episodes") else value
        for key, value in defaults.items()
    }
    return st.tuples(st.just(job), damaged(small))


@given(st.one_of([settings_of(algo) for algo in LEARNERS]))
def test_a_learners_settings(case):
    job, settings = case
    shutil.rmtree("training", ignore_errors=True)
    with suppress(InputError, RunError):
        job = validate(TrainingSpec, dict(job) | {"settings": settings}, "the job")
        Training(job, Path("training")).run()
        assert read_record(Path("training")).updates == 2
