"""Tunable parameters, and Python functions of them written as a space's expressions."""

import ast
import keyword
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from kerf.errors import BadInput, BadType
from kerf.kernel_tuner._refusal import Unsupported

Function = Callable[[dict[str, Any]], Any]

_MOST_CASES = 200_000
_MOST_EXPRESSION_BYTES = 400_000
# Python and a space agree on what these do to integers.
_COMMON_SYNTAX = (
    *(ast.Expression, ast.BoolOp, ast.And, ast.Or, ast.UnaryOp, ast.Not, ast.USub, ast.IfExp),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod),
    *(ast.Compare, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Load),
)


def substitute(text: str, params: Mapping[str, Any]) -> str:
    return re.sub(r"\w+", lambda word: str(params[word[0]] if word[0] in params else word[0]), text)


def function_of(given: str | Function) -> Function:
    """A string is an expression in which each parameter's name stands for its value's text."""
    if callable(given):
        return given
    return lambda params: eval(substitute(given, params), {"np": np})


def literal(value: object, what: str) -> str:
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return str(value)
    text = str(value)
    if "\n" in text or ("'" in text and '"' in text):
        raise Unsupported(what, f"{text!r} has a line break, or both kinds of quote")
    return f'"{text}"' if "'" in text else f"'{text}'"


class _Probe(dict[str, Any]):
    """A configuration that takes a value for each parameter as it is first read."""

    def __init__(self, values: Mapping[str, Sequence[Any]], path: list[tuple[str, int]]) -> None:
        super().__init__({name: own[0] for name, own in values.items()})
        self.update({name: values[name][index] for name, index in path})
        self._path = path
        self._read = {name for name, _ in path}

    def _note(self, *names: str) -> None:
        self._path += [(name, 0) for name in names if name in self and name not in self._read]
        self._read.update(names)

    def _whole(self) -> dict[str, Any]:
        whole = dict(dict.items(self))
        self._note(*whole)
        return whole

    def __getitem__(self, name: str) -> Any:
        self._note(name)
        return super().__getitem__(name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def __iter__(self) -> Iterator[str]:  # which also keeps dict() and ** from reading past this
        return iter(self._whole())

    def values(self) -> Any:
        return self._whole().values()

    def items(self) -> Any:
        return self._whole().items()

    def copy(self) -> dict[str, Any]:
        return self._whole()

    def __repr__(self) -> str:
        return repr(self._whole())

    def __reduce__(self) -> Any:
        return dict, (self._whole(),)


class Parameters:
    def __init__(self, tune_params: Mapping[str, Any], are_macros: bool) -> None:
        if not isinstance(tune_params, Mapping):
            raise BadType("tune_params must be a dict from names to lists of values")
        self.values: dict[str, list[Any]] = {}
        for name, given in tune_params.items():
            if name in ("grid_size_x", "grid_size_y", "grid_size_z", "time"):
                raise BadInput(f"tune_params: {name} is a reserved name")
            if "nvml_" in name or name == "tegra_gr_clock":
                raise Unsupported(
                    f"tune_params[{name!r}]", "kerf never sets clocks or power limits"
                )
            if isinstance(given, str) or not np.iterable(given) or not (values := list(given)):
                raise BadInput(f"tune_params[{name!r}] must be a list of one or more values")
            self.values[name] = list({str(value): value for value in values}.values())
        self.whole = {name for name, own in self.values.items() if all(map(_is_whole, own))}
        # Under another name, a parameter does not reach the source.
        self.aliases = {
            name: name if are_macros and _is_usable(name) else f"kt_parameter_{index}"
            for index, name in enumerate(self.values)
        }

    def in_space(self) -> dict[str, list[int | str]]:
        return {
            self.aliases[name]: [int(value) if name in self.whole else str(value) for value in own]
            for name, own in self.values.items()
        }

    def configuration(self, choices: Sequence[int]) -> dict[str, Any]:
        pairs = zip(self.values.items(), choices, strict=True)
        return {name: own[choice] for (name, own), choice in pairs}

    def translate(self, given: object) -> str | None:
        """A string as a space's expression, if it is sure to mean the same there."""
        if not isinstance(given, str):
            return None
        try:
            tree = ast.parse(given.strip(), mode="eval")
        except SyntaxError:
            return None
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and node.id in self.whole:
                node.id = self.aliases[node.id]
            elif isinstance(node, ast.Constant):
                if type(node.value) not in (int, float):
                    return None
            elif not isinstance(node, _COMMON_SYNTAX):
                return None
        return f"({ast.unparse(tree)})"

    def _branch(self, name: str, cases: list[tuple[str, list[int]]]) -> str:
        if len(cases) == 1:
            return cases[0][0]
        low, high = cases[: len(cases) // 2], cases[len(cases) // 2 :]
        chosen = [self.values[name][index] for _, indices in low for index in indices]
        listed = ",".join(literal(own if name in self.whole else str(own), name) for own in chosen)
        test = f"{self.aliases[name]} in [{listed}]"
        return f"({self._branch(name, low)} if {test} else {self._branch(name, high)})"

    def tabulate(self, function: Function, what: str) -> str:
        """An expression with the function's value for every configuration. The function is called
        only for each combination of the parameters that it reads. Where it raises, the value is an
        error, since the restrictions may well rule that configuration out."""
        calls, failures = 0, []

        def evaluate(path: list[tuple[str, int]]) -> str:
            nonlocal calls
            if (calls := calls + 1) > _MOST_CASES:
                raise Unsupported(what, f"it depends on more than {_MOST_CASES} combinations")
            try:
                value = function(_Probe(self.values, path))
            except (ArithmeticError, AssertionError, LookupError, ValueError) as error:
                failures.append(error)
                return "(1 // 0)"
            return literal(value, what)

        def expand(path: list[tuple[str, int]], depth: int, first: str) -> str:
            """`first` is the value at the end of `path`, whose later steps all take choice 0."""
            if depth == len(path):
                return first
            name = path[depth][0]
            cases = {expand(path, depth + 1, first): [0]}
            for index in range(1, len(self.values[name])):
                other = [*path[:depth], (name, index)]
                cases.setdefault(expand(other, depth + 1, evaluate(other)), []).append(index)
            return self._branch(name, list(cases.items()))

        start: list[tuple[str, int]] = []
        expression = expand(start, 0, evaluate(start))
        if len(failures) == calls:
            raise failures[0]
        if len(expression) > _MOST_EXPRESSION_BYTES:
            raise Unsupported(what, "it takes too many different values")
        return expression

    def integer(self, given: Any, what: str) -> str:
        if isinstance(given, int | np.integer):
            return str(given)
        if not isinstance(given, str) and not callable(given):
            raise BadType(f"{what} holds {given!r}, but must hold integers, strings or functions")
        if translated := self.translate(given):
            return f"int{translated}"
        return self.tabulate(lambda params: int(function_of(given)(params)), what)


def _is_whole(value: object) -> bool:
    is_integer = isinstance(value, int | np.integer) and not isinstance(value, bool)
    return is_integer and len(str(value)) < 16


def _is_usable(name: str) -> bool:
    is_keyword = keyword.iskeyword(name) or name in ("true", "false")
    return name.isascii() and name.isidentifier() and not is_keyword
