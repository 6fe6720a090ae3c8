"""Backs a database up and restores it, with the commands that docs/backups.md gives."""

import sqlite3
import subprocess
from contextlib import closing

from jobs.runtime.marker import read_marker
from tests.support.programs import find_program
from tests.support.waiting import wait_for


def back_up(url, path):
    if url.startswith("sqlite"):
        _copy(url.removeprefix("sqlite:///"), path)
    else:
        _postgres("pg_dump", "--format=custom", f"--file={path}", url)
    return path


def restore(url, path):
    if url.startswith("sqlite"):
        _copy(path, url.removeprefix("sqlite:///"))
    else:
        _postgres("psql", "--command=DROP SCHEMA public CASCADE; CREATE SCHEMA public", url)
        _postgres("pg_restore", "--single-transaction", f"--dbname={url}", path)


def _copy(source, target):
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


def _postgres(program, *arguments):
    result = subprocess.run([find_program("initdb").resolve().with_name(program), *arguments], capture_output=True)
    assert result.returncode == 0, result.stderr


def wait_for_the_marker(services):
    """On S3 it may trail a finished video by a second, and until then a restore is not noticed."""
    before = read_marker(services)
    wait_for(lambda: read_marker(services) != before, "the marker to move on")
