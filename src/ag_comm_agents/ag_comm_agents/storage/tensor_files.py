"""Arrays and a JSON description in one safetensors file: the form of policies and checkpoints."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.files import write_atomically

FORMAT_VERSION = 1
_KEY = "ag_comm"


def _checksum(arrays: Mapping[str, np.ndarray]) -> int:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(np.ascontiguousarray(arrays[name]).data, checksum)
    return checksum


def write_tensors(
    path: Path, content: str, arrays: Mapping[str, np.ndarray], about: dict[str, Any]
) -> None:
    header = {"content": content, "format_version": FORMAT_VERSION, "crc32": _checksum(arrays)}
    with write_atomically(path) as file:
        file.write(save(dict(arrays), {_KEY: json.dumps(header | {"about": about})}))


def read_tensors(path: Path, content: str) -> tuple[dict[str, np.ndarray], Any]:
    """The arrays and description of a file that must hold `content`."""
    mend = "copy it again, or make one with `ag-comm train`"
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {}).get(_KEY, "{}"))
            if header.get("content") != content:
                raise InputError(f"{path}: not an ag-comm {content}; make one with `ag-comm train`")
            if header["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path}: written by a newer ag-comm; upgrade to open it")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        intact, about = header["crc32"] == _checksum(arrays), header["about"]
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror or error})") from None
    except (SafetensorError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{path}: truncated, or not an ag-comm {content}; {mend}") from None
    if not intact:
        raise InputError(f"{path}: damaged (its checksum is wrong); {mend}")
    return arrays, about
