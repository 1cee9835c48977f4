"""Reads the raw messages of a rosbag2 folder: MCAP or SQLite, compressed or not."""

import re
import sqlite3
import struct
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import yaml
from mcap.exceptions import EndOfFile
from mcap.records import Channel, Message
from mcap.stream_reader import StreamReader
from pydantic import BaseModel
from rosbags.rosbag2 import Reader

from ag_comm_bringup.bags.writer import METADATA_NAME
from ag_comm_sim.support.errors import InputError

_MCAP_END = b"\x89MCAP0\r\n"
_LARGEST_RECORD = 1 << 30
_STORAGE_FILE = re.compile(r".*\.(mcap|db3)(\.zstd)?")

RawMessages = Iterator[tuple[str, bytes]]  # each one's topic and serialised form


class _Metadata(BaseModel):
    """What we need of metadata.yaml. The defaults are those of a recorder that was killed."""

    message_count: int = 0
    compression_mode: str | None = None
    relative_file_paths: list[str] = []


class Storage:
    """A bag's folder, or one of its files."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"{path}: no such bag")
        found = path.iterdir() if path.is_dir() else [path]
        self._files = sorted(
            (each for each in found if _STORAGE_FILE.fullmatch(each.name)),
            key=lambda file: [int(number) for number in re.findall(r"[0-9]+", file.stem)],
        )
        if not self._files:
            raise InputError(f"{path}: not a bag; a bag is a folder with .mcap or .db3 files")
        self._folder = path if path.is_dir() else path.parent
        metadata = _read_metadata(self._folder / METADATA_NAME)
        listed = len(set(metadata.relative_file_paths))
        if path.is_dir() and listed > len(self._files):
            raise InputError(
                f"{path}: damaged; {METADATA_NAME} lists {listed} files, but {len(self._files)} are there"
            )
        # Only a recorder that closes its bag counts the messages; a killed one leaves an open end.
        self._closed = metadata.message_count > 0
        self._compressed = (metadata.compression_mode or "").lower() in ("file", "message")
        if not self._compressed and any(file.suffix == ".zstd" for file in self._files):
            raise InputError(
                f"{path}: compressed, and no {METADATA_NAME} says so; unpack its files with `unzstd`"
            )

    def messages(self) -> RawMessages:
        """In the order of recording."""
        if self._compressed:
            with _naming_damage(self._folder):
                yield from _read_with_rosbags(self._folder)
            return
        for file in self._files:
            with _naming_damage(file):
                yield from self._read_mcap(file) if file.suffix == ".mcap" else _read_sqlite(file)

    def _read_mcap(self, file: Path) -> RawMessages:
        """Read from the front, since rosbags needs the index that a killed recorder never wrote."""
        topics: dict[int, str] = {}
        with file.open("rb") as stream:
            stream.seek(max(file.stat().st_size - len(_MCAP_END), 0))
            open_ended = not self._closed and stream.read() != _MCAP_END
            stream.seek(0)
            try:
                for record in StreamReader(
                    stream, validate_crcs=True, record_size_limit=_LARGEST_RECORD
                ).records:
                    if isinstance(record, Message):
                        yield topics[record.channel_id], record.data
                    elif isinstance(record, Channel):
                        topics[record.id] = record.topic
            except Exception:
                if not open_ended or stream.read(1):  # only the very end may be torn
                    raise


def _read_metadata(file: Path) -> _Metadata:
    """The storage files hold every message, so a bag still opens if this file is lost or torn."""
    try:
        document = yaml.load(file.read_bytes(), yaml.CSafeLoader)
        return _Metadata.model_validate(document["rosbag2_bagfile_information"])
    except (OSError, yaml.YAMLError, ValueError, KeyError, TypeError):
        return _Metadata()


def _read_with_rosbags(path: Path) -> RawMessages:
    with Reader(path) as reader:
        for connection, _, data in reader.messages():
            yield connection.topic, bytes(data)


def _read_sqlite(file: Path) -> RawMessages:
    """rosbags overlooks a killed recorder's write-ahead log, and misreads a path with ?, # or %."""
    if not (Path(f"{file}-wal").exists() or set("?#%") & set(str(file))):
        yield from _read_with_rosbags(file)
        return
    with tempfile.TemporaryDirectory(prefix="ag-comm-") as folder:
        copy = Path(folder, "whole.db3")
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as original:
            original.execute("VACUUM INTO ?", [str(copy)])
        yield from _read_with_rosbags(copy)


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror or error})") from None
    except Exception as error:  # the decompressors and parsers each raise their own kinds
        cut_short = isinstance(error, EndOfFile | EOFError | struct.error)
        problem = "cut short" if cut_short else str(error)[:100] or type(error).__name__
        raise InputError(f"{path}: damaged ({problem}); copy it again") from None
