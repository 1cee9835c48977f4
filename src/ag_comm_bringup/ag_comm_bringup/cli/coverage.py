"""ag-comm coverage"""

import json
import re
from pathlib import Path
from typing import Annotated

from typer import Option
from typer.core import TyperCommand

from ag_comm_bringup.cli import options

_PLACE = re.compile(r"[-+−]?[\d.].*,.*,")


class CoverageCommand(TyperCommand):
    """Lets several places follow one --uav, though they may start with a minus sign."""

    def parse_args(self, ctx: object, args: list[str]) -> list[str]:
        words: list[str] = []
        for word in args:
            after_a_place = words[-2:-1] == ["--uav"] or "".join(words[-1:]).startswith("--uav=")
            words += ["--uav", word] if after_a_place and _PLACE.match(word) else [word]
        return super().parse_args(ctx, words)  # type: ignore[arg-type]  # its class is private to typer


def coverage(
    uav: Annotated[
        list[str],
        Option(
            metavar="X,Y,HEIGHT...",
            help="Metres east, north and above the ground, or degrees as in 43.31N,2.98W,80. Repeatable.",
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder.")],
    scenario: options.Scenario = "paper",
    at: Annotated[
        Path | None,
        Option(metavar="POINTS.csv", help="Also save every UAV's gain at these points."),
    ] = None,
    cell: options.Cell = None,
    overrides: options.Overrides = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Map the rate from hovering UAVs, as a picture, a GeoTIFF and a KML overlay."""
    import ag_comm
    from ag_comm_bringup.cli import console

    found = ag_comm.coverage(
        scenario,
        uav,
        out=out,
        at=at,
        cell_m=cell,
        overrides=overrides or (),
        force=force,
        progress=console.TERMINAL,
    )
    if as_json:
        print(json.dumps(found.result, indent=2))
        return
    required, figures = found.map.scenario.users.required_rate_bps, found.map.figures
    service = f"{required / 1e6:g} Mbit/s or more" if required else "service"
    for name in ("field", "points") if at else ("field",):
        print(
            f"A lone user has {service} on {figures[f'{name}_served_share']:.1%} of the {name}; "
            f"the median rate is {figures[f'{name}_median_rate_bps'] / 1e6:.3g} Mbit/s."
        )
