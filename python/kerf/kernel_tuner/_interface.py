"""tune_kernel and run_kernel, with Kernel Tuner 1.5's arguments."""

import logging
import random
import tempfile
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kerf import _native
from kerf._arrays import copy_to_host
from kerf._progress import Listener
from kerf._reference import as_output
from kerf._source import StrPath
from kerf._space import NO_DATABASE, to_json
from kerf._tuning import Options
from kerf.errors import BadInput, CompileFailed, KerfWarning, LaunchFailed, NoDevice
from kerf.kernel_tuner import util
from kerf.kernel_tuner._cache import Cache
from kerf.kernel_tuner._data import Data, in_memory_order
from kerf.kernel_tuner._launch import Launch
from kerf.kernel_tuner._parameters import Parameters
from kerf.kernel_tuner._refusal import Unsupported
from kerf.kernel_tuner._restrictions import Restrictions
from kerf.kernel_tuner._strategy import read_strategy
from kerf.kernel_tuner._sweep import TIMES, UNITS, Enough, Objective, Sweep, Verifier

_MOST_ITERATIONS = 1000
_ALLCLOSE_RTOL = 1e-5


def _start_log(log: int | None, kernel_name: str) -> None:
    if log:
        logging.basicConfig(
            filename=f"{kernel_name}{datetime.now():%Y%m%d-%H:%M:%S}.log", level=log
        )


def _device(backend: str, device: int, platform: int) -> str:
    if backend == "cuda":
        return f"cuda:{device}"
    if (platform, device) == (0, 0):
        return "opencl:0"
    found = [own for own in _native.devices()["devices"] if own["backend"] == backend]
    platforms = list(dict.fromkeys(own["driver"] for own in found))
    ids = [own["id"] for own in found if platforms.index(own["driver"]) == platform]
    if not 0 <= device < len(ids):
        raise NoDevice(f"there is no OpenCL device {device} on platform {platform}")
    return str(ids[device])


def _data(launch: Launch, arguments: Sequence[Any], folder: Path) -> Data:
    inputs_only = launch.inputs_only(len(arguments))
    return Data(arguments, launch.cmem_args or {}, launch.texmem_args or {}, inputs_only, folder)


def _expected(data: Data, answer: Sequence[Any]) -> dict[str, NDArray[Any]]:
    expected = {}
    for index in data.answered(answer):
        view, what = data.views[index], f"answer[{index}]"
        if copy_to_host(what, answer[index])[0].size != view.size:
            raise BadInput(f"{what} has another number of elements than {view.name}, {view.size}")
        values = as_output(view, (view.size,), answer[index], what).reshape(view.shape)
        if view.library == "numpy" and np.isfortran(view.owner):
            values = np.asfortranarray(values)
        expected[data.name(index)] = in_memory_order(values)
    return expected


def _refuse_others(simulation_mode: Any, parallel: Any, observers: Any, iterations: int) -> None:
    if simulation_mode:
        raise Unsupported("simulation_mode", "`kerf replay` runs kerf's search on a cache file")
    if observers:
        raise Unsupported(
            "observers", "kernels run in another process, and kerf measures only time"
        )
    if parallel not in (None, False, True):
        raise Unsupported(f"parallel={parallel}", "give True, for every GPU of this machine")
    if not 1 <= iterations <= _MOST_ITERATIONS:
        raise Unsupported(f"iterations={iterations}", f"it must be from 1 to {_MOST_ITERATIONS}")


def _run_sweep(
    request: _native.Request,
    options: Options,
    data: Data,
    expected: dict[str, NDArray[Any]],
    sweep: Sweep,
) -> None:
    with Listener(show=False) as listener:
        try:
            found, error = _native.sweep(request, options, listener, data.contents, expected, sweep)
        except Enough:
            return
        finally:
            sweep.cache.close()
    if isinstance(error, CompileFailed) and sweep.first_failure:
        raise CompileFailed(f"{error}; the first was {sweep.first_failure}")
    if error:
        raise error
    for own in found["results"]:
        sweep.meet_device(own["device"])


def _conclude(sweep: Sweep, results: list[dict[str, Any]], env: dict[str, Any]) -> None:
    objective = sweep.objective
    failures = [own["__error__"] for own in results if "__error__" in own]
    if results and len(failures) == len(results):
        kind = (
            CompileFailed if isinstance(failures[0], util.CompilationFailedConfig) else LaunchFailed
        )
        raise kind(f"every configuration failed; the first was {sweep.first_failure or 'cached'}")
    if sweep.first_failure and not sweep.verbose:
        message = (
            f"{len(failures)} of {len(results)} configurations failed, first {sweep.first_failure}"
        )
        warnings.warn(message, KerfWarning, stacklevel=3)
    if results:
        env["best_config"] = util.get_best_config(
            results, objective.name, objective.higher_is_better
        )
    if sweep.quiet:
        return
    if not results:
        print("no results to report")
        return
    keys = [*sweep.parameters.values, objective.name, *objective.metrics]
    print(f"\nBEST PERFORMING CONFIGURATION FOR OBJECTIVE {objective.name}:")
    print(util.get_config_string(env["best_config"], keys, UNITS))


def tune_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Sequence[Any],
    tune_params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    restrictions: Any = None,
    answer: Sequence[Any] | None = None,
    atol: float = 1e-6,
    verify: Callable[..., Any] | None = None,
    verbose: bool = False,
    lang: str | None = None,
    device: int = 0,
    platform: int = 0,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: Mapping[str, Any] | None = None,
    compiler: str | None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    log: int | None = None,
    iterations: int = 7,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    strategy: Any = None,
    strategy_options: Mapping[str, Any] | None = None,
    cache: StrPath | None = None,
    metrics: Mapping[str, Any] | None = None,
    simulation_mode: bool | None = None,
    parallel: bool | int | None = None,
    observers: Sequence[Any] | None = None,
    objective: str | Sequence[str] | None = None,
    objective_higher_is_better: bool | Sequence[bool] | None = None,
    objectives: Mapping[str, bool] | None = None,
    seed: int | None = None,
    *,
    compile_timeout: float = 60,
    run_timeout: float = 10,
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Times configurations of a kernel, and returns a record of each, and one of the environment.

    The arguments mean what they do in Kernel Tuner, and one that kerf cannot honour raises
    `Unsupported`. The two time-outs, in seconds, are kerf's own."""
    started = time.perf_counter()
    _refuse_others(simulation_mode, parallel, observers, iterations)
    _start_log(log, kernel_name)
    launch = Launch(
        kernel_name, kernel_source, problem_size, (grid_div_x, grid_div_y, grid_div_z), lang,
        smem_args, cmem_args, texmem_args, compiler, compiler_options, defines, block_size_names,
    )  # fmt: skip
    parameters = Parameters(tune_params, are_macros=defines is None)
    allowed = Restrictions(restrictions, parameters)
    plan = read_strategy(strategy, strategy_options)
    goal = Objective(objective, objective_higher_is_better, objectives, metrics)
    header = {
        "kernel_name": kernel_name,
        "problem_size": "callable" if callable(problem_size) else problem_size,
        "tune_params_keys": list(parameters.values),
        "tune_params": parameters.values,
        "objective": [goal.name],
    }
    with tempfile.TemporaryDirectory(prefix="kerf-") as folder:
        data = _data(launch, arguments, Path(folder))
        verifier = Verifier(verify, answer, atol, data) if verify else None
        expected = _expected(data, answer) if answer and not verify else {}
        sweep = Sweep(
            parameters,
            allowed,
            plan,
            goal,
            Cache(cache, header),
            verifier,
            has_answer=bool(answer or verify),
            samples=int(iterations),
            quiet=quiet,
            verbose=verbose,
        )
        space = launch.space(parameters, data, Path(folder)) | {
            "constraints": [*allowed.constraints, launch.thread_limit(parameters)],
            "tolerance": {"abs": atol, "rel": _ALLCLOSE_RTOL, "nan": "equal"},
        }
        where = "all" if parallel is True else _device(launch.backend, device, platform)
        options = Options(
            budget=plan.seconds,
            trials=plan.evaluations and plan.evaluations - len(sweep.recalled),
            strategy=plan.search,
            seed=random.getrandbits(32) if seed is None else seed,
            compile_timeout=compile_timeout,
            run_timeout=run_timeout,
            warm_cache=True,
        )
        request = _native.Request(to_json(space), data.scalars, device=where)
        _run_sweep(request, options, data, expected, sweep)
    order = sorted(sweep.results) if plan.search == "exhaustive" else sweep.results
    results = [sweep.results[choices] for choices in order]
    env: dict[str, Any] = {
        "device_name": sweep.device,
        "backend": launch.backend,
        "tuner": f"kerf {_native.version()}",
        "search": plan.search,
        "iterations": iterations,
        "compiler_options": compiler_options,
        **{f"total_{key}": sum(own[key] for own in results) for key in TIMES},
        "wall_time": 1000 * (time.perf_counter() - started),
    }
    # Compiles run side by side, so the parts may add up to more than the whole.
    env["overhead_time"] = max(0, env["wall_time"] - sum(env[f"total_{key}"] for key in TIMES))
    _conclude(sweep, results, env)
    return results, env


def run_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Sequence[Any],
    params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    lang: str | None = None,
    device: int = 0,
    platform: int = 0,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: Mapping[str, Any] | None = None,
    compiler: str | None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    log: int | None = None,
) -> list[Any]:
    """Runs one configuration once, in this process. Returns a copy of each argument as the kernel
    left it."""
    _start_log(log, kernel_name)
    launch = Launch(
        kernel_name, kernel_source, problem_size, (grid_div_x, grid_div_y, grid_div_z), lang,
        smem_args, cmem_args, texmem_args, compiler, compiler_options, defines, block_size_names,
    )  # fmt: skip
    parameters = Parameters(
        {name: [own] for name, own in params.items()}, are_macros=defines is None
    )
    with tempfile.TemporaryDirectory(prefix="kerf-") as folder:
        data = _data(launch, arguments, Path(folder))
        space = to_json(launch.space(parameters, data, Path(folder)))
        where = _device(launch.backend, device, platform)
        request = _native.Request(space, data.scalars, device=where, db=NO_DATABASE)
        plan = _native.Plan(request)
    if not quiet:
        print(f"Using: {plan.answer()['device']}")
    copies = {name: array.copy() for name, array in data.contents.items()}
    plan.run_host([array.ctypes.data for array in copies.values()], ())
    results = list(arguments)
    for index, view in data.views.items():
        array = data.array_from(index, copies[data.name(index)])
        results[index] = view.like(array).cpu() if view.library == "torch" else array
    return results
