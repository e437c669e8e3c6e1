"""Shipped models and model folders as PyTorch modules, ready to run on any device."""

from pathlib import Path

import safetensors.torch

from panokit.models.info import WEIGHTS_FILE, ModelInfo
from panokit.models.model import ModelName, model_folder
from panokit.nn.compact.effects import Effects
from panokit.nn.compact.restyler import Restyler
from panokit.nn.leveller import Leveller
from panokit.nn.weights import load_weights


def load_leveller(name: ModelName = "leveller") -> Leveller:
    """The network alone: one look at (B, 3, 126, 252) pictures, without the lines that make it exact."""
    folder = model_folder(name, "leveller")
    network = Leveller(width=ModelInfo.load(folder).width)
    load_weights(network, folder)
    return network.eval()


def load_style(name: ModelName = "night") -> Restyler:
    """A compact style."""
    folder = model_folder(name, "style")
    network = Restyler(_effects(folder))
    load_weights(network, folder)
    return network.eval()


def _effects(folder: Path) -> Effects:
    stored = safetensors.torch.load_file(folder / WEIGHTS_FILE).get("painter.stored_effects")
    return Effects() if stored is None else Effects(*stored.tolist())
