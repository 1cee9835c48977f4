"""The few sentences on the first screen, which say what happened."""

from collections.abc import Sequence

import numpy as np

from ag_comm_bringup.results.flight import Flight
from ag_comm_bringup.web.events import Event
from ag_comm_bringup.web.figures import headline_of
from ag_comm_bringup.web.methods import Method, policy_label
from ag_comm_bringup.web.totals import Totals
from ag_comm_bringup.web.words import (
    Sentence,
    clock_text,
    counted,
    duration_text,
    listed,
    mention_user,
    rate_text,
    share_text,
)

_MOST_NAMED = 3
_MOST_TOLD = 3
_LEVEL_WITHIN = 0.0005  # a smaller lead would be written as none


def service(flight: Flight, totals: Totals, rates: np.ndarray) -> Sentence:
    """Who was under their rate and for how long. `rates` [K] are the users' means."""
    scenario = flight.scenario
    seen = np.flatnonzero(totals.present_s)
    if not len(seen):
        return ["No user was present."]
    worst = seen[rates[seen].argmin()]
    lowest: Sentence = [mention_user(scenario, worst), f" with a mean of {rate_text(rates[worst])}"]
    required = scenario.users.required_rate_bps
    if not required:
        median = rate_text(float(np.median(rates[seen])))
        return [f"The median user had {median}, and the worst served was ", *lowest, "."]
    under = np.count_nonzero(totals.under_s)
    if not under:
        return [
            f"Every user had the required {rate_text(required)} throughout. The worst served was ",
            *lowest,
            ".",
        ]
    longest = np.argsort(-totals.under_s, kind="stable")[: min(under, _MOST_NAMED)]
    times: list[Sentence] = [
        [mention_user(scenario, user), f" for {duration_text(totals.under_s[user])}"]
        for user in longest
    ]
    share = share_text(totals.under_s.sum() / totals.present_s.sum())
    return [
        f"{under:,} of {counted(len(seen), 'user')} fell under the required {rate_text(required)}",
        ", longest of all " if under > _MOST_NAMED else ": ",
        *listed(times),
        f". That is {share} of all users' time. It was worst at "
        f"{clock_text(totals.most_under_at_s)}, with {totals.most_under:,} at once.",
    ]


def incidents(events: Sequence[Event]) -> Sentence:
    """The events that changed the run most: faults, and then commands and arrivals."""
    faults = [event for event in events if event.kind == "fault"]
    others = [event for event in events if event.kind in ("command", "users")]
    told = sorted([*faults, *others][:_MOST_TOLD], key=lambda event: event.at_s)
    sentence: Sentence = []
    for event in told:
        sentence += [*event.words, f" at {clock_text(event.at_s)}. "]
    if untold := len(faults) + len(others) - len(told):
        sentence.append(f"The timeline has {untold:,} more.")
    return sentence


def standing(flight: Flight, baselines: Sequence[Method]) -> Sentence:
    """How the policy did against the best baseline."""
    if not baselines:
        return []
    headline = headline_of(flight)
    best = max(baselines, key=lambda method: method.result[headline.key])
    ours = flight.result[headline.key]
    theirs = best.result[headline.key]
    return [
        f"{policy_label(flight.result['policy'])} {compared(ours, theirs)} the best baseline, "
        f"{best.name}, on {headline.title}: {headline.text(ours)} against {headline.text(theirs)}."
    ]


def compared(ours: float, theirs: float) -> str:
    if abs(ours - theirs) <= _LEVEL_WITHIN * abs(theirs):
        return "was level with"
    margin = f"{abs(ours - theirs) / theirs:.1%} " if theirs > 0 else ""
    return f"was {margin}{'ahead of' if ours > theirs else 'behind'}"
