"""Playing unseen episodes, and summing them up with intervals."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np

from ag_comm_agents.game import GameMeter
from ag_comm_agents.policy import Policy
from ag_comm_agents.storage.own_code import UNIMPORTABLE, modules_of_scenario, with_modules
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.figures import Tally, mean_rates
from ag_comm_sim.episodes.state import Slot
from ag_comm_sim.episodes.trace import SlotLog
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError, RunError
from ag_comm_sim.support.workers import on_cores

MAX_EPISODES = 1_000_000
_MOST_RATES = 1_000_000
_RATES = "user rates"  # among a batch's figures, until they are taken out
_PAIRS_PER_BATCH = 5_000  # keeps a layer's activations within a core's cache
_FULL_BATCH = 16  # episodes; fewer make NumPy's inner loops short, which is worse than cache misses
_MAX_PAIRS_PER_BATCH = 64_000  # bounds memory
_WORTH_WORKERS = 5_000_000  # pairs times slots; less is done before they have started


@dataclass(frozen=True)
class Estimate:
    mean: float
    ci95: float | None  # half the width of the interval; one episode has none


def estimate(samples: np.ndarray) -> Estimate:
    if len(samples) < 2:
        return Estimate(float(samples.mean()), None)
    from scipy.special import stdtrit

    standard_error = samples.std(ddof=1) / np.sqrt(len(samples))
    return Estimate(float(samples.mean()), float(stdtrit(len(samples) - 1, 0.975) * standard_error))


def summarise(figures: dict[str, np.ndarray]) -> dict[str, float | None]:
    """Each figure's mean, and half the width of its interval under `<name>_ci95`."""
    estimates = {name: estimate(samples) for name, samples in figures.items()}
    means: dict[str, float | None] = {name: each.mean for name, each in estimates.items()}
    return means | {f"{name}_ci95": each.ci95 for name, each in estimates.items()}


def episode_rows(figures: Mapping[str, Iterable[float]]) -> Iterator[dict[str, float]]:
    for episode, values in enumerate(zip(*figures.values(), strict=True)):
        yield {"episode": episode, **dict(zip(figures, values, strict=True))}


def room_for_rates(scenario: Scenario, episodes: int) -> np.ndarray:
    """[K, E] for each user's mean rate in each episode, or in as many as make a million rates."""
    users = scenario.users.count
    return np.empty((users, min(max(episodes, 0), _MOST_RATES // users)))


class _RateMeter:
    """Each user's mean rate while present, in bit/s; NaN for one who never was."""

    def __init__(self, scenario: Scenario, episodes: int) -> None:
        self._slot_s = scenario.time.slot_s
        self._bits = np.zeros((scenario.users.count, episodes))
        self._present_slots = np.zeros_like(self._bits)

    def add(self, slot: Slot) -> None:
        self._bits += slot.service.bits
        self._present_slots += (
            1 if slot.positions.user_active is None else slot.positions.user_active
        )

    def figures(self) -> dict[str, np.ndarray]:
        rates = mean_rates(self._bits, self._present_slots, self._slot_s)
        return {_RATES: np.where(self._present_slots > 0, rates, np.nan)}


def play(episodes: Episodes, policy: Policy, slots: int | None = None) -> Iterator[Slot]:
    """The slots of `episodes` under `policy`."""
    for index in range(episodes.scenario.time.slots if slots is None else slots):
        velocity, access = policy.answer(episodes.observe(), episodes.noise)
        if problem := _fault(
            np.asarray(velocity), np.asarray(access), episodes.reception.power.shape
        ):
            raise RunError(f"{type(policy).__name__} gave {problem} in slot {index}")
        yield episodes.step(velocity, access)


def _fault(velocity: np.ndarray, access: np.ndarray, shape: tuple[int, ...]) -> str | None:
    users, uavs, episodes = shape
    level, free = (2, uavs, episodes), (3, uavs, episodes)
    if velocity.shape not in (level, free) or not np.isfinite(velocity).all():
        return f"velocities that are not finite numbers of shape {level} or {free}"
    if access.shape != (users, episodes) or access.dtype.kind not in "iu":
        return f"choices that are not integers of shape {(users, episodes)}"
    if access.min() < 0 or access.max() >= uavs:
        return f"a choice outside 0 to {uavs - 1}"
    return None


def evaluate(
    scenario: Scenario,
    make_policy: Callable[[Scenario], Policy],
    episodes: int,
    seed: int = 0,
    trace: SlotLog | None = None,
    show: Callable[[float], None] = lambda fraction: None,
    game: bool = False,
    workers: int = 1,
    modules: Sequence[str] = (),
    user_rates: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    """Each figure for episodes 0 to `episodes` - 1 of `seed`.

    `show` hears of progress. `game` adds the figures of the access game. A long evaluation without
    a trace is spread over `workers` processes, which changes no figure. Those import the user's
    own `modules`, and the scenario's. `user_rates`, from `room_for_rates`, is filled in.
    """
    if not 1 <= episodes <= MAX_EPISODES:
        raise InputError(f"episodes is {episodes}, but should be from 1 to {MAX_EPISODES:,}")
    pairs, slots = scenario.users.count * scenario.uavs.count, scenario.time.slots
    size = _batch_size(pairs, episodes)
    batches = [range(episodes)[first : first + size] for first in range(0, episodes, size)]
    modules = [*modules, *modules_of_scenario(scenario)]
    score = partial(_score, scenario, make_policy, seed, game)

    def watch(numbers: range, index: int, slot: Slot) -> None:
        if trace is not None:
            trace.put(index, slot, slice(numbers.start, numbers.stop))
        show((numbers.start + len(numbers) * index / slots) / episodes)

    worth_workers = len(batches) > 1 and episodes * pairs * slots > _WORTH_WORKERS
    scored = (
        on_cores(partial(with_modules, modules, score), batches, workers)
        if workers > 1 and worth_workers and trace is None and UNIMPORTABLE not in modules
        else ((numbers, score(numbers, watch)) for numbers in batches)
    )
    figures: dict[str, np.ndarray] = defaultdict(lambda: np.empty(episodes))
    with closing(scored):
        for count, (numbers, found) in enumerate(scored, start=1):
            if found is None:
                raise RunError("a worker process died again and again; try --workers 1")
            rates = found.pop(_RATES)
            if user_rates is not None:
                room = user_rates[:, numbers.start : numbers.stop]
                room[:] = rates[:, : room.shape[1]]
            for name, values in found.items():
                figures[name][numbers] = values
            show(count / len(batches))
    return dict(figures)


def _batch_size(pairs: int, episodes: int) -> int:
    """It ignores the number of workers, since a batch's size can change the last bits of a sum."""
    half = (episodes + 1) // 2  # leaves work for a second core
    return max(1, _PAIRS_PER_BATCH // pairs, min(_FULL_BATCH, half, _MAX_PAIRS_PER_BATCH // pairs))


def _score(
    scenario: Scenario,
    make_policy: Callable[[Scenario], Policy],
    seed: int,
    game: bool,
    numbers: range,
    watch: Callable[[range, int, Slot], None] = lambda numbers, index, slot: None,
) -> dict[str, np.ndarray]:
    """The figures of the episodes `numbers`, played as one batch."""
    batch = Episodes(scenario, NamedNoise(seed, numbers, range(scenario.users.count)))
    meters: list[Tally | GameMeter | _RateMeter] = [Tally(scenario, len(numbers))]
    meters.append(_RateMeter(scenario, len(numbers)))
    meters += [GameMeter(scenario)] if game else []
    for index, slot in enumerate(play(batch, make_policy(scenario))):
        for meter in meters:
            meter.add(slot)
        watch(numbers, index, slot)
    return {name: values for meter in meters for name, values in meter.figures().items()}
