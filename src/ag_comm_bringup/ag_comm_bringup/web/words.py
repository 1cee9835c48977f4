"""Rates, times and lists, as the page's sentences give them."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, TypedDict

from ag_comm_bringup.results.backdrop import short_name
from ag_comm_sim.scenario import Scenario


class Mention(TypedDict):
    """A name in a sentence. The reader can choose it."""

    text: str
    kind: Literal["user", "drone"]
    index: int


Sentence: TypeAlias = list[str | Mention]


def mention_user(scenario: Scenario, user: int) -> Mention:
    return Mention(text=short_name(scenario.users.all_names[user]), kind="user", index=int(user))


def mention_drone(drone: int) -> Mention:
    return Mention(text=f"uav_{drone}", kind="drone", index=int(drone))


def listed(items: Sequence[Sentence]) -> Sentence:
    """A, B and C."""
    joined: Sentence = []
    for number, item in enumerate(items):
        if number:
            joined.append(" and " if number == len(items) - 1 else ", ")
        joined += item
    return joined


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def rate_text(bps: float) -> str:
    rounded = float(f"{bps:.3g}")
    for size, unit in ((1e9, "Gbit/s"), (1e6, "Mbit/s"), (1e3, "kbit/s")):
        if rounded >= size:
            return f"{rounded / size:g} {unit}"
    return f"{bps:.0f} bit/s"


def share_text(share: float) -> str:
    """A percentage that never rounds to nothing or to all, unless it is."""
    if 0 < share < 0.001:
        return "under 0.1%"
    return "over 99.9%" if 0.999 < share < 1 else f"{round(share * 100, 1):g}%"


def duration_text(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.3g}\N{NBSP}s"
    minutes, rest = divmod(int(seconds + 0.5), 60)  # halves go up, as in the page's tables
    parts = ((minutes // 60, "h"), (minutes % 60, "min"), (rest if minutes < 60 else 0, "s"))
    return "\N{NBSP}".join(f"{amount}\N{NBSP}{unit}" for amount, unit in parts if amount)


def clock_text(seconds: float) -> str:
    """A moment of the run, as the timeline gives it."""
    minutes, rest = divmod(int(seconds + 1e-6), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"
