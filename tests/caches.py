"""Made-up Kernel Tuner caches, for testing what reads them."""

import itertools
import json
import math

PARAMETERS = {
    "threads": [32, 64, 96, 128, 192, 256, 512],
    "tile": [1, 2, 3, 4, 6, 8],
    "method": ["direct", "shared", "shuffle"],
    "unroll": [1, 2, 4, 8],
}
BEST = {"threads": 192, "tile": 4, "method": "shared", "unroll": 2}


def time_of(config):
    """2 ms for BEST; a failure for a few."""
    if config["threads"] * config["tile"] > 2048:
        return "RuntimeFailedConfig"
    misses = [abs(math.log2(config[name] / BEST[name])) for name in ("threads", "tile", "unroll")]
    return 2 + 0.5 * sum(misses) + (config["method"] != BEST["method"])


def cache(device="Test GPU", parameters=PARAMETERS, time=time_of):
    entries = {}
    for values in itertools.product(*parameters.values()):
        config = dict(zip(parameters, values, strict=True))
        costs = {"compile_time": 400, "benchmark_time": 20}
        entries[",".join(map(str, values))] = {**config, "time": time(config), **costs}
    return {
        "device_name": device,
        "kernel_name": "stencil",
        "problem_size": [640, 480],
        "tune_params_keys": list(parameters),
        "tune_params": parameters,
        "objective": "time",
        "cache": entries,
    }


def save(path, document):
    path.write_text(json.dumps(document))
    return path
