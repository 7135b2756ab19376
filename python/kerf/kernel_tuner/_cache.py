"""Kernel Tuner's cache file, which either tuner can go on from."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from kerf._source import StrPath
from kerf.errors import BadInput
from kerf.kernel_tuner import util

_ERRORS: dict[str, type[util.ErrorConfig]] = {
    own.__name__: own for own in util.ErrorConfig.__subclasses__()
}
_CLOSING = "}\n}"


def json_path(given: StrPath) -> Path:
    return Path(os.fspath(given).removesuffix(".json") + ".json")


def to_json(contents: object) -> str:
    def plain(value: object) -> object:
        return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)

    return json.dumps(contents, default=plain)


def _parse(path: Path) -> dict[str, Any]:
    """While a tuner runs, or after it was killed, the file lacks its closing braces."""
    text = path.read_text(encoding="utf-8-sig").strip()
    whole_lines = text.rpartition("\n")[0]
    for attempt in (text, text.rstrip(",") + _CLOSING, whole_lines.rstrip(",") + _CLOSING):
        try:
            contents = json.loads(attempt)
        except ValueError:
            continue
        if isinstance(contents, dict) and {"cache", "tune_params_keys"} <= contents.keys():
            return contents
    raise BadInput(f"cache: {path} is no cache file of Kernel Tuner's")


def _sizes(given: Any) -> list[Any]:
    sizes = json.loads(to_json(given))
    return [*(sizes if isinstance(sizes, list) else [sizes]), 1, 1][:3]


class Cache:
    """With no path, it only holds the header."""

    def __init__(self, path: StrPath | None, header: dict[str, Any]) -> None:
        self._path = json_path(path) if path else None
        self._header = header
        self._is_open = False
        self.entries: dict[str, dict[str, Any]] = {}
        if self._path and self._path.exists() and self._path.stat().st_size:
            self._load(self._path)
        elif self._path and not os.access(self._path.parent, os.W_OK):
            raise BadInput(f"cache: cannot write in the folder {self._path.parent}")

    def _load(self, path: Path) -> None:
        stored = _parse(path)
        self.entries = stored.pop("cache")
        stored.setdefault("problem_size", self._header["problem_size"])
        for key in ("kernel_name", "tune_params_keys", "problem_size"):
            form = _sizes if key == "problem_size" else str
            if self._header[key] != "callable" and form(stored.get(key)) != form(self._header[key]):
                raise self._mismatch(key, stored.get(key), self._header[key])
        self._header = stored | {"tune_params": self._header["tune_params"]}
        for entry in self.entries.values():
            for value in list(entry.values()):
                if isinstance(value, str) and value in _ERRORS:
                    entry["__error__"] = _ERRORS[value]()

    def _mismatch(self, key: str, stored: object, actual: object) -> BadInput:
        return BadInput(
            f"cache: {self._path} is for the {key} {stored}, but this call has {actual}"
        )

    def check_device(self, name: str) -> None:
        if self._header.setdefault("device_name", name).strip() != name.strip():
            raise self._mismatch("device", self._header["device_name"], name)

    def _line(self, key: str) -> str:
        return f"\n{to_json({key: self.entries[key]})[1:-1]},"

    def _rewrite(self, path: Path, is_closed: bool) -> None:
        header = {"device_name": self._header["device_name"]} | self._header
        text = to_json(header | {"cache": {}}).removesuffix("}}") + "".join(
            map(self._line, self.entries)
        )
        draft = path.with_name(f".{path.name}.{os.getpid()}")
        draft.write_text(text.rstrip(",") + _CLOSING if is_closed else text)
        draft.replace(path)
        self._is_open = not is_closed

    def add(self, key: str, result: dict[str, Any]) -> None:
        if not self._path:
            return
        self.entries[key] = dict(result)
        if not self._is_open:
            self._rewrite(self._path.resolve(), is_closed=False)
            return
        with self._path.open("a") as file:
            file.write(self._line(key))

    def close(self) -> None:
        if self._path and self._is_open:
            self._rewrite(self._path.resolve(), is_closed=True)
