"""How figures and a run's troubles are worded, in the terminal and in reports alike."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ag_comm_bringup.results.flight import Flight
from ag_comm_sim.scenario import Scenario


class Column(NamedTuple):
    key: str
    title: str
    decimals: int

    def text(self, value: float) -> str:
        return f"{value:,.{self.decimals}f}"


COLUMNS = (
    Column("sum_rate", "Sum rate bit/s/Hz", 2),
    Column("fair_mbit", "Fair Mbit", 1),
    Column("total_mbit", "Total Mbit", 1),
    Column("jain", "Jain index", 3),
    Column("min_user_mbit", "Worst user Mbit", 1),
    Column("handovers_per_user", "Handovers per user", 2),
    Column("violations", "Cancelled moves", 1),
    Column("outage", "Outage share", 3),
    Column("p5_rate_kbps", "5th-percentile kbit/s", 0),
    Column("energy_kj", "Energy kJ", 1),
    Column("bits_per_joule", "Bits per joule", 0),
    Column("regret", "User regret", 4),
    Column("equilibrium_share", "Time in equilibrium", 3),
    Column("optimum_share", "Share of optimum", 3),
)


def columns_of(scenario: Scenario, result: Mapping[str, Any]) -> list[Column]:
    """The figures that this scenario is about. JSON has them all."""
    hidden = (
        {"fair_mbit", "handovers_per_user", "violations"} if scenario.kind == "uplink" else set()
    )
    if not scenario.users.required_rate_bps:
        hidden |= {"p5_rate_kbps"}
    if not scenario.uavs.battery_wh:
        hidden |= {"energy_kj", "bits_per_joule"}
    return [column for column in COLUMNS if column.key in result and column.key not in hidden]


_COUNTS = {
    "held": "answers replaced by a hold",
    "late": "late answers",
    "rejected": "rejected messages",
    "interventions": "safety interventions",
}


def remarks(flight: Flight) -> list[str]:
    """What a reader should know before trusting the figures."""
    result, found = flight.result, list(flight.result["caveats"])
    if result["status"] != "finished":
        reason = f" ({result['reason']})" if result["reason"] else ""
        found.append(
            f"These figures cover {result['slots']:,} of {flight.scenario.time.slots:,} slots{reason}."
        )
    elif result.get("reason"):
        found.append(f"Left the service early: {result['reason']}.")
    if measured := result.get("measured_users"):
        found.append(
            f"The rates of users {measured} come from measured power; all others are modelled."
        )
    elif result["backend"] == "mavlink":
        found.append("All rates are modelled, from the drones' reported positions.")
    if counts := [f"{result[key]:,} {words}" for key, words in _COUNTS.items() if result.get(key)]:
        found.append(f"Counted: {', '.join(counts)}.")
    return found
