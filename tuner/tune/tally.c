#include "tuner/tune/tally.h"

#include "base/clock.h"
#include "base/must.h"

#include <math.h>
#include <string.h>

/* Boyer and Moore's vote; the count since it took the lead is a lower bound on its true count. */
static void vote(tally *sum, uint64_t symptom) {
    if (sum->symptom_lead == 0 && symptom != sum->symptom) {
        sum->symptom = symptom;
        sum->symptom_count = 0;
    }
    sum->symptom_lead += symptom == sum->symptom ? 1 : (size_t)-1;
    sum->symptom_count += symptom == sum->symptom;
}

static void note_time(tally *sum, double ms) {
    size_t count = sum->improvements;
    if (count && ms >= sum->improved_to[count - 1])
        return;
    sum->improved_at = must(arena_grow(&sum->memory, sum->improved_at, count, sizeof(double)));
    sum->improved_to = must(arena_grow(&sum->memory, sum->improved_to, count, sizeof(double)));
    sum->improved_at[count] = clock_now();
    sum->improved_to[sum->improvements++] = ms;
}

void tally_add(tally *sum, task *t, const measurement *m) {
    tune_result *result = t->result;
    if (result->trials[m->status]++ == 0)
        memcpy(result->first_cause[m->status], m->message, sizeof m->message);
    sum->total++;
    if (m->status == TRIAL_OK) {
        sum->right++;
        note_time(sum, m->time_ms);
    } else if (m->status == TRIAL_COMPILE_ERROR) {
        sum->one_compile_error = (sum->compile_errors++ == 0 || sum->one_compile_error) &&
                                 strcmp(m->message, result->first_cause[m->status]) == 0;
    } else if (m->symptom) {
        vote(sum, m->symptom);
    }
}

bool tally_is_hopeless(const tally *sum) {
    return sum->compile_errors == sum->total &&
           sum->total >= (sum->one_compile_error ? PROBES : 2 * PROBES);
}

void tally_close(tally *sum, task *t, double started_at) {
    if (sum->symptom_count >= 2 && sum->symptom_count > sum->right + t->result->reused)
        task_note(
            t,
            "most configurations agree with each other and not with the reference (%zu of them); check the %s",
            sum->symptom_count,
            t->goal->problem.space->reference == REFERENCE_DEFAULT
                ? "default configuration, which serves as it"
                : "reference and the tolerance");
    size_t halfway = 0;
    while (halfway + 1 < sum->improvements &&
           sum->improved_at[halfway + 1] < (started_at + clock_now()) / 2)
        halfway++;
    t->result->late_gain =
        sum->improvements ? 1 - sum->improved_to[sum->improvements - 1] / sum->improved_to[halfway]
                          : 0;
    arena_free(&sum->memory);
}
