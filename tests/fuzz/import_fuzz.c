/* The reader of `kerf import` and `kerf replay`, and a few trials on whatever it accepts. */
#include "base/json.h"
#include "tests/fuzz/fuzz.h"
#include "tuner/formats/replay/simulation.h"

#include <math.h>

static void check_trials(const recorded_problem *problem) {
    require(problem->trial_count > 0);
    for (size_t i = 0; i < problem->trial_count; i++) {
        const recorded_trial *trial = problem->trials[i];
        require(trial->status == TRIAL_OK ? trial->time_ms > 0 : isnan(trial->time_ms));
        cJSON *config = cJSON_Parse(trial->config);
        require(cJSON_IsObject(config));
        cJSON_Delete(config);
    }
}

static void replay_briefly(const recording *read) {
    recorded_space space;
    search_prior prior;
    kerf_error err;
    if (recorded_space_build(read->problems[0], &space, &err)) {
        bool warm = read->problem_count > 1 &&
                    recorded_space_prior(&space, read->problems[1], &prior, &err);
        simulation_params params = {.search = {.priors = &prior, .prior_count = warm},
                                    .trials = 10,
                                    .jobs = 2,
                                    .listener = &(kerf_listener){0}};
        simulation run;
        require(simulate(&space, &params, &run));
        require(run.visit_count == 10 || run.visit_count == space.domain.listed_count);
        free(run.visits);
    }
    recorded_space_free(&space);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *ended = ended_copy(data, size);
    recording read;
    kerf_error err = {0};
    if (recording_parse(ended, size, &read, &err)) {
        for (size_t i = 0; i < read.problem_count; i++)
            check_trials(read.problems[i]);
        replay_briefly(&read);
    } else {
        require_refusal(&err);
    }
    recording_free(&read);
    free(ended);
    return 0;
}
