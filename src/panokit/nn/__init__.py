"""PyTorch layers, networks and losses for panoramas. Pictures are (B, C, H, W), RGB in 0..1."""

from panokit.nn.critic import ViewCritic
from panokit.nn.direct import DirectUpright
from panokit.nn.layers import WrappedConv2d, pad_sphere, upsample_sphere
from panokit.nn.leveller import Leveller
from panokit.nn.resample import pinhole_view, sample_sphere, turn
from panokit.nn.restyler import Restyler

__all__ = [
    "DirectUpright",
    "Leveller",
    "Restyler",
    "ViewCritic",
    "WrappedConv2d",
    "pad_sphere",
    "pinhole_view",
    "sample_sphere",
    "turn",
    "upsample_sphere",
]
