import signal
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

import panokit
from panokit.cli import main
from panokit.cli.demo import SAMPLE

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")

# A shell's background jobs ignore Ctrl-C, which some tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)

PICTURES = Path(__file__).parent / "pictures"


@pytest.fixture(scope="session")
def panoramas():
    """Real level panoramas, 1024 pixels wide."""
    paths = {"city": SAMPLE, "room": PICTURES / "room.jpg", "forest": PICTURES / "forest.jpg"}
    pictures = {name: panokit.read(path).pixels for name, path in paths.items()}
    for pixels in pictures.values():
        pixels.flags.writeable = False
    return pictures


@pytest.fixture(autouse=True)
def unsynced(monkeypatch):
    """Waiting for the disk would take longer than most tests."""
    monkeypatch.setattr("os.fsync", lambda file: None)


@pytest.fixture
def cli(capfd, monkeypatch, tmp_path, tmp_path_factory):
    """Runs the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PANOKIT_CACHE", str(tmp_path_factory.mktemp("cache")))

    def run(*arguments):
        words = list(map(str, arguments))
        monkeypatch.setattr("sys.argv", ["panokit", *words])
        with pytest.raises(SystemExit) as stop:
            main(words)
        out, err = capfd.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return run
