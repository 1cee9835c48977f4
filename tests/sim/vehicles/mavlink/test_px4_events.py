"""Putting PX4's events into words."""

import json
import lzma
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ag_comm_sim.vehicles.mavlink.px4_events import Event, EventDictionary

EVENTS = {
    "1": ("{2}: going {1}", ["action_t", "px4::action_t"]),
    "2": ("Climbing to {1:.1m_v} at {2m/s}, \\<{3} left", ["float", "int16_t", "uint8_t"]),
    "3": ("Needs {2}", ["uint8_t"]),
}
COMPONENT = {
    "namespace": "px4",
    "enums": {"action_t": {"type": "uint8_t", "entries": {"6": {"description": "home"}}}},
    "event_groups": {
        "default": {
            "events": {
                number: {"name": "", "message": text, "arguments": [{"type": k} for k in kinds]}
                for number, (text, kinds) in EVENTS.items()
            }
        }
    },
}
DICTIONARY = EventDictionary(lzma.compress(json.dumps({"components": {"1": COMPONENT}}).encode()))


@pytest.mark.parametrize(
    ("number", "arguments", "text"),
    [
        (1, bytes([6, 9]), "9: going home"),
        (2, struct.pack("<fhB", 30.26, -2, 7), "Climbing to 30.3 m at -2 m/s, <7 left"),
        (3, b"", "event 0x1000003"),
        (4, b"", "event 0x1000004"),
    ],
)
def test_arguments_are_filled_in(number, arguments, text):
    assert DICTIONARY.describe(Event(1 << 24 | number, 6, arguments.ljust(40, b"\0"))).text == text


@given(st.binary(max_size=200), st.booleans())
def test_a_file_that_is_no_dictionary_is_a_value_error(content, packed):
    with pytest.raises(ValueError):  # noqa: PT011
        EventDictionary(lzma.compress(content) if packed else content)
