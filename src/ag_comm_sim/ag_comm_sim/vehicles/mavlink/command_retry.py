"""Asking an autopilot until it answers. Each exchange is a generator that yields once per step."""

from collections.abc import Callable

from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.steps import FlightError, Steps

RETRY_S = 0.6
PATIENCE_S = 15.0
_PENDING = (None, mavlink.MAV_RESULT_ACCEPTED, mavlink.MAV_RESULT_IN_PROGRESS)
_MOST_REFUSALS = 4


def wait(link: Link, done: Callable[[], object], seconds: float, failure: str = "") -> Steps:
    """Running out of time is an error only if `failure` says so."""
    deadline = link.now + seconds
    while not done():
        if link.now > deadline:
            if failure:
                raise FlightError(failure)
            return
        yield


def pause(link: Link, seconds: float) -> Steps:
    yield from wait(link, lambda: False, seconds)


def insist(link: Link, ask: Callable[[], None], done: Callable[[], object], failure: str) -> Steps:
    deadline = link.now + PATIENCE_S
    while not done():
        if link.now > deadline:
            raise FlightError(failure)
        ask()
        yield from wait(link, done, RETRY_S + link.delay_s)


def command(
    link: Link,
    purpose: str,
    number: int,
    arguments: tuple[float, ...],
    took_effect: Callable[[], object],
) -> Steps:
    """Send a command until telemetry shows its effect. An acknowledgement only ends the sending.

    A refusal is believed once it repeats: a retry of a command that did work may be refused too.
    """
    link.acks.pop(number, None)
    link.messages.objections.clear()
    attempts = refusals = 0

    def ask() -> None:
        nonlocal attempts, refusals
        answer = link.acks.get(number)
        if answer not in _PENDING:
            refusals += 1
            del link.acks[number]
            if refusals == _MOST_REFUSALS:
                raise FlightError(f"the autopilot refused to {purpose}{link.messages.because()}")
        if number not in link.acks:
            link.send_command(number, *arguments, attempt=attempts)
            attempts += 1

    yield from insist(link, ask, took_effect, f"the autopilot did not {purpose}")
