"""Plans inside CUDA applications. Needs nvcc."""

from applications import CENTRE, EXAMPLES, PROGRAMS, run, with_libraries
from harness import BUILD, ROOT


def build_and_run(kerf, source):
    env, program = with_libraries(kerf.env, BUILD), kerf.folder / source.stem
    flags = [f"-I{ROOT}", f"-I{ROOT}/tuner", f"-L{BUILD}", "-lkerf", "-lcuda"]
    run("nvcc", source, *flags, "-o", program, env=env)
    return run(program, env=env)


def test_the_example_blurs_on_its_own_stream_and_from_host_memory(kerf):
    assert build_and_run(kerf, EXAMPLES / "plan_cuda.cu").splitlines()[1::2] == [CENTRE] * 2


def test_the_callers_context_is_left_alone(kerf):
    assert build_and_run(kerf, PROGRAMS / "context.cu") == ""
