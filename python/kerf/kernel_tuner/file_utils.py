"""What scripts commonly take from `kernel_tuner.file_utils`: files in the T4 format."""

import platform
from collections.abc import Iterable, Mapping
from importlib import metadata
from typing import Any

from kerf import __version__, devices
from kerf._source import StrPath
from kerf.kernel_tuner._cache import json_path, to_json

_SCHEMA_VERSION = "1.0.0"
_TIMES = {
    "compilation": "compile_time",
    "benchmark": "benchmark_time",
    "framework": "framework_time",
    "search_algorithm": "strategy_time",
    "validation": "verification_time",
    "runtimes": "times",
}
_INVALIDITIES = {
    "CompilationFailedConfig": "compile",
    "RuntimeFailedConfig": "runtime",
    "InvalidConfig": "constraints",
}


def _write(filename: StrPath, contents: dict[str, Any]) -> None:
    path = json_path(filename)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(to_json(contents | {"schema_version": _SCHEMA_VERSION}))


def _row(
    result: Mapping[str, Any], tune_params: Mapping[str, Any], objective: str
) -> dict[str, Any]:
    elsewhere = {*tune_params, *_TIMES.values(), "timestamp"}
    return {
        "timestamp": result["timestamp"],
        "configuration": {name: result[name] for name in tune_params},
        "times": {name: result.get(key, []) for name, key in _TIMES.items()},
        "invalidity": _INVALIDITIES.get(str(result.get("__error__")), "correct"),
        "correctness": 1,
        "measurements": [
            {"name": name, "value": value, "unit": "ms" if name == "time" else ""}
            for name, value in result.items()
            if name not in elsewhere
        ],
        "objectives": [objective],
    }


def store_output_file(
    output_filename: StrPath,
    results: Iterable[Mapping[str, Any]],
    tune_params: Mapping[str, Any],
    objective: str = "time",
) -> None:
    rows = [_row(result, tune_params, objective) for result in results]
    _write(output_filename, {"results": rows, "metadata": {"timeunit": "milliseconds"}})


def store_metadata_file(metadata_filename: StrPath) -> None:
    hardware = {"operating_system": platform.system(), "hardware_description": devices()}
    environment = {"requirements": [f"kerf=={__version__}", f"numpy=={metadata.version('numpy')}"]}
    _write(metadata_filename, {"metadata": {"hardware": hardware, "environment": environment}})
