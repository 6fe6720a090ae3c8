"""Chooses the device, and describes it. Run as a module, it prints the description."""

import gc
import re
import sys

import torch

from jobs.gpu.machine import Machine, ask_nvidia, has_nvidia_card
from jobs.gpu.preflight import device_problem


def pick_device(name: str | None) -> torch.device:
    if name is None:
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    return torch.device(name)


def describe_machine(name: str | None) -> Machine:
    """Gives the device's total memory, and not what is free now.

    That figure decides whether the VAE tiles, and tiling changes the frames, so equal workers must get the same one.
    """
    device = pick_device(name)
    machine = Machine(device=device.type, chosen=bool(name), cuda=torch.version.cuda, has_nvidia_card=has_nvidia_card())
    if machine.has_nvidia_card:
        machine.driver = next(iter(ask_nvidia("driver_version")), None)
        machine.generation = next(iter(_numbers(ask_nvidia("compute_cap"))), None)
    if device.type == "cuda" and not torch.cuda.is_available():
        machine.device, machine.chosen, machine.has_nvidia_card = "cpu", False, True
    elif device.type == "cuda":
        card = torch.cuda.get_device_properties(device)
        machine.card, machine.memory = card.name, card.total_memory
        machine.cards = torch.cuda.device_count() - (device.index or 0)
        if torch.version.cuda:
            machine.generation = 10 * card.major + card.minor
            machine.built_for = _numbers(torch.cuda.get_arch_list())
    elif device.type == "mps":
        machine.card, machine.memory = "Apple GPU", torch.mps.recommended_max_memory()
    return machine


def free_memory(device: torch.device) -> int:
    """Frees what can be freed, and returns the bytes that are still allocated on the device."""
    gc.collect()
    if device.type == "cuda":
        torch.cuda.empty_cache()
        return torch.cuda.memory_allocated(device)
    if device.type == "mps":
        torch.mps.empty_cache()
        return torch.mps.current_allocated_memory()
    return 0


def _numbers(generations: list[str]) -> list[int]:
    """Turns "8.6" and "sm_86" into 86."""
    return [int(digits) for text in generations if (digits := re.sub(r"\D", "", text))]


def main(name: str | None = None) -> None:
    machine = describe_machine(name)
    if not device_problem(machine):
        # This shows whatever else keeps torch from computing there, such as a card that another process holds.
        torch.ones(8, device=pick_device(name)).sum().item()
    print(machine.model_dump_json())


if __name__ == "__main__":
    main(*sys.argv[1:])
