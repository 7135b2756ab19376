/* One GitHub-flavoured table, with the columns that a person reads. */
#include "base/must.h"
#include "cli/export/format.h"
#include "cli/table.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef struct markdown_writer {
    const export_job *job;
    text line, cell;
} markdown_writer;

/* An underscore inside a word is no markup, so BLOCK_X stays legible in the source. */
static bool is_markup(const char *string, const char *at) {
    if (*at == '_')
        return at == string || !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1]);
    return strchr("\\`*[]|~$", *at) != NULL;
}

static void add_text(text *out, const char *string) {
    text_add(out, " ");
    for (const char *at = string; *at; at++) {
        const char *entity = *at == '<'   ? "&lt;"
                             : *at == '>' ? "&gt;"
                             : *at == '&' ? "&amp;"
                                          : NULL;
        text_add(out, is_markup(string, at) ? "\\" : "");
        if (entity)
            text_add(out, entity);
        else
            text_append(out, iscntrl((unsigned char)*at) ? " " : at, 1);
    }
    text_add(out, " |");
}

static void add_cell(markdown_writer *w) {
    must_succeed(!w->cell.failed);
    add_text(&w->line, text_string(&w->cell));
    text_clear(&w->cell);
}

static void describe_notes(text *out, const result_row *row) {
    const char *notes[] = {
        row->problem->stale ? "stale" : "", row->problem->imported ? "imported, unverified" : "",
        row->trial->reach == DB_REACH_EXACT_SIZE ? "this size only" : "", row->trial->message};
    for (size_t i = 0; i < COUNT_OF(notes); i++)
        if (*notes[i])
            text_printf(out, "%s%.*s", out->length ? "; " : "", (int)strcspn(notes[i], "\n"),
                        notes[i]);
}

static bool write_row(void *context, const result_row *row) {
    markdown_writer *w = context;
    const db_problem *p = &row->problem->stored;
    text_add(&w->line, "|");
    add_text(&w->line, p->space);
    add_text(&w->line, p->device.name);
    add_text(&w->line, BACKEND_NAMES[p->device.backend]);
    add_text(&w->line, OBJECTIVE_NAMES[p->objective]);
    describe_size(&w->cell, row->problem->size);
    add_cell(w);
    describe_settings(&w->cell, row->problem->constants);
    add_cell(w);
    describe_settings(&w->cell, row->config);
    add_cell(w);
    add_text(&w->line, TRIAL_STATUS_NAMES[row->trial->status]);
    add_text(&w->line, figure_text(row->trial->time_ms).string);
    double gain = p->default_ms / row->trial->time_ms;
    if (isfinite(gain))
        text_printf(&w->cell, "%.2fx", gain);
    add_cell(w);
    describe_notes(&w->cell, row);
    add_cell(w);
    text_add(&w->line, "\n");
    export_flush(w->job, &w->line);
    return true;
}

bool export_markdown(const export_job *job, kerf_error *err) {
    markdown_writer w = {.job = job};
    fputs("| space | device | backend | objective | size | constants | config | status | time_ms | "
          "gain | notes |\n|---|---|---|---|---|---|---|---|--:|--:|---|\n",
          job->out);
    bool ok = export_each_row(job, write_row, &w, err);
    text_free(&w.line);
    text_free(&w.cell);
    return ok;
}
