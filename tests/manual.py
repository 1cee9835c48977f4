"""Follows a page of the manual as a reader would, in the current folder: `python manual.py PAGE`.

Shell blocks run, each in a new shell, and Python blocks run as one program. A YAML or CSV block whose
first line is `# NAME` is saved under that name. Any other YAML block has to load as a scenario.
"""

import re
import subprocess
import sys
from pathlib import Path

import ag_comm

PROGRAMS = ("ag-comm", "python", "cd", "export", "kill")

# The commands that are not run, by how they begin.
NOT_RUN = {
    "it installs, or CI runs it by itself": ("make ", "AG_COMM_SITL_RATE=3 make "),
    "it installs, and needs the network": (
        "pip install ",
        "python3 -m venv ",
        ".venv/bin/pip install ",
    ),
    "it builds a workspace on ROS from apt; test_workspace.py builds one on ours": (
        "source ",
        "cd ~/ws",
        ".venv/bin/python -m colcon ",
    ),
    "ROS from PyPI has no `ros2` command": (
        "ros2 launch ",
        "ros2 run ",
        "ros2 service call ",
        "ros2 security ",
        "mkdir fleet-keys ",
    ),
    "it needs a second computer": ("ssh -N ",),
    "it serves a page until Ctrl-C": ("tensorboard ",),
    "it needs Sionna RT, and half an hour": (
        "SIONNA_PYTHON=",
        "python tools/site_channel/",
    ),
    "it trains for minutes": (
        "ag-comm sweep paper-quick",
        "ag-comm train --out runs/pmaddpg ",
        "ag-comm train --algo pmaddpg-structured --out runs/broad ",
        "ag-comm train --out runs/pmaddpg-structured ",
        "ag-comm train --algo apg-structured --out runs/apg-structured ",
        "ag-comm train test-field --algo pmaddpg-structured ",
        "ag-comm train uplink --out runs/dpg ",
    ),
}
# The commands that a page shows failing, with their exit codes.
FAILING = {"ag-comm run test-field --backend mavlink --fleet fleet.yaml --out runs/refused": 1}

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(page):
    """The language and the text of each fenced block."""
    return _BLOCK.findall(page.read_text())


def prose(page):
    return _BLOCK.sub("", page.read_text())


def commands(block):
    lines = block.replace("\\\n", " ").splitlines()
    return [re.sub(r"\s+#.*", "", line) for line in lines if line.strip()]


def is_listed(command):
    return any(command.startswith(starts) for starts in NOT_RUN.values())


def is_runnable(command):
    program = next(word for word in command.split() if "=" not in word)
    return program in PROGRAMS and not is_listed(command)


def _run_shell(block):
    script = [
        f"{command} && exit 1 || test $? = {FAILING[command]}" if command in FAILING else command
        for command in commands(block)
        if is_runnable(command)
    ]
    subprocess.run(["bash", "-exc", "\n".join(script)], check=True)


def follow(page):
    names = {"__name__": "__main__"}
    for language, text in blocks(page):
        if language == "sh":
            _run_shell(text)
        elif language == "python":
            exec(text, names)
        elif named := re.match(r"# (\w+\.(yaml|csv))\n", text):
            Path(named[1]).write_text(text)
        elif language == "yaml":
            Path("fragment.yaml").write_text(text)
            ag_comm.load_scenario("fragment.yaml")


if __name__ == "__main__":
    follow(Path(sys.argv[1]))
