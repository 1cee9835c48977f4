import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ag_comm_sim.support.workers import ATTEMPTS, on_cores


def test_an_item_that_kills_its_worker_costs_no_other_item_an_attempt():
    def square(number):
        with Path(f"tried-{number}").open("a") as log:
            log.write("x")
        if number == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return number**2

    assert dict(on_cores(square, range(4), workers=2)) == {0: None, 1: 1, 2: 4, 3: 9}
    assert [len(Path(f"tried-{n}").read_text()) for n in range(4)] == [ATTEMPTS, 1, 1, 1]


def test_what_the_work_raises_is_raised_here():
    with pytest.raises(ZeroDivisionError):
        list(on_cores(lambda number: 1 / number, [0], workers=1))


def test_a_script_needs_no_main_guard():
    Path("script.py").write_text(
        "from ag_comm_sim.support.workers import on_cores\nprint(list(on_cores(abs, [-2], 1)))"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("[(-2, 2)]\n", "")
