"""Receives the library's trials, and turns them into Kernel Tuner's results."""

import inspect
import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

from kerf._arrays import copy_to_host
from kerf.errors import BadInput, BadType, LaunchFailed
from kerf.kernel_tuner import util
from kerf.kernel_tuner._cache import Cache
from kerf.kernel_tuner._data import Data
from kerf.kernel_tuner._parameters import Parameters, function_of
from kerf.kernel_tuner._refusal import Unsupported
from kerf.kernel_tuner._restrictions import Restrictions
from kerf.kernel_tuner._strategy import Strategy

TIMES = ("framework_time", "strategy_time", "compile_time", "verification_time", "benchmark_time")
UNITS = {"time": "ms"}
_RATES = ("GFLOP/s", "TFLOP/s", "GB/s", "TB/s", "GFLOPS/W", "TFLOPS/W", "GFLOP/J", "TFLOP/J")
_HIGHER_IS_BETTER = dict.fromkeys(("time", "energy", "cost", "loss"), False)
_HIGHER_IS_BETTER |= dict.fromkeys(("fitness", *_RATES), True)


class Enough(Exception):
    """Ends a sweep whose budget of results is spent."""


def _only(given: Any, what: str) -> Any:
    if isinstance(given, list | tuple) and len(given) != 1:
        raise Unsupported(what, "kerf has one objective at a time")
    return given[0] if isinstance(given, list | tuple) else given


class Objective:
    def __init__(self, name: Any, higher_is_better: Any, several: Any, metrics: Any) -> None:
        if metrics is not None and not isinstance(metrics, Mapping):
            raise BadType("metrics must be a dict from names to functions or strings")
        if several:
            name, higher_is_better = _only(list(several.items()), "objectives")
        self.metrics = {key: function_of(own) for key, own in (metrics or {}).items()}
        self.name: str = _only(name, "objective") or "time"
        if self.name != "time" and self.name not in self.metrics:
            raise BadInput(f"objective is {self.name!r}, but must be 'time' or one of the metrics")
        if higher_is_better is None and self.name not in _HIGHER_IS_BETTER:
            raise BadInput(f"objective_higher_is_better must be given for {self.name!r}")
        usual = _HIGHER_IS_BETTER.get(self.name)
        self.higher_is_better = bool(
            usual if higher_is_better is None else _only(higher_is_better, "objective")
        )

    def add_metrics(self, result: dict[str, Any]) -> None:
        if "__error__" not in result:
            for name, function in self.metrics.items():
                result[name] = function(result)

    def cost(self, result: dict[str, Any]) -> float:
        """For the search: above 0, and the lower the better."""
        value = float(result[self.name])
        if self.name == "time" and not self.higher_is_better:
            return value
        return math.exp(math.asinh(-value if self.higher_is_better else value))


@dataclass
class Verifier:
    """The caller's own `verify`."""

    function: Callable[..., Any]
    answer: Sequence[Any] | None
    atol: float
    data: Data

    def __post_init__(self) -> None:
        self.indices = self.data.answered(self.answer) if self.answer else list(self.data.views)
        for index in self.indices:
            self.data.buffers[self.data.name(index)]["role"] = "inout"
        self._keywords = (
            {"atol": self.atol} if "atol" in inspect.signature(self.function).parameters else {}
        )
        self._answer = self.answer and [
            None if own is None else copy_to_host("answer", own)[0] for own in self.answer
        ]

    def accepts(self, contents: Mapping[str, bytearray]) -> bool:
        outputs: list[Any] = [None] * len(self.data.given)
        for index in self.indices:
            outputs[index] = self.data.array_from(index, contents[self.data.name(index)])
        return bool(self.function(self._answer, outputs, **self._keywords))


def _key(params: Mapping[str, Any]) -> str:
    return ",".join(map(str, params.values()))


def _failed_verification(params: Mapping[str, Any], why: str) -> LaunchFailed:
    return LaunchFailed(
        f"Kernel result verification failed for: {util.get_config_string(params)}: {why}"
    )


@dataclass
class Sweep:
    parameters: Parameters
    restrictions: Restrictions
    strategy: Strategy
    objective: Objective
    cache: Cache
    verifier: Verifier | None
    has_answer: bool
    samples: int
    quiet: bool
    verbose: bool

    def __post_init__(self) -> None:
        self.results: dict[tuple[int, ...], dict[str, Any]] = {}
        self.first_failure = ""
        self.device = ""
        self._recall()
        self.recalled = set(self.results)
        self.parameter_count = len(self.parameters.values)
        self.is_selective = self.restrictions.needs_python or bool(self.results)
        self.output_names = (
            [Data.name(own) for own in self.verifier.indices] if self.verifier else []
        )

    def _recall(self) -> None:
        places = {
            name: {str(value): index for index, value in enumerate(own)}
            for name, own in self.parameters.values.items()
        }
        for entry in self.cache.entries.values():
            texts = [
                str(tuple(own) if isinstance(own := entry.get(name), list) else own)
                for name in places
            ]
            choices = tuple(
                places[name].get(text, -1) for name, text in zip(places, texts, strict=True)
            )
            params = self.parameters.configuration(choices)
            has_room = len(self.results) < (self.strategy.evaluations or math.inf)
            if has_room and -1 not in choices and self.restrictions.allow(params, all_of_them=True):
                self.results[choices] = entry | params | dict.fromkeys(TIMES, 0)
                self.objective.add_metrics(self.results[choices])

    def meet_device(self, name: str) -> None:
        if self.device not in ("", name):
            raise Unsupported(
                "parallel", f"{name} and {self.device} differ, and so would their times"
            )
        if not self.device:
            self.cache.check_device(name)
            self.device = name
            if not self.quiet:
                print(f"Using: {name}")

    def allows(self, choices: tuple[int, ...]) -> bool:
        is_recalled = choices in self.recalled
        return not is_recalled and self.restrictions.allow(self.parameters.configuration(choices))

    def _result(self, params: dict[str, Any], trial: dict[str, Any]) -> dict[str, Any]:
        result = dict(params)
        if trial["status"] == "ok":
            result |= {"time": statistics.fmean(trial["samples_ms"]), "times": trial["samples_ms"]}
        elif trial["status"] == "compile_error":
            result["__error__"] = util.CompilationFailedConfig()
        else:
            result["__error__"] = util.RuntimeFailedConfig()
        spent = (0.0, 0.0, trial["compile_ms"], trial["verify_ms"], trial["timing_ms"])
        result |= dict(zip(TIMES, spent, strict=True))
        self.objective.add_metrics(result)
        return result | {"timestamp": str(datetime.now(timezone.utc))}

    def _show(self, result: dict[str, Any], trial: dict[str, Any]) -> None:
        keys = [*self.parameters.values, "time", *self.objective.metrics, "__error__"]
        line = util.get_config_string(result, keys, UNITS)
        if "__error__" in result and self.verbose:
            print(f"skipping config {line}: {trial['message']}")
        elif not self.quiet:
            print(line)

    def trial(self, choices: tuple[int, ...], trial: dict[str, Any]) -> float:
        self.meet_device(trial["device"])
        most = self.strategy.most_results(trial["configurations"] + len(self.recalled))
        if len(self.results) >= most:
            raise Enough
        params = self.parameters.configuration(choices)
        if trial["status"] == "wrong" and self.has_answer:
            raise _failed_verification(params, trial["message"])
        if (
            trial["status"] == "ok"
            and self.verifier
            and not self.verifier.accepts(trial["outputs"])
        ):
            raise _failed_verification(params, "verify gave False")
        result = self.results[choices] = self._result(params, trial)
        self.cache.add(_key(params), result)
        self._show(result, trial)
        if "__error__" in result and not self.first_failure:
            self.first_failure = f"{util.get_config_string(params)}: {trial['message']}"
        if len(self.results) >= most:
            raise Enough
        return math.nan if "__error__" in result else self.objective.cost(result)
