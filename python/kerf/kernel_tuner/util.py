"""What scripts commonly take from `kernel_tuner.util`."""

from collections.abc import Iterable, Mapping
from typing import Any


class ErrorConfig(str):
    """In a result's "__error__"."""

    def __new__(cls, name: str = "") -> "ErrorConfig":
        return super().__new__(cls, cls.__name__)

    def __repr__(self) -> str:
        return str(self)


class InvalidConfig(ErrorConfig):
    pass


class CompilationFailedConfig(ErrorConfig):
    pass


class RuntimeFailedConfig(ErrorConfig):
    pass


def get_best_config(
    results: Iterable[dict[str, Any]],
    objective: str = "time",
    objective_higher_is_better: bool = False,
) -> dict[str, Any]:
    sign = -1 if objective_higher_is_better else 1
    return min(
        results, key=lambda own: (1, 0) if "__error__" in own else (0, sign * own[objective])
    )


def get_config_string(
    params: Mapping[str, Any],
    keys: Iterable[str] | None = None,
    units: Mapping[str, str] | None = None,
) -> str:
    shown = list(keys or params)
    return ", ".join(
        f"{name}={value:.3f}{(units or {}).get(name, '')}"
        if isinstance(value, float)
        else f"{name}={value}"
        for name, value in params.items()
        if name in shown
    )
