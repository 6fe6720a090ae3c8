"""Keeps secrets out of logs and errors, whichever library wrote the text."""

import re
from collections.abc import Iterable

# Secrets shorter than this are not redacted, because they would also match ordinary words.
SHORTEST = 8
_PASSWORD_IN_URL = re.compile(r"(://[^\s:/@]{0,200}:)[^\s/]{1,500}@")

_secrets: set[str] = set()


def keep_secret(values: Iterable[str | None]) -> None:
    _secrets.update(value for value in values if value and len(value) >= SHORTEST)


def redact(text: str) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, "***")
    return _PASSWORD_IN_URL.sub(r"\1***@", text)
