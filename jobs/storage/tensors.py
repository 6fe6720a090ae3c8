"""Streams tensors in the safetensors format: the header, then slices of each tensor's own buffer.

We do not use `safetensors.torch.save`, because it would hold three copies of the data in memory. This is the only
module in this package that needs torch.
"""

import json
import math
from collections.abc import Iterable, Iterator, Mapping

import torch

from jobs.errors import DamagedObject
from jobs.storage.store import CHUNK_BYTES, Chunk

FORMAT_VERSION = "1"

_DTYPES = {
    "F64": torch.float64,
    "F32": torch.float32,
    "F16": torch.float16,
    "BF16": torch.bfloat16,
    "I64": torch.int64,
    "I32": torch.int32,
    "U8": torch.uint8,
    "BOOL": torch.bool,
}
_NAMES = {dtype: name for name, dtype in _DTYPES.items()}


def tensor_chunks(tensors: Mapping[str, torch.Tensor]) -> Iterator[Chunk]:
    header: dict[str, object] = {"__metadata__": {"format_version": FORMAT_VERSION}}
    offset = 0
    for name, tensor in tensors.items():
        span = [offset, offset := offset + tensor.nbytes]
        header[name] = {"dtype": _NAMES[tensor.dtype], "shape": list(tensor.shape), "data_offsets": span}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    yield len(text).to_bytes(8, "little") + text
    for tensor in tensors.values():
        buffer = _bytes_of(tensor.detach().cpu().contiguous())
        for start in range(0, len(buffer), CHUNK_BYTES):
            yield buffer[start : start + CHUNK_BYTES]


def read_tensors(chunks: Iterable[bytes], size: int) -> dict[str, torch.Tensor]:
    """Reads the tensors of one object. `size` is the object's size in bytes, as its row in the database gives it.

    The checksum can be verified only after the last chunk. Until then, `size` limits how much memory a damaged header
    can make us allocate.
    """
    reader = _Reader(chunks)
    try:
        header_size = int.from_bytes(reader.take(8), "little")
        if header_size > size:
            raise ValueError("the header is longer than the object")
        header = json.loads(reader.take(header_size))
        header.pop("__metadata__", None)
        layouts = {
            name: (entry["shape"], _DTYPES[entry["dtype"]])
            for name, entry in sorted(header.items(), key=lambda item: item[1]["data_offsets"])
        }
        if 8 + header_size + sum(math.prod(shape) * dtype.itemsize for shape, dtype in layouts.values()) != size:
            raise ValueError("the shapes do not add up to the object's size")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise DamagedObject(f"A tensor object has a damaged header: {error}.") from error
    tensors = {name: torch.empty(shape, dtype=dtype) for name, (shape, dtype) in layouts.items()}
    for tensor in tensors.values():
        reader.fill(_bytes_of(tensor))
    reader.expect_end()
    return tensors


def _bytes_of(tensor: torch.Tensor) -> memoryview:
    return memoryview(tensor.reshape(-1).view(torch.uint8).numpy().data) if tensor.numel() else memoryview(b"")


class _Reader:
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = iter(chunks)
        self._rest = memoryview(b"")

    def take(self, count: int) -> bytearray:
        taken = bytearray(count)
        self.fill(memoryview(taken))
        return taken

    def fill(self, target: memoryview) -> None:
        while target:
            if not self._rest and not (self._advance()):
                raise DamagedObject("A tensor object ends early.")
            count = min(len(target), len(self._rest))
            target[:count] = self._rest[:count]
            target, self._rest = target[count:], self._rest[count:]

    def expect_end(self) -> None:
        if self._rest or self._advance():
            raise DamagedObject("A tensor object is longer than its header says.")

    def _advance(self) -> bool:
        self._rest = memoryview(next(self._chunks, b""))
        return bool(self._rest)
