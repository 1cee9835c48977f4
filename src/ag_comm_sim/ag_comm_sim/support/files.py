"""Writing results without losing earlier ones."""

import fcntl
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ag_comm_sim.support.errors import InputError


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """Readers see the old file or the whole new one, whenever the writer dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def require_unused(path: Path, mend: str = "choose another name", folder: bool = False) -> None:
    """Refuse, before any work is done, a place that is taken or cannot be written."""
    if path.exists() and not (folder and path.is_dir() and not any(path.iterdir())):
        raise InputError(f"{path} already exists; {mend}")
    parent = next(each for each in (path, *path.absolute().parents) if each.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise InputError(f"{path}: {parent} is not a folder that you can write to")


def fresh_run_folder(name: str) -> Path:
    """Make a new folder in runs/, named by the time and `name`."""
    stem = f"runs/{time.strftime('%Y%m%d-%H%M%S')}-{re.sub(r'[^A-Za-z0-9-]+', '_', name)[-40:]}"
    folder, count = Path(stem), 1
    while True:
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            folder = Path(f"{stem}-{(count := count + 1)}")
        else:
            return folder


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{folder} is in use by another process") from None
        yield
    finally:
        os.close(descriptor)
