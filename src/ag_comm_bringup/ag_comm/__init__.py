"""Drones as base stations. Each function does what the `ag-comm` command of that name does.

A scenario is a shipped name, a YAML file, or what `load_scenario` returned. torch, ROS and
matplotlib are imported only by the functions that need them.
"""

from ag_comm.arguments import load_scenario
from ag_comm.covering import Coverage, coverage
from ag_comm.evaluating import Evaluation, Evaluations, evaluate
from ag_comm.planning import Plan, plan
from ag_comm.plotting import latex, plot
from ag_comm.progress import Progress
from ag_comm.reporting import report
from ag_comm.running import FailedFlight, Run, replay, run
from ag_comm.siting import MadeSite, site
from ag_comm.sweeping import Sweep, SweepError, sweep
from ag_comm.training import Trained, train
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError, RunError

__all__ = [
    "Coverage",
    "Evaluation",
    "Evaluations",
    "FailedFlight",
    "InputError",
    "MadeSite",
    "Plan",
    "Progress",
    "Run",
    "RunError",
    "Scenario",
    "Sweep",
    "SweepError",
    "Trained",
    "coverage",
    "evaluate",
    "latex",
    "load_scenario",
    "plan",
    "plot",
    "replay",
    "report",
    "run",
    "site",
    "sweep",
    "train",
]
