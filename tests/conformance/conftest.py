"""What every entry of the catalog must do, on its real pipeline class and in its production dtypes."""

import pytest

# Each built-in entry, and the entry that inherits from it and has tiny weights.
TINY = {
    "demo": "tiny-demo",
    "wan2.2-5b": "tiny-wan",
    "wan2.2-a14b": "tiny-a14b",
    "wan2.2-a14b-fast": "tiny-a14b-fast",
    "wan2.2-a14b-long": "tiny-a14b-long",
    "wan2.2-t2v-a14b": "tiny-t2v",
    "wan2.2-t2v-a14b-fast": "tiny-t2v-fast",
    "vace-1.3b": "tiny-vace",
    "vace-14b": "tiny-vace-14b",
    "ltx": "tiny-ltx",
    "ltx-distilled": "tiny-ltx-distilled",
    "ltx-2.5": "tiny-ltx2",
    "flux.2-klein": "tiny-flux",
    "helios-base": "tiny-helios",
    "helios-distilled": "tiny-helios-distilled",
}
QUICK = ["tiny-wan", "tiny-ltx", "tiny-ltx2", "tiny-t2v-fast", "tiny-flux"]


@pytest.fixture(
    scope="module",
    params=[pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in TINY.values()],
)
def model(request, catalog):
    return catalog[request.param]
