#include "tuner/space/table_files.h"

#include "base/file.h"
#include "base/hex.h"
#include "tuner/space/document.h"
#include "tuner/space/fill.h"

static bool take_from_bundle(reader *r, const char *hexadecimal, fill *f) {
    text bytes = {0};
    if (!hex_read(hexadecimal, strlen(hexadecimal), &bytes))
        return fail_input(r->err, "the stored copy of %s is damaged", f->path);
    f->data_bytes = bytes.length;
    return (f->data = text_finish(&bytes, &r->space->memory)) || fail_memory(r->err);
}

static bool take_from_disk(reader *r, size_t room, fill *f) {
    char path[PATH_MAX];
    fill_path(r->space, f, path, sizeof path);
    if (!file_exists(path))
        return true;
    text bytes = {0};
    bool ok = file_read(path, room, &bytes, r->err);
    f->data_bytes = bytes.length;
    f->data = text_finish(&bytes, &r->space->memory);
    return ok && (f->data || fail_memory(r->err));
}

bool read_table_files(reader *r) {
    space *s = r->space;
    const cJSON *stored = json_get(s->document->tree, "tables");
    size_t room = MAX_TABLE_BYTES;
    for (buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++) {
        if (b->role != ROLE_TABLE || b->fill.kind != FILL_FILE)
            continue;
        /* A bundle of the first release has none, and its tables are read when they are filled. */
        const char *hexadecimal = json_string(stored, b->name, NULL);
        if ((hexadecimal && !take_from_bundle(r, hexadecimal, &b->fill)) ||
            (!r->bundled_sources && !take_from_disk(r, room, &b->fill)))
            return fail_at(r->err, "buffers: %s", b->name);
        room -= b->fill.data_bytes;
    }
    return true;
}

void table_files_write(const space *s, text *out) {
    bool any = false;
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++) {
        if (!b->fill.data)
            continue;
        text_printf(out, "%s\"%s\":\"", any ? "," : ",\"tables\":{", b->name);
        hex_write(out, b->fill.data, b->fill.data_bytes);
        text_add(out, "\"");
        any = true;
    }
    text_add(out, any ? "}" : "");
}
