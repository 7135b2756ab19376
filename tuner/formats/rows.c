#include "tuner/formats/rows.h"

#include <math.h>
#include <string.h>

typedef struct trial_walk {
    const results *found;
    selection *chosen;
    const result_problem *owner;
    result_visitor *visit;
    void *context;
    size_t seen, ties;
    bool tied_with_default;
    text veto; /* of the trial in hand */
    trial_status veto_status;
    bool ok;
    kerf_error *err;
} trial_walk;

/* Only finalists can be tied, and they come first. */
static bool count_tie(void *context, const db_trial *trial) {
    trial_walk *walk = context;
    if (walk->seen++ > 0 && trial->servable && trial->tied) {
        walk->ties++;
        walk->tied_with_default |= strcmp(trial->config, walk->owner->stored.default_config) == 0;
    }
    return trial->servable && (trial->tied || !isnan(trial->rank_ms));
}

/* Most trials are served nowhere else, so their failures at other sizes need no query. */
static bool find_veto(trial_walk *walk, const db_trial *trial) {
    const db_problem *p = &walk->owner->stored;
    text_clear(&walk->veto);
    walk->veto_status = TRIAL_WRONG;
    if (trial->status != TRIAL_OK || (!trial->vetoed && trial->reach == DB_REACH_UNTESTED))
        return true;
    return veto_cause_find(&walk->found->causes, walk->chosen->db, p, trial, &walk->veto,
                           &walk->veto_status, walk->err);
}

static db_trial with_veto(const trial_walk *walk, db_trial trial) {
    bool fails_here = trial.status == TRIAL_OK && trial.vetoed;
    if (fails_here || walk->veto.length > 0) {
        trial.reach = DB_REACH_EXACT_SIZE;
        trial.verified_range = "";
    }
    if (fails_here) {
        trial.status = walk->veto_status;
        trial.message = text_string(&walk->veto);
        trial.time_ms = trial.spread_ms = trial.rank_ms = NAN;
        trial.confirmed = trial.tied = false;
    }
    return trial;
}

/* Returns what the visitor does. */
static bool visit_row(trial_walk *walk, const db_trial *stored, result_row row) {
    walk->ok = find_veto(walk, stored);
    if (!walk->ok)
        return false;
    db_trial trial = with_veto(walk, *stored);
    cJSON *range = NULL;
    if (*trial.verified_range) {
        range = db_parse_object(walk->chosen->db, trial.verified_range, walk->err);
        walk->ok = range != NULL;
    }
    row.trial = &trial;
    row.verified_range = range;
    row.veto = text_string(&walk->veto);
    bool more = walk->ok && walk->visit(walk->context, &row);
    cJSON_Delete(range);
    return more;
}

static bool visit_trial(void *context, const db_trial *trial) {
    trial_walk *walk = context;
    const result_problem *owner = walk->owner;
    bool is_first = walk->seen++ == 0;
    bool outdated = !owner->stale && selection_is_outdated(walk->chosen, &owner->stored, trial);
    if (outdated && !walk->chosen->filter->stale) {
        walk->chosen->left_out_outdated = true;
        return true;
    }
    cJSON *config = db_parse_object(walk->chosen->db, trial->config, walk->err);
    walk->ok = config != NULL;
    result_row row = {.problem = owner,
                      .config = config,
                      .stale = owner->stale || outdated,
                      .ties = is_first ? walk->ties : 0,
                      .tied_with_default = is_first && walk->tied_with_default};
    bool more = config && (!results_meet_settings(walk->chosen, owner, config) ||
                           visit_row(walk, trial, row));
    cJSON_Delete(config);
    return more;
}

bool results_each_trial(const results *found, const result_problem *owner, result_visitor *visit,
                        void *context, kerf_error *err) {
    trial_walk walk = {found, found->chosen, owner, visit, context, .ok = true, .err = err};
    db *database = found->chosen->db;
    if (!db_each_trial(database, owner->stored.id, count_tie, &walk, err))
        return false;
    walk.seen = 0;
    bool ok = db_each_trial(database, owner->stored.id, visit_trial, &walk, err) && walk.ok;
    text_free(&walk.veto);
    return ok;
}

bool results_each_trial_unranked(const results *found, const result_problem *owner,
                                 result_visitor *visit, void *context, kerf_error *err) {
    trial_walk walk = {found, found->chosen, owner, visit, context, .ok = true, .err = err};
    bool ok =
        db_each_trial_unranked(found->chosen->db, owner->stored.id, visit_trial, &walk, err) &&
        walk.ok;
    text_free(&walk.veto);
    return ok;
}
