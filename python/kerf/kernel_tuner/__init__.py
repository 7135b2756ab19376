"""Kernel Tuner's `tune_kernel` and `run_kernel`, run by kerf.

from kerf.kernel_tuner import tune_kernel, run_kernel
"""

from kerf.kernel_tuner import file_utils, util
from kerf.kernel_tuner._interface import run_kernel, tune_kernel
from kerf.kernel_tuner._refusal import Unsupported
from kerf.kernel_tuner._strategy import strategies

__all__ = ["Unsupported", "file_utils", "run_kernel", "strategies", "tune_kernel", "util"]
