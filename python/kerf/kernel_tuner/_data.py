"""A kernel's arguments, constant memory and textures, as a space's buffers and scalars."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kerf._arguments import element_type
from kerf._arrays import TYPE_NAMES, View, numpy_dtype, view_of
from kerf.errors import BadInput, BadType
from kerf.kernel_tuner import _textures
from kerf.kernel_tuner._refusal import Unsupported


def refuse_tunable(what: str, given: object) -> None:
    if hasattr(given, "select_for_configuration"):
        raise Unsupported(what, "it is a Tunable, and kerf gives every configuration the same data")


def in_memory_order(array: NDArray[Any]) -> NDArray[Any]:
    """A kernel sees an array in Fortran order as it lies in memory."""
    return array.T if array.flags.f_contiguous and array.ndim > 1 else array


class Data:
    def __init__(
        self,
        arguments: Sequence[Any],
        constants: Mapping[str, Any],
        textures: Mapping[str, Any],
        inputs_only: set[int],
        folder: Path,
    ) -> None:
        self.given = list(arguments)
        self.buffers: dict[str, dict[str, Any]] = {}
        self.contents: dict[str, NDArray[Any]] = {}
        self.scalars: dict[str, float] = {}
        self.views: dict[int, View] = {}
        self.args = [self._texture(index, *pair) for index, pair in enumerate(textures.items())]
        for index, given in enumerate(arguments):
            self.args.append(self._argument(index, given, index in inputs_only))
        for index, (symbol, given) in enumerate(constants.items()):
            self._constant(index, symbol, given, folder)
        if all(own["role"] != "inout" for own in self.buffers.values()):
            # A space needs an output, even if the kernel has none.
            self.buffers["unused"] = {"type": "u8", "shape": [4], "role": "inout"}
            self.contents["unused"] = np.zeros(4, np.uint8)

    @property
    def scalar_names(self) -> dict[str, int]:
        """A request's settings give the values, which JSON could not all hold."""
        return dict.fromkeys(self.scalars, 0)

    @staticmethod
    def name(index: int) -> str:
        return f"argument_{index}"

    def _add_buffer(self, name: str, view: View, role: str) -> None:
        type_name = element_type(view)
        contents = np.ascontiguousarray(in_memory_order(view.to_host()))
        if contents.size == 0:
            contents = np.zeros(1, view.dtype)
        length = contents.nbytes // numpy_dtype(type_name).itemsize
        self.buffers[name] = {"type": type_name, "shape": [length], "role": role}
        self.contents[name] = contents

    def _texture(self, index: int, name: str, given: Any) -> Any:
        array, sampling = _textures.argument(name, given)
        view = view_of(
            f"texmem_args[{name!r}]", np.ascontiguousarray(view_of(name, array).to_host())
        )
        self._add_buffer(f"texture_{index}", view, "in")
        self.buffers[f"texture_{index}"]["shape"] = view.shape
        return {"texture": f"texture_{index}"} | sampling

    def _constant(self, index: int, symbol: str, given: Any, folder: Path) -> None:
        view = view_of(f"cmem_args[{symbol!r}]", np.array(given) if np.isscalar(given) else given)
        path = folder / f"constant_{index}.bin"
        path.write_bytes(in_memory_order(view.to_host()).tobytes())
        table = {"type": "u8", "shape": [view.nbytes], "role": "table", "symbol": symbol}
        self.buffers[f"constant_{index}"] = table | {"fill": {"file": str(path)}}

    def _number(self, what: str, given: Any) -> Any:
        if isinstance(given, np.ndarray) or given.dtype.names:
            items = given.ravel() if isinstance(given, np.ndarray) else given
            return {"struct": [self._number(what, item) for item in items]}
        if given.dtype.kind == "c":
            return {"struct": [self._number(what, part) for part in (given.real, given.imag)]}
        if given.dtype.name not in TYPE_NAMES:
            raise BadType(f"{what} is a {given.dtype}, which no kernel takes")
        if given.dtype == np.uint64:  # a space's integers are signed, and the bits are the same
            given = given.view(np.int64)
        name = f"kt_scalar_{len(self.scalars)}"
        self.scalars[name] = int(given) if given.dtype.kind in "iub" else float(given)
        return {TYPE_NAMES[given.dtype.name]: name}

    def _argument(self, index: int, given: Any, is_input: bool) -> Any:
        what = f"arguments[{index}]"
        refuse_tunable(what, given)
        if isinstance(given, np.generic):
            return self._number(what, given)
        if isinstance(given, int | float):
            raise BadType(
                f"{what} is a Python {type(given).__name__}; give its C type, as in np.int32(n)"
            )
        if type(given).__name__ == "LocalMemory":  # PyOpenCL's
            return {"local": int(given.size)}
        view = self.views[index] = view_of(what, given)
        self._add_buffer(self.name(index), view, "in" if is_input else "inout")
        return self.name(index)

    def array_from(self, index: int, contents: Any) -> NDArray[Any]:
        """A buffer's contents, in the shape of the argument that they began as."""
        view = self.views[index]
        is_fortran = view.library == "numpy" and np.isfortran(view.owner)
        flat = np.frombuffer(contents, view.dtype)[: view.size]
        return flat.reshape(view.shape, order="F" if is_fortran else "C")

    def answered(self, answer: Sequence[Any]) -> list[int]:
        """The arrays that have an answer."""
        refuse_tunable("answer", answer)
        if len(answer) != len(self.given):
            raise BadType(f"answer has {len(answer)} items, but arguments has {len(self.given)}")
        indices = [index for index in self.views if answer[index] is not None]
        for index, own in enumerate(answer):
            refuse_tunable(f"answer[{index}]", own)
        if not indices:
            raise BadInput("answer has None for every array, so nothing would be compared")
        for index in indices:
            self.buffers[self.name(index)]["role"] = "inout"
        return indices
