"""Runs a batch for a command."""

from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from panokit.batch import runner
from panokit.batch.batch import Batch
from panokit.batch.companions import with_companions
from panokit.batch.job import estimate_file
from panokit.batch.needs import Models
from panokit.batch.outcome import Outcome
from panokit.batch.plan import Plan, check_not_inputs
from panokit.batch.report import check_report, writing_report
from panokit.batch.runner import DISK_FULL
from panokit.batch.sequences import sequence_tilts, with_tilts
from panokit.batch.sources import absolute, find_sources, passed_over
from panokit.cli.console import progress_bar, say
from panokit.cli.options import Reading, Writing
from panokit.cli.outcomes import Show, show_json, show_tilt, tallying
from panokit.cli.workers import workers_for
from panokit.upright.tilt import Tilt

if TYPE_CHECKING:
    from panokit.batch.cluster import Cluster


def convert(
    plan: Plan,
    run: Writing,
    companions: list[Path] | None = None,
    models: Models | None = None,
    sequence_model: str | None = None,
) -> None:
    """With a `sequence_model`, that leveller first estimates the photos' tilts together."""
    plan, report = with_companions(plan, companions or ()), run.report
    files = [job.source for job in plan.jobs]
    with workers_for(run, models or Models(), files, plan.output, plan.kept) as workers:
        if sequence_model:
            plan.check(*[report] if report else [])  # before the long first pass
            if report:
                check_report(report, run.overwrite or run.resume)
            plan = with_tilts(plan, _sequence_tilts(files, sequence_model, workers))
        for remark in (*passed_over(plan.inputs), *plan.remarks):
            say(remark)
        _carry_out(Batch(plan, report, run.resume, run.overwrite), workers, run.as_json)


def _carry_out(batch: Batch, workers: runner.Pool | int | None, as_json: bool) -> None:
    total = len(batch.plan.jobs)
    with tallying(total, [show_json] if as_json else []) as (done, partly):
        try:
            batch.run(done, workers, partly)
        except KeyboardInterrupt:
            say("interrupted; run it again with --resume to go on")
            raise
        except OSError as error:
            if error.errno not in DISK_FULL:
                raise
            say("the disk is full; make room, and run it again with --resume to go on")
            raise typer.Exit(1) from error
        if batch.skipped:
            say(f"{batch.skipped} of {total} were finished already")


def estimate(model: str, inputs: list[Path], run: Reading, models: Models, sequence: bool = False) -> None:
    files, report = [source.file for source in find_sources(inputs)], run.report
    if report:
        check_not_inputs([report], files)
        check_report(report, run.overwrite)
    for remark in passed_over(inputs):
        say(remark)
    with workers_for(run, models, files) as workers:
        tilts = _sequence_tilts(files, model, workers) if sequence else {}
        works = (
            Outcome(file, "ok" if tilt.sure else "unsure", tilt)
            if (tilt := tilts.get(file))
            else runner.Work(file, partial(estimate_file, model, file))
            for file in files
        )
        shows: list[Show] = [show_json if run.as_json else show_tilt]
        with tallying(len(files), shows) as (done, partly), ExitStack() as stack:
            if report:
                shows.append(stack.enter_context(writing_report(report)))
            runner.run(works, done, workers, partly)


def _sequence_tilts(files: list[Path], model: str, workers: "Cluster | int | None") -> dict[Path, Tilt]:
    with progress_bar("Estimating", len(files)) as advance:
        if workers is None or isinstance(workers, int):
            return sequence_tilts(files, model, advance, workers)
        folders, tilts = defaultdict(list), dict[Path, Tilt]()
        for file in files:  # no ride goes beyond its folder
            folders[absolute(file).parent].append(file)
        calls = (partial(sequence_tilts, photos, model, lambda count: None) for photos in folders.values())
        for found in workers.each(calls):
            tilts |= found
            advance(len(tilts))
        return tilts
