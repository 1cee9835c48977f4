"""What a modem makes of a signal: spectral efficiency from SINR.

The figures are those of 3GPP TR 36.942 (LTE) and TR 38.921 (NR), as public implementations give them.
"""

import math
from dataclasses import dataclass, replace

from ag_comm_sim.arrays import A, namespace

_LEAST_SINR = 0.1  # −10 dB; a modem decodes nothing below it


class RateCurve:
    """Shannon's bound."""

    def efficiency(self, sinr: A) -> A:
        """In bit/s/Hz."""
        return namespace(sinr).log2(1 + sinr)

    def sinr_for(self, efficiency: A) -> A:
        """The inverse, as if the curve had no floor and no cap."""
        return 2.0**efficiency - 1

    def with_margin(self) -> "RateCurve":
        """A curve that is never flat, so that of two links with one rate the stronger wins."""
        return self


@dataclass(frozen=True)
class Modem(RateCurve):
    share_of_bound: float
    most_sinr: float  # its fastest coding gains nothing from more
    margin_weight: float = 0.0

    @classmethod
    def up_to_efficiency(cls, share_of_bound: float, bits_per_hz: float) -> "Modem":
        return cls(share_of_bound, 2 ** (bits_per_hz / share_of_bound) - 1)

    def efficiency(self, sinr: A) -> A:
        usable = sinr.clip(max=self.most_sinr) * (sinr >= _LEAST_SINR)
        rate: A = namespace(sinr).log(1 + usable) * (self.share_of_bound / math.log(2))
        if self.margin_weight:
            return rate + self.margin_weight * namespace(sinr).log(1 + sinr**0.5)
        return rate

    def sinr_for(self, efficiency: A) -> A:
        return super().sinr_for(efficiency / self.share_of_bound)

    def with_margin(self) -> "Modem":
        return replace(self, margin_weight=0.03)


# By the scenario's kind, and then by `radio.rate`.
RATE_CURVES: dict[str, dict[str, RateCurve]] = {
    "downlink": {
        "shannon": RateCurve(),
        "lte": Modem.up_to_efficiency(0.6, 4.4),
        "nr": Modem(0.6, most_sinr=10**3.0),
    },
    "uplink": {
        "shannon": RateCurve(),
        "lte": Modem.up_to_efficiency(0.4, 2.0),
        "nr": Modem(0.4, most_sinr=10**2.2),
    },
}
