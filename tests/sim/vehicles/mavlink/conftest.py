import os

import pytest

from airfield.field import Airfield
from airfield.rig import Rig
from airfield.vehicles import PROGRAMS, SitlVehicle, StandInVehicle

RATE = float(os.environ.get("AG_COMM_SITL_RATE", 1))


def _airfields():
    for autopilot, variable in PROGRAMS.items():
        # The stand-in also flies under the real command, which takes as long as the firmware does.
        rate = RATE if "AG_COMM_SITL_RATE" in os.environ else None
        yield pytest.param(
            (autopilot, StandInVehicle, rate), id=f"{autopilot}-stand-in", marks=pytest.mark.system
        )
        if variable in os.environ:
            yield pytest.param(
                (autopilot, SitlVehicle, RATE), id=f"{autopilot}-sitl", marks=pytest.mark.sitl
            )


@pytest.fixture(params=list(_airfields()))
def field(request):
    airfield = Airfield(*request.param)
    yield airfield
    airfield.close()


@pytest.fixture(params=["px4", "ardupilot"])
def rig_of(request):
    rigs = []

    def make(*arguments):
        rigs.append(Rig(request.param, *arguments))
        return rigs[-1]

    yield make
    for rig in rigs:
        for each in (*rig.drones, *(mission.link for mission in rig.missions)):
            each.close()
