"""kerf check, and real CUDA sources through it."""

import json

import pytest
from harness import CASES, ROOT

PLAIN = "__global__ void k(float *y, int n) { y[threadIdx.x] = n; }\n"
HEADERS = sorted(path.stem for path in (ROOT / "tuner/compile/headers").iterdir())


def write(kerf, source=PLAIN, launch=None, file="k.cu", **changes):
    space = {
        "name": "k",
        "source": file,
        "size": {"n": 64},
        "parameters": {"B": [32, 64]},
        "buffers": {"y": {"type": "f32", "shape": ["n"], "role": "out"}},
        "launches": [
            {"kernel": "k", "block": ["B"], "grid": [1], "args": ["y", {"i32": "n"}]}
            | (launch or {})
        ],
    }
    (kerf.folder / file).write_text(source)
    (kerf.folder / "k.json").write_text(json.dumps(space | changes))
    return "k.json"


def assert_compiles(kerf, space, *options):
    checked = kerf.json("check", space, *options)
    assert (checked["compiled_for"], checked["warnings"]) == (["cuda"], [])


def test_a_large_space_is_counted_exactly_with_no_driver(kerf):
    run = kerf("check", CASES / "large.json", "--count-only", "--json", env={"LD_DEBUG": "libs"})
    counted = json.loads(run.stdout)
    assert (counted["configurations"], counted["exact"]) == (516663, True)
    assert not any(name in run.stderr for name in ("libcuda", "libnvrtc", "libOpenCL"))


def test_a_huge_space_is_estimated(kerf):
    counted = kerf.json("check", CASES / "huge.json", "--count-only")
    assert not counted["exact"] and 1e11 < counted["configurations"] < counted["combinations"]


def test_each_constraint_has_its_share_and_settings_count(kerf):
    space = write(kerf, parameters={"B": [8, 16, 32, 64]}, constraints=["B > 8", "B <= n"])
    checked = kerf.json("check", space, "--size", 16)
    assert [c["removes"] for c in checked["constraints"]] == [0.25, 0.5]
    assert checked["configurations"] == 1
    assert kerf.json("check", space, "--count-only", "--set", "B=32")["configurations"] == 1
    assert "B <= n" in kerf("check", space, "--size", 4, status=2).stderr


def test_a_number_in_quotes_keeps_its_spelling_and_can_be_pinned(kerf):
    seed = 6364136223846793005
    assert "put it in quotes" in kerf("check", write(kerf, constants={"S": seed}), status=2).stderr
    source = f"static_assert(S == {seed} && 1 / F == 0.5);\n{PLAIN}"
    parameters = {"B": [32], "F": ["1.0", "2.0"]}
    space = write(kerf, source, constants={"S": str(seed)}, parameters=parameters)
    assert_compiles(kerf, space, "--set", "F=2.0")


def test_the_architecture_sets_the_limits_and_the_compiler(kerf):
    source = "static_assert(__CUDA_ARCH__ == 750);\n" + PLAIN
    space = write(kerf, source, constraints=["B * 2000 <= device.max_shared"])
    assert kerf.json("check", space, "--arch", "sm_75")["configurations"] == 1
    assert "static assertion" in kerf("check", space, "--arch", "sm_90", status=1).stderr
    assert "such as sm_90" in kerf("check", space, "--arch", "hopper", status=2).stderr


def test_parameters_that_change_nothing_are_named(kerf):
    source = "#if 0\nDEAD\n#endif\n__global__ void k(float *y, int n) { *y = LIVE; }"
    parameters = {"B": [32, 64], "LIVE": [1, 2], "DEAD": [1, 2], "TYPO": [1, 2]}
    warnings = kerf.json("check", write(kerf, source, parameters=parameters))["warnings"]
    assert sorted(w.split(" changes nothing")[0] for w in warnings) == ["DEAD", "TYPO"]


@pytest.mark.parametrize(
    "launch, cause",
    [
        ({"args": ["y"]}, "takes 2 arguments, but the space passes 1"),
        ({"args": ["y", {"i64": 1}]}, "argument 2 of k is an integer of 4 bytes"),
        ({"args": ["y", {"texture": "y"}]}, "needs the shape [height, width]"),
        ({"grid": ["n / 3"]}, "grid"),
    ],
)
def test_a_wrong_launch_is_an_input_error(kerf, launch, cause):
    assert cause in kerf("check", write(kerf, launch=launch), status=2).stderr


@pytest.mark.parametrize(
    "file, source",
    [
        ("k.cu", "__global__ void k(float *y, cudaTextureObject_t t) { *y = tex1D<float>(t, 0); }"),
        ("k.cl", "__kernel void k(__global float *y, image2d_t t) { *y = get_image_width(t); }"),
    ],
)
def test_a_texture_cannot_be_passed_as_a_number(kerf, file, source):
    assert "texture or surface" in kerf("check", write(kerf, source, file=file), status=2).stderr


def test_a_template_in_a_namespace_with_a_plain_reference(kerf):
    source = (
        "namespace a { namespace b { template <class T, int B> __global__ void k(T *y, int n) {"
        " y[threadIdx.x] = B; } } }\n" + PLAIN
    )
    plain = {"kernel": "k", "block": [1], "grid": [1], "args": ["y", {"i32": "n"}]}
    launch = {"kernel": "a::b::k<float, B>"}
    assert_compiles(kerf, write(kerf, source, launch, reference={"launches": [plain]}))


def test_only_comments_may_be_in_another_encoding(kerf):
    space = write(kerf)
    code = f'{PLAIN}auto name = "Größe";'
    (kerf.folder / "k.cu").write_bytes("// Größe\n".encode("latin-1") + code.encode())
    kerf("check", space, "--count-only")
    (kerf.folder / "k.cu").write_bytes(code.encode("latin-1"))
    assert "k.cu: line 2, column 16: this is not UTF-8" in kerf("check", space, status=2).stderr


def test_a_backslash_continues_a_line_comment(kerf):
    assert_compiles(kerf, write(kerf, "// #define OLD(x) \\\n    no code (x)\n" + PLAIN))


def test_a_reference_function_must_exist(kerf):
    space = write(kerf, reference={"function": "mine"})
    assert 'no function "mine"' in kerf("check", space, status=2).stderr


def test_host_code_may_be_hidden_from_nvrtc(kerf):
    host = "int main() { float *y; cudaMalloc(&y, 4); k<<<1, 1>>>(y, 1); }\n"
    source = f"{PLAIN}#ifndef __CUDACC_RTC__\n{host}#endif"
    assert_compiles(kerf, write(kerf, source, compiler="nvrtc"))


@pytest.mark.parametrize(
    "file, source",
    [
        ("k.cu", "typedef double real;\n__global__ void k(real *y, int n) { *y = n; }"),
        ("k.cl", "#define REAL int\nkernel void k(global REAL *y, int n) { *y = n; }"),
    ],
)
def test_a_buffer_of_another_type_is_refused_with_its_place(kerf, file, source):
    said = kerf("check", write(kerf, source, file=file), status=2).stderr
    assert f"{file}:2: y of k points to" in said and "the buffer y holds f32" in said


def test_another_sign_is_a_warning_in_a_users_space_alone(kerf):
    source = "kernel void k(global unsigned long *y, int n) { *y = n; }"
    space = write(
        kerf, source, file="k.cl", buffers={"y": {"type": "i64", "shape": [1], "role": "out"}}
    )
    assert "points to u64, but the buffer y holds i64" in kerf("check", space).stderr
    assert "warning" not in kerf("check", "sum_squares", "--backend", "cuda").stderr


def test_a_templates_type_is_compared_too(kerf):
    source = "template <class T> __global__ void k(T *y, int n) { y[0].x = n; }"
    assert_compiles(kerf, write(kerf, source, {"kernel": "k<float4>"}))
    said = kerf("check", write(kerf, source, {"kernel": "k<double2>"}), status=2).stderr
    assert 'give it "type": "f64"' in said


def test_another_sign_is_only_a_warning(kerf):
    buffers = {"y": {"type": "i32", "shape": ["n"], "role": "out"}}
    space = write(kerf, PLAIN.replace("float", "unsigned"), buffers=buffers)
    assert "unless that is meant" in kerf.json("check", space)["warnings"][0]


def test_a_block_beyond_the_launch_bounds(kerf):
    source = "#define MOST 32\n" + PLAIN.replace("void", "void __launch_bounds__(MOST)")
    said = kerf("check", write(kerf, source, parameters={"B": [64, 32]}), status=2).stderr
    assert "k.cu:2: the __launch_bounds__ of k allow 32 threads" in said
    (warning,) = kerf.json("check", write(kerf, source))["warnings"]
    assert warning.startswith("with B=64")
    assert_compiles(kerf, write(kerf, source.replace("(MOST)", "(B)")))


def test_a_block_that_is_not_the_required_one(kerf):
    source = (
        "kernel __attribute__((reqd_work_group_size(8, 1, 1))) void k(global float *y, int n) {}"
    )
    said = kerf("check", write(kerf, source, file="k.cl"), status=2).stderr
    assert "reqd_work_group_size of k is 8 x 1 x 1" in said


def test_options_can_be_tuned(kerf):
    source = "__global__ void k(float *y, int n) { *y = sinf(*y) * SCALE; }"
    parameters = {"B": [32], "FAST": [0, 1], "S": [2, 3]}
    options = ["{'--use_fast_math' if FAST else ''}", "-DSCALE={S}", "-std=c++17"]
    assert_compiles(kerf, write(kerf, source, parameters=parameters, options=options))


def test_an_error_has_its_own_file_and_line_through_nested_headers(kerf):
    (kerf.folder / "inc" / "deep").mkdir(parents=True)
    (kerf.folder / "inc/outer.cuh").write_text(
        '#pragma once\n/* a\nb */\n#include "deep/inner.h"\n'
    )
    inner = kerf.folder / "inc/deep/inner.h"
    inner.write_text("\r\n\r\nconst int one = oops;\r\n")
    includes = "#include <outer.cuh>\n#include <outer.cuh>\n"
    space = write(kerf, includes + PLAIN, include=["inc"])
    assert "inc/deep/inner.h(3)" in kerf("check", space, status=1).stderr
    inner.write_text("const int one = 1;")
    assert_compiles(kerf, space)
    write(kerf, includes + PLAIN + "int two = oops;", options=["-Iinc"])
    assert "k.cu(4)" in kerf("check", space, status=1).stderr


@pytest.mark.parametrize(
    "header",
    [*(f"{stem}.h" for stem in HEADERS), *(f"c{stem}" for stem in HEADERS), "cuda_runtime.h"],
)
def test_each_standard_header_stands_alone(kerf, header):
    assert_compiles(kerf, write(kerf, f"#include <{header}>\n{PLAIN}", parameters={"B": [32]}))


@pytest.mark.parametrize("order", [1, -1])
def test_the_standard_headers_work_with_the_toolkits(kerf, order):
    headers = [*(f"c{stem}" for stem in HEADERS), "cuda_fp16.h", "cuda_bf16.h", "limits"]
    headers += ["type_traits", "algorithm", "cooperative_groups.h"]
    source = "".join(f"#include <{header}>\n" for header in headers[::order])
    source += """__global__ void k(float *y, std::int32_t n) {
        static_assert(std::is_same<uint32_t, unsigned>::value && UINT8_MAX == UCHAR_MAX, "");
        assert(n < INT_MAX);
        *y = __half2float(__float2half(std::sqrt(*y) * M_PI)) + FLT_EPSILON + std::max(n, 1) +
             std::min(std::numeric_limits<float>::max(), *y) + (*y < INFINITY ? 0 : NAN);
    }"""
    assert_compiles(kerf, write(kerf, source, parameters={"B": [32]}))
