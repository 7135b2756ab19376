#include "tuner/tune/statistics.h"

#include <string.h>

/* Boyer and Moore's vote; the count since it took the lead is a lower bound on its true count. */
static void vote(statistics *sum, uint64_t symptom) {
    if (sum->symptom_lead == 0 && symptom != sum->symptom) {
        sum->symptom = symptom;
        sum->symptom_count = 0;
    }
    if (symptom == sum->symptom) {
        sum->symptom_lead++;
        sum->symptom_count++;
    } else {
        sum->symptom_lead--;
    }
}

static void note_time(statistics *sum, turn *t, double ms) {
    size_t count = sum->improvement_count;
    if (count && ms >= sum->improvements[count - 1].to_ms)
        return;
    improvement *list =
        turn_check(t, arena_grow(&t->memory, sum->improvements, count, sizeof *list));
    if (!list)
        return;
    sum->improvements = list;
    list[sum->improvement_count++] = (improvement){t->now, ms};
}

void statistics_add(statistics *sum, turn *t, const measurement *m) {
    tune_result *result = t->result;
    if (result->trials[m->status]++ == 0)
        memcpy(result->first_cause[m->status], m->message, sizeof m->message);
    sum->total++;
    if (m->status == TRIAL_OK) {
        sum->right++;
        note_time(sum, t, m->time_ms);
    } else if (m->status == TRIAL_COMPILE_ERROR) {
        sum->one_compile_error = (sum->compile_errors++ == 0 || sum->one_compile_error) &&
                                 strcmp(m->message, result->first_cause[m->status]) == 0;
    } else if (m->symptom) {
        vote(sum, m->symptom);
    }
}

bool statistics_are_hopeless(const statistics *sum) {
    return sum->compile_errors == sum->total &&
           sum->total >= (sum->one_compile_error ? TELLING_FAILURES : 2 * TELLING_FAILURES);
}

void statistics_conclude(const statistics *sum, turn *t, double started_at) {
    if (sum->symptom_count >= 2 && sum->symptom_count > sum->right + t->result->reused)
        turn_note(t,
                  "most configurations agree with each other and not with the reference (%zu of "
                  "them); check the %s",
                  sum->symptom_count,
                  t->opened.answer == ANSWER_DEFAULT ? "default configuration, which serves as it"
                                                     : "reference and the tolerance");
    const improvement *list = sum->improvements;
    size_t count = sum->improvement_count, halfway = 0;
    while (halfway + 1 < count && list[halfway + 1].at < (started_at + t->now) / 2)
        halfway++;
    t->result->late_gain = count ? 1 - list[count - 1].to_ms / list[halfway].to_ms : 0;
}
