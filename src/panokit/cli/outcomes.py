"""Shows what became of each file, and the sum of it."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer

from panokit.batch.outcome import Outcome
from panokit.cli.console import printable, progress_bar, say

Show = Callable[[Outcome], None]


@contextmanager
def tallying(total: int, shows: list[Show]) -> Iterator[tuple[Show, Callable[[float], None]]]:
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
        say(f"{outcome.file}: unsure of the tilt in places, so steadied at a guess; see `level --force`")
    if outcome.dropped:
        say(f"{outcome.file}: couldn't keep: {', '.join(outcome.dropped)}")
