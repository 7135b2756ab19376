/* Recorded failures. A lifted veto keeps its row, so that a merge cannot bring it back. */
#include "db/vetoes.h"

/* Every statement that writes starts with these parameters, which start_on_subject() binds. */
#define OF_SUBJECT "v.space_id = ?1 AND v.config = ?2 AND v.device_id = ?3 AND v.constants = ?4"
#define THE_VETO "(" VETO_KEY ") = (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)"
#define INSERT_VETO                                                                                \
    "INSERT INTO vetoes VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
#define JUDGE_HOLDS(judge_id)                                                                      \
    "(SELECT " BASIS_HOLDS("j") " FROM spaces s LEFT JOIN judges j ON j.id = " judge_id            \
                                " WHERE s.id = ?1)"
#define SELECT_VETOES                                                                              \
    "SELECT s.name, fingerprint, changes, config, size, status, message, seed, signed_inputs, "    \
    "checker, constants, also_passed, NOT " BASIS_HOLDS(                                           \
        "j") ", " JUDGE_COLUMNS ", j.basis, " DEVICE                                               \
             " FROM spaces s JOIN vetoes v ON space_id = s.id JOIN devices d "                     \
             "ON d.id = device_id LEFT JOIN judges j ON j.id = judge_id "
#define OF_VERSION                                                                                 \
    "WHERE space_id = " THE_SPACE                                                                  \
    " AND ifnull(constants = ?4, 1) AND (?5 IS NULL OR device_id IN "                              \
    "(SELECT id FROM devices WHERE backend = ?2 AND name = ?5)) AND " NOT_LIFTED

/* A configuration at a size, under a judge. */
typedef struct subject {
    owner_ids ids;
    const char *config, *constants, *size;
    int64_t judge_id;
} subject;

/* A row of SELECT_VETOES. */
typedef struct veto_row {
    db_problem owner;
    int64_t changes;
    db_veto veto;
} veto_row;

static void column_veto(query *q, veto_row *out) {
    *out = (veto_row){0};
    db_veto *veto = &out->veto;
    out->owner.space = column_text(q);
    out->owner.fingerprint = column_text(q);
    out->changes = column_integer(q, 0);
    veto->config = column_text(q);
    veto->size = column_text(q);
    veto->status = (trial_status)column_choice(q, TRIAL_STATUS_NAMES, TRIAL_STATUS_COUNT);
    veto->message = column_text(q);
    veto->seed = (uint64_t)column_integer(q, 0);
    veto->signed_inputs = column_integer(q, 0) != 0;
    veto->checker = column_text(q);
    out->owner.constants = veto->constants = column_text(q);
    veto->also_passed = column_integer(q, 0) != 0;
    veto->other_basis = column_integer(q, 0) != 0;
    column_judge(q, &veto->judge);
    column_device(q, &veto->device);
    out->owner.device = veto->device;
}

static query start_on_filter(db *handle, const char *sql, const db_veto_filter *filter,
                             kerf_error *err) {
    query q = query_start_reading(handle, sql, err);
    bind_version(&q, &(db_space){.name = filter->space,
                                 .backend = filter->backend,
                                 .fingerprint = filter->fingerprint});
    bind_text(&q, filter->constants);
    bind_text(&q, filter->device ? filter->device->name : NULL);
    if (filter->config)
        bind_text(&q, filter->config);
    return q;
}

/* Most configurations have none, and this statement is far quicker to prepare. */
static bool may_have_veto(db *handle, const db_veto_filter *filter, int64_t *out, kerf_error *err) {
    query q = start_on_filter(handle, "SELECT 1 FROM vetoes v " OF_VERSION " AND config = ?6",
                              filter, err);
    return query_integer(&q, out);
}

bool db_each_veto(db *handle, const db_veto_filter *filter, db_veto_visitor *visit, void *context,
                  kerf_error *err) {
    static const char all[] = SELECT_VETOES OF_VERSION " ORDER BY config";
    static const char of_config[] = SELECT_VETOES OF_VERSION " AND config = ?6";
    int64_t any = 1;
    if (filter->config && !may_have_veto(handle, filter, &any, err))
        return false;
    if (!any)
        return true;
    query q = start_on_filter(handle, filter->config ? of_config : all, filter, err);
    for (bool more = true; more && query_row(&q);) {
        veto_row row;
        column_veto(&q, &row);
        bool wanted = !filter->device || model_same(filter->device, &row.veto.device);
        more = !q.failed && (!wanted || visit(context, &row.veto));
    }
    return query_end(&q);
}

/* ---- Putting and lifting ---- */

static query start_on_subject(db *handle, const char *sql, const subject *about, kerf_error *err) {
    query q = query_start(handle, sql, err);
    bind_integer(&q, about->ids.space_id);
    bind_text(&q, about->config);
    bind_integer(&q, about->ids.device_id);
    bind_text(&q, about->constants);
    bind_text(&q, about->size);
    bind_integer(&q, about->judge_id);
    return q;
}

static query start_on_veto(db *handle, const char *sql, const subject *about, const db_veto *veto,
                           kerf_error *err) {
    query q = start_on_subject(handle, sql, about, err);
    bind_integer(&q, (int64_t)veto->seed);
    bind_integer(&q, veto->signed_inputs);
    bind_text(&q, or_empty(veto->checker));
    return q;
}

static bool find_subject(db *handle, const db_problem *owner, const db_veto *veto, subject *out,
                         kerf_error *err) {
    *out = (subject){
        .config = veto->config, .constants = or_empty(owner->constants), .size = veto->size};
    return insert_device(handle, INSERT_DEVICE "NOTHING", &owner->device, err) &&
           find_owners(handle, owner, &out->ids, err) &&
           insert_judge(handle, &veto->judge, &out->judge_id, err);
}

/* Whether it passed at that size before: by a trial, or by what another veto remembers. */
static bool has_passed(db *handle, const subject *about, int64_t *out, kerf_error *err) {
    // clang-format off
    static const char sql[] =
        "SELECT " JUDGE_HOLDS("?6") " AND EXISTS(SELECT 1 FROM problems p CROSS JOIN trials t "
        "ON problem_id = p.id AND config = ?2 WHERE space_id = ?1 AND device_id = ?3 AND "
        "constants = ?4 AND status = 'ok' AND (size = ?5 OR instr(passed_sizes, ?5)) AND "
        JUDGE_HOLDS("t.judge_id") " UNION ALL SELECT 1 FROM vetoes v WHERE " OF_SUBJECT
        " AND size = ?5 AND also_passed AND " JUDGE_HOLDS("v.judge_id") ")";
    // clang-format on
    query q = start_on_subject(handle, sql, about, err);
    return query_integer(&q, out);
}

static bool insert_veto(db *handle, const char *sql, const subject *about, const db_veto *veto,
                        int64_t changes, kerf_error *err) {
    int64_t passed;
    if (!has_passed(handle, about, &passed, err))
        return false;
    query q = start_on_veto(handle, sql, about, veto, err);
    bind_text(&q, TRIAL_STATUS_NAMES[veto->status]);
    bind_text(&q, or_empty(veto->message));
    bind_integer(&q, passed || veto->also_passed);
    bind_integer(&q, changes);
    return query_run(&q);
}

static const char PUT_VETO[] =
    INSERT_VETO "also_passed = max(also_passed, ?12), changes = changes + changes % 2";

bool db_put_veto(db *handle, const db_problem *owner, const db_veto *veto, kerf_error *err) {
    if (!db_begin(handle, err))
        return false;
    subject about;
    bool ok = find_subject(handle, owner, veto, &about, err) &&
              insert_veto(handle, PUT_VETO, &about, veto, 0, err) &&
              refresh_winners_with(handle, about.ids, veto->config, err);
    return db_end(handle, ok, err);
}

static bool lift(db *handle, const subject *about, const db_veto *veto, kerf_error *err) {
    query q = start_on_veto(handle, "UPDATE vetoes SET changes = changes | 1 WHERE " THE_VETO,
                            about, veto, err);
    return query_run(&q);
}

bool db_lift_veto(db *handle, const db_problem *owner, const db_veto *veto, kerf_error *err) {
    if (!db_begin(handle, err))
        return false;
    subject about;
    bool ok = find_subject(handle, owner, veto, &about, err) && lift(handle, &about, veto, err) &&
              refresh_winners_with(handle, about.ids, veto->config, err);
    return db_end(handle, ok, err);
}

/* ---- What trials show ---- */

bool trial_owner_read(db *handle, int64_t problem_id, trial_owner *out, kerf_error *err) {
    *out = (trial_owner){.problem_id = problem_id};
    query q = query_start(handle,
                          "SELECT space_id, device_id, constants, size, origin <> '', "
                          "EXISTS(SELECT 1 FROM vetoes WHERE space_id = p.space_id) "
                          "FROM problems p WHERE id = ?",
                          err);
    bind_integer(&q, problem_id);
    bool found = query_row(&q);
    if (found) {
        out->ids.space_id = column_integer(&q, 0);
        out->ids.device_id = column_integer(&q, 0);
        out->constants = arena_string(&out->memory, column_text(&q));
        out->size = arena_string(&out->memory, column_text(&q));
        out->imported = column_integer(&q, 0) != 0;
        out->has_vetoes = column_integer(&q, 0) != 0;
    }
    if (!query_end(&q))
        return false;
    if (!found)
        return fail(err, KERF_IO_ERROR,
                    "these results were pruned from %s as stale during the run; run it again",
                    handle->path);
    return (out->constants && out->size) || fail_memory(err);
}

void trial_owner_free(trial_owner *owner) {
    arena_free(&owner->memory);
}

static bool note_pass(db *handle, const subject *about, const db_trial *trial, kerf_error *err) {
    // clang-format off
    static const char sql[] =
        "UPDATE vetoes AS v SET also_passed = 1 WHERE " OF_SUBJECT " AND NOT also_passed AND "
        "(size = ?5 OR instr(?7, size)) AND " JUDGE_HOLDS("?6") " AND " JUDGE_HOLDS("v.judge_id");
    // clang-format on
    query q = start_on_subject(handle, sql, about, err);
    bind_text(&q, trial->passed_sizes);
    return query_run(&q);
}

/* The basis cannot cover the contents of expected files, and format 1 has none. */
static bool lift_if_reference_was_mended(db *handle, const subject *about, kerf_error *err) {
    // clang-format off
    static const char sql[] =
        "UPDATE vetoes AS v SET changes = changes | 1 WHERE " OF_SUBJECT " AND size = ?5 AND "
        NOT_LIFTED " AND status = 'wrong' AND checker = '' AND " JUDGE_HOLDS("v.judge_id") " AND "
        "EXISTS(SELECT 1 FROM judges old, judges new WHERE old.id = v.judge_id AND new.id = ?6 AND "
        "old.reference <> new.reference AND old.inputs = new.inputs AND old.scalars = new.scalars)";
    // clang-format on
    query q = start_on_subject(handle, sql, about, err);
    return query_run(&q);
}

/* `known_sql` says whether a veto accounts for the failure already. */
static bool note_failure(db *handle, const char *known_sql, const subject *about,
                         const db_trial *trial, kerf_error *err) {
    query q = start_on_subject(handle, known_sql, about, err);
    int64_t known;
    db_veto veto = {.status = trial->status, .message = trial->message};
    return query_integer(&q, &known) &&
           (known || insert_veto(handle, PUT_VETO, about, &veto, 0, err));
}

static bool see_trial(db *handle, trial_owner *owner, const db_trial *trial, int64_t judge_id,
                      bool is_new, kerf_error *err) {
#define SAME_FAILURE "SELECT 1 FROM vetoes v WHERE " OF_SUBJECT " AND size = ?5 AND judge_id = ?6"
    subject about = {owner->ids, trial->config, owner->constants, owner->size, judge_id};
    if (owner->imported || trial->transient)
        return true;
    if (trial->status == TRIAL_WRONG || trial->status == TRIAL_CRASHED) {
        owner->has_vetoes = true;
        return note_failure(handle, is_new ? SAME_FAILURE " AND " NOT_LIFTED : SAME_FAILURE, &about,
                            trial, err);
    }
    if (trial->status != TRIAL_OK || !owner->has_vetoes)
        return true;
    return (!is_new || lift_if_reference_was_mended(handle, &about, err)) &&
           note_pass(handle, &about, trial, err);
}

bool vetoes_see_new_trial(db *handle, trial_owner *owner, const db_trial *trial, int64_t judge_id,
                          kerf_error *err) {
    return see_trial(handle, owner, trial, judge_id, true, err);
}

bool vetoes_see_merged_trial(db *handle, trial_owner *owner, const db_trial *trial,
                             int64_t judge_id, kerf_error *err) {
    return see_trial(handle, owner, trial, judge_id, false, err);
}

/* ---- Merging ---- */

static bool is_object(const db *source, const char *json, kerf_error *err) {
    cJSON *object = db_parse_object(source, json, err);
    cJSON_Delete(object);
    return object != NULL;
}

bool merge_vetoes(db *target, db *source, kerf_error *err) {
    static const char sql[] =
        INSERT_VETO "(status, message) = (SELECT ?10, ?11 UNION SELECT status, ifnull(message, '') "
                    "ORDER BY 1, 2 LIMIT 1), also_passed = max(also_passed, ?12), "
                    "changes = max(changes, ?13)";
    query q = query_start_reading(source, SELECT_VETOES, err);
    bool ok = true;
    while (ok && query_row(&q)) {
        veto_row row;
        subject about;
        column_veto(&q, &row);
        ok = !q.failed && is_object(source, row.veto.config, err) &&
             is_object(source, row.veto.size, err) &&
             find_subject(target, &row.owner, &row.veto, &about, err) &&
             insert_veto(target, sql, &about, &row.veto, row.changes, err);
    }
    return query_end(&q) && ok;
}
