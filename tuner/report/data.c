#include "tuner/report/data.h"

#include "base/clock.h"
#include "base/hash.h"
#include "tuner/formats/as_text.h"
#include "tuner/report/figures.h"
#include "tuner/report/served_map.h"

#include <math.h>

enum { BUDGET_BYTES = 4200000, TYPICAL_ROW_BYTES = 200, MAX_CAUSES = 12, MAX_MAPS = 100 };

typedef struct document {
    text rows, details, strings, maps;
    map map_numbers;
    size_t row_count, detail_count, string_count;
    size_t escape_bytes; /* what the page will add to the strings */
    map string_numbers;
    text scratch;
    arena memory;
} document;

/* Strings repeat from row to row, so rows hold their numbers in a table. */
static void add_string(document *doc, text *out, const char *string) {
    uint64_t key = hash_string(0, string);
    size_t *number = map_get(&doc->string_numbers, key);
    if (!number) {
        number = arena_copy(&doc->memory, &doc->string_count, sizeof *number);
        if (!number || !map_put(&doc->string_numbers, key, number)) {
            out->failed = true;
            return;
        }
        text_add(&doc->strings, doc->string_count++ ? "," : "");
        text_json_string(&doc->strings, string);
        for (const char *mark = string; (mark = strchr(mark, '<')); mark++)
            doc->escape_bytes += strlen("\\u003c");
    }
    text_printf(out, "%zu,", *number);
}

static void add_described(document *doc, void (*as)(text *, const cJSON *), const cJSON *object) {
    text_clear(&doc->scratch);
    as(&doc->scratch, object);
    doc->rows.failed |= doc->scratch.failed;
    add_string(doc, &doc->rows, text_string(&doc->scratch));
}

static double element_count(const cJSON *size) {
    double product = 1;
    for (const cJSON *item = size->child; item; item = item->next)
        product *= item->valuedouble;
    return product;
}

static const char TEXT_COLUMNS[] =
    "[\"space\",\"device\",\"backend\",\"arch\",\"objective\",\"size\",\"constants\",\"config\","
    "\"reach\",\"driver\",\"compiler\",\"date\",\"range\",\"veto\",\"unchecked\"]";
static const char NUMBER_COLUMNS[] =
    "[\"computeUnits\",\"elements\",\"stale\",\"imported\",\"time\",\"spread\",\"samples\","
    "\"defaultTime\",\"bytes\",\"flop\",\"limitGbps\",\"limitGflops\",\"registers\",\"shared\","
    "\"spills\",\"ties\",\"tiedWithDefault\",\"carried\"]";

static void add_texts(document *doc, const result_problem *owner, const survey_winner *winner) {
    const db_problem *p = &owner->stored;
    short_text date = date_text(winner->trial.measured_at);
    date.string[sizeof "YYYY-MM-DD" - 1] = '\0';
    const char *key[] = {p->space, p->device.name, BACKEND_NAMES[p->device.backend], p->device.arch,
                         OBJECTIVE_NAMES[p->objective]};
    for (size_t i = 0; i < COUNT_OF(key); i++)
        add_string(doc, &doc->rows, key[i]);
    add_described(doc, describe_size, owner->size);
    add_described(doc, describe_settings, owner->constants);
    const char *texts[] = {winner->config, DB_REACH_NAMES[winner->trial.reach],
                           winner->driver, winner->compiler,
                           date.string,    winner->verified_range,
                           winner->veto,   winner->unchecked};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        add_string(doc, &doc->rows, texts[i] ? texts[i] : "");
}

/* The text columns, the number columns, then the counts of ok and of failed trials. */
static void add_row(document *doc, const result_problem *owner, const survey *s) {
    static const db_trial no_winner = {
        .time_ms = NAN, .spread_ms = NAN, .registers = -1, .shared_bytes = -1, .spill_bytes = -1};
    const db_trial *winner = s->ok_count ? &s->winner.trial : &no_winner;
    const db_problem *p = &owner->stored;
    text_add(&doc->rows, doc->row_count++ ? ",\n[" : "[");
    add_texts(doc, owner, &s->winner);
    const double numbers[] = {(double)p->device.compute_units,
                              element_count(owner->size),
                              owner->stale || s->winner.stale,
                              owner->imported,
                              winner->time_ms,
                              winner->spread_ms,
                              (double)winner->samples,
                              p->default_ms,
                              p->work_bytes,
                              p->work_flop,
                              p->limit_gb_per_s,
                              p->limit_gflops,
                              (double)winner->registers,
                              (double)winner->shared_bytes,
                              (double)winner->spill_bytes,
                              (double)s->winner.ties,
                              s->winner.tied_with_default,
                              winner->carried != DB_MEASURED};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        write_figure(&doc->rows, numbers[i] < 0 ? NAN : numbers[i]);
        text_add(&doc->rows, ",");
    }
    text_printf(&doc->rows, "%zu,%zu]", s->ok_count, s->point_count - s->ok_count);
}

/* [[status, message, configuration, count], ...] */
static void add_causes(document *doc, const survey *s) {
    text *out = &doc->details;
    text_add(out, "[");
    for (size_t i = 0; i < s->cause_count && i < MAX_CAUSES; i++) {
        const survey_cause *cause = s->causes[i];
        text_add(out, i ? ",[" : "[");
        add_string(doc, out, TRIAL_STATUS_NAMES[cause->status]);
        add_string(doc, out, cause->message);
        add_string(doc, out, cause->config);
        text_printf(out, "%zu]", cause->count);
    }
    text_add(out, "]");
}

/* Problems that differ only in size share one. */
static bool add_map(document *doc, const results *found, const result_problem *owner,
                    kerf_error *err) {
    uint64_t key = served_map_key(&owner->stored);
    size_t count = doc->map_numbers.count, *number = map_get(&doc->map_numbers, key);
    if (!number && count < MAX_MAPS) {
        if (!(number = arena_copy(&doc->memory, &count, sizeof count)) ||
            !map_put(&doc->map_numbers, key, number))
            return fail_memory(err);
        text_add(&doc->maps, count ? ",\n" : "");
        if (!served_map_write(found, owner, &doc->maps, err))
            return false;
    }
    text_printf(&doc->details, ",\"map\":%zu}", number ? *number : MAX_MAPS);
    return true;
}

static bool add_details(document *doc, const results *found, const result_problem *owner, survey *s,
                        kerf_error *err) {
    text *out = &doc->details;
    text_add(out, doc->detail_count++ ? ",\n{\"progress\":" : "{\"progress\":");
    if (owner->imported) /* its dates are those of the import */
        text_add(out, "null");
    else
        write_progress(out, s);
    text_add(out, ",\"histogram\":");
    write_histogram(out, s);
    text_add(out, ",\"effects\":");
    write_effects(out, s);
    text_add(out, ",\"streams\":");
    if (owner->stored.objective == KERF_END_TO_END)
        write_streams(out, s);
    else /* a parameter of that name is the kernel's own */
        text_add(out, "null");
    text_add(out, ",\"causes\":");
    add_causes(doc, s);
    return add_map(doc, found, owner, err);
}

static size_t bytes_used(const document *doc) {
    return doc->rows.length + doc->details.length + doc->strings.length + doc->maps.length +
           doc->escape_bytes;
}

/* Rows come before charts: room is kept for those still to come, up to most of the budget. */
static bool has_room_for_details(const document *doc, size_t rows_to_come) {
    size_t kept = (size_t)fmin((double)rows_to_come * TYPICAL_ROW_BYTES, 0.8 * BUDGET_BYTES);
    return doc->detail_count + 1 == doc->row_count && bytes_used(doc) + kept < BUDGET_BYTES;
}

static void write_document(const document *doc, size_t left_out, selection *chosen, text *out) {
    out->failed |=
        doc->rows.failed || doc->details.failed || doc->strings.failed || doc->maps.failed;
    text_printf(out,
                "{\"version\":\"" KERF_VERSION "\",\"date\":\"%s\",\"leftOut\":%zu,\n"
                "\"textColumns\":%s,\n\"numberColumns\":%s,\n\"strings\":[%s],\n\"rows\":[%s],\n"
                "\"details\":[%s],\n\"maps\":[%s]}",
                date_text(clock_unix()).string, left_out, TEXT_COLUMNS, NUMBER_COLUMNS,
                text_string(&doc->strings), text_string(&doc->rows), text_string(&doc->details),
                text_string(&doc->maps));
    if (left_out > 0 || doc->detail_count < doc->row_count)
        selection_note(
            chosen,
            "to stay small, the report lists %zu of %zu problems and draws %zu; narrow it with "
            "`space`, `device` or `sizes`",
            doc->row_count, doc->row_count + left_out, doc->detail_count);
}

bool report_write_data(const results *found, text *out, kerf_error *err) {
    document doc = {0};
    bool ok = true;
    size_t next = 0;
    for (; ok && next < found->count && bytes_used(&doc) < BUDGET_BYTES; next++) {
        const result_problem *owner = &found->problems[next];
        survey s;
        ok = survey_take(found, owner, &s, err);
        if (ok && s.point_count > 0) {
            add_row(&doc, owner, &s);
            if (has_room_for_details(&doc, found->count - next))
                ok = add_details(&doc, found, owner, &s, err);
        }
        survey_free(&s);
    }
    if (ok)
        write_document(&doc, found->count - next, found->chosen, out);
    text *texts[] = {&doc.rows, &doc.details, &doc.strings, &doc.maps, &doc.scratch};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        text_free(texts[i]);
    map_free(&doc.string_numbers);
    map_free(&doc.map_numbers);
    arena_free(&doc.memory);
    return ok;
}
