#include "tuner/bench/baseline.h"

#include "db/maintain.h"

#include <math.h>
#include <string.h>

const char *const BASELINE_NAMES[BASELINE_KIND_COUNT] = {"previous", "stored"};

typedef struct chooser {
    db *database;
    const space *space;
    baseline_kind kind;
    text own_bundle, bundle;
    double recency;
    int64_t editions; /* of the code, if the name stands for this very space; else 0 */
    bool ok;
    kerf_error *err;
} chooser;

static bool consider_version(void *context, const db_space *version) {
    chooser *c = context;
    if (version->backend != c->space->backend || !*version->fingerprint ||
        (version->superseded && c->kind == BASELINE_STORED))
        return true;
    bool is_same_code = strcmp(version->fingerprint, c->space->fingerprint.string) == 0;
    if (is_same_code && version->superseded)
        return true;
    if (is_same_code && strcmp(version->bundle, text_string(&c->own_bundle)) == 0) {
        c->ok = db_count_editions(c->database, version, &c->editions, c->err);
        c->editions += c->editions == 0; /* format 1 counted none */
        return c->ok;
    }
    int64_t problems = 1, trials;
    if (version->superseded)
        c->ok = db_count_space(c->database, version, &problems, &trials, c->err);
    double recency = version->superseded ? version->stored_at : INFINITY;
    if (c->ok && problems && recency > c->recency) {
        c->recency = recency;
        text_clear(&c->bundle);
        text_add(&c->bundle, version->bundle);
    }
    return c->ok;
}

bool baseline_open(db *database, const space *s, baseline_kind kind, space **out,
                   baseline_absence *absence, kerf_error *err) {
    chooser c = {.database = database,
                 .space = s,
                 .kind = kind,
                 .recency = -INFINITY,
                 .ok = true,
                 .err = err};
    *out = NULL;
    space_write_bundle(s, &c.own_bundle);
    /* Its data files are looked for beside the new one. */
    bool ok =
        (!database || (db_each_space(database, s->name, consider_version, &c, err) && c.ok)) &&
        (!(c.bundle.failed || c.own_bundle.failed) || fail_memory(err)) &&
        (!c.bundle.length ||
         space_from_bundle(c.bundle.data, s->folder, s->backend, s->objective, out, err));
    *absence = c.editions ? BASELINE_IS_ITSELF : BASELINE_WAS_NEVER_STORED;
    if (c.editions > 1 || (c.editions && kind == BASELINE_STORED))
        *absence = BASELINE_HAS_SAME_CODE;
    text_free(&c.own_bundle);
    text_free(&c.bundle);
    return ok;
}

/* A name that the other version lacks must have its own value here. */
static bool copy_values(const named_values *names, const value *values, uint64_t which,
                        const named_values *theirs, problem *to) {
    kerf_error ignored;
    for (size_t i = 0; i < names->count; i++) {
        const named_value *own = &names->items[i];
        if (!(which >> i & 1))
            continue;
        if (named_values_find(theirs, own->name) >= 0
                ? !problem_set(to, own->name, values[i], &ignored)
                : !value_equal(values[i], own->value))
            return false;
    }
    return true;
}

bool baseline_problem(const problem *p, const space *other, problem *out) {
    const space *s = p->space;
    kerf_error ignored;
    problem_init(out, other, &p->device);
    for (size_t i = 0; i < s->parameter_count; i++)
        if (p->pins[i] != NO_VALUE) /* one that it cannot take is left free */
            problem_set(out, s->parameters[i].name, s->parameters[i].values[p->pins[i]], &ignored);
    return copy_values(&s->sizes, p->slots + SLOT_SIZES, UINT64_MAX, &other->sizes, out) &&
           copy_values(&s->constants, p->slots + SLOT_CONSTANTS, UINT64_MAX, &other->constants,
                       out) &&
           copy_values(&s->scalars, p->slots + SLOT_SCALARS, p->given_scalars, &other->scalars,
                       out) &&
           problem_finish(out, &ignored);
}
