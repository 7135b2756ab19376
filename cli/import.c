/* kerf import: other tuners' results into the database. */
#include "base/clock.h"
#include "base/json.h"
#include "base/map.h"
#include "base/must.h"
#include "cli/export/describe.h"
#include "cli/export/results.h"
#include "cli/import/filing.h"
#include "cli/table.h"

#include <math.h>

enum { TRIALS_AT_ONCE = 256, BULK_TRIALS = 20000 };

typedef struct import_job {
    const char *path;
    recording file;
    db_problem *problems; /* one for each of the file's */
    db *db;
} import_job;

static bool file_problems(import_job *job, const args *given, kerf_error *err) {
    recording *file = &job->file;
    job->problems = must(arena_array(&file->memory, file->problem_count, sizeof *job->problems));
    map keys = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < file->problem_count; i++) {
        db_problem *p = &job->problems[i];
        ok = filing_for(&file->problems[i]->key, given, job->db, &file->memory, p, err);
        p->origin = file->format;
        if (ok && map_get(&keys, loose_key(p)))
            ok = fail_input(err, "these options would mix the results of different problems; "
                                 "export and import them one by one");
        must_succeed(!ok || map_put(&keys, loose_key(p), p));
    }
    map_free(&keys);
    return ok || fail_at(err, "%s", job->path);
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
    db_space space = {
        .name = p->space, .backend = p->device.backend, .fingerprint = "", .bundle = ""};
    if (!db_put_space(handle, &space, err) || !db_put_problem(handle, p, err))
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
static bool store(import_job *job, const args *given, kerf_error *err) {
    char path[PATH_MAX];
    if (!db_resolve_path(args_text(given, &FLAG_DB), path, err) ||
        (file_exists(path) && !db_open(path, DB_WRITE, &job->db, err)) ||
        !file_problems(job, given, err) || (!job->db && !db_open(path, DB_WRITE, &job->db, err)) ||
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

static void print_json(const import_job *job) {
    text out = {0};
    text_printf(&out, "{\"format\":\"%s\",\"results\":[", job->file.format);
    for (size_t i = 0; i < job->file.problem_count; i++) {
        text_add(&out, i ? ",\n" : "\n");
        write_problem(&out, &job->problems[i], job->file.problems[i]);
    }
    must_succeed(!out.failed);
    printf("%s\n]}\n", out.data);
    text_free(&out);
}

static void print_text(const import_job *job) {
    table rows = {0};
    table_row(&rows, "space\tdevice\tback end\tsize\ttrials\tfailed\tbest ms");
    for (size_t i = 0; i < job->file.problem_count; i++) {
        const db_problem *p = &job->problems[i];
        const recorded_problem *recorded = job->file.problems[i];
        const recorded_trial *best = recorded_best(recorded);
        cJSON *size = must(cJSON_Parse(p->size));
        text extents = {0};
        describe_size(&extents, size);
        table_row(&rows, "%s\t%s\t%s\t%s\t%zu\t%zu\t%s", p->space, p->device.name,
                  BACKEND_NAMES[p->device.backend], size->child ? text_string(&extents) : "-",
                  recorded->trial_count, recorded->trial_count - count_status(recorded, TRIAL_OK),
                  figure_text(best ? best->time_ms : NAN).string);
        text_free(&extents);
        cJSON_Delete(size);
    }
    table_print(&rows, "llllrrr", stdout);
    puts("\nImported, unverified: they guide `kerf tune` and never displace a measured winner.");
}

static bool run_import(const args *given, kerf_error *err) {
    import_job job = {.path = given->operands[0]};
    bool ok = recording_read(job.path, &job.file, err) && store(&job, given, err);
    if (ok) {
        recording_warn(&job.file, job.path);
        (args_has(given, &FLAG_JSON) ? print_json : print_text)(&job);
    }
    db_close(job.db);
    recording_free(&job.file);
    return ok;
}

const command import_command = {
    .name = "import",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Add another tuner's results to the database",
    .details =
        "FILE is a Kernel Tuner cache, T4 results or the output of `kerf export --format json`,\n"
        "gzipped or not. The options say what the file does not, and override what it does.\n"
        "Importing a file again adds nothing.",
    .examples = "kerf import cache.json.gz --space blur.json\n"
                "kerf import t4.json --space blur --device \"NVIDIA A100\" --size 4096x4096",
    .flags = (const flag *const[]){&FLAG_IMPORT_SPACE, &FLAG_IMPORT_DEVICE, &FLAG_IMPORT_BACKEND,
                                   &FLAG_IMPORT_SIZE, &FLAG_IMPORT_SET, &FLAG_OBJECTIVE, &FLAG_DB,
                                   &FLAG_JSON, NULL},
    .run = run_import};
