"""What a plan draws at random: its own noise, and snapshots of where the people are."""

import numpy as np

from ag_comm_sim.mobility import make_crowd
from ag_comm_sim.noise import BulkNoise
from ag_comm_sim.scenario import Scenario

_MOST_PLACES = 20_000  # people times snapshots; each may cost a survey of its cell
_FEWEST_SNAPSHOTS, _MOST_SNAPSHOTS = 10, 200
_MOST_STEPS = 2_000  # in which a crowd is followed through its episode
_EPISODES = 10  # of a crowd that is drawn at random


def planning_noise(seed: int, users: int, draws: int) -> BulkNoise:
    """The planner's own, so that no episode that checks a plan was seen in making it."""
    return BulkNoise(np.random.default_rng([seed, users, draws]), users, draws)


def people_snapshots(scenario: Scenario, seed: int) -> np.ndarray:
    """[2, K, S], evenly spread over an episode's time, and over episodes of a random crowd."""
    users, time = scenario.users, scenario.time
    is_still = users.mobility.model == "still"
    if is_still and users.positions:
        return np.array(scenario.user_start_xy).T[:, :, None]
    wanted = int(np.clip(_MOST_PLACES // users.count, _FEWEST_SNAPSHOTS, _MOST_SNAPSHOTS))
    episodes = wanted if is_still else 1 if users.mobility.file else _EPISODES
    steps = 1 if is_still else min(time.slots, _MOST_STEPS)
    coarse = time.model_copy(update={"slot_s": time.duration_s / steps})
    noise = planning_noise(seed, users.count, episodes)
    crowd = make_crowd(scenario.model_copy(update={"time": coarse}), noise)
    times = wanted // episodes
    due = np.bincount(((np.arange(times) + 0.5) * steps / times).astype(int))
    snapshots = []
    for count in due:
        snapshots += [np.asarray(crowd.xy)] * count
        crowd.next_slot()
    return np.concatenate(snapshots, axis=2)
