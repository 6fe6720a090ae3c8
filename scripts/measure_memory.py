"""Prints the catalog's figures for memory, measured on torch's `meta` device. It needs no GPU and no download.

python -m scripts.measure_memory [MODEL ...]
"""

import logging
import sys

from jobs.catalog.reading import load_catalog
from jobs.gpu.library_logs import adopt_library_logs
from tests.conformance.conftest import TINY
from tests.support.model_cache import tiny_catalog_path
from tests.support.on_meta import measure


def main() -> None:
    adopt_library_logs()
    logging.disable(logging.WARNING)
    catalog = load_catalog(tiny_catalog_path())
    for model_id in sys.argv[1:] or [name for name in TINY if name != "demo"]:
        print(f'["{model_id}"]')
        for key, value in measure(catalog[model_id], catalog[TINY[model_id]]).items():
            table = isinstance(value, dict) and ", ".join(f"{name} = {size}" for name, size in value.items())
            print(f"{key} = {f'{{ {table} }}' if table else value}", flush=True)


if __name__ == "__main__":
    main()
