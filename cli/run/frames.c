#include "cli/run/frames.h"

#include "base/must.h"
#include "base/typed.h"
#include "cli/command.h"
#include "cli/run/relay.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { THREADS = 3, PIPE_BYTES = 1 << 20 };

/* The filters treat colours alike, so their order does not matter. Alpha comes last. */
static const struct {
    const char *name;
    int channels, sample_bytes;
} PIXEL_FORMATS[] = {
    {"gray", 1, 1},      {"ya8", 2, 1},      {"rgb24", 3, 1},     {"bgr24", 3, 1},
    {"rgba", 4, 1},      {"bgra", 4, 1},     {"rgb0", 4, 1},      {"bgr0", 4, 1},
    {"gray16le", 1, 2},  {"ya16le", 2, 2},   {"rgb48le", 3, 2},   {"bgr48le", 3, 2},
    {"rgba64le", 4, 2},  {"bgra64le", 4, 2}, {"grayf32le", 1, 4}, {"rgbf32le", 3, 4},
    {"rgbaf32le", 4, 4},
};

typedef struct video {
    filter *filter;
    kerf_image shape;
    size_t frame_bytes;
} video;

/* ffmpeg takes a name without its "le" too. */
static bool is_called(const char *name, const char *typed) {
    size_t length = strlen(typed);
    return strncasecmp(name, typed, length) == 0 &&
           (!name[length] || strcmp(name + length, "le") == 0);
}

static bool read_pixel_format(const char *typed, kerf_image *shape, kerf_error *err) {
    for (size_t i = 0; i < COUNT_OF(PIXEL_FORMATS); i++) {
        shape->channels = PIXEL_FORMATS[i].channels;
        shape->sample_bytes = PIXEL_FORMATS[i].sample_bytes;
        if (is_called(PIXEL_FORMATS[i].name, typed))
            return true;
    }
    error_set(err, KERF_BAD_INPUT,
              "--pixel-format %.40s is not supported; have ffmpeg's -pix_fmt convert to one of",
              typed);
    for (size_t i = 0; i < COUNT_OF(PIXEL_FORMATS); i++)
        error_append(err, " %s", PIXEL_FORMATS[i].name);
    return false;
}

static bool read_shape(const char *size, const char *pixel_format, kerf_image *shape,
                       kerf_error *err) {
    if (!size || !pixel_format)
        return fail_input(
            err,
            "raw frames do not say their shape: give it as in --size 1920x1080 --pixel-format rgb24");
    typed_size typed;
    if (!size_parse(size, &typed, err))
        return false;
    const int64_t width = typed.lengths[0], height = typed.lengths[1];
    if (typed.count != 2 || width > KERF_IMAGE_MAX_SIDE || height > KERF_IMAGE_MAX_SIDE ||
        width * height > KERF_IMAGE_MAX_PIXELS)
        return fail_input(
            err, "--size %.40s: expected WIDTHxHEIGHT, of at most %d pixels a side and %d in all",
            size, KERF_IMAGE_MAX_SIDE, KERF_IMAGE_MAX_PIXELS);
    *shape = (kerf_image){.width = (int)width, .height = (int)height};
    return read_pixel_format(pixel_format, shape, err);
}

static bool check_streams(kerf_error *err) {
    if (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO))
        return fail_input(
            err, "raw frames come from a pipe or a file, and go to one, not to a terminal");
    struct stat in, out;
    bool is_one_file = fstat(STDIN_FILENO, &in) == 0 && fstat(STDOUT_FILENO, &out) == 0 &&
                       S_ISREG(in.st_mode) && in.st_dev == out.st_dev && in.st_ino == out.st_ino;
    return !is_one_file || fail_input(err, "standard input and output are the same file");
}

static relay_outcome read_frame(void *context, void *frame, size_t index, kerf_error *err) {
    const video *all = context;
    size_t got = fread(((kerf_image *)frame)->pixels, 1, all->frame_bytes, stdin);
    if (got == all->frame_bytes)
        return RELAY_GO_ON;
    if (ferror(stdin))
        error_set(err, KERF_IO_ERROR, "cannot read frame %zu: %m", index + 1);
    else if (got > 0)
        error_set(err, KERF_BAD_INPUT,
                  "frame %zu is short: the input ended after %zu of its %zu bytes. The stream was "
                  "cut off, or --size or --pixel-format is wrong",
                  index + 1, got, all->frame_bytes);
    else if (index == 0)
        error_set(err, KERF_BAD_INPUT, "standard input holds no frames");
    else
        return RELAY_NO_MORE;
    return RELAY_FAILED;
}

static relay_outcome filter_frame(void *context, void *frame, size_t index, kerf_error *err) {
    if (filter_apply(((video *)context)->filter, frame, err))
        return RELAY_GO_ON;
    error_prefix(err, "frame %zu", index + 1);
    return RELAY_FAILED;
}

static relay_outcome write_frame(void *context, void *frame, size_t index, kerf_error *err) {
    const video *all = context;
    if (fwrite(((kerf_image *)frame)->pixels, all->frame_bytes, 1, stdout) == 1 &&
        fflush(stdout) == 0)
        return RELAY_GO_ON;
    error_set(err, KERF_IO_ERROR, "cannot write frame %zu: %m", index + 1);
    return RELAY_FAILED;
}

bool filter_frames(filter *f, const char *size, const char *pixel_format, kerf_error *err) {
    video all = {.filter = f};
    if (!read_shape(size, pixel_format, &all.shape, err) || !check_streams(err) ||
        !filter_prepare(f, &all.shape, err))
        return false;
    say("%s", f->remark.string);
    /* An OpenCL driver sets its own handler. A reader that has had enough ends kerf quietly. */
    signal(SIGPIPE, SIG_DFL);
    fcntl(STDIN_FILENO, F_SETPIPE_SZ, PIPE_BYTES);
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_BYTES);
    all.frame_bytes =
        (size_t)all.shape.width * all.shape.height * all.shape.channels * all.shape.sample_bytes;
    kerf_image frames[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        frames[i] = all.shape;
        frames[i].pixels = must(malloc(all.frame_bytes));
    }
    const relay stages = {.context = &all,
                          .stages = {{read_frame, true}, {filter_frame, true}, {write_frame, true}},
                          .states = frames,
                          .state_bytes = sizeof *frames,
                          .threads = THREADS};
    bool ok = relay_run(&stages, err);
    for (size_t i = 0; i < THREADS; i++)
        free(frames[i].pixels);
    return ok;
}
