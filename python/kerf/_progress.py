"""What a person sees while kerf tunes."""

import logging
import math
import sys
import warnings
from typing import Any

from kerf.errors import KerfWarning

_log = logging.getLogger("kerf")


def _is_watched() -> bool:
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    return hasattr(shell, "kernel") or (sys.stderr is not None and sys.stderr.isatty())


class Listener:
    def __init__(self, show: bool | None, most_trials: int | None = None) -> None:
        self.notes: list[str] = []
        self._show = _is_watched() if show is None else show
        self._most_trials = most_trials or math.inf
        self._bar: Any = None

    def __enter__(self) -> "Listener":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if self._bar is not None:
            if kind is None:
                self._bar.n = self._bar.total
            self._bar.close()
        for note in self.notes:
            if "warning: " in note:
                warnings.warn(note.replace("warning: ", "", 1), KerfWarning, stacklevel=4)

    def note(self, message: str) -> None:
        self.notes.append(message)
        _log.info(message)

    def _open_bar(self, problem: str) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of missing widgets, where text serves as well
            from tqdm.auto import tqdm

        layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
        return tqdm(desc=problem, total=1, bar_format=layout, dynamic_ncols=True)

    def progress(
        self,
        problem: str,
        trials: int,
        configurations: float,
        best_ms: float,
        seconds: float,
        budget: float,
    ) -> None:
        if not self._show:
            return
        if self._bar is None:
            self._bar = self._open_bar(problem)
        tried = trials / max(1, min(configurations, self._most_trials))
        self._bar.n = min(max(tried, seconds / budget), 0.99)
        best = "" if math.isnan(best_ms) else f", best {best_ms:.4g} ms"
        self._bar.set_postfix_str(f"{trials} trials{best}")
