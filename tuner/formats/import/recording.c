#include "tuner/formats/import/recording.h"

#include "base/hash.h"
#include "base/map.h"
#include "tuner/formats/import/dialect.h"
#include "tuner/formats/import/pieces.h"
#include "tuner/formats/spellings.h"

#include <math.h>
#include <time.h>

static const dialect *const DIALECTS[] = {&KERNEL_TUNER_DIALECT, &T4_DIALECT, &KERF_DIALECT};
static const char EXPECTED[] =
    "expected a Kernel Tuner cache, T4 results or the output of kerf export --format json";

typedef struct reader {
    const char *file;
    const dialect *format;
    const char *list; /* the bracket before the entries */
    cJSON *header;    /* the file's other members */
    text spellings;
    map problems, trials;
    recorded_problem *current;
    text scratch;
    recording *out;
} reader;

/* NULL when memory runs out. */
static const char *keep(reader *r, const char *string) {
    return *string ? arena_string(&r->out->memory, string) : "";
}

/* Leaves the member as compact JSON in `out`: empty unless it is an object, a list or a number. */
static const char *label_json(const cJSON *labels, const char *name, text *out) {
    const cJSON *value = json_get(labels, name);
    bool alone = cJSON_IsNumber(value);
    if (alone || cJSON_IsArray(value) || cJSON_IsObject(value)) {
        text_add(out, alone ? "[" : "");
        json_write(out, value);
        text_add(out, alone ? "]" : "");
    }
    return text_string(out);
}

/* Makes the key's problem the current one, adding it if it is new. */
static bool select_key(reader *r, recorded_key key, kerf_error *err) {
    const char **fields[] = {&key.space,     &key.device,    &key.backend,
                             &key.objective, &key.constants, &key.size};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        hash = hash_string(hash, *fields[i]);
    recording *out = r->out;
    r->current = map_get(&r->problems, hash);
    if (r->current)
        return true;
    if (out->problem_count == RECORDING_MAX_PROBLEMS)
        return fail_input(err, "more problems than the limit of %d; split the file",
                          RECORDING_MAX_PROBLEMS);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        *fields[i] = keep(r, *fields[i]);
        if (!*fields[i])
            return fail_memory(err);
    }
    r->current = arena_array(&out->memory, 1, sizeof *r->current);
    out->problems = arena_grow(&out->memory, out->problems, out->problem_count, sizeof r->current);
    if (!r->current || !out->problems || !map_put(&r->problems, hash, r->current))
        return fail_memory(err);
    r->current->key = key;
    out->problems[out->problem_count++] = r->current;
    return true;
}

static bool select_problem(reader *r, const cJSON *labels, kerf_error *err) {
    text constants = {0}, size = {0};
    recorded_key key = {json_string(labels, "space", ""),
                        json_string(labels, "device", ""),
                        json_string(labels, "backend", ""),
                        json_string(labels, "objective", ""),
                        label_json(labels, "constants", &constants),
                        label_json(labels, "size", &size)};
    bool ok = constants.failed || size.failed ? fail_memory(err) : select_key(r, key, err);
    text_free(&constants);
    text_free(&size);
    return ok;
}

static bool is_better(const recorded_trial *a, const recorded_trial *b) {
    return a->status == TRIAL_OK && (!b || b->status != TRIAL_OK || a->time_ms < b->time_ms);
}

/* False when memory runs out. */
static bool add_trial(reader *r, recorded_trial trial) {
    recorded_problem *problem = r->current;
    arena *memory = &r->out->memory;
    uint64_t hash = hash_string((uintptr_t)problem, trial.config);
    recorded_trial *slot = map_get(&r->trials, hash);
    r->out->repeats += slot != NULL;
    if (slot && !is_better(&trial, slot))
        return true;
    if (!slot) {
        slot = arena_array(memory, 1, sizeof *slot);
        problem->trials = arena_grow(memory, problem->trials, problem->trial_count, sizeof slot);
        if (!slot || !problem->trials || !map_put(&r->trials, hash, slot))
            return false;
        problem->trials[problem->trial_count++] = slot;
    }
    *slot = trial;
    slot->config = keep(r, trial.config);
    slot->message = keep(r, trial.message);
    return slot->config && slot->message;
}

/* Of "2031-05-04T12:00:00..." or the same with a space, taken as UTC; else 0. */
static double unix_time_of(const char *stamp) {
    struct tm date = {0};
    const char *rest = strptime(stamp, "%Y-%m-%d", &date);
    return rest && *rest && strptime(rest + 1, "%T", &date) ? fmax((double)timegm(&date), 0) : 0;
}

/* A timer that went wrong costs one trial. A missing or negative time means a broken file. */
static bool settle_time(reader *r, recorded_trial *trial, kerf_error *err) {
    if (trial->status != TRIAL_OK) {
        trial->time_ms = NAN;
    } else if (!isfinite(trial->time_ms) || trial->time_ms == 0) {
        trial->status = TRIAL_LAUNCH_ERROR;
        trial->message = "the recorded time is NaN, infinity or 0";
        trial->time_ms = NAN;
        r->out->untimed++;
    } else if (trial->time_ms > 0) {
        trial->message = "";
    } else {
        return fail_input(err, "this entry has neither a time above 0 nor a failure");
    }
    return true;
}

static bool read_entry(reader *r, const cJSON *json, kerf_error *err) {
    if (!json || !cJSON_IsObject(json))
        return fail_input(err, "an entry of \"%s\" must be an object", r->format->list_key);
    entry read = {0};
    text_clear(&r->scratch);
    if (!r->format->read_entry(r->header, json, &read, err) ||
        !entry_write_config(&read, r->format, &r->scratch, err))
        return false;
    if (r->scratch.failed)
        return fail_memory(err);
    recorded_trial trial = read.trial;
    trial.config = r->scratch.data;
    trial.measured_at = unix_time_of(json_string(json, r->format->date_key, ""));
    if (!settle_time(r, &trial, err))
        return false;
    /* Labels from the header are the same for every entry. */
    if ((!r->current || read.labels == json) && !select_problem(r, read.labels, err))
        return false;
    return add_trial(r, trial) || fail_memory(err);
}

/* Whether an interruption cut it. A stray quote or bracket also runs to the end of the text, but
 * takes closing braces with it. */
static bool is_cut_entry(const piece *member) {
    return !*member->end && !strchr(member->start, '}');
}

static bool read_entries(reader *r, kerf_error *err) {
    piece_walk walk = pieces_of(r->file, r->list);
    for (piece member; piece_next(&walk, &member);) {
        if (is_cut_entry(&member))
            break;
        cJSON *wrapper = piece_parse(&walk, &member, err);
        if (!wrapper)
            return false;
        bool ok = read_entry(r, wrapper->child, err);
        cJSON_Delete(wrapper);
        if (!ok) {
            json_prefix_place(r->file, member.start, err);
            return false;
        }
    }
    return r->current || fail_input(err, "it holds no results");
}

static bool is_list(reader *r, const piece *member) {
    for (size_t i = 0; !r->list && i < COUNT_OF(DIALECTS); i++)
        if ((r->list = piece_container(member, DIALECTS[i]->list_key))) {
            r->format = DIALECTS[i];
            return true;
        }
    return false;
}

/* Finds the entries, and parses everything around them. */
static bool read_outline(reader *r, const char *bracket, kerf_error *err) {
    piece_walk walk = pieces_of(r->file, bracket);
    size_t header_bytes = 0;
    for (piece member; piece_next(&walk, &member);) {
        if (is_list(r, &member)) {
            if (member.inner_commas >= RECORDING_MAX_ENTRIES)
                return fail_input(err, "more entries than the limit of %d; split the file",
                                  RECORDING_MAX_ENTRIES);
            continue;
        }
        header_bytes += (size_t)(member.end - member.start);
        if (header_bytes > PIECE_MAX_BYTES)
            return fail_input(err, "what surrounds the results is larger than the limit of %s; %s",
                              bytes_text(PIECE_MAX_BYTES).string, EXPECTED);
        cJSON *wrapper = piece_parse(&walk, &member, err);
        if (!wrapper)
            return false;
        const char *lists = piece_container(&member, "tune_params");
        if (lists && !r->spellings.length)
            spellings_of_lists(lists, &r->spellings);
        cJSON_AddItemToArray(r->header, cJSON_DetachItemViaPointer(wrapper, wrapper->child));
        cJSON_Delete(wrapper);
    }
    if (!r->list)
        return fail_input(err, "it has no \"cache\", \"results\" or \"rows\"; %s", EXPECTED);
    /* Only Kernel Tuner appends as it goes; any other file that ends early is damaged. */
    r->out->interrupted = walk.cut_short;
    if (walk.cut_short && r->format != &KERNEL_TUNER_DIALECT)
        error_set(err, KERF_BAD_INPUT, "the text ends too early: a bracket or quote is not closed");
    else if (!walk.cut_short && *(walk.at = skip_spaces(walk.at + 1)))
        error_set(err, KERF_BAD_INPUT, "there is more text after the closing brace");
    else
        return true;
    json_prefix_place(r->file, walk.at, err);
    return false;
}

/* The JSON parser names the cause, except in a list, which may be too large for it. */
static bool fail_no_object(const char *data, size_t length, bool listed, kerf_error *err) {
    cJSON *json = listed ? NULL : json_parse(data, length, err);
    if (listed || json)
        error_set(err, KERF_BAD_INPUT, "this is not a JSON object");
    cJSON_Delete(json);
    error_append(err, "; %s", EXPECTED);
    return false;
}

bool recording_parse(const char *data, size_t length, recording *out, kerf_error *err) {
    *out = (recording){0};
    length -= bom_length(data);
    data += bom_length(data);
    char first = *skip_spaces(data);
    if (first != '{' || memchr(data, '\0', length))
        return fail_no_object(data, length, first == '[', err);
    reader r = {.file = data, .header = cJSON_CreateObject(), .out = out};
    if (!r.header)
        return fail_memory(err);
    bool ok = read_outline(&r, skip_spaces(data), err) &&
              (!r.format->read_header || r.format->read_header(r.header, out, err)) &&
              read_entries(&r, err);
    out->spellings = text_finish(&r.spellings, &out->memory);
    ok = ok && (out->spellings || fail_memory(err));
    out->format = ok ? r.format->name : NULL;
    cJSON_Delete(r.header);
    map_free(&r.problems);
    map_free(&r.trials);
    text_free(&r.scratch);
    return ok;
}

void recording_free(recording *in) {
    arena_free(&in->memory);
    *in = (recording){0};
}

const recorded_trial *recorded_best(const recorded_problem *problem) {
    const recorded_trial *best = NULL;
    for (size_t i = 0; i < problem->trial_count; i++)
        if (is_better(problem->trials[i], best))
            best = problem->trials[i];
    return best;
}
