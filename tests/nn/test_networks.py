import numpy as np
import pytest
import torch

import panokit
from panokit import nn
from panokit.models.model import load_model
from panokit.nn.resample import panorama_grid, transformed
from panokit.nn.trunk import QuantizedLinear
from panokit.sphere.pixels import small_copy
from panokit.sphere.resample import pinhole_view
from panokit.sphere.rotations import angle_between, rotation_matrix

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
    model = load_model("leveller", "leveller")
    small = small_copy(panokit.rotate(panoramas["room"], pitch=20), model.info.width)
    with torch.no_grad():
        up = nn.load_leveller()(pictures(small))[0][0].numpy()
    assert angle_between(up, model.run(small)[0]) < 1  # only ONNX Runtime rounds the activations to 8 bits
    assert angle_between(up, panokit.Tilt(20, 0).up) < 4


def test_onnx_and_pytorch_agree_on_a_shipped_style(panoramas):
    model, network = load_model("rain", "style"), nn.load_style("rain")
    small, photo = small_copy(panoramas["city"], 1024), small_copy(panoramas["forest"], 128, 128)
    code = model.encode(photo)
    with torch.no_grad():
        assert network.encode(pictures(photo))[0].numpy() == pytest.approx(code, abs=0.01)
        ours = network(pictures(small), batch(code))
    for first, second in zip(ours, model.run(small, code=code), strict=True):
        assert np.abs(first[0].numpy() - second).mean() < 0.01


def test_a_folder_of_another_network_is_named():
    with pytest.raises(panokit.PanokitError, match="fit a Leveller"):
        nn.load_weights(nn.Leveller(), str(load_model("fog", "style").folder))


@pytest.mark.parametrize(("load", "width"), [(nn.load_leveller, 252), (nn.load_style, 1024)])
def test_a_trained_network_refuses_pictures_that_it_would_misread(load, width):
    network = load()
    for wrong in torch.rand(1, 3, 256, 512), torch.zeros(1, 3, width // 2, width, dtype=torch.uint8):
        with pytest.raises(panokit.PanokitError, match=f"{width}. floats in 0..1"):
            network(wrong)


def test_a_quantized_layer_is_close_to_its_original():
    torch.manual_seed(0)
    layer, tokens = torch.nn.Linear(64, 32), torch.randn(5, 64)
    assert torch.allclose(
        QuantizedLinear(layer.weight.detach(), layer.bias)(tokens), layer(tokens), atol=0.02
    )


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
