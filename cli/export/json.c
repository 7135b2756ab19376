/* {"rows": [...]}, one row a line. */
#include "cli/export/fields.h"
#include "cli/export/format.h"

typedef struct json_writer {
    const export_job *job;
    text line;
    size_t rows;
} json_writer;

static void add_value(text *out, const field *f) {
    switch (f->kind) {
    case FIELD_TEXT:
        text_json_string(out, f->text);
        break;
    case FIELD_NUMBER:
        json_write_number(out, f->number);
        break;
    case FIELD_FLAG:
        text_add(out, f->flag ? "true" : "false");
        break;
    case FIELD_SIZE:
    case FIELD_SETTINGS:
        json_write(out, f->object);
        break;
    }
}

static bool write_row(void *context, const result_row *row) {
    json_writer *w = context;
    row_fields fields;
    fields_of_row(row, &fields);
    text_add(&w->line, w->rows++ ? ",\n" : "\n");
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        text_add(&w->line, i ? ",\"" : "{\"");
        text_add(&w->line, fields.items[i].name);
        text_add(&w->line, "\":");
        add_value(&w->line, &fields.items[i]);
    }
    text_add(&w->line, "}");
    export_flush(w->job, &w->line);
    return true;
}

bool export_json(const export_job *job, kerf_error *err) {
    json_writer w = {.job = job};
    fputs("{\"rows\":[", job->out);
    bool ok = export_each_row(job, write_row, &w, err);
    fputs("\n]}\n", job->out);
    text_free(&w.line);
    return ok;
}
