"""Carries out a plan: skips what is done, runs the rest, and writes the report."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from panokit.batch import runner
from panokit.batch.job import Existing, Job
from panokit.batch.ledger import Ledger
from panokit.batch.leftovers import Leftovers
from panokit.batch.operations import look_of
from panokit.batch.outcome import Outcome
from panokit.batch.plan import Plan, names_a_picture
from panokit.batch.report import check_report, writing_report
from panokit.errors import PanokitError


@dataclass
class Batch:
    plan: Plan
    report: Path | None = None
    resume: bool = False
    overwrite: bool = False
    skipped: int = 0  # jobs that an earlier run finished

    def run(
        self,
        done: Callable[[Outcome], None],
        workers: runner.Pool | int | None = None,
        partly: Callable[[float], None] = lambda share: None,
    ) -> None:
        plan, report = self.plan, self.report
        plan.check(*[report] if report else [])
        with ExitStack() as stack:
            ledger = stack.enter_context(
                closing(Ledger(plan.output.parent if names_a_picture(plan.output) else plan.output))
            )
            shows = [done]
            if report:
                ours = report.is_file() and ledger.wrote_report(report, plan.settings)
                if ours and not (self.resume or self.overwrite):
                    raise PanokitError(
                        f"{report} exists; use --resume to go on, or --overwrite to start again"
                    )
                check_report(report, self.overwrite or ours)
                whole = partial(ledger.note_report, settings=plan.settings)
                shows.insert(0, stack.enter_context(writing_report(report, whole)))
            plan.claim_output()
            leftovers = Leftovers()
            if self.resume or self.overwrite:
                leftovers.note_beside(pair.target for job in plan.jobs for pair in job.pairs)
            started: dict[Path, tuple[Job, str]] = {}

            def finish(outcome: Outcome) -> None:
                if begun := started.pop(outcome.file, None):
                    job, premises = begun
                    if outcome.status == "failed":  # so that its line, once given angles, has the style too
                        outcome = replace(outcome, look=look_of(job.operation))
                    else:
                        ledger.note(job, premises, outcome)
                for show in shows:
                    show(outcome)

            runner.run(self._works(ledger, started), finish, workers, partly)
            leftovers.remove()

    def _works(self, ledger: Ledger, started: dict[Path, tuple[Job, str]]) -> Iterator[runner.Work | Outcome]:
        existing: Existing = "replace" if self.overwrite else "verify" if self.resume else "refuse"
        again: Existing = "replace" if self.overwrite else "verify"
        for job in self.plan.jobs:
            premises = ledger.premises(job)
            if self.resume and (outcome := ledger.finished(job, premises)):
                self.skipped += 1
                yield job.named(outcome)
            else:
                started[job.source] = job, premises
                targets = tuple(pair.target for pair in job.pairs)
                yield runner.Work(job.source, partial(job, existing), partial(job, again), targets)
