"""Installed outside the checkout. Dependencies are borrowed from this environment, to spare gigabytes."""

import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.support.local import Machine
from tests.support.pictures import decode
from tests.support.programs import ROOT

OFFLINE = ("--quiet", "--no-deps", "--no-build-isolation", "--no-index")


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture
def repository(tmp_path):
    """The working tree as git would have it, so that a file that git ignores is missed."""
    copy = tmp_path / "repository"
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0")[:-1]:
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git = (
        "git",
        "-C",
        copy,
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "commit.gpgsign=false",
    )
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Test"]):
        run(*git, *command)
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.slow
def test_render_works_once_installed(tmp_path, repository, source):
    environment = tmp_path / "environment"
    venv.create(environment)
    (packages,) = environment.glob("lib/*/site-packages")
    # A folder named in a .pth file has its own .pth files ignored, so the editable checkout stays out.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, repository)
        (requirement,) = tmp_path.glob("*.whl")
    run(environment / "bin/python", "-m", "pip", "install", *OFFLINE, "--ignore-installed", requirement)
    shutil.rmtree(repository)
    assert sum(path.stat().st_size for path in (packages / "jobs/catalog/demo").rglob("*")) < 10_000_000
    assert (packages / "jobs/api/static/pages/job.js").is_file()

    with Machine(tmp_path) as machine:
        location = machine.run("-c", "import jobs; print(jobs.__file__)", program=environment / "bin/python").stdout
        assert location.startswith(str(packages))
        result = machine.run("render", "a ball", "--seconds=2", "-o", "out.mp4", program=environment / "bin/longtake")
    assert result.returncode == 0, result.stderr
    assert len(decode((tmp_path / "out.mp4").read_bytes())) == 32
