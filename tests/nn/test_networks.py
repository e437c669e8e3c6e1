import numpy as np
import pytest
import torch

import panokit
from panokit import nn
from panokit.models.model import load_model
from panokit.nn.resample import panorama_grid, transformed
from panokit.sphere.pixels import small_copy
from panokit.sphere.resample import pinhole_view
from panokit.sphere.rotations import rotation_matrix
from panokit.training.export import load_weights

POSE = rotation_matrix(20, 50, -30)


def batch(*arrays):
    return torch.tensor(np.array(arrays), dtype=torch.float32)


def pictures(pixels):
    return batch(pixels).permute(0, 3, 1, 2)


def test_tensors_and_arrays_are_resampled_alike():
    pixels = np.random.default_rng(0).random((32, 64, 3), np.float32)
    turned = nn.turn(pictures(pixels), batch(POSE))
    assert torch.allclose(turned, pictures(panokit.rotate(pixels, 20, 50, -30, "linear")), atol=0.01)
    view = nn.pinhole_view(pictures(pixels), batch(POSE), batch(100), 24)
    assert torch.allclose(view, pictures(pinhole_view(pixels, POSE, 100, (24, 24), "linear")), atol=0.01)


def test_sampling_has_the_right_gradients():
    torch.manual_seed(0)
    inputs = [
        torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in ((1, 1, 4, 8), (1, 3, 3, 3))
    ]
    assert torch.autograd.gradcheck(nn.sample_sphere, inputs)


def test_onnx_and_pytorch_agree_on_the_shipped_leveller(panoramas):
    model, network = load_model("leveller", "leveller"), nn.Leveller().eval()
    load_weights(network, model.folder)
    small = small_copy(panokit.rotate(panoramas["room"], pitch=20), model.info.width)
    with torch.no_grad():
        for ours, theirs in zip(network(pictures(small)), model.run(small), strict=True):
            assert ours[0].numpy() == pytest.approx(theirs, rel=1e-3, abs=1e-4)
        up, turned_up = (
            network(pictures(small).roll(shift, -1))[0][0] for shift in (0, -model.info.width // 4)
        )
    assert rotation_matrix(90) @ turned_up.numpy() == pytest.approx(up.numpy(), abs=1e-4)


def test_onnx_and_pytorch_agree_on_the_shipped_style(panoramas):
    model, network = load_model("night", "style"), nn.Restyler(384).eval()
    load_weights(network, model.folder)
    small, code = small_copy(panoramas["city"], model.info.width), np.linspace(-1, 1, 9, dtype=np.float32)
    with torch.no_grad():
        for ours, theirs in zip(
            network(pictures(small), batch(code)), model.run(small, code=code), strict=True
        ):
            assert np.abs(ours[0].numpy() - theirs).max() < 2e-3


def test_the_direct_network_has_the_papers_size():
    network = nn.DirectUpright().eval()
    assert sum(weight.numel() for weight in network.parameters()) == 6_929_714
    with torch.no_grad():
        features = network.encoder(torch.rand(1, 3, 256, 512))
        assert features.shape == (1, 512, 16, 32)
        assert network.decoder(network.fusion(features)).shape == (1, 2, 256, 512)


@pytest.mark.parametrize("field", ["grid", "directions"])
def test_the_true_field_restores_the_level_picture(panoramas, field):
    network, level = nn.DirectUpright(128, 2, field=field), pictures(small_copy(panoramas["room"], 256))
    truth = network.field_of(transformed(panorama_grid(256, 128), batch(POSE.T)))
    assert (network.warp(nn.turn(level, batch(POSE)), truth) - level).abs().mean() < 0.015
