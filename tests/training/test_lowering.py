import numpy as np
import onnx
import torch
import torch.nn.functional as F

from panokit.models.info import GRAPH_FILE, ModelInfo
from panokit.models.model import Model
from panokit.nn.layers import blur_sphere, upsample_sphere
from panokit.training.export import export_network


class Operations(torch.nn.Module):
    def forward(self, picture):
        return (
            *(upsample_sphere(picture, factor) for factor in (2, 3, 64)),
            blur_sphere(picture, 4),
            blur_sphere(picture[..., :1, :], 1),
            F.avg_pool2d(picture, (2, 3)),
            *(reduce(picture, 1, True) for reduce in (torch.mean, torch.sum, torch.amax, torch.amin)),
            picture.square(),
            F.avg_pool2d(picture, 5),  # the last two have no quicker form
            picture.mean(2, keepdim=True) ** 3,
        )


def test_a_lowered_graph_gives_what_pytorch_gives(tmp_path):
    picture = torch.rand(1, 3, 12, 24, generator=torch.Generator().manual_seed(0))
    expected = Operations()(picture)
    export_network(
        Operations(), {"picture": picture}, tuple(f"out{n}" for n in range(len(expected))), tmp_path
    )
    ModelInfo("picture", 24, "").save(tmp_path)
    for found, wanted in zip(Model(tmp_path).run(picture[0].movedim(0, -1).numpy()), expected, strict=True):
        np.testing.assert_allclose(found, wanted[0], atol=1e-5)
    operations = [node.op_type for node in onnx.load(tmp_path / GRAPH_FILE).graph.node]
    assert [operations.count(slow) for slow in ("Resize", "AveragePool", "ReduceMean", "Pow")] == [0, 1, 1, 1]
