"""Plans inside CUDA applications. Needs nvcc."""

from applications import CENTRE, EXAMPLES, PROGRAMS, run, with_libraries
from harness import BUILD, ROOT
from imaging import assert_same_picture, noise, opencv_bilateral, raw_bytes, read_raw

HIDE_NVRTC = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
void *dlopen(const char *path, int flags) {
    void *(*real)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
    return real(path && strstr(path, "libnvrtc") ? "/nonexistent" : path, flags);
}
"""


def build_and_run(kerf, source):
    env, program = with_libraries(kerf.env, BUILD), kerf.folder / source.stem
    flags = [f"-I{ROOT}", f"-I{ROOT}/tuner", f"-L{BUILD}", "-lkerf", "-lcuda"]
    run("nvcc", source, *flags, "-o", program, env=env)
    return run(program, env=env)


def test_the_example_blurs_on_its_own_stream_and_from_host_memory(kerf):
    assert build_and_run(kerf, EXAMPLES / "plan_cuda.cu").splitlines()[1::2] == [CENTRE] * 2


def test_the_callers_context_is_left_alone(kerf):
    assert build_and_run(kerf, PROGRAMS / "context.cu") == ""


def test_without_nvrtc_a_plan_goes_through_opencl(kerf):
    shim = kerf.folder / "hide_nvrtc.so"
    run("gcc", "-shared", "-fPIC", "-xc", "-", "-o", shim, input=HIDE_NVRTC)
    env = {"LD_PRELOAD": str(shim), "KERF_CACHE": str(kerf.folder / "cache")}
    (kerf.folder / "in.raw").write_bytes(raw_bytes(pixels := noise(37, 19, 3)))
    kerf("run", "bilateral", "in.raw", "out.raw", env=env)
    assert_same_picture(read_raw(kerf.folder / "out.raw"), opencv_bilateral(pixels))
    named = ["run", "bilateral", "in.raw", "other.raw", "--device", "cuda"]
    assert "NVRTC" in kerf(*named, env=env, status=1).stderr
