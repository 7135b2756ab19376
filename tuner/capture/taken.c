/* The files that the program left. It may have written over its own memory, so nothing in them is
 * used unchecked. */
#include "base/file.h"
#include "tuner/capture/capture.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

const char *taken_read_file(workspace *w, const char *path, size_t limit, size_t *bytes) {
    text contents = {0};
    kerf_error unread;
    if (!file_read(path, limit, &contents, &unread)) {
        text_free(&contents);
        return NULL;
    }
    if (bytes)
        *bytes = contents.length;
    return work_take(w, &contents);
}

void taken_write_file(workspace *w, const char *path, const void *data, size_t bytes) {
    if (!file_make_parents(path, 0700, w->err))
        work_leave(w);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    bool written = file && fwrite(data, 1, bytes, file) == bytes;
    if (!file || fclose(file) != 0 || !written) {
        error_set(w->err, KERF_IO_ERROR, "cannot write %s: %m", strrchr(path, '/') + 1);
        work_leave(w);
    }
}

static bool is_sound_region(const taken_region *r) {
    for (uint32_t i = 0; i < r->change_count; i++)
        if (i == MAX_CHANGES || r->changes[i].end > r->bytes)
            return false;
    return r->bytes && (unsigned)r->image.type < TYPE_COUNT && memchr(r->symbol, 0, NAME_BYTES);
}

static bool is_sound_argument(const taken_launch *l, const taken_argument *a) {
    return (a->kind == TAKEN_LOCAL ||
            (a->at <= l->value_bytes && a->bytes <= l->value_bytes - a->at)) &&
           (a->kind != TAKEN_IMAGE || a->region < l->region_count) &&
           (unsigned)a->sampling.address < ADDRESS_MODE_COUNT;
}

static bool is_sound(const taken_launch *l) {
    bool ok = l->argument_count <= MAX_ARGUMENTS && l->value_bytes <= MAX_ARGUMENT_BYTES &&
              l->region_count <= MAX_REGIONS && l->pointer_count <= MAX_POINTERS &&
              l->axis_count >= 1 && l->axis_count <= 3 && memchr(l->device, 0, NAME_BYTES);
    for (uint32_t i = 0; ok && i < l->argument_count; i++)
        ok = is_sound_argument(l, &l->arguments[i]);
    for (uint32_t i = 0; ok && i < l->region_count; i++)
        ok = is_sound_region(&l->regions[i]);
    for (const taken_pointer *p = l->pointers; ok && p < l->pointers + l->pointer_count; p++)
        ok = p->region < l->region_count &&
             (p->holder == IN_ARGUMENTS || p->holder < l->region_count);
    return ok;
}

void taken_read_launch(capture *c) {
    size_t bytes;
    const void *record = taken_read_file(c->w, work_printf(c->w, "%s/launch", c->take_folder),
                                         sizeof *c->launch, &bytes);
    if (!record || bytes != sizeof *c->launch || !is_sound(record))
        work_give_up(c->w, "the record of its launch is damaged");
    const taken_launch *l = c->launch = record;
    if (l->offset[0] || l->offset[1] || l->offset[2])
        work_give_up(
            c->w,
            "it has a global work offset, which a space cannot give; `launch` picks another launch");
}
