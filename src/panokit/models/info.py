"""model.json: what a model folder says about itself."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from operator import index
from pathlib import Path
from typing import Literal

from panokit.errors import PanokitError

FORMAT_VERSION = 1
MAX_WIDTH = 8192
PHOTO_SIZE = 128  # of the square that a style's encoder sees
SHIPPED = Path(__file__).parent / "shipped"
SHARED_NAME = re.compile(r"[a-z]+-[0-9a-f]{8}\.safetensors")
INFO_FILE = "model.json"
GRAPH_FILE = "model.onnx"
ENCODER_FILE = "encoder.onnx"
WEIGHTS_FILE = "weights.safetensors"
SETTINGS_FILE = "settings.toml"
CARD_FILE = "card.md"

Kind = Literal["up", "grid", "directions", "gain-light", "picture", "scene"]
Purpose = Literal["leveller", "style", "scene reader"]
PURPOSES: dict[Kind, Purpose] = {
    "up": "leveller",
    "grid": "leveller",
    "directions": "leveller",
    "gain-light": "style",
    "picture": "style",
    "scene": "scene reader",
}


@dataclass(frozen=True)
class ModelInfo:
    kind: Kind  # what the network returns
    width: int  # of the small copy that it sees
    terms: str
    non_commercial: bool = False
    code_size: int = 0  # length of a style's random code
    uncertainty_scale: float = 1.0  # from a leveller's expected error to the one that covers nine in ten
    streaks: float = 0.0  # how heavily a style's rain falls, from 0 to 1
    shared: Sequence[str] = ()  # further files of weights, which other models may have too

    def __post_init__(self) -> None:
        if not (0 < index(self.width) <= MAX_WIDTH and 0 <= index(self.code_size) <= MAX_WIDTH):
            raise ValueError("a size is out of range")
        if not self.uncertainty_scale > 0:
            raise ValueError("the uncertainty scale must be positive")
        if not 0 <= self.streaks <= 1:
            raise ValueError("streaks is from 0 to 1")
        if not all(map(SHARED_NAME.fullmatch, self.shared)):
            raise ValueError("a shared file has a strange name")

    def weight_files(self, folder: Path) -> dict[str, Path]:
        """By name. The shipped models keep one copy of their shared files, beside their folders."""
        files = {name: folder / name for name in (WEIGHTS_FILE, *self.shared)}
        return files | {name: SHIPPED / name for name in self.shared if not files[name].exists()}

    def save(self, folder: Path) -> None:
        text = json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=2)
        (folder / INFO_FILE).write_text(text + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "ModelInfo":
        try:
            fields = json.loads((folder / INFO_FILE).read_bytes())
            version = fields.pop("format_version")
            info = None if version > FORMAT_VERSION else cls(**fields)
        except OSError as error:
            raise PanokitError(f"{folder}: not a model folder ({INFO_FILE}: {error.strerror})") from error
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise PanokitError(f"{folder}: {INFO_FILE} is damaged ({error})") from error
        if info is None or str(info.kind) not in PURPOSES:
            raise PanokitError(f"{folder}: made by a newer panokit; upgrade to open it")
        return info
