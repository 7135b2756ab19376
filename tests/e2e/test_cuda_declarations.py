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
#define SAME_END(ours, our_field, theirs, their_field) \\
    static_assert(sizeof(ours) == sizeof(theirs), #ours); \\
    static_assert(offsetof(ours, our_field) == offsetof(theirs, their_field), #ours);
SAME_END(cuda_launch_attribute, value, CUlaunchAttribute, value)
SAME_END(cuda_launch_config, attribute_count, CUlaunchConfig, numAttrs)
SAME_END(cuda_array_shape, flags, CUDA_ARRAY3D_DESCRIPTOR, Flags)
SAME_END(cuda_resource, flags, CUDA_RESOURCE_DESC, flags)
SAME_END(cuda_texture, flags, CUDA_TEXTURE_DESC, flags)
SAME_END(cuda_copy_2d, to.array, CUDA_MEMCPY2D, dstArray)
"""


def test_constants_and_signatures_match_cuda_h():
    nvcc = shutil.which("nvcc")
    include = nvcc and Path(nvcc).resolve().parent.parent / "include"
    if not include or not (include / "cuda.h").exists():
        pytest.skip("needs the CUDA toolkit's cuda.h")
    command = ["g++", "-std=c++17", "-fsyntax-only", f"-I{ROOT}", f"-I{include}", "-xc++", "-"]
    done = subprocess.run(command, input=CHECK, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
