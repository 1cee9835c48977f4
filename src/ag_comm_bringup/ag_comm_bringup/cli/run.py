"""ag-comm run"""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from ag_comm_bringup.cli import options


def run(
    scenario: options.Scenario = "paper",
    overrides: options.Overrides = None,
    trace: options.Trace = None,
    force: options.Force = False,
    report: Annotated[bool, Option(help="End with the picture and the HTML report.")] = True,
    as_json: options.Json = False,
    **typed: str,
) -> None:
    """Play one episode as a ROS 2 graph."""
    import ag_comm
    from ag_comm_bringup.cli import console

    try:
        done = ag_comm.run(
            scenario,
            overrides=overrides or (),
            trace=trace,
            force=force,
            report=False,
            progress=console.TERMINAL,
            **options.given(typed),
        )
    except ag_comm.FailedFlight as failed:
        console.print_flights([failed.flight], as_json, out=str(failed.folder))
        raise
    if done.flight is None:
        checked = "Every check passed, and nothing was armed. Add --arm to fly."
        console.say(checked if done.only_checked else "No slot was played.")
        if as_json:
            print(json.dumps({"status": "checked" if done.only_checked else "partial", "slots": 0}))
        return
    console.print_flights([done.flight], as_json, out=str(done.folder))
    if factor := done.flight.result["realtime_factor"]:
        console.say(f"Played at {factor:.1f} times real time.")
    if bag := typed["record"]:
        console.say(f"Bag:     {bag}")
    if film := typed["film"]:
        no_frames = "Gazebo rendered no frames; it needs EGL (Mesa will do)."
        console.say(f"Film:    {film}" if Path(film).exists() else no_frames)
    if report:
        ag_comm.report(done.folder, progress=console.TERMINAL)
