"""Which modules of the user's own a scenario or a policy needs, so that other processes can be told."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ag_comm_agents.storage.policy_file import read_policy
from ag_comm_sim.channels import CHANNELS
from ag_comm_sim.episodes.objectives import OBJECTIVES
from ag_comm_sim.episodes.own_figures import FIGURES
from ag_comm_sim.mobility import MOBILITY_MODELS
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.plugins import import_own
from ag_comm_sim.support.workers import Item, Result

UNIMPORTABLE = "__main__"  # what a notebook or a script defines, no other process can import


def modules_of_scenario(scenario: Scenario) -> list[str]:
    models = (
        CHANNELS.find(scenario.radio.channel.model),
        MOBILITY_MODELS.find(scenario.users.mobility.model),
        OBJECTIVES.find(scenario.objective),
        *map(FIGURES.find, scenario.figures),
    )
    modules = {model.__module__ or UNIMPORTABLE for model in models}
    return sorted(name for name in modules if not name.startswith("ag_comm_sim."))


def with_modules(modules: Sequence[str], work: Callable[[Item], Result], item: Item) -> Result:
    """For a worker process, which has not imported them yet."""
    for module in modules:
        import_own(module)
    return work(item)


def modules_of_policy(file: Path | None) -> list[str]:
    """These are only the names that the file gives. Whether they may run is for the user to say."""
    networks = read_policy(file)[1].architecture.own_modules if file else []
    return sorted({each.name.partition(":")[0] for each in networks})
