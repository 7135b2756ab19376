"""The right answer, as arrays or as a function of the caller's."""

import inspect
import logging
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kerf import _shapes
from kerf._arguments import Call
from kerf._arrays import BITS_OF, View, copy_to_host
from kerf._space import KernelSpace
from kerf.errors import BadInput, BadType

Answer = Mapping[str, Any] | Callable[..., Any]


def as_output(view: View, shape: tuple[int, ...], given: Any, what: str) -> NDArray[Any]:
    """Values for the array of `view`, dense and of its type."""
    values, dtype_name = copy_to_host(what, given)
    is_bits = view.dtype_name in BITS_OF or dtype_name in BITS_OF
    is_whole = values.dtype.kind in "iub" and view.dtype.kind in "iu"
    if dtype_name != view.dtype_name and (
        is_bits or not (is_whole or np.can_cast(values.dtype, view.dtype, "same_kind"))
    ):
        raise BadType(f"{what} has elements of {dtype_name}, but {view.name} of {view.dtype_name}")
    is_flat = 1 in (values.squeeze().ndim, sum(length > 1 for length in shape))
    if values.size != np.prod(shape) or not (is_flat or values.squeeze().shape == _squeezed(shape)):
        raise BadInput(f"{what} has the shape {values.shape}, but {view.name} has {shape}")
    return np.ascontiguousarray(values, None if is_bits else view.dtype)


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(length for length in shape if length != 1)


def _outputs(space: KernelSpace, call: Call) -> list[str]:
    return [name for name in call.views if space.arguments.arrays[name].is_output]


def _name_outputs(space: KernelSpace, call: Call, given: Any, what: str) -> Mapping[str, Any]:
    """Arrays with no names are for the ones that the kernel writes, in order."""
    outputs = _outputs(space, call)
    if isinstance(given, Mapping):
        for name in given.keys() - outputs:
            raise BadInput(f"{what} names {name}, but the outputs are {', '.join(outputs)}")
        if not given:
            raise BadInput(f"{what} names no output")
        return given
    arrays = given if isinstance(given, tuple) else (given,)
    if len(arrays) != len(outputs):
        drafted = space.source.drafted_buffers
        outputs = [name for name in outputs if drafted.get(name, {}).get("role") != "in"]
    if len(arrays) != len(outputs):
        raise BadType(f"{what} must be a dict with some of the names {', '.join(outputs)}")
    return dict(zip(outputs, arrays, strict=True))


def expected_arrays(space: KernelSpace, call: Call, expected: Any) -> dict[str, NDArray[Any]]:
    return {
        name: as_output(call.views[name], call.views[name].shape, given, f"expected[{name!r}]")
        for name, given in _name_outputs(space, call, expected, "expected").items()
    }


def _apply(function: Callable[..., Any], values: dict[str, Any]) -> Any:
    """By name if it names only the kernel's arguments, and else with all of them in order."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        return function(*values.values())
    named = [own for own in parameters if own.kind in (own.POSITIONAL_OR_KEYWORD, own.KEYWORD_ONLY)]
    others = {own.kind for own in parameters if own not in named}
    unknown = [own.name for own in named if own.name not in values and own.default is own.empty]
    if not unknown and others <= {inspect.Parameter.VAR_KEYWORD}:
        wanted = values if others else [own.name for own in named if own.name in values]
        return function(**{name: values[name] for name in wanted})
    try:
        inspect.signature(function).bind(*values.values())
    except TypeError:
        raise BadType(
            f"the reference function must take some of ({', '.join(values)}) by those names, or "
            "all of them in order"
        ) from None
    return function(*values.values())


def is_function(answer: Any) -> bool:
    return callable(answer) or (isinstance(answer, Mapping) and any(map(callable, answer.values())))


class ReferenceFunction:
    """What the library calls for the right answer, on any inputs and at any size."""

    def __init__(
        self, function: Answer, space: KernelSpace, call: Call, shapes: dict[str, _shapes.Shape]
    ) -> None:
        if isinstance(function, Mapping) and not all(map(callable, function.values())):
            raise BadType("expected mixes functions and arrays; give one kind")
        self._function = function
        self._space = space
        self._call = call
        self._shapes = shapes
        self._has_answered = False

    def _answer(self, values: dict[str, Any]) -> Mapping[str, Any]:
        if isinstance(self._function, Mapping):
            given: Any = {name: _apply(own, values) for name, own in self._function.items()}
        else:
            given = _apply(self._function, values)
        if given is None:  # it wrote into its arguments
            return {name: values[name] for name in _outputs(self._space, self._call)}
        return _name_outputs(self._space, self._call, given, "the reference function's result")

    def _fill(self, buffers: dict[str, memoryview], sizes: dict[str, int]) -> None:
        known = self._space.values(self._call) | sizes
        values = {name: sizes.get(name, given) for name, given in self._call.values.items()}
        arrays = {}
        for name, view in self._call.views.items():
            axes = self._shapes[name].axes
            shape = view.shape if sizes == self._call.sizes else _shapes.evaluate(axes, known)
            arrays[name] = np.frombuffer(buffers[name], view.dtype).reshape(shape)
            values[name] = view.like(arrays[name].copy())
        for name, given in self._answer(values).items():
            array, what = arrays[name], f"the reference function's {name}"
            output = as_output(self._call.views[name], array.shape, given, what)
            array[...] = output.view(array.dtype).reshape(array.shape)

    def __call__(self, buffers: dict[str, memoryview], values: dict[str, float]) -> bool:
        sizes = {name: int(values[name]) for name in self._call.sizes}
        if not self._has_answered:  # on the caller's own inputs, where an error is the caller's
            self._fill(buffers, sizes)
            self._has_answered = True
            return True
        is_sure = all(shape.is_sure for shape in self._shapes.values())
        if sizes != self._call.sizes and not (is_sure and sizes.keys() <= self._call.values.keys()):
            return False
        try:
            with np.errstate(all="ignore"):
                self._fill(buffers, sizes)
        except Exception as error:
            logging.getLogger("kerf").info("the reference has no answer at %s: %r", sizes, error)
            return False
        return True
