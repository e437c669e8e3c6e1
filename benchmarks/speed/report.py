"""The tables and the chart."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from calls import OURS
from cases import Case, Goal
from matplotlib.figure import Figure
from timing import Timing

from panokit.evaluation.tables import markdown_table

Timings = dict[str, Timing | str]  # or why there is none
Results = Sequence[tuple[Case, Timings]]


class Ratio(NamedTuple):
    case: str
    against: str
    value: float | None
    goal: float


def ratios(results: Results) -> Iterator[Ratio]:
    for case, timings in results:
        times = {who: timing for who, timing in timings.items() if isinstance(timing, Timing)}
        for goal in case.goals:
            ours = times.get(goal.ours)
            rivals = {who: _lead(ours, times[who], goal) for who in goal.rivals if ours and who in times}
            if not rivals:
                yield Ratio(case.name, goal.name, None, goal.ratio)
                continue
            best = min(rivals, key=rivals.__getitem__)
            missing = "".join(f"; without {who}" for who in goal.rivals if who not in rivals)
            against = f"{goal.name} ({best}{missing})" if len(goal.rivals) > 1 else goal.name
            yield Ratio(case.name, against, rivals[best], goal.ratio)


def tables(results: Results) -> str:
    goals = [
        [
            case,
            against,
            "not measured" if value is None else f"{value:.2f}x",
            f"{round(goal, 2):g}x",
            _met(value, goal),
        ]
        for case, against, value, goal in ratios(results)
    ]
    for case, timings in results:
        if case.megabytes and isinstance(ours := timings[OURS], Timing):
            extra, limit = max(ours.megabytes - case.megabytes[0], 0), case.megabytes[1]
            goals.append(
                [
                    case.name,
                    "memory beyond input and output",
                    f"{extra:.0f} MB",
                    f"{limit} MB",
                    _met(limit, extra),
                ]
            )
    rows = [[case.name, who, *_cells(timing)] for case, timings in results for who, timing in timings.items()]
    return "\n\n".join(
        [
            "## Ratios\n\nA ratio is the other's time over panokit's, so more is better. "
            "A goal of 0.5x allows panokit twice the other's time.",
            markdown_table(["Case", "Against", "Ratio", "Goal", "Met"], goals),
            "## Times",
            markdown_table(["Case", "Tool", "First call", "Later calls", "Cores busy", "Peak memory"], rows),
        ]
    )


def save_chart(results: Results, path: Path) -> None:
    shown = [ratio for ratio in ratios(results) if ratio.value is not None]
    figure = Figure((9, 1 + 0.24 * len(shown)), layout="constrained")
    axes, rows = figure.subplots(), range(len(shown))
    colours = ["#2a7f62" if ratio.value >= ratio.goal else "#d08a2e" for ratio in shown]
    axes.barh(rows, [ratio.value - 1 for ratio in shown], left=1, color=colours)
    axes.plot([ratio.goal for ratio in shown], rows, "k|", markersize=11, label="goal")
    axes.set_yticks(
        rows, [f"{r.case}, against {r.against.partition(' (')[0]}: {r.value:.1f}x" for r in shown], size=8
    )
    axes.set(xscale="log", xlabel="times as fast", ylim=(len(shown) - 0.5, -0.5))
    axes.set_xticks([0.5, 1, 2, 5, 10, 20, 50], ["0.5", "1", "2", "5", "10", "20", "50"])
    axes.minorticks_off()
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=100)


def _lead(ours: Timing, theirs: Timing, goal: Goal) -> float:
    """First calls are only compared with first calls."""
    if goal.time == "warm" and ours.warm and theirs.warm:
        return theirs.warm / ours.warm
    return theirs.cold / ours.cold


def _met(value: float | None, goal: float) -> str:
    return "" if value is None else "yes" if value >= goal else "no"


def _cells(timing: Timing | str) -> list[str]:
    if isinstance(timing, str):
        return [timing, "", "", ""]
    cold, warm = ("" if seconds is None else f"{seconds * 1000:,.1f} ms" for seconds in timing[:2])
    return [cold, warm, f"{timing.cores:.1f}", f"{timing.megabytes:,.0f} MB"]
