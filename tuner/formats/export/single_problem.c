#include "tuner/formats/export/single_problem.h"

#include "tuner/formats/as_text.h"

#include <math.h>

bool single_problem(const export_job *job, results *out, kerf_error *err) {
    result_problem *chosen = NULL;
    size_t count = 0, replaced = 0;
    for (size_t i = 0; i < job->found->count; i++) {
        result_problem *next = &job->found->problems[i];
        if (next->outranked)
            continue;
        bool again = chosen && chosen->imported && next->imported &&
                     loose_key(&chosen->stored) == loose_key(&next->stored);
        replaced += again;
        count += !again;
        if (!again || next->stored.stored_at > chosen->stored.stored_at)
            chosen = next;
    }
    if (!chosen)
        return fail_input(err, "there are no results to write in this format");
    if (count > 1)
        return fail_input(err,
                          "this format holds one space, device and size, but %zu are selected; "
                          "narrow them with `space`, `device`, `backend`, `sizes`, `settings` or "
                          "`objective`",
                          count);
    if (replaced > 0)
        selection_note(
            job->found->chosen,
            "these results were imported in several formats; writing those imported last (%s)",
            chosen->stored.origin);
    *out = (results){.chosen = job->found->chosen, .problems = chosen, .count = 1};
    return true;
}

void write_kerf_labels(text *out, const result_problem *owner) {
    text_add(out, "\"kerf\":{");
    describe_key(out, &owner->stored);
    text_add(out, "}");
}

void write_cost(text *out, const char *name, double ms) {
    text_printf(out, ",\"%s\":%s", name, number_text(isfinite(ms) ? ms : 0).string);
}
