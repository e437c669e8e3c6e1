"""What the loop needs to know about a kind of model."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from torch import Tensor, nn

from panokit.evaluation.collection import Entry
from panokit.models.info import ModelInfo
from panokit.training.settings import Settings

Update = tuple[str, dict[str, Tensor]]  # an optimizer's name, and the terms of the loss that it lowers
Part = Callable[[Sequence[Any]], Sequence[Any]]  # from all of some items to those of this process
FREE_ON_RESUME = {"steps", "minutes", "device", "precision", "checkpoint_every"}


class Task(nn.Module, ABC):
    network: nn.Module  # what is exported
    output_names: tuple[str, ...]
    summary: str  # for the card
    backbone: str  # timm's name of the pretrained network that it builds on
    settings: Settings
    entries: list[Entry]  # every picture that is learnt from, for the credits
    preparation = ""  # what `prepare` does, for someone who waits for it
    autocast: Callable[[], AbstractContextManager[Any]] = nullcontext  # for networks; geometry needs float32
    progress = 0.0  # the share of the run that was done before this step, by steps or by minutes

    def prepare(self, own: Part) -> None:
        """Slow work that only the steps need, shared out by `own`. The time budget doesn't count it."""

    @abstractmethod
    def optimizers(self) -> dict[str, torch.optim.Optimizer]: ...

    @abstractmethod
    def updates(self, rng: np.random.Generator) -> Iterator[Update]:
        """One step. Each update is applied before the next is asked for."""

    @abstractmethod
    def review(self, network: nn.Module) -> tuple[dict[str, float], np.ndarray]:
        """Validation figures and a sheet of sample pictures."""

    @abstractmethod
    def describe(self, terms: str, non_commercial: bool) -> ModelInfo: ...

    @abstractmethod
    def assess(self, folder: Path) -> str:
        """Measure the exported model, calibrate it if need be, and return the figures for its card."""

    @property
    def rate_factor(self) -> float:
        """On the learning rate that the schedule gives."""
        return 1.0

    @property
    def other_sources(self) -> str:
        """For the card: what the model learnt from besides `entries`."""
        if not self.settings.pretrained:
            return "No pretrained weights were used."
        licence = timm.get_pretrained_cfg_value(self.backbone, "license") or "see its own card"
        return f"The pretrained backbone is timm's `{self.backbone}` (licence: {licence})."

    @property
    def fingerprint(self) -> dict[str, Any]:
        """What must be the same for a run to resume."""
        names = "\n".join(entry.path.name for entry in self.entries).encode(errors="replace")
        return self.settings.model_dump(exclude=FREE_ON_RESUME) | {"data": hashlib.sha256(names).hexdigest()}

    def adam(self, module: nn.Module, weight_decay: float = 0.0, **options: Any) -> torch.optim.Optimizer:
        weights = [weight for weight in module.parameters() if weight.requires_grad]
        rate = self.settings.learning_rate
        return torch.optim.AdamW(weights, rate, weight_decay=weight_decay, fused=True, **options)

    def tensor(self, values: Any) -> Tensor:
        device = next(self.network.parameters()).device
        return torch.as_tensor(np.asarray(values), device=device).float()

    def batch(self, pictures: Sequence[np.ndarray]) -> Tensor:
        """(H, W, 3) uint8 pictures as one (B, 3, H, W) tensor in 0..1."""
        return self.tensor(pictures).permute(0, 3, 1, 2) / 255


def contact_sheet(*columns: Tensor) -> np.ndarray:
    """(B, 3, H, W) batches side by side, as one uint8 picture."""
    rows = torch.cat(columns, -1).clamp(0, 1).permute(0, 2, 3, 1).flatten(0, 1)
    return (rows * 255).round().byte().cpu().numpy()
