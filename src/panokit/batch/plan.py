"""Where each result goes. Settled before any work starts."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from panokit.batch.job import Job, Operation
from panokit.batch.names import folded
from panokit.batch.sources import MEDIA, OTHER_VIDEOS, RESULTS_MARK, Source, find_sources, identity
from panokit.errors import PanokitError
from panokit.media import SUFFIXES, write_bytes
from panokit.video import VIDEO_SUFFIXES, is_video


@dataclass(frozen=True)
class Plan:
    inputs: Sequence[Path]
    output: Path
    jobs: list[Job]
    settings: object  # tells this batch from another with the same output
    kept: Sequence[Path] = ()  # not read as pictures, and as safe as those that are
    remarks: Sequence[str] = ()

    def check(self, *also_written: Path) -> None:
        pairs = [pair for job in self.jobs for pair in job.pairs]
        read = [*(pair.source for pair in pairs), *self.kept]
        check_not_inputs([*(pair.target for pair in pairs), *also_written], read)
        written: dict[str, Path] = {}
        for source, target in pairs:
            if (other := written.setdefault(folded(target), source)) is not source:
                raise PanokitError(f"{other} and {source} would both be written to {target}")
        for folder in {parent for pair in pairs for parent in pair.target.parents}:
            if other_file := written.get(folded(folder)):
                raise PanokitError(
                    f"{other_file} would be written to {folder}, which others need as a folder"
                )

    def claim_output(self) -> None:
        """Mark an output folder inside an input folder, so that later runs know it holds results."""
        if not names_a_picture(self.output) and _lies_inside(self.output, self.inputs):
            write_bytes(self.output / RESULTS_MARK, b"")


def plan_batch(operation: Operation, inputs: Sequence[Path], output: Path) -> Plan:
    sources = sources_outside(inputs, output)
    one_file = len(inputs) == 1 and not inputs[0].is_dir()
    jobs = [Job(operation, file, target_of(name, output, one_file)) for file, name in sources]
    return Plan(inputs, output, jobs, operation)


def names_a_picture(output: Path) -> bool:
    return output.suffix.lower() in MEDIA and not output.is_dir()


def target_of(name: Path, output: Path, one_file: bool) -> Path:
    """`output` is a file for one input file, and otherwise a folder that mirrors the inputs' names."""
    is_meant_as_file = names_a_picture(output) or (
        output.suffix.lower() in OTHER_VIDEOS and not output.is_dir()
    )
    if one_file and is_meant_as_file:
        if output.suffix.lower() not in (suffixes := VIDEO_SUFFIXES if is_video(name) else SUFFIXES):
            raise PanokitError(f"{output}: can't write this format; use {', '.join(sorted(suffixes))}")
        return output
    if output.is_file() or names_a_picture(output):
        raise PanokitError(f"{output}: the output must be a folder, or for one input file a picture's name")
    return output / name


def sources_outside(inputs: Sequence[Path], output: Path) -> list[Source]:
    """The inputs' files, without earlier results in an output folder that lies among them."""
    sources, results = find_sources(inputs), output.resolve()
    holds_results = cache(lambda folder: folder.resolve().is_relative_to(results))  # once a folder

    def is_result(file: Path) -> bool:
        is_link = os.path.islink(file)  # noqa: PTH114, as Path's raises for a name that is too long
        return holds_results((file.resolve() if is_link else file).parent)

    others = [source for source in sources if not is_result(source.file)]
    # Marking a folder of originals as results would hide them from every later run.
    is_among_them = len(others) < len(sources) and (others or _lies_inside(output, inputs))
    if is_among_them and not (output / RESULTS_MARK).exists():
        raise PanokitError(f"{output}: holds some of the inputs; choose a new folder for the results")
    return others or sources


def _lies_inside(output: Path, inputs: Sequence[Path]) -> bool:
    above = output.resolve().parents
    return any(given.resolve() in above for given in inputs)


def check_not_inputs(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    read = set(map(identity, inputs)) - {None}
    for target in targets:
        if identity(target) in read:
            raise PanokitError(f"{target}: this is an input, and inputs are never changed")
