"""Makes torch and diffusers report the versions that a fixture was made with.

A checkpoint's fingerprint includes both versions, so another build of torch rightly discards the checkpoint. The
upgrade test asks whether our own changes discard it, and must get the same answer on every machine.
"""

from importlib import import_module


def report_versions(versions):
    for name, version in versions.items():
        library = import_module(name)
        # Torch's version has a class of its own, which must be kept.
        library.__version__ = type(library.__version__)(version)
