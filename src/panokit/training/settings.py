"""Typed settings. A preset is overlaid by a TOML file, and that by the command line."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import tomli_w
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
)

from panokit.errors import PanokitError
from panokit.nn.backbone import DEFAULT_BACKBONE
from panokit.nn.compact.effects import Effects
from panokit.nn.leveller import LEVELLER_WIDTH
from panokit.nn.trunk import PATCH

Share = Annotated[float, Field(ge=0, lt=1)]
Amount = Annotated[float, Field(ge=0, le=1)]
# How many of each to render.
Scenes = dict[Literal["empty-room", "furnished-room", "street", "landscape"], NonNegativeInt]
Width = Annotated[int, Field(ge=128, multiple_of=64)]


class Settings(BaseModel):
    """What the loop needs, whatever it trains."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
    presets: ClassVar[dict[str, dict[str, Any]]]  # the first is the default

    seed: NonNegativeInt = 0
    steps: PositiveInt
    minutes: PositiveFloat | None = None  # the schedule is shortened to end by then
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    schedule: Literal["cosine", "constant"] = "cosine"
    averaging: Share = 0.995  # decay of the running average of the weights, which is what is exported
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    checkpoint_every: PositiveInt = 250  # steps; validation and sample pictures come with each
    validation_share: Share = 0.15  # of the groups, unless the manifest has a validation split
    skip_licences: list[str] = []  # leave out pictures whose licence contains one of these
    pretrained: bool = True

    @classmethod
    def resolve(cls, preset: str | None, file: Path | None, overrides: dict[str, Any]) -> Self:
        preset = preset or next(iter(cls.presets))
        if preset not in cls.presets:
            raise PanokitError(f"no preset {preset!r}; choose from {', '.join(cls.presets)}")
        try:
            from_file = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file else {}
            return cls(**(cls.presets[preset] | from_file | overrides))
        except ValidationError as error:
            problems = (
                f"{'.'.join(map(str, item['loc']))}: {item['msg'].lower()}" for item in error.errors()
            )
            message = "; ".join(problems).replace(
                "extra inputs are not permitted", "there is no such setting"
            )
            raise PanokitError(f"bad setting {message}") from error
        except (OSError, ValueError) as error:
            raise PanokitError(f"{file}: can't be read as TOML ({error})") from error

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(exclude_none=True))


class LevelSettings(Settings):
    presets = {"compact": {}, "quick": {"steps": 600, "rendered_scenes": {"empty-room": 100, "street": 50}}}

    steps: PositiveInt = 3800
    batch_size: PositiveInt = 16
    learning_rate: PositiveFloat = 2e-3
    checkpoint_every: PositiveInt = 500
    validation_share: Share = 0.2
    width: Annotated[int, Field(ge=112, multiple_of=2 * PATCH)] = LEVELLER_WIDTH
    skip_scenes: list[str] = []
    rendered_scenes: Scenes = {"empty-room": 1000, "furnished-room": 600, "street": 200, "landscape": 900}
    rendered_share: Share = 0.5  # of each batch
    calibration_trials: PositiveInt = 300
    any_rotation_share: Share = 0.3  # the rest are nearly level, as the later looks at a picture are


class DirectSettings(Settings):
    """The defaults are the paper's. It doesn't say how long it trained."""

    _narrow: ClassVar[dict[str, Any]] = {
        "width": 128,
        "channels": 16,
        "steps": 20_000,
        "batch_size": 16,
        "learning_rate": 2e-3,
        "schedule": "cosine",
        "averaging": 0.995,
        "backbone": DEFAULT_BACKBONE,
        "perceptual_stage": 1,
        "field_weight": 4.0,
        "tilts_per_picture": 0,
        "rendered_scenes": {"empty-room": 300, "furnished-room": 400, "street": 300},
    }
    presets = {"narrow": _narrow, "narrow-directions": _narrow | {"field": "directions"}, "paper": {}}

    steps: PositiveInt = 200_000
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 2e-4
    schedule: Literal["cosine", "constant"] = "constant"
    averaging: Share = 0.0
    checkpoint_every: PositiveInt = 1000
    test_share: Share = 0.15  # of the groups, unless the data has splits of its own
    width: Width = 512
    channels: Annotated[int, Field(ge=2, multiple_of=2)] = 32  # of the first stage; each later one doubles it
    convolutions: Literal[1, 2] = 2  # in each stage of the encoder
    field: Literal["grid", "directions"] = "grid"
    backbone: str = "vgg19.tv_in1k"  # of the perceptual loss
    perceptual_stage: int = -1
    perceptual_weight: NonNegativeFloat = 0.1
    field_weight: NonNegativeFloat = 0.0  # L1 loss against the true field
    tilts_per_picture: NonNegativeInt = 5  # 0 draws a new tilt, heading and colour every time
    rendered_scenes: Scenes = {}
    rendered_share: Share = 0.3
    calibration_trials: PositiveInt = 300


class ReaderSettings(Settings):
    presets = {"compact": {"skip_licences": ["-SA", "-NC"]}}

    steps: PositiveInt = 1800
    batch_size: PositiveInt = 4
    learning_rate: PositiveFloat = 4e-3
    averaging: Share = 0.99
    validation_share: Share = 0.08
    checkpoint_every: PositiveInt = 600
    rendered_scenes: dict[Literal["street", "landscape"], PositiveInt] = {"street": 130, "landscape": 100}


class StyleSettings(Settings):
    _open: ClassVar[dict[str, Any]] = {"skip_licences": ["-SA", "-NC"]}
    _dark: ClassVar[dict[str, Any]] = {"saturation": 0.85, "haze": 0.0005, "glow": 0.6, "clouds": 0.45}
    _grey: ClassVar[dict[str, Any]] = _open | {
        "look": "day",
        "overcast": True,
        "saturation": 0.85,
        "lights": 0.0,
        "shadow_removal": 1.0,
        "glow": 0.0,
        "clouds": 0.35,
    }
    presets = {
        "compact": {},
        "night": _open
        | _dark
        | {"look": "night", "lights": 0.8, "gamma": (1.25, 1.17, 1.05), "least_ssim": 0.53},
        "night-traffic": _dark
        | {
            "look": "night",
            "lights": 0.9,
            "traffic": 1.0,
            "clouds": 0.2,
            "least_ssim": 0.52,
            "restraint_weight": 0.1,
        },
        "twilight": _open
        | {
            "look": "twilight",
            "saturation": 0.85,
            "haze": 0.0005,
            "lights": 0.45,
            "glow": 0.5,
            "sunset": 1.0,
            "gamma": (1.0, 1.0, 0.97),
            "least_ssim": 0.63,
            "restraint_weight": 2.5,
        },
        "rain": _grey | {"haze": 0.015, "sky_level": 0.65, "wetness": 1.0, "streaks": 0.6},
        "fog": _grey | {"haze": 0.08, "sky_level": 0.68, "wetness": 0.25, "clouds": 0.0},
    }

    steps: PositiveInt = 300
    batch_size: PositiveInt = 2
    learning_rate: PositiveFloat = 1e-2  # of the painter; the critic's is a tenth
    averaging: Share = 0.98
    checkpoint_every: PositiveInt = 300
    validation_share: Share = 0.08
    most_panoramas: PositiveInt = 150
    reader: str = "reader"  # the shipped scene reader, or a model folder
    width: int = 512  # at which it is trained; it runs at the reader's
    backbone: str = "resnet18.a1_in1k"  # of the critic
    look: str | None = None  # which light or condition of the photos' manifest to learn
    skip_scenes: list[str] = ["indoor", "aerial"]
    overcast: bool = (
        False  # learn only the light, from grey days among the photos; haze and wetness come on top
    )
    views: PositiveInt = 4  # that the critic sees of each panorama
    view_size: Annotated[int, Field(ge=64)] = 96
    variety: NonNegativeFloat = 0.4  # how far seeds stray from the typical look; 1 is the photos' own spread
    # For the photos' red, green and blue. Above 1 darkens all but their lights.
    gamma: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (1.0, 1.0, 1.0)
    look_weight: NonNegativeFloat = 2.0
    restraint_weight: NonNegativeFloat = 0.5  # holds the painter near plain, even lighting
    least_ssim: Share = 0.4  # with the source, on average

    # See `Effects`. None is as the photos suggest.
    shadow_removal: Amount = Effects.shadow_removal
    clouds: Amount = Effects.clouds
    sky_level: PositiveFloat = Effects.sky_level
    glow: Amount = Effects.glow
    sunset: NonNegativeFloat = Effects.sunset
    haze: Amount | None = None
    saturation: NonNegativeFloat | None = None
    wetness: Amount = Effects.wetness
    lights: Amount | None = None
    traffic: Amount = Effects.traffic
    streaks: Amount = 0.0  # of falling rain, which are drawn at full size

    @field_validator("width")
    @classmethod
    def _fits_the_reader(cls, width: int) -> int:
        if width not in (256, 512, 1024):
            raise ValueError("must be 256, 512 or 1024")
        return width
