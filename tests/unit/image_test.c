/* Seeded round trips through every image format, and every truncation of each. */
#include "base/rng.h"
#include "tuner/images/image.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

enum { MAX_SIDE = 20 };

static const struct {
    const char *name;
    int channels, sample_bytes;
    bool is_lossless;
} CASES[] = {
    {"a.png", 1, 1, true}, {"a.png", 2, 2, true}, {"a.PNG", 3, 2, true},  {"a.png", 4, 1, true},
    {"a.bmp", 3, 1, true}, {"a.bmp", 4, 1, true}, {"a.pgm", 1, 2, true},  {"a.ppm", 3, 1, true},
    {"a.tif", 1, 4, true}, {"a.tif", 2, 1, true}, {"a.tiff", 3, 2, true}, {"a.TIF", 4, 4, true},
    {"a.raw", 1, 1, true}, {"a.bin", 4, 1, true}, {"a.jpg", 3, 1, false}, {"a.jpg", 1, 1, false},
};

static char folder[] = "/tmp/kerf-image-XXXXXX";

static int enter_folder(void **state) {
    (void)state;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

/* Fails if any file was left behind. */
static int remove_folder(void **state) {
    (void)state;
    return rmdir(folder);
}

static image random_image(rng *random, int width, int height, int channels, int sample_bytes) {
    static _Alignas(float) uint8_t pixels[1 << 16];
    for (int i = 0; i < width * height * channels * sample_bytes; i++)
        pixels[i] = (uint8_t)rng_next(random);
    return (image){width, height, channels, sample_bytes, pixels, NULL};
}

static void assert_round_trip(const char *name, const image *written, bool is_lossless) {
    kerf_error err;
    image read;
    assert_true(image_write(name, NULL, written, &err));
    assert_true(image_read(name, &read, &err));
    assert_int_equal(read.width, written->width);
    assert_int_equal(read.height, written->height);
    assert_int_equal(read.channels, written->channels);
    assert_int_equal(read.sample_bytes, written->sample_bytes);
    if (is_lossless)
        assert_memory_equal(read.pixels, written->pixels, image_row_bytes(written) * read.height);
    image_free(&read);
    unlink(name);
}

static void what_is_written_reads_back(void **state) {
    (void)state;
    rng random = {1};
    for (int round = 0; round < 10; round++)
        for (size_t i = 0; i < COUNT_OF(CASES); i++) {
            int width = 1 + (int)rng_below(&random, MAX_SIDE);
            int height = 1 + (int)rng_below(&random, MAX_SIDE);
            image written =
                random_image(&random, width, height, CASES[i].channels, CASES[i].sample_bytes);
            assert_round_trip(CASES[i].name, &written, CASES[i].is_lossless);
        }
}

static void a_raw_width_may_spell_a_signature(void **state) {
    (void)state;
    rng random = {2};
    const int widths[] = {'B' + 256 * 'M', 'P' + 256 * '5'};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        image written = random_image(&random, widths[i], 1, 1, 1);
        assert_round_trip("a.raw", &written, true);
    }
}

static void every_truncation_is_refused(void **state) {
    (void)state;
    rng random = {3};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *name = CASES[i].name;
        image written = random_image(&random, 12, 9, CASES[i].channels, CASES[i].sample_bytes),
              read;
        kerf_error err;
        struct stat status;
        assert_true(image_write(name, NULL, &written, &err));
        assert_int_equal(stat(name, &status), 0);
        for (off_t length = status.st_size - 1; length >= 0; length--) {
            assert_int_equal(truncate(name, length), 0);
            assert_false(image_read(name, &read, &err));
            assert_int_equal(err.code, KERF_BAD_INPUT);
            assert_non_null(strstr(err.message, name));
            if (length >= 12 && !strstr(err.message, "truncated"))
                fail_msg("%lld bytes: %s", (long long)length, err.message);
        }
        unlink(name);
    }
}

static void a_format_that_would_lose_channels_is_refused(void **state) {
    (void)state;
    rng random = {4};
    const char *names[] = {"a.jpg", "a.ppm", "a.pgm", "a.gif", "png"};
    image written = random_image(&random, 2, 2, 4, 1);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        kerf_error err;
        assert_false(image_write(names[i], NULL, &written, &err));
        assert_int_equal(err.code, KERF_BAD_INPUT);
        assert_int_not_equal(access(names[i], F_OK), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_reads_back),
        cmocka_unit_test(a_raw_width_may_spell_a_signature),
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(a_format_that_would_lose_channels_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
