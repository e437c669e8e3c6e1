import shutil

import numpy as np
import onnxruntime
import pytest

import panokit
from panokit.cli.demo import SAMPLE
from panokit.models import devices
from panokit.models.info import GRAPH_FILE, SHIPPED
from panokit.sphere.rotations import angle_between


@pytest.mark.parametrize("name", ["gpu", "cuda:", "cuda:-1", "CUDA", 0])
def test_a_wrong_name_lists_the_right_ones(name):
    with pytest.raises(panokit.PanokitError, match="cpu, cuda or cuda:N"):
        panokit.use_device(name)


@pytest.mark.parametrize(("providers", "cause"), [([], "onnxruntime-gpu"), ([devices.CUDA], "no such GPU")])
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_missing_gpu_is_an_error_and_not_a_slow_run(monkeypatch, providers, cause):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: providers)
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    with pytest.raises(panokit.PanokitError, match=cause):
        panokit.use_device("cuda:99")
    assert devices.current_device() == "cpu"


def test_the_graphs_that_a_gpu_gets_give_the_same_results(tmp_path):
    for name in ("leveller", "night"):
        graph = shutil.copytree(SHIPPED / name, tmp_path / name) / GRAPH_FILE
        assert devices.INT8_PRODUCT.encode() in graph.read_bytes()
        graph.write_bytes(devices.with_float_products(graph.read_bytes()))
        assert devices.INT8_PRODUCT.encode() not in graph.read_bytes()
    level = panokit.read(SAMPLE).pixels
    tilted = panokit.rotate(level, pitch=12, roll=-7)
    ups = [np.array(panokit.estimate_tilt(tilted, model=m).up) for m in ("leveller", tmp_path / "leveller")]
    assert angle_between(*ups) < 0.1
    nights = [panokit.restyle(level, style).astype(int) for style in ("night", tmp_path / "night")]
    assert np.abs(nights[0] - nights[1]).mean() < 1.5
