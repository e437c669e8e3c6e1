"""PyTorch layers, networks and losses for panoramas. Pictures are (B, C, H, W), RGB in 0..1."""

from panokit.errors import missing_extra

try:
    import timm  # noqa: F401 - it needs PyTorch, and so stands for both
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(str(missing_extra("train", error.name)), name=error.name) from None

from panokit.nn.compact.critic import ViewCritic
from panokit.nn.compact.restyler import Restyler
from panokit.nn.direct import DirectUpright
from panokit.nn.i2i.coders import ContentEncoder, PictureGenerator, StyleEncoder, blur_downsample
from panokit.nn.i2i.content_loss import content_loss, correlation_maps, patch_nce
from panokit.nn.i2i.discriminator import HalvingBlock, ResidualDiscriminator, logistic_loss, r1_penalty
from panokit.nn.i2i.embeddings import planar_embedding, spherical_embedding
from panokit.nn.i2i.network import PanoI2I, PanoI2IShape
from panokit.nn.i2i.tangent import TangentConv2d, tangent_offsets, tangent_patches
from panokit.nn.i2i.transformer import AdaINBlock, StyleTransformer, adain
from panokit.nn.layers import WrappedConv2d, pad_sphere, upsample_sphere
from panokit.nn.leveller import Leveller
from panokit.nn.projections import cubemap, from_cubemap, rotate, view
from panokit.nn.resample import pinhole_view, sample_sphere, turn
from panokit.nn.trained import load_leveller, load_style
from panokit.nn.transforms import RandomRotate, RandomView
from panokit.nn.weights import load_weights

__all__ = [
    "AdaINBlock",
    "ContentEncoder",
    "DirectUpright",
    "HalvingBlock",
    "Leveller",
    "PanoI2I",
    "PanoI2IShape",
    "PictureGenerator",
    "RandomRotate",
    "RandomView",
    "ResidualDiscriminator",
    "Restyler",
    "StyleEncoder",
    "StyleTransformer",
    "TangentConv2d",
    "ViewCritic",
    "WrappedConv2d",
    "adain",
    "blur_downsample",
    "content_loss",
    "correlation_maps",
    "cubemap",
    "from_cubemap",
    "load_leveller",
    "load_style",
    "load_weights",
    "logistic_loss",
    "pad_sphere",
    "patch_nce",
    "pinhole_view",
    "planar_embedding",
    "r1_penalty",
    "rotate",
    "sample_sphere",
    "spherical_embedding",
    "tangent_offsets",
    "tangent_patches",
    "turn",
    "upsample_sphere",
    "view",
]
