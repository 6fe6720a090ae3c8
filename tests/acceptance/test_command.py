"""The `longtake` command, as someone with no set-up uses it."""

import json
import os
import re
import shlex
import signal
from pathlib import Path

import psutil
import pytest

from tests.support.cluster import UNSERVED
from tests.support.local import Machine
from tests.support.media import ball, beep, beep_and_length, image_file, sound_file
from tests.support.pictures import centres, decode
from tests.support.process import LONGTAKE, Process
from tests.support.programs import find_program
from tests.support.waiting import wait_for

RENDER = ("render", "a red ball", "--num-frames=53", "--at=2=a blue ball", "--output=out/ball.mp4")


@pytest.fixture
def machine(tmp_path, tiny_catalog):
    with Machine(tmp_path, LONGTAKE_MODELS=str(tiny_catalog), LONGTAKE_LEASE_SECONDS="3") as machine:
        yield machine
        wait_for(lambda: not machine.processes(), "every process to end", seconds=5)


def hold_after_two_segments(machine):
    """Returns once they are committed: the writer takes them in order."""
    gate = machine.faults.gate("segment.write", segment=2)
    command = machine.start(*RENDER)
    gate.reached()
    wait_for(lambda: "segments, on demo" in command.log.read_text())
    return command, gate


@pytest.mark.usefixtures("redis")
@pytest.mark.slow
def test_after_a_crash_nothing_is_left_running_and_the_same_command_goes_on(tmp_path):
    with Machine(tmp_path, [find_program("redis-server")], LONGTAKE_LEASE_SECONDS="3") as machine:
        command, _ = hold_after_two_segments(machine)
        listening = [
            connection.laddr.ip
            for process in psutil.Process(command.pid).children(recursive=True)
            for connection in process.net_connections()
            if connection.status == psutil.CONN_LISTEN
        ]
        assert listening == ["127.0.0.1"] * 2  # Redis and the API.
        command.popen.kill()
        wait_for(lambda: not machine.processes(), "every process to end", seconds=5)

        written = machine.faults.log("segment.write")
        result = machine.run(*RENDER)
        assert (result.returncode, result.stdout) == (0, f"{tmp_path / 'out/ball.mp4'}\n"), result.stderr
        assert "Picking up this command's job, at 2 of 4 segments" in result.stderr
        assert "red, green, blue or yellow" in result.stderr
        assert [hit["segment"] for hit in written.hits] == [2, 3]
        assert len(decode((tmp_path / "out/ball.mp4").read_bytes())) == 53
        (job,) = machine.json("list")
        assert job["timeline"] == [{"at": 29 / 16, "prompt": "a blue ball"}]
        wait_for(lambda: not machine.processes(), "every process to end", seconds=5)


@pytest.mark.slow
def test_ctrl_c_cancels_and_prints_the_commands_that_save_and_go_on(machine):
    command, _ = hold_after_two_segments(machine)
    command.signal_group(signal.SIGINT)
    assert command.popen.wait(60) == 130
    machine.faults.lift_all()
    written = machine.faults.log("segment.write")
    for advice, frames in zip(
        re.findall(r"^To .*?: longtake (.*)", command.log.read_text(), re.M), (29, 53), strict=True
    ):
        assert machine.run(*shlex.split(advice)).returncode == 0
        assert len(decode((machine.folder / "out/ball.mp4").read_bytes())) == frames
    assert [hit["segment"] for hit in written.hits] == [2, 3]


@pytest.mark.slow
def test_render_exits_with_the_cause_if_the_model_cannot_load(machine):
    result = machine.run("render", "a ball", "--model", "broken")
    assert result.returncode == 1
    assert "No worker can load broken" in result.stderr
    assert "Cannot load broken: " in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--size", "63x64", "--model", "wan2.2-5b"], "even number"),
        (["--model", "wan"], "must be one of: demo"),
        (["--image", "pipe"], "no file pipe"),
        (["--image", __file__], "is no image or video"),
        (["--image", "a.png", "--image", "b.png"], "given 2 times"),
        (["--at", "3"], "SECONDS=PROMPT"),
        (["--keyframe", "a.png"], "SECONDS=FILE"),
        (["--keyframe", "1=gone.png"], "no file gone.png"),
        (["--sound"], "Model demo cannot take"),
        (["--metadata", "{"], "must be JSON"),
        (["-o", "/dev/null/a.mp4"], "Cannot write"),
        (["-o", "pipe"], "not a regular file"),
        (["--server", "http://localhost:80a"], "must be a URL"),
        (["--server", "localhost"], "must be a URL"),
    ],
)
def test_a_mistake_is_named_before_anything_starts(machine, arguments, cause):
    os.mkfifo(machine.folder / "pipe")
    result = machine.run_warm("render", "a ball", *arguments)
    assert (result.returncode, cause in result.stderr, "Traceback" in result.stderr) == (1, True, False), result.stderr
    assert not (machine.folder / "my data/logs").exists()


@pytest.mark.slow
def test_detach_stores_the_job_for_the_next_stack(machine):
    result = machine.run("render", "a ball", "--detach")
    assert "longtake up --model demo" in result.stderr
    assert machine.json("show", result.stdout.strip())["status"] == "queued"


def test_the_client_commands_against_a_server(cluster):
    job_id = cluster.run("render", "a [red]ball", "--seconds=1", "--name=shot/1", "--detach").stdout.strip()
    assert json.loads(cluster.run("watch", job_id, "--json").stdout)["status"] == "completed"
    assert cluster.run("list", "--limit=1").stdout.split()[:2] == [job_id, "completed"]
    assert "a [red]ball" in cluster.run("show", job_id).stdout
    assert cluster.run("download", job_id).stdout == f"{cluster.folder / 'shot_1.mp4'}\n"
    assert (cluster.folder / "shot_1.mp4").read_bytes() == cluster.content(job_id)
    waiting = cluster.submit(model=UNSERVED)
    assert "is cancelled" in cluster.run("cancel", waiting).stdout
    assert [cluster.run(command, waiting).returncode for command in ("watch", "download")] == [1, 1]


def test_render_from_an_image_then_extend_and_redo(cluster):
    (cluster.folder / "my photo").write_bytes(image_file(ball(14, 48), "HEIF"))

    def run(*arguments):
        result = cluster.run(*arguments, "--json")
        assert result.returncode == 0, result.stderr
        job = json.loads(result.stdout)
        return job, decode(Path(job["file"]).read_bytes())

    first, frames = run("render", "a red ball", "--image=my photo", "--seconds=1.5", "--at=1=a ball", "--color-anchor")
    assert (first["input_reference"]["type"], len(first["timeline"]), first["color_anchor"]) == ("image", 1, True)
    longer, more = run("extend", first["id"], "--by=1", "--prompt=a blue ball")
    assert (len(more), (more[:24] == frames).all(), longer["timeline"][-1]["at"]) == (40, True, 1.5)
    redone, other = run("redo", longer["id"], "--from=1.5")
    assert (redone["seed"] != first["seed"], (other[:24] == frames).all(), (other == more).all()) == (True, True, False)


def test_render_with_keyframes_and_with_loras_and_sound(cluster):
    places = {"my key.png": (15, 45), "last.png": (48, 30)}
    for name, place in places.items():
        (cluster.folder / name).write_bytes(image_file(ball(*place)))
    files = cluster.get("/v1/files")["data"]
    result = cluster.run(
        "render", "a red ball", "--seconds=2", "--keyframe=1.1=my key.png", "--end-image=last.png", "--output=key.mp4"
    )
    assert "Its keyframes are at 1.125" in result.stderr
    assert abs(centres(decode((cluster.folder / "key.mp4").read_bytes())[[18, 31]]) - list(places.values())).max() < 4
    assert cluster.get("/v1/files")["data"] == files

    # This is what a command leaves behind if it dies between its submit and the reply.
    gate, arguments = cluster.faults.gate("block"), ("render", "a ball", "--keyframe=1=last.png", "--output=lost.mp4")
    environment = cluster.environment | {"LONGTAKE_SERVER": cluster.url}
    command = Process([LONGTAKE, *arguments], cluster.folder / "lost.log", env=environment, cwd=cluster.folder).start()
    job_id = gate.reached()["job"]
    command.kill()
    gate.lift()
    (ticket,) = (cluster.services.settings.data_dir / "renders").iterdir()
    ticket.write_text(ticket.read_text().partition(" ")[0])
    assert json.loads(cluster.run(*arguments, "--json").stdout)["id"] == job_id

    (cluster.folder / "voice.wav").write_bytes(sound_file(beep(1, 0.5)))
    flags = ("--model=tiny-ltx2", "--lora=a:0.5", "--lora=b", "--audio=voice.wav", "--json")
    job = json.loads(cluster.run("render", "a fox", *flags).stdout)
    assert job["loras"] == [{"name": "a", "scale": 0.5}, {"name": "b", "scale": 1}]
    assert beep_and_length(Path(job["file"]).read_bytes()) == pytest.approx((0.5, 1), abs=0.025)
