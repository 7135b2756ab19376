"""The built-in workloads, as functions on arrays."""

import math
import numbers
import os
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from kerf import _native, _plans, _tuning
from kerf._arrays import TYPE_NAMES, View, copy_to_host, view_of
from kerf._source import StrPath
from kerf.errors import BadInput, BadType

_FLOATS = ("float16", "float32", "float64")
_WHITES = {"uint8": 255, "uint16": 65535, "float32": 1}
_PRECISIONS = {"f32": "float32", "tf32": "float32", "f16": "float16"}
_cache = _plans.PlanCache()
_launching = threading.Lock()


class _Library:
    """The few operations on arrays that the filters need, in NumPy, CuPy or PyTorch."""

    def __init__(self, view: View) -> None:
        self.module: Any = sys.modules[view.library]
        self.is_torch = view.library == "torch"
        self.on_device = view.owner.device if view.library == "cupy" else nullcontext()

    def cast(self, array: Any, dtype_name: str) -> Any:
        dtype = getattr(self.module, dtype_name)
        return array.detach().to(dtype) if self.is_torch else array.astype(dtype, copy=False)

    def dense(self, array: Any, dtype_name: str) -> Any:
        """The array itself if a plan can take it."""
        array = self.cast(array, dtype_name)
        view = view_of("array", array)
        if view.is_dense and (view.device is None or view.address % 16 == 0):
            return array
        copy = self.empty(array, view.shape, dtype_name)
        copy[...] = array
        return copy

    def empty(self, beside: Any, shape: Sequence[int], dtype_name: str) -> Any:
        place = {"device": beside.device} if self.is_torch else {}
        return self.module.empty(tuple(shape), dtype=getattr(self.module, dtype_name), **place)


@dataclass
class _Runner:
    device: str | None
    db: StrPath | None
    tune: float | None

    def run(
        self, space: str, settings: Mapping[str, float | str], arrays: Mapping[str, Any]
    ) -> None:
        views = [view_of(name, array) for name, array in arrays.items()]
        is_on_device = _plans.common_device(views) is not None
        db = os.path.abspath(self.db) if self.db else None
        problem = _tuning.Problem(space, settings, _plans.device_for(views[0], self.device), db)
        if self.tune is not None:
            options, self.tune = _tuning.Options(budget=self.tune), None
            _tuning.tune(problem, options, None, {}, {})
            _cache.clear()
        place = (problem.device, db or os.environ.get("KERF_DB"), is_on_device)
        key = (space, *place, _native.cuda_context(), *settings.items())
        plan = _cache.get(key, lambda: _native.Plan(problem.request()))
        stream = views[0].stream or 0
        with _launching if is_on_device else nullcontext():
            # A plan's runs share its scratch memory, so those on two streams must not overlap.
            if stream != plan.last_stream and not _native.cuda_is_capturing(stream):
                plan.wait()
            _plans.run(plan, views, (), None)


def _take(name: str, given: Any, dtype_names: Sequence[str]) -> View:
    """An array of a library in which kerf cannot make one is taken as NumPy's."""
    view = view_of(name, given)
    if view.dtype_name not in dtype_names:
        allowed = ", ".join(dtype_names)
        raise BadType(f"{name} has elements of {view.dtype_name}, but must have one of {allowed}")
    if view.size == 0:
        raise BadInput(f"{name} is empty")
    if view.library in ("other", "numpy"):
        return view_of(name, np.asarray(copy_to_host(name, given)[0]))
    return view


def _take_image(given: Any) -> View:
    view = _take("image", given, ("uint8", "uint16", *_FLOATS))
    if len(view.shape) != 2 and not (len(view.shape) == 3 and view.shape[2] <= 4):
        raise BadInput(
            f"image has the shape {view.shape}, but must have (height, width), or (height, width, "
            "channels) with up to 4 channels"
        )
    return view


def _number(name: str, given: Any, least: float, greatest: float) -> float:
    if not isinstance(given, numbers.Real):
        raise BadType(f"{name} is a {type(given).__name__}, but must be a number")
    if not least <= float(given) <= greatest:
        raise BadInput(f"{name} is {given}, but must be from {least:g} to {greatest:g}")
    return float(given)


def _count(name: str, given: Any, greatest: int, least: int = 1) -> int:
    if not _number(name, given, least, greatest).is_integer():
        raise BadInput(f"{name} is {given}, but must be a whole number")
    return int(given)


def _sample_dtype(view: View) -> str:
    return "float32" if view.dtype_name in _FLOATS else view.dtype_name


def _filter(
    runner: _Runner, space: str, view: View, pixels: Any, settings: Mapping[str, float | str]
) -> Any:
    """`pixels` is the view's array, or some of its channels."""
    library, dtype_name = _Library(view), _sample_dtype(view)
    source = library.dense(pixels, dtype_name)
    result = library.empty(source, source.shape, dtype_name)
    height, width, channels = (*source.shape, 1)[:3]
    layout = {"width": width, "height": height, "CHANNELS": channels}
    settings = {**layout, "TYPE": TYPE_NAMES[dtype_name], **settings}
    runner.run(space, settings, {"image": source, "dst": result})
    return library.cast(result, view.dtype_name)


def gaussian(
    image: Any,
    sigma: float,
    *,
    radius: int | None = None,
    border: Literal["reflect", "clamp", "zero"] = "reflect",
    device: str | None = None,
    db: StrPath | None = None,
    tune: float | None = None,
) -> Any:
    """A Gaussian blur of each channel, in a new array of the image's shape and type.

    `radius` is 3 sigmas by default, and at most 32. "reflect" does not repeat the edge's pixel.
    `tune` first spends that many seconds tuning for this size, and stores the result."""
    view = _take_image(image)
    sigma = _number("sigma", sigma, 1e-6, 1e6)
    if radius is None and sigma > 32 / 3:
        raise BadInput(f"sigma is {sigma:g}, and 3 sigmas pass the largest radius, 32; give radius")
    if str(border).lower() not in ("reflect", "clamp", "zero"):
        raise BadInput(f"border is {border!r}, but must be 'reflect', 'clamp' or 'zero'")
    settings: dict[str, float | str] = {
        "RADIUS": _count("radius", math.ceil(3 * sigma) if radius is None else radius, 32),
        "BORDER": border.upper(),
        "sigma": sigma,
    }
    with _Library(view).on_device:
        return _filter(_Runner(device, db, tune), "gaussian", view, view.owner, settings)


def bilateral(
    image: Any,
    sigma_spatial: float = 3,
    sigma_color: float | None = None,
    *,
    radius: int = 5,
    device: str | None = None,
    db: StrPath | None = None,
    tune: float | None = None,
) -> Any:
    """OpenCV's bilateral filter, in a new array of the image's shape and type.

    `sigma_color` is in the image's own units: by default 30 / 255 of white, which for floats is 1.
    The last of 2 or 4 channels is alpha, and is copied. `tune` is as for `gaussian`."""
    view = _take_image(image)
    level = _WHITES[_sample_dtype(view)] / 255
    sigma_color = 30 * level if sigma_color is None else sigma_color
    settings = {
        "RADIUS": _count("radius", radius, 16),
        "sigma_spatial": _number("sigma_spatial", sigma_spatial, 1e-6, 1e6),
        "sigma_color": _number("sigma_color", sigma_color, 1e-12, 1e6) / level,
    }
    library, runner = _Library(view), _Runner(device, db, tune)
    with library.on_device:
        if view.shape[2:] not in ((2,), (4,)):
            return _filter(runner, "bilateral", view, view.owner, settings)
        colours = _filter(runner, "bilateral", view, view.owner[..., :-1], settings)
        alpha = library.cast(view.owner[..., -1:], view.dtype_name)
        return library.module.concatenate([colours, alpha], 2)


def _layer_of(views: Mapping[str, View], groups: int) -> dict[str, int]:
    shape, filter_shape = views["input"].shape, views["weights"].shape
    if not 2 <= len(shape) <= 4:
        raise BadInput(f"input has the shape {shape}, but must have (channels, height, width)")
    batch, channels, height, width = (1, 1, *shape)[-4:]
    filters, depth, rows, side = (1, 1, 1, 1, *filter_shape)[-4:]
    if len(filter_shape) not in (2, 4) or (depth * groups, rows) != (channels, side) or side > 7:
        raise BadInput(
            f"weights has the shape {filter_shape}, but must have (filters, {channels / groups:g}, "
            "k, k) with k up to 7"
        )
    if "bias" in views and views["bias"].shape != (filters,):
        raise BadInput(f"bias has the shape {views['bias'].shape}, but must have ({filters},)")
    size = {"width": width, "height": height, "channels": channels, "filters": filters}
    return size | {"KERNEL_SIZE": side, "GROUPS": groups, "BATCH": batch}


def _for_both_axes(name: str, given: Any, greatest: int, least: int = 1) -> int:
    """A network's layers keep a pair, with a number for each axis."""
    if isinstance(given, tuple | list) and len(given) == 2:
        if given[0] != given[1]:
            raise BadInput(f"{name} is {given}, but must be the same along both axes")
        given = given[0]
    return _count(name, given, greatest, least)


def _paddings(given: Any, side: int, dilation: int, stride: int) -> tuple[int, int]:
    """The zeros before and after each axis."""
    if not isinstance(given, str):
        each = side // 2 * dilation if given is None else _for_both_axes("padding", given, 256, 0)
        return each, each
    if given != "valid" and (given, stride) != ("same", 1):
        raise BadInput(
            f"padding is {given!r}, but must be a number, 'valid', or 'same' at stride 1"
        )
    both = 0 if given == "valid" else (side - 1) * dilation
    return both // 2, both - both // 2


def conv2d(
    input: Any,
    weights: Any,
    bias: Any = None,
    *,
    stride: int | tuple[int, int] = 1,
    padding: int | tuple[int, int] | Literal["same", "valid"] | None = None,
    dilation: int | tuple[int, int] = 1,
    groups: int = 1,
    slope: float = 1,
    precision: Literal["f32", "tf32", "f16"] = "f32",
    device: str | None = None,
    db: StrPath | None = None,
    tune: float | None = None,
) -> Any:
    """A layer of a convolutional network.

    `input` is (channels, height, width), or a batch of those, and `weights` is (filters, channels /
    groups, k, k). A grey image and one k x k filter give a grey image. Each side is padded with
    `padding` zeros, by default k // 2 * dilation. Negative outputs are multiplied by `slope`, so 0
    is ReLU. "tf32" and "f16" round the operands, and use tensor cores where there are any. An 8-bit
    input gives floats. `tune` is as for `gaussian`."""
    given = {"input": input, "weights": weights} | ({} if bias is None else {"bias": bias})
    views = {name: _take(name, array, ("uint8", *_FLOATS)) for name, array in given.items()}
    _plans.common_device(views.values())
    if precision not in _PRECISIONS:
        raise BadInput(f"precision is {precision!r}, but must be 'f32', 'tf32' or 'f16'")
    layer = _layer_of(views, _count("groups", groups, 2**31))
    stride, dilation = _for_both_axes("stride", stride, 4), _for_both_axes("dilation", dilation, 64)
    side, dtype_name = layer["KERNEL_SIZE"], _PRECISIONS[precision]
    before, after = _paddings(padding, side, dilation, stride)
    settings: dict[str, float | str] = {
        **layer,
        "STRIDE": stride,
        "DILATION": dilation,
        "PADDING": "HALF" if before == side // 2 * dilation else before,
        "END_PADDING": "SAME" if after == before else after,
        "TYPE": TYPE_NAMES[dtype_name],
        "TF32": int(precision == "tf32"),
        "slope": _number("slope", slope, -1e30, 1e30),
    }
    gain = before + after - (side - 1) * dilation - 1
    plane = [max((layer[axis] + gain) // stride + 1, 0) for axis in ("height", "width")]
    source = views["input"]
    has_filter_axis = len(source.shape) > 2 or len(views["weights"].shape) > 2
    out_shape = [*source.shape[:-3], *([layer["filters"]] if has_filter_axis else []), *plane]
    library = _Library(source)
    with library.on_device:
        arrays = {name: _Library(own).dense(own.owner, dtype_name) for name, own in views.items()}
        if bias is None:
            arrays["bias"] = library.empty(source.owner, (layer["filters"],), dtype_name)
            arrays["bias"][...] = 0
        result = arrays["output"] = library.empty(source.owner, out_shape, dtype_name)
        _Runner(device, db, tune).run("conv2d", settings, arrays)
        return result if source.dtype_name == "uint8" else library.cast(result, source.dtype_name)
