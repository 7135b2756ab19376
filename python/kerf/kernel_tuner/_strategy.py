"""A strategy and its budget, in kerf's terms."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from kerf.errors import BadInput
from kerf.kernel_tuner._refusal import Unsupported

# Each of these looks for a good configuration in few trials. kerf's own search stands in for it.
_GUIDED = """minimize basinhopping diff_evo genetic_algorithm greedy_mls ordered_greedy_mls
    greedy_ils dual_annealing mls pso simulated_annealing skopt firefly_algorithm bayes_opt
    pyatf_strategies hybrid_vndx adaptive_tabu_greywolf""".split()  # noqa: SIM905
_SEARCHES = {"brute_force": "exhaustive", "random_sample": "random"} | dict.fromkeys(
    _GUIDED, "auto"
)
_NO_TIME_LIMIT = 1e9

strategies = SimpleNamespace(**{name: name for name in _SEARCHES})


@dataclass
class Strategy:
    search: str
    seconds: float
    evaluations: int | None
    fraction: float | None

    def most_results(self, configurations: float) -> float:
        if self.evaluations is not None:
            return self.evaluations
        return math.inf if self.fraction is None else math.ceil(self.fraction * configurations)


def read_strategy(strategy: Any, options: Mapping[str, Any] | None) -> Strategy:
    name = strategy or "brute_force"
    if getattr(strategy, "__name__", "").startswith("kernel_tuner.strategies."):
        name = strategy.__name__.rpartition(".")[2]
    if not isinstance(name, str) or name in ("nsga2", "nsga3"):
        raise Unsupported("strategy", "kerf runs no strategy of your own, and no Pareto search")
    if name not in _SEARCHES:
        raise BadInput(f"strategy is {name!r}, but must be one of {', '.join(_SEARCHES)}")
    rest = dict(options or {})
    evaluations = rest.pop("max_fevals", 100 if name == "bayes_opt" else None)
    seconds = rest.pop("time_limit", None)
    fraction = rest.pop("fraction", 0.1) if name == "random_sample" else None
    for key in rest:
        raise Unsupported(
            f"strategy_options[{key!r}]",
            "kerf's search takes max_fevals, time_limit and random_sample's fraction",
        )
    for key, value in (
        ("max_fevals", evaluations),
        ("time_limit", seconds),
        ("fraction", fraction),
    ):
        if value is not None and not (value > 0 and (key != "fraction" or value <= 1)):
            raise BadInput(f"strategy_options[{key!r}] is {value}, which is out of range")
    seconds = min(seconds or math.inf, _NO_TIME_LIMIT)
    return Strategy(_SEARCHES[name], seconds, evaluations and int(evaluations), fraction)
