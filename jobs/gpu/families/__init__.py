"""There is one file for each model family here. Each family also has a line in `catalog/traits.py`."""

import gc
import importlib
from functools import cache
from typing import Any

from jobs.gpu.families.family import Family

# Each family's module in this package, and its class there. They are named and not imported, so that a worker
# imports only the pipelines of the model that it loads.
FAMILIES = {
    "flux2": ("flux2", "Flux2"),
    "helios": ("helios", "Helios"),
    "ltx": ("ltx", "Ltx"),
    "ltx2": ("ltx2", "Ltx2"),
    "wan": ("wan", "Wan5b"),
    "wan-a14b": ("wan_a14b", "WanA14b"),
    "wan-a14b-long": ("wan_a14b", "WanA14b"),
    "wan-t2v-a14b": ("wan", "Wan"),
    "wan-vace": ("wan_vace", "WanVace"),
}


@cache
def import_family(name: str) -> type[Family[Any]]:
    module, class_name = FAMILIES[name]
    # Importing a pipeline makes a great many objects that live as long as the process. The garbage collector would
    # scan them again and again, both during the import and at each later unloading of a model.
    gc.disable()
    try:
        family: type[Family[Any]] = getattr(importlib.import_module(f"{__name__}.{module}"), class_name)
    finally:
        gc.freeze()
        gc.enable()
    return family
