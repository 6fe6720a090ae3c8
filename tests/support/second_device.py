"""A simulated GPU. Its tensors are really on the host, but it raises wherever a real one would.

It shows that tensors are moved to where they are used. It shows nothing about kernels, streams' timing or speed.
"""

import weakref
from contextlib import ExitStack, contextmanager, nullcontext
from types import SimpleNamespace
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

HOST = torch.device("cpu")
# These take a tensor of either device beside their first.
_MAY_MIX = {"copy_", "view_as", "expand_as", "reshape_as", "__set__", "_has_compatible_shallow_copy_type"}
_INDEXING = {"__getitem__", "__setitem__"}


class SecondDevice(TorchFunctionMode):
    def __init__(self, kind):
        super().__init__()
        self.device = torch.device(kind, 0)
        # Views share their storage, so it is the storage that is on one device or the other.
        self._storages = weakref.WeakValueDictionary()
        self.streams, self.recorded = [], 0

    def holds(self, tensor):
        with torch._C.DisableTorchFunction():
            return id(tensor.untyped_storage()) in self._storages

    def share_of(self, module):
        """Returns the share of a module's weights that is on the device."""
        weights = list(module.parameters())
        return sum(weight.nbytes for weight in weights if self.holds(weight)) / sum(weight.nbytes for weight in weights)

    def __torch_function__(self, function, types, arguments=(), options=None):
        name, options = getattr(function, "__name__", ""), dict(options or {})
        if name == "__get__":
            return self._attribute(function, arguments[0])
        if name in ("to", "cpu", "cuda", "type_as"):
            return self._moved(name, *arguments, **options)
        if name in ("_parse_to", "device"):
            return function(*arguments, **options)
        tensors = [each for each in tree_leaves((arguments, options)) if isinstance(each, torch.Tensor)]
        on_device = any(map(self.holds, tensors))
        if name in ("numpy", "__array__") and on_device:
            raise TypeError(f"Cannot convert a tensor on {self.device} to numpy.")
        if options.get("device") is not None and torch.device(options["device"]).type != "meta":
            on_device, options["device"] = torch.device(options["device"]) != HOST, HOST
            if name in ("tensor", "as_tensor") and isinstance(arguments[0], torch.Tensor):
                return self._moved("to", arguments[0], self.device if on_device else HOST, options.get("dtype"))
        elif on_device and name not in _MAY_MIX:
            self._check_together(name, arguments, tensors)
        if on_device and options.get("generator") is not None:
            raise RuntimeError(f"{name} got a generator on the CPU for a tensor on {self.device}.")
        result = function(*arguments, **options)
        return self._marked(result) if on_device and name not in _MAY_MIX else result

    def _attribute(self, getter, tensor):
        name = getter.__self__.__name__ if hasattr(getter.__self__, "__name__") else ""
        if name in ("device", "is_cpu") and self.holds(tensor):
            return self.device if name == "device" else False
        return getter(tensor)

    def _check_together(self, name, arguments, tensors):
        # A tensor on the device takes an index from the host, and a slice is assigned across devices by a copy.
        index_is_on_host = name in _INDEXING and not any(map(self.holds, _tensors_in(arguments[1])))
        if index_is_on_host or (name == "__getitem__" and self.holds(arguments[0])):
            return
        # Any operation takes a scalar from the host.
        if any(tensor.ndim and not self.holds(tensor) for tensor in tensors):
            raise RuntimeError(f"{name} got tensors on two devices, {self.device} and the CPU.")

    def _moved(self, name, tensor, *arguments, **options):
        target, dtype = {"cpu": HOST, "cuda": self.device}.get(name), None
        for value in (*arguments, *options.values()):
            if isinstance(value, torch.Tensor):
                target, dtype = self.device if self.holds(value) else value.device, value.dtype
            elif isinstance(value, torch.dtype):
                dtype = value
            elif isinstance(value, str | torch.device):
                target = torch.device(value)
        if target is not None and target.type == "meta":
            return tensor.to(target, dtype)
        on_device = self.holds(tensor) if target is None else target.type != "cpu"
        moved = tensor.to(dtype or tensor.dtype, copy=options.get("copy", False) or on_device != self.holds(tensor))
        return self._marked(moved) if on_device else moved

    def _marked(self, result):
        for tensor in _tensors_in(result):
            if tensor.dtype in (torch.float64, torch.complex128) and self.device.type == "mps":
                raise TypeError("MPS has no float64.")
            self._storages[id(tensor.untyped_storage())] = tensor.untyped_storage()
        return result


def _tensors_in(value):
    return [each for each in tree_leaves(value) if isinstance(each, torch.Tensor)]


@contextmanager
def second_device(kind="cuda", gigabytes=80, generation=(9, 0)):
    simulated = SecondDevice(kind)
    card = SimpleNamespace(name="Simulated GPU", total_memory=gigabytes << 30, major=generation[0], minor=generation[1])

    def new_stream(*_):
        simulated.streams.append(stream := mock.NonCallableMock(spec=["synchronize", "record_event"]))
        return stream

    def record(*_):
        simulated.recorded += 1

    default_stream = mock.NonCallableMock(spec=["synchronize", "record_event"])
    cuda = {"is_available": True, "get_device_properties": card, "get_arch_list": ["sm_75", "sm_80", "sm_90"]}
    cuda |= {"current_stream": default_stream, "stream": nullcontext(), "is_current_stream_capturing": False}
    cuda |= {"device_count": 1}
    cuda |= {"memory_allocated": 0, "max_memory_allocated": 0, "empty_cache": None, "synchronize": None}
    mps = {"recommended_max_memory": gigabytes << 30, "current_allocated_memory": 0, "empty_cache": None}
    with ExitStack() as stack:
        for name, value in (cuda if kind == "cuda" else mps).items():
            stack.enter_context(mock.patch(f"torch.{kind}.{name}", lambda *_, value=value: value))
        stack.enter_context(mock.patch.multiple(torch.Tensor, pin_memory=lambda tensor: tensor, record_stream=record))
        stack.enter_context(mock.patch("torch.cuda.Stream", new_stream))
        stack.enter_context(mock.patch("torch.version.cuda", "13.0" if kind == "cuda" else None))
        stack.enter_context(mock.patch("torch.backends.mps.is_available", lambda: kind == "mps"))
        yield stack.enter_context(simulated)
