"""What the HTTP API takes and gives."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field

from panokit.upright.tilt import Tilt
from panokit.web.entry import Entry
from panokit.web.exporter import Run
from panokit.web.review import id_of
from panokit.web.styles import Styles


def _as_text(name: str) -> str:
    """A file's name may hold bytes that aren't UTF-8."""
    return name.encode(errors="replace").decode()


Text = Annotated[str, BeforeValidator(_as_text)]
Pitch = Annotated[float, Field(ge=-90, le=90, description="Degrees that the camera looked up.")]
Roll = Annotated[float, Field(ge=-180, le=180, description="Degrees that the camera's right side dropped.")]
Seed = Annotated[int, Field(ge=0, description="0 is the style's typical look; others vary it.")]
Strength = Annotated[float, Field(ge=0, le=1, description="0 is the original, and 1 the full effect.")]


class Look(BaseModel, extra="forbid"):
    style: str = Field(description="The name of one of the setup's styles.")
    seed: Seed = 0
    strength: Strength = 1.0


class Angles(BaseModel, extra="forbid"):
    pitch: Pitch
    roll: Roll


class Estimate(BaseModel):
    pitch: float
    roll: float
    uncertainty: float = Field(description="Degrees; the truth lies within it nine times in ten.")


class Picture(BaseModel):
    id: str
    name: Text
    status: Literal["waiting", "ok", "unsure", "failed"]
    reviewed: bool
    pitch: float = Field(description="The tilt that an export undoes or, if unsure, the one proposed.")
    roll: float
    rotate: tuple[float, float, float] = Field(description="The report's rotate_yaw, _pitch and _roll.")
    estimate: Estimate | None
    look: Look | None
    like: Text | None = Field(description="The photo that the style follows, if the report names one.")
    exported: bool = Field(description="Whether it was exported as it now stands.")
    error: Text | None
    stamp: str = Field(description="Changes with the file.")

    @classmethod
    def of(cls, name: str, entry: Entry, exported: bool, styles: Styles) -> "Picture":
        line, found, look = entry.outcome, entry.estimate, entry.outcome.look
        tilt = (line.turn and line.turn.tilt) or line.tilt or Tilt(0, 0)
        return cls(
            id=id_of(name),
            name=name,
            status="waiting" if entry.is_waiting else line.status,
            reviewed=entry.is_decided and line.status == "ok",
            pitch=tilt.pitch,
            roll=tilt.roll,
            rotate=line.turn.angles if line.turn else (0, 0, 0),
            estimate=Estimate(**vars(found)) if found else None,
            look=Look(style=_as_text(styles.name_of(look)), seed=look.seed, strength=look.strength)
            if look
            else None,
            like=look.like.name if look and look.like else None,
            exported=exported,
            error=None if entry.is_waiting else line.error,
            stamp="-".join(map(str, entry.notes.source or ())),
        )


class Remark(BaseModel):
    id: str
    name: Text
    text: Text


class Export(BaseModel):
    running: bool
    cancelled: bool
    total: int
    written: int
    unsure: int = Field(description="Of those written, how many were not levelled.")
    failures: list[Remark]
    dropped: list[Text] = Field(description="Parts of the files that the exports lack.")
    error: Text | None = Field(description="What stopped the export.")

    @classmethod
    def of(cls, run: Run) -> "Export":
        is_running, outcomes = run.is_running, list(run.outcomes)
        failures = [Remark(id=id_of(name), name=name, text=o.error) for name, o in outcomes if o.error]
        return cls(
            running=is_running,
            cancelled=run.is_cancelled,
            total=len(run.names),
            written=len(outcomes) - len(failures),
            unsure=sum(outcome.status == "unsure" for _, outcome in outcomes),
            failures=failures,
            dropped=sorted({part for _, outcome in outcomes for part in outcome.dropped}),
            error=run.error,
        )


class Listing(BaseModel):
    version: int = Field(description="Pass it as `since` to get only later changes.")
    whole: bool = Field(description="Whether `pictures` holds them all, and not just the changed ones.")
    pictures: list[Picture]
    export: Export
    problem: Text | None = Field(description="Why decisions can't be saved.")


class Style(BaseModel):
    name: Text
    terms: Text
    non_commercial: bool


class Setup(BaseModel):
    folder: Text
    report: Text
    output: Text
    styles: list[Style]
    max_upload: int = Field(description="Bytes.")


class Selection(BaseModel, extra="forbid"):
    ids: list[str] | None = Field(None, description="Left out, every picture.")


class LookChoice(Selection):
    look: Look | None


class View(BaseModel):
    width: int = Field(2048, ge=64, le=8192, description="At most; a picture is never enlarged.")
    pitch: Pitch = 0
    roll: Roll = 0
    style: str | None = None
    seed: Seed = 0
    strength: Strength = 1
    draft: bool = Field(
        False, description="Up to 384 pixels, the file's own thumbnail will do. It may be outdated."
    )
    stamp: str | None = Field(None, description="The picture's, which lets a browser keep the preview.")


class Problem(BaseModel):
    detail: Text
