"""The one training loop: schedule, time budget, averaged weights, logs, checkpoints and exact resume."""

import copy
import math
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from panokit.errors import PanokitError
from panokit.media import write, write_bytes
from panokit.media.atomic import naming
from panokit.training.checkpoint import (
    CHECKPOINT_FILE,
    Position,
    checkpoint_bytes,
    differences,
    restore_checkpoint,
)
from panokit.training.task import Task
from panokit.training.team import Team

LOG_FOLDER = "logs"
SAMPLE_FOLDER = "samples"
WARM_UP = 0.03  # of the run
LAST_RATE = 0.02  # of the first
MAX_GRADIENT_NORM = 5.0
LOG_EVERY = 25

Reporter = Callable[[float, dict[str, float]], None]  # share done, and the figures of a checkpoint if any


class Loop:
    """Every process of the team runs it, with the same weights and its own pictures."""

    def __init__(self, task: Task, folder: Path, team: Team | None = None) -> None:
        self.task, self.folder, self.settings = task, folder, task.settings
        self.team = team or Team(self.settings)
        task.to(self.team.fabric.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        task.autocast = self.team.fabric.autocast
        self.optimizers = task.optimizers()
        self.average = copy.deepcopy(task.network).eval().requires_grad_(False)
        self.position = Position()
        self.state = {"task": task, "average": self.average, **self.optimizers}

    def resume(self) -> None:
        """From the first process's checkpoint, unless the run stopped before there was one."""
        path = self.folder / CHECKPOINT_FILE
        if self.team.is_first and path.exists():
            with naming(path):
                self.position = restore_checkpoint(path, self.state, self.task.fingerprint)

    def fall_in(self) -> None:
        """Check that all processes have one task, and take the first's weights, optimizers and position."""
        if self.team.size == 1:
            return
        own = self.task.fingerprint | self.settings.model_dump(exclude={"precision"})
        first, *others = self.team.gather(own)
        for rank, other in enumerate(others, 1):
            if changed := differences(first, other):
                raise PanokitError(f"process {rank} has other {changed}; give every machine the same")
        checkpoint = self.team.from_first(self._checkpoint)
        self.position = restore_checkpoint(checkpoint, self.state, self.task.fingerprint)

    @property
    def progress(self) -> float:
        by_time = self.position.seconds / (60 * (self.settings.minutes or math.inf))
        return min(max(self.position.step / self.settings.steps, by_time), 1.0)

    def run(self, report: Reporter) -> None:
        """Only the first process reports."""
        if self.progress < 1:
            self.task.prepare(self.team.own)
        self.team.gather(None)  # the clock starts when all are ready
        if self.team.is_first:
            self._lead(report)
        else:
            while self.progress < 1:
                self._step()
                self._advance(0)

    def _lead(self, report: Reporter) -> None:
        losses: dict[str, list[float]] = defaultdict(list)
        with SummaryWriter(self.folder / LOG_FOLDER, purge_step=self.position.step + 1) as log:
            while self.progress < 1:
                started, step = time.monotonic(), self.position.step + 1
                for name, value in self._step().items():
                    losses[name].append(value)
                figures = self._review(log, step) if step % self.settings.checkpoint_every == 0 else {}
                self._advance(time.monotonic() - started)
                if step % LOG_EVERY == 0 or self.progress == 1:
                    for name in list(losses):
                        log.add_scalar(f"loss/{name}", np.mean(losses.pop(name)), step)
                if step % self.settings.checkpoint_every == 0 or self.progress == 1:
                    write_bytes(self.folder / CHECKPOINT_FILE, self._checkpoint())
                report(self.progress, figures)
            if self.position.step % self.settings.checkpoint_every:
                report(1, self._review(log, self.position.step))

    def _advance(self, seconds: float) -> None:
        """All go by the first process's clock, so they agree on the rate, the stage and the last step."""
        self.position = self.position.after_step(self.team.gather(seconds)[0], self.team.size)

    def _checkpoint(self) -> bytes:
        return checkpoint_bytes(self.state, self.task.fingerprint, self.position)

    def _step(self) -> dict[str, float]:
        # All randomness follows from these three, so a resumed run repeats the unbroken one.
        rng = np.random.default_rng([self.settings.seed, self.position.step, self.team.rank])
        torch.manual_seed(rng.integers(2**63))
        self.task.progress = self.progress
        figures: dict[str, float] = {}
        for name, terms in self.task.updates(rng):
            optimizer = self.optimizers[name]
            loss = torch.stack(list(terms.values())).sum()
            if not loss.isfinite():
                raise PanokitError(f"training diverged at step {self.position.step}; lower learning_rate")
            optimizer.zero_grad()
            self.team.fabric.backward(loss)
            for group in optimizer.param_groups:
                group["lr"] = (
                    group.setdefault("initial_lr", group["lr"]) * self._rate() * self.task.rate_factor
                )
            weights = [weight for group in optimizer.param_groups for weight in group["params"]]
            self.team.average_gradients(weights)
            torch.nn.utils.clip_grad_norm_(weights, MAX_GRADIENT_NORM)
            optimizer.step()
            figures |= {term: value.item() for term, value in terms.items()}
        self.team.average_buffers(self.task)
        self._update_average()
        return figures

    def _rate(self) -> float:
        if self.settings.schedule == "constant":
            return 1.0
        decay = LAST_RATE + (1 - LAST_RATE) * (1 + math.cos(math.pi * self.progress)) / 2
        return min(0.1 + self.progress / WARM_UP, decay)

    def _update_average(self) -> None:
        # A short run must not be dominated by its first weights.
        decay = min(self.settings.averaging, self.position.step / (self.position.step + 10))
        current = self.task.network.state_dict()
        for name, average in self.average.state_dict().items():
            # Frozen weights are left bit for bit as they are, so that their file stays shared.
            if average.is_floating_point() and not torch.equal(average, current[name]):
                average.lerp_(current[name], 1 - decay)

    def _review(self, log: SummaryWriter, step: int) -> dict[str, float]:
        with torch.no_grad():
            figures, sheet = self.task.review(self.average)
        for name, value in figures.items():
            log.add_scalar(f"validation/{name}", value, step)
        log.add_image("samples", sheet, step, dataformats="HWC")
        write(self.folder / SAMPLE_FOLDER / f"{step:06}.jpg", sheet)
        return {"step": step, **figures}
