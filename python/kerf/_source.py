"""A kernel in its source, and what the library reads from it."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kerf import _native
from kerf.errors import BadInput, BadType, Error

StrPath = str | os.PathLike[str]


def _part(given: StrPath) -> str:
    """As a space takes it: code has a line break, and a path has none."""
    if not isinstance(given, str | os.PathLike):
        raise BadType(f"source is a {type(given).__name__}, but must be a path or source text")
    if isinstance(given, str) and ("\n" in given or "{" in given and not os.path.isfile(given)):
        return given if given.endswith("\n") else given + "\n"
    if not os.path.isfile(given):
        raise BadInput(f"source: there is no file {os.fspath(given)}")
    return os.path.abspath(given)


def parts_of(source: StrPath | Sequence[StrPath]) -> list[str]:
    is_list = isinstance(source, Sequence) and not isinstance(source, str)
    parts: Any = source if is_list else [source]
    return [_part(part) for part in parts]


@dataclass
class Source:
    parts: list[str]
    folders: list[str]
    kernel: str | None  # with its template arguments, if it has any
    backend: str | None
    macros: Mapping[str, object]  # the values that decide its arguments' types

    @property
    def plain_name(self) -> str | None:
        return self.kernel and self.kernel.partition("<")[0].strip()

    @cached_property
    def signature(self) -> dict[str, Any]:
        plain = _native.signature(self.parts, self.folders, self.plain_name, self.backend)
        templates = {own["name"] for own in plain["template_parameters"]}
        macros = {name: value for name, value in self.macros.items() if name not in templates}
        if not macros:
            return plain
        defines = "".join(f"#define {name} {value}\n" for name, value in macros.items())
        parts = [defines, *self.parts]
        return _native.signature(parts, self.folders, self.plain_name, plain["backend"])

    @cached_property
    def drafted_buffers(self) -> dict[str, Any]:
        """The roles and shapes that the kernel's indexing suggests. They are only guesses."""
        backend = self.signature["backend"]
        try:
            space = _native.draft(self.parts, self.folders, self.plain_name, backend)
        except Error:
            return {}
        return dict(space["buffers"])

    def template_type(self, parameter: str) -> tuple[str, int] | None:
        """The type and the lanes that the kernel's name gives a template's parameter."""
        given = re.search(r"<(.*)>", self.kernel or "")
        names = [own["name"] for own in self.signature["template_parameters"]]
        spellings = dict(zip(names, given[1].split(",") if given else [], strict=False))
        if parameter not in spellings:
            return None
        spelling = spellings[parameter].strip()
        probe = f"__global__ void kerf_probe({self.macros.get(spelling, spelling)} *probe) {{}}\n"
        found = _native.signature([*self.parts, probe], self.folders, "kerf_probe", "cuda")
        argument = found["arguments"][0]
        return (argument["type"], argument["lanes"]) if argument["kind"] == "number" else None
