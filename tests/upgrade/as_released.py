"""Gives a worker the `demo` model and the libraries' versions that a fixture was made with.

A checkpoint's fingerprint includes both, so other weights or another build of torch rightly discard the checkpoint.
The upgrade test asks whether our own changes discard it, and must get the same answer on every machine.
"""

from importlib import import_module

from jobs.gpu.weights import sources


def compute_as_released(versions, demo_folder):
    sources.locate = lambda _model: demo_folder
    for name, version in versions.items():
        library = import_module(name)
        # Torch's version has a class of its own, which must be kept.
        library.__version__ = type(library.__version__)(version)
