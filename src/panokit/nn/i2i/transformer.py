"""The transformer that mixes a style into content."""

from itertools import pairwise

from torch import Tensor, nn

from panokit.nn.i2i.embeddings import planar_embedding, spherical_embedding

STYLE_MLP_WIDTH = 256
FEED_FORWARD_FACTOR = 4


def adain(tokens: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    """(B, N, C) tokens with each channel's mean set to (B, C) `shift` and its deviation to `scale`."""
    centred = tokens - tokens.mean(1, keepdim=True)
    return (
        centred * (scale[:, None] * (centred.square().mean(1, keepdim=True) + 1e-5).rsqrt()) + shift[:, None]
    )


class AdaINBlock(nn.Module):
    """Self-attention and a feed-forward layer on (B, N, width) tokens, each after AdaIN."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project, self.join = nn.Linear(width, 3 * width), nn.Linear(width, width)
        hidden = FEED_FORWARD_FACTOR * width
        self.feed_forward = nn.Sequential(nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width))

    def forward(self, tokens: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
        projected = self.project(adain(tokens, scale, shift)).unflatten(2, (3, self.heads, -1))
        queries, keys, values = projected.permute(2, 0, 3, 1, 4).unbind()
        # For so few tokens, this trains faster on a CPU than the fused kernel.
        attended = (queries * keys.shape[-1] ** -0.5 @ keys.mT).softmax(-1) @ values
        tokens = tokens + self.join(attended.transpose(1, 2).flatten(2))
        return tokens + self.feed_forward(adain(tokens, scale, shift))


class StyleTransformer(nn.Module):
    """(B, channels, h, w) content and (B, code_size) codes to new content. `patch` is a power of two."""

    def __init__(
        self, channels: int, code_size: int, width: int, blocks: int, heads: int, patch: int
    ) -> None:
        super().__init__()
        widths = [channels] + [min(channels << level, width) for level in range(1, patch.bit_length())]
        self.to_tokens = nn.Sequential(
            *(nn.Sequential(nn.Conv2d(a, b, 3, 2, 1), nn.ReLU(inplace=True)) for a, b in pairwise(widths)),
            nn.Conv2d(widths[-1], width, 1),
        )
        self.style = nn.Sequential(
            nn.Linear(code_size, STYLE_MLP_WIDTH),
            nn.ReLU(),
            nn.Linear(STYLE_MLP_WIDTH, STYLE_MLP_WIDTH),
            nn.ReLU(),
            nn.Linear(STYLE_MLP_WIDTH, 2 * width),
        )
        self.blocks = nn.ModuleList(AdaINBlock(width, heads) for _ in range(blocks))
        self.from_tokens = nn.ConvTranspose2d(width, channels, patch, patch)
        # All cells of a patch start alike, or the tokens' grid shows as stripes.
        self.from_tokens.weight.data[:] = self.from_tokens.weight.data[..., :1, :1].clone()

    def forward(self, content: Tensor, code: Tensor, panoramic: bool = True, roll: int = 0) -> Tensor:
        """`roll` is how many tokens a panorama has been rolled by."""
        grid = self.to_tokens(content)
        width, rows, cols = grid.shape[1:]
        places = (
            spherical_embedding(rows, cols, width, roll) if panoramic else planar_embedding(rows, cols, width)
        )
        tokens = grid.flatten(2).mT + places.to(grid.device)
        scale, shift = self.style(code).chunk(2, 1)
        for block in self.blocks:
            tokens = block(tokens, 1 + scale, shift)
        return self.from_tokens(tokens.unflatten(1, (rows, cols)).permute(0, 3, 1, 2))
