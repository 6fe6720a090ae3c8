"""A command's help, which shows every flag in full on a narrow terminal."""

from typing import Any

from typer.core import TyperCommand


class PlainHelp(TyperCommand):
    """Rich's tables cut a long flag off, so a command uses the plain layout. The list of commands keeps its panels."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        self.rich_markup_mode = None
        super().format_help(ctx, formatter)
