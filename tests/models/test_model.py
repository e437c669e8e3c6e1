import json
import os
import shutil
import subprocess
import sys

import pytest

from panokit.errors import PanokitError
from panokit.models.info import SHIPPED, ModelInfo
from panokit.models.model import load_model


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED / "leveller", tmp_path / "copy")


def test_a_copied_folder_opens(folder):
    assert load_model(folder, "leveller").info == load_model("leveller", "leveller").info


@pytest.mark.parametrize("name", ["model.json", "model.onnx", "weights.safetensors"])
@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(b"[1]")])
def test_damage_gets_one_line(folder, name, damage):
    damage(folder / name)
    with pytest.raises(PanokitError, match=r"\A[^\n]*copy: [^\n]*\Z"):
        load_model(folder, "leveller")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2}, "newer"),
        ({"width": "wide"}, "damaged"),
        ({"shared": ["../trunk-00000000.safetensors"]}, "damaged"),
        ({"shared": ["trunk-00000000.safetensors"]}, "can't be loaded"),
        ({"kind": "gain-light"}, "not a leveller"),
    ],
)
def test_what_the_folder_says_is_checked(folder, change, cause):
    (folder / "model.json").write_text(json.dumps(json.loads((folder / "model.json").read_text()) | change))
    with pytest.raises(PanokitError, match=cause):
        load_model(folder, "leveller")


def test_the_shipped_models_share_their_files_and_leave_none_unused():
    used = [name for file in SHIPPED.glob("*/model.json") for name in ModelInfo.load(file.parent).shared]
    assert set(used) == {file.name for file in SHIPPED.glob("*.safetensors")}
    assert sorted(name.partition("-")[0] for name in set(used)) == ["reader", "trunk"]


def test_a_folder_of_links_opens(folder):
    (folder / "weights.safetensors").unlink()
    (folder / "weights.safetensors").symlink_to(SHIPPED / "leveller" / "weights.safetensors")
    assert load_model(folder, "leveller").info.kind == "up"


def test_weights_outside_the_folder_are_not_read(folder):
    shutil.move(folder / "weights.safetensors", folder.parent / "hts.safetensors_")
    graph = (folder / "model.onnx").read_bytes()
    (folder / "model.onnx").write_bytes(graph.replace(b"weights.safetensors", b"../hts.safetensors_"))
    with pytest.raises(PanokitError):
        load_model(folder, "leveller")


def test_onnx_runtime_is_told_not_to_report_before_it_loads(tmp_path):
    script = """if True:
        import os, sys
        os.environ.pop("ORT_DISABLE_TELEMETRY", None)
        import panokit
        assert "onnxruntime" not in sys.modules and os.environ["ORT_DISABLE_TELEMETRY"] == "1"
        from panokit.models.model import load_model
        load_model("leveller", "leveller")
    """
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=os.environ | home, check=True)
    assert not list(tmp_path.iterdir())  # where its device identifier and its queue of events would be


FORKING = """import os, signal, sys, cv2, numpy
from panokit.models.model import load_model
def up():
    return load_model("leveller", "leveller").run(numpy.zeros((126, 252, 3), "f4"))[0].tolist()
cv2.setNumThreads(2)
expected = up()
if not os.fork():
    signal.alarm(30)
    sys.exit(up() != expected)
sys.exit(os.wait()[1] != 0)"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_runs_a_model_and_ends():
    assert subprocess.run([sys.executable, "-c", FORKING]).returncode == 0
