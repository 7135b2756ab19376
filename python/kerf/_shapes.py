"""Works out how the shapes of the arrays that a kernel is tuned on follow from its sizes."""

import itertools
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from kerf import _native
from kerf.errors import BadInput

_MOST_FACTOR, _MOST_BORDER, _MOST_FLAT_BORDER = 8, 64, 2


@dataclass(frozen=True)
class Axis:
    """The length `factor` * the product of `sizes` + `border`."""

    sizes: tuple[str, ...]
    factor: int = 1
    border: int = 0

    def length(self, sizes: Mapping[str, int]) -> int:
        return self.factor * math.prod(sizes[name] for name in self.sizes) + self.border

    @property
    def oddness(self) -> int:
        """The least odd explanation wins."""
        if not self.sizes:
            return 3 if self.factor <= 16 else 9
        return len(self.sizes) - 1 + 4 * (self.factor > 1) + 5 * (self.border != 0)

    def __str__(self) -> str:
        factors = [str(self.factor)] * (self.factor > 1 or not self.sizes) + list(self.sizes)
        product = " * ".join(factors)
        return f"({product} {'-+'[self.border > 0]} {abs(self.border)})" if self.border else product


@dataclass
class Shape:
    axes: list[str]  # expressions
    is_sure: bool = True  # so it may be relied on at other sizes


def _explain(length: int, sizes: Mapping[str, int], most_border: int) -> Iterator[Axis]:
    yield Axis((), length)
    for count in range(1, min(len(sizes) + 1, 4) + 1):
        for names in itertools.combinations_with_replacement(sizes, count):
            product = math.prod(sizes[name] for name in names)
            if length % product == 0 and length // product <= _MOST_FACTOR:
                yield Axis(names, length // product)
            elif count == 1 and abs(length - product) <= min(most_border, product // 2):
                yield Axis(names, 1, length - product)


def _names(axes: Sequence[Axis]) -> list[str]:
    return [name for axis in axes for name in axis.sizes]


def _oddness(axes: Sequence[Axis]) -> int:
    names = _names(axes)
    return sum(axis.oddness for axis in axes) + 2 * (len(names) - len(set(names)))


def _agrees_with_draft(axes: Sequence[Axis], drafted: Sequence[object]) -> bool:
    wanted = [name for axis in drafted for name in str(axis).replace("*", " ").split()]
    return sorted(_names(axes)) == sorted(wanted) if len(axes) == 1 else _names(axes) == wanted


def infer(
    shape: Sequence[int],
    sizes: Mapping[str, int],
    earlier: Sequence[tuple[Mapping[str, int], int]],
    drafted: Sequence[object],
) -> Shape:
    """`earlier` has the sizes and the array's number of elements in other tuned problems. `drafted`
    is the shape that the kernel's indexing suggests, which settles a tie."""
    most_border = _MOST_BORDER if len(shape) > 1 else _MOST_FLAT_BORDER
    choices = [
        sorted(_explain(length, sizes, most_border), key=lambda axis: axis.oddness)[:5]
        for length in shape
    ]
    fitting = [
        axes
        for axes in itertools.islice(itertools.product(*choices), 20000)
        if all(math.prod(axis.length(then) for axis in axes) == count for then, count in earlier)
    ]
    constant = Shape([str(length) for length in shape], is_sure=not sizes)
    if not fitting:
        return constant
    least = min(map(_oddness, fitting))
    best = [axes for axes in fitting if _names(axes) and _agrees_with_draft(axes, drafted)]
    best = [axes for axes in best if _oddness(axes) <= least + 2]
    best = best[:1] or [axes for axes in fitting if _oddness(axes) == least]
    if len({tuple(sorted(_names(axes))) for axes in best}) > 1:
        return constant
    # A table is short. A constant as long as the problem is more likely padding.
    is_padded = any(not axis.sizes and axis.factor >= max(sizes.values(), default=math.inf) > 16
                    for axis in best[0])  # fmt: skip
    return Shape([str(axis) for axis in best[0]], is_sure=len(best) == 1 and not is_padded)


def evaluate(expressions: Sequence[object], values: Mapping[str, float | str]) -> list[int]:
    """By the library, so that they mean what they do in a space."""
    space = {
        "name": "shape",
        "source": {"opencl": "kernel void k() {}\n"},
        "constants": {name: value for name, value in values.items() if _is_plain(value)},
        "buffers": {"array": {"type": "u8", "role": "out", "shape": list(expressions)}},
        "launches": [{"kernel": "k", "block": [1], "grid": [1]}],
    }
    described = _native.describe(_native.Request(json.dumps(space)))
    if described["refusal"]:
        raise BadInput(described["refusal"])
    return list(described["buffers"][0]["shape"])


def _is_plain(value: float | str) -> bool:
    return isinstance(value, str) or abs(value) < 2**53
