"""One call of the tuner, and its result."""

import html
import math
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from kerf import _native
from kerf._progress import Listener
from kerf._source import StrPath
from kerf.errors import BadInput, BadType, LaunchFailed

_TRIAL_KEYS = (
    "status",
    "time_ms",
    "spread_ms",
    "samples",
    "compile_ms",
    "registers",
    "shared_bytes",
    "spill_bytes",
    "finalist",
    "message",
)


@dataclass(frozen=True)
class Options:
    budget: float | None = None
    trials: int | None = None
    strategy: str = "auto"
    seed: int = 0
    jobs: int | None = None
    compile_timeout: float = 60
    run_timeout: float = 10
    warm_cache: bool = False

    def __post_init__(self) -> None:
        for name in ("budget", "compile_timeout", "run_timeout"):
            seconds = getattr(self, name)
            if seconds is not None and not isinstance(seconds, numbers.Real):
                raise BadType(f"{name} is {seconds!r}, but must be a number of seconds")
            if seconds is not None and not 0 < float(seconds) < math.inf:
                raise BadInput(f"{name} is {seconds}, but must be a number of seconds above 0")
        for name in ("trials", "seed", "jobs"):
            count = getattr(self, name)
            if count is not None and not isinstance(count, numbers.Integral):
                raise BadType(f"{name} is {count!r}, but must be an integer")
            if count is not None and not 0 <= int(count) < 2**63:
                raise BadInput(f"{name} is {count}, but must be 0 or more")


@dataclass(frozen=True)
class Problem:
    space: str
    settings: Mapping[str, float | str]
    device: str | None
    db: str | None
    backend: str | None = None
    end_to_end: bool = False

    def request(self) -> _native.Request:
        return _native.Request(
            self.space,
            self.settings,
            device=self.device,
            backend=self.backend,
            db=self.db,
            end_to_end=self.end_to_end,
        )


@dataclass(frozen=True)
class Result:
    """What tuning one problem came to. A notebook shows it as the full report."""

    config: dict[str, Any]
    """The quickest configuration that is right."""
    time_ms: float
    default_ms: float | None
    """None if the default configuration failed."""
    device: str
    size: dict[str, int]
    verified_range: dict[str, Any] | None = field(repr=False)
    """The sizes between which the winner passed its checks."""
    unchecked: str = field(repr=False)
    """What the winner could not be checked on, or an empty string."""
    ended_by: str = field(repr=False)
    notes: list[str] = field(repr=False)
    trials: list[dict[str, Any]] = field(repr=False)
    """A flat record of each stored trial of this problem, from earlier calls too."""
    _stored: Problem = field(repr=False, compare=False)

    def report(self, path: StrPath | None = None) -> str:
        """The report as a self-contained HTML page, which also goes to `path` if that is given."""
        page = _native.report(self._stored.request())
        if path is not None:
            Path(path).write_text(page, encoding="utf-8")
        return page

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 720px; border: 0"
        page = html.escape(self.report())
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def _record(row: dict[str, Any]) -> dict[str, Any]:
    config: dict[str, Any] = row["config"]
    return config | {f"trial_{key}" if key in config else key: row[key] for key in _TRIAL_KEYS}


def _result(problem: Problem, found: dict[str, Any], notes: list[str]) -> Result:
    stored = replace(
        problem,
        settings=found["size"] | found["constants"],
        device=found["device"],
        backend=found["backend"],
    )
    keys = ("config", "time_ms", "default_ms", "device", "size", "verified_range", "unchecked")
    rows = [row for row in _native.export_trials(stored.request()) if not row["imported"]]
    return Result(
        **{key: found[key] for key in keys},
        ended_by=found["ended_by"],
        notes=notes,
        trials=[_record(row) for row in rows],
        _stored=stored,
    )


def tune(
    problem: Problem,
    options: Options,
    progress: bool | None,
    inputs: dict[str, NDArray[Any]],
    expected: dict[str, NDArray[Any]],
    reference: Callable[[dict[str, memoryview], dict[str, float]], bool] | None = None,
) -> Result:
    if problem.device == "all":
        raise BadInput("device is 'all', but a call has one result; tune each device in turn")
    with Listener(progress, options.trials) as listener:
        found, error = _native.tune(
            problem.request(), options, listener, inputs, expected, reference
        )
        if error:
            for result in found["results"] if found else []:
                causes = [
                    f"\nthe first {key}: {why}" for key, why in result["first_failures"].items()
                ]
                error.args = (str(error) + "".join(causes),)
            raise error
    if found["results"][0]["config"] is None:
        raise LaunchFailed("\n".join(["no configuration was verified", *listener.notes]))
    return _result(problem, found["results"][0], listener.notes)
