"""The processes that train one model together. A run on one device is a team of one.

Networks are not wrapped in DistributedDataParallel, which follows only `forward` and one backward pass for
each: tasks call other methods, and a GAN's step has two. Gradients are averaged just before each update.
"""

import logging
import os
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from lightning_fabric import Fabric
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from lightning_fabric.plugins.environments.torchelastic import TorchElasticEnvironment
from torch import Tensor, nn

from panokit.errors import PanokitError
from panokit.training.settings import Settings

Item = TypeVar("Item")
LAUNCHER_VARIABLE = "PANOKIT_LAUNCHER_PID"
MACHINE_VARIABLES = ("MASTER_ADDR", "MASTER_PORT", "NODE_RANK")
PATIENCE = timedelta(days=1)  # for a process that loads, validates or exports; a dead one is noticed at once


class Team:
    """Every process must make the same calls in the same order, inside `working`."""

    def __init__(self, settings: Settings, devices: int | None = None, nodes: int | None = None) -> None:
        self.fabric = _fabric(settings, *_layout(devices, nodes))
        self.rank, self.size = self.fabric.global_rank, self.fabric.world_size
        self.is_first = self.rank == 0  # the one that validates and writes
        self._messages: Any = None  # a process group, for as long as all are listening

    @contextmanager
    def working(self) -> Iterator[None]:
        """Start the processes. An error in one stops all, and is raised by the first on each machine."""
        if self.size == 1:
            yield
            return
        try:
            self._launch()
            yield
            self.gather(None)
        except (PanokitError, OSError) as error:
            if self._messages:
                self._exchange(error)
            if self.fabric.local_rank:
                sys.exit(0)  # on any other status, a launcher kills the first before it has spoken
            raise

    def own(self, items: Sequence[Item]) -> Sequence[Item]:
        """This process's part. With too few to go round, parts repeat."""
        return items[self.rank % max(len(items), 1) :: self.size]

    def gather(self, value: Item) -> list[Item]:
        """Every process's small value. This is also where they wait for each other, and hear of errors."""
        values = self._exchange(value) if self.size > 1 else [value]
        for other in values:
            if isinstance(other, Exception):
                self._messages = None
                raise other
        return values

    def from_first(self, make: Callable[[], Item]) -> Item:
        """A large value that only the first process makes."""
        box: list[Any] = [make() if self.is_first else None]
        self.gather(None)
        with self._connected():
            dist.broadcast_object_list(box, 0, self._messages)
        return box[0]

    def average_gradients(self, weights: Sequence[Tensor]) -> None:
        if self.size > 1:
            for weight in weights:
                if weight.grad is None:  # another process's batch may have reached it
                    weight.grad = torch.zeros_like(weight)
            self._average([weight.grad for weight in weights if weight.grad is not None], torch.float32)

    def average_buffers(self, module: nn.Module) -> None:
        if self.size > 1:
            # In float64 the mean of equal values is exact, so frozen buffers stay bit for bit as they are.
            stored = module.state_dict().keys()
            buffers = [b for name, b in module.named_buffers() if name in stored and b.is_floating_point()]
            self._average(buffers, torch.float64)

    def _average(self, tensors: list[Tensor], dtype: torch.dtype) -> None:
        if not tensors:
            return
        flat = torch.cat([tensor.flatten() for tensor in tensors]).to(dtype)
        self.gather(None)  # NCCL can't wait long, and doesn't notice that a process has stopped
        with self._connected():
            dist.all_reduce(flat)
        means = flat.div_(self.size).split([tensor.numel() for tensor in tensors])
        for tensor, mean in zip(tensors, means, strict=True):
            tensor.copy_(mean.view_as(tensor))

    def _exchange(self, value: Any) -> list[Any]:
        values = [None] * self.size
        with self._connected():
            dist.all_gather_object(values, value, self._messages)
        return values

    def _launch(self) -> None:
        if os.name == "posix":
            _end_with_launcher()
            if self.size == len(self.fabric.strategy.parallel_devices):  # type: ignore[attr-defined]
                self._stay_on_this_machine()
        try:
            self.fabric.launch()
            self._messages = dist.new_group(backend="gloo", timeout=PATIENCE)
        except RuntimeError as error:
            cause = str(error).partition("\n")[0]
            raise ConnectionError(f"the training processes could not meet: {cause}") from error

    def _stay_on_this_machine(self) -> None:
        """The processes trust whoever reaches them, and PyTorch would listen on every interface."""
        for library in ("GLOO", "NCCL"):
            os.environ.setdefault(f"{library}_SOCKET_IFNAME", socket.if_indextoname(1))  # the loopback
        if self.is_first and not TorchElasticEnvironment.detect():
            listener = socket.create_server(("127.0.0.1", 0))
            host, port = listener.getsockname()
            os.environ |= {"MASTER_ADDR": host, "MASTER_PORT": str(port)}
            # The store that Fabric asks for at that port shares this one's server.
            self._meeting_place = dist.TCPStore(  # type: ignore[attr-defined]
                host, port, is_master=True, multi_tenant=True, master_listen_fd=listener.detach()
            )

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            self._messages = None
            raise ConnectionError("lost touch with another training process; --resume continues") from error


def _layout(devices: int | None, nodes: int | None) -> tuple[int, int]:
    """The processes on each machine, and the machines."""
    if TorchElasticEnvironment.detect():
        started = int(os.environ["LOCAL_WORLD_SIZE"]), int(os.environ["GROUP_WORLD_SIZE"])
        if (devices or started[0], nodes or started[1]) != started:
            raise PanokitError("--devices or --nodes differs from what torchrun started; leave them out")
        if started[0] * started[1] != int(os.environ["WORLD_SIZE"]):
            raise PanokitError("torchrun must start the same number of processes on every machine")
        return started
    devices, nodes = devices or 1, nodes or 1
    if nodes > 1 and (missing := [name for name in MACHINE_VARIABLES if name not in os.environ]):
        raise PanokitError(f"--nodes needs {', '.join(missing)} in the environment of each machine")
    if devices * nodes > 1 and os.environ.get("NODE_RANK", "0") not in map(str, range(nodes)):
        raise PanokitError(f"NODE_RANK must be from 0 to {nodes - 1}, one less than --nodes")
    return devices, nodes


def _fabric(settings: Settings, devices: int, nodes: int) -> Fabric:
    cuda = settings.device != "cpu" and torch.cuda.is_available()
    if settings.device == "cuda" and not cuda:
        raise PanokitError("no CUDA device was found; use --device cpu")
    if cuda and devices > torch.cuda.device_count():
        raise PanokitError(f"{devices} processes need a GPU each; there are {torch.cuda.device_count()}")
    # Without hardware for it, bfloat16 is several times slower than float32.
    native = torch.cuda.is_bf16_supported(False) if cuda else torch.cpu.get_capabilities().get("avx512_bf16")
    bfloat16 = native if settings.precision == "auto" else settings.precision == "bfloat16"
    logging.getLogger("lightning_fabric.utilities").setLevel(logging.WARNING)
    return Fabric(
        accelerator="cuda" if cuda else "cpu",
        devices=devices,
        num_nodes=nodes,
        precision="bf16-mixed" if bfloat16 else "32-true",
        # Left to guess, Fabric starts no processes inside a Slurm job.
        plugins=TorchElasticEnvironment() if TorchElasticEnvironment.detect() else LightningEnvironment(),
    )


def _end_with_launcher() -> None:
    """A launcher that is killed outright can't stop its processes, so each watches it."""
    by_torchrun = TorchElasticEnvironment.detect()
    launcher = (
        os.getppid() if by_torchrun else int(os.environ.setdefault(LAUNCHER_VARIABLE, str(os.getpid())))
    )

    def watch() -> None:
        while os.getppid() == launcher:
            time.sleep(0.5)
        os._exit(1)

    if launcher != os.getpid():
        threading.Thread(target=watch, daemon=True).start()
