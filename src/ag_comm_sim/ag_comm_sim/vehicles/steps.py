"""Anything that takes a vehicle time is a generator, which yields once in each control step."""

from collections.abc import Generator
from typing import TypeAlias

Steps: TypeAlias = Generator[None, None, None]


class FlightError(Exception):
    """A step of the flight could not be carried out."""
