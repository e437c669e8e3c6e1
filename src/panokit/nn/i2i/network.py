"""The whole translator: both encoders, the transformer, the generator and the rotation ensemble."""

from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor, nn

from panokit.nn.i2i.coders import CONTENT_STRIDE, ContentEncoder, PictureGenerator, StyleEncoder
from panokit.nn.i2i.transformer import StyleTransformer


@dataclass(frozen=True)
class PanoI2IShape:
    """The defaults are the paper's."""

    channels: int = 64  # of the encoders' first stage
    kernel: int = 7  # of the first and last convolutions
    code_size: int = 8
    token_width: int = 1024
    blocks: int = 6
    heads: int = 4
    patch: int = 8  # a token's side, in cells of the content
    view_size: int = 256  # of the pinhole pictures that it learns from
    spherical: bool = True  # tangent convolutions and the spherical embedding, for panoramas
    ensemble: bool = True


class PanoI2I(nn.Module):
    """(B, 3, H, 2H) panoramas and (B, code_size) codes from N(0, 1) to panoramas. H is whole tokens."""

    def __init__(self, shape: PanoI2IShape) -> None:
        super().__init__()
        self.shape = shape
        self.content_encoder = ContentEncoder(shape.channels, shape.kernel)
        self.style_encoder = StyleEncoder(shape.channels, shape.kernel, shape.code_size)
        self.transformer = StyleTransformer(
            4 * shape.channels, shape.code_size, shape.token_width, shape.blocks, shape.heads, shape.patch
        )
        self.generator = PictureGenerator(shape.channels, shape.kernel)
        # With smaller weights the embedding drowns the content, and every picture gets the same code.
        for layer in (*self.transformer.to_tokens.modules(), *self.style_encoder.modules()):
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight)

    def forward(self, picture: Tensor, code: Tensor) -> Tensor:
        return self.translate(picture, self.content(picture)[-1], code, 180)

    def encode(self, photo: Tensor) -> Tensor:
        """(B, 3, H, W) pinhole pictures to the (B, code_size) codes of their looks."""
        size = self.shape.view_size
        return self.style_encoder(F.interpolate(photo, (size, size), mode="bilinear", antialias=True), False)

    def content(self, panoramas: Tensor) -> list[Tensor]:
        return self.content_encoder(panoramas, self.shape.spherical)

    def style(self, panoramas: Tensor) -> Tensor:
        return self.style_encoder(panoramas, self.shape.spherical)

    def paint(self, content: Tensor, code: Tensor, roll: int = 0) -> Tensor:
        """Panoramas from the content of ones that were rolled by `roll` tokens."""
        return self.generator(self.transformer(content, code, self.shape.spherical, roll))

    def translate(self, panoramas: Tensor, content: Tensor, code: Tensor, angle: float) -> Tensor:
        """The mean of the results for panoramas with that content, and for copies rolled by about `angle`."""
        result = self.paint(content, code)
        if not self.shape.ensemble:
            return result
        token = CONTENT_STRIDE * self.shape.patch
        roll = round(angle / 360 * (panoramas.shape[-1] // token))
        rolled = self.paint(self.content(panoramas.roll(roll * token, -1))[-1], code, roll)
        return (result + rolled.roll(-roll * token, -1)) / 2

    def reconstruct(self, photos: Tensor) -> Tensor:
        """Pinhole pictures, made again from their own content and style."""
        content, code = self.content_encoder(photos, False)[-1], self.style_encoder(photos, False)
        return self.generator(self.transformer(content, code, False))
