"""A model folder's weights, in a PyTorch module."""

from pathlib import Path

import safetensors.torch
from torch import nn

from panokit.errors import PanokitError
from panokit.media.atomic import PathLike
from panokit.models.info import ModelInfo


def load_weights(network: nn.Module, folder: PathLike) -> None:
    """Fill a network of the shape that the model folder was trained with."""
    folder = Path(folder)
    files = {
        name.rpartition("-")[0]: path for name, path in ModelInfo.load(folder).weight_files(folder).items()
    }
    try:
        network.load_state_dict(
            {
                prefix + name: value
                for prefix, part in shared_parts(network)
                for name, value in safetensors.torch.load_file(files[part]).items()
            }
        )
    except (KeyError, RuntimeError, OSError, safetensors.SafetensorError) as error:
        raise PanokitError(f"{folder}: holds no weights that fit a {type(network).__name__}") from error


def shared_parts(network: nn.Module) -> list[tuple[str, str]]:
    """The prefix and name of each module with a file of its own, inner ones first, and then of the rest."""
    shared = [(path, module) for path, module in network.named_modules() if hasattr(module, "shared_as")]
    return [(path and f"{path}.", str(module.shared_as)) for path, module in reversed(shared)] + [("", "")]
