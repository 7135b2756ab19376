#include "tuner/tune/domain.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/must.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_LISTED = 1000000, MOST_LISTED_BYTES = 24000000 };

/* Each run of `shard_count` neighbours is dealt out in a rotation of its own: even in a tiny space,
 * and tied to no parameter. It depends on the space alone, so every shard agrees. */
static bool in_shard(const domain *d, const value_index *config) {
    if (d->shard_count == 1)
        return true;
    const space *s = d->problem.space;
    uint64_t number = 0, count = d->shard_count;
    for (size_t i = 0; i < s->parameter_count; i++)
        if (d->problem.pins[i] == NO_VALUE)
            number = number * s->parameters[i].value_count + config[i];
    return (number % count + hash_number(0, number / count) % count) % count == d->shard;
}

bool domain_has(domain *d, const value_index *config) {
    kerf_error ignored;
    return problem_meets_pins(&d->problem, config) && in_shard(d, config) &&
           !problem_broken_constraint(&d->problem, config, &ignored);
}

bool domain_sample(domain *d, rng *random, value_index *config) {
    for (size_t attempt = 0; attempt < 64 * d->shard_count && walk_sample(d->walk, random, config);
         attempt++)
        if (in_shard(d, config))
            return true;
    return false;
}

static bool next_before(domain *d, double deadline, value_index *config) {
    while (walk_next(d->walk, deadline, config))
        if (in_shard(d, config))
            return true;
    return false;
}

static bool allows(void *context, const value_index *config) {
    return domain_has(context, config);
}

static bool sample(void *context, rng *random, value_index *config) {
    return domain_sample(context, random, config);
}

/* Where valid ones lie far apart in a vast space, a random one beats waiting for the next. */
static bool next(void *context, value_index *config) {
    domain *d = context;
    rng random = {(uint64_t)(1e9 * clock_now())};
    return next_before(d, clock_now() + 1, config) ||
           (!walk_ended(d->walk) && domain_sample(d, &random, config));
}

static void try_to_list(domain *d, size_t most) {
    size_t width = d->view.parameter_count, count = 0;
    double deadline = clock_now() + 1;
    d->listed =
        must(malloc(((most + 1) * width + 1) * sizeof *d->listed)); /* untouched pages are free */
    while (count < most && next_before(d, deadline, d->listed + count * width))
        count++;
    if (walk_ended(d->walk)) {
        d->view.listed = d->listed;
        d->view.listed_count = count;
        d->size = (double)count;
        return;
    }
    free(d->listed);
    d->listed = NULL;
    walk_rewind(d->walk);
}

void domain_init(domain *d, const problem *p, size_t shard, size_t shard_count) {
    const space *s = p->space;
    *d = (domain){
        .problem = *p, .walk = must(walk_create(p)), .shard = shard, .shard_count = shard_count};
    search_parameter *parameters =
        must(arena_array(&d->memory, s->parameter_count, sizeof *parameters));
    for (size_t i = 0; i < s->parameter_count; i++) {
        const parameter *own = &s->parameters[i];
        double *numbers = must(arena_array(&d->memory, own->value_count, sizeof *numbers));
        for (size_t j = 0; j < own->value_count; j++)
            numbers[j] = value_number(own->values[j]);
        parameters[i] = (search_parameter){own->value_count, numbers};
    }
    d->view = (search_domain){.parameter_count = s->parameter_count,
                              .parameters = parameters,
                              .context = d,
                              .allows = allows,
                              .sample = sample,
                              .next = next};
    d->size = walk_count_all(d->walk, 0.01).configurations / (double)shard_count;
    double most = fmin(MOST_LISTED, MOST_LISTED_BYTES /
                                        (double)((s->parameter_count + 1) * sizeof(value_index)));
    if (d->size <= most)
        try_to_list(d, (size_t)most);
}

void domain_free(domain *d) {
    walk_destroy(d->walk);
    free(d->listed);
    arena_free(&d->memory);
}
