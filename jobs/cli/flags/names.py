"""Rewords an error, so that it names the command's flags where the API names its fields."""

import re
from collections.abc import Sequence
from typing import Any

# These fields have a flag of another name in some commands. The first that the command has, counts.
_PARAMETERS = {
    "timeline": ("at", "timeline"),
    "seconds": ("by", "seconds"),
    "lora": ("loras",),
    "from": ("first",),
    "to": ("last",),
    "q": ("search",),
    "set": ("changes",),
    "size": ("film_size", "size"),
    "fps": ("film_fps", "fps"),
    "format": ("film_format", "format"),
    "version": ("film_version", "version"),
}


def with_flags(message: str, root: Any, arguments: Sequence[str]) -> str:
    """`root` is the whole program, as click has it."""
    command = root
    for word in arguments:
        command = getattr(command, "commands", {}).get(word, command)
    options = {each.name: [*each.opts, *each.secondary_opts] for each in command.params if each.opts[0][0] == "-"}
    typed = {argument.partition("=")[0] for argument in arguments}

    def flag_for(field: re.Match[str]) -> str:
        flags = [flag for name in _PARAMETERS.get(field[1], (field[1],)) for flag in options.get(name, ())]
        # The film's flags stand beside the shots' fields of the same names, which `--set` gives.
        flags = [flag for flag in flags if flag in typed or not flag.startswith("--film-")]
        return max(flags, key=lambda flag: flag in typed, default=field[0])

    return re.sub(r"`(\w+)`", flag_for, message)
