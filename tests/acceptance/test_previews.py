"""Pictures and lists that are made from a job's segments."""

import io

import numpy as np
from PIL import Image

from tests.support.pictures import decode


def picture(cluster, job_id, **params):
    reply = cluster.http.get(f"/v1/videos/{job_id}/content", params=params).raise_for_status()
    with Image.open(io.BytesIO(reply.content)) as image:
        assert reply.headers["content-type"] == image.get_format_mimetype()
        return np.asarray(image).astype(int)


def test_the_spritesheet_and_a_segments_thumbnail_show_the_right_frames(cluster):
    cluster.faults.add("segment.write", "stamp", times=None)
    job_id = cluster.submit()
    frames = decode(cluster.output(job_id)[0])
    for count, params in ((53, {}), (17, {"segments": 1})):
        sheet = picture(cluster, job_id, variant="spritesheet", **params)
        tiles = sheet.reshape(-1, 64, 5, 64, 3).swapaxes(1, 2).reshape(-1, 64, 64, 3)[: min(count, 25)]
        expected = frames[[tile * count // len(tiles) for tile in range(len(tiles))]]
        assert np.abs(tiles - expected).mean(axis=(1, 2, 3)).max() < 2
    listed = cluster.get(f"/v1/videos/{job_id}/segments", after=1, limit=1)
    segment = {"index": 2, "from_seconds": 29 / 16, "seconds": 0.75, "prompt": "a red ball", "committed": True}
    assert (listed["data"], listed["has_more"]) == ([segment], True)
    assert np.abs(picture(cluster, job_id, variant="thumbnail", segment=2) - frames[29]).mean() < 2
    assert cluster.http.get(f"/v1/videos/{job_id}/content?variant=thumbnail&segment=4").status_code == 409
