import os
import signal

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=3_000)
settings.load_profile("seeded")

# Each worker gets a ROS domain to itself.
os.environ["ROS_DOMAIN_ID"] = str(60 + int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]))
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# A job in the background ignores Ctrl-C, and our children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def start():
    """Starts commands in the background, and ends any that a test leaves running."""
    from support import Background

    started = []

    def start(*arguments, **options):
        started.append(Background(*arguments, **options))
        return started[-1]

    yield start
    for each in started:
        each.kill_all()


@pytest.fixture
def probe():
    from probe import Probe

    with Probe() as node:
        yield node


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """A short run in one process, with its bag."""
    from support import SMALL, result_of

    folder = tmp_path_factory.mktemp("recorded")
    options = ("--seed", 3, "--out", folder / "run", "--record", folder / "bag")
    return folder, result_of("run", *SMALL, "--rate", "max", *options)
