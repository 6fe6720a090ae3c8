"""`longtake verify` passes `demo`, and fails copies of it that are broken in the ways that real models break."""

import shutil

import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file

from jobs.catalog.reading import load_catalog
from tests.support.local import Machine
from tests.support.waiting import wait_for

TOKEN = "hf_a_secret_token"


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path, LONGTAKE_MODELS="models.toml", HF_TOKEN=TOKEN, HOME=str(tmp_path)) as machine:
        (tmp_path / "models.toml").touch()
        yield machine
        wait_for(lambda: not machine.processes(), "every process to end", seconds=5)


def copy_of_demo(machine, component, spoil):
    """The folder's name holds the token, so that an error that quotes a path must hide it."""
    folder = shutil.copytree(load_catalog()["demo"].source, machine.folder / TOKEN)
    path = folder / component / "diffusion_pytorch_model.safetensors"
    save_file({name: spoil(name, weight) for name, weight in load_file(path).items()}, path)
    (machine.folder / "models.toml").write_text(f'[copy]\nbase = "demo"\nsource = "{TOKEN}"')
    return path


def failed_checks(result):
    assert result.returncode == 1, result.stdout + result.stderr
    return [line.split(", ")[1].partition(":")[0] for line in result.stdout.splitlines() if line.startswith("- FAILED")]


def test_demo_passes_and_leaves_a_report_and_a_contact_sheet(machine):
    result = machine.run_warm("verify", "demo")
    assert (result.returncode, "Warning" in result.stderr) == (0, False), result.stdout + result.stderr
    assert (machine.folder / "verify-demo/report.md").read_text() == result.stdout
    assert result.stdout.count("\n- ok, ") == 6
    assert "8 saved passes replayed" in result.stdout
    assert "A minute of video has 80 segments" in result.stdout
    with Image.open(machine.folder / "verify-demo/contact-sheet.png") as sheet:
        assert sheet.size == (6 * 256, 2 * 272)


def without_last_layer(name, weight):
    """The transformer then removes no noise."""
    return weight * 0 if name.startswith("proj_out") else weight


def deaf_to_latents(name, weight):
    """The decoder then paints the same pattern whatever it is given, and does not notice where a segment ends."""
    if name.startswith("decoder.") and weight.ndim == 5 and weight.shape[2] == 3:
        weight = weight * torch.tensor([0, 1, 0], dtype=weight.dtype)[:, None, None]
    return weight * 0 if name == "decoder.conv_in.conv.weight" else weight


@pytest.mark.parametrize(
    ("component", "spoil", "expected"),
    [
        ("transformer", without_last_layer, "not noise"),
        pytest.param("vae", deaf_to_latents, "not frozen", marks=pytest.mark.slow),
        pytest.param(
            "vae", lambda name, weight: weight * ("decoder.conv_out" not in name), "not blank", marks=pytest.mark.slow
        ),
    ],
)
def test_a_broken_picture_fails(machine, component, spoil, expected):
    copy_of_demo(machine, component, spoil)
    assert expected in failed_checks(machine.run_warm("verify", "copy", "-o", "out"))
    assert (machine.folder / "out/contact-sheet.png").exists()


def test_nan_fails(machine):
    copy_of_demo(machine, "transformer", lambda name, weight: weight * torch.nan if "proj_out" in name else weight)
    result = machine.run_warm("verify", "copy")
    assert (failed_checks(result), "NaN" in result.stdout) == (["loads"], True)


@pytest.mark.slow
def test_the_report_of_a_failure_has_no_secret(machine):
    path = copy_of_demo(machine, "transformer", lambda _, weight: weight)
    path.write_bytes(path.read_bytes()[:-9])
    assert failed_checks(machine.run_warm("verify", "copy")) == ["loads"]
    report = (machine.folder / "verify-copy/report.md").read_text()
    assert "~/***/transformer/diffusion_pytorch_model.safetensors is cut off" in report


@pytest.mark.slow
def test_tune_compares_each_speed_with_plain_and_says_why_a_part_cannot_work(machine):
    result = machine.run("verify", "demo", "--tune")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "- fast (merged_loras, channels_last): A segment takes" in result.stdout
    assert result.stdout.count("times as fast as plain") == result.stdout.count("from plain's") == 2
    # This machine has no compiler on its PATH, so `compile` cannot work, and the report must say so.
    assert "It runs without compile. It fails with" in result.stdout
    with Image.open(machine.folder / "verify-demo/contact-sheet.png") as sheet:
        assert sheet.size == (6 * 256, 5 * 272)
