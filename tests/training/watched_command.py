"""The command line, with each process noting its state after each step in `trace/RANK-STEP.json`.

FAULT is `kill RANK STEP` or `error RANK STEP`. Exporting is slow, and is left out unless EXPORT is set.
"""

import hashlib
import json
import os
import signal
from pathlib import Path

from torch.utils._pytree import tree_leaves

from panokit.cli import main
from panokit.errors import PanokitError
from panokit.training import level, run
from panokit.training.loop import Loop

take_step = Loop._step


def digest(part):
    tensors = [leaf for leaf in tree_leaves(part.state_dict()) if hasattr(leaf, "numpy")]
    return hashlib.sha1(b"".join(tensor.numpy().tobytes() for tensor in tensors)).hexdigest()


def listening_on():
    """This process's addresses, where Linux tells them, in its notation."""
    sockets = {str(file.stat().st_ino) for file in Path("/proc/self/fd").glob("*") if file.is_socket()}
    rows = [
        line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()
    ]
    return [row[1].partition(":")[0] for row in rows if row[3] == "0A" and row[9] in sockets]


def watched_step(loop):
    losses, rank, step = take_step(loop), loop.team.rank, loop.position.step + 1
    state = {name: digest(part) for name, part in loop.state.items()}
    noted = {"losses": losses, "state": state, "progress": loop.progress, "open": listening_on()}
    Path(f"trace/{rank}-{step}.json").write_text(json.dumps(noted))
    loop.team.gather(None)  # both notes are whole before a kill
    if os.environ["FAULT"] == f"kill {rank} {step}":
        os.kill(os.getpid(), signal.SIGKILL)
    if os.environ["FAULT"] == f"error {rank} {step}":
        raise PanokitError("a.jpg: not a picture")
    return losses


Loop._step = watched_step
level.REVIEW_PICTURES = 2
os.fsync = lambda file: None
if not os.environ["EXPORT"]:
    run._finish = lambda *_: None
main()
