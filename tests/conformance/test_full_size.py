"""Every entry runs in its published configuration and at its real size on the `meta` device, which has only shapes."""

import pytest

from jobs.gpu.memory.fit import Volume, choose_tiles
from tests.conformance.conftest import TINY
from tests.support.on_meta import decode_peak, measure

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("model_id", [name for name in TINY if name != "demo"])
def test_the_shapes_fit_and_the_catalog_has_the_measured_figures(catalog, model_id):
    measured = measure(catalog[model_id], catalog[TINY[model_id]])
    assert catalog[model_id].model_dump(include=set(measured)) == measured


@pytest.mark.parametrize(
    ("model_id", "gigabytes"), [("wan2.2-5b", 13), ("wan2.2-a14b", 12), ("ltx", 3), ("ltx-2.5", 9)]
)
def test_a_decode_in_the_chosen_tiles_stays_within_its_room_and_uses_much_of_it(catalog, model_id, gigabytes):
    model, room = catalog[model_id], gigabytes * 10**9
    clip = Volume(model.segment_frames, *map(int, model.size.split("x")))
    assert choose_tiles(model, clip, room) is not None
    assert room / 3 < decode_peak(model, clip, room) < room
