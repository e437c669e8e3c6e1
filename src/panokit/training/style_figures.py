"""What a style of any kind does to brightness and structure, for the logs and for its card."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torchmetrics.functional.image import structural_similarity_index_measure

from panokit.evaluation.style_data import PAPER_WIDTH
from panokit.models.model import load_model
from panokit.sphere.pixels import small_copy
from panokit.style.lighting import find_lighting, relight


def style_figures(day: Tensor, restyled: Tensor) -> dict[str, float]:
    ssim = structural_similarity_index_measure(restyled, day, data_range=1.0)
    assert isinstance(ssim, Tensor)
    return {"brightness": (restyled.mean() / day.mean()).item(), "ssim": ssim.item()}


def measure_style(folder: Path, days: list[np.ndarray], held_apart: bool) -> str:
    """The card's figures for an exported style."""
    model, width = load_model(folder, "style"), min(days[0].shape[1], PAPER_WIDTH)
    restyled = [relight(day, find_lighting(day, model, seed=0)) for day in days]
    before, after = (
        torch.from_numpy(np.stack([small_copy(picture, width) for picture in pictures])).permute(0, 3, 1, 2)
        for pictures in (days, restyled)
    )
    figures = style_figures(before, after)
    return (
        f"On {len(days)} {'held-out' if held_apart else 'training'} panoramas, "
        f"at {width // 2}x{width} and seed 0:\n\n"
        f"- Brightness, as a share of the original's: {figures['brightness']:.2f}\n"
        f"- SSIM with the original: {figures['ssim']:.2f}\n"
    )
