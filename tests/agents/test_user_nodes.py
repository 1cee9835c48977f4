"""Users' actors that share a process, and so one batch."""

import pytest

from support import result_of, sets


@pytest.mark.system
def test_users_who_all_hear_nothing_each_still_choose():
    """With autopilots the actors have their own process, and before take-off hear the same bytes."""
    grounded = sets("time.duration_s=2", "base.at=[0, 0]", "uavs.endurance_min=20")
    rehearsal = (
        "--stand-in=ardupilot",
        "--arm",
        "--rate=4",
        "--no-report",
        "--policy=circle-strongest",
    )
    result = result_of("run", "test-field", *grounded, *rehearsal)
    assert (result["status"], result["slots"]) == ("finished", 10)
