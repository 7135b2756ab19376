"""kerf declares the CUDA driver's interface itself. This compares that with cuda.h."""

import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ROOT

CHECK = """
#include <cuda.h>
#include "tuner/backend/cuda_api.h"

template <class Ours, class Theirs> struct Alike { static const bool value = false; };
template <class... Ours, class... Theirs> struct Alike<int(Ours...), CUresult(Theirs...)> {
    static const bool value = (... && (sizeof(Ours) == sizeof(Theirs)));
};
#undef cuEventElapsedTime
#define cuEventElapsedTime cuEventElapsedTime_v2
#define SAME_VALUE(name, number) static_assert(name == number, #name);
#define SAME_SHAPE(name, args) static_assert(Alike<int args, decltype(name)>::value, #name);
CUDA_CONSTANTS(SAME_VALUE)
CUDA_FUNCTIONS(SAME_SHAPE)
CUDA_OPTIONAL_FUNCTIONS(SAME_SHAPE)
"""


def test_constants_and_signatures_match_cuda_h():
    nvcc = shutil.which("nvcc")
    include = nvcc and Path(nvcc).resolve().parent.parent / "include"
    if not include or not (include / "cuda.h").exists():
        pytest.skip("needs the CUDA toolkit's cuda.h")
    command = ["g++", "-std=c++17", "-fsyntax-only", f"-I{ROOT}", f"-I{include}", "-xc++", "-"]
    done = subprocess.run(command, input=CHECK, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
