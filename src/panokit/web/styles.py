"""The styles on offer. A request picks one by name, and can't name a folder."""

from collections.abc import Sequence
from pathlib import Path

from panokit.errors import PanokitError
from panokit.models.model import load_model, shipped_models
from panokit.web.entry import Look


class Styles:
    def __init__(self, own: Sequence[Path] = ()) -> None:
        self.infos = shipped_models("style")
        self._models = {name: name for name in self.infos}
        for folder in map(Path.resolve, own):
            name = str(folder) if folder.name in self.infos else folder.name
            self.infos[name], self._models[name] = load_model(folder, "style").info, str(folder)

    def located(self, look: Look | None) -> Look | None:
        """With its style as `restyle` takes it."""
        if look and look.style not in self._models:
            offered = ", ".join(self._models)
            raise PanokitError(f"the style {look.style} isn't one of {offered}; add yours with --style")
        return look and look.model_copy(update={"style": self._models[look.style]})
