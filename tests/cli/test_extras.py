import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from panokit.cli.demo import SAMPLE
from panokit.errors import missing_extra

EXTRAS = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"][
    "optional-dependencies"
]
WITHOUT_EXTRAS = """import sys
sys.modules.update(dict.fromkeys(["av", "fastapi", "ray", "torch", "uvicorn", "matplotlib"]))
from panokit.cli import main
main()"""


def base_install(folder, *words):
    command = [sys.executable, "-c", WITHOUT_EXTRAS, *map(str, words)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ("video", ("level", "clip.mp4", "-o", "out")),
        ("web", ("serve", "--no-browser")),
        ("train", ("train", "level", ".", "-o", "out")),
        ("train", ("eval", "level", ".", "-o", "out")),
        ("ray", ("rotate", SAMPLE, "-o", "out", "--ray", "auto")),
    ],
)
def test_a_command_says_how_to_install_its_extra(tmp_path, extra, words):
    (tmp_path / "clip.mp4").touch()
    result = base_install(tmp_path, *words)
    assert result.returncode == 2 and result.stderr.count("\n") == 1 and not (tmp_path / "out").exists()
    assert f"from the {extra} extra" in result.stderr and "pip install" in result.stderr


def test_the_tensor_package_says_how_to_install_its_extra():
    program = "import sys; sys.modules['torch'] = None; import panokit; panokit.nn"
    last = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True
    ).stderr.splitlines()[-1]
    assert last.startswith("ModuleNotFoundError") and "from the train extra" in last


def test_a_local_batch_needs_no_extra(tmp_path):
    assert base_install(tmp_path, "rotate", SAMPLE, "-o", "out", "--yaw", 5).returncode == 0


@pytest.mark.parametrize("extra", ["ray", "train", "video", "web"])
def test_the_hint_never_asks_an_index_for_panokit(monkeypatch, extra):
    requires = ["numpy>=2.0", *(f"{each}; extra == '{name}'" for name in EXTRAS for each in EXTRAS[name])]
    for installed, wanted in ([SimpleNamespace(requires=requires)], EXTRAS[extra]), ([], [f".[{extra}]"]):
        monkeypatch.setattr("importlib.metadata.distributions", lambda name, found=installed: found)
        command = shlex.split(str(missing_extra(extra, "module")).partition("run: ")[2])
        assert command == [sys.executable, "-m", "pip", "install", *wanted]
        assert not any(word.startswith("panokit") for word in command)
