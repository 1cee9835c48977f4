"""The stacked update against the paper's algorithm 1, written as a plain loop over agents."""

from copy import deepcopy
from itertools import chain

import torch
from torch import nn

from ag_comm_agents.learners.pmaddpg_paper import PaperSettings, PmaddpgPaper
from ag_comm_sim.scenario import Scenario

UAVS, USERS = 2, 3
SETTINGS = PaperSettings(buffer=200, width=8, zeta=0.01, soft_update=0.1, gamma=0.9)
LAYERS = {"in": 0, "mid": 2, "out": 4}


def unstack(weights, name, agent):
    layers = []
    for layer in LAYERS:
        weight, bias = (weights[f"{name}.{layer}.{part}"][agent].clone() for part in "wb")
        linear = nn.Linear(*reversed(weight.shape))
        linear.load_state_dict({"weight": weight, "bias": bias[:, 0]})
        layers += [linear, nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def networks_of(actors, critics):
    return (
        [unstack(actors, "uav", m) for m in range(UAVS)]
        + [unstack(actors, "user", k) for k in range(USERS)],
        [unstack(critics, "q", i) for i in range(UAVS + USERS)],
    )


def act(agent, actor, observation):
    return actor(observation).tanh() if agent < UAVS else actor(observation).softmax(1)


def plain_update(batch, actors, critics, targets, optimisers):
    now, following = (
        [batch[f"{prefix}uav"].T] * UAVS + [each.T for each in batch[f"{prefix}user"]]
        for prefix in ("", "next_")
    )
    actions = list(batch["action"].T.split([1] * UAVS + [UAVS] * USERS, dim=1))
    next_actions = [act(i, actor, following[i]).detach() for i, actor in enumerate(targets[0])]

    def descend(network, loss):
        optimisers[network].zero_grad()
        loss.backward()
        optimisers[network].step()

    for i, (actor, critic) in enumerate(zip(actors, critics, strict=True)):
        future = targets[1][i](torch.cat(following + next_actions, 1)).detach()
        wanted = batch["reward"][i][:, None] + SETTINGS.gamma * future
        descend(critic, nn.functional.mse_loss(critic(torch.cat(now + actions, 1)), wanted))
        own = [*actions[:i], act(i, actor, now[i]), *actions[i + 1 :]]
        loss = -critic(torch.cat(now + own, 1)).mean()
        if i < UAVS:
            raw = actor(now[i])
            loss += ((raw - SETTINGS.zeta).relu() ** 2 + (-raw - SETTINGS.zeta).relu() ** 2).mean()
        descend(actor, loss)
    for network, target in zip(actors + critics, targets[0] + targets[1], strict=True):
        for weight, copy in zip(network.parameters(), target.parameters(), strict=True):
            copy.data = SETTINGS.soft_update * weight.data + (1 - SETTINGS.soft_update) * copy.data


def test_the_stacked_update_is_the_plain_one():
    scenario = Scenario().changed(f"users.count={USERS}", "time.duration_s=10")
    learner = PmaddpgPaper(scenario, SETTINGS, torch.Generator().manual_seed(0))
    actors, critics = networks_of(learner.actors.frozen, learner.critics.frozen)
    targets = deepcopy((actors, critics))
    optimisers = {each: torch.optim.Adam(each.parameters(), 1e-3) for each in actors + critics}
    learner._collect(4)

    for _ in range(20):
        batch = learner.buffer.sample(32)
        learner.learn(batch)
        plain_update(batch, actors, critics, targets, optimisers)

    stacked = networks_of(learner.actors.frozen, learner.critics.frozen)
    stacked += networks_of(learner.actors.target, learner.critics.target)
    for ours, plain in zip(
        chain(*stacked), actors + critics + targets[0] + targets[1], strict=True
    ):
        torch.testing.assert_close(ours.state_dict(), plain.state_dict(), atol=2e-5, rtol=0)


def test_the_buffer_holds_probabilities_and_observations_between_zero_and_one():
    learner = PmaddpgPaper(
        Scenario().changed("time.duration_s=10"), SETTINGS, torch.Generator().manual_seed(0)
    )
    learner.update(0, 0.0)
    batch = learner.buffer.sample(200)
    probabilities = batch["action"][UAVS:].view(10, UAVS, -1)
    assert len(learner.buffer) == 200
    assert ((probabilities > 0) & (probabilities < 1)).all()
    torch.testing.assert_close(probabilities.sum(1), torch.ones(10, 200))
    assert batch["uav"].shape[0] == 24
    assert batch["user"].shape[:2] == (10, 9)
    assert all(0 <= batch[name].min() <= batch[name].max() <= 1 for name in ("uav", "user"))
