/* RFC 4180, with Unix line ends. A table of one space also gets a column for each size, constant
 * and parameter, named like "config.BLOCK_X", for pivoting and plotting. */
#include "tuner/formats/as_text.h"
#include "tuner/formats/export/fields.h"
#include "tuner/formats/export/job.h"

#include <math.h>
#include <string.h>

enum { MAX_MEMBER_COLUMNS = 256 };

typedef struct member_column {
    size_t field; /* the object that holds it */
    const char *name;
} member_column;

typedef struct csv_writer {
    text cell;
    member_column members[MAX_MEMBER_COLUMNS];
    size_t member_count;
    bool out_of_memory;
    arena memory;
} csv_writer;

/* A leading apostrophe keeps a spreadsheet from running the text as a formula. Semicolons and tabs
 * are quoted too, since some spreadsheets split at them. */
static void add_text(text *out, const char *string) {
    char first = string[strspn(string, " \t\r\n")];
    bool formula = (first && strchr("=+-@", first)) || *string == '\t' || *string == '\r';
    const char *quote = strpbrk(string, ",;\t\"\r\n") ? "\"" : "";
    text_add(out, quote);
    text_add(out, formula ? "'" : "");
    for (const char *mark; (mark = strchr(string, '"')); string = mark + 1) {
        text_append(out, string, (size_t)(mark - string));
        text_add(out, "\"\"");
    }
    text_add(out, string);
    text_add(out, quote);
}

static void add_cell(csv_writer *w, text *line) {
    line->failed |= w->cell.failed;
    add_text(line, text_string(&w->cell));
    text_clear(&w->cell);
}

static void add_field(csv_writer *w, const field *f, text *line) {
    switch (f->kind) {
    case FIELD_TEXT:
        add_text(line, f->text);
        break;
    case FIELD_NUMBER:
        text_add(line, isfinite(f->number) ? number_text(f->number).string : "");
        break;
    case FIELD_FLAG:
        text_add(line, f->flag ? "true" : "false");
        break;
    case FIELD_SIZE:
        describe_size(&w->cell, f->object);
        add_cell(w, line);
        break;
    case FIELD_RANGE:
        describe_range(&w->cell, f->object);
        add_cell(w, line);
        break;
    case FIELD_SETTINGS:
        describe_settings(&w->cell, f->object);
        add_cell(w, line);
        break;
    }
}

static void add_member(csv_writer *w, const cJSON *item, text *line) {
    if (cJSON_IsNumber(item)) {
        json_write(line, item);
    } else if (item) {
        describe_value(&w->cell, item);
        add_cell(w, line);
    }
}

static void write_row(void *context, const result_row *row, text *line) {
    csv_writer *w = context;
    row_fields fields;
    fields_of_row(row, &fields);
    for (size_t i = 0; i < LEADING_FIELD_COUNT; i++) {
        text_add(line, i ? "," : "");
        add_field(w, &fields.items[i], line);
    }
    for (const member_column *m = w->members; m < w->members + w->member_count; m++) {
        text_add(line, ",");
        add_member(w, json_get(fields.items[m->field].object, m->name), line);
    }
    for (size_t i = LEADING_FIELD_COUNT; i < FIELD_COUNT; i++) {
        text_add(line, ",");
        add_field(w, &fields.items[i], line);
    }
    text_add(line, "\n");
}

static void note_member(csv_writer *w, size_t field_index, const char *name) {
    for (size_t i = 0; i < w->member_count; i++)
        if (w->members[i].field == field_index && strcmp(w->members[i].name, name) == 0)
            return;
    if (w->member_count == MAX_MEMBER_COLUMNS)
        return;
    const char *kept = arena_string(&w->memory, name);
    if (kept)
        w->members[w->member_count++] = (member_column){field_index, kept};
    w->out_of_memory |= !kept;
}

/* A problem's first trial stands for them all. */
static bool note_members(void *context, const result_row *row) {
    row_fields fields;
    fields_of_row(row, &fields);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (fields.items[i].kind == FIELD_SIZE || fields.items[i].kind == FIELD_SETTINGS)
            for (const cJSON *item = fields.items[i].object->child; item; item = item->next)
                note_member(context, i, item->string);
    return false;
}

static bool find_members(csv_writer *w, const results *found, kerf_error *err) {
    if (found->count > 0 && strcmp(found->problems[0].stored.space,
                                   found->problems[found->count - 1].stored.space) != 0)
        return true;
    for (size_t i = 0; i < found->count; i++)
        if (!results_each_trial(found, &found->problems[i], note_members, w, err))
            return false;
    return !w->out_of_memory || fail_memory(err);
}

static void write_heading(csv_writer *w, text *line) {
    row_fields fields;
    fields_of_row(NULL, &fields);
    for (size_t i = 0; i < LEADING_FIELD_COUNT; i++)
        text_printf(line, "%s%s", i ? "," : "", fields.items[i].name);
    for (const member_column *m = w->members; m < w->members + w->member_count; m++) {
        text_add(line, ",");
        text_printf(&w->cell, "%s.%s", fields.items[m->field].name, m->name);
        add_cell(w, line);
    }
    for (size_t i = LEADING_FIELD_COUNT; i < FIELD_COUNT; i++)
        text_printf(line, ",%s", fields.items[i].name);
    text_add(line, "\n");
}

bool export_csv(const export_job *job, kerf_error *err) {
    csv_writer w = {0};
    text heading = {0};
    bool ok = find_members(&w, job->found, err);
    write_heading(&w, &heading);
    ok = ok && export_flush(job, &heading, err) && export_rows(job, "", write_row, &w, err);
    text_free(&heading);
    text_free(&w.cell);
    arena_free(&w.memory);
    return ok;
}
