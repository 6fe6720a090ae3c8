"""The unmodified `openai` SDK, against separate processes."""

import signal

import openai
import pytest

from tests.support.local import Machine
from tests.support.pictures import decode
from tests.support.servers import free_port
from tests.support.waiting import wait_for


def use_the_sdk(url):
    with openai.OpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0) as client:
        ids = []
        for model, frames in (("demo", 32), ("tiny-wan", 48)):
            video = client.videos.create_and_poll(model=model, prompt='一个 "red" ball\n', seconds="2", size="96x64")
            assert (video.status, video.progress, video.seconds, video.size) == ("completed", 100, "2", "96x64")
            assert video.prompt == '一个 "red" ball\n'
            assert decode(client.videos.download_content(video.id).read()).shape == (frames, 64, 96, 3)
            assert client.videos.download_content(video.id, variant="thumbnail").read()[8:12] == b"WEBP"
            ids.append(video.id)
        assert [video.id for video in client.videos.list(limit=1, order="asc")][-2:] == ids
        assert "tiny-wan" in [model.id for model in client.models.list()]
        with pytest.raises(openai.BadRequestError) as refusal:
            client.videos.create(model="demo", prompt="a ball", size="65x64")
        assert refusal.value.param == "size"
        for video_id in ids:
            assert client.videos.delete(video_id).deleted
            with pytest.raises(openai.NotFoundError):
                client.videos.retrieve(video_id)
        return ids


def test_on_postgresql_redis_and_s3(cluster):
    for video_id in use_the_sdk(cluster.url):
        assert cluster.stored_keys(video_id) == set()


@pytest.mark.slow
def test_on_the_stack_that_needs_no_set_up(tmp_path, tiny_catalog):
    with Machine(tmp_path, LONGTAKE_MODELS=str(tiny_catalog)) as machine:
        port = free_port()
        up = machine.start("up", "--port", port, "--model", "demo", "--model", "tiny-wan")
        wait_for(lambda: "is up" in up.log.read_text() or not up.alive)
        assert "No redis-server on PATH" in up.log.read_text()
        use_the_sdk(f"http://127.0.0.1:{port}")
        assert list((tmp_path / "my data/objects").glob("*/v1/*")) == []
        assert "already running" in machine.run("up").stderr
        assert "longtake up --model tiny-ltx" in machine.run("render", "x", "--model", "tiny-ltx").stderr
        up.popen.send_signal(signal.SIGINT)
        assert up.popen.wait(60) == 0
        wait_for(lambda: not machine.processes(), "every process to end", seconds=5)
