"""ag-comm stand-in"""

import math
import time
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option


def stand_in(
    autopilot: Annotated[Literal["px4", "ardupilot"], Argument(help="Whose rules it follows.")],
    port: Annotated[
        int, Option(min=0, max=65_535, help="Its UDP port on 127.0.0.1; 0 picks one.")
    ] = 14_580,
    system_id: Annotated[int, Option(min=1, max=254)] = 1,
    home: Annotated[
        tuple[float, float, float],
        Option(metavar="LAT LON ALT", help="Degrees, and metres above sea level."),
    ] = (47.397742, 8.545594, 488.0),
    rate: Annotated[float, Option(min=0.01, max=100, help="Its seconds per second.")] = 1.0,
    loss: Annotated[float, Option(min=0, max=1, help="The share of packets lost, each way.")] = 0.0,
    delay: Annotated[
        float, Option(min=0, metavar="SECONDS", help="The link's delay, each way.")
    ] = 0.0,
    bandwidth: Annotated[
        float | None,
        Option(min=100, metavar="BYTES", help="What the link carries a second, each way."),
    ] = None,
    stock: Annotated[
        bool,
        Option(
            "--stock", help="Start with the firmware's own parameters, which preflight refuses."
        ),
    ] = False,
    parameters: Annotated[
        Path | None, Option(metavar="FILE", help="Load a parameter file that preflight wrote.")
    ] = None,
) -> None:
    """Serve one simulated drone over MAVLink, to rehearse a fleet file. It prints what it does."""
    from ag_comm_sim.settings import validate
    from ag_comm_sim.site.geodesy import Origin
    from ag_comm_sim.vehicles.mavlink.stand_in.parameter_file import read_parameter_file
    from ag_comm_sim.vehicles.mavlink.stand_in.radio import LinkQuality
    from ag_comm_sim.vehicles.mavlink.stand_in.server import StandIn

    validate(Origin, dict(zip(Origin.model_fields, home, strict=True)), "--home")
    drone = StandIn(autopilot, home, system_id, port, lambda event: print(event, flush=True), stock)
    drone.quality = LinkQuality(loss, delay, bandwidth or math.inf)
    if parameters:
        drone.logic.parameters |= read_parameter_file(parameters, drone.logic.parameters)
    print(drone.connection, flush=True)
    began = time.monotonic()
    while True:
        drone.advance((time.monotonic() - began) * rate)
        time.sleep(0.02 / rate)
