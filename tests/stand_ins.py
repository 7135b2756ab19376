"""Builds the drivers that stand in for other machines'. No time of theirs means anything."""

import re

from applications import run
from harness import ROOT

SOURCES = ROOT / "tests" / "programs"
GPU = {"TYPE": 4, "CACHE": 65536, "VENDOR_ID": 0x8086}


def build_library(source, library, *options, header=None):
    """Every function that `header` lists and the source lacks only succeeds."""
    library.parent.mkdir(parents=True, exist_ok=True)
    names = (
        re.findall(r"X\((\w+), \(|X\((\w+),\s+\\\n", (ROOT / header).read_text()) if header else []
    )
    rest = "".join(f"__attribute__((weak)) int {a or b}(void) {{ return 0; }}\n" for a, b in names)
    command = ["gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{ROOT}", *options, SOURCES / source]
    run(*command, "-xc", "-", "-lm", "-o", library, input=rest)
    return library


def variables(quirks):
    return {f"QUIRK_{name}": str(value) for name, value in quirks.items()}


def quirky_opencl(kerf, **quirks):
    """From now on, the test's OpenCL device has these quirks."""
    layer = build_library("quirky_opencl.c", kerf.folder / "layer" / "quirky.so")
    kerf.env |= variables(quirks) | {"OPENCL_LAYERS": str(layer)}


def stand_in_cuda(kerf, **quirks):
    library = kerf.folder / "cuda" / "libcuda.so.1"
    build_library("stand_in_cuda.c", library, header="tuner/backend/cuda_api.h")
    folders = [str(library.parent), *filter(None, [kerf.env.get("LD_LIBRARY_PATH")])]
    kerf.env |= variables(quirks) | {"LD_LIBRARY_PATH": ":".join(folders)}


def stand_in_nvrtc(folder, minor=0, arch=90):
    options = [f"-DMINOR={minor}", f"-DARCH={arch}"]
    header = "tuner/compile/nvrtc_library.h"
    return build_library("stand_in_nvrtc.c", folder / "libnvrtc.so.13", *options, header=header)
