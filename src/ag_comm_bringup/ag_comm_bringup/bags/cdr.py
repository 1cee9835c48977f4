"""A look into a serialised message."""

import struct


def stamp_in(data: bytes) -> int:
    """The stamp that a message starts with, in nanoseconds."""
    sec, nanosec = struct.unpack_from("<iI" if data[1] & 1 else ">iI", data, 4)
    return int(sec * 1_000_000_000 + nanosec)
