"""PX4's events: numbers on the wire, which a file on the autopilot turns into words."""

import json
import lzma
import re
import struct
from typing import NamedTuple

from pydantic import BaseModel
from pymavlink.generator.mavcrc import x25crc

# pymavlink's dialects lack these two messages.
EVENT_ID = 410
EVENT_SEQUENCE_ID = 411
NO_STATION = "check_rc_dl_no_dllink"  # the name of one of its arming checks
DICTIONARY_PATH = "etc/extras/all_events.json.xz"

_EVENT = struct.Struct("<IIHBBB40s")  # id, time, sequence, destination (two), levels, arguments
_CRC_EXTRA = 160
_HEADER_BYTES = 10
_LARGEST_DICTIONARY = 10_000_000
_CHECK_GROUPS = ("arming_check", "health")
_FORMATS = {
    "float": "f",
    **{f"int{bits}_t": code for bits, code in zip((8, 16, 32, 64), "bhiq", strict=True)},
    **{f"uint{bits}_t": code for bits, code in zip((8, 16, 32, 64), "BHIQ", strict=True)},
}
# As in {2}, {1:.1m/s} or {1m_v}: the argument, its decimals and its unit.
_PLACEHOLDER = re.compile(r"\{(\d+):?(?:\.(\d))?([^}_]*)(?:_v)?\}")


class Event(NamedTuple):
    id: int
    severity: int  # as MAV_SEVERITY; above 7, it is not meant for people
    arguments: bytes


class Description(NamedTuple):
    text: str
    name: str = ""
    blocked_modes: int | None = None  # of a failed check: a bit for each mode that cannot arm


def read_event(frame: bytes) -> Event | None:
    """None if the frame is damaged."""
    end = _HEADER_BYTES + frame[1]
    if x25crc(frame[1:end] + bytes([_CRC_EXTRA])).crc != int.from_bytes(
        frame[end : end + 2], "little"
    ):
        return None
    payload = frame[_HEADER_BYTES:end].ljust(_EVENT.size, b"\0")
    identifier, *_, levels, arguments = _EVENT.unpack_from(payload)
    return Event(identifier, levels & 15, arguments)


class _Argument(BaseModel):
    type: str


class _Definition(BaseModel):
    name: str
    message: str
    arguments: list[_Argument] = []


class _Group(BaseModel):
    events: dict[int, _Definition] = {}


class _Entry(BaseModel):
    description: str


class _Enumeration(BaseModel):
    type: str
    entries: dict[int, _Entry] = {}


class _Component(BaseModel):
    namespace: str
    enums: dict[str, _Enumeration] = {}
    event_groups: dict[str, _Group] = {}


class _Dictionary(BaseModel):
    components: dict[int, _Component]


class EventDictionary:
    def __init__(self, packed: bytes) -> None:
        """Raises ValueError if the file is not one."""
        try:
            text = lzma.LZMADecompressor().decompress(packed, _LARGEST_DICTIONARY)
        except lzma.LZMAError as error:
            raise ValueError(error) from None
        components = _Dictionary.model_validate(json.loads(text)).components
        self._events = {
            number << 24 | sub_id: (group_name, component.namespace, definition)
            for number, component in components.items()
            for group_name, group in component.event_groups.items()
            for sub_id, definition in group.events.items()
        }
        self._enumerations = {
            f"{component.namespace}::{name}": enumeration
            for component in components.values()
            for name, enumeration in component.enums.items()
        }

    def describe(self, event: Event) -> Description:
        try:
            group, namespace, definition = self._events[event.id]
            kinds = [argument.type for argument in definition.arguments]
            enumerations = [
                self._enumerations.get(kind if "::" in kind else f"{namespace}::{kind}")
                for kind in kinds
            ]
            layout = "".join(
                _FORMATS[enumeration.type if enumeration else kind]
                for kind, enumeration in zip(kinds, enumerations, strict=True)
            )
            values = struct.unpack_from(f"<{layout}", event.arguments)

            def fill(found: re.Match[str]) -> str:
                index = int(found[1]) - 1
                decimals = found[2]
                unit = found[3]
                value = values[index]
                enumeration = enumerations[index]
                if enumeration and value in enumeration.entries:
                    return enumeration.entries[value].description
                number = f"{value:.{decimals}f}" if decimals else f"{value:g}"
                return f"{number} {unit}".strip()

            text = _PLACEHOLDER.sub(fill, definition.message).replace("\\", "")
            return Description(text, definition.name, values[0] if group in _CHECK_GROUPS else None)
        except (LookupError, struct.error):
            return Description(f"event {event.id:#x}")
