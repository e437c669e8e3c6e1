"""The compact style network. It relights pixels, out = in * gain + light, and so can't move an edge."""

from torch import Tensor, nn

from panokit.nn.compact.effects import Effects
from panokit.nn.compact.looks import CODE_SIZE
from panokit.nn.compact.painter import Painter
from panokit.nn.compact.reader import READER_WIDTH, Reading, SceneReader
from panokit.nn.compact.scene import Scene, take_apart
from panokit.nn.trunk import check_panoramas


class Restyler(nn.Module):
    """(B, 3, 512, 1024) panoramas and (B, CODE_SIZE) codes to gain and light of that size."""

    def __init__(self, effects: Effects) -> None:
        super().__init__()
        self.reader = SceneReader().requires_grad_(False).eval()
        self.painter = Painter(effects)

    def forward(self, picture: Tensor, code: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Without codes, the typical look."""
        check_panoramas(picture, READER_WIDTH)
        code = picture.new_zeros(len(picture), CODE_SIZE) if code is None else code
        result, gain = self.painter(self.scene(picture, self.reader.read(picture)), code)
        return gain, result - picture * gain

    def scene(self, picture: Tensor, reading: Reading) -> Scene:
        return take_apart(picture, reading, self.painter.effects.shadow_removal)

    def encode(self, photo: Tensor) -> Tensor:
        """(B, 3, H, W) photos to the codes of their looks."""
        return self.painter.looks.encode(photo)
