"""Restrictions: those that a space can state, and those that stay in Python."""

import inspect
from collections.abc import Callable
from typing import Any

from kerf.errors import BadInput, BadType
from kerf.kernel_tuner._parameters import Function, Parameters


def _from_string(text: str, parameters: Parameters) -> Function:
    try:
        code = compile(text.strip(), "<restriction>", "eval")
    except SyntaxError as error:
        raise BadInput(f"restrictions: {text!r}: {error.msg}") from None

    def test(params: dict[str, Any]) -> Any:
        try:
            return eval(code, dict(params))
        except NameError as error:
            names = ", ".join(parameters.values)
            raise BadInput(f"restrictions: {text!r}: {error}; the parameters are {names}") from None

    return test


def _from_function(function: Callable[..., Any], parameters: Parameters) -> Function:
    """It takes a dict, or the parameters themselves."""
    taken = inspect.signature(function).parameters.values()
    names = [own.name for own in taken if own.default is own.empty]
    if any(own.kind == own.VAR_KEYWORD for own in taken):
        return lambda params: function(**params)
    if names and set(names) <= parameters.values.keys():
        return lambda params: function(*(params[name] for name in names))
    if len(names) == 1 and all(own.kind != own.VAR_POSITIONAL for own in taken):
        return function
    return lambda params: function(*params.values())


def _from_constraint(constraint: Any, names: list[str], parameters: Parameters) -> Function:
    """An object of python-constraint's, or a function with the names of its arguments."""
    if hasattr(constraint, "forwardCheck"):
        domains = {name: list(parameters.values[name]) for name in names}
        return lambda params: constraint(names, domains, {name: params[name] for name in names})
    return lambda params: constraint(*(params[name] for name in names))


class Restrictions:
    def __init__(self, given: Any, parameters: Parameters) -> None:
        self.constraints: list[str] = []
        self._in_python: list[Function] = []
        self._in_space: list[Function] = []
        for own in given if isinstance(given, list | tuple) else [given] * (given is not None):
            if translated := parameters.translate(own):
                self.constraints.append(translated)
                self._in_space.append(_from_string(own, parameters))
            elif isinstance(own, str):
                self._in_python.append(_from_string(own, parameters))
            elif isinstance(own, tuple) and len(own) > 1 and callable(own[0]):
                self._in_python.append(_from_constraint(own[0], list(own[1]), parameters))
            elif hasattr(own, "forwardCheck"):
                self._in_python.append(_from_constraint(own, list(parameters.values), parameters))
            elif callable(own):
                self._in_python.append(_from_function(own, parameters))
            else:
                raise BadType(f"restrictions holds {own!r}, but must hold strings or functions")
        self.needs_python = bool(self._in_python)

    def allow(self, params: dict[str, Any], all_of_them: bool = False) -> bool:
        tests = self._in_space + self._in_python if all_of_them else self._in_python
        try:
            return all(test(params) for test in tests)
        except ZeroDivisionError:
            return False
