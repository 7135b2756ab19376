#include "tuner/formats/replay/recorded_space.h"

#include "base/hash.h"
#include "base/json.h"

static uint64_t value_hash(size_t parameter, const cJSON *value) {
    if (cJSON_IsString(value))
        return hash_string(parameter, value->valuestring);
    return hash_bytes(MAX_PARAMETERS + parameter, &value->valuedouble, sizeof(double));
}

static uint64_t indices_hash(const recorded_space *space, const value_index *config) {
    return hash_bytes(0, config, space->domain.parameter_count * sizeof *config);
}

static value_index find_value(const recorded_space *space, size_t parameter, const cJSON *value) {
    const value_index *index = map_get(&space->value_indices, value_hash(parameter, value));
    return index ? *index : NO_VALUE;
}

/* NO_VALUE when memory runs out. */
static value_index add_value(recorded_space *space, size_t parameter, const cJSON *value) {
    search_parameter *known = &space->parameters[parameter];
    value_index index = (value_index)known->value_count;
    value_index *kept = arena_copy(&space->memory, &index, sizeof index);
    double *numbers =
        arena_grow(&space->memory, (double *)known->numbers, known->value_count, sizeof *numbers);
    if (!kept || !numbers || !map_put(&space->value_indices, value_hash(parameter, value), kept))
        return NO_VALUE;
    numbers[known->value_count++] = cJSON_GetNumberValue(value);
    known->numbers = numbers;
    return index;
}

static cJSON *parse_config(const recorded_trial *trial, kerf_error *err) {
    return json_parse(trial->config, strlen(trial->config), err);
}

static bool index_config(recorded_space *space, const cJSON *json, value_index *config,
                         kerf_error *err) {
    const cJSON *value = json->child;
    size_t p = 0, count = space->domain.parameter_count;
    for (; value && p < count && strcmp(value->string, space->names[p]) == 0;
         value = value->next, p++) {
        config[p] = find_value(space, p, value);
        if (config[p] == NO_VALUE && space->parameters[p].value_count == MAX_VALUES)
            return fail_input(err, "%s has more values than the limit of %d", value->string,
                              MAX_VALUES);
        if (config[p] == NO_VALUE)
            config[p] = add_value(space, p, value);
        if (config[p] == NO_VALUE)
            return fail_memory(err);
    }
    return (!value && p == count) ||
           fail_input(err, "its configurations do not all have the same parameters");
}

static bool allows(void *context, const value_index *config) {
    return recorded_space_find(context, config) != NULL;
}

static bool read_names(recorded_space *space, size_t *count, kerf_error *err) {
    cJSON *first = parse_config(space->problem->trials[0], err);
    bool ok = first != NULL;
    for (const cJSON *value = ok ? first->child : NULL; ok && value; value = value->next) {
        space->names[*count] = arena_string(&space->memory, value->string);
        ok = space->names[(*count)++] || fail_memory(err);
    }
    cJSON_Delete(first);
    return ok;
}

bool recorded_space_build(const recorded_problem *problem, recorded_space *out, kerf_error *err) {
    *out = (recorded_space){.problem = problem};
    size_t count = 0;
    if (!read_names(out, &count, err))
        return false;
    value_index *listed = arena_array(&out->memory, problem->trial_count * count, sizeof *listed);
    if (!listed)
        return fail_memory(err);
    out->domain = (search_domain){.parameter_count = count,
                                  .parameters = out->parameters,
                                  .listed = listed,
                                  .listed_count = problem->trial_count,
                                  .context = out,
                                  .allows = allows};
    for (size_t i = 0; i < problem->trial_count; i++, listed += count) {
        cJSON *json = parse_config(problem->trials[i], err);
        bool ok = json && index_config(out, json, listed, err);
        cJSON_Delete(json);
        if (!ok)
            return false;
        if (!map_put(&out->trials, indices_hash(out, listed), problem->trials[i]))
            return fail_memory(err);
    }
    return true;
}

void recorded_space_free(recorded_space *space) {
    map_free(&space->value_indices);
    map_free(&space->trials);
    arena_free(&space->memory);
}

const recorded_trial *recorded_space_find(const recorded_space *space, const value_index *config) {
    return map_get(&space->trials, indices_hash(space, config));
}

bool recorded_space_prior(recorded_space *space, const recorded_problem *other, search_prior *out,
                          kerf_error *err) {
    size_t count = space->domain.parameter_count;
    value_index *config = arena_array(&space->memory, other->trial_count * count, sizeof *config);
    double *times = arena_array(&space->memory, other->trial_count, sizeof *times);
    if (!config || !times)
        return fail_memory(err);
    const char *device = space->problem->key.device;
    *out = (search_prior){.configs = config,
                          .times = times,
                          .count = other->trial_count,
                          .same_device = *device && strcmp(device, other->key.device) == 0};
    bool overlaps = false;
    for (size_t i = 0; i < other->trial_count; i++, config += count) {
        times[i] = other->trials[i]->time_ms;
        cJSON *json = parse_config(other->trials[i], err);
        if (!json)
            return false;
        for (size_t p = 0; p < count; p++) {
            const cJSON *value = json_get(json, space->names[p]);
            config[p] = value ? find_value(space, p, value) : NO_VALUE;
            overlaps |= config[p] != NO_VALUE && space->parameters[p].value_count > 1;
        }
        cJSON_Delete(json);
    }
    out->count = overlaps ? out->count : 0;
    return true;
}
