#include "tuner/lookup/served.h"

#include "tuner/lookup/choose.h"
#include "tuner/space/config.h"

#include <math.h>
#include <string.h>

bool served_find(db *database, const problem *p, served_config *out, kerf_error *err) {
    stored_results results;
    choice chosen;
    stored_results_init(&results, database, p->space);
    bool ok = choose(&results, p, NULL, CHOOSE_CURRENT, &chosen, err);
    *out = (served_config){.match = chosen.match,
                           .time_ms = chosen.passed ? chosen.passed->time_ms : NAN,
                           .verified_here = chosen.verified_here,
                           .confirmed = chosen.passed && chosen.passed->confirmed,
                           .failed = chosen.failure != NULL};
    memcpy(out->config, chosen.config, sizeof out->config);
    recipe_free(&chosen.outline);
    stored_results_free(&results);
    return ok;
}

bool served_find_veto(db *database, const problem *p, const value_index *config, bool *vetoed,
                      kerf_error *cause, kerf_error *err) {
    text constants = {0}, size = {0}, json = {0};
    problem_write_constants(p, &constants);
    problem_write_size(p, &size);
    config_write_json(p->space, config, &json);
    stored_results results;
    stored_results_init(&results, database, p->space);
    const known_failures *failures = NULL;
    bool ok = (!(constants.failed || size.failed || json.failed) || fail_memory(err)) &&
              stored_failures(&results, p->space->fingerprint.string, &p->device, constants.data,
                              json.data, &failures, err);
    *vetoed = false;
    for (size_t i = 0; ok && !*vetoed && i < failures->count; i++) {
        const known_failure *failure = &failures->items[i];
        *vetoed = failure->holds && (failure->also_passed || strcmp(failure->size, size.data) == 0);
        if (*vetoed)
            error_set(cause, KERF_OK, "it %s", failure->description);
    }
    stored_results_free(&results);
    text_free(&constants);
    text_free(&size);
    text_free(&json);
    return ok;
}
