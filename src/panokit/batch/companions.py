"""Adds label maps, depth maps and masks to the jobs of the pictures that they belong to."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from panokit.batch.job import Job, Pair
from panokit.batch.names import Names, folded
from panokit.batch.plan import Plan, names_a_picture, sources_outside
from panokit.batch.sources import absolute
from panokit.errors import PanokitError
from panokit.video import is_video


def with_companions(plan: Plan, wanted: Sequence[Path]) -> Plan:
    """Each of `wanted` is a file, a folder, or a pattern such as `*_mask.png` for files among the inputs."""
    if not wanted:
        return plan
    found = {given: list(_files(given, plan)) for given in wanted}
    taken = {absolute(file) for files in found.values() for file, _, _ in files}
    jobs = [job for job in plan.jobs if absolute(job.source) not in taken]
    if all(is_video(job.source) for job in jobs) and jobs:
        raise PanokitError("a video takes no companions; turn another video like it with `panokit apply`")
    names = Names((job.source, job) for job in jobs if not is_video(job.source))
    attached: defaultdict[Path, dict[Path, Pair]] = defaultdict(dict)
    remarks = list(plan.remarks)
    for given, files in found.items():
        strays = []
        for file, name, target in files:
            if (owner := jobs[0] if len(jobs) == 1 and given.is_file() else names.find(file, name)) is None:
                strays.append(file)
                continue
            if names_a_picture(plan.output):
                target = _beside(owner, file)
            attached[owner.source].setdefault(absolute(file), Pair(file, target))
        if len(strays) == len(files):
            raise PanokitError(f"{given}: no companion here is named like one of the pictures")
        if strays:
            remarks.append(f"{given}: left out {len(strays)} named like no picture, such as {strays[0]}")
    jobs = [_joined(job, attached[job.source].values()) for job in jobs]
    folders = [given for given in wanted if given.is_dir()]
    kept = [*plan.kept, *taken]
    return replace(plan, inputs=[*plan.inputs, *folders], jobs=jobs, kept=kept, remarks=remarks)


def _joined(job: Job, companions: Iterable[Pair]) -> Job:
    """Those that are named take the place of any that a report gave the job."""
    named = tuple(companions)
    targets = {absolute(pair.target) for pair in named}
    recorded = (pair for pair in job.companions if absolute(pair.target) not in targets)
    return replace(job, companions=(*recorded, *named))


def _files(given: Path, plan: Plan) -> Iterator[tuple[Path, Path, Path]]:
    """Each file, the name by which to find its picture, and its target."""
    if given.exists():
        folder = absolute(given).name if given.is_dir() else ""
        for file, name in sources_outside([given], plan.output):
            if not is_video(file):
                yield file, name, plan.output / folder / name
    elif given.name.count("*") == 1 and len(given.parts) == 1:
        pattern = re.compile("(.+)".join(map(re.escape, folded(given).split("*"))), re.DOTALL)
        for job in plan.jobs:
            if match := pattern.fullmatch(folded(job.source.name)):
                yield job.source, absolute(job.source).with_name(match[1] + job.source.suffix), job.target
    else:
        raise PanokitError(f"{given}: no such file or folder, nor a pattern such as '*_mask.png'")


def _beside(owner: Job, file: Path) -> Path:
    """For `a.jpg` to `b.jpg`, both `a_mask.png` and `mask/a.png` become `b_mask.png`."""
    role = file.stem.removeprefix(owner.source.stem).lstrip("-_. ") or absolute(file).parent.name
    return owner.target.with_name(f"{owner.target.stem}_{role}{file.suffix}")
