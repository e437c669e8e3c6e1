import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

import panokit
from panokit import nn
from panokit.sphere.projections import panorama_directions
from panokit.sphere.rotations import rotation_matrix

ANGLES = {"yaw": [170.0, -20.0], "pitch": [80.0, -5.0], "roll": [10.0, 45.0]}


@pytest.fixture(scope="module")
def pixels(panoramas):
    return panoramas["city"][::8, ::8].astype(np.float32) / 255


def batch(*arrays):
    return torch.from_numpy(np.stack(arrays)).movedim(-1, -3)


def each_angle():
    return zip(*ANGLES.values(), strict=True)


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
def test_rotate_agrees_with_numpy_for_each_picture(pixels, interpolation):
    expected = batch(*(panokit.rotate(pixels, *angles, interpolation) for angles in each_angle()))
    with torch.autocast("cpu"):
        turned = nn.rotate(batch(pixels, pixels), **ANGLES, interpolation=interpolation)
    assert torch.allclose(turned.clamp(pixels.min(), pixels.max()), expected, atol=2e-3)


def test_views_and_cubes_agree_with_numpy(pixels):
    fovs, pictures = [30.0, 100.0], batch(pixels, pixels)
    views = [
        panokit.view(pixels, *a, fov, (24, 16), "linear") for a, fov in zip(each_angle(), fovs, strict=True)
    ]
    assert torch.allclose(nn.view(pictures, **ANGLES, fov=fovs, size=(24, 16)), batch(*views), atol=2e-3)
    for layout in ("dice", "strip"):
        cube = panokit.cubemap(pixels, 20, layout, "linear")
        assert torch.allclose(nn.cubemap(pictures, 20, layout), batch(cube, cube), atol=2e-3)
        back = batch(panokit.from_cubemap(cube, interpolation="linear"))
        assert torch.allclose(nn.from_cubemap(batch(cube)), back, atol=2e-3)
    faces = nn.cubemap(pictures, 20, yaw=[0, 90])
    assert faces.shape == (2, 6, 3, 20, 20) and torch.allclose(faces[0, 1], faces[1, 0], atol=1e-4)
    assert torch.allclose(nn.from_cubemap(faces[0]), back[0], atol=2e-3)


@pytest.mark.parametrize(
    "project",
    [
        lambda pictures, a: nn.rotate(pictures, *a[:3]),
        lambda pictures, a: nn.view(pictures, *a[:3], a[3] + 60, 2, "cubic"),
        lambda pictures, a: nn.from_cubemap(nn.cubemap(pictures, yaw=a[0], pitch=a[1])),
    ],
)
def test_gradients_reach_pixels_and_angles(project):
    random = torch.Generator().manual_seed(0)
    pictures, angles = (torch.rand(shape, generator=random).double() for shape in ((2, 1, 4, 8), (4, 2)))
    assert torch.autograd.gradcheck(project, (pictures.requires_grad_(), (angles * 40).requires_grad_()))


def test_gradients_at_fixed_angles_are_exact_to_the_second_order():
    def project(pictures):
        return nn.from_cubemap(nn.cubemap(nn.rotate(pictures, **ANGLES)))

    pictures = torch.rand(2, 2, 4, 8, generator=torch.Generator().manual_seed(0)).double().requires_grad_()
    assert torch.autograd.gradcheck(project, pictures, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(project, pictures, fast_mode=True)


def test_a_large_batch_gives_what_its_pictures_give_alone():
    pictures = torch.rand(torch.get_num_threads() + 1, 1, 256, 512)
    yaws = 10.0 * torch.arange(len(pictures))
    alone = [nn.rotate(picture, yaw, 20) for picture, yaw in zip(pictures, yaws, strict=True)]
    assert torch.allclose(nn.rotate(pictures, yaws, 20), torch.stack(alone), atol=1e-3)


def test_an_empty_batch_has_an_empty_gradient():
    pictures = torch.zeros(0, 3, 8, 16, requires_grad=True)
    nn.from_cubemap(nn.cubemap(nn.rotate(pictures, 5))).sum().backward()
    assert pictures.grad.shape == pictures.shape


@pytest.mark.parametrize("autocast", [False, True])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64])
def test_turning_by_matrices_is_exact_in_any_precision(pixels, dtype, autocast):
    poses = torch.tensor(rotation_matrix(170, 80, 10), dtype=torch.float32)[None]
    with torch.autocast("cpu", enabled=autocast):
        turned = nn.turn(batch(pixels).to(dtype), poses)
    assert turned.dtype == dtype
    assert torch.allclose(turned.float(), nn.rotate(batch(pixels), 170, 80, 10), atol=5e-3)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float16, torch.bfloat16, torch.int64, torch.bool])
def test_dtypes_are_kept(pixels, dtype):
    pictures = (batch(pixels) * 200).to(dtype)
    turned = nn.rotate(pictures, 90)
    assert turned.dtype == dtype and torch.allclose(turned.float(), pictures.roll(-32, -1).float(), atol=0.2)


@pytest.mark.parametrize(
    "transform", [nn.RandomRotate(pitch=60, roll=60), nn.RandomView(24, (40, 100), pitch=80)]
)
def test_labels_stay_aligned_in_a_data_loader(transform):
    def octants(picture):
        return 2**40 + ((picture > 0) * torch.tensor([1, 2, 4])[:, None, None]).sum(-3)

    class Rooms(list):
        def __getitems__(self, indices):
            return [transform(*self[index]) for index in indices]

    picture, finer = (batch(panorama_directions(width, width // 2))[0].float() for width in (128, 256))
    torch.manual_seed(0)
    pictures, labels = next(iter(DataLoader(Rooms([(picture, octants(picture))] * 4), 4)))
    assert (octants(pictures) == labels).float().mean() > 0.97 and not torch.equal(labels[0], labels[1])
    angles = transform.draw(2)
    _, fine = transform(picture.expand(2, -1, -1, -1), octants(finer).expand(2, -1, -1), angles=angles)
    assert (octants(transform(finer.expand(2, -1, -1, -1), angles=angles)) == fine).float().mean() > 0.97


def test_bad_input_is_named(pixels):
    with pytest.raises(panokit.PanokitError, match="one for each of 1"):
        nn.rotate(batch(pixels), [1, 2, 3])
    with pytest.raises(panokit.PanokitError, match=r"\(B, C, H, 2H\)"):
        nn.rotate(torch.from_numpy(pixels))
