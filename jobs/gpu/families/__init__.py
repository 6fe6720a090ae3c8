"""One file per model family. Each also has an entry in `traits.py`."""

from jobs.gpu.families.family import Family
from jobs.gpu.families.helios import Helios
from jobs.gpu.families.ltx import Ltx
from jobs.gpu.families.wan import Wan
from jobs.gpu.families.wan_a14b import WanA14b
from jobs.gpu.families.wan_vace import WanVace

FAMILIES: dict[str, type[Family]] = {"helios": Helios, "ltx": Ltx, "wan": Wan, "wan-a14b": WanA14b, "wan-vace": WanVace}
