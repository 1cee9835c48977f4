"""The default user actor. From its own links, the UAVs' loads and its memory, it scores each handover."""

import math

import numpy as np

from ag_comm_agents.actors import layers
from ag_comm_agents.actors.layers import Shapes, Weights
from ag_comm_agents.actors.pilot import inequality_aversion
from ag_comm_sim.arrays import A, sum_over
from ag_comm_sim.episodes.objectives import make_objective
from ag_comm_sim.episodes.state import Reception
from ag_comm_sim.radio import RadioModel
from ag_comm_sim.scenario import Scenario

HANDSET_FEATURES = 26
JOINED, HEARD, WEARINESS = 0, 1, 2  # the first of the features
_RESTRAINT = -1  # the last, which is not learned: it lowers every handover's logit

_JUST_MOVED_SLOTS = 4.0
_WEARINESS_S = 60.0
_AVERAGING_S = 4.0
_USUAL_CROWD = 40.0  # on one UAV; in a larger one, each user moves that much more seldom
_USUAL_WEARINESS = 1.5  # recent handovers; each further one makes the next far less likely
_RELUCTANCE = 3.0  # an untrained user seldom moves


def handset_shapes(width: int) -> Shapes:
    return layers.perceptron_shapes("handover", HANDSET_FEATURES - 1, width)


def handover_scores(weights: Weights, features: A) -> A:
    """Logits [K, M, E]. Staying scores zero, and a UAV that is not heard is never chosen."""
    scores = 4 * layers.perceptron(weights, "handover", features[:_RESTRAINT])
    scores = scores - (_RELUCTANCE + features[_RESTRAINT])
    return scores * (1 - features[JOINED]) + 1e4 * (features[HEARD] - 1)


class Handsets:
    """The features of some users, from one slot to the next. Row k depends on row k alone."""

    def __init__(self, scenario: Scenario, slot_s: float) -> None:
        self._radio = RadioModel(scenario, prefers_margin=True)
        self._objective = make_objective(scenario)
        self._part_seconds = scenario.time.slot_s
        self._users = scenario.users.from_the_start
        self._bandwidth_hz = scenario.radio.bandwidth_hz
        self._fading = math.exp(-slot_s / _WEARINESS_S)
        self._averaging = min(slot_s / _AVERAGING_S, 1.0)
        band = self._radio.band
        self._setting = (
            4 * inequality_aversion(scenario) - 1,
            band.shares_in_time,
            band.interferes,
        )
        self._joined: np.ndarray | None = None

    def features(self, reception: Reception) -> np.ndarray:
        """[HANDSET_FEATURES, K, M, E]. Call it once in each slot."""
        power, load = (
            np.asarray(each, np.float32) for each in (reception.power, reception.last_load)
        )
        heard = (power > 0).astype(np.float32)
        joined = np.asarray(reception.last_choice, np.float32) * heard
        is_new = 1 - joined.sum(axis=1, keepdims=True)
        uavs = heard.sum(axis=1, keepdims=True).clip(min=1)
        users = load.sum(axis=0)
        users = np.where(users > 0, users, np.float32(self._users))
        band = self._radio.band
        link = band.link(power, band.interference(power, power), uavs, users)
        link = self._radio.within_backhaul(link, reception.backhaul_bps, uavs, users)
        log_link = np.log(link + np.float32(1e-12))
        self._remember(joined, log_link, load)

        # A user without a UAV compares each with the strongest.
        held = joined + is_new * (link >= link.max(axis=1, keepdims=True))
        held /= held.sum(axis=1, keepdims=True)

        def over_held(values: np.ndarray) -> np.ndarray:
            difference: np.ndarray = values - (values * held).sum(axis=1, keepdims=True)
            return difference

        company = load - joined + 1
        own_company = (company * held).sum(axis=1, keepdims=True)
        link_gain = over_held(log_link)
        offers = band.share(link, company)
        gain = over_held(np.log(offers + np.float32(1e-12)))
        best_other = (gain - 1e3 * joined).max(axis=1, keepdims=True)
        crowd = own_company + is_new * users / uavs
        part_bps = np.asarray(self._radio.part_bits(uavs, users), np.float32) / self._part_seconds
        for_all = self._gain_for_all(link, held, company, load, part_bps) * users
        own_bps = (offers * held).sum(axis=1, keepdims=True) * part_bps
        restraint = np.log((crowd / _USUAL_CROWD).clip(min=1))
        restraint += 2 * (self._weariness - _USUAL_WEARINESS).clip(min=0)
        return np.asarray(
            layers.stack_features(
                joined,
                heard,
                np.tanh(self._weariness / 2),
                is_new,
                np.tanh(link_gain),
                np.tanh(8 * link_gain),
                np.tanh(8 * over_held(self._usual_log_link)),
                np.tanh(2 * gain),
                np.tanh(0.5 * gain * own_company),  # counted in users
                np.tanh(10 * (gain - best_other)),
                np.tanh(0.5 * for_all),
                np.tanh(0.5 * for_all * own_company),
                np.log(crowd.clip(max=_USUAL_CROWD)) - 1.5,
                np.tanh((own_company - company) / 2),
                np.log(own_company / company) / 2,
                self._just_moved,
                self._left,
                self._unrest,
                1 / uavs,
                np.log(own_bps * users / self._bandwidth_hz + 0.05) / 2,
                np.tanh(own_company * uavs / users - 1),
                company == 1,
                *(np.full_like(is_new, each) for each in self._setting),
                restraint,
            )
        )

    def _remember(self, joined: np.ndarray, log_link: np.ndarray, load: np.ndarray) -> None:
        if self._joined is None:
            self._joined, self._load, self._usual_log_link = joined, load, log_link
            self._left = np.zeros_like(joined)  # how lately it left each UAV
            self._just_moved = self._weariness = np.zeros_like(joined[:, :1])
            self._unrest = np.zeros_like(load)  # how lately each UAV's load changed
        left = self._joined * (1 - joined)
        moved = left.sum(axis=1, keepdims=True)
        self._left = np.maximum(self._left * self._fading, left)
        self._just_moved = np.maximum(self._just_moved * (1 - 1 / _JUST_MOVED_SLOTS), moved)
        self._weariness = self._weariness * self._fading + moved
        self._unrest = np.maximum(self._unrest * (1 - 1 / _JUST_MOVED_SLOTS), load != self._load)
        for trace in (self._just_moved, self._unrest):  # tiny numbers are slow to multiply
            trace *= trace > 1e-3
        self._usual_log_link = self._usual_log_link + self._averaging * (
            log_link - self._usual_log_link
        )
        self._joined, self._load = joined, load

    def _gain_for_all(
        self,
        link: np.ndarray,
        held: np.ndarray,
        company: np.ndarray,
        load: np.ndarray,
        part_bps: np.ndarray,
    ) -> np.ndarray:
        """The objective's gain from each move, as a share, if all others have links like this user's best."""
        share, objective = self._radio.band.share, self._objective
        typical, others = link.max(axis=1, keepdims=True), company - 1
        rates = (share(typical, others.clip(min=1)), share(typical, company), share(link, company))
        sums = []
        for without, beside, own in zip(
            *(objective.terms(each * part_bps) for each in rates), strict=True
        ):
            elsewhere = sum_over(others * without, 1, keepdims=True) - others * without
            sums.append(elsewhere.clip(min=0) + others * beside + own)
        value = np.log(objective.combine(sums, load.sum(axis=0).clip(min=1)).clip(min=1e-20))
        gain: np.ndarray = value - (value * held).sum(axis=1, keepdims=True)
        return gain
