"""Makes torch and diffusers report the versions that a fixture was made with, and obeys the fault rules as usual.

A checkpoint's fingerprint includes both versions, so another build of torch rightly discards the checkpoint. The
upgrade test asks whether our own changes discard it, and must get the same answer on every machine.
"""

import json
import os
import runpy
import sys
from importlib.machinery import PathFinder

VERSIONS = json.loads(os.environ["TEST_LIBRARY_VERSIONS"])


class VersionFinder:
    """Acts when a library is imported, because importing it here would load torch in the worker's parent too."""

    def find_spec(self, name, path=None, target=None):
        if name not in VERSIONS:
            return None
        spec = PathFinder.find_spec(name, path, target)
        execute = spec.loader.exec_module

        def execute_and_set_version(module):
            execute(module)
            # diffusers replaces its own module, and torch's version has a class of its own that must be kept.
            library = sys.modules[name]
            library.__version__ = type(library.__version__)(VERSIONS[name])

        spec.loader.exec_module = execute_and_set_version
        return spec


sys.meta_path.insert(0, VersionFinder())
# Python loads only the first sitecustomize on its path, so this one must run the one that it hides.
runpy.run_path(os.environ["TEST_HIDDEN_SITECUSTOMIZE"])
