"""The arguments that describe a kernel and its launch, as a space."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kerf import _native
from kerf._space import NO_DATABASE, to_json
from kerf.errors import BadInput, BadType, Error
from kerf.kernel_tuner import _textures
from kerf.kernel_tuner._data import Data
from kerf.kernel_tuner._parameters import Parameters, substitute
from kerf.kernel_tuner._refusal import Unsupported

USUAL_BLOCK_NAMES = ["block_size_x", "block_size_y", "block_size_z"]
_BACKENDS = dict.fromkeys(("CUDA", "CUPY", "NVCUDA", "PYCUDA"), "cuda") | {"OPENCL": "opencl"}
_VARIANT = "kt_variant"


def _is_file(source: object) -> bool:
    return (
        isinstance(source, os.PathLike)
        or isinstance(source, str)
        and not re.search("[\n;{]", source)
    )


def _read(source: Any) -> str:
    if not isinstance(source, str | os.PathLike):
        raise BadType("kernel_source must be code, a file's name, a function or a list of those")
    return (
        Path(source).read_text("utf-8-sig", "replace") if _is_file(source) else str(source) + "\n"
    )


@dataclass
class Launch:
    """Kernel Tuner's kernel options, under its names."""

    kernel_name: str
    kernel_source: Any
    problem_size: Any
    grid_div: tuple[Any, Any, Any]
    lang: str | None
    smem_args: Mapping[str, Any] | None
    cmem_args: Mapping[str, Any] | None
    texmem_args: Mapping[str, Any] | None
    compiler: str | None
    compiler_options: Sequence[str] | None
    defines: Mapping[str, Any] | None
    block_size_names: Sequence[str] | None

    def __post_init__(self) -> None:
        given = self.kernel_source
        self.main, *self.headers = given if isinstance(given, list) else [given]
        self.code = None if callable(self.main) else _read(self.main)
        self.backend = self._find_backend()
        if self.compiler not in (None, "nvcc") or (self.compiler and self.backend != "cuda"):
            raise Unsupported("compiler", "kerf compiles with NVRTC, nvcc or the OpenCL driver")
        for name in ("smem_args", "cmem_args", "texmem_args"):
            if getattr(self, name) and self.backend != "cuda":
                raise Unsupported(name, "it is CUDA's; in OpenCL, pass an ordinary argument")
        for key in (self.smem_args or {}).keys() - {"size"}:
            raise Unsupported(f"smem_args[{key!r}]", "the only key is 'size'")
        if isinstance(self.compiler_options, str):
            raise BadType("compiler_options must be a list of strings")

    def _find_backend(self) -> str:
        if self.lang is not None:
            if self.lang.upper() not in _BACKENDS:
                raise Unsupported(f"lang={self.lang!r}", "kerf runs CUDA and OpenCL kernels")
            return _BACKENDS[self.lang.upper()]
        if self.code is None:
            raise BadType("lang must be given where kernel_source is a function")
        if "__global__" in self.code:
            return "cuda"
        if re.search(r"\b(__)?kernel\b", self.code):
            return "opencl"
        raise Unsupported(
            "kernel_source", "it has no CUDA or OpenCL kernel, and kerf tunes no host code"
        )

    def block_names(self, parameters: Parameters) -> list[str]:
        given = self.block_size_names
        if isinstance(given, str) or len(given or []) > 3:
            raise BadInput("block_size_names must be a list of up to three names")
        spelt = {name.lower(): name for name in parameters.values}
        usual = [spelt.get(name, name) for name in USUAL_BLOCK_NAMES]
        return [*(given or []), *usual[len(given or []) :]]

    def _block(self, parameters: Parameters) -> list[str]:
        return [
            parameters.integer(name, "tune_params") if name in parameters.values else usual
            for name, usual in zip(self.block_names(parameters), ("256", "1", "1"), strict=True)
        ]

    def _problem_size(self, parameters: Parameters) -> list[str]:
        def axes(given: Any) -> list[Any]:
            listed = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
            if not 1 <= len(listed) <= 3:
                raise BadInput("problem_size must have one to three axes")
            return [*listed, 1, 1][:3]

        def axis_of_function(axis: int) -> str:
            return parameters.integer(
                lambda params: eval(substitute(str(axes(self.problem_size(params))[axis]), params)),
                "problem_size",
            )

        if callable(self.problem_size):
            return [axis_of_function(axis) for axis in range(3)]
        return [parameters.integer(own, "problem_size") for own in axes(self.problem_size)]

    def _divisor(self, given: Any, parameters: Parameters, what: str) -> str:
        if callable(given):  # its result may be a fraction
            top = parameters.tabulate(lambda params: _ratio(given(params))[0], what)
            return f"{top} / {parameters.tabulate(lambda params: _ratio(given(params))[1], what)}"
        if np.iterable(given) and not isinstance(given, str):
            return " * ".join(self._divisor(own, parameters, what) for own in given) or "1"
        return parameters.integer(given, what)

    def _grid(self, parameters: Parameters) -> list[str]:
        grid = []
        axes = zip(
            "xyz",
            self._problem_size(parameters),
            self.grid_div,
            self.block_names(parameters),
            strict=True,
        )
        for axis, length, given, block in axes:
            if given is None:
                given = block if block in parameters.values else 1
            grid.append(
                f"ceil({length} / ({self._divisor(given, parameters, f'grid_div_{axis}')}))"
            )
        return grid

    def _defines(
        self, parameters: Parameters, block: list[str], grid: list[str], code: str
    ) -> dict[str, str]:
        """The parameters themselves are defined by the library."""
        if self.defines is None:
            usual = dict(zip(self.block_names(parameters), block, strict=True)) | {
                "kernel_tuner": "1"
            }
            usual |= {f"grid_size_{axis}": own for axis, own in zip("xyz", grid, strict=True)}
            words = set(re.findall(r"\w+", code)) - parameters.values.keys()
            return {name: own for name, own in usual.items() if name in words}

        def define(name: str, value: Any) -> str:
            def text(params: dict[str, Any]) -> str:
                own = value(params) if callable(value) else substitute(str(value), params)
                return str(own).replace("\n", " ")

            return parameters.tabulate(text, f"defines[{name!r}]")

        return {name: define(name, value) for name, value in self.defines.items()}

    def _with_textures(self, code: str, has_arguments: bool) -> str:
        if not self.texmem_args:
            return code
        rewritten = _textures.rewrite(code, self.kernel_name, list(self.texmem_args), has_arguments)
        return f"{_textures.PRELUDE}#line 1\n{rewritten}"

    def _generate(self, parameters: Parameters, has_arguments: bool) -> tuple[str, str]:
        """One source with every variant, and the expression whose value chooses among them."""
        variants: dict[str, int] = {}

        def number(params: dict[str, Any]) -> int:
            code = self._with_textures(self.main(params), has_arguments)
            return variants.setdefault(code, len(variants))

        choice = parameters.tabulate(number, "kernel_source")
        parts = (f"#if {_VARIANT} == {own}\n{code}\n#endif\n" for code, own in variants.items())
        return "".join(parts), choice

    def _folders(self) -> list[str]:
        files = [own for own in (self.main, *self.headers) if _is_file(own)]
        if len(files) < len(self.headers):
            raise BadInput("kernel_source: all but the first of a list must be files' names")
        return list(
            dict.fromkeys([os.getcwd(), *(str(Path(own).absolute().parent) for own in files)])
        )

    def _included_code(self, space: dict[str, Any]) -> str:
        try:
            files = _native.describe(_native.Request(to_json(space), db=NO_DATABASE))["files"]
        except Error:  # which the call itself will report
            return ""
        return "\n".join(_read(Path(own)) for own in files if os.path.isfile(own))

    def inputs_only(self, count: int) -> set[int]:
        """The arguments that the kernel's signature says it only reads."""
        try:
            name = self.kernel_name.partition("<")[0]
            found = _native.signature([self.code or "\n"], self._folders(), name, self.backend)
        except Error:
            return set()
        declared = found["arguments"] if len(found["arguments"]) == count else []
        return {index for index, own in enumerate(declared) if own["const"] and own["pointer"] == 1}

    def space(self, parameters: Parameters, data: Data, folder: Path) -> dict[str, Any]:
        block, grid = self._block(parameters), self._grid(parameters)
        launch: dict[str, Any] = {"kernel": self.kernel_name, "block": block, "grid": grid}
        launch["args"] = data.args
        if self.defines is not None or self.code is None:
            aliases = {name: alias for name, alias in parameters.aliases.items() if name != alias}
            launch["kernel"] = substitute(self.kernel_name, aliases)
        if self.smem_args:
            launch["shared"] = parameters.integer(self.smem_args["size"], "smem_args")
        space: dict[str, Any] = {
            "name": re.sub(r"\W", "_", self.kernel_name)[:200],
            "include": self._folders(),
            "options": list(self.compiler_options or []),
            "compiler": self.compiler or "auto",
            "parameters": parameters.in_space(),
            "scalars": data.scalar_names,
            "buffers": data.buffers,
            "launches": [launch],
        }
        has_arguments = len(data.args) > len(self.texmem_args or {})
        if self.code is None:
            code, choice = self._generate(parameters, has_arguments)
            (folder / "generated").write_text(code, encoding="utf-8")
            parts, generated = [str(folder / "generated")], {_VARIANT: choice}
        else:
            code, generated = self._with_textures(self.code, has_arguments), {}
            parts = [
                os.path.abspath(self.main) if _is_file(self.main) and code == self.code else code
            ]
        space["source"] = {self.backend: self._unroll_factors(parameters) + parts}
        code += self._included_code(space) if "include" in code else ""
        launch["defines"] = self._defines(parameters, block, grid, code) | generated
        return space

    def _unroll_factors(self, parameters: Parameters) -> list[str]:
        """nvcc expands no macro in a #pragma. The library gives each of these its value."""
        names = [own for own in parameters.aliases.values() if "loop_unroll_factor" in own]
        lines = "".join(f"constexpr int {name} = 0;\n" for name in names)
        return [lines] if lines and self.backend == "cuda" else []

    def thread_limit(self, parameters: Parameters) -> str:
        return f"{' * '.join(self._block(parameters))} <= device.max_threads"


def _ratio(number: float) -> tuple[int, int]:
    whole = math.floor(number)
    return (whole, 1) if whole == number else float(number).as_integer_ratio()
