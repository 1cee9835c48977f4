"""Running a learner to its limit, with logs and checkpoints."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from ag_comm_agents.catalogue import find_policy
from ag_comm_agents.learners import EARLIER_FORMS
from ag_comm_agents.learners.parts import Network
from ag_comm_agents.policy import Policy
from ag_comm_agents.storage.policy_file import POLICY_NAME, PolicyInfo, read_policy, save_policy
from ag_comm_agents.training.checks import make_learner, with_all_settings
from ag_comm_agents.training.training_spec import (
    CHECKPOINT_NAME,
    Counts,
    CurvePoint,
    Record,
    TrainingSpec,
    record_from,
    write_curve,
)
from ag_comm_agents.training.unseen import UNSEEN_PREFIX, unseen_score
from ag_comm_sim.scenario import Scenario
from ag_comm_sim.scenario.stored_site import save_site_copy
from ag_comm_sim.support.errors import InputError, RunError
from ag_comm_sim.support.files import exclusive
from ag_comm_sim.support.tensor_files import read_tensors, write_tensors

_LOG_EVERY = 100  # updates
_CRITIC_HEAD_START = 600  # updates
_SAVE_EVERY_S = 15.0
_SCORE_EVERY = 1 / 16  # of the run
_SCORING_SHARE = 0.05  # of the training time, beyond the first score and the last


def _for_its_start(spec: TrainingSpec) -> TrainingSpec:
    """The actors of a learner's earlier form are fine-tuned by that form."""
    earlier = EARLIER_FORMS.get(spec.algo)
    file = earlier and spec.start_from and find_policy(spec.start_from).file
    if earlier and file and read_policy(file)[1].architecture.name == earlier.architecture:
        return spec.model_copy(update={"algo": earlier.learner})
    return spec


@contextmanager
def _lean_arithmetic() -> Iterator[None]:
    """One thread, as the networks are too small to gain from more; and no slow denormals."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


class Training:
    """A training run in `folder`. If that holds a checkpoint of the same spec, it goes on from it."""

    def __init__(self, spec: TrainingSpec, folder: Path, device: str = "cpu") -> None:
        if not (folder / CHECKPOINT_NAME).exists():
            spec = _for_its_start(spec)
        self.spec = with_all_settings(spec)
        self.folder = folder
        self.learner = make_learner(spec, device)
        self.updates = 0
        self.seconds = 0.0
        self.curve: list[CurvePoint] = []
        self.latest: dict[str, float] = {}
        self._next_score = (0.0, 0.0)  # the progress and the seconds that it waits for
        if (folder / CHECKPOINT_NAME).exists():
            self._restore()
        elif spec.start_from:
            self._adopt(spec.start_from)
        if spec.start_from:
            self.learner.actors_wait = _CRITIC_HEAD_START

    @property
    def counts(self) -> Counts:
        return Counts(self.updates, self.seconds, self.learner.env_steps)

    @property
    def progress(self) -> float:
        return self.spec.limit.progress(**self.counts._asdict())

    def run(
        self,
        stop: Callable[["Training"], bool] = lambda _: False,
        clock: Callable[[], float] = time.monotonic,
        score: bool = False,
    ) -> None:
        """Train until the limit, or until `stop`, asked after each update, says so.

        With `score`, the curve also gets the actors' scores on unseen episodes, in time of their own.
        """
        self.folder.mkdir(parents=True, exist_ok=True)
        with (
            exclusive(self.folder),
            _lean_arithmetic(),
            SummaryWriter(self.folder / "tensorboard", purge_step=self.updates) as board,
        ):
            save_site_copy(self.spec.scenario, self.folder)
            self._save()
            origin = clock() - self.seconds
            saved_at = self.seconds
            began_at = self.updates
            while self.progress < 1 and not stop(self):
                if score and self._score_is_due():
                    self._score(board)
                    origin = clock() - self.seconds
                figures = self.learner.update(self.updates, self.progress)
                if not all(map(math.isfinite, figures.values())):
                    raise self._diverged()
                self._log(figures, board)
                self.updates += 1
                self.seconds = clock() - origin
                if self.seconds - saved_at > _SAVE_EVERY_S:
                    self._save()
                    saved_at = self.seconds
            self._save()
            if score and self.progress >= 1 and self.updates > began_at:
                self._score(board)
                self._save()

    def snapshot(self) -> Callable[[Scenario], Policy]:
        """What makes the policy of the actors as they are now."""
        return partial(self.learner.architecture.policy, weights=self._weights())

    def _weights(self) -> dict[str, np.ndarray]:
        weights = self.learner.actor_weights()
        return {name: each.detach().cpu().numpy().copy() for name, each in weights.items()}

    def _score_is_due(self) -> bool:
        due_progress, due_seconds = self._next_score
        return self.progress >= due_progress and self.seconds >= due_seconds

    def _score(self, board: SummaryWriter) -> None:
        began, scenario = time.monotonic(), self.spec.scenario
        value = unseen_score(scenario, self.snapshot())
        self._record(UNSEEN_PREFIX + scenario.headline, value, board)
        pause_s = (time.monotonic() - began) / _SCORING_SHARE
        self._next_score = (self.progress + _SCORE_EVERY, self.seconds + pause_s)

    def _log(self, figures: dict[str, float], board: SummaryWriter) -> None:
        """Scores are rare, and all are kept. Losses come with every update, and are sampled."""
        self.latest |= figures
        due = {name: value for name, value in figures.items() if not name.startswith("loss/")}
        if self.updates % _LOG_EVERY == 0:
            due |= {name: value for name, value in self.latest.items() if name.startswith("loss/")}
        for name, value in due.items():
            self._record(name, value, board)

    def _record(self, name: str, value: float, board: SummaryWriter) -> None:
        self.curve.append(CurvePoint(*self.counts, name, value))
        board.add_scalar(name, value, self.updates)

    def _diverged(self) -> RunError:
        return RunError(
            f"training diverged at update {self.updates}; {self.folder / POLICY_NAME} is the last good "
            "policy. Try lower learning rates"
        )

    def _save(self) -> None:
        learner = self.learner
        weights = self._weights()
        if not all(np.isfinite(each).all() for each in weights.values()):
            raise self._diverged()
        counts = self.counts._asdict()
        record = Record(
            spec=self.spec, device=learner.generator.device.type, curve=tuple(self.curve), **counts
        )
        arrays = {"generator": learner.generator.get_state().numpy()}
        for name, part in learner.parts().items():
            arrays |= {
                f"{name}/{key}": each.detach().cpu().numpy() for key, each in part.state().items()
            }
        write_tensors(
            self.folder / CHECKPOINT_NAME,
            "checkpoint",
            arrays,
            record.model_dump(mode="json", by_alias=True),
        )
        how = self.spec.model_dump(mode="json", exclude={"scenario"}, exclude_none=True) | counts
        info = PolicyInfo(
            architecture=learner.architecture, scenario=self.spec.scenario, training=how
        )
        save_policy(self.folder / POLICY_NAME, weights, info)
        write_curve(self.folder, self.curve)

    def _adopt(self, name: str) -> None:
        """Start the actors from a trained policy."""
        if (file := find_policy(name).file) is None:
            raise InputError(f"--from {name}: it has no weights; give a trained policy")
        weights, ours = read_policy(file)[0], self.learner.actor_weights()
        if any(
            key not in weights or weights[key].shape != each.shape for key, each in ours.items()
        ):
            raise InputError(
                f"--from {name}: its networks are not those of {self.spec.algo} with these settings"
            )
        for key, each in ours.items():
            each.copy_(torch.from_numpy(weights[key]))
        for part in self.learner.parts().values():
            if isinstance(part, Network):
                part.track(1.0)

    def _restore(self) -> None:
        path, learner = self.folder / CHECKPOINT_NAME, self.learner
        arrays, about = read_tensors(path, "checkpoint")
        record = record_from(about, path)
        essentials = self.spec.essentials
        stored = record.spec
        if stored.algo == self.spec.algo:  # a setting that it lacks is newer, and takes its default
            stored = with_all_settings(stored)
        for key, earlier in stored.essentials.items():
            if earlier != essentials[key]:
                raise InputError(
                    f"{self.folder} was trained with other {key}; leave that out to resume it"
                )
        device = learner.generator.device
        if record.device != device.type:
            raise InputError(
                f"{self.folder} was trained on {record.device}; resume it with --device {record.device}"
            )
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        try:
            learner.generator.set_state(tensors["generator"])
            for name, part in learner.parts().items():
                own = (key for key in tensors if key.startswith(f"{name}/"))
                part.restore({key.removeprefix(f"{name}/"): tensors[key].to(device) for key in own})
        except (KeyError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"{path}: does not fit {self.spec.algo} ({error})") from None
        self.updates = record.updates
        self.seconds = record.seconds
        self.curve = list(record.curve)
        learner.env_steps = record.env_steps
