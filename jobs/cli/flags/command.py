"""What every command does alike: its help, and its refusal of a flag that is given twice."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperOption

from jobs.errors import LongtakeError


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        """Rich's tables cut a long flag off, so this uses the plain layout. The list of commands keeps its panels."""
        self.rich_markup_mode = None
        super().format_help(ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The parser would keep the last of two values, and silently drop the first."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for flag, count in Counter(given).items():
            if count > 1 and isinstance(flag, TyperOption) and not (flag.multiple or flag.is_flag):
                raise LongtakeError(f"{flag.opts[0]} is given {count} times, and takes one value.")
        return super().parse_args(ctx, args)
