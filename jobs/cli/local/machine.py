"""Finds this machine's GPUs, cores, programs and free ports, without loading torch."""

import os
import platform
import shutil
import socket
from pathlib import Path

from jobs.errors import LongtakeError
from jobs.gpu.machine import ask_nvidia

LOOPBACK = "127.0.0.1"


def cuda_devices() -> list[str]:
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [device for device in visible.replace(" ", "").split(",") if device not in ("", "-1")]
    return ask_nvidia("uuid")


def smallest_card_gb() -> float | None:
    """Every worker of the local stack serves the same models, so the smallest card decides what fits."""
    return min((int(mebibytes) / 1024 for mebibytes in ask_nvidia("memory.total") if mebibytes.isdigit()), default=None)


def has_apple_gpu() -> bool:
    return platform.system() == "Darwin" and platform.machine() == "arm64"


def redis_server() -> str | None:
    return shutil.which("redis-server") or shutil.which("valkey-server")


def can_write_in(folder: Path) -> bool:
    return folder.is_dir() and os.access(folder, os.W_OK)


def spare_cores() -> int:
    """Returns how many cores the workers may use. One core is left for encoding and for the rest of the stack."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return cores - 1


def free_port(wanted: int = 0) -> int:
    try:
        with socket.create_server((LOOPBACK, wanted)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise LongtakeError(f"Port {wanted} cannot be used. Choose another with --port. {error}") from error


def accepts_connections(port: int) -> bool:
    try:
        socket.create_connection((LOOPBACK, port), timeout=1).close()
    except OSError:
        return False
    return True
