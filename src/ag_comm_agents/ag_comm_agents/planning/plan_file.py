"""plan.json: all that a plan's folder needs to be flown."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ag_comm_agents.planning.task import with_keys
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.stored_site import on_site_copy, save_site_copy
from ag_comm_sim.scenario.uavs import MAX_UAVS
from ag_comm_sim.settings import validate, value_at
from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.files import write_atomically

PLAN_NAME = "plan.json"
FORMAT_VERSION = 1
MAX_BYTES = 50_000_000

STOCK = ("spare_uavs", "spare_packs", "chargers")  # keys of `base`, which a rota counts


class Station(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    x: float
    y: float
    height_m: float  # above the ground beneath
    role: Literal["serve", "relay"]
    offset_db: float = Field(ge=-300, le=300)


class StoredPlan(BaseModel):
    """The file's other keys are for people to read."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    stations: tuple[Station, ...] = Field(min_length=1, max_length=MAX_UAVS)
    hours: float | None = None  # that the spares of its scenario's base were counted for
    scenario: Scenario

    @model_validator(mode="after")
    def _someone_serves(self) -> "StoredPlan":
        if all(station.role == "relay" for station in self.stations):
            raise ValueError("every station is a relay, which leaves none to serve")
        return self

    def fit(self, scenario: Scenario) -> Scenario:
        """The scenario with the plan's fleet in place of its own."""
        changes: dict[str, object] = {
            "uavs.count": len(self.stations),
            "uavs.start": [(station.x, station.y) for station in self.stations],
            "uavs.start_heights_m": [station.height_m for station in self.stations],
        }
        if scenario.backhaul:
            roles = [station.role for station in self.stations]
            changes["backhaul.relays"] = [uav for uav, role in enumerate(roles) if role == "relay"]
        if scenario.base and self.scenario.base and self.hours:
            changes |= {f"base.{key}": getattr(self.scenario.base, key) for key in STOCK}
        return with_keys(scenario, changes)


def write_plan(folder: Path, result: dict[str, object], scenario: Scenario) -> None:
    save_site_copy(scenario, folder)
    stored = {"format_version": FORMAT_VERSION, **result}
    stored["scenario"] = scenario.model_dump(mode="json")
    with write_atomically(folder / PLAN_NAME) as file:
        file.write(json.dumps(stored, indent=2, ensure_ascii=False).encode())


def read_plan(path: Path) -> StoredPlan:
    """Hundreds of nodes in one process share one reading of it."""
    status = path.stat()
    if status.st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    return _read_once(path, (status.st_ctime_ns, status.st_size))


def plans_scenario(folder: Path) -> Scenario:
    """The scenario that it was made for, with its fleet."""
    plan = read_plan(folder / PLAN_NAME)
    return plan.fit(on_site_copy(plan.scenario, folder))


@lru_cache(maxsize=8)
def _read_once(path: Path, _version: tuple[int, int]) -> StoredPlan:
    mend = "make it again with `ag-comm plan`"
    try:
        tree = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: cannot be read ({error}); {mend}") from None
    version = value_at(tree, "format_version")
    if not isinstance(version, int):
        raise InputError(f"{path}: not a plan; {mend}")
    if version > FORMAT_VERSION:
        raise InputError(f"{path}: written by a newer ag-comm; upgrade to open it")
    return validate(StoredPlan, tree, str(path))
