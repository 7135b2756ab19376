/* Usage: region SPACE DEVICE. Filters a region of a larger RGB image into a region of another, by
 * their pitches. The result must be that of a dense copy, and nothing around it may change. */
#include "tests/library/require.h"
#include "tuner/kerf.h"

#include <string.h>

enum { WIDTH = 301, HEIGHT = 37, ROW = 3 * WIDTH, SRC_PITCH = 1001, DST_PITCH = 1024, MARGIN = 5 };
static kerf_error err;
static uint8_t dense_src[HEIGHT][ROW], dense_dst[HEIGHT][ROW];
static uint8_t src[HEIGHT][SRC_PITCH], dst[HEIGHT][DST_PITCH], expected[HEIGHT][DST_PITCH];

static void filter(kerf_request request, void *from, double src_pitch, void *to, double dst_pitch) {
    const kerf_setting settings[] = {{"TYPE", 0, "u8"},
                                     {"CHANNELS", 3, NULL},
                                     {"RADIUS", 2, NULL},
                                     {"src_pitch", src_pitch, NULL},
                                     {"dst_pitch", dst_pitch, NULL},
                                     {"STREAMS", 2, NULL},
                                     {"BANDS", 4, NULL}};
    request.settings = settings;
    request.setting_count = request.objective == KERF_END_TO_END ? 7 : 5;
    kerf_plan *plan;
    require_ok(kerf_plan_create(NULL, &request, &plan, &err));
    require_ok(kerf_plan_run_host(plan, (void *[]){from, to}, 2, &err));
    kerf_plan_destroy(plan);
}

int main(int argc, char **argv) {
    require(argc == 3);
    kerf_request request = {.space = argv[1], .size = {WIDTH, HEIGHT}, .device = argv[2]};
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < ROW; x++)
            src[y][MARGIN + x] = dense_src[y][x] = (uint8_t)(x * x + 7 * y);
    filter(request, dense_src, 0, dense_dst, 0);
    memset(expected, 0xAB, sizeof expected);
    for (size_t y = 0; y < HEIGHT; y++)
        memcpy(&expected[y][MARGIN], dense_dst[y], ROW);
    for (int objective = KERF_KERNEL_TIME; objective <= KERF_END_TO_END; objective++) {
        memset(dst, 0xAB, sizeof dst);
        request.objective = (kerf_objective)objective;
        filter(request, &src[0][MARGIN], SRC_PITCH, &dst[0][MARGIN], DST_PITCH);
        require(memcmp(dst, expected, sizeof dst) == 0);
    }
    return 0;
}
