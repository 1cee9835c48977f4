"""The scenarios that a learner takes turns with: other fleet sizes and other ways to move."""

import math

from pydantic import Field, field_validator

from ag_comm_sim.mobility import MOBILITY_MODELS
from ag_comm_sim.scenario import FleetSize, Scenario
from ag_comm_sim.settings import Settings

_FULL_SIZE_PAIRS = 40


class VarietySettings(Settings):
    sizes: tuple[FleetSize, ...] = Field((), max_length=64)  # default: the scenario's own
    mobility: tuple[str, ...] = ()  # models to take turns with; default: the scenario's own

    @field_validator("mobility")
    @classmethod
    def _known(cls, models: tuple[str, ...]) -> tuple[str, ...]:
        """A typo is refused now, and not when its turn comes."""
        for model in models:
            MOBILITY_MODELS.find(model)
        return models


def in_long_steps(scenario: Scenario, steps: int, *changes: str) -> Scenario:
    """The scenario with `changes`, and with at most `steps` slots in an episode."""
    slot_s = scenario.time.duration_s / min(steps, scenario.time.slots)
    return scenario.changed(*changes, f"time.slot_s={slot_s}")


def for_its_size(count: int, scenario: Scenario) -> int:
    """Larger fleets get fewer episodes or transitions, in proportion, since each teaches more."""
    pairs = scenario.uavs.count * scenario.users.count
    return math.ceil(count * min(1.0, _FULL_SIZE_PAIRS / pairs))
