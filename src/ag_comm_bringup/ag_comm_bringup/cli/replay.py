"""ag-comm replay"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ag_comm_bringup.cli import options


def replay(
    bag: Annotated[
        Path, Argument(metavar="BAG", help="A rosbag2 folder, with MCAP or SQLite storage.")
    ],
    policy: Annotated[
        str | None, Option(metavar="P", help="Also fly this policy against the recorded users.")
    ] = None,
    publish: Annotated[
        bool, Option(help="Publish the messages again, and not just work out the figures.")
    ] = True,
    trace: options.Trace = None,
    force: options.Force = False,
    as_json: options.Json = False,
    **playback: str,
) -> None:
    """Publish a recorded run again, and work its figures out afresh."""
    import ag_comm
    from ag_comm_bringup.cli import console

    flights = ag_comm.replay(
        bag,
        policy,
        publish=publish,
        trace=trace,
        force=force,
        progress=console.TERMINAL,
        **options.given(playback),  # type: ignore[arg-type]  # Playback reads typed text
    )
    console.print_flights(flights, as_json)
    if policy and not as_json:
        console.say("The first row is the recording.")
