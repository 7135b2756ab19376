#include "tuner/formats/export/fields.h"

#include "tuner/formats/as_text.h"

#include <math.h>
#include <string.h>

static double if_known(int64_t count) {
    return count < 0 ? NAN : (double)count;
}

/* For counts that an import leaves at 0. */
static double if_given(int64_t count, bool imported) {
    return imported && count == 0 ? NAN : if_known(count);
}

void fields_of_row(const result_row *row, row_fields *out) {
    static const result_problem no_problem;
    static const db_trial no_trial;
    static const result_row no_row = {.problem = &no_problem, .trial = &no_trial};
    row = row ? row : &no_row;
    const result_problem *owner = row->problem;
    const db_problem *p = &owner->stored;
    const db_trial *t = row->trial;
    out->measured_at = date_text(t->measured_at);
    const field items[] = {
        {"space", FIELD_TEXT, .text = p->space},
        {"device", FIELD_TEXT, .text = p->device.name},
        {"backend", FIELD_TEXT, .text = BACKEND_NAMES[p->device.backend]},
        {"objective", FIELD_TEXT, .text = OBJECTIVE_NAMES[p->objective]},
        {"size", FIELD_SIZE, .object = owner->size},
        {"constants", FIELD_SETTINGS, .object = owner->constants},
        {"config", FIELD_SETTINGS, .object = row->config},
        {"status", FIELD_TEXT, .text = TRIAL_STATUS_NAMES[t->status]},
        {"time_ms", FIELD_NUMBER, .number = t->time_ms},
        {"spread_ms", FIELD_NUMBER, .number = t->spread_ms},
        {"samples", FIELD_NUMBER, .number = if_given(t->samples, owner->imported)},
        {"default_ms", FIELD_NUMBER, .number = p->default_ms},
        {"finalist", FIELD_FLAG, .flag = !isnan(t->rank_ms)},
        {"reach", FIELD_TEXT, .text = DB_REACH_NAMES[t->reach]},
        {"verified", FIELD_FLAG, .flag = !owner->imported && t->status == TRIAL_OK},
        {"imported", FIELD_FLAG, .flag = owner->imported},
        {"stale", FIELD_FLAG, .flag = row->stale},
        {"registers", FIELD_NUMBER, .number = if_known(t->registers)},
        {"shared_bytes", FIELD_NUMBER, .number = if_known(t->shared_bytes)},
        {"spill_bytes", FIELD_NUMBER, .number = if_known(t->spill_bytes)},
        {"compile_ms", FIELD_NUMBER, .number = t->compile_ms},
        {"measured_at", FIELD_TEXT, .text = out->measured_at.string},
        {"arch", FIELD_TEXT, .text = p->device.arch},
        {"compute_units", FIELD_NUMBER,
         .number = if_given(p->device.compute_units, owner->imported)},
        {"driver", FIELD_TEXT, .text = t->judge.driver},
        {"compiler", FIELD_TEXT, .text = t->judge.compiler},
        {"fingerprint", FIELD_TEXT, .text = p->fingerprint},
        {"origin", FIELD_TEXT, .text = p->origin},
        {"message", FIELD_TEXT, .text = t->message},
        {"confirmed", FIELD_FLAG, .flag = t->confirmed},
        {"verified_range", FIELD_RANGE, .object = row->verified_range},
        {"veto", FIELD_TEXT, .text = row->veto},
        {"unchecked", FIELD_TEXT, .text = t->unchecked},
        {"tied", FIELD_FLAG, .flag = t->tied || row->ties > 0},
        {"ties", FIELD_NUMBER, .number = (double)row->ties},
        {"carried", FIELD_FLAG, .flag = t->carried != DB_MEASURED},
    };
    _Static_assert(COUNT_OF(items) == FIELD_COUNT, "FIELD_COUNT counts the fields");
    memcpy(out->items, items, sizeof items);
}
