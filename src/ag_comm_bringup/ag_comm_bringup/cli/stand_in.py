"""ag-comm stand-in"""

import time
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
) -> None:
    """Serve one simulated drone over MAVLink, to rehearse a fleet file. It prints what it does."""
    from ag_comm_sim.settings import validate
    from ag_comm_sim.site.geodesy import Origin
    from ag_comm_sim.vehicles.mavlink.stand_in.server import StandIn

    validate(Origin, dict(zip(Origin.model_fields, home, strict=True)), "--home")
    drone = StandIn(autopilot, home, system_id, port, report=lambda event: print(event, flush=True))
    drone.loss, drone.delay_s = loss, delay
    print(drone.connection, flush=True)
    began = time.monotonic()
    while True:
        drone.advance((time.monotonic() - began) * rate)
        time.sleep(0.02 / rate)
