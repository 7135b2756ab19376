"""kerf.Kernel"""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from kerf import _native, _plans, _reference, _tuning
from kerf._arguments import Arguments, Array, Call, Number
from kerf._arrays import array_class, current_stream_function
from kerf._source import Source, StrPath, parts_of
from kerf._space import KernelSpace, free_name
from kerf.errors import BadInput, BadType, KerfWarning

Value = int | float | str
Expressions = Value | Sequence[Value]


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _macros(
    parameters: Mapping[str, Any], constants: Mapping[str, Value], options: Sequence[str]
) -> dict[str, object]:
    """Those that may bear on the signature, as the default configuration has them."""
    defined = [own[2:].strip().partition("=") for own in options if own.startswith("-D")]
    firsts = {name: own[0] for name, own in parameters.items() if own and isinstance(own, list)}
    given = {name: value or 1 for name, _, value in defined if name and "{" not in value}
    return {**given, **firsts, **constants}


class Kernel(_native.Dispatcher):
    """A CUDA or OpenCL kernel: tune it on your arrays, then call it.

    `source` is a path or source text, or a list of those to join. `size` names the integer
    arguments that are the problem's size. `block`, `grid` and `shared` are expressions in the
    parameters, constants and numeric arguments, and `grid` counts blocks on both back ends.
    `arguments` says what the signature does not, such as `{"y": {"shape": ["rows", "pitch"]}}`.
    Results are filed under `name`, by default the kernel's. The rest mean what they do in a space.

    A call takes the arguments as the kernel declares them, and runs the best stored configuration,
    or else the default. It never tunes. Host arrays are copied both ways. Device arrays are used
    in place, on `stream` or else on their library's current stream, and the call does not wait.
    """

    def __init__(
        self,
        source: StrPath | Sequence[StrPath],
        kernel: str | None = None,
        *,
        block: Expressions,
        grid: Expressions,
        size: str | Sequence[str] = (),
        parameters: Mapping[str, Iterable[Value] | str] | None = None,
        constants: Mapping[str, Value] | None = None,
        constraints: str | Sequence[str] = (),
        default: Mapping[str, Value] | None = None,
        let: Mapping[str, Value] | None = None,
        shared: Value | None = None,
        tolerance: Mapping[str, Value] | None = None,
        arguments: Mapping[str, Mapping[str, Any]] | None = None,
        options: str | Sequence[str] = (),
        include: StrPath | Sequence[StrPath] = (),
        compiler: Literal["auto", "nvrtc", "nvcc"] | None = None,
        backend: Literal["cuda", "opencl"] | None = None,
        device: str | None = None,
        name: str | None = None,
        db: StrPath | None = None,
    ) -> None:
        values = {
            key: own if isinstance(own, str) else _listed(own)
            for key, own in (parameters or {}).items()
        }
        folders = [os.path.abspath(folder) for folder in _listed(include)]
        macros = _macros(values, {**(constants or {}), **(default or {})}, _listed(options))
        code = Source(parts_of(source), folders, kernel, backend, macros)
        keys = {
            "name": name or free_name(code.signature["kernel"]),
            "include": folders,
            "options": _listed(options),
            "compiler": compiler,
            "constants": constants and dict(constants),
            "parameters": values,
            "let": let and dict(let),
            "constraints": _listed(constraints),
            "default": default and dict(default),
            "tolerance": tolerance and dict(tolerance),
        }
        launch = {"block": _listed(block), "grid": _listed(grid), "shared": shared}
        self._arguments = Arguments(code, _listed(size), arguments or {})
        self._space = KernelSpace(code, self._arguments, keys, launch, db and os.fspath(db) or None)
        self._device = device
        self._plans = _plans.PlanCache()
        if not any(array.is_output for array in self._arguments.arrays.values()):
            raise BadInput(f"{self.name} has no output: it takes no pointer that is not const")

    @property
    def name(self) -> str:
        """What results are filed under, for C programs and the command line."""
        return self._space.name

    def __repr__(self) -> str:
        names = ", ".join(own.name for own in self._arguments.passed)
        return f"<kerf.Kernel {self.name}({names}), {self._space.backend}>"

    def tune(
        self,
        *arguments: Any,
        expected: Any = None,
        reference: _reference.Answer | None = None,
        budget: float = 30,
        trials: int | None = None,
        strategy: Literal["auto", "random", "exhaustive"] = "auto",
        seed: int = 0,
        jobs: int | None = None,
        compile_timeout: float = 60,
        run_timeout: float = 10,
        warm_cache: bool = False,
        progress: bool | None = None,
        **named: Any,
    ) -> _tuning.Result:
        """Finds the quickest right configuration for these arguments, and stores every trial.

        The arrays are left as they were. `expected` maps outputs' names to their right contents.
        `reference` is a function that returns those, from any of the kernel's arguments by name.
        With neither, the default configuration's output counts as right. `budget` is in seconds.
        """
        options = _tuning.Options(
            budget, trials, strategy, seed, jobs, compile_timeout, run_timeout, warm_cache
        )
        if expected is not None and reference is not None:
            raise BadType("give expected or reference, not both")
        answer: Any = reference if expected is None else expected
        call = self._arguments.read(arguments, named, None)
        on_device = [view for view in call.views.values() if view.device is not None]
        device = self._device
        if on_device and self._space.backend == "cuda":
            _plans.common_device(on_device)
            device = _plans.device_for(on_device[0], device)
        text, shapes = self._space.for_tuning(call)
        if unsure := [name for name, shape in shapes.items() if not shape.is_sure]:
            warnings.warn(
                f"cannot tell how the shape of {', '.join(unsure)} follows from the size, which "
                "limits the checks at other sizes. State it, as in "
                f"arguments={{{unsure[0]!r}: {{'shape': {list(call.sizes)[::-1]}}}}}",
                KerfWarning,
                stacklevel=2,
            )
        function, arrays = None, {}
        if _reference.is_function(answer):
            function = _reference.ReferenceFunction(answer, self._space, call, shapes)
        elif answer is not None:
            arrays = _reference.expected_arrays(self._space, call, answer)
        inputs = {
            name: np.ascontiguousarray(view.to_host())
            for name, view in call.views.items()
            if self._arguments.arrays[name].role != "out"
        }
        problem = _tuning.Problem(text, call.sizes | call.scalars, device, self._space.db)
        try:
            return _tuning.tune(problem, options, progress, inputs, arrays, function)
        finally:
            self.refresh()

    def lookup(self, *arguments: Any, **named: Any) -> dict[str, Any]:
        """What a call with these arguments would run, and why, as `kerf query --json` has it."""
        call = self._arguments.read(arguments, named, None)
        return _native.lookup(self._request(call))

    def refresh(self) -> None:
        """Makes later calls look in the database again, for what others have stored since."""
        self._forget_shortcuts()
        self._plans.clear()

    def _request(self, call: Call) -> _native.Request:
        first = next(iter(call.views.values()))
        if _plans.common_device(call.views.values()) is not None and self._space.backend != "cuda":
            raise BadInput(f"{first.name} is on {first.place}, but {self.name} is an OpenCL kernel")
        device = _plans.device_for(first, self._device)
        text = self._space.text(call, call.lengths)
        return self._space.request(text, call.sizes | call.scalars, device)

    def _make_plan(self, call: Call) -> _native.Plan:
        request = self._request(call)
        self._space.check_lengths(call)
        return _native.Plan(
            request, [(own.name, own.is_integer) for own in self._arguments.scalars]
        )

    def _check_and_call(
        self, arguments: tuple[Any, ...], named: dict[str, Any], stream: object
    ) -> None:
        handle = None if stream is None else _native.stream_handle(stream)
        call = self._arguments.read(arguments, named, handle)
        views = list(call.views.values())
        device = _plans.common_device(views)
        _plans.check_apart(view for view in views if self._arguments.arrays[view.name].is_output)
        channels = [
            view.shape[2:] for view in views if self._arguments.arrays[view.name].kind != "pointer"
        ]
        shapes = (*call.sizes.values(), *call.lengths.values(), *channels)
        key = (device, _native.cuda_context(), *call.types.items(), shapes)
        plan = self._plans.get(key, lambda: self._make_plan(call))
        _plans.run(plan, views, list(call.scalars.values()), handle)
        if device is not None:
            self._offer_shortcut(plan, call, device)

    def _offer_shortcut(self, plan: _native.Plan, call: Call, device: int) -> None:
        libraries = {view.library for view in call.views.values()}
        if libraries not in ({"cupy"}, {"torch"}):
            return
        library = libraries.pop()
        slots: list[tuple[str, int, int, object]] = []
        for own in self._arguments.passed:
            view = call.views.get(own.name)
            if isinstance(own, Number) and own.is_size:
                slots.append(("size", call.sizes[own.name], call.sizes[own.name], None))
            elif isinstance(own, Number) and own.is_integer:
                slots.append(("integer", own.limits[0], min(own.limits[1], 2**63 - 1), None))
            elif isinstance(own, Number):
                slots.append(("real", 0, 0, None))
            elif isinstance(own, Array) and view is None:
                slots.append(("null", 0, 0, None))
            elif (
                isinstance(own, Array) and own.kind == "pointer" and view and view.dtype.kind != "c"
            ):
                slots.append((library, view.size, view.size, view.owner.dtype))
            else:
                return
        streams = current_stream_function(library)
        self._add_shortcut(_native.Shortcut(plan, slots, array_class(library), device, streams))
