#include "base/clock.h"
#include "base/map.h"
#include "tuner/formats/as_text.h"
#include "tuner/formats/import/filing.h"
#include "tuner/formats/options.h"
#include "tuner/formats/results.h"
#include "tuner/tune_api/listener.h"

#include <math.h>

enum { TRIALS_AT_ONCE = 256, BULK_TRIALS = 20000 };

typedef struct import_job {
    const kerf_import_options *options;
    recording file;
    db_problem *problems; /* one for each of the file's */
    db *db;
} import_job;

static bool file_problems(import_job *job, kerf_error *err) {
    recording *file = &job->file;
    job->problems = arena_array(&file->memory, file->problem_count, sizeof *job->problems);
    if (!job->problems)
        return fail_memory(err);
    map keys = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < file->problem_count; i++) {
        db_problem *p = &job->problems[i];
        ok = filing_for(&file->problems[i]->key, job->options, job->db, &file->memory, p, err);
        p->origin = file->format;
        p->spellings = file->spellings;
        if (ok && map_get(&keys, loose_key(p)))
            ok = fail_input(err, "these options would mix the results of different problems; "
                                 "export and import them one by one");
        ok = ok && (map_put(&keys, loose_key(p), p) || fail_memory(err));
    }
    map_free(&keys);
    return ok || fail_at(err, "%s", job->options->path);
}

static db_trial stored_form(const recorded_trial *trial, double now) {
    return (db_trial){.config = trial->config,
                      .status = trial->status,
                      .message = trial->message,
                      .time_ms = trial->time_ms,
                      .spread_ms = NAN,
                      .samples = trial->samples,
                      .rank_ms = NAN,
                      .compile_ms = trial->compile_ms > 0 ? trial->compile_ms : NAN,
                      .registers = -1,
                      .shared_bytes = -1,
                      .spill_bytes = -1,
                      .first_tried_at = now,
                      .measured_at = trial->measured_at};
}

static bool store_problem(db *handle, db_problem *p, const recorded_problem *recorded,
                          kerf_error *err) {
    db_space imported = {
        .name = p->space, .backend = p->device.backend, .fingerprint = "", .bundle = ""};
    if (!db_put_space(handle, &imported, err) || !db_put_problem(handle, p, err))
        return false;
    double now = clock_unix();
    for (size_t done = 0; done < recorded->trial_count;) {
        db_trial trials[TRIALS_AT_ONCE];
        size_t count = 0;
        while (count < TRIALS_AT_ONCE && done < recorded->trial_count)
            trials[count++] = stored_form(recorded->trials[done++], now);
        if (!db_put_trials(handle, p->id, trials, count, false, err))
            return false;
    }
    return true;
}

/* A bulk transaction lets readers in, but copies the database, which a small import need not. */
static bool begin_writing(const import_job *job, kerf_error *err) {
    size_t trials = 0;
    for (size_t i = 0; i < job->file.problem_count; i++)
        trials += job->file.problems[i]->trial_count;
    return trials > BULK_TRIALS ? db_begin_bulk(job->db, err) : db_begin(job->db, err);
}

/* Creates the database only once nothing but writing can fail. */
static bool store(import_job *job, kerf_error *err) {
    char path[PATH_MAX];
    if (!db_resolve_path(job->options->db, path, err) ||
        (file_exists(path) && !db_open(path, DB_WRITE, &job->db, err)) ||
        !file_problems(job, err) || (!job->db && !db_open(path, DB_WRITE, &job->db, err)) ||
        !begin_writing(job, err))
        return false;
    bool ok = true;
    for (size_t i = 0; ok && i < job->file.problem_count; i++)
        ok = store_problem(job->db, &job->problems[i], job->file.problems[i], err);
    return db_end(job->db, ok, err);
}

static size_t count_status(const recorded_problem *recorded, trial_status status) {
    size_t count = 0;
    for (size_t i = 0; i < recorded->trial_count; i++)
        count += recorded->trials[i]->status == status;
    return count;
}

static void write_problem(text *out, const db_problem *p, const recorded_problem *recorded) {
    const recorded_trial *best = recorded_best(recorded);
    text_add(out, "{");
    describe_key(out, p);
    text_printf(out, ",\"config\":%s,\"time_ms\":", best ? best->config : "null");
    json_write_number(out, best ? best->time_ms : NAN);
    for (trial_status status = 0; status < TRIAL_STATUS_COUNT; status++)
        text_printf(out, "%s\"%s\":%zu", status ? "," : ",\"trials\":{", TRIAL_STATUS_NAMES[status],
                    count_status(recorded, status));
    text_add(out, "}}");
}

static void write_summary(const import_job *job, text *out) {
    text_printf(out, "{\"format\":\"%s\",\"results\":[", job->file.format);
    for (size_t i = 0; i < job->file.problem_count; i++) {
        text_add(out, i ? ",\n" : "\n");
        write_problem(out, &job->problems[i], job->file.problems[i]);
    }
    text_add(out, "\n]}");
}

static bool import(const kerf_import_options *options, text *summary, kerf_error *err) {
    if (!options->path)
        return fail_input(err, "`path` names no file to import");
    import_job job = {.options = options};
    bool ok = options_check_settings(options->settings, options->setting_count, err) &&
              recording_read(options->path, &job.file, err) && store(&job, err);
    db_close(job.db);
    if (ok) {
        recording_warn(&job.file, options->path, &options->listener);
        write_summary(&job, summary);
    }
    recording_free(&job.file);
    return ok;
}

kerf_status kerf_import(const kerf_import_options *options, char **json, kerf_error *err) {
    api_call call;
    call_begin(&call);
    text summary = {0};
    if (json)
        *json = NULL;
    bool ok = OPTIONS_CHECK(options, &call.err) && import(options, &summary, &call.err) &&
              text_hand_over(&summary, json, &call.err);
    text_free(&summary);
    return call_end(&call, ok, err);
}
