"""The binding of libkerf and libkerf-tune. A dict is the JSON that the C function gives."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from kerf._tuning import Options
from kerf.errors import Error

class Request:
    def __init__(
        self,
        space: str | None,
        settings: Mapping[str, float | str] | None = None,
        *,
        device: str | None = None,
        backend: str | None = None,
        db: str | None = None,
        end_to_end: bool = False,
    ) -> None: ...

def version() -> str: ...
def devices() -> dict[str, Any]: ...
def lookup(request: Request) -> dict[str, Any]: ...
def describe(request: Request) -> dict[str, Any]: ...
def export_trials(request: Request) -> list[dict[str, Any]]: ...
def report(request: Request) -> str: ...
def signature(
    parts: Sequence[str], folders: Sequence[str], kernel: str | None, backend: str | None
) -> dict[str, Any]: ...
def draft(
    parts: Sequence[str], folders: Sequence[str], kernel: str | None, backend: str | None
) -> dict[str, Any]: ...

class Plan:
    last_stream: int
    # `scalars` names those that each run gives a number for, and says which are integers.
    def __init__(self, request: Request, scalars: Sequence[tuple[str, bool]] = ()) -> None: ...
    def answer(self) -> dict[str, Any]: ...
    def run(self, addresses: Sequence[int], numbers: Sequence[float], stream: int) -> None: ...
    def run_host(self, addresses: Sequence[int], numbers: Sequence[float]) -> None: ...
    def wait(self) -> None: ...

class Shortcut:
    # A slot is an argument's kind, its least and greatest value or length, and its dtype.
    def __init__(
        self,
        plan: Plan,
        slots: Sequence[tuple[str, int, int, object]],
        array_class: type,
        device: int,
        current_stream: Callable[[int], object],
    ) -> None: ...

class Dispatcher:
    def __call__(self, *arguments: Any, stream: Any = None, **named: Any) -> None: ...
    def _add_shortcut(self, shortcut: Shortcut) -> None: ...
    def _forget_shortcuts(self) -> None: ...

class _Listener(Protocol):
    def note(self, message: str) -> None: ...
    def progress(
        self,
        problem: str,
        trials: int,
        configurations: float,
        best_ms: float,
        seconds: float,
        budget: float,
    ) -> None: ...

class _Observer(Protocol):
    parameter_count: int
    samples: int
    is_selective: bool
    output_names: list[str]
    def allows(self, choices: tuple[int, ...]) -> bool: ...
    def trial(self, choices: tuple[int, ...], trial: dict[str, Any]) -> float: ...

# These two raise what a callback raised. The library's own error is returned, beside the result.
def tune(
    request: Request,
    options: Options,
    listener: _Listener,
    inputs: dict[str, NDArray[Any]],
    expected: dict[str, NDArray[Any]],
    reference: Callable[[dict[str, memoryview], dict[str, float]], bool] | None,
) -> tuple[Any, Error | None]: ...
def sweep(
    request: Request,
    options: Options,
    listener: _Listener,
    inputs: dict[str, NDArray[Any]],
    expected: dict[str, NDArray[Any]],
    observer: _Observer,
) -> tuple[Any, Error | None]: ...

# The address, the type's code, bits and lanes, the shape, the strides, and whether it is writable.
def read_dlpack(
    capsule: object,
) -> tuple[int, tuple[int, int, int], tuple[int, ...], tuple[int, ...] | None, bool]: ...
def host_bytes(address: int, length: int) -> memoryview: ...
def stream_handle(stream: object) -> int: ...
def cuda_context() -> int: ...
def cuda_is_capturing(stream: int) -> bool: ...
def cuda_find_device(address: int) -> int: ...
def cuda_read(host: int, address: int, length: int) -> None: ...
