"""What a machine offers a model. This needs no torch, so a worker's parent process can use it."""

import platform
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from pydantic import BaseModel, Field

from jobs.errors import ModelUnavailable
from jobs.gpu.memory.host import host_memory

NVIDIA = "0x10de"
DISPLAY_CONTROLLER = "0x03"
_KERNEL_PACKAGES = ("flash_attn", "flash_attn_interface", "sageattention")


class Machine(BaseModel):
    # This is the type of the device that torch would use, and whether the operator has chosen it.
    device: str = "cpu"
    chosen: bool = False
    card: str | None = None
    # This counts the cards from the chosen one on.
    cards: int = 0
    memory: int = Field(default_factory=lambda: host_memory())
    ram: int = Field(default_factory=lambda: host_memory())
    torch: str = Field(default_factory=lambda: version("torch"))
    packages: list[str] = Field(default_factory=lambda: list(filter(find_spec, _KERNEL_PACKAGES)))
    # The rest is about NVIDIA's cards. A generation is a compute capability, such as 86 for 8.6.
    has_nvidia_card: bool = False
    driver: str | None = None
    generation: int | None = None
    cuda: str | None = None
    built_for: list[int] = []

    @property
    def lacks_bfloat16(self) -> bool:
        """Older cards only emulate it, with an attention whose memory grows with the square of the clip's size."""
        return self.device == "cuda" and self.generation is not None and self.generation < 80


@cache
def inspect_machine(device: str | None) -> Machine:
    """Asks torch in a process of its own, so that this one neither imports torch nor takes memory on the card."""
    if device == "cpu" or not (device or has_nvidia_card() or platform.system() == "Darwin"):
        return Machine(chosen=bool(device))
    command = [sys.executable, "-m", "jobs.gpu.devices", *filter(None, [device])]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2]
        raise ModelUnavailable(f"Torch cannot look at the device. Check LONGTAKE_DEVICE, and torch's build. {cause}")
    return Machine.model_validate_json(result.stdout.splitlines()[-1])


def has_nvidia_card() -> bool:
    """Also looks on the PCI bus, because a machine without the driver has no `nvidia-smi`."""
    if shutil.which("nvidia-smi"):
        return True
    with suppress(OSError):
        for slot in Path("/sys/bus/pci/devices").iterdir():
            vendor, kind = ((slot / name).read_text() for name in ("vendor", "class"))
            if vendor.startswith(NVIDIA) and kind.startswith(DISPLAY_CONTROLLER):
                return True
    return False


def ask_nvidia(field: str) -> list[str]:
    """Returns a value for each card, or nothing if no driver answers."""
    try:
        query = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader,nounits"]
        return subprocess.run(query, capture_output=True, text=True, timeout=20, check=True).stdout.split()
    except (OSError, subprocess.SubprocessError):
        return []
