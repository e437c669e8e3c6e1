"""Settings of Pano-I2I."""

from dataclasses import fields
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, ValidationInfo, field_validator

from panokit.nn.i2i.coders import CONTENT_STRIDE
from panokit.nn.i2i.network import PanoI2IShape
from panokit.training.settings import Settings, Share, Width


class PanoI2ISettings(Settings):
    """The defaults are the paper's, or those of the work that it borrows from."""

    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "pano-i2i": {},
        "pano-i2i-small": {
            "steps": 4000,
            "batch_size": 2,
            "first_stage_batch_size": 2,
            "first_stage_share": 0.15,
            "learning_rate": 1e-3,
            "decay_every": 0.4,
            "averaging": 0.99,
            "checkpoint_every": 500,
            "most_pictures": 1000,
            "augment": True,
            "width": 128,
            "channels": 16,
            "kernel": 3,
            "patch": 2,
            "token_width": 128,
            "blocks": 2,
            "critic_channels": 16,
            "view_size": 32,
            "views": 4,
            "max_pitch": 30,
            "r1_every": 8,
            "content_weight": 1.0,
            "content_patches": 128,
            "content_window": 5,
            "photo_weight": 5.0,
            "panorama_weight": 10.0,
        },
    }

    method: Literal["pano-i2i"] = "pano-i2i"  # tells a saved file of these settings from a compact style's
    pretrained: Literal[False] = False

    steps: PositiveInt = 262_500  # of both stages: the updates in 100 epochs of each, on 8 GPUs
    first_stage_share: Share = 1 / 3  # of the steps or minutes; 0 is ablation IV
    first_stage_batch_size: PositiveInt = 8
    batch_size: PositiveInt = 4
    learning_rate: PositiveFloat = 1e-4
    schedule: Literal["cosine", "constant"] = "constant"  # the step decay comes on top
    decay_every: Annotated[float, Field(gt=0, le=1)] = 0.25  # share of a stage
    decay: Annotated[float, Field(gt=0, le=1)] = 0.5
    averaging: Share = 0.0
    checkpoint_every: PositiveInt = 1000

    look: str | None = None  # which light or condition of the photos to learn
    skip_scenes: list[str] = Field(["indoor", "aerial"])
    validation_share: Share = 0.08
    most_pictures: PositiveInt | None = None  # of the panoramas, and of the photos
    augment: bool = False  # mirror pictures, and give panoramas any heading

    width: Width = 512
    channels: PositiveInt = PanoI2IShape.channels
    kernel: Literal[3, 5, 7] = 7
    code_size: PositiveInt = PanoI2IShape.code_size
    patch: Literal[1, 2, 4, 8] = 8
    token_width: Annotated[int, Field(gt=0, multiple_of=4)] = PanoI2IShape.token_width
    blocks: PositiveInt = PanoI2IShape.blocks
    heads: PositiveInt = Field(PanoI2IShape.heads, validate_default=True)
    spherical: bool = True  # false is ablation V
    ensemble: bool = True  # false is ablation III

    critic_channels: PositiveInt = 64
    view_size: Annotated[int, Field(ge=16)] = Field(PanoI2IShape.view_size, validate_default=True)
    views: PositiveInt = 1  # that the critic sees of each panorama
    max_pitch: Annotated[float, Field(ge=0, le=90)] = 90  # of those views, up or down
    distortion_free_weight: Annotated[float, Field(ge=0, le=1)] = 0.8  # 0 is ablation II
    r1_weight: NonNegativeFloat = 1.0
    r1_every: PositiveInt = 1  # steps; the weight is multiplied by it

    content_weight: NonNegativeFloat = 15.0
    content_patches: Annotated[int, Field(ge=2)] = 256
    content_window: Annotated[int, Field(ge=2)] = 32
    temperature: PositiveFloat = 0.07
    style_weight: NonNegativeFloat = 1.0
    photo_weight: NonNegativeFloat = 1.0  # L1 of a photo's reconstruction, in stage II
    panorama_weight: NonNegativeFloat = 0.0  # L1 of a panorama's, in stage I

    @field_validator("heads")
    @classmethod
    def _share_the_width(cls, heads: int, known: ValidationInfo) -> int:
        if known.data.get("token_width", 0) % heads:
            raise ValueError("must divide token_width")
        return heads

    @field_validator("view_size")
    @classmethod
    def _fits(cls, size: int, known: ValidationInfo) -> int:
        token = CONTENT_STRIDE * known.data.get("patch", 1)
        if size % token or not 2 * token <= size <= known.data.get("width", 2 * size) // 2:
            raise ValueError(f"must be a multiple of {token}, from {2 * token} to half the width")
        return size

    @property
    def shape(self) -> PanoI2IShape:
        return PanoI2IShape(**{field.name: getattr(self, field.name) for field in fields(PanoI2IShape)})
