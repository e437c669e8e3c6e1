"""The work done on one file. Each operation is a plain value, so it can be sent to any worker."""

from dataclasses import dataclass, replace
from pathlib import Path

from panokit import verbs
from panokit.batch.looks import Look
from panokit.batch.outcome import Outcome, Status
from panokit.errors import PanokitError
from panokit.media import Photo, read, read_header, read_panorama, same_format, write, write_retagged
from panokit.media.atomic import naming
from panokit.media.jpeg import Jpeg
from panokit.sphere.layout import Layout
from panokit.sphere.sampler import Interpolation
from panokit.turns import Turn
from panokit.upright.tilt import Tilt
from panokit.video import is_video
from panokit.video.verbs import open_video

_CHECKED_WIDTH = 512  # of the decoded copy that shows whether a file is sound


@dataclass(frozen=True)
class EstimateTilt:
    model: str

    def __call__(self, source: Path) -> Outcome:
        tilt = verbs.estimate_tilt(read_panorama(source), model=self.model)
        return Outcome(source, "ok" if tilt.sure else "unsure", tilt)


@dataclass(frozen=True)
class Rotate:
    yaw: float
    pitch: float
    roll: float
    interpolation: Interpolation
    quality: int | None = None

    def __call__(self, source: Path, target: Path) -> Outcome:
        turn = Turn(None, self.yaw, self.pitch, self.roll)
        dropped = write(target, turn.picture(read_panorama(source), self.interpolation), quality=self.quality)
        return Outcome(source, output=target, turn=turn, interpolation=self.interpolation, dropped=dropped)


@dataclass(frozen=True)
class Level:
    model: str
    tilt: Tilt | None = None  # estimated, unless given here or taken from the tags
    from_tags: bool = False
    tags_only: bool = False
    force: bool = False
    interpolation: Interpolation = "cubic"
    quality: int | None = None
    smooth_heading: float = 0  # seconds, for video
    estimate: Tilt | None = None  # made already, along with the rest of a sequence

    def __call__(self, source: Path, target: Path) -> Outcome:
        photo = None
        tilt = correction = _tagged(source) if self.from_tags else self.tilt
        if tilt is None:
            photo = read_panorama(source)
            tilt = self.estimate or verbs.estimate_tilt(photo, model=self.model)
            correction = tilt.correction(self.force)
        turn = Turn(None if self.tags_only else correction)
        status: Status = "ok" if correction else "unsure"
        outcome = Outcome(source, status, tilt, target, turn, self.tags_only, self.interpolation)
        if photo is None or not turn.moves:
            return _carried_out(outcome, self.quality, photo)
        photo = turn.picture(photo, self.interpolation)  # frees the original before the result is encoded
        return replace(outcome, dropped=write(target, photo, quality=self.quality))


@dataclass(frozen=True)
class Restyle:
    look: Look
    leveller: str | None = None  # levels first
    quality: int | None = None

    def __call__(self, source: Path, target: Path) -> Outcome:
        photo, outcome = read_panorama(source), Outcome(source, output=target, turn=Turn(), look=self.look)
        if self.leveller:
            tilt = verbs.estimate_tilt(photo, model=self.leveller)
            outcome = replace(outcome, status="unsure", tilt=tilt)
            if correction := tilt.correction():
                photo = Turn(correction).picture(photo)
                outcome = replace(outcome, status="ok", turn=Turn(correction))
        photo = self.look.picture(photo)
        return replace(outcome, dropped=write(target, photo, quality=self.quality))


@dataclass(frozen=True)
class Apply:
    """Does to a picture what its line in a report says, or undoes its turn."""

    line: Outcome
    invert: bool = False
    quality: int | None = None

    def __call__(self, source: Path, target: Path) -> Outcome:
        line = self.line
        assert line.turn
        if self.invert:
            line = Outcome(
                source, turn=line.turn.inverse(_layout(line.file)), interpolation=line.interpolation
            )
        return _carried_out(replace(line, file=source, output=target, dropped=()), self.quality)


@dataclass(frozen=True)
class Companion:
    """Turns a label map, mask or depth map, which lies on the sphere as `picture` does."""

    turn: Turn
    picture: Path | None
    back_to: Path | None = None  # the original, when the turn is to be undone
    interpolation: Interpolation | None = None
    quality: int | None = None

    def __call__(self, source: Path, target: Path) -> Outcome:
        turn = self.turn.inverse(_layout(self.back_to)) if self.back_to else self.turn
        # A JPEG has no exact values to keep.
        interpolation = self.interpolation or (
            "cubic" if source.suffix.lower() in Jpeg.suffixes else "nearest"
        )
        outcome = Outcome(source, "ok", turn.tilt, target, turn, interpolation=interpolation)
        if not turn.moves and same_format(source, target):
            read(source, _CHECKED_WIDTH)  # refuses what is damaged
            write_retagged(source, target, lambda tags: tags)
            return outcome
        companion, layout = read(source), _layout(self.picture)
        with naming(source):
            turned = turn.picture(companion, interpolation, layout)
        return replace(outcome, dropped=write(target, turned, quality=self.quality))


@dataclass(frozen=True)
class Refuse:
    """Stands for a file that was seen to be a failure when the batch was planned."""

    cause: str
    if_readable: bool = False  # otherwise the cause to give is what is wrong with the file itself

    def __call__(self, source: Path, target: Path) -> Outcome:
        if self.if_readable:
            open_video(source) if is_video(source) else read_panorama(source, _CHECKED_WIDTH)
        raise PanokitError(self.cause)


def look_of(operation: object) -> Look | None:
    match operation:
        case Restyle(look=look) | Apply(line=Outcome(look=look), invert=False):
            return look
    return None


def _carried_out(outcome: Outcome, quality: int | None, photo: Photo | None = None) -> Outcome:
    """Make the output that an outcome describes. Where no pixel changes, the image data is copied."""
    source, target, turn, tilt = outcome.file, outcome.output, outcome.turn, outcome.tilt
    assert target and turn
    posing = tilt if outcome.tags_only and outcome.status == "ok" else None
    if posing or (not turn.moves and not outcome.look and same_format(source, target)):
        if photo is None:
            read_panorama(source, _CHECKED_WIDTH)  # refuses what is damaged, unstitched or no panorama
        pose = posing or (turn.tilt and Tilt(0, 0))
        write_retagged(source, target, lambda tags: tags.posed(pose.pitch, pose.roll) if pose else tags)
        return outcome
    photo = photo or read_panorama(source)
    if turn.tilt or turn.moves or not outcome.look:
        photo = turn.picture(photo, outcome.interpolation)
    if outcome.look:
        photo = outcome.look.picture(photo)
    return replace(outcome, dropped=write(target, photo, quality=quality))


def _tagged(source: Path) -> Tilt:
    if (pose := read_header(source).metadata.pose) is None:
        raise PanokitError("has no pose tags; leave out --from-tags to estimate the tilt")
    return Tilt(*pose)


def _layout(picture: Path | None) -> Layout | None:
    return read_header(picture).layout if picture and picture.exists() else None
