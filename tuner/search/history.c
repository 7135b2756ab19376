#include "tuner/search/history.h"

#include "base/hash.h"

#include <math.h>

size_t config_bytes(const search_domain *domain) {
    return domain->parameter_count * sizeof(value_index);
}

uint64_t domain_hash(const search_domain *domain, const value_index *config) {
    return hash_bytes(0, config, config_bytes(domain));
}

attempt *history_find(const history *past, const value_index *config) {
    return map_get(&past->by_config, domain_hash(past->domain, config));
}

static uint64_t program_key(const search_domain *domain, const value_index *config) {
    value_index compiled[MAX_PARAMETERS];
    for (size_t i = 0; i < domain->parameter_count; i++)
        compiled[i] = domain->launch_only >> i & 1 ? 0 : config[i];
    return domain_hash(domain, compiled);
}

bool history_has_program(const history *past, const value_index *config) {
    return past->domain->launch_only &&
           map_get(&past->by_program, program_key(past->domain, config));
}

attempt *history_add(history *past, const value_index *config) {
    size_t bytes = config_bytes(past->domain);
    attempt *added = arena_array(&past->memory, 1, sizeof *added + bytes);
    attempt **attempts = arena_grow(&past->memory, past->attempts, past->count, sizeof added);
    if (!added || !attempts ||
        !map_put(&past->by_config, domain_hash(past->domain, config), added) ||
        (past->domain->launch_only &&
         !map_put(&past->by_program, program_key(past->domain, config), added)))
        return NULL;
    added->outcome.time = NAN;
    memcpy(added->config, config, bytes);
    past->attempts = attempts;
    past->attempts[past->count++] = added;
    return added;
}

void history_free(history *past) {
    map_free(&past->by_config);
    map_free(&past->by_program);
    arena_free(&past->memory);
}
