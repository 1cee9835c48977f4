"""Starting a vehicle from its stock parameters: the stand-in, or a firmware in its own simulator."""

import fcntl
import itertools
import os
import signal
import socket
import struct
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from pymavlink.dialects.v20 import common as mavlink

from ag_comm_sim.support.children import start_child
from ag_comm_sim.vehicles.mavlink.stand_in.server import StandIn

PROGRAMS = {"px4": "AG_COMM_PX4", "ardupilot": "AG_COMM_ARDUCOPTER"}


class Wire:
    """A UDP socket on loopback. It sends to `port`, or else to whoever wrote to it last."""

    def __init__(self, port=None):
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.setblocking(False)
        self.port = self._socket.getsockname()[1]
        self._peer = port and ("127.0.0.1", port)

    def write(self, packet):
        if self._peer:
            self._socket.sendto(packet, self._peer)

    def read(self):
        while True:
            try:
                packet, self._peer = self._socket.recvfrom(65_535)
            except BlockingIOError:
                return
            yield packet

    def close(self):
        self._socket.close()


class StandInVehicle:
    def __init__(self, autopilot, uav, home, rate, at_boot):
        self.system_id, self.truth = uav + 1, mavlink.MAVLINK_MSG_ID_HIL_STATE_QUATERNION
        self.stand_in = StandIn(autopilot, home, self.system_id, stock=True)
        self.stand_in.logic.parameters |= {
            name: value for name, value in at_boot.items() if name in self.stand_in.logic.parameters
        }
        self.radio, self.judge = Wire(self.stand_in.port), Wire(self.stand_in.port)
        self.advance = self.stand_in.advance

    def stand_on(self, ground):
        self.stand_in.airframe.ground = ground

    def switch_off(self):
        self.stand_in.quality.loss = 1.0

    def switch_on(self):
        self.stand_in.swap_pack()
        self.stand_in.quality.loss = 0.0

    def centre_sticks(self):
        """It has no radio control, and hovers in the pilot's mode."""

    def close(self):
        for each in (self.stand_in, self.radio, self.judge):
            each.close()


class SitlVehicle:
    def __init__(self, autopilot, uav, home, rate, at_boot):
        # Both firmwares listen on every interface.
        assert os.environ.get("AG_COMM_ISOLATED"), "run this under scripts/isolated"
        self._lock, self._instance = _free_instance()
        self._folder = Path(f"sitl_{uav}").absolute()
        self._folder.mkdir()
        self._sticks = None
        program = Path(os.environ[PROGRAMS[autopilot]]).resolve()
        start = self._px4 if autopilot == "px4" else self._arducopter
        self._command, self._environment = start(program, home, rate, at_boot)
        self.system_id = self._instance + 1
        self.switch_on()

    def switch_on(self):
        """It starts at its home, with a full pack and the parameters that it had."""
        with (self._folder / "console.log").open("a") as log:
            self._process = start_child(
                [str(word) for word in self._command],
                cwd=self._folder,
                env=os.environ | {name: str(value) for name, value in self._environment.items()},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def _arducopter(self, program, home, rate, at_boot):
        self.radio, self.judge, self.truth = Wire(), Wire(), mavlink.MAVLINK_MSG_ID_SIM_STATE
        self._sticks = Wire(5_501 + 10 * self._instance)
        # The program is in build/sitl/bin of its source tree.
        frame = program.parents[3] / "Tools/autotest/default_params/copter.parm"
        own = self._folder / "boot.parm"
        settings = at_boot | {"LOG_BACKEND_TYPE": 0}
        own.write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
        return [
            *(program, "--model", "+", "--speedup", rate, "--defaults", f"{frame},{own}"),
            *("-I", self._instance, "--sysid", self._instance + 1),
            *("--home", "{},{},{},0".format(*home)),
            # Its first port accepts unsigned messages, so ag-comm gets the one meant for a radio.
            *("--serial0", f"udpclient:127.0.0.1:{self.judge.port}"),
            *("--serial1", f"udpclient:127.0.0.1:{self.radio.port}"),
        ], {}

    def _px4(self, program, home, rate, at_boot):
        radio_port, judge_port = 14_580 + self._instance, 19_450 + self._instance
        self.radio, self.judge = Wire(radio_port), Wire(judge_port)
        self.truth = mavlink.MAVLINK_MSG_ID_HIL_STATE_QUATERNION
        # Its stock pack drains in a minute, and its start-up script stretches timeouts by the rate.
        settings = {"SIM_BAT_DRAIN": 1500, "SIM_BAT_MIN_PCT": 0, "SDLOG_BACKEND": 0}
        settings |= {"COM_OF_LOSS_T": 1, "COM_DISARM_PRFLT": 10, "COM_DL_LOSS_T": 10} | at_boot
        # It looks for this script on PATH. Its own opens three more links, which only cost time.
        (self._folder / "px4-rc.mavlink").write_text(
            f"mavlink start -x -u {radio_port} -r 4000000 -f -m onboard\n"
            f"mavlink start -x -u {judge_port} -r 400000 -m custom\n"
        )
        environment = {
            "PATH": f"{self._folder}{os.pathsep}{os.environ['PATH']}",
            "PX4_SIM_MODEL": "sihsim_quadx",
            "PX4_SIMULATOR": "sihsim",
            "PX4_SIM_SPEED_FACTOR": rate,
            **dict(zip(("PX4_HOME_LAT", "PX4_HOME_LON", "PX4_HOME_ALT"), home, strict=True)),
            **{f"PX4_PARAM_{name}": value for name, value in settings.items()},
        }
        startup = program.parents[1] / "etc"
        return [program, "-d", "-i", self._instance, "-w", self._folder, startup], environment

    def stand_on(self, ground):
        """Its simulator's ground is flat, so a case must not take it below its home."""

    def centre_sticks(self):
        """ArduCopter's simulated throttle stick is down until its radio port says otherwise."""
        if self._sticks:
            self._sticks.write(struct.pack("<8H", 1500, 1500, 1500, 1500, 1800, 1000, 1000, 1800))

    def advance(self, now):
        assert not self._process or self._process.poll() is None, (
            self._folder / "console.log"
        ).read_text()

    def switch_off(self):
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._process = None

    def close(self):
        self.switch_off()
        for each in filter(None, (self.radio, self.judge, self._sticks, self._lock)):
            each.close()


def _free_instance():
    """An instance number sets a firmware's ports and lock files, so no two tests may share one."""
    for instance in itertools.count():
        lock = Path(tempfile.gettempdir(), f"ag-comm-sitl-{instance}.lock").open("w")  # noqa: SIM115
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            lock.close()
        else:
            return lock, instance
