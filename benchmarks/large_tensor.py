"""Sends a tensor past the 2 GiB mark through S3 and back, and measures the memory beyond the tensor itself."""

import hashlib
import os
import sys
import time

import torch

from benchmarks.rig import MB, peak_memory, report
from jobs.storage import open_store
from jobs.storage.tensors import read_tensors, tensor_chunks
from tests.support.servers import S3

BYTES = 2_200 * MB


def digest(tensor: torch.Tensor) -> str:
    return hashlib.sha256(tensor.numpy().data).hexdigest()


def main() -> None:
    with S3() as s3:
        os.environ.update(s3.environment)
        store = open_store(s3.new_url())
        before = peak_memory(os.getpid())
        tensor = torch.rand(BYTES // 4)
        expected, started = digest(tensor), time.monotonic()
        item = store.write("large", tensor_chunks({"tensor": tensor}))
        written = time.monotonic()
        del tensor
        tensor = read_tensors(store.read(item), item.size)["tensor"]
        read = time.monotonic()
    intact = digest(tensor) == expected
    print(f"{BYTES / MB:.0f} MB up in {written - started:.0f} s, down in {read - written:.0f} s; intact: {intact}")
    met = report("Memory beyond the tensor", (peak_memory(os.getpid()) - before - BYTES) / MB, 300, "MB")
    sys.exit(not (met and intact))


if __name__ == "__main__":
    main()
