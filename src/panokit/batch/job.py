"""All the work for one picture, as a plain value that can be sent to any worker."""

import filecmp
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from panokit.batch.operations import Companion, EstimateTilt
from panokit.batch.outcome import Outcome
from panokit.batch.videos import convert_video, estimate_video
from panokit.errors import PanokitError
from panokit.media.atomic import SCRATCH_PREFIX, SCRATCH_SUFFIX
from panokit.video import is_video

Operation = Callable[[Path, Path], Outcome]
# What to do about an output that exists. "verify" makes it again, and accepts it if the bytes are the same.
Existing = Literal["refuse", "verify", "replace"]


class Pair(NamedTuple):
    source: Path
    target: Path


@dataclass(frozen=True, slots=True)
class Job:
    operation: Operation
    source: Path
    target: Path
    companions: tuple[Pair, ...] = ()

    @property
    def pairs(self) -> tuple[Pair, ...]:
        return Pair(self.source, self.target), *self.companions

    def __call__(self, existing: Existing = "refuse") -> Outcome:
        check_free(self.pairs, existing)
        produce = _verified if existing == "verify" else _made
        operation = partial(convert_video, self.operation) if is_video(self.source) else self.operation
        outcome = produce(operation, self.source, self.target)
        dropped = outcome.dropped
        for pair in self.companions:
            assert outcome.turn
            dropped += produce(Companion(outcome.turn, self.source), *pair).dropped
        return self.named(replace(outcome, dropped=tuple(dict.fromkeys(dropped))))

    def named(self, outcome: Outcome) -> Outcome:
        return replace(
            outcome,
            file=self.source,
            output=self.target,
            companions=tuple(pair.target for pair in self.companions),
            companion_files=tuple(pair.source for pair in self.companions),
        )


def estimate_file(model: str, source: Path) -> Outcome:
    return estimate_video(model, source) if is_video(source) else EstimateTilt(model)(source)


def check_free(pairs: tuple[Pair, ...], existing: Existing) -> None:
    for _, target in pairs:
        if existing == "refuse" and os.path.lexists(target):
            raise PanokitError(f"{target} exists; use --resume to go on, or --overwrite to replace it")


def _made(operation: Operation, source: Path, target: Path) -> Outcome:
    return operation(source, target)


def _verified(operation: Operation, source: Path, target: Path) -> Outcome:
    if not os.path.lexists(target):
        return operation(source, target)
    with TemporaryDirectory(SCRATCH_SUFFIX, SCRATCH_PREFIX, target.parent) as scratch:
        again = Path(scratch, target.name)
        outcome = operation(source, again)
        if not (target.is_file() and filecmp.cmp(again, target, shallow=False)):
            cause = "wasn't made from this input with these settings"
            raise PanokitError(f"{target} exists, but {cause}; add --overwrite to replace it")
    return outcome
