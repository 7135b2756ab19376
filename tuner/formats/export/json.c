/* {"rows": [...]}, one row a line. */
#include "tuner/formats/export/fields.h"
#include "tuner/formats/export/job.h"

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
    case FIELD_RANGE:
        json_write(out, f->object);
        break;
    }
}

static void write_row(void *context, const result_row *row, text *line) {
    (void)context;
    row_fields fields;
    fields_of_row(row, &fields);
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        text_add(line, i ? ",\"" : "\n{\"");
        text_add(line, fields.items[i].name);
        text_add(line, "\":");
        add_value(line, &fields.items[i]);
    }
    text_add(line, "}");
}

bool export_json(const export_job *job, kerf_error *err) {
    fputs("{\"rows\":[", job->out);
    bool ok = export_rows(job, ",", write_row, NULL, err);
    fputs("\n]}\n", job->out);
    return ok;
}
