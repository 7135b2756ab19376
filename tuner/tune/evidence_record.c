/* What a winner's checks come to: its verified range, and what is stored with its trial. */
#include "tuner/tune/evidence.h"

#include <string.h>

static bool is_listed(const size_list *list, const int64_t *lengths) {
    for (size_t i = 0; i < list->count; i++)
        if (memcmp(list->items[i], lengths, sizeof *list->items) == 0)
            return true;
    return false;
}

static void write_passed_sizes(const evidence *v, text *out) {
    problem sized = v->turn->goal->problem;
    for (size_t i = 0; i < v->passed.count; i++) {
        if (is_listed(&v->failed, v->passed.items[i]))
            continue;
        for (size_t axis = 0; axis < sized.space->sizes.count; axis++)
            sized.slots[SLOT_SIZES + axis] = value_int(v->passed.items[i][axis]);
        text_add(out, out->length ? "," : "[");
        problem_write_size(&sized, out);
    }
    if (out->length)
        text_add(out, "]");
}

span_of_lengths evidence_span(const evidence *v, size_t axis) {
    int64_t own = problem_size(&v->turn->goal->problem, axis);
    span_of_lengths span = {own, own};
    for (size_t i = 0; i < v->passed.count; i++) {
        int64_t length = v->passed.items[i][axis];
        span.least = length < span.least ? length : span.least;
        span.most = length > span.most ? length : span.most;
    }
    return span;
}

static void write_range(const evidence *v, text *out) {
    const space *s = v->turn->space;
    for (size_t axis = 0; axis < s->sizes.count; axis++) {
        span_of_lengths span = evidence_span(v, axis);
        text_add(out, axis ? "," : "{");
        text_json_string(out, s->sizes.items[axis].name);
        text_printf(out, ":[%lld,%lld]", (long long)span.least, (long long)span.most);
    }
    text_add(out, "}");
}

static db_reach find_reach(const evidence *v, bool complete) {
    if (v->failed.count)
        return DB_REACH_EXACT_SIZE;
    if (!complete || v->turn->space->sizes.count == 0)
        return DB_REACH_UNTESTED;
    return v->passed.count ? DB_REACH_ANY_SIZE : DB_REACH_EXACT_SIZE;
}

static const char *keep(turn *t, text *words) {
    const char *kept = turn_check(t, text_finish(words, &t->memory));
    return kept ? kept : "";
}

static void update_trial(evidence *v, trial *own, const evidence_report *report) {
    turn *t = v->turn;
    if (v->failed_here) {
        if (!v->target)
            turn_note_reversal(t, own, "a winner", &v->failure);
        turn_record(t, own->config, &v->failure, 0);
        turn_store(t, own, v->failure.message, false);
        return;
    }
    bool shows_less =
        !report->failed && !report->complete && own->row.confirmed && !own->judged_otherwise;
    if (shows_less || (own->judged_otherwise && !v->passed_here))
        return;
    own->row.reach = report->reach;
    own->row.carried = own->row.carried ? DB_CARRIED_HERE : DB_MEASURED;
    /* One that is wanted only for other sizes is dropped at its first failure. */
    own->row.confirmed = v->passed_here && !v->cut_short && v->step == STEP_DONE;
    own->row.verified_range = report->verified_range;
    own->row.passed_sizes = report->passed_sizes;
    own->row.unchecked = report->unchecked;
    own->judged_otherwise = own->in_doubt = false;
    turn_store(t, own, report->message, false);
}

void evidence_conclude(evidence *v) {
    turn *t = v->turn;
    v->cut_short |= turn_is_ending(t) && v->step != STEP_DONE;
    bool complete = v->passed_here && !v->cut_short;
    db_reach reach = find_reach(v, complete);
    text range = {0}, passed = {0};
    if (reach == DB_REACH_ANY_SIZE && !v->failed_here)
        write_range(v, &range);
    write_passed_sizes(v, &passed);
    if (reach == DB_REACH_EXACT_SIZE && !v->failed.count && !v->lacks_reference)
        text_printf(&v->unchecked, "%sother sizes (the constraints allow none)",
                    v->unchecked.length ? "; " : "");
    evidence_report report = {.config = v->config,
                              .failed = evidence_has_failure(v),
                              .complete = complete,
                              .holds_here = complete && !v->failed_here,
                              .reach = reach,
                              .message = v->failure.message,
                              .checked = keep(t, &v->checked),
                              .unchecked = keep(t, &v->unchecked),
                              .verified_range = keep(t, &range),
                              .passed_sizes = keep(t, &passed)};
    trial *own = trials_find(&t->trials, v->config);
    if (own && own->row.status == TRIAL_OK && !t->failed)
        update_trial(v, own, &report);
    if (v->target && !t->failed)
        turn_act(t, (action){.kind = ACTION_REPORT_EVIDENCE, .evidence = &report});
    evidence_free(v);
}
