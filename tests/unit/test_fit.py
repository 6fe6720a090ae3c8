"""Which placement and how many tiles each entry gets on each card."""

import pytest

from jobs.catalog.reading import load_catalog
from jobs.gpu.memory.fit import Tiles, Volume, choose_tiles, count_tiles, placements_that_fit, room_for_vae
from jobs.gpu.preflight import expected_bytes

CATALOG = load_catalog()
CARDS = (8, 12, 16, 24, 32, 48, 80)
# Each cell has the placement's first word, and the number of tiles if there are several. A dash means that none fits.
TABLE = """
demo                  resident  resident  resident  resident  resident  resident  resident
wan2.2-5b             -         group/14  group/5   model/2   text/3    text      resident
ltx                   group/2   text/2    text      resident  resident  resident  resident
ltx-distilled         group/2   group     group     group     model     resident  resident
ltx-2.5               -         -         group/3   group     group     group     text
wan2.2-a14b           -         -         group/3   group     group     model     text/2
wan2.2-a14b-fast      -         -         group/3   group     group     model     text/2
wan2.2-a14b-long      group/2   group     group     group     group     model     text
wan2.2-t2v-a14b       -         -         group/3   group     group     model     text/2
wan2.2-t2v-a14b-fast  -         -         group/3   group     group     model     text/2
vace-1.3b             group/2   model     text      text      resident  resident  resident
vace-14b              -         -         -         group     group     group     resident
helios-base           group     group     group     group     group     resident  resident
helios-distilled      group     group     group     group     group     resident  resident
flux.2-klein          group     text      text      resident  resident  resident  resident
"""
ROWS = {name: cells for name, *cells in map(str.split, TABLE.strip().splitlines())}


def cell(model, gigabytes):
    # A card reports a little less than it is sold with.
    memory, sizes = int(0.985 * gigabytes * 2**30), expected_bytes(model) or {"text_encoder": 0}
    if not (fitting := placements_that_fit(model, sizes, memory)):
        return "-"
    clip = Volume(model.segment_frames, *map(int, model.size.split("x")))
    tiles = count_tiles(clip, choose_tiles(model, clip, room_for_vae(fitting[0], model, sizes, memory)))
    return fitting[0].partition("_")[0] + f"/{tiles}" * (tiles > 1)


@pytest.mark.parametrize("model_id", CATALOG)
def test_every_entry_on_every_card(model_id):
    assert [cell(CATALOG[model_id], gigabytes) for gigabytes in CARDS] == ROWS[model_id]


def test_an_idle_text_encoder_costs_neither_tiles_nor_moves_of_the_transformer():
    assert cell(CATALOG["vace-1.3b"], 16) == "text"
    assert [cell(CATALOG["wan2.2-5b"], gigabytes) for gigabytes in (40, 48)] == ["text", "text"]
    assert cell(CATALOG["helios-distilled"], 40).startswith("text")


def test_fp8_counts_half_of_the_transformer():
    assert cell(CATALOG["wan2.2-5b"].model_copy(update={"fp8": True}), 24).startswith("text")


def test_less_room_never_gives_fewer_tiles_and_no_room_gives_the_smallest():
    model, clip = CATALOG["wan2.2-5b"], Volume(121, 1280, 704)
    counts = [count_tiles(clip, choose_tiles(model, clip, gigabytes * 10**9)) for gigabytes in range(25, -1, -1)]
    assert counts == sorted(counts)
    assert {1, 2, 3, 4} < set(counts)
    assert choose_tiles(model, clip, 0) == Tiles(192, 192)


def test_the_decode_of_ltx_needs_4_8_gb_and_a_margin():
    clip = Volume(121, 768, 512)
    assert choose_tiles(CATALOG["ltx"], clip, int(5.5e9)) is None
    assert choose_tiles(CATALOG["ltx"], clip, int(4.7e9)) is not None
