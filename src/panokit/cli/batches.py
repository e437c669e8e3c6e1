"""Runs a batch for a command, and shows how it went."""

import errno
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import typer

from panokit.batch import runner
from panokit.batch.batch import Batch
from panokit.batch.companions import with_companions
from panokit.batch.operations import EstimateTilt
from panokit.batch.outcome import Outcome
from panokit.batch.plan import Plan, check_not_inputs
from panokit.batch.report import check_report, writing_report
from panokit.batch.sequences import sequence_tilts, with_tilts
from panokit.batch.sources import find_sources
from panokit.batch.videos import estimate_video
from panokit.cli.console import printable, progress_bar, say
from panokit.cli.options import Reading, Writing
from panokit.models.info import Purpose
from panokit.models.model import load_model, shipped_models
from panokit.upright.tilt import Tilt
from panokit.video import is_video

Show = Callable[[Outcome], None]


def open_model(name: str, purpose: Purpose) -> None:
    """A user's model is checked before any work. A shipped one loads while the first picture is decoded."""
    if name in shipped_models(purpose):
        # If it fails, each file's own attempt says why.
        ThreadPoolExecutor(1).submit(load_model, name, purpose)
    else:
        load_model(name, purpose)


def convert(
    plan: Plan, run: Writing, companions: list[Path] | None = None, sequence_model: str | None = None
) -> None:
    """With a `sequence_model`, that leveller first estimates the photos' tilts together."""
    plan, report = with_companions(plan, companions or ()), run.report
    if sequence_model:
        plan.check(*[report] if report else [])  # before the long first pass
        if report:
            check_report(report, run.overwrite or run.resume)
        plan = with_tilts(plan, _sequence_tilts([job.source for job in plan.jobs], sequence_model, run.jobs))
    batch = Batch(plan, report, run.resume, run.overwrite)
    total = len(batch.plan.jobs)
    for remark in batch.plan.remarks:
        say(remark)
    with _tallying(total, [show_json] if run.as_json else []) as (done, partly):
        try:
            batch.run(done, run.jobs, partly)
        except KeyboardInterrupt:
            say("interrupted; run it again with --resume to go on")
            raise
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            say("the disk is full; make room, and run it again with --resume to go on")
            raise typer.Exit(1) from error
        if batch.skipped:
            say(f"{batch.skipped} of {total} were finished already")


def estimate(model: str, inputs: list[Path], run: Reading, sequence: bool = False) -> None:
    sources, report = [source.file for source in find_sources(inputs)], run.report
    if report:
        check_not_inputs([report], sources)
        check_report(report, run.overwrite)
    tilts = _sequence_tilts(sources, model, run.jobs) if sequence else {}

    def operation(source: Path) -> Outcome:
        if tilt := tilts.get(source):
            return Outcome(source, "ok" if tilt.sure else "unsure", tilt)
        return estimate_video(model, source) if is_video(source) else EstimateTilt(model)(source)

    shows: list[Show] = [show_json if run.as_json else show_tilt]
    with _tallying(len(sources), shows) as (done, partly), ExitStack() as stack:
        if report:
            shows.append(stack.enter_context(writing_report(report)))
        runner.run(runner.reading(operation, sources), done, run.jobs, partly)


def _sequence_tilts(files: list[Path], model: str, workers: int | None) -> dict[Path, Tilt]:
    with progress_bar("Estimating", len(files)) as advance:
        return sequence_tilts(files, model, advance, workers)


@contextmanager
def _tallying(total: int, shows: list[Show]) -> Iterator[tuple[Show, Callable[[float], None]]]:
    """Yields functions that show an outcome and a share of the next. Always ends with a summary."""
    counts: Counter[str] = Counter()
    try:
        with progress_bar("Working", total) as advance:

            def done(outcome: Outcome) -> None:
                counts[outcome.status] += 1
                for show in (*shows, _remark):
                    show(outcome)
                advance(counts.total())

            yield done, lambda share: advance(counts.total() + share)
    finally:
        if total > 1 and counts:
            left = f", {total - counts.total()} left" if counts.total() < total else ""
            say(f"{counts['ok']} done, {counts['unsure']} unsure, {counts['failed']} failed{left}")
    if counts["failed"]:
        raise typer.Exit(1)


def show_json(outcome: Outcome) -> None:
    print(outcome.to_json(), flush=True)


def show_tilt(outcome: Outcome) -> None:
    if tilt := outcome.tilt:
        angles = f"pitch {tilt.pitch:z.2f}, roll {tilt.roll:z.2f}, uncertainty {tilt.uncertainty:.2f}"
        print(printable(f"{outcome.file}: {angles}{'' if tilt.sure else ' (unsure)'}"), flush=True)
    elif track := outcome.track:
        (low_pitch, low_roll), (pitch, roll) = track.tilts.min(0), track.tilts.max(0)
        angles = f"pitch {low_pitch:z.2f} to {pitch:z.2f}, roll {low_roll:z.2f} to {roll:z.2f}"
        doubt = " (unsure)" if outcome.status == "unsure" else ""
        print(printable(f"{outcome.file}: frames 0 to {track.frames[-1]}, {angles}{doubt}"), flush=True)


def _remark(outcome: Outcome) -> None:
    if outcome.error:
        say(f"{outcome.file}: {outcome.error}")
    if outcome.status == "unsure" and outcome.output and (tilt := outcome.tilt):
        doubt = f"a tilt of {tilt.angle:.1f}° ± {tilt.uncertainty:.1f}°"
        say(f"{outcome.file}: unsure of {doubt}, so not levelled; `level --force` applies it")
    if outcome.status == "unsure" and outcome.output and outcome.track:
        say(f"{outcome.file}: unsure of the tilt in places, so only steadied there; see `level --force`")
    if outcome.dropped:
        say(f"{outcome.file}: couldn't keep: {', '.join(outcome.dropped)}")
