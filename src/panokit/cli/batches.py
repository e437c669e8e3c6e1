"""Runs a batch for a command, and shows how it went."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import typer

from panokit.batch import runner
from panokit.batch.outcome import Outcome
from panokit.batch.plan import check_not_an_input, claim_output, plan_jobs
from panokit.cli.console import printable, progress_bar, say
from panokit.errors import PanokitError
from panokit.media import SUFFIXES

Show = Callable[[Outcome], None]


def convert(
    operation: Callable[[Path, Path], Outcome],
    inputs: list[Path],
    output: Path,
    *,
    overwrite: bool,
    workers: int | None,
    as_json: bool,
    report: Path | None = None,
) -> None:
    jobs = plan_jobs(inputs, output)
    shows: list[Show] = [show_json] if as_json else []
    with ExitStack() as stack:
        if report:
            check_not_an_input(report, [job.source for job in jobs])
            if report.suffix.lower() in SUFFIXES | {".csv"}:
                raise PanokitError(f"{report}: a report is JSON Lines; name it .jsonl")
            if report.is_file() and not overwrite:
                raise PanokitError(f"{report} exists; use --overwrite to replace it")
            report.parent.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(report.open("w", encoding="utf-8"))
            shows.insert(0, lambda outcome: print(outcome.to_json(), file=file, flush=True))
        claim_output(inputs, output)
        run_batch(runner.writing(operation, jobs, overwrite), workers, shows)


def run_batch(works: list[runner.Work], workers: int | None, shows: list[Show]) -> None:
    counts: Counter[str] = Counter()
    with progress_bar("Working", len(works)) as advance:

        def done(outcome: Outcome) -> None:
            for show in (*shows, _remark):
                show(outcome)
            counts[outcome.status] += 1
            advance(counts.total())

        runner.run(works, done, workers)
    if len(works) > 1:
        say(f"{counts['ok']} done, {counts['unsure']} unsure, {counts['failed']} failed")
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
