"""The stretches of an episode that a recording lacks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ag_comm_sim.site.surface import Site

Gaps = Sequence[Sequence[float]]  # each from and to, in seconds of the episode

_MOST_NAMED = 5


def gap_slots(gaps_s: Gaps, slot_s: float) -> list[range]:
    return [range(round(start / slot_s), round(end / slot_s)) for start, end in gaps_s]


def spanned_slots(slots: int, gaps_s: Gaps, slot_s: float) -> int:
    """From the episode's start to the last of `slots` recorded ones."""
    return slots + sum(map(len, gap_slots(gaps_s, slot_s)))


def recorded_slots(slots: int, gaps_s: Gaps, slot_s: float) -> NDArray[np.bool_]:
    """For each of the spanned slots, whether it was recorded."""
    recorded = np.ones(spanned_slots(slots, gaps_s, slot_s), dtype=bool)
    for gap in gap_slots(gaps_s, slot_s):
        recorded[gap.start : gap.stop] = False
    return recorded


def bridge(trace: dict[str, np.ndarray], gap: range, site: Site | None) -> None:
    """Fill a gap in a trace whose next slot is known: all move straight on, and nobody is served."""
    slots = slice(gap.start, gap.stop)
    before = gap.start - 1 if gap.start else gap.stop
    for name in ("uav_xy", "uav_z", "user_xy", "airframe_xyz", "airframe_battery"):
        places = trace[name][0]
        places[slots] = np.linspace(places[before], places[gap.stop], len(gap) + 2)[1:-1]
    if site:
        trace["user_z"][0, slots] = site.ground.at(trace["user_xy"][0, slots].transpose(2, 0, 1))
    for name in ("airframe_phase", "airframe_post", "airframe_held"):
        trace[name][0, slots] = trace[name][0, before]
    for name in trace.keys() & {"access", "backhaul_parent"}:
        trace[name][0, slots] = -1


def describe_gaps(gaps_s: Gaps) -> str:
    named = ", ".join(f"from {start:g} s to {end:g} s" for start, end in gaps_s[:_MOST_NAMED])
    more = f", and {len(gaps_s) - _MOST_NAMED:,} more" if len(gaps_s) > _MOST_NAMED else ""
    return (
        f"The recording has {'gaps' if len(gaps_s) > 1 else 'a gap'} {named}{more}. "
        "That time is kept, but counts in no figure."
    )
