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
    rate: options.Rate = "1",
    publish: Annotated[
        bool, Option(help="Publish the messages again, and not just work out the figures.")
    ] = True,
    namespace: options.Namespace = "",
    trace: options.Trace = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Publish a recorded run again, and work its figures out afresh."""
    from functools import partial

    from ag_comm_bringup.bags.recording import Recording
    from ag_comm_bringup.cli import console
    from ag_comm_bringup.nodes.markers import MarkersNode
    from ag_comm_bringup.nodes.player import PlayerNode
    from ag_comm_bringup.run.plan import Playback
    from ag_comm_sim.episodes.trace import save_trace
    from ag_comm_sim.ros.host import host
    from ag_comm_sim.settings import validate

    playback = validate(Playback, {"rate": rate, "namespace": namespace}, "replay")
    console.require_writable(trace, force)
    flights = [Recording(bag).flight()]
    if policy:
        flights.append(flights[0].flown_by(policy))
    if publish:
        # The bag has the users' paths, so their track file or model need not be on this machine.
        shared = {"scenario": flights[0].scenario.changed("users.mobility=~").model_dump_json()}
        player = partial(
            PlayerNode, playback.namespace, shared | {"bag": str(bag), "rate": playback.rate}
        )
        with console.progress("Replaying") as show:
            host(
                [player, partial(MarkersNode, playback.namespace, shared)],
                watch=lambda node: show(node.slots / flights[0].result["slots"]),
            )
    if trace:
        save_trace(trace, flights[-1].trace)
    console.print_flights(flights, as_json)
    if policy and not as_json:
        console.say("The first row is the recording.")
