#include "tuner/executor/carry.h"

#include "tuner/lookup/size_rule.h"
#include "tuner/plan/stored_binaries.h"
#include "tuner/space/config.h"

#include <math.h>

bool carry_can_check(const problem *p, const earlier_winner *winner, kerf_error *why) {
    if (!winner->is_listed)
        return fail_input(why, "the space no longer has one of its values");
    return recipe_is_possible(p, winner->config, why) ||
           fail_at(why, "it cannot run on %s", p->device.name);
}

static const char *json_of(const space *s, const value_index *config, arena *memory) {
    text json = {0};
    config_write_json(s, config, &json);
    return text_finish(&json, memory);
}

/* A choice that is not carried is passed over by lookups. */
static bool carry_rule(problem_rows *rows, const earlier_winner *winner, kerf_error *err) {
    const space *s = rows->problem->space;
    db *handle = rows->database->handle;
    rule_key now = rule_key_of(s, &winner->device, rows->row.constants), then = now;
    then.space.fingerprint = winner->fingerprint;
    then.constants = winner->constants;
    const size_rule *present, *old;
    if (!rule_load(handle, &now, &s->sizes, &rows->memory, &present, err) ||
        !rule_load(handle, &then, &s->sizes, &rows->memory, &old, err))
        return false;
    if (present || !old)
        return true;
    size_rule carried = *old;
    for (rule_choice *own = carried.choices; own < carried.choices + carried.choice_count; own++) {
        value_index config[MAX_PARAMETERS];
        bool is_listed;
        if (!config_adopt(s, own->config, config, &is_listed, err))
            return false;
        if (is_listed && !(own->config = json_of(s, config, &rows->memory)))
            return fail_memory(err);
    }
    return rule_store(handle, &now, &s->sizes, &carried, err);
}

static bool store_trial(problem_rows *rows, const earlier_winner *winner,
                        const evidence_report *evidence, kerf_error *err) {
    const problem *p = rows->problem;
    db_problem owner = rows->row;
    owner.device = winner->device;
    db_trial row = winner->trial;
    row.config = json_of(p->space, winner->config, &rows->memory);
    row.carried = model_same(&winner->device, &p->device) ? DB_CARRIED_HERE : DB_CARRIED_ELSEWHERE;
    row.doubted = true; /* its time is the old source's */
    row.confirmed = true;
    row.reach = evidence->reach;
    row.verified_range = evidence->verified_range;
    row.passed_sizes = evidence->passed_sizes;
    row.unchecked = evidence->unchecked;
    row.message = evidence->message;
    row.judge = rows->judge;
    row.first_tried_at = row.measured_at;
    row.rank_ms = row.compile_ms = NAN;
    row.registers = row.shared_bytes = row.spill_bytes = -1;
    owner.default_config = row.carried == DB_CARRIED_HERE ? owner.default_config : "";
    db *handle = rows->database->handle;
    return (row.config || fail_memory(err)) && db_put_problem(handle, &owner, err) &&
           db_put_trials(handle, owner.id, &row, 1, false, err);
}

bool carry_store(problem_rows *rows, const device_info *in_hand, const earlier_winner *winner,
                 const evidence_report *evidence, kerf_error *err) {
    const problem *p = rows->problem;
    if (!lazy_db_open(rows->database, DB_WRITE, err) || !db_begin(rows->database->handle, err))
        return false;
    db *handle = rows->database->handle;
    stored_space_free(&rows->version);
    bool ok = space_store(handle, p->space, space_provenance_of(p->space), &rows->version, err) &&
              store_trial(rows, winner, evidence, err) && carry_rule(rows, winner, err) &&
              winner_store_binaries(handle, in_hand, p, winner->config, err);
    return db_end(handle, ok, err);
}
