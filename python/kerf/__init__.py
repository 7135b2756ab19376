"""Tunes CUDA and OpenCL kernels on your own arrays, and runs the winners."""

from typing import Any

from kerf import _native
from kerf._filters import bilateral, conv2d, gaussian
from kerf._kernel import Kernel
from kerf._tuning import Result
from kerf.errors import (
    BadDatabase,
    BadInput,
    BadType,
    CompileFailed,
    DeviceLost,
    Error,
    KerfWarning,
    LaunchFailed,
    NoCompiler,
    NoDevice,
    NotFound,
    OutOfMemory,
    SystemFailure,
)

__version__ = _native.version()
__all__ = [
    "BadDatabase",
    "BadInput",
    "BadType",
    "CompileFailed",
    "DeviceLost",
    "Error",
    "KerfWarning",
    "Kernel",
    "LaunchFailed",
    "NoCompiler",
    "NoDevice",
    "NotFound",
    "OutOfMemory",
    "Result",
    "SystemFailure",
    "bilateral",
    "conv2d",
    "devices",
    "gaussian",
]


def devices() -> list[dict[str, Any]]:
    """A record for each device, as `kerf devices --json` has them. `id` is what `device` takes."""
    return list(_native.devices()["devices"])
