"""Batches of views and cube maps, in which a picture may become six files, or six files a picture."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from panokit import views
from panokit.batch.job import Existing, Job, Operation, Pair, check_free
from panokit.batch.operations import Refuse
from panokit.batch.outcome import Outcome
from panokit.batch.plan import Plan, names_a_picture, plan_batch, sources_outside, target_of
from panokit.batch.sources import absolute
from panokit.errors import PanokitError
from panokit.media import Photo, read, read_panorama, write
from panokit.sphere.cube import FACES, ORDER, CubeLayout, faces_in
from panokit.sphere.sampler import Interpolation
from panokit.video import is_video

_FACE_NAMES = {word: face for face in FACES for word in (face, face[0])} | {"top": "up", "bottom": "down"}
_FACE_ENDING = re.compile(rf"(?:(.*)[-_. ])?({'|'.join(_FACE_NAMES)})", re.IGNORECASE | re.DOTALL)
_EMPTY_CORNERS = ((0, 0), (0, 3), (2, 0), (2, 3))  # rows and columns in a dice


@dataclass(frozen=True)
class View:
    yaw: float
    pitch: float
    roll: float
    fov: float
    size: tuple[int, int] | None
    interpolation: Interpolation
    quality: int | None = None

    def __call__(self, source: Path, target: Path) -> Outcome:
        panorama, angles = read_panorama(source), (self.yaw, self.pitch, self.roll)
        photo = views.view(panorama, *angles, self.fov, self.size, self.interpolation)
        if panorama.layout.is_partial and not photo.pixels.any() and panorama.pixels.any():
            raise PanokitError("a partial panorama, which shows nothing in this direction")
        return _saved(photo, self, source, target)


@dataclass(frozen=True)
class Cubemap:
    layout: CubeLayout
    size: int | None
    order: str | None
    interpolation: Interpolation
    quality: int | None = None

    def __call__(self, source: Path, target: Path) -> Outcome:
        assert self.layout != "faces"
        photo = views.cubemap(
            read_panorama(source), self.size, self.layout, self.interpolation, self.order or ORDER
        )
        return _saved(photo, self, source, target)


@dataclass(frozen=True)
class FromCubemap:
    width: int | None
    order: str | None
    interpolation: Interpolation
    quality: int | None = None
    faces: tuple[Path, ...] = ()  # where the source is the first of six files

    def __call__(self, source: Path, target: Path) -> Outcome:
        cube = dict(zip(FACES, map(read, self.faces), strict=True)) if self.faces else _one_cube(source)
        return _saved(
            views.from_cubemap(cube, self.width, self.interpolation, self.order), self, source, target
        )


class _Projection(Job):
    __slots__ = ()

    def named(self, outcome: Outcome) -> Outcome:
        # A remembered line without angles is read as a failure, since `apply` could do nothing with it.
        return replace(Job.named(self, outcome), status="ok", error=None, companion_files=())


class _SixFaces(_Projection):
    """The target is the front face, and the companions are the other five."""

    __slots__ = ()

    def __call__(self, existing: Existing = "refuse") -> Outcome:
        cube = self.operation
        assert isinstance(cube, Cubemap)
        check_free(self.pairs, existing)
        faces = views.cubemap(
            read_panorama(self.source), cube.size, layout="faces", interpolation=cube.interpolation
        )
        saves = zip(faces.values(), self.pairs, strict=True)
        outcomes = [Job(partial(_saved, face, cube), *pair)(existing) for face, pair in saves]
        return self.named(outcomes[0])


def plan_projection(operation: View | Cubemap, inputs: Sequence[Path], output: Path) -> Plan:
    if videos := [given for given in inputs if is_video(given) and not given.is_dir()]:
        raise PanokitError(f"{videos[0]}: a video, and this command takes only pictures")
    plan = plan_batch(operation, inputs, output)
    stills = [job for job in plan.jobs if not is_video(job.source)]
    if count := len(plan.jobs) - len(stills):
        plan = replace(plan, remarks=[f"passed over {count} video(s); this command takes only pictures"])
    jobs: list[Job] = []
    for job in stills:
        if isinstance(operation, Cubemap) and operation.layout == "faces":
            front, *others = (job.target.with_stem(f"{job.target.stem}_{face}") for face in FACES)
            jobs.append(
                _SixFaces(operation, job.source, front, tuple(Pair(job.source, each) for each in others))
            )
        else:
            jobs.append(_Projection(operation, job.source, job.target))
    return replace(plan, jobs=jobs)


def plan_from_cubemap(operation: FromCubemap, inputs: Sequence[Path], output: Path) -> Plan:
    """Any one of six files, such as `hall_front.jpg`, stands for them all, and makes `hall.jpg`."""
    sets_in = cache(_face_sets)
    found: dict[Path, tuple[Operation, Path, Path]] = {}
    kept: list[Path] = []
    for file, name in sources_outside(inputs, output):
        work: Operation = operation
        match = _FACE_ENDING.fullmatch(file.stem)
        faces = sets_in(file.parent).get((match[1], file.suffix), {}) if match and file.exists() else {}
        if match and len(faces) > len(FACES) // 2:  # fewer may be cube maps named for where they were taken
            if missing := [face for face in FACES if face not in faces]:
                work = Refuse(f"one of a cube's six faces, but there is no file for {', '.join(missing)}")
            else:
                work = replace(operation, faces=tuple(faces[face] for face in FACES))
            kept += faces.values()
            file, name = (
                faces[min(faces, key=FACES.index)],
                name.with_stem(match[1] or absolute(file).parent.name),
            )
        found.setdefault(absolute(file), (work, file, name))
    one_file = len(found) == 1 and names_a_picture(output)
    jobs: list[Job] = [
        _Projection(work, file, target_of(name, output, one_file)) for work, file, name in found.values()
    ]
    return Plan(inputs, output, jobs, operation, kept)


def _face_sets(folder: Path) -> dict[tuple[str | None, str], dict[str, Path]]:
    """For each start of a name and suffix, the files by face."""
    sets: dict[tuple[str | None, str], dict[str, Path]] = defaultdict(dict)
    for file in sorted(folder.iterdir()):
        if match := _FACE_ENDING.fullmatch(file.stem):
            sets[match[1], file.suffix][_FACE_NAMES[match[2].casefold()]] = file
    return sets


def _one_cube(source: Path) -> Photo:
    """Many ordinary photos are 4:3 too."""
    photo = read(source)
    height, width = photo.pixels.shape[:2]
    if 3 * width == 4 * height:
        step = max(height // 100, 1)
        corners = np.stack([face[::step, ::step] for face in faces_in(photo.pixels, _EMPTY_CORNERS)])
        corners, whole = (
            np.nan_to_num(each.astype(np.float32)) for each in (corners, photo.pixels[::step, ::step])
        )
        if np.mean(np.abs(corners - np.median(corners, (0, 1, 2))) > np.ptp(whole) / 50) > 0.25:
            raise PanokitError("not a cube map: a dice has empty corners, and this is a picture all over")
    return photo


def _saved(photo: Photo, settings: View | Cubemap | FromCubemap, source: Path, target: Path) -> Outcome:
    dropped = write(target, photo, quality=settings.quality)
    return Outcome(source, output=target, interpolation=settings.interpolation, dropped=dropped)
