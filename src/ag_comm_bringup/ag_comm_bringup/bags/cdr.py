"""A look into a serialised message."""

import struct

# Format 2 added only lists and strings, at the end of messages. Zeros read as empty ones.
_NEW_FIELDS_EMPTY = bytes(16)


def from_format_1(data: bytes) -> bytes:
    return data + _NEW_FIELDS_EMPTY


def stamp_in(data: bytes) -> int:
    """The stamp that a message starts with, in nanoseconds."""
    sec, nanosec = struct.unpack_from("<iI" if data[1] & 1 else ">iI", data, 4)
    return int(sec * 1_000_000_000 + nanosec)
