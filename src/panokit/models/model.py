"""Finding, opening and running a model folder. It holds data only, so opening one runs none of its code."""

import ctypes
import os
import threading
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any
from weakref import WeakSet

import cv2
import numpy as np

from panokit.errors import PanokitError
from panokit.models.devices import current_device, open_session
from panokit.models.info import ENCODER_FILE, GRAPH_FILE, INFO_FILE, PURPOSES, SHIPPED, ModelInfo, Purpose

ModelName = str | os.PathLike[str]

MOST_THREADS = 4  # the networks' layers are too small to gain from more

_opening = threading.Lock()
_sessions: WeakSet[Any] = WeakSet()


class Model:
    def __init__(self, folder: Path, device: str = "cpu") -> None:
        self.folder, self.device = folder, device
        self.info = ModelInfo.load(folder)
        self._network = self._open(GRAPH_FILE)

    def run(self, picture: np.ndarray, **inputs: np.ndarray) -> list[np.ndarray]:
        """The outputs for one (H, W, 3) float32 picture in 0..1, without their batch axis."""
        return self._outputs(self._network, picture, inputs)

    def encode(self, photo: np.ndarray) -> np.ndarray:
        """A style's code for the look of a (PHOTO_SIZE, PHOTO_SIZE, 3) float32 photo."""
        return self._outputs(self._encoder, photo, {})[0]

    @cached_property
    def _encoder(self) -> Any:
        if not (self.folder / ENCODER_FILE).exists():
            raise PanokitError(f"{self.folder}: has no {ENCODER_FILE}, so it can't follow a photo")
        return self._open(ENCODER_FILE)

    def _open(self, graph: str) -> Any:
        import onnxruntime  # slow to import, and `rotate` needs no model

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = min(cv2.getNumThreads(), MOST_THREADS)
        options.enable_mem_pattern = False  # it would set a second pool aside after the first picture
        # In a batch, other pictures have a better use for the cores.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if self.info.kind == "gain-light" and self.device == "cpu":
            # Optimising so many small operations takes as long as it would save on a dozen pictures.
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        try:
            # Handed over in memory, because the graph may read no file outside its own folder.
            files = self.info.weight_files(self.folder)
            weights = [np.fromfile(path, np.uint8) for path in files.values()]
            options.add_external_initializers_from_files_in_memory(
                list(files), weights, list(map(len, weights))
            )
            session = open_session((self.folder / graph).read_bytes(), options, self.device)
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise PanokitError(f"{self.folder}: the network can't be loaded ({_one_line(error)})") from error
        _sessions.add(session)
        return session

    def _outputs(self, session: Any, picture: np.ndarray, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        inputs["picture"] = picture.transpose(2, 0, 1)
        try:
            outputs = session.run(None, {name: value[None] for name, value in inputs.items()})
        except Exception as error:
            raise PanokitError(f"{self.folder}: the network can't run ({_one_line(error)})") from error
        if not all(np.isfinite(output).all() for output in outputs):
            raise PanokitError(f"{self.folder}: the network's result is not a number; train it again")
        return [output[0] for output in outputs]


def shipped_models(purpose: Purpose) -> dict[str, ModelInfo]:
    infos = {file.parent.name: ModelInfo.load(file.parent) for file in sorted(SHIPPED.glob(f"*/{INFO_FILE}"))}
    return {name: info for name, info in infos.items() if PURPOSES[info.kind] == purpose}


def model_folder(name: ModelName, purpose: Purpose) -> Path:
    shipped = shipped_models(purpose)
    folder = SHIPPED / name if name in shipped else Path(name)
    if not folder.is_dir():
        raise PanokitError(f"{name}: neither a model folder nor a shipped {purpose} ({', '.join(shipped)})")
    return folder


def load_model(name: ModelName, purpose: Purpose) -> Model:
    """A shipped model by its name, or any other by its folder. Models stay loaded."""
    folder = model_folder(name, purpose)
    with _opening:
        modified = tuple(file.stat().st_mtime_ns for file in folder.glob("model.*"))
        model = _opened(folder.resolve(), current_device(), modified)
    if PURPOSES[model.info.kind] != purpose:
        raise PanokitError(f"{name}: this is a {PURPOSES[model.info.kind]}, not a {purpose}")
    return model


@lru_cache(maxsize=8)
def _opened(folder: Path, device: str, modified: tuple[int, ...]) -> Model:
    """`modified` is part of the key, so that a model trained again in place is read again."""
    return Model(folder, device)


def _abandon_inherited() -> None:
    """A forked process has none of a session's threads, and closing the session would wait for them."""
    global _opening
    for session in _sessions:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))
    _opened.cache_clear()
    _opening = threading.Lock()  # a thread of the parent's may have held it


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_inherited)


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())
