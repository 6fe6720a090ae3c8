"""One file per model family."""

from jobs.gpu.families.family import Family
from jobs.gpu.families.ltx import Ltx
from jobs.gpu.families.wan import Wan

FAMILIES: dict[str, type[Family]] = {"ltx": Ltx, "wan": Wan}
