"""Finds the memory of an array of any library, and copies it to and from the host."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kerf import _native
from kerf.errors import BadInput, BadType, Error

# kerf's names for element types, and the libraries'.
DTYPE_NAMES = {
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "bfloat16",
    "f8e4m3": "float8_e4m3fn",
    "f8e5m2": "float8_e5m2",
    "bool": "bool",
    "c64": "complex64",
    "c128": "complex128",
}
TYPE_NAMES = {dtype: name for name, dtype in DTYPE_NAMES.items()}
# NumPy lacks these, so they travel as their bits.
BITS_OF = {"bfloat16": "uint16", "float8_e4m3fn": "uint8", "float8_e5m2": "uint8"}

_DLPACK_FAMILIES = {0: "int{}", 1: "uint{}", 2: "float{}", 4: "bfloat{}", 5: "complex{}", 6: "bool"}
_DLPACK_FAMILIES |= {10: "float8_e4m3fn", 12: "float8_e5m2"}
_DLPACK_HOST, _DLPACK_CUDA = (1, 3), (2, 13)
_LEGACY_STREAM = 1


def numpy_dtype(type_name: str) -> np.dtype[Any]:
    name = DTYPE_NAMES[type_name]
    return np.dtype(BITS_OF.get(name, name))


@dataclass(slots=True)
class View:
    """An array's memory. `owner` keeps it alive."""

    name: str
    owner: Any
    library: str  # "numpy", "cupy", "torch" or "other"
    address: int
    dtype: np.dtype[Any]  # of the elements, or of their bits
    dtype_name: str
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None  # in bytes; None if it is dense
    is_writable: bool = True
    device: int | None = None  # CUDA's ordinal; None on the host
    stream: int | None = None  # where its library queues work on it, if that is known

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def place(self) -> str:
        return "the host" if self.device is None else f"cuda:{self.device}"

    @property
    def is_dense(self) -> bool:
        step = self.dtype.itemsize
        for length, stride in zip(self.shape[::-1], (self.strides or ())[::-1], strict=False):
            if length > 1 and stride != step:
                return False
            step *= length
        return True

    def to_host(self) -> NDArray[Any]:
        """The array itself if it is in host memory, and then only valid as long as this view."""
        if self.size == 0:
            return np.empty(self.shape, self.dtype)
        first, end = 0, self.nbytes
        if self.strides is not None:
            reaches = [(n - 1) * step for n, step in zip(self.shape, self.strides, strict=True)]
            first = sum(reach for reach in reaches if reach < 0)
            end = sum(reach for reach in reaches if reach > 0) + self.dtype.itemsize
        memory: Any
        if self.device is None:
            memory = _native.host_bytes(self.address + first, end - first)
        else:
            memory = np.empty(end - first, np.uint8)
            _native.cuda_read(memory.ctypes.data, self.address + first, end - first)
        return np.ndarray(self.shape, self.dtype, memory, -first, self.strides)

    def like(self, array: NDArray[Any]) -> Any:
        """`array`, which has this view's elements, as CuPy's or PyTorch's if this view is."""
        if self.library == "torch":
            torch = sys.modules["torch"]
            return torch.from_numpy(array).view(self.owner.dtype).to(self.owner.device)
        if self.library == "cupy":
            with self.owner.device:
                return sys.modules["cupy"].asarray(array)
        return array.view(self.owner.dtype) if self.library == "numpy" else array


def current_stream_function(library: str) -> Callable[[int], object]:
    """From a device's ordinal to the stream on which CuPy or PyTorch is queueing work."""
    module: Any = sys.modules[library]
    # For PyTorch, as Triton does: the public function takes longer than a launch.
    function: Callable[[int], object] = (
        module.cuda.get_current_stream if library == "cupy" else module._C._cuda_getCurrentRawStream
    )
    return function


def array_class(library: str) -> type:
    """A class that no array has if the program has not imported the library."""
    name = "Tensor" if library == "torch" else "ndarray"
    return getattr(sys.modules.get(library), name, View)


def _dtype_name(dtype: np.dtype[Any]) -> str:
    return dtype.name if dtype.isnative and not dtype.names else str(dtype)


def _view_of_numpy(name: str, array: NDArray[Any]) -> View:
    if array.dtype.hasobject:
        raise BadType(f"{name} is an array of Python objects")
    kind = (array.dtype, _dtype_name(array.dtype))
    address, is_writable = array.ctypes.data, array.flags.writeable
    return View(name, array, "numpy", address, *kind, array.shape, array.strides, is_writable)


def _view_of_cupy(name: str, array: Any) -> View:
    kind = (array.dtype, _dtype_name(array.dtype))
    view = View(name, array, "cupy", array.data.ptr, *kind, array.shape, array.strides)
    view.device = array.data.device_id
    view.stream = _native.stream_handle(current_stream_function("cupy")(array.data.device_id))
    return view


def _dtype_called(name: str, dtype_name: str) -> np.dtype[Any]:
    if dtype_name not in TYPE_NAMES:
        raise BadType(f"{name} has elements of {dtype_name}, which kerf does not know")
    return numpy_dtype(TYPE_NAMES[dtype_name])


def _view_of_torch(name: str, tensor: Any) -> View:
    if tensor.device.type not in ("cpu", "cuda"):
        raise BadInput(f"{name} is on {tensor.device}, which is neither the host nor a CUDA device")
    if str(tensor.layout) != "torch.strided" or tensor.is_conj() or tensor.is_neg():
        raise BadInput(f"{name} is sparse, or a lazy conjugate or negative; give a plain tensor")
    dtype_name = str(tensor.dtype).removeprefix("torch.")
    dtype = _dtype_called(name, dtype_name)
    strides = tuple(step * dtype.itemsize for step in tensor.stride())
    shape = tuple(tensor.shape)
    view = View(name, tensor, "torch", tensor.data_ptr(), dtype, dtype_name, shape, strides)
    if tensor.is_cuda:
        view.device = tensor.get_device()
        view.stream = _native.stream_handle(current_stream_function("torch")(tensor.get_device()))
    return view


def _view_of_cuda_interface(name: str, array: Any, interface: dict[str, Any]) -> View:
    if interface.get("mask") is not None:
        raise BadInput(f"{name} has a mask, which a kernel would not see")
    dtype = np.dtype(interface["typestr"])
    if dtype.kind == "V" and interface.get("descr"):
        dtype = np.dtype(interface["descr"])
    address, is_read_only = interface["data"]
    shape, strides = tuple(interface["shape"]), interface.get("strides")
    view = View(name, array, "other", address, dtype, _dtype_name(dtype), shape, strides)
    view.is_writable = not is_read_only
    view.device = _native.cuda_find_device(address) if view.size else 0
    stream = interface.get("stream")
    view.stream = 0 if stream == _LEGACY_STREAM else stream
    return view


def _view_of_dlpack(name: str, array: Any, stream: int | None) -> View:
    kind, ordinal = array.__dlpack_device__()
    if kind not in _DLPACK_HOST + _DLPACK_CUDA:
        raise BadInput(f"{name} is neither on the host nor on a CUDA device")
    keywords = {"stream": stream or _LEGACY_STREAM} if kind in _DLPACK_CUDA else {}
    try:
        capsule = array.__dlpack__(max_version=(1, 0), **keywords)
    except TypeError:  # the protocol's way to say that a producer is older than version 1
        capsule = array.__dlpack__(**keywords)
    address, (code, bits, lanes), shape, steps, is_writable = _native.read_dlpack(capsule)
    dtype_name = _DLPACK_FAMILIES.get(code, f"DLPack type {code}").format(bits)
    dtype = _dtype_called(name, dtype_name if lanes == 1 else f"{dtype_name} x {lanes}")
    strides = steps and tuple(step * dtype.itemsize for step in steps)
    view = View(name, capsule, "other", address, dtype, dtype_name, shape, strides, is_writable)
    view.device = ordinal if kind in _DLPACK_CUDA else None
    return view


def _view_of_other(name: str, array: Any, stream: int | None) -> View:
    try:
        interface = getattr(array, "__cuda_array_interface__", None)
    except TypeError:  # a type, such as bfloat16, that only DLPack can name
        interface = None
    if interface is not None and (interface["typestr"][1] != "V" or not has_dlpack(array)):
        return _view_of_cuda_interface(name, array, interface)
    if has_dlpack(array):
        return _view_of_dlpack(name, array, stream)
    if hasattr(array, "__array_interface__"):
        return _view_of_numpy(name, np.asarray(array))
    if isinstance(array, bytes | bytearray | memoryview) or hasattr(array, "buffer_info"):
        return _view_of_numpy(name, np.asarray(memoryview(array)))
    raise BadType(
        f"{name} is a {type(array).__name__}, but must be an array: NumPy's, or one with DLPack "
        "or __cuda_array_interface__"
    )


def has_dlpack(array: Any) -> bool:
    return hasattr(array, "__dlpack__")


def view_of(name: str, array: Any, stream: int | None = None) -> View:
    """`stream` is the one that will use it, which a DLPack producer makes wait for its own."""
    if isinstance(array, np.ndarray):
        return _view_of_numpy(name, array)
    if isinstance(array, np.generic):
        raise BadType(f"{name} is a number, but must be an array")
    if isinstance(array, array_class("cupy")):
        return _view_of_cupy(name, array)
    if isinstance(array, array_class("torch")):
        return _view_of_torch(name, array)
    try:
        return _view_of_other(name, array, stream)
    except BadType:
        raise
    except (BufferError, Error) as error:
        message = str(error)
        raise BadInput(message if message.startswith(name) else f"{name}: {message}") from error


def copy_to_host(name: str, array: Any) -> tuple[NDArray[Any], str]:
    """The contents of an array, a list or a number, and the name of their type."""
    if isinstance(array, list | tuple | int | float | complex | np.generic):
        array = np.asarray(array)
    view = view_of(name, array)
    if view.library == "numpy":
        return view.owner, view.dtype_name
    contents = view.to_host()
    return contents.copy() if view.device is None else contents, view.dtype_name
