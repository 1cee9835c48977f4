"""Arrays and a JSON description in one safetensors file: the form of policies, checkpoints and sites."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from ag_comm_sim.support.errors import InputError
from ag_comm_sim.support.files import write_atomically

FORMAT_VERSION = 1
MAX_BYTES = 8_000_000_000
_KEY = "ag_comm"


def _checksum(arrays: Mapping[str, np.ndarray]) -> int:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(np.ascontiguousarray(arrays[name]).data, checksum)
    return checksum


def pack_tensors(content: str, arrays: Mapping[str, np.ndarray], about: dict[str, Any]) -> bytes:
    header = {"content": content, "format_version": FORMAT_VERSION, "crc32": _checksum(arrays)}
    return save(dict(arrays), {_KEY: json.dumps(header | {"about": about})})


def unpack_tensors(
    data: bytes, source: str, content: str, maker: str
) -> tuple[dict[str, np.ndarray], Any]:
    """The arrays and description in `data`, which must hold `content`. The command `maker` makes one."""
    mend = f"copy it again, or make one with `{maker}`"
    try:
        arrays = load(data)
        # The library gives the metadata only of a file on disk.
        table = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        header = json.loads(table.get("__metadata__", {}).get(_KEY, "{}"))
        if header.get("content") != content:
            raise InputError(f"{source}: not an ag-comm {content}; make one with `{maker}`")
        if header["format_version"] > FORMAT_VERSION:
            raise InputError(f"{source}: written by a newer ag-comm; upgrade to open it")
        intact, about = header["crc32"] == _checksum(arrays), header["about"]
    except InputError:
        raise
    except (SafetensorError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{source}: truncated, or not an ag-comm {content}; {mend}") from None
    if not intact:
        raise InputError(f"{source}: damaged (its checksum is wrong); {mend}")
    return arrays, about


def write_tensors(
    path: Path, content: str, arrays: Mapping[str, np.ndarray], about: dict[str, Any]
) -> None:
    with write_atomically(path) as file:
        file.write(pack_tensors(content, arrays, about))


def read_tensors(path: Path, content: str) -> tuple[dict[str, np.ndarray], Any]:
    """The arrays and description of a policy or a checkpoint."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror or error})") from None
    return unpack_tensors(data, str(path), content, "ag-comm train")
