"""model.json: what a model folder says about itself."""

import json
from dataclasses import asdict, dataclass
from operator import index
from pathlib import Path
from typing import Literal

from panokit.errors import PanokitError

FORMAT_VERSION = 1
MAX_WIDTH = 8192
INFO_FILE = "model.json"
GRAPH_FILE = "model.onnx"
WEIGHTS_FILE = "weights.safetensors"
SETTINGS_FILE = "settings.toml"
CARD_FILE = "card.md"

Kind = Literal["up", "grid", "directions", "gain-light", "picture"]
Purpose = Literal["leveller", "style"]
PURPOSES: dict[Kind, Purpose] = {
    "up": "leveller",
    "grid": "leveller",
    "directions": "leveller",
    "gain-light": "style",
    "picture": "style",
}


@dataclass(frozen=True)
class ModelInfo:
    kind: Kind  # what the network returns
    width: int  # of the small copy that it sees
    terms: str
    non_commercial: bool = False
    code_size: int = 0  # length of a style's random code
    uncertainty_scale: float = 1.0  # from a leveller's expected error to the one that covers nine in ten

    def __post_init__(self) -> None:
        if not (0 < index(self.width) <= MAX_WIDTH and 0 <= index(self.code_size) <= MAX_WIDTH):
            raise ValueError("a size is out of range")
        if not self.uncertainty_scale > 0:
            raise ValueError("the uncertainty scale must be positive")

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
