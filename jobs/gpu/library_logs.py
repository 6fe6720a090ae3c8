"""Makes diffusers and transformers log through our handler, with its format and its redaction."""

import logging

_NOISY = (
    # This warns at every segment about timesteps without sigmas, which is how the LTX pipeline always calls it.
    "diffusers.schedulers",
    # This advises installing torchvision, which no family needs.
    "transformers.utils.import_utils",
    # When it is imported, this one misses compiled kernels that we do not use, and makes the next two warn.
    "torchao",
    "diffusers.quantizers.torchao",
    "torch.utils._pytree",
)


def adopt_library_logs() -> None:
    """Call this before any pipeline is imported, because importing one already logs."""
    for name in _NOISY:
        logging.getLogger(name).setLevel(logging.ERROR)
    # These come late, because they import torchao.
    import diffusers
    import transformers

    for library in (diffusers, transformers):
        library.utils.logging.disable_progress_bar()
        library.utils.logging.disable_default_handler()
        library.utils.logging.enable_propagation()
