"""What to train and for how long. It needs no torch, so bad input is refused at once."""

import csv
import io
from pathlib import Path
from typing import NamedTuple

from pydantic import ConfigDict, Field, model_validator

from ag_comm_agents.catalogue import is_class_name
from ag_comm_agents.learners import EARLIER_FORMS, NETWORK_KEYS
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.stored_site import on_site_copy
from ag_comm_sim.settings import Settings, validate
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.files import write_atomically
from ag_comm_sim.support.tensor_files import read_tensors

CHECKPOINT_NAME = "checkpoint.safetensors"
CURVE_NAME = "curve.csv"
DEFAULT_BUDGET_S = 120.0


class Limit(Settings):
    """When training ends. It counts from the start of the run, across resumes."""

    budget: float | None = Field(None, gt=0)  # seconds
    updates: int | None = Field(None, ge=1)
    env_steps: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _at_most_one(self) -> "Limit":
        if len(self.model_dump(exclude_none=True)) > 1:
            raise ValueError("give only one of budget, updates and env_steps")
        return self

    def progress(self, seconds: float, updates: int, env_steps: int) -> float:
        if self.updates:
            return updates / self.updates
        if self.env_steps:
            return env_steps / self.env_steps
        return seconds / (self.budget or DEFAULT_BUDGET_S)


class TrainingSpec(Settings):
    scenario: Scenario = Scenario()
    algo: str = "pmaddpg"
    settings: dict[str, object] = Field(default_factory=dict)  # the learner's own
    seed: int = Field(0, ge=0, lt=2**63)
    limit: Limit = Limit()
    start_from: str | None = None  # a trained policy to fine-tune

    @model_validator(mode="after")
    def _earlier_form_by_its_settings(self) -> "TrainingSpec":
        """A checkpoint holds every setting, so they tell which form of a learner wrote it."""
        earlier = EARLIER_FORMS.get(self.algo)
        if earlier and self.settings.keys() & earlier.own_settings:
            self.__dict__["algo"] = earlier.learner
        return self

    @property
    def own_networks(self) -> dict[str, str]:
        """The settings that name a module of the user's own, as `module:Class`."""
        named = {key: str(self.settings.get(key)) for key in NETWORK_KEYS}
        return {key: name for key, name in named.items() if is_class_name(name)}

    @property
    def essentials(self) -> dict[str, object]:
        """What must stay the same when training resumes."""
        # Neither users' names nor where the site's file lies change what is learned.
        scenario = self.scenario.model_dump(exclude={"users": {"names"}, "site": {"file"}})
        return self.model_dump(exclude={"limit"}) | {"scenario": scenario}


class CurvePoint(NamedTuple):
    updates: int
    seconds: float
    env_steps: int
    name: str
    value: float


class Counts(NamedTuple):
    """How much training there has been."""

    updates: int
    seconds: float
    env_steps: int


class Record(Settings):
    """The part of a checkpoint that is not arrays."""

    model_config = ConfigDict(populate_by_name=True)

    spec: TrainingSpec = Field(alias="job")  # the name that checkpoints store
    device: str
    updates: int = Field(ge=0, lt=2**63)
    seconds: float = Field(ge=0)
    env_steps: int = Field(ge=0, lt=2**63)
    curve: tuple[CurvePoint, ...] = ()


def read_record(folder: Path) -> Record:
    path = folder / CHECKPOINT_NAME
    return record_from(read_tensors(path, "checkpoint")[1], path)


def record_from(about: object, checkpoint: Path) -> Record:
    """Its scenario is on the copy of the site that lies beside the checkpoint."""
    record = validate(Record, about, str(checkpoint))
    scenario = on_site_copy(record.spec.scenario, checkpoint.parent)
    spec = record.spec.model_copy(update={"scenario": scenario})
    return record.model_copy(update={"spec": spec})


def write_curve(folder: Path, curve: list[CurvePoint]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([CurvePoint._fields, *curve])
    with write_atomically(folder / CURVE_NAME) as file:
        file.write(text.getvalue().encode())


def read_curve(folder: Path) -> list[CurvePoint]:
    try:
        with (folder / CURVE_NAME).open(newline="", encoding="utf-8") as file:
            rows = list(csv.reader(file))[1:]
        return [CurvePoint(int(u), float(s), int(e), name, float(v)) for u, s, e, name, v in rows]
    except (OSError, ValueError, csv.Error):
        raise InputError(
            f"{folder / CURVE_NAME}: missing or damaged; `train --resume` rewrites it"
        ) from None
