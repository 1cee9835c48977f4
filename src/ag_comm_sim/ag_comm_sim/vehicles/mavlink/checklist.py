"""How far preflight has got, for a refusal and for whoever watches."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ag_comm_sim.vehicles.steps import FlightError

# In the order in which a refusal names their problems.
CHECKS = (
    "state",
    "position",
    "link",
    "autopilot",
    "battery",
    "rally points",
    "layer and routes",
    "fence",
    "link failsafe",
    "parameters",
)


class Checklist:
    """`found` has each check's problems, or None until it has been made."""

    def __init__(self) -> None:
        self.found: dict[str, list[str] | None] = dict.fromkeys(CHECKS)

    @property
    def problems(self) -> list[str]:
        return [problem for found in self.found.values() for problem in found or ()]

    def note(self, check: str, problems: Iterable[str]) -> bool:
        """Returns whether the check has failed. Empty texts are no problems."""
        found = self.found[check] = list(filter(None, problems))
        return bool(found)

    @contextmanager
    def of(self, check: str) -> Iterator[None]:
        """A step that fails within it counts against that check."""
        try:
            yield
        except FlightError as error:
            self.note(check, [str(error)])
            raise

    def refusal(self) -> FlightError:
        first, *others = problems = self.problems
        listed = "".join(f"\n  - {each}" for each in problems) if others else f" {first}"
        return FlightError(f"preflight failed:{listed}")
