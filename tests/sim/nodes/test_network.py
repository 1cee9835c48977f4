"""What DDS makes of our profiles, seen from outside its process."""

import os
from pathlib import Path

import psutil
import pytest
from ag_comm_msgs.msg import RunStatus

from ag_comm_sim.nodes.network import OPEN_VARIABLE
from support import PROFILE_VARIABLES, wait_until, without_dds_profiles

pytestmark = pytest.mark.skipif(
    not os.environ.get("AG_COMM_ISOLATED"), reason="may listen on every interface; use `make test`"
)
OWN_PROFILE = """<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="mine" is_default_profile="true">
    <rtps><port><portBase>21000</portBase></port></rtps>
  </participant>
</profiles>"""


@pytest.fixture
def playing(start):
    def playing(**variables):
        environment = without_dds_profiles() | variables
        run = start("run", "--set=users.count=1", "--no-report", env=environment)
        process = psutil.Process(run.process.pid)
        wait_until(lambda: len(process.net_connections()) > 2)
        return process

    return playing


@pytest.mark.parametrize(
    ("file", "variables"),
    [
        ("DEFAULT_FASTDDS_PROFILES.xml", {}),
        ("DEFAULT_FASTRTPS_PROFILES.xml", {}),
        *(("mine.xml", {name: "mine.xml"}) for name in PROFILE_VARIABLES),
    ],
    ids=str,
)
def test_a_stray_profile_does_not_open_the_network(playing, probe, file, variables):
    Path(file).write_text(OWN_PROFILE)
    process = playing(**variables)
    assert {each.laddr.ip for each in process.net_connections()} == {"127.0.0.1"}
    probe.await_state(RunStatus.PLAYING)


def test_an_open_network_uses_the_users_profile(playing):
    Path("mine.xml").write_text(OWN_PROFILE)
    process = playing(**{OPEN_VARIABLE: "1", "FASTRTPS_DEFAULT_PROFILES_FILE": "mine.xml"})
    discovery_port = 21000 + 250 * int(os.environ["ROS_DOMAIN_ID"]) + 10
    wait_until(lambda: discovery_port in {each.laddr.port for each in process.net_connections()})


@pytest.mark.parametrize("opened", ["0", "1"])
def test_the_type_lookup_service_that_can_crash_a_node_is_off(playing, probe, opened):
    process = playing(**{OPEN_VARIABLE: opened})
    probe.await_state(RunStatus.PLAYING)
    threads = [each.read_text() for each in Path(f"/proc/{process.pid}/task").glob("*/comm")]
    assert any(name.startswith("dds.") for name in threads)
    assert not any(name.startswith("dds.tls") for name in threads)
