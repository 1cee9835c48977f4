"""Fading, and the channels, objectives and figures that users bring."""

import numpy as np
import pytest
from scipy import stats

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.evaluation import evaluate
from ag_comm_sim.channels import CHANNELS, ChannelModel
from ag_comm_sim.channels.fading import uniform_per_link
from ag_comm_sim.episodes import Episodes
from ag_comm_sim.episodes.engine import Engine
from ag_comm_sim.episodes.objectives import OBJECTIVES, ProportionalFair
from ag_comm_sim.episodes.own_figures import FIGURES, Figure
from ag_comm_sim.noise import NamedNoise
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.support.errors import InputError

SHORT = Scenario().changed("time.duration_s=12", "time.slot_s=1")
FADING = SHORT.changed("radio.channel.rician_k_db=3")


def episodes_of(scenario, numbers=(0,)):
    return Episodes(scenario, NamedNoise(0, numbers, range(scenario.users.count)))


def figures_of(scenario, policy="circle-strongest"):
    return evaluate(scenario, find_policy(policy).make, 2)


@pytest.mark.parametrize("k_db", [-100, 3, 10])
def test_fades_have_rices_distribution(k_db):
    state = episodes_of(SHORT.changed(f"radio.channel.rician_k_db={k_db}"), range(200)).state
    k = 10 ** (k_db / 10)
    rice = stats.rice((2 * k) ** 0.5, scale=(2 * (k + 1)) ** -0.5)
    assert stats.kstest(state.fades.ravel() ** 0.5, rice.cdf).pvalue > 0.01
    assert abs(np.corrcoef(state.fades[:, 0].ravel(), state.fades[:, 1].ravel())[0, 1]) < 0.1


def test_a_slot_fades_alike_in_any_batch_and_after_missed_slots():
    batch = episodes_of(FADING, range(3))
    for _ in range(4):
        batch.move(np.zeros((2, 2, 3)))
    engine = Engine(FADING, NamedNoise(0, [2], range(10)))
    late = engine.open(episodes_of(FADING, [2]).positions, slot=4)
    assert np.array_equal(late.fades, batch.state.fades[..., 2:])


@pytest.mark.parametrize("policy", ["centroid", "probe", "planner", "pmaddpg"])
def test_fades_cost_bits_and_cause_no_handovers(policy):
    steady, fading = figures_of(SHORT, policy), figures_of(FADING, policy)
    assert np.array_equal(fading["handovers_per_user"], steady["handovers_per_user"])
    assert (fading["fair_mbit"] < 0.97 * steady["fair_mbit"]).all()


@CHANNELS.register("test_blinking")
class Blinking(ChannelModel):
    fading_is_measured = True

    def gain(self, links):
        return 1 / (links.ground_distance_sq + links.uav_z**2)

    def fading(self, links, noise):
        return 1.0 * (uniform_per_link(noise, "blink", links) < 0.7)


def test_users_hear_the_fades_of_a_channel_that_says_so():
    episodes = episodes_of(SHORT.changed("radio.channel.model=test_blinking"))
    heard = episodes.reception.power
    assert 0 < (heard == 0).sum() < heard.size
    service = episodes.step(np.zeros((2, 2, 1)), np.zeros((10, 1), int)).service
    assert np.array_equal(service.bits == 0, heard[:, 0] == 0)
    assert np.array_equal(episodes.reception.last_power, heard)


FIGURES.register("test_mbit_a_slot")(lambda scenario, slot: slot.service.bits.sum(axis=0) / 1e6)


@FIGURES.register("test_slots")
class Slots(Figure):
    count = 0

    def add(self, slot):
        self.count = self.count + np.ones(len(slot.service.jain))

    def value(self):
        return self.count


def test_own_figures_join_the_others():
    figures = figures_of(SHORT.changed("figures=[test_mbit_a_slot, test_slots]"))
    assert figures["test_mbit_a_slot"] == pytest.approx(figures["total_mbit"] / 12)
    assert figures["test_slots"].tolist() == [12, 12]


CHANNELS.register("test_one_uav")(lambda settings, distance_sq, height: 1 / distance_sq[:, 0])
CHANNELS.register("test_decibels")(lambda settings, distance_sq, height: -np.log10(distance_sq))
CHANNELS.register("test_unseeded")(
    lambda settings, distance_sq, height: np.random.default_rng().random(distance_sq.shape)
)
OBJECTIVES.register("test_summed")(lambda rate: rate.sum(axis=0))
FIGURES.register("test_by_user")(lambda scenario, slot: slot.service.bits)
FIGURES.register("test_nan")(lambda scenario, slot: slot.service.jain * np.nan)
FIGURES.register("jain")(lambda scenario, slot: slot.service.jain)


@CHANNELS.register("test_by_user")
class FadingByUser(Blinking):
    def fading(self, links, noise):
        return noise.uniform("blink")


@OBJECTIVES.register("test_one_number")
class OneNumber(ProportionalFair):
    def combine(self, sums, users):
        return float(sums[0].mean())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("radio.channel.model=test_one_uav", r"here \[10, 2, 1\], but gave one of shape \[10, 1\]"),
        ("radio.channel.model=test_by_user", r"fading .* \[10, 2, 2\], but .* \[10, 2\]"),
        ("radio.channel.model=test_decibels", "not decibels"),
        ("radio.channel.model=test_unseeded", "a seed would not repeat"),
        ("objective=test_summed", r"here \[3, 2\], but gave one of shape \[2\]"),
        ("objective=test_one_number", r"\[episodes\], here \[2\], but gave a float"),
        ("figures=[test_by_user]", r"here \[2\], but gave one of shape \[10, 2\]"),
        ("figures=[test_nan]", "finite"),
        ("figures=[jain]", "built in"),
        ("figures=[test_slot]", "test_slots"),
    ],
)
def test_mistakes_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        figures_of(SHORT.changed(change))
