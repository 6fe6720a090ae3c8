"""Keyframes on `demo`, judged by the picture."""

import json
import math
import random

import numpy as np
import pytest

from tests.support.media import ball, data_url, image_file
from tests.support.pictures import centres, decode, read_ball

RED = "a red ball on a black background"
# The ball usually moves this many pixels a frame.
USUAL_SPEED = 2.2


def image_at(place):
    return data_url(image_file(ball(*place)))


def path_of(cluster, job_id):
    cluster.ended(job_id)
    return centres(decode(cluster.content(job_id)))


def somewhere(rng, near=None):
    while True:
        place = (rng.uniform(8, 56), rng.uniform(8, 56))
        if near is None or math.dist(place, near) <= 40:
            return place


@pytest.mark.slow
def test_the_ball_reaches_each_keyframe_without_a_jump(cluster):
    misses, speeds, wrong = [], [], []
    for seed in range(20):
        rng = random.Random(seed)
        # The first three follow each other by one segment. The ball is free before the others, and after the fourth.
        places = {0: somewhere(rng)}
        for before, frame in ((0, 16), (16, 28), (28, 40)):
            places[frame] = somewhere(rng, near=places[before])
        places |= {rng.randrange(54, 70): somewhere(rng), 89: somewhere(rng)}
        *timed, (_, last) = places.items()
        keyframes = [{"at": frame / 16, "image": image_at(place)} for frame, place in timed]
        fields = {"keyframes": keyframes, "end_image": image_at(last), "num_inference_steps": None}
        path = path_of(cluster, job_id := cluster.submit(prompt=RED, seed=seed, num_frames=90, **fields))
        wrong.append(sum(read_ball(frame)[0] != "red" for frame in decode(cluster.content(job_id))))
        misses += [math.dist(path[frame], place) for frame, place in places.items()]
        steps = np.linalg.norm(np.diff(path, axis=0), axis=1)
        # Only the approach to a keyframe that is more than 40 pixels away may be faster.
        for frame in (frame for frame in places if frame > 40 and math.dist(path[frame - 12], places[frame]) > 40):
            steps[frame - 12 : frame] = 0
        speeds.append(steps.max())
    print(f"The ball misses by at most {max(misses):.2f} px, and moves at most {max(speeds):.2f} px a frame.")
    print(f"It has the wrong colour in {sum(wrong)} frames.")
    assert max(wrong) < 2
    assert max(misses) < 4
    assert max(speeds) < 2 * USUAL_SPEED


def test_keyframes_are_shown_as_they_took_effect_and_survive_a_resume_a_redo_and_an_extension(cluster):
    places = {25: (15, 45), 44: (48, 30)}
    file_id = cluster.http.post("/v1/files", files={"file": image_file(ball(*places[25]), "JPEG")}).json()["id"]
    form = {"prompt": RED, "seed": "1", "num_frames": "45"}
    form["keyframes"] = json.dumps([{"at": 1.55, "image": {"file_id": file_id}}])

    def submit():
        files = {"end_image": image_file(ball(*places[44]))}
        return cluster.http.post("/v1/videos", data=form, files=files).raise_for_status().json()

    def branch(**fields):
        return cluster.http.post(f"/v1/videos/{job['id']}/branch", json=fields).raise_for_status().json()

    job = submit()
    assert ([each["at"] for each in job["keyframes"]], job["end_image"]["size"]) == ([25 / 16], "64x64")
    expected = cluster.output(job["id"])
    cluster.faults.add("segment.write", "fail", "service", segment=1)
    interrupted = submit()["id"]
    assert (cluster.output(interrupted), cluster.job(interrupted)["attempts"]) == (expected, 2)

    redone, extended = branch(from_seconds=0, seed=2), branch(num_frames=60)
    assert ([each["at"] for each in extended["keyframes"]], extended["end_image"]) == ([25 / 16, 44 / 16], None)
    # The branches must not depend on the old job's images.
    cluster.http.delete(f"/v1/videos/{interrupted}").raise_for_status()
    cluster.http.delete(f"/v1/files/{file_id}").raise_for_status()
    for each in (job, redone, extended):
        path = path_of(cluster, each["id"])
        assert max(math.dist(path[frame], place) for frame, place in places.items()) < 4
    assert cluster.content(redone["id"]) != expected[0]
