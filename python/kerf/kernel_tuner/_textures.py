"""Texture references, which CUDA 12 removed, as texture objects that the kernel is passed."""

import re
from collections.abc import Mapping
from typing import Any

from kerf.errors import BadInput
from kerf.kernel_tuner._refusal import Unsupported

PRELUDE = """\
template <class T> struct kerf_texture { cudaTextureObject_t object; };
template <class T> __device__ T tex2D(kerf_texture<T> texture, float x, float y) {
    return tex2D<T>(texture.object, x, y);
}
"""


def argument(name: str, given: Any) -> tuple[Any, dict[str, Any]]:
    """Its array, and how a space says to sample it."""
    what = f"texmem_args[{name!r}]"
    rest = dict(given) if isinstance(given, Mapping) else {"array": given}
    if "array" not in rest:
        raise BadInput(f"{what} has no 'array'")
    array, addresses = rest.pop("array"), rest.pop("address_mode", None)
    is_normalised = bool(rest.pop("normalized_coordinates", False))
    filter_name = {"point": "nearest", "linear": "linear"}.get(
        rest.pop("filter_mode", None) or "point"
    )
    usual = "wrap" if is_normalised else "clamp"
    modes = {mode or usual for mode in (addresses if isinstance(addresses, list) else [addresses])}
    if rest or not filter_name or not modes <= {"border", "clamp", "mirror", "wrap"}:
        raise BadInput(f"{what} has an unknown key, filter_mode or address_mode")
    if len(modes) > 1 or len(array.shape) != 2:
        raise Unsupported(what, "a texture has two axes, and one address_mode for both")
    # Without normalised coordinates, CUDA clamps in place of these.
    address = "clamp" if modes & {"mirror", "wrap"} and not is_normalised else modes.pop()
    return array, {"filter": filter_name, "address": address, "normalised": is_normalised}


def rewrite(code: str, kernel: str, names: list[str], has_arguments: bool) -> str:
    """Moves each texture from the file's scope to the front of the kernel's arguments."""
    declarations = []
    for name in names:
        pattern = rf"\btexture\s*<\s*([^,>]+?)\s*(,[^>]*)?>\s*{re.escape(name)}\s*;"
        if not (found := re.search(pattern, code)):
            raise BadInput(f"texmem_args: the source declares no texture<...> {name}")
        if "NormalizedFloat" in found[0]:
            raise Unsupported(f"texmem_args[{name!r}]", "it has cudaReadModeNormalizedFloat")
        code = code.replace(found[0], "\n" * found[0].count("\n"))
        declarations.append(f"kerf_texture<{found[1]}> {name}")
    added = ", ".join(declarations) + ", " * has_arguments
    plain_name = re.escape(kernel.partition("<")[0].rpartition("::")[2])
    return re.sub(rf"(__global__[^;{{]*?\b{plain_name}\s*\()", lambda head: head[1] + added, code)
