"""The space that stands for a Kernel.

Each array's length is a scalar of the space, such as `x_length`. Tuning stores a formula for it,
and a call gives the real array's. So one version of the space serves arrays of any shape.
"""

import json
import math
import os
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from kerf import _native, _shapes
from kerf._arguments import Arguments, Array, Call
from kerf._source import Source
from kerf.errors import BadInput, BadType, Error

_MOST_REMEMBERED_PROBLEMS = 256
NO_DATABASE = os.path.join(os.path.dirname(__file__), "absent.db")


def to_json(space: Mapping[str, Any]) -> str:
    def plain(value: object) -> object:
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        if isinstance(value, range):
            return list(value)
        raise BadType(f"a space cannot hold {value!r}; give numbers, strings and expressions")

    return json.dumps(space, default=plain)


def free_name(kernel: str) -> str:
    """A built-in's name always means the built-in."""
    name = kernel.rpartition("::")[2]
    built_ins = _native.describe(_native.Request(None, db=NO_DATABASE))["spaces"]
    return f"{name}_kernel" if any(own["name"] == name for own in built_ins) else name


class KernelSpace:
    def __init__(
        self,
        source: Source,
        arguments: Arguments,
        keys: Mapping[str, Any],
        launch: Mapping[str, Any],
        db: str | None,
    ) -> None:
        self.source = source
        self.arguments = arguments
        self.keys = {key: value for key, value in keys.items() if value}
        self.launch = {key: value for key, value in launch.items() if value}
        self.db = db and os.path.abspath(db)
        self.name: str = keys["name"]
        self.backend: str = source.signature["backend"]
        self.constants: dict[str, Any] = json.loads(to_json(self.keys.get("constants", {})))
        self.last_tuned: str | None = None

    def _buffer(self, array: Array, call: Call) -> dict[str, Any]:
        channels = call.views[array.name].shape[2:] if array.kind != "pointer" else ()
        buffer = {"type": call.types[array.name], "role": array.role}
        own = {"tolerance": array.options["tolerance"]} if "tolerance" in array.options else {}
        return buffer | own | {"shape": [*array.axis_names, *channels]}

    def text(
        self, call: Call, lengths: Mapping[str, Any], problems: list[Any] | None = None
    ) -> str:
        # JSON holds no infinity and no long integer; a request's settings give the real values.
        scalars = {name: value if abs(value) < 2**53 else 0 for name, value in call.scalars.items()}
        args = [
            None if isinstance(own, Array) and own.name not in call.views else own.in_space()
            for own in self.arguments.declared
        ]
        kernel = self.source.kernel or self.source.signature["kernel"]
        space = self.keys | {
            "source": {self.backend: self.source.parts},
            "size": call.sizes,
            "scalars": scalars | dict(lengths),
            "buffers": {
                name: self._buffer(self.arguments.arrays[name], call) for name in call.views
            },
            "launches": [{"kernel": kernel, **self.launch, "args": args}],
        }
        return to_json(space | ({"suites": {"tuned": problems}} if problems else {}))

    def request(
        self, text: str, settings: Mapping[str, float], device: str | None
    ) -> _native.Request:
        return _native.Request(text, settings, device=device, db=self.db)

    def _tuned_definition(self, call: Call) -> dict[str, Any]:
        """As this version of the space was last stored, if it was."""
        own = _native.describe(self.request(self.text(call, call.lengths), {}, None))
        for spec in filter(None, (self.name, self.last_tuned)):
            try:
                stored = _native.describe(_native.Request(spec, backend=self.backend, db=self.db))
            except Error:
                continue
            if stored["fingerprint"] == own["fingerprint"]:
                return dict(stored["definition"])
        return {}

    def _tuned_problems(self, definition: dict[str, Any], call: Call) -> list[dict[str, Any]]:
        problems = [own["set"] for own in definition.get("suites", {}).get("tuned", [])]
        if definition and not call.sizes:
            problems = [definition["scalars"] | definition.get("constants", {})]
        return [own for own in problems if own.keys() >= call.sizes.keys() | call.lengths.keys()]

    def values(self, call: Call) -> dict[str, float | str]:
        return {**self.constants, **call.scalars, **call.sizes}

    def _stated_lengths(self, array: Array, call: Call) -> dict[str, str]:
        if "shape" not in array.options:
            return {}
        return self._formulas(array, [f"({axis})" for axis in array.options["shape"]], call)

    def _formulas(self, array: Array, axes: list[str], call: Call) -> dict[str, Any]:
        """A length that depends on nothing is a number."""
        if array.kind == "pointer":
            # The array's elements may be records or complex numbers where the space's are not.
            ratio = Fraction(call.lengths[array.axis_names[0]], call.views[array.name].size)
            factors = axes + [str(ratio.numerator)] * (ratio.numerator > 1)
            if all(factor.isdigit() for factor in factors):
                axes = [str(math.prod(map(int, factors)) // ratio.denominator)]
            else:
                axes = [" * ".join(factors) + f" // {ratio.denominator}" * (ratio.denominator > 1)]
        formulas = [int(axis) if axis.isdigit() else axis for axis in axes]
        return dict(zip(array.axis_names, formulas, strict=False))

    def check_lengths(self, call: Call) -> None:
        definition = self._tuned_definition(call)
        values = self.values(call)
        here = [
            problem
            for problem in self._tuned_problems(definition, call)
            if all(problem.get(name) == values[name] for name in (*call.sizes, *self.constants))
        ]
        at = ", ".join(f"{name}={length}" for name, length in call.sizes.items())
        for name in call.views:
            array = self.arguments.arrays[name]
            stated = self._stated_lengths(array, call)
            for axis in array.axis_names:
                formula = stated.get(axis, definition.get("scalars", {}).get(axis))
                if here and not stated:
                    least, why = here[0][axis], "it was tuned with"
                elif stated or isinstance(formula, str):
                    least, why = _shapes.evaluate([formula], values)[0], f"it needs {formula} ="
                else:
                    continue
                if call.lengths[axis] < least:
                    unit = "elements" if array.kind == "pointer" else axis.rpartition("_")[2]
                    raise BadInput(
                        f"{name} is too small{' for ' + at if at else ''}: it has "
                        f"{call.lengths[axis]} {unit}, but {why} {least}"
                    )

    def _shape(self, array: Array, call: Call, earlier: list[dict[str, Any]]) -> _shapes.Shape:
        view = call.views[array.name]
        if "shape" in array.options:
            axes = [f"({axis})" for axis in array.options["shape"]]
            if (size := math.prod(_shapes.evaluate(axes, self.values(call)))) != view.size:
                raise BadInput(f"{array.name} has {view.size} elements, but its shape gives {size}")
            is_flat = len(view.shape) == 1
            return _shapes.Shape([" * ".join(axes)] if is_flat else axes)
        now = math.prod(call.lengths[axis] for axis in array.axis_names)
        counts = [
            (problem, math.prod(problem[axis] for axis in array.axis_names) * view.size // now)
            for problem in earlier
        ]
        drafted = self.source.drafted_buffers.get(array.name, {}).get("shape", [])
        return _shapes.infer(view.shape, call.sizes, counts, drafted)

    def for_tuning(self, call: Call) -> tuple[str, dict[str, _shapes.Shape]]:
        values = self.values(call)
        own = {name: values[name] for name in (*call.sizes, *self.constants)}
        others = [
            problem
            for problem in self._tuned_problems(self._tuned_definition(call), call)
            if any(problem.get(name) != value for name, value in own.items())
        ][-_MOST_REMEMBERED_PROBLEMS:]
        alike = [p for p in others if all(p.get(name) == own[name] for name in self.constants)]
        shapes = {
            name: self._shape(self.arguments.arrays[name], call, alike) for name in call.views
        }
        lengths: dict[str, Any] = {}
        for name, shape in shapes.items():
            lengths |= self._formulas(self.arguments.arrays[name], shape.axes, call)
        problems = [{"set": problem} for problem in [*others, own | call.lengths]]
        self.last_tuned = self.text(call, lengths, problems if call.sizes else None)
        return self.last_tuned, shapes
