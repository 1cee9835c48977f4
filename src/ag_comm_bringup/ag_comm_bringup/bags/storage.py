"""Reads the raw messages of a rosbag2 folder, from MCAP or SQLite files."""

import re
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from mcap.exceptions import EndOfFile
from mcap.records import Channel, Message
from mcap.stream_reader import StreamReader

from ag_comm_bringup.bags.writer import METADATA_NAME
from ag_comm_sim.support.errors import InputError

_MCAP_END = b"\x89MCAP0\r\n"
_LARGEST_RECORD = 1 << 30


class Storage:
    """A bag's folder, or one of its files."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"{path}: no such bag")
        found = list(path.iterdir()) if path.is_dir() else [path]
        files = [each for each in found if each.suffix in (".mcap", ".db3")]
        self._files = sorted(
            files, key=lambda file: [int(number) for number in re.findall(r"[0-9]+", file.stem)]
        )
        metadata = (path if path.is_dir() else path.parent) / METADATA_NAME
        text = metadata.read_text(errors="replace") if metadata.exists() else ""
        if re.search(r"(?im)^\s*compression_mode: *[\"']?(file|message)", text):
            raise InputError(f"{path}: compressed by rosbag2; unpack it with `ros2 bag convert`")
        if not files:
            raise InputError(f"{path}: not a bag; a bag is a folder with .mcap or .db3 files")
        # Only a recorder that closes its bag counts the messages; a killed one leaves an open end.
        self._closed = re.search(r"message_count: *[1-9]", text) is not None
        listed = (
            set(re.findall(r"(?m)^\s*- (?:path: )?([\w.-]+\.(?:mcap|db3))$", text))
            if path.is_dir()
            else set()
        )
        if len(listed) > len(files):
            raise InputError(
                f"{path}: damaged; {METADATA_NAME} lists {len(listed)} files, but {len(files)} are there"
            )

    def messages(self) -> Iterator[tuple[str, bytes]]:
        """Each message's topic and serialised form, in the order of recording."""
        for file in self._files:
            try:
                yield from self._read_mcap(file) if file.suffix == ".mcap" else _read_sqlite(file)
            except OSError as error:
                raise InputError(f"{file}: cannot be read ({error.strerror})") from None
            except Exception as error:  # the decompressors and parsers each raise their own kinds
                problem = (
                    "cut short" if isinstance(error, EndOfFile | struct.error) else str(error)[:100]
                )
                raise InputError(
                    f"{file}: damaged ({problem or type(error).__name__}); copy it again"
                ) from None

    def _read_mcap(self, file: Path) -> Iterator[tuple[str, bytes]]:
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


def _read_sqlite(file: Path) -> Iterator[tuple[str, bytes]]:
    query = """SELECT name, data FROM messages JOIN topics ON topics.id = topic_id
               ORDER BY timestamp, messages.id"""
    with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as database:
        yield from database.execute(query)
