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
from panokit.batch.outcome import Outcome
from panokit.batch.plan import Plan, check_not_inputs
from panokit.batch.report import check_report, writing_report
from panokit.batch.sources import find_sources
from panokit.cli.console import printable, progress_bar, say
from panokit.models.info import Purpose
from panokit.models.model import load_model, shipped_models

Show = Callable[[Outcome], None]


def open_model(name: str, purpose: Purpose) -> None:
    """A user's model is checked before any work. A shipped one loads while the first picture is decoded."""
    if name in shipped_models(purpose):
        # If it fails, each file's own attempt says why.
        ThreadPoolExecutor(1).submit(load_model, name, purpose)
    else:
        load_model(name, purpose)


def convert(
    plan: Plan,
    companions: list[Path] | None,
    report: Path | None,
    resume: bool,
    overwrite: bool,
    as_json: bool,
    workers: int | None,
) -> None:
    batch = Batch(with_companions(plan, companions or ()), report, resume, overwrite)
    total = len(batch.plan.jobs)
    for remark in batch.plan.remarks:
        say(remark)
    with _tallying(total, [show_json] if as_json else []) as done:
        try:
            batch.run(done, workers)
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


def estimate(
    operation: Callable[[Path], Outcome],
    inputs: list[Path],
    report: Path | None,
    overwrite: bool,
    as_json: bool,
    workers: int | None,
) -> None:
    sources = [source.file for source in find_sources(inputs)]
    shows: list[Show] = [show_json if as_json else show_tilt]
    with _tallying(len(sources), shows) as done, ExitStack() as stack:
        if report:
            check_not_inputs([report], sources)
            check_report(report, overwrite)
            shows.append(stack.enter_context(writing_report(report)))
        runner.run(runner.reading(operation, sources), done, workers)


@contextmanager
def _tallying(total: int, shows: list[Show]) -> Iterator[Show]:
    """Yields a function that shows an outcome. Ends with a summary, even when it is cut short."""
    counts: Counter[str] = Counter()
    try:
        with progress_bar("Working", total) as advance:

            def done(outcome: Outcome) -> None:
                counts[outcome.status] += 1
                for show in (*shows, _remark):
                    show(outcome)
                advance(counts.total())

            yield done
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


def _remark(outcome: Outcome) -> None:
    if outcome.error:
        say(f"{outcome.file}: {outcome.error}")
    if outcome.status == "unsure" and outcome.output and (tilt := outcome.tilt):
        doubt = f"a tilt of {tilt.angle:.1f}° ± {tilt.uncertainty:.1f}°"
        say(f"{outcome.file}: unsure of {doubt}, so not levelled; `level --force` applies it")
    if outcome.dropped:
        say(f"{outcome.file}: left out what showed the old pixels: {', '.join(outcome.dropped)}")
