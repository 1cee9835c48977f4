"""What the rest of the MAVLink back end asks of a kind of autopilot."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal, TypeAlias

from ag_comm_sim.arrays import Array
from ag_comm_sim.vehicles.mavlink.autopilots.review import Change, Review
from ag_comm_sim.vehicles.mavlink.link import Link
from ag_comm_sim.vehicles.mavlink.port import Message

Mode: TypeAlias = Literal["ours", "return", "land"]
Values: TypeAlias = Mapping[str, float]

SLOW_LANDING_M = 10.0  # both autopilots slow down at this height, unless they are told otherwise


class AutopilotProfile(ABC):
    name: ClassVar[str]
    modes: ClassVar[dict[Mode, int]]  # as custom_mode
    streams_hz: ClassVar[dict[int, float]]  # on top of those that every autopilot must send
    # Each parameter is listed with all the names that it has had.
    required_parameters: ClassVar[tuple[tuple[str, ...], ...]]
    optional_parameters: ClassVar[tuple[str, ...]]
    parameter_file_suffix: ClassVar[str]

    # Whether setpoints are its sign of a link. If so, it needs them to enter our mode, takes off on
    # them, and comes back to our mode when they resume. If not, it watches our heartbeat.
    lives_on_setpoints: ClassVar[bool]
    sends_events: ClassVar[bool]
    # Whether its percentage starts at 100 at each boot, whatever the pack holds.
    counts_charge_from_boot: ClassVar[bool]

    @abstractmethod
    def mode_name(self, custom_mode: int) -> str: ...

    @abstractmethod
    def mode_arguments(self, mode: Mode) -> tuple[float, ...]:
        """For MAV_CMD_DO_SET_MODE."""

    @abstractmethod
    def hold_height(self, link: Link, velocity_xy: Array, altitude_m: float) -> None:
        """Send a level setpoint that leaves the height, `altitude_m` in the field, to the autopilot."""

    @abstractmethod
    def decode(self, parameter: Message) -> float: ...

    @abstractmethod
    def review(self, review: Review) -> None:
        """Ask for a change to each setting that makes the flight unsafe."""

    @abstractmethod
    def parameter_file(self, changes: Sequence[Change], link: Link) -> str:
        """In the format that its ground stations load."""

    @abstractmethod
    def heeds_fence_shapes(self, values: Values) -> bool:
        """Whether it acts on stored polygons and circles."""

    @abstractmethod
    def has_fence_limits(self, values: Values) -> bool:
        """Whether it acts on a radius around its home."""

    @abstractmethod
    def return_speed_mps(self, values: Values) -> float: ...

    @abstractmethod
    def landing_speeds_mps(self, values: Values) -> tuple[float, float]:
        """Above SLOW_LANDING_M and below it. Zero where this version names its parameter otherwise."""

    @abstractmethod
    def battery_failsafe_percent(self, values: Values) -> float:
        """The charge at which it would return by itself."""

    def heartbeat_timeout_s(self, values: Values) -> float | None:
        """After how long without our heartbeat its link failsafe acts; None if it does not watch it."""
        return None
