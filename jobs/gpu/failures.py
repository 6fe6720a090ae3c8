"""Turns an error from torch or diffusers into one of ours, which says whose fault it is."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch._dynamo.exc import FailOnRecompileLimitHit, TorchDynamoException

from jobs.errors import EngineFault, JobFailed, LongtakeError, OutOfMemory, describe

_OUT_OF_MEMORY = re.compile(
    # "Unable to find an engine" is how cuDNN says that there is no room for its workspace.
    r"out of memory|(can't|cannot) allocate memory|ALLOC_FAILED|bad_alloc|Invalid buffer size|unable to find an engine",
    re.IGNORECASE,
)
# A failure of the compiler is not the job's fault. It comes from a full disk, a killed subprocess or the limit on
# compiles in one process, so the job may well succeed in a new process.
_ENGINE_ERRORS = (torch.AcceleratorError, TorchDynamoException, FailOnRecompileLimitHit)
_DEVICE_FAULT = re.compile(r"CUDA (driver )?error|CU(BLAS|DNN|SOLVER)_STATUS|cuDNN (error|Frontend)|NCCL")


@contextmanager
def sorted_errors() -> Iterator[None]:
    try:
        yield
    except LongtakeError:
        raise
    except Exception as error:
        if is_out_of_memory(error):
            raise OutOfMemory(describe(error)) from error
        if isinstance(error, _ENGINE_ERRORS) or _DEVICE_FAULT.search(str(error)):
            raise EngineFault(describe(error)) from error
        advice = "Try the model's own size and settings."
        raise JobFailed(
            "pipeline_error", f"The model's pipeline refused the job. {advice} {describe(error)}"
        ) from error


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))
