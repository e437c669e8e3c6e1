"""Plans the batch that applies a saved report, or undoes it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from panokit.batch.job import Job, Operation, Pair
from panokit.batch.names import Names
from panokit.batch.operations import Apply, Companion, Refuse
from panokit.batch.outcome import Outcome
from panokit.batch.plan import Plan, sources_outside, target_of
from panokit.batch.report import read_report
from panokit.batch.sources import Source, absolute
from panokit.errors import PanokitError
from panokit.sphere.sampler import Interpolation
from panokit.video import is_video


def located_lines(report: Path) -> list[Outcome]:
    """Paths start where the batch was run: here or, if none is found here, in or above its folder."""
    lines = read_report(report)
    paths = [path for line in lines for path in (line.file, line.output) if path and not path.is_absolute()]
    places = (Path(), report.parent, *absolute(report).parents)
    start = next((place for place in places if any(os.path.lexists(place / path) for path in paths)), Path())
    return [
        replace(
            line,
            file=start / line.file,
            output=line.output and start / line.output,
            companions=tuple(start / path for path in line.companions),
            companion_files=tuple(start / path for path in line.companion_files),
            look=line.look and line.look.starting_from(start),
        )
        for line in lines
    ]


def names_of(lines: Sequence[Outcome], prefer_outputs: bool) -> Names[Outcome]:
    outputs = [(line.output, line) for line in lines if line.output]
    files = [(line.file, line) for line in lines]
    return Names(files + outputs if prefer_outputs else outputs + files)


def plan_replay(
    report: Path,
    inputs: Sequence[Path],
    output: Path,
    invert: bool = False,
    interpolation: Interpolation | None = None,
    quality: int | None = None,
) -> Plan:
    """For the report's own pictures or, with `inputs`, for other files that are named like them."""
    lines = located_lines(report)

    def operation(line: Outcome, file: Path) -> Operation:
        own = absolute(file) == absolute(line.file)
        made = line.output is not None and absolute(file) == absolute(line.output)
        if line.track and not is_video(file):
            return Refuse(f"it is named like {line.file}, a video with a turn for each frame")
        if not (line.turn or line.track):
            if not own:
                return Refuse(f"the report has no turn for {line.file} ({line.error})")
            cause = f"the report has no turn for it ({line.error}); give its line a pitch and roll"
            return Refuse(cause, if_readable=True)
        if made and not invert:
            return Refuse("this is the report's output, and turned already; name its input, or use --invert")
        if own and invert:
            return Refuse("this is the report's input; --invert is for files that were turned")
        if made and line.edited:
            return Refuse(
                "its line may have been edited since; apply the report anew, and invert those files"
            )
        if own or made or is_video(file):
            line = replace(line, interpolation=interpolation or line.interpolation)
            return Apply(line if own else replace(line, look=None), invert, quality)
        assert line.turn
        picture, original = (line.output, line.file) if invert else (line.file, None)
        return Companion(line.turn, picture, original, interpolation, quality)

    jobs = []
    if inputs:
        names, one_file = names_of(lines, invert), len(inputs) == 1 and not inputs[0].is_dir()
        for file, name in sources_outside(inputs, output):
            try:
                line = names.find(file, name)
                work = operation(line, file) if line else Refuse(f"no picture in {report} is named like it")
            except PanokitError as error:
                work = Refuse(str(error))
            jobs.append(Job(work, file, target_of(name, output, one_file)))
    else:
        if invert and not (lines := [line for line in lines if line.output]):
            raise PanokitError(f"{report}: it names no outputs; name the files to turn back")
        for line, (file, name) in zip(lines, _own_sources(lines, output, invert), strict=True):
            jobs.append(Job(operation(line, file), file, target_of(name, output, len(lines) == 1)))
    jobs = _with_recorded_companions(jobs)
    examples = dict.fromkeys(line.look.like for line in lines if line.look and line.look.like)
    originals = [report, *examples, *(line.file for line in lines)]
    return Plan(inputs, output, jobs, (absolute(report), invert, interpolation, quality), originals)


def _with_recorded_companions(jobs: Sequence[Job]) -> list[Job]:
    """Where a line's output is made again, so are its companions, which would no longer fit it."""
    targets = {absolute(job.target) for job in jobs}

    def completed(job: Job) -> Job:
        if not isinstance(job.operation, Apply) or job.operation.invert:
            return job
        line = job.operation.line
        if not line.output or line.output.resolve() != job.target.resolve():
            return job
        pairs = map(Pair, line.companion_files, line.companions)
        return replace(job, companions=tuple(pair for pair in pairs if absolute(pair.target) not in targets))

    return list(map(completed, jobs))


def _own_sources(lines: Sequence[Outcome], output: Path, invert: bool) -> list[Source]:
    files = _under_common_folder([line.file for line in lines])
    if invert:
        return [Source(line.output, files[line.file]) for line in lines if line.output]
    outputs = [line.output for line in lines if line.output]
    names = _under_common_folder(outputs, output)
    # A file that failed has no output, and goes where its neighbours went.
    folders = {line.file.parent: names[line.output].parent for line in lines if line.output}
    return [
        Source(line.file, names[line.output])
        if line.output
        else Source(line.file, folders.get(line.file.parent, files[line.file].parent) / line.file.name)
        for line in lines
    ]


def _under_common_folder(paths: Sequence[Path], preferred: Path | None = None) -> dict[Path, Path]:
    if not paths:
        return {}
    common = Path(os.path.commonpath([absolute(path).parent for path in paths]))
    if preferred and common.is_relative_to(absolute(preferred)) and absolute(preferred) != Path.cwd():
        common = absolute(preferred)  # written there before, so each keeps its place
    return {path: absolute(path).relative_to(common) for path in paths}
