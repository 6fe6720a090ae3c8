"""What the manual names exists."""

import re

import pytest
import typer

from jobs.cli.main import app
from jobs.settings import Settings
from tests.support.programs import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_and_every_path_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors_of(target)), f"{path}#{anchor}"
    for path in re.findall(r"[` ]([\w/]+/\w+\.(?:py|toml|yml))\b", page.read_text()):
        assert (ROOT / path).exists() or (ROOT / "jobs" / path).exists(), path


@each_page
def test_every_setting_and_every_flag_exists(page):
    text, command = page.read_text(), typer.main.get_command(app)
    assert {name.lower() for name in re.findall(r"LONGTAKE_([A-Z_]+)", text)} <= Settings.model_fields.keys()
    for words in re.findall(r"(?:^|[`(])longtake ([a-z][^`#)&|>\n]*)", text.replace("\\\n", ""), re.MULTILINE):
        own, words = command, words.split()
        while words and words[0] in getattr(own, "commands", ()):
            own = own.commands[words.pop(0)]
        flags = {flag for parameter in own.params for flag in (*parameter.opts, *parameter.secondary_opts)}
        assert own is not command and {word for word in words if word.startswith("--")} <= flags, words


def test_every_setting_is_in_the_manual():
    text = (ROOT / "docs/settings.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in text] == []
