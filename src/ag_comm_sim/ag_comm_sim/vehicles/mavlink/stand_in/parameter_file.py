"""Loading a ground station's parameter file into the stand-in."""

import math
from collections.abc import Collection
from pathlib import Path

from ag_comm_sim.support.errors import InputError


def read_parameter_file(path: Path, known: Collection[str]) -> dict[str, float]:
    """QGroundControl's or Mission Planner's. Parameters that the stand-in lacks are passed over."""
    values = {}
    lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, start=1):
        if words := line.partition("#")[0].replace(",", " ").split():
            try:
                name, text = words[2:4] if len(words) == 5 else words
                values[name] = float(text)
                if not math.isfinite(values[name]):
                    raise ValueError
            except ValueError:
                raise InputError(f"{path}, line {number}: should be a name and a number") from None
    return {name: value for name, value in values.items() if name in known}
