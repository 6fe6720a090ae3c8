"""What every rank does alike: it joins the others, and exchanges messages and tensors with them."""

import os
import pickle
import socket
from datetime import timedelta
from multiprocessing.connection import Connection
from typing import Any

import torch
from torch import distributed
from torch.utils._pytree import tree_map_only

from jobs.gpu.ranks.split import Split

# A rank may wait for another that compiles. The worker's watchdog ends them all if they hang.
_PATIENCE = timedelta(days=1)


def join(rank: int, count: int, device: torch.device, meeting_place: str) -> Split:
    """The ranks find each other through the file `meeting_place`, and listen only on loopback."""
    for variable in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
        os.environ[variable] = socket.if_indextoname(1)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "cpu:gloo"
    distributed.init_process_group(backend, f"file://{meeting_place}", rank=rank, world_size=count, timeout=_PATIENCE)
    return Split(device)


def device_of(rank: int, first: torch.device) -> torch.device:
    return torch.device("cuda", (first.index or 0) + rank) if first.type == "cuda" else first


def agree(problem: str | None) -> str | None:
    """Returns the first problem that any rank has found."""
    found: list[str | None] = [None] * distributed.get_world_size()
    distributed.all_gather_object(found, problem)
    return next(filter(None, found), None)


def send(connection: Connection, *message: Any) -> None:
    # The connection's own pickler would hand tensors over in shared memory, of which a container has little.
    connection.send_bytes(pickle.dumps(message))


def receive(connection: Connection) -> Any:
    """The other end is a process of the same worker."""
    return pickle.loads(connection.recv_bytes())


def shapes_of(inputs: dict[str, Any]) -> Any:
    return tree_map_only(torch.Tensor, lambda each: torch.empty(each.shape, dtype=each.dtype, device="meta"), inputs)


def from_first_rank(inputs: dict[str, Any], device: torch.device) -> Any:
    """The first rank gives its tensors, and the others their shapes. All get the tensors on their own device."""

    def broadcast(tensor: torch.Tensor) -> torch.Tensor:
        own = torch.empty_like(tensor, device=device) if tensor.is_meta else tensor.to(device).contiguous()
        distributed.broadcast(own, src=0)
        return own

    return tree_map_only(torch.Tensor, broadcast, inputs)
