"""Commands that one command suggests for the next step. Each can be pasted as it stands."""

import shlex
from collections.abc import Sequence
from contextlib import suppress

from ag_comm import InputError, Scenario, Trained, load_scenario
from ag_comm.arguments import as_typed
from ag_comm.training import is_learner_setting
from ag_comm_agents.storage.own_code import modules_of_policy
from ag_comm_sim.scenario_files import shipped_scenarios
from ag_comm_sim.support.plugins import PLUGINS_VARIABLE, plugin_modules


def eval_command(trained: Trained, source: str | None, overrides: Sequence[str]) -> str:
    """Compares a trained policy with the best baseline, on the scenario that it was trained on."""
    scenario, folder = trained.scenario, as_typed(trained.policy.parent)
    baseline = scenario.direction.best_baseline
    changes = [each for each in overrides if not is_learner_setting(each)]
    words = ["ag-comm", "eval", *_scenario_words(scenario, source, changes)]
    words += ["--policy", folder, "--policy", baseline]
    plugins = ",".join(dict.fromkeys([*plugin_modules(), *modules_of_policy(trained.policy)]))
    return (f"{PLUGINS_VARIABLE}={shlex.quote(plugins)} " if plugins else "") + shlex.join(words)


def _scenario_words(scenario: Scenario, source: str | None, changes: Sequence[str]) -> list[str]:
    """The user's own words. A resumed run may have none, and then its scenario is spelt out."""
    sets = [word for each in changes for word in ("--set", each)]
    short = scenario.model_dump_json(exclude_defaults=True)
    for name in [source] if source else ["paper", *shipped_scenarios(), short]:
        with suppress(InputError):
            if load_scenario(name, changes) == scenario:
                return [name, *sets]
    return [scenario.model_dump_json()]
