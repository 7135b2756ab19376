"""Keeps plans, and runs them on arrays."""

import itertools
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence

from kerf import _native
from kerf._arrays import View
from kerf.errors import BadInput

_MOST_PLANS = 128


class PlanCache:
    def __init__(self) -> None:
        self._plans: OrderedDict[Hashable, _native.Plan] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], _native.Plan]) -> _native.Plan:
        with self._lock:
            if key not in self._plans:
                self._plans[key] = make()
                if len(self._plans) > _MOST_PLANS:
                    self._plans.popitem(last=False)
            self._plans.move_to_end(key)
            return self._plans[key]

    def clear(self) -> None:
        with self._lock:
            self._plans.clear()


def common_device(views: Iterable[View]) -> int | None:
    """The CUDA device that they are all on, or None for the host."""
    first, *others = views
    for view in others:
        if view.device != first.device:
            raise BadInput(f"{view.name} is on {view.place}, but {first.name} is on {first.place}")
    return first.device


def device_for(view: View, asked: str | None) -> str | None:
    """Where a plan for this array runs. A model's name stands for any device of that model."""
    if view.device is None:
        return asked
    if asked and asked.startswith(("opencl", "cuda:")) and asked != view.place:
        raise BadInput(f"{view.name} is on {view.place}, but the kernel runs on {asked}")
    return view.place


def check_apart(outputs: Iterable[View]) -> None:
    for one, other in itertools.combinations(outputs, 2):
        if one.address < other.address + other.nbytes and other.address < one.address + one.nbytes:
            raise BadInput(f"{one.name} shares memory with {other.name}, and both may be written")


def run(
    plan: _native.Plan, views: Sequence[View], numbers: Sequence[float], stream: int | None
) -> None:
    addresses = [view.address for view in views]
    if views[0].device is None:
        if stream is not None:
            raise BadInput(f"stream is given, but {views[0].name} is on the host")
        plan.run_host(addresses, numbers)
        return
    known = {view.stream for view in views if view.stream is not None}
    if stream is not None:
        # The caller orders CuPy's and PyTorch's work, but an interface's stream is a demand.
        if any(view.library == "other" and view.stream not in (None, stream) for view in views):
            plan.wait()
        plan.run(addresses, numbers, stream)
    elif len(known) == 1 and all(view.stream is not None for view in views):
        plan.run(addresses, numbers, known.pop())
    elif captured := [own for own in known if own and _native.cuda_is_capturing(own)]:
        plan.run(addresses, numbers, captured[0])
    else:  # no one stream is known to be the caller's, so the call stands alone
        plan.wait()
        plan.run(addresses, numbers, 0)
        plan.wait()
