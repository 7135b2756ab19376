/* One GitHub-flavoured table, with the columns that a person reads. */
#include "tuner/formats/as_text.h"
#include "tuner/formats/export/job.h"

#include <math.h>
#include <string.h>

static void add_text(text *out, const char *string) {
    text_add(out, " ");
    text_markdown(out, string);
    text_add(out, " |");
}

/* Empties `cell`. */
static void add_cell(text *line, text *cell) {
    line->failed |= cell->failed;
    add_text(line, text_string(cell));
    text_clear(cell);
}

/* Appends the first line of `note`, if it has one. */
static void add_note(text *out, const char *label, const char *note) {
    if (*note)
        text_printf(out, "%s%s%.*s", out->length ? "; " : "", label, (int)strcspn(note, "\n"),
                    note);
}

static void describe_notes(text *out, const result_row *row) {
    const db_trial *trial = row->trial;
    bool ok = trial->status == TRIAL_OK;
    add_note(out, "", row->stale ? "stale" : "");
    add_note(out, "", row->problem->imported ? "imported, unverified" : "");
    add_note(out, "", ok && trial->reach == DB_REACH_EXACT_SIZE ? "this size only" : "");
    if (row->verified_range) {
        add_note(out, "", "verified ");
        describe_range(out, row->verified_range);
    }
    if (row->ties > 0) {
        add_note(out, "", "within noise of");
        text_printf(out, " %zu other%s%s", row->ties, plural(row->ties),
                    row->tied_with_default ? ", the default included" : "");
    } else if (trial->tied) {
        add_note(out, "", "within noise of the winner");
    }
    add_note(out, "unchecked: ", trial->unchecked);
    if (*row->veto)
        add_note(out, "failed ", row->veto);
    else
        add_note(out, "", trial->message);
}

static void write_row(void *context, const result_row *row, text *line) {
    text *cell = context;
    const db_problem *p = &row->problem->stored;
    text_add(line, "|");
    add_text(line, p->space);
    add_text(line, p->device.name);
    add_text(line, BACKEND_NAMES[p->device.backend]);
    add_text(line, OBJECTIVE_NAMES[p->objective]);
    describe_size(cell, row->problem->size);
    add_cell(line, cell);
    describe_settings(cell, row->problem->constants);
    add_cell(line, cell);
    describe_settings(cell, row->config);
    add_cell(line, cell);
    add_text(line, TRIAL_STATUS_NAMES[row->trial->status]);
    add_text(line, figure_text(row->trial->time_ms).string);
    double gain = p->default_ms / row->trial->time_ms;
    if (isfinite(gain))
        text_printf(cell, "%.2fx", gain);
    add_cell(line, cell);
    describe_notes(cell, row);
    add_cell(line, cell);
    text_add(line, "\n");
}

bool export_markdown(const export_job *job, kerf_error *err) {
    text cell = {0};
    fputs("| space | device | backend | objective | size | constants | config | status | time_ms | "
          "gain | notes |\n|---|---|---|---|---|---|---|---|--:|--:|---|\n",
          job->out);
    bool ok = export_rows(job, "", write_row, &cell, err);
    text_free(&cell);
    return ok;
}
