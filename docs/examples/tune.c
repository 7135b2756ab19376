/* Tunes a kernel on this program's arrays: cc tune.c $(pkg-config --cflags --libs kerf-tune) */
#include <kerf_tune.h>
#include <stdio.h>

#define JSON(...) #__VA_ARGS__
// clang-format off
static const char SPACE[] = JSON({
    "name": "halve", "size": {"n": 100000}, "parameters": {"BLOCK": [32, 64, 128, 256]},
    "source": {"opencl": "kernel void halve(global float *y, global const float *x, int n) {\n int i = get_global_id(0); if (i < n) y[i] = x[i] / 2; }"},
    "buffers": {"x": {"type": "f32", "shape": ["n"], "role": "in"},
                "y": {"type": "f32", "shape": ["n"], "role": "out"}},
    "launches": [{"kernel": "halve", "block": ["BLOCK"], "grid": ["ceil_div(n, BLOCK)"],
                  "args": ["y", "x", {"i32": "n"}]}]});
// clang-format on

int main(void) {
    static float x[100000], y[100000];
    for (int i = 0; i < 100000; i++) {
        x[i] = (float)i;
        y[i] = x[i] / 2;
    }
    kerf_problem problem = {.request = {.space = SPACE},
                            .inputs = &(kerf_array){"x", x, sizeof x},
                            .input_count = 1,
                            .expected = &(kerf_array){"y", y, sizeof y},
                            .expected_count = 1};
    kerf_error err;
    char *json = NULL;
    kerf_status status = kerf_tune(&problem, 1, NULL, &json, &err);
    puts(status == KERF_OK ? json : err.message);
    kerf_text_free(json);
    return status != KERF_OK;
}
