"""What the safety stage assumes of a vehicle. A fleet file may change it."""

import math

from pydantic import Field

from ag_comm_sim.settings import Settings


class SafetyLimits(Settings):
    braking_mps2: float = Field(2.0, gt=0, le=10)  # less than the vehicle can manage
    reaction_s: float = Field(0.8, ge=0.1, le=10)  # from a command to full braking
    margin_m: float = Field(1.0, ge=0, le=1_000)
    height_margin_m: float = Field(1.0, ge=0.1, le=100)  # inside the floor and the ceiling
    climb_mps: float = Field(2.5, gt=0, le=10)
    command_timeout_s: float = Field(1.0, gt=0, le=10)
    steady_dithering: bool = True

    def stopping_m(self, speed_mps: float, delay_s: float = 0.0) -> float:
        return speed_mps * (self.reaction_s + delay_s + speed_mps / (2 * self.braking_mps2))

    def speed_to_stop_within(self, distance_m: float, delay_s: float = 0.0) -> float:
        lag = self.braking_mps2 * (self.reaction_s + delay_s)
        return math.sqrt(lag * lag + 2 * self.braking_mps2 * max(distance_m, 0.0)) - lag
