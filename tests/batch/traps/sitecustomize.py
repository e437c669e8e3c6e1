"""Loaded by each process of the test cluster. Files in the folder $TRAPS say how its workers misbehave."""

import os
import signal
import sys
import time
from pathlib import Path

TRAPS = Path(os.environ["TRAPS"])
UNSHARED = os.environ.get("UNSHARED")  # what this node has in place of the command's folder


def note(event):
    with (TRAPS / "events").open("a") as events:
        print(os.getpid(), event, file=events)


def watch(event, arguments):
    if event == "import" and arguments[0].startswith("panokit") and (TRAPS / "uninstalled").exists():
        raise ModuleNotFoundError("No module named 'panokit'")
    if event == "open" and str(arguments[0]).endswith("model.onnx"):
        note("loaded")
    if event == "os.rename":  # a whole draft is about to take its name
        target = Path(arguments[1])
        once, always = (TRAPS / f"{kind}-{target.name}" for kind in ("once", "always"))
        if once.exists() or always.exists():
            once.unlink(missing_ok=True)
            note("killed")
            os.kill(os.getpid(), signal.SIGKILL)
        note(target)
        while (TRAPS / "held").exists() and not UNSHARED:
            time.sleep(0.05)


if any(word.endswith("default_worker.py") for word in sys.orig_argv):
    sys.addaudithook(watch)
    if UNSHARED:
        os.chdir = lambda folder, chdir=os.chdir: chdir(UNSHARED)
