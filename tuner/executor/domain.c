#include "tuner/executor/domain.h"

#include "base/clock.h"
#include "base/hash.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_LISTED = 1000000, MOST_LISTED_BYTES = 24000000 };

/* Each run of `shard_count` neighbours is dealt out in a rotation of its own: even in a tiny space,
 * and tied to no parameter. It depends on the space alone, so every shard agrees. */
static bool in_shard(const domain *d, const value_index *config) {
    if (d->filter.shard_count == 1)
        return true;
    const space *s = d->problem.space;
    uint64_t number = 0, count = d->filter.shard_count;
    for (size_t i = 0; i < s->parameter_count; i++)
        if (d->problem.pins[i] == NO_VALUE)
            number = number * s->parameters[i].value_count + config[i];
    return (number % count + hash_number(0, number / count) % count) % count == d->filter.shard;
}

static bool passes_filter(const domain *d, const value_index *config) {
    const domain_filter *f = &d->filter;
    return in_shard(d, config) && (!f->allows || f->allows(f->context, d->problem.space, config));
}

static bool domain_has(domain *d, const value_index *config) {
    kerf_error ignored;
    return problem_meets_pins(&d->problem, config) &&
           !problem_broken_constraint(&d->problem, config, &ignored) && passes_filter(d, config);
}

static bool domain_sample(domain *d, rng *random, value_index *config) {
    for (size_t attempt = 0;
         attempt < 64 * d->filter.shard_count && walk_sample(d->walk, random, config); attempt++)
        if (passes_filter(d, config))
            return true;
    return false;
}

static bool next_before(domain *d, double deadline, value_index *config) {
    while (walk_next(d->walk, deadline, config))
        if (passes_filter(d, config))
            return true;
    return false;
}

static bool allows(void *context, const value_index *config) {
    return domain_has(context, config);
}

static bool prefers(void *context, const value_index *config) {
    return problem_prefers(&((domain *)context)->problem, config);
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

static bool try_to_list(domain *d, size_t most) {
    size_t width = d->view.parameter_count, count = 0;
    double deadline = clock_now() + 1;
    d->listed = malloc(((most + 1) * width + 1) * sizeof *d->listed); /* untouched pages are free */
    if (!d->listed)
        return false;
    while (count < most && next_before(d, deadline, d->listed + count * width))
        count++;
    if (walk_ended(d->walk)) {
        d->view.listed = d->listed;
        d->view.listed_count = count;
        d->size = (double)count;
        return true;
    }
    free(d->listed);
    d->listed = NULL;
    walk_rewind(d->walk);
    return true;
}

typedef struct listing {
    const value_index *configs;
    size_t count;
} listing;

/* Of all that decides which configurations there are. 0 when memory runs out. */
static uint64_t listing_key(const problem *p) {
    const expr_list *constraints = &p->space->constraints;
    text read = {0};
    for (int first = SLOT_SIZES; first < SLOT_LOOPS; first += 64) {
        int count = SLOT_LOOPS - first < 64 ? SLOT_LOOPS - first : 64;
        uint64_t mask = 0;
        for (size_t i = 0; i < constraints->count; i++)
            mask |= expr_slots_read(constraints->items[i], first, count);
        for (; mask; mask &= mask - 1) {
            value_write_json(&read, p->slots[first + __builtin_ctzll(mask)]);
            text_add(&read, ",");
        }
    }
    uint64_t key = hash_bytes((uintptr_t)p->space, p->pins, sizeof p->pins);
    key = read.failed ? 0 : hash_string(key, text_string(&read));
    text_free(&read);
    return key;
}

static void keep_listing(listings *known, uint64_t key, const search_domain *view) {
    size_t bytes = view->listed_count * view->parameter_count * sizeof *view->listed;
    if (known->bytes + bytes > MOST_LISTED_BYTES / 4)
        return;
    known->bytes += bytes;
    listing own = {arena_copy(&known->memory, view->listed, bytes), view->listed_count};
    listing *kept = own.configs ? arena_copy(&known->memory, &own, sizeof own) : NULL;
    if (kept)
        map_put(&known->by_key, key, kept);
}

static bool count_and_list(domain *d, listings *known) {
    uint64_t key = known ? listing_key(&d->problem) : 0;
    const listing *same = key ? map_get(&known->by_key, key) : NULL;
    if (same) {
        d->view.listed = same->configs;
        d->view.listed_count = same->count;
        d->size = (double)same->count;
        return true;
    }
    d->size = walk_count_all(d->walk, 0.01).configurations / (double)d->filter.shard_count;
    size_t row_bytes = (d->view.parameter_count + 1) * sizeof(value_index);
    double most = fmin(MOST_LISTED, MOST_LISTED_BYTES / (double)row_bytes);
    if (d->size <= most && !try_to_list(d, (size_t)most))
        return false;
    if (key && d->listed)
        keep_listing(known, key, &d->view);
    return true;
}

static uint64_t parameters_read(const expr *e) {
    return e ? expr_slots_read(e, SLOT_PARAMETERS, MAX_PARAMETERS) : 0;
}

static uint64_t parameters_compiled(const space *s, const step_list *steps) {
    uint64_t used = 0;
    for (const step *own = steps->items; own < steps->items + steps->count; own++) {
        used |= parameters_read(own->when) | parameters_compiled(s, &own->body);
        for (size_t i = 0; i < own->defines.count; i++)
            used |= parameters_read(own->defines.items[i].formula);
        for (size_t i = 0; own->kind == STEP_LAUNCH && i < s->parameter_count; i++)
            if (own->source->pastes_tokens || find_word(own->source->text, s->parameters[i].name) ||
                find_word(own->kernel, s->parameters[i].name))
                used |= (uint64_t)1 << i;
    }
    return used;
}

static uint64_t find_launch_only(const problem *p) {
    const space *s = p->space;
    uint64_t compiled = parameters_compiled(s, &s->steps), varying = 0;
    for (size_t i = 0; i < s->options.count; i++)
        compiled |= parameters_read(s->options.items[i]);
    for (size_t i = 0; i < s->parameter_count; i++)
        varying |= (uint64_t)(s->parameters[i].value_count > 1) << i;
    return varying & ~compiled;
}

bool domain_init(domain *d, const problem *p, domain_filter filter, listings *known) {
    const space *s = p->space;
    filter.shard_count = filter.shard_count ? filter.shard_count : 1;
    *d = (domain){.problem = *p, .walk = walk_create(p), .filter = filter};
    search_parameter *parameters = arena_array(&d->memory, s->parameter_count, sizeof *parameters);
    if (!d->walk || !parameters)
        return false;
    for (size_t i = 0; i < s->parameter_count; i++) {
        const parameter *own = &s->parameters[i];
        double *numbers = arena_array(&d->memory, own->value_count, sizeof *numbers);
        if (!numbers)
            return false;
        for (size_t j = 0; j < own->value_count; j++)
            numbers[j] = value_number(own->values[j]);
        parameters[i] = (search_parameter){own->value_count, numbers};
    }
    d->view = (search_domain){.parameter_count = s->parameter_count,
                              .parameters = parameters,
                              .launch_only = find_launch_only(p),
                              .context = d,
                              .allows = allows,
                              .prefers = s->preferences.count ? prefers : NULL,
                              .sample = sample,
                              .next = next};
    return count_and_list(d, known);
}

void domain_free(domain *d) {
    walk_destroy(d->walk);
    free(d->listed);
    arena_free(&d->memory);
    *d = (domain){0};
}

void listings_free(listings *known) {
    map_free(&known->by_key);
    arena_free(&known->memory);
}
