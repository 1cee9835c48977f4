"""A training's curves beside the baselines, and whether it had levelled off."""

from collections.abc import Sequence

import numpy as np

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.training.training_spec import CurvePoint
from ag_comm_agents.training.unseen import UNSEEN_PREFIX, unseen_score
from ag_comm_bringup.results.flight import Flight
from ag_comm_bringup.web import Content
from ag_comm_bringup.web.figures import explained, headline_of
from ag_comm_bringup.web.methods import about
from ag_comm_bringup.web.story import compared
from ag_comm_bringup.web.words import counted, duration_text

_MOST_POINTS = 400  # of one curve
_FEWEST_TO_JUDGE = 5
_LEVEL_WITHIN = 0.01  # of the score


def learning_of(flight: Flight, curve: Sequence[CurvePoint], baselines: Sequence[str]) -> Content:
    scenario = flight.scenario
    headline = headline_of(flight)
    curves: dict[str, list[CurvePoint]] = {}
    for point in curve:
        curves.setdefault(point.name, []).append(point)
    unseen = curves.pop(UNSEEN_PREFIX + scenario.headline, [])
    losses = [_line(points) for name, points in curves.items() if name.startswith("loss/")]
    exploring = [
        _line(points) for name, points in curves.items() if name.startswith(f"{scenario.headline}/")
    ]
    trained = f"Training took {duration_text(curve[-1].seconds)} and {counted(curve[-1].updates, 'update')}."
    content: Content = {
        "title": headline.title,
        "meaning": explained(scenario, headline),
        "exploring": exploring,
        "losses": losses,
    }
    if not unseen:
        unknown = (
            "This folder has no scores on unseen episodes, to tell whether it had levelled off."
        )
        return content | {"story": [f"{trained} {unknown}"], "unseen": None}

    scores = {name: unseen_score(scenario, find_policy(name).make) for name in baselines}
    story = [f"{trained} {verdict(unseen)}"]
    if scores:
        best = max(scores, key=scores.__getitem__)
        last = unseen[-1].value
        story.append(
            f"On unseen episodes it {compared(last, scores[best])} the best "
            f"baseline, {best}: {headline.text(last)} against {headline.text(scores[best])}."
        )
    levels = [about(name) | {"value": score} for name, score in scores.items()]
    return content | {"story": story, "unseen": _line(unseen), "baselines": levels}


def verdict(points: Sequence[CurvePoint]) -> str:
    """Whether scores had levelled off, by the last quarter of training against the one before it."""
    if len(points) < _FEWEST_TO_JUDGE:
        return "That is too short to tell whether it had levelled off."
    # Scores are not taken at even steps, so each quarter's mean is that of the line through them.
    updates = [point.updates for point in points]
    scores = [point.value for point in points]
    before, last = (
        float(np.interp(np.linspace(start, start + 0.25) * updates[-1], updates, scores).mean())
        for start in (0.5, 0.75)
    )
    scale = max(abs(before), abs(last)) or 1
    change = (last - before) / (abs(before) or scale)
    if change > _LEVEL_WITHIN:
        return (
            f"It had not levelled off: its last quarter gained {change:.1%}, so train for longer."
        )
    if change < -_LEVEL_WITHIN:
        return f"It had not levelled off: its last quarter lost {-change:.1%}."
    if last - scores[0] <= _LEVEL_WITHIN * scale:
        return "It had levelled off, no higher than where it began."
    return f"It had levelled off: its last quarter changed the score by {change:+.1%}."


def _line(points: Sequence[CurvePoint]) -> Content:
    kept = points[:: -(len(points) // _MOST_POINTS + 1)][::-1]  # the last one is always kept
    return {
        "name": points[0].name.partition("/")[2],
        "seconds": [round(point.seconds, 3) for point in kept],
        "steps": [point.env_steps for point in kept],
        "values": [point.value for point in kept],
    }
