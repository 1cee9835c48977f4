"""Flying a report's baselines over the users of its flight."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ag_comm_agents.storage.own_code import UNIMPORTABLE, modules_of_scenario, with_modules
from ag_comm_bringup.results.flight import Flight
from ag_comm_bringup.web.methods import Method
from ag_comm_sim.scenario.stored_site import SITE_NAME, on_stored_site, site_of
from ag_comm_sim.support.workers import on_cores, usable_cores

_WORTH_WORKERS = 2_000  # slots; fewer are flown before workers have started
_MOST_WORKERS = 3  # each holds a whole trace


def fly_baselines(
    flight: Flight, names: Sequence[str], slots: np.ndarray, show: Callable[[float, str], None]
) -> list[Method]:
    """Each baseline's figures, with its series at `slots`. Those of a long flight fly side by side."""
    flown = _on_workers(flight, names, slots, show) if _is_worth_workers(flight) else {}
    for name in names:
        if name not in flown:
            show(len(flown) / len(names), name)
            flown[name] = Method.of(flight.flown_by(name), slots)
    return [flown[name] for name in names]


def _is_worth_workers(flight: Flight) -> bool:
    is_long = len(flight.recorded) >= _WORTH_WORKERS
    return is_long and usable_cores() > 1 and UNIMPORTABLE not in _modules(flight)


def _modules(flight: Flight) -> list[str]:
    """The flight has its users' paths, so their model need not be on this machine."""
    return modules_of_scenario(flight.scenario.changed("users.mobility=~"))


def _on_workers(
    flight: Flight, names: Sequence[str], slots: np.ndarray, show: Callable[[float, str], None]
) -> dict[str, Method]:
    """It leaves out any whose worker died."""
    fly = partial(_fly_elsewhere, flight, site_of(flight.scenario), slots)
    workers = min(usable_cores(), _MOST_WORKERS)
    flown = {}
    with closing(on_cores(partial(with_modules, _modules(flight), fly), names, workers)) as ended:
        for name, method in ended:
            if method:
                flown[name] = method
                show(len(flown) / len(names), name)
    return flown


def _fly_elsewhere(flight: Flight, site: bytes, slots: np.ndarray, name: str) -> Method:
    if site:  # it may have come in a bag, and have no file
        flight = replace(flight, scenario=on_stored_site(flight.scenario, site, Path(SITE_NAME)))
    return Method.of(flight.flown_by(name), slots)
