"""Overrides as Python programs give them."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from ag_comm_sim.support.errors import InputError

# {"users.count": 20}, {"users": {"count": 20}}, or ["users.count=20"] as on the command line.
Overrides: TypeAlias = Mapping[str, object] | Sequence[str]


def assignments(overrides: Overrides) -> list[str]:
    """`KEY=VALUE` for each. A nested dictionary changes the keys that it names, and keeps the rest."""
    if isinstance(overrides, str):
        return [overrides]
    if not isinstance(overrides, Mapping):
        return list(overrides)
    found = []
    for key, value in overrides.items():
        if isinstance(value, Mapping) and value:
            found += [f"{key}.{each}" for each in assignments(value)]
        else:
            found.append(f"{key}={json.dumps(value, ensure_ascii=False, default=as_plain_data)}")
    return found


def as_plain_data(value: object) -> object:
    """What JSON can hold in place of a NumPy value, a range, a path or a class."""
    if isinstance(value, np.ndarray | np.generic | range):
        return np.asarray(value).tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, type):
        return f"{value.__module__}:{value.__qualname__}"
    raise InputError(
        f"a setting is a {type(value).__name__}; give a number, text, a list, a path or a class"
    )
