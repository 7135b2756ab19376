"""A kernel's arguments: what it declares, and the checks on what a caller passes."""

import numbers
import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kerf._arrays import DTYPE_NAMES, TYPE_NAMES, View, numpy_dtype, view_of
from kerf._source import Source
from kerf.errors import BadInput, BadType

_COMPLEX_PARTS = {"c64": "f32", "c128": "f64"}
_SAMPLING_KEYS = {"filter", "address", "normalised", "read"}
_ARRAY_KEYS = {"type", "role", "shape", "tolerance", "optional"}


@dataclass
class Number:
    name: str
    type: str
    is_size: bool = False

    @property
    def is_integer(self) -> bool:
        return self.type[0] in "iu" or self.type == "bool"

    @property
    def limits(self) -> tuple[int, int]:
        if self.type == "bool":
            return 0, 1
        limits = np.iinfo(numpy_dtype(self.type))
        return 1 if self.is_size else limits.min, limits.max

    def in_space(self) -> Any:
        # A space's integers are signed, and the kernel gets the same bits.
        return {"i64" if self.type == "u64" else self.type: self.name}

    def read(self, given: Any) -> float:
        if not self.is_integer:
            if not isinstance(given, numbers.Real):
                raise BadType(f"{self.name} is a {type(given).__name__}, but must be a number")
            return float(given)
        try:
            number = int(given) if isinstance(given, np.bool_) else operator.index(given)
        except TypeError:
            kind = type(given).__name__
            raise BadType(f"{self.name} is a {kind}, but must be an integer") from None
        least, greatest = self.limits
        if not least <= number <= greatest:
            raise BadInput(f"{self.name} is {number}, but must be from {least} to {greatest}")
        return number - 2**64 if number >= 2**63 else number


@dataclass
class Struct:
    """A struct, a vector or an array that is passed by value."""

    name: str
    fields: list["Number | Struct"]
    padding: list[Any] = field(default_factory=list)

    def in_space(self) -> Any:
        return {"struct": [own.in_space() for own in self.fields] + self.padding}

    def numbers(self) -> Iterator[Number]:
        for own in self.fields:
            yield from own.numbers() if isinstance(own, Struct) else [own]

    def read(self, given: Any) -> dict[str, float]:
        if isinstance(given, np.generic | np.ndarray):
            given = given.tolist()
        if isinstance(given, complex):
            given = (given.real, given.imag)
        if not isinstance(given, list | tuple) or len(given) != len(self.fields):
            raise BadType(f"{self.name} must be a tuple of its {len(self.fields)} fields")
        values: dict[str, float] = {}
        for own, item in zip(self.fields, given, strict=True):
            values |= own.read(item) if isinstance(own, Struct) else {own.name: own.read(item)}
        return values


@dataclass
class Array:
    name: str
    kind: str  # "pointer", "texture" or "surface"
    type: str | None  # None: the array's own
    role: str
    options: Mapping[str, Any]
    is_plain_char: bool = False

    @property
    def is_output(self) -> bool:
        return self.role != "in"

    def in_space(self) -> Any:
        if self.kind == "pointer":
            return self.name
        return {self.kind: self.name} | {
            key: value for key, value in self.options.items() if key in _SAMPLING_KEYS
        }

    def type_for(self, view: View) -> str:
        own = element_type(view)
        if self.type is None:
            return own
        if (
            self.type in (own, _COMPLEX_PARTS.get(own))
            or _COMPLEX_PARTS.get(self.type) == own
            or (self.is_plain_char and own == "u8")
        ) and (view.dtype_name in TYPE_NAMES or view.dtype.names):
            return self.type
        raise BadType(
            f"{self.name} has elements of {view.dtype_name}, but the kernel takes "
            f"{DTYPE_NAMES[self.type]}"
        )

    @property
    def axis_names(self) -> list[str]:
        """The space's scalars that hold its lengths, which keeps them out of its version."""
        axes = ["length"] if self.kind == "pointer" else ["rows", "columns"]
        return [f"{self.name}_{axis}" for axis in axes]

    def lengths(self, view: View) -> dict[str, int]:
        count = view.nbytes // numpy_dtype(self.type_for(view)).itemsize
        axes = [count] if self.kind == "pointer" else view.shape[:2]
        return dict(zip(self.axis_names, axes, strict=True))

    def read(self, given: Any, stream: int | None) -> View:
        view = view_of(self.name, given, stream)
        self.type_for(view)
        if view.size == 0:
            raise BadInput(f"{self.name} is empty")
        if not view.is_dense:
            raise BadInput(
                f"{self.name} is not C-contiguous: it is a strided view, or in Fortran order. "
                "Pass a contiguous copy"
            )
        if self.is_output and not view.is_writable:
            raise BadInput(
                f"{self.name} is read-only, but the kernel may write it, since its pointer is not "
                "const"
            )
        if self.kind != "pointer" and len(view.shape) not in (2, 3):
            raise BadInput(f"{self.name} is a {self.kind}, so it needs 2 axes, or 3 with channels")
        return view


@dataclass
class Supplied:
    """Local memory or a sampler, which the caller does not pass."""

    name: str
    argument: Any

    def in_space(self) -> Any:
        return self.argument


Argument = Number | Struct | Array | Supplied


def element_type(view: View) -> str:
    """Records are compared as their fields' type if they have only one, and else as bytes."""
    if view.dtype_name in TYPE_NAMES:
        return TYPE_NAMES[view.dtype_name]
    if not view.dtype.fields:
        raise BadType(f"{view.name} has elements of {view.dtype_name}, which no kernel takes")
    dtypes = [own[0] for own in view.dtype.fields.values()]
    bases = {own.base for own in dtypes}
    is_packed = sum(own.itemsize for own in dtypes) == view.dtype.itemsize
    return TYPE_NAMES.get(bases.pop().name, "u8") if len(bases) == 1 and is_packed else "u8"


def _declared_type(declared: dict[str, Any], source: Source) -> tuple[str | None, int]:
    if declared["template_parameter"] and "<" in (source.kernel or ""):
        return source.template_type(declared["template_parameter"]) or (None, 1)
    is_known = declared["kind"] == "number"
    return (declared["type"], declared["lanes"]) if is_known else (None, 1)


def _by_value(name: str, declared: dict[str, Any], source: Source) -> Number | Struct:
    if declared["count"] > 1:
        item = declared | {"count": 1}
        return Struct(
            name, [_by_value(f"{name}_{i}", item, source) for i in range(declared["count"])]
        )
    if declared["kind"] == "struct" and not declared["pointer"]:
        fields = declared["fields"]
        return Struct(name, [_by_value(f"{name}_{own['name']}", own, source) for own in fields])
    type_name, lanes = _declared_type(declared, source)
    if declared["pointer"]:
        raise BadType(f"{name} is a pointer in a struct, which needs a space file")
    if type_name is None:
        raise BadType(
            f"{name} is a {declared['type_name']}, which kerf does not know; name its type, as in "
            f"arguments={{{name!r}: {{'type': 'i32'}}}}"
        )
    if type_name in _COMPLEX_PARTS:
        type_name, lanes = _COMPLEX_PARTS[type_name], 2
    if lanes == 1:
        return Number(name, type_name)
    is_padded = lanes == 3 and source.signature["backend"] == "opencl"
    lane_numbers: list[Number | Struct] = [Number(f"{name}_{i}", type_name) for i in range(lanes)]
    return Struct(name, lane_numbers, [{type_name: 0}] if is_padded else [])


def _check_keys(name: str, options: Mapping[str, Any], known: set[str]) -> None:
    for key in options.keys() - known:
        raise BadInput(f"arguments: {name} takes {', '.join(sorted(known))}, but not {key}")
    if options.get("type", "u8") not in DTYPE_NAMES:
        raise BadInput(f"arguments: the type of {name} must be one of {', '.join(DTYPE_NAMES)}")
    if options.get("role", "in") not in ("in", "out", "inout"):
        raise BadInput(f"arguments: the role of {name} must be in, out or inout")


def _declare(declared: dict[str, Any], options: Mapping[str, Any], source: Source) -> Argument:
    name, kind = declared["name"], declared["kind"]
    if declared["address_space"] == "local":
        if set(options) != {"local"}:
            raise BadInput(
                f"{name} is __local memory; give its bytes, as in "
                f"arguments={{{name!r}: {{'local': '4 * BLOCK'}}}}"
            )
        return Supplied(name, dict(options))
    if kind == "sampler":
        return Supplied(name, {"sampler": dict(options)})
    if declared["pointer"] > 1 or kind == "tensor_map":
        raise BadType(f"{name} is a tensor map or a pointer to pointers, which needs a space file")
    if kind in ("texture", "surface"):
        _check_keys(name, options, _ARRAY_KEYS | _SAMPLING_KEYS)
        role = options.get("role", "in" if kind == "texture" else "inout")
        return Array(name, kind, options.get("type"), role, options)
    if declared["pointer"]:
        _check_keys(name, options, _ARRAY_KEYS)
        is_input = declared["const"] or declared["address_space"] == "constant"
        type_name = options.get("type") or _declared_type(declared, source)[0]
        role = options.get("role", "in" if is_input else "inout")
        return Array(name, "pointer", type_name, role, options, declared["type_name"] == "char")
    _check_keys(name, options, {"type"})
    return Number(name, options["type"]) if options else _by_value(name, declared, source)


@dataclass
class Call:
    """What a caller passed, once it is checked."""

    values: dict[str, Any]  # as they were passed
    sizes: dict[str, int] = field(default_factory=dict)
    scalars: dict[str, float] = field(default_factory=dict)
    views: dict[str, View] = field(default_factory=dict)  # without the null pointers
    types: dict[str, str] = field(default_factory=dict)
    lengths: dict[str, int] = field(default_factory=dict)


class Arguments:
    def __init__(
        self, source: Source, sizes: Sequence[str], options: Mapping[str, Mapping[str, Any]]
    ) -> None:
        self.kernel = source.signature["kernel"]
        self.declared = [
            _declare(own, options.get(own["name"], {}), source)
            for own in source.signature["arguments"]
        ]
        self.passed = [own for own in self.declared if not isinstance(own, Supplied)]
        self.arrays = {own.name: own for own in self.declared if isinstance(own, Array)}
        self.sizes = list(sizes)
        for name in options.keys() - {own.name for own in self.declared}:
            raise BadInput(f"arguments: {self.kernel} has no argument {name}; {self._listing()}")
        numbers = {own.name: own for own in self._numbers()}
        for name in sizes:
            if name not in numbers or not numbers[name].is_integer:
                raise BadInput(f"size: {name} is no integer argument; {self._listing()}")
            numbers[name].is_size = True
        self.scalars = [own for own in numbers.values() if not own.is_size]

    def _numbers(self) -> Iterator[Number]:
        for own in self.passed:
            if not isinstance(own, Array):
                yield from own.numbers() if isinstance(own, Struct) else [own]

    def _listing(self) -> str:
        return f"{self.kernel} takes ({', '.join(own.name for own in self.passed)})"

    def _by_name(self, positional: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
        names = [own.name for own in self.passed]
        if len(positional) > len(names):
            raise BadType(f"{self._listing()}, but got {len(positional)} arguments")
        values = dict(zip(names, positional, strict=False))
        for name in named:
            if name not in names or name in values:
                trouble = "twice" if name in values else "too"
                raise BadType(f"{self._listing()}, but got {name} {trouble}")
        values |= named
        if missing := [name for name in names if name not in values]:
            raise BadType(f"{self._listing()}, but got no {', '.join(missing)}")
        return {name: values[name] for name in names}

    def read(self, positional: Sequence[Any], named: Mapping[str, Any], stream: int | None) -> Call:
        call = Call(self._by_name(positional, named))
        numbers: dict[str, float] = {}
        for own, given in zip(self.passed, call.values.values(), strict=True):
            if isinstance(own, Number):
                numbers[own.name] = own.read(given)
            elif isinstance(own, Struct):
                numbers |= own.read(given)
            elif given is None and not own.options.get("optional"):
                raise BadType(
                    f"{own.name} is None, but must be an array. If the kernel accepts a null "
                    f"pointer, say so with arguments={{{own.name!r}: {{'optional': True}}}}"
                )
            elif given is not None:
                view = call.views[own.name] = own.read(given, stream)
                call.types[own.name] = own.type_for(view)
                call.lengths |= own.lengths(view)
        call.sizes = {name: int(numbers[name]) for name in self.sizes}
        call.scalars = {own.name: numbers[own.name] for own in self.scalars}
        return call
