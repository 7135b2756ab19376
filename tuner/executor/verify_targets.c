#include "tuner/executor/verify_targets.h"

#include "tuner/lookup/likeness.h"
#include "tuner/lookup/served.h"
#include "tuner/lookup/size_rule.h"
#include "tuner/plan/recipe.h"
#include "tuner/space/config.h"
#include "tuner/tune/trials.h"

#include <math.h>
#include <string.h>

const char *const TARGET_ROLE_NAMES[TARGET_ROLE_COUNT] = {"winner", "served", "pinned", "vetoed",
                                                          "carried"};

typedef struct finder {
    verify_targets *out;
    problem_rows *rows;
    const opened_problem *opened;
    bool new_inputs, has_pins;
    bool failed; /* for want of memory */
} finder;

static void *check(finder *f, void *allocation) {
    f->failed |= !allocation;
    return allocation;
}

static int find_target(const finder *f, const value_index *config) {
    for (size_t i = 0; i < f->out->count; i++)
        if (configs_equal(f->rows->problem->space, f->out->items[i].config, config))
            return (int)i;
    return -1;
}

static void add_target(finder *f, const value_index *config, target_role role) {
    verify_targets *out = f->out;
    arena *memory = &f->rows->memory;
    kerf_error ignored;
    if (find_target(f, config) >= 0 || !recipe_is_possible(f->rows->problem, config, &ignored))
        return;
    void *items = check(f, arena_grow(memory, out->items, out->count, sizeof *out->items));
    void *vetoes = check(f, arena_grow(memory, out->vetoes, out->count, sizeof *out->vetoes));
    if (f->failed)
        return;
    out->items = items;
    out->vetoes = vetoes;
    out->items[out->count] = (verify_target){0};
    config_copy(f->rows->problem->space, out->items[out->count].config, config);
    out->vetoes[out->count++] = (target_vetoes){.role = role};
}

static bool read_config(finder *f, const char *json, value_index *config) {
    kerf_error ignored;
    bool whole = false;
    f->failed |= !config_read_json(f->rows->problem->space, json, config, &whole, &ignored);
    return whole && !f->failed;
}

static bool visit_winner(void *context, const db_problem *stored, const db_winner *winner) {
    finder *f = context;
    const db_problem *own = &f->rows->row;
    value_index config[MAX_PARAMETERS];
    if (stored->device.backend == own->device.backend && stored->objective == own->objective &&
        strcmp(stored->fingerprint, own->fingerprint) == 0 &&
        strcmp(stored->constants, own->constants) == 0 && strcmp(stored->size, own->size) == 0 &&
        read_config(f, winner->config, config))
        add_target(f, config, TARGET_WINNER);
    return !f->failed;
}

/* The best stored configuration that meets the pins, or else the default with them. */
static void add_pinned(finder *f) {
    const problem_rows *rows = f->rows;
    for (size_t i = 0; i < rows->count && f->out->count == 0; i++)
        if (rows->trials[i].row.servable)
            add_target(f, rows->trials[i].config, TARGET_PINNED);
    if (f->out->count == 0)
        add_target(f, f->opened->default_config, TARGET_PINNED);
}

static bool restore_scalars(finder *f, const char *described, problem *p) {
    char *rest = check(f, arena_string(&f->rows->memory, described));
    kerf_error ignored;
    for (char *setting; (setting = strsep(&rest, " ")) && *setting;) {
        const char *name = strsep(&setting, "=");
        if (setting && named_values_find(&p->space->scalars, name) >= 0 &&
            !problem_set_text(p, name, setting, &ignored))
            return false;
    }
    return !f->failed;
}

static bool restore_case(finder *f, const db_veto *veto, past_failure *out) {
    const opened_problem *opened = f->opened;
    test_case *on = &out->on;
    double sizes[MAX_SIZES];
    kerf_error ignored;
    *on = (test_case){
        .problem = *f->rows->problem, .seed = veto->seed, .signed_inputs = veto->signed_inputs};
    problem *p = &on->problem;
    memset(p->pins, 0xFF, sizeof p->pins);
    f->failed |= !size_read_json(p->space, veto->size, sizes, &ignored);
    for (size_t i = 0; !f->failed && i < p->space->sizes.count; i++) {
        if (isnan(sizes[i]))
            return false;
        p->slots[SLOT_SIZES + i] = value_int((int64_t)sizes[i]);
    }
    int checker = name_index(veto->checker, CHECKER_NAMES, CHECKER_COUNT);
    out->checker = checker > 0 ? (run_checker)checker : CHECKER_NONE;
    bool is_given = opened->answer == ANSWER_GIVEN || opened->answer == ANSWER_FORMULA;
    on->against_default = is_given && veto->seed != 0;
    config_copy(p->space, on->reference_config, opened->reference_config);
    return restore_scalars(f, veto->judge.scalars, p) && problem_finish(p, &ignored) &&
           (recipe_is_possible(p, on->reference_config, &ignored) ||
            recipe_default(p, on->reference_config, &ignored));
}

static db_veto copy_veto(finder *f, const db_veto *veto) {
    db_veto copy = *veto;
    db_judge *judge = &copy.judge;
    const char **strings[] = {&copy.config,      &copy.size,      &copy.message,
                              &copy.checker,     &copy.constants, &judge->basis,
                              &judge->inputs,    &judge->scalars, &judge->reference,
                              &judge->tolerance, &judge->driver,  &judge->compiler};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        *strings[i] = check(f, arena_string(&f->rows->memory, *strings[i]));
    return copy;
}

static void add_failure(finder *f, size_t index, const db_veto *veto) {
    verify_target *target = &f->out->items[index];
    target_vetoes *own = &f->out->vetoes[index];
    arena *memory = &f->rows->memory;
    past_failure failure;
    bool has_inputs = f->new_inputs || judge_same_inputs(&veto->judge, &f->rows->judge) ||
                      (veto->seed && !f->opened->has_given_inputs && !veto->signed_inputs);
    if (!has_inputs || !restore_case(f, veto, &failure)) {
        own->kept++;
        return;
    }
    size_t count = target->failure_count;
    past_failure *failures =
        check(f, arena_grow(memory, (void *)target->failures, count, sizeof *failures));
    db_veto *repeated = check(f, arena_grow(memory, own->repeated, count, sizeof *repeated));
    if (f->failed)
        return;
    failures[count] = failure;
    repeated[count] = copy_veto(f, veto);
    target->failures = failures;
    own->repeated = repeated;
    target->failure_count++;
}

static bool has_changed_since(const finder *f, const db_veto *veto) {
    const db_judge *now = &f->rows->judge;
    return !judge_same_software(&veto->judge, now) ||
           (f->new_inputs && !judge_same_inputs(&veto->judge, now));
}

static bool add_doubted(void *context, const db_veto *veto) {
    finder *f = context;
    value_index config[MAX_PARAMETERS];
    if (!veto->other_basis && has_changed_since(f, veto) && read_config(f, veto->config, config))
        add_target(f, config, TARGET_DOUBTED);
    return !f->failed;
}

static bool attach_veto(void *context, const db_veto *veto) {
    finder *f = context;
    value_index config[MAX_PARAMETERS];
    int index = read_config(f, veto->config, config) ? find_target(f, config) : -1;
    if (index >= 0 && !veto->other_basis)
        add_failure(f, (size_t)index, veto);
    return !f->failed;
}

static bool add_served(finder *f, kerf_error *err) {
    served_config served;
    if (!served_find(f->rows->database->handle, f->rows->problem, &served, err))
        return false;
    add_target(f, served.config, TARGET_SERVED);
    return true;
}

static bool add_rule_choices(finder *f, kerf_error *err) {
    problem_rows *rows = f->rows;
    const space *s = rows->problem->space;
    rule_key key = rule_key_of(s, &rows->problem->device, rows->row.constants);
    const size_rule *rule;
    if (!rule_load(rows->database->handle, &key, &s->sizes, &rows->memory, &rule, err))
        return false;
    value_index config[MAX_PARAMETERS];
    for (size_t i = 0; rule && i < rule->choice_count; i++)
        if (strcmp(rule->choices[i].size, rows->row.size) == 0 &&
            read_config(f, rule->choices[i].config, config))
            add_target(f, config, TARGET_SERVED);
    return true;
}

static bool add_own(finder *f, const db_veto_filter *own, kerf_error *err) {
    const problem *p = f->rows->problem;
    db *handle = f->rows->database->handle;
    for (size_t i = 0; i < p->space->parameter_count; i++)
        f->has_pins |= p->pins[i] != NO_VALUE;
    if (f->has_pins)
        add_pinned(f);
    else if (handle && !db_each_winner(handle, p->space->name, visit_winner, f, err))
        return false;
    return (f->out->count || f->has_pins || add_served(f, err)) &&
           (!handle || f->has_pins || add_rule_choices(f, err)) &&
           (!handle || db_each_veto(handle, own, add_doubted, f, err));
}

bool targets_find(verify_targets *out, problem_rows *rows, const opened_problem *opened,
                  bool new_inputs, const earlier_winners *to_carry, kerf_error *err) {
    const problem *p = rows->problem;
    db *handle = rows->database->handle;
    finder f = {.out = out, .rows = rows, .opened = opened, .new_inputs = new_inputs};
    db_veto_filter own = {.space = rows->row.space,
                          .fingerprint = rows->row.fingerprint,
                          .backend = p->device.backend,
                          .device = &p->device,
                          .constants = rows->row.constants};
    *out = (verify_targets){0};
    for (size_t i = 0; to_carry && i < to_carry->count; i++)
        add_target(&f, to_carry->items[i].config, TARGET_CARRIED);
    if ((!to_carry && !add_own(&f, &own, err)) ||
        (handle && !db_each_veto(handle, &own, attach_veto, &f, err)))
        return false;
    return !f.failed || fail_memory(err);
}

bool targets_lift_vetoes(const verify_targets *targets, size_t index, problem_rows *rows,
                         kerf_error *err) {
    size_t count = targets->items[index].failure_count;
    bool ok = count == 0 || lazy_db_open(rows->database, DB_WRITE, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = db_lift_veto(rows->database->handle, &rows->row, &targets->vetoes[index].repeated[i],
                          err);
    return ok;
}
