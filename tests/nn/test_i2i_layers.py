import math

import cv2
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torchvision.ops import deform_conv2d

from panokit import nn

close = torch.testing.assert_close


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def papers_offsets(height, kernel):
    """(2 kernel², H) rows and columns in turn, by equations 1, 15 and 16, whose X is forward."""
    spacing, reach = math.tan(math.pi / height), range(-(kernel // 2), kernel // 2 + 1)
    offsets = np.empty((kernel, kernel, 2, height))
    for row in range(height):
        latitude = math.pi / 2 - (row + 0.5) * math.pi / height
        cos, sin = math.cos(latitude), math.sin(latitude)
        rotation = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
        for i, down in enumerate(reach):
            for j, right in enumerate(reach):
                x, y, z = rotation @ (1, right * spacing, -down * spacing)
                polar = math.acos(z / math.hypot(x, y, z))
                place = (polar * height / math.pi - 0.5 - row, math.atan2(y, x) * height / math.pi)
                offsets[i, j, :, row] = place[0] - down, place[1] - right
    return torch.tensor(offsets).flatten(0, 2)


@pytest.mark.parametrize("kernel", [3, 7])
def test_tangent_convolution_is_torchvisions_deformable_one(kernel):
    layer, pictures = nn.TangentConv2d(3, 5, kernel), torch.rand(2, 3, 16, 32, requires_grad=True)
    over_the_poles = pictures.double().flip(2).roll(16, 3)
    tiled = torch.cat([over_the_poles, pictures.double(), over_the_poles], 2).repeat(1, 1, 1, 3)
    offsets = papers_offsets(16, kernel).repeat(1, 3)[None, :, :, None].expand(2, -1, -1, 96)
    expected = deform_conv2d(tiled, offsets, layer.weight.double(), layer.bias.double(), padding=kernel // 2)
    results = [layer(pictures), expected[..., 16:32, 32:64].float()]
    close(*results, atol=1e-4, rtol=0)
    close(*(torch.autograd.grad(result.square().sum(), pictures) for result in results), atol=1e-3, rtol=0)


def test_pinhole_pictures_get_zero_offsets():
    layer, pictures = nn.TangentConv2d(3, 5, 7), torch.rand(2, 3, 9, 12)
    padded = F.pad(pictures, (3,) * 4, "reflect")
    close(layer(pictures, False), deform_conv2d(padded, torch.zeros(2, 98, 9, 12), layer.weight, layer.bias))


def test_embeddings_are_sines_and_cosines_of_a_tokens_centre():
    def waves(*angles):
        return [wave(k * angle) for angle in angles for wave in (math.sin, math.cos) for k in (1, 2, 3)]

    centres = [((col + 0.5) / 8, (row + 0.5) / 4) for row in range(4) for col in range(8)]
    planar = [waves(x * math.pi, y * math.pi) for x, y in centres]
    spherical = [waves((2 * x - 1) * math.pi, (0.5 - y) * math.pi) for x, y in centres]
    close(nn.planar_embedding(4, 8, 12), torch.tensor(planar))
    close(nn.spherical_embedding(4, 8, 12), torch.tensor(spherical))
    close(
        nn.spherical_embedding(4, 8, 12, 3), torch.tensor(spherical).view(4, 8, 12).roll(3, 1).flatten(0, 1)
    )


def test_adain_block_is_pytorchs_attention_between_instance_norms():
    block, tokens = nn.AdaINBlock(8, 2), torch.randn(2, 6, 8)
    scale, shift = torch.randn(2, 2, 8)
    attention = torch.nn.MultiheadAttention(8, 2, batch_first=True)
    attention.in_proj_weight, attention.in_proj_bias = block.project.weight, block.project.bias
    attention.out_proj = block.join

    def styled(values):
        return F.instance_norm(values.mT).mT * scale[:, None] + shift[:, None]

    close(nn.adain(tokens, scale, shift), styled(tokens))
    middle = tokens + attention(*[styled(tokens)] * 3)[0]
    close(block(tokens, scale, shift), middle + block.feed_forward(styled(middle)))


def test_the_transformer_follows_a_roll_that_it_is_told_of():
    transformer = nn.StyleTransformer(4, 3, 16, 2, 2, patch=1)
    content, code = torch.randn(1, 4, 4, 8), torch.randn(1, 3)
    expected = transformer(content, code).roll(3, -1)
    close(transformer(content.roll(3, -1), code, roll=3), expected)
    assert (transformer(content.roll(3, -1), code) - expected).abs().max() > 0.01
    assert (transformer(content, -code).roll(3, -1) - expected).abs().max() > 0.001


def blurred(features):
    planes = features.detach().flatten(0, 1).numpy()
    smooth = np.array(
        [cv2.GaussianBlur(plane, (3, 3), 0, borderType=cv2.BORDER_REPLICATE) for plane in planes]
    )
    return torch.tensor(smooth).view_as(features)[..., ::2, ::2]


def test_encoders_follow_table_4():
    content, style, pictures = nn.ContentEncoder(2, 3), nn.StyleEncoder(2, 3, 5), torch.rand(2, 3, 8, 16)
    for stages, norm in ((content, F.instance_norm), (style.stages, torch.clone)):
        expected = [norm(stages.first(2 * pictures - 1)).relu()]
        for convolution in stages.later:
            expected.append(blurred(norm(convolution(expected[-1])).relu()))
        close(stages(pictures), expected, atol=1e-4, rtol=0)
    close(style(pictures), style.to_code(F.adaptive_avg_pool2d(expected[-1], 1).flatten(1)))


def test_the_generator_follows_table_4():
    generator, content = nn.PictureGenerator(2, 7), torch.randn(2, 8, 2, 4)
    features = content
    for stage in generator.stages:
        features = stage[1](F.interpolate(features, scale_factor=2, mode="bilinear"))
        features = F.layer_norm(features, features.shape[1:]).relu()
    colours = F.conv2d(F.pad(features, (3,) * 4, "reflect"), *generator.to_colours.parameters()).tanh()
    close(2 * generator(content) - 1, colours)


def test_halving_block_is_stargans():
    block, features = nn.HalvingBlock(2, 4), torch.randn(2, 2, 8, 8)
    residual = block.second(F.leaky_relu(F.avg_pool2d(block.first(F.leaky_relu(features, 0.2)), 2), 0.2))
    close(block(features), (F.avg_pool2d(block.shortcut(features), 2) + residual) / 2**0.5)


def test_the_papers_sizes():
    with torch.device("meta"):
        network, critic = nn.PanoI2I(nn.PanoI2IShape()), nn.ResidualDiscriminator()
        stages = network.content_encoder(torch.empty(1, 3, 256, 512), False)
        assert [stage.shape[1:] for stage in stages] == [(64, 256, 512), (128, 128, 256), (256, 64, 128)]
        assert network.transformer.to_tokens(stages[-1]).shape == (1, 1024, 8, 16)
        assert critic.layers(torch.empty(1, 3, 256, 512)).shape == (1, 1, 1, 5)
    widths = [block.second.out_channels for block in critic.modules() if isinstance(block, nn.HalvingBlock)]
    assert widths == [128, 256, 512, 512, 512, 512]


def test_adversarial_losses():
    logits = torch.randn(5)
    close(nn.logistic_loss(logits, real=True), -logits.sigmoid().log().mean())
    close(nn.logistic_loss(logits, real=False), -(1 - logits.sigmoid()).log().mean())
    slope, pictures = torch.randn(3, 4, 4), torch.rand(2, 3, 4, 4, requires_grad=True)
    close(nn.r1_penalty(((2 * pictures - 1) * slope).sum((1, 2, 3)), pictures), slope.square().sum() / 2)


def test_correlation_maps_are_cosines_with_the_neighbours():
    features, places = torch.randn(2, 5, 4, 8), torch.tensor([0, 13, 31])
    centred = features.double() - features.double().mean((2, 3), keepdim=True)
    for place, found in zip(places, nn.correlation_maps(features, places, 3).unbind(1), strict=True):
        row, col = divmod(int(place), 8)
        around = [(min(max(row + i, 0), 3), (col + j) % 8) for i in (-1, 0, 1) for j in (-1, 0, 1)]
        cosines = torch.stack(
            [F.cosine_similarity(centred[..., row, col], centred[..., i, j]) for i, j in around], 1
        )
        close(found, F.normalize(cosines).float())


def test_patch_nce_is_equation_8():
    queries, source, augmented = F.normalize(torch.randn(3, 1, 6, 4, dtype=torch.float64), dim=-1)
    total = 0
    for place, query in enumerate(queries[0]):
        negatives = [(source, augmented)[other % 2][0, other] for other in range(6) if other != place]
        scores = [math.exp(query @ key / 0.07) for key in (source[0, place], *negatives)]
        total -= math.log(scores[0] / sum(scores))
    assert nn.patch_nce(queries, source, augmented, 0.07).item() == pytest.approx(total / 6)


def test_content_loss_minds_structure_and_not_exposure():
    source = [torch.randn(1, 4, 16, 32)]
    results = (source[0], 0.2 * source[0] + 1, source[0].roll(5, -1))
    same, dimmed, moved = (nn.content_loss([result], source, source, 512, 5).item() for result in results)
    assert dimmed == pytest.approx(same, abs=0.01) and moved > same + 3


def test_the_ensemble_is_the_mean_of_two_headings():
    shape = nn.PanoI2IShape(channels=2, kernel=3, token_width=8, blocks=1, patch=2, view_size=16)
    network, picture, code = nn.PanoI2I(shape), torch.rand(1, 3, 32, 64), torch.randn(1, 8)
    content = network.content(picture)[-1]
    # 108° is 2.4 of the 8 tokens.
    rolled = network.paint(network.content(picture.roll(16, -1))[-1], code, 2).roll(-16, -1)
    close(network.translate(picture, content, code, 108), (network.paint(content, code) + rolled) / 2)
    codes = network.encode(torch.rand(2, 3, 128, 128) * torch.tensor([0.2, 1])[:, None, None, None])
    assert codes.shape == (2, 8) and not torch.allclose(*codes)
