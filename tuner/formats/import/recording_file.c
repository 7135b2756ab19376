/* A recording as a file on disk, gzipped or not. */
#include "base/text.h"
#include "tuner/formats/import/recording.h"
#include "tuner/tune_api/listener.h"

#include <errno.h>
#include <sys/stat.h>
#include <zlib.h>

static bool unpack(gzFile file, text *out, kerf_error *err) {
    char chunk[1 << 16];
    for (int got; (got = gzread(file, chunk, sizeof chunk)) > 0;) {
        if (out->length + (size_t)got > RECORDING_MAX_BYTES)
            return fail_input(err, "it unpacks to more than the limit of %s",
                              bytes_text(RECORDING_MAX_BYTES).string);
        text_append(out, chunk, (size_t)got);
    }
    int code;
    gzerror(file, &code);
    if (code == Z_ERRNO)
        return fail_input(err, "cannot read it: %m");
    if (out->failed || code == Z_MEM_ERROR)
        return fail_memory(err);
    return code == Z_OK || fail_input(err, "the gzip data is %s; copy the file again",
                                      code == Z_BUF_ERROR ? "cut short" : "damaged");
}

bool recording_read(const char *path, recording *out, kerf_error *err) {
    *out = (recording){0};
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > RECORDING_MAX_BYTES)
        return fail_input(err, "%s is larger than the limit of %s", path,
                          bytes_text(RECORDING_MAX_BYTES).string);
    gzFile file = gzopen(path, "rbe");
    if (!file && errno == ENOMEM)
        return fail_memory(err);
    if (!file)
        return fail_input(err, "cannot read %s: %m", path);
    text contents = {0};
    bool ok = unpack(file, &contents, err) &&
              recording_parse(text_string(&contents), contents.length, out, err);
    gzclose(file);
    text_free(&contents);
    return ok || fail_at(err, "%s", path);
}

void recording_warn(const recording *in, const char *path, const kerf_listener *listener) {
    if (in->interrupted)
        listener_note(listener, "%s is from an interrupted run; using its complete entries", path);
    if (in->repeats)
        listener_note(listener,
                      "%s repeats configurations in %zu entries; keeping the best of each", path,
                      in->repeats);
    if (in->untimed)
        listener_note(listener, "%s has %zu time%s of NaN, infinity or 0; each counts as a failure",
                      path, in->untimed, plural(in->untimed));
    if (in->other_objective)
        listener_note(listener, "%s was tuned for %s; kerf goes by its times", path,
                      in->other_objective);
}
