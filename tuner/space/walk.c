#include "tuner/space/walk.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One parameter, in the order of the walk. */
typedef struct level {
    size_t parameter;
    size_t first_value, value_count; /* a pin narrows these */
    expr_list checks;                /* the constraints that this parameter completes */
    bool starts_group;               /* it shares no constraint with those before it */
} level;

/* A depth-first walk over the levels from `first` up to `end`. */
typedef struct cursor {
    size_t first, end, depth;
    size_t tried[MAX_PARAMETERS], rotation[MAX_PARAMETERS];
    value_index config[MAX_PARAMETERS];
    bool ended;
} cursor;

struct walk {
    arena memory;
    problem problem;
    level levels[MAX_PARAMETERS];
    size_t level_count;
    bool impossible; /* a constraint without parameters fails */
    cursor listing;
};

static uint64_t parameters_of(const expr *e) {
    return expr_slots_read(e, SLOT_PARAMETERS, MAX_PARAMETERS);
}

static bool holds(const walk *w, const expr *constraint) {
    kerf_error ignored;
    bool met;
    return expr_test(constraint, w->problem.slots, &met, &ignored) && met;
}

static level level_for(const problem *p, size_t index) {
    bool pinned = p->pins[index] != NO_VALUE;
    return (level){.parameter = index,
                   .first_value = pinned ? p->pins[index] : 0,
                   .value_count = pinned ? 1 : p->space->parameters[index].value_count};
}

/* The next parameter: one of the constraint that is cheapest to complete, and linked to those
 * already placed if any is. */
static level next_level(const problem *p, const uint64_t *masks, uint64_t placed) {
    uint64_t best = ~placed;
    double least = INFINITY;
    bool linked = false;
    for (size_t i = 0; i < p->space->constraints.count; i++) {
        uint64_t open = masks[i] & ~placed;
        bool is_linked = masks[i] & placed;
        double cost = 1;
        for (uint64_t rest = open; rest; rest &= rest - 1)
            cost *= (double)level_for(p, (size_t)__builtin_ctzll(rest)).value_count;
        if (open && (is_linked > linked || (is_linked == linked && cost < least)))
            best = open, least = cost, linked = is_linked;
    }
    level next = level_for(p, (size_t)__builtin_ctzll(best));
    next.starts_group = !linked;
    return next;
}

static bool arrange(walk *w) {
    const expr_list *constraints = &w->problem.space->constraints;
    uint64_t placed = 0, *masks = arena_array(&w->memory, constraints->count, sizeof *masks);
    if (!masks)
        return false;
    for (size_t i = 0; i < constraints->count; i++) {
        masks[i] = parameters_of(constraints->items[i]);
        w->impossible |= !masks[i] && !holds(w, constraints->items[i]);
    }
    for (level *l = w->levels; l < w->levels + w->level_count; l++) {
        *l = next_level(&w->problem, masks, placed);
        placed |= UINT64_C(1) << l->parameter;
        for (size_t i = 0; i < constraints->count; i++) {
            if (!(masks[i] >> l->parameter & 1) || masks[i] & ~placed)
                continue;
            l->checks.items =
                arena_grow(&w->memory, l->checks.items, l->checks.count, sizeof(expr *));
            if (!l->checks.items)
                return false;
            l->checks.items[l->checks.count++] = constraints->items[i];
        }
    }
    return true;
}

walk *walk_create(const problem *p) {
    walk *w = calloc(1, sizeof *w);
    if (!w)
        return NULL;
    w->problem = *p;
    w->level_count = p->space->parameter_count;
    if (!arrange(w)) {
        walk_destroy(w);
        return NULL;
    }
    walk_rewind(w);
    return w;
}

void walk_destroy(walk *w) {
    if (w)
        arena_free(&w->memory);
    free(w);
}

static void bind(walk *w, size_t index, size_t choice) {
    w->problem.slots[SLOT_PARAMETERS + index] = w->problem.space->parameters[index].values[choice];
}

/* Gives a level its `nth` value, and tests what that completes. */
static bool try_value(walk *w, const level *l, size_t nth, value_index *config) {
    config[l->parameter] = (value_index)(l->first_value + nth);
    bind(w, l->parameter, l->first_value + nth);
    for (size_t i = 0; i < l->checks.count; i++)
        if (!holds(w, l->checks.items[i]))
            return false;
    return true;
}

static bool cursor_next(walk *w, cursor *c, double deadline) {
    for (unsigned steps = 1; !c->ended; steps++) {
        const level *l = &w->levels[c->depth];
        if (steps % 64 == 0 && clock_now() > deadline)
            return false;
        if (c->tried[c->depth] == l->value_count) {
            c->tried[c->depth] = 0;
            c->ended = c->depth == c->first;
            c->depth -= !c->ended;
            continue;
        }
        size_t nth = c->rotation[c->depth] + c->tried[c->depth]++;
        if (!try_value(w, l, nth < l->value_count ? nth : nth - l->value_count, c->config))
            continue;
        if (c->depth + 1 == c->end)
            return true;
        c->depth++;
    }
    return false;
}

/* The group of levels that starts at `first`. */
static cursor group_at(const walk *w, size_t first) {
    cursor c = {.first = first, .end = first + 1, .depth = first};
    while (c.end < w->level_count && !w->levels[c.end].starts_group)
        c.end++;
    return c;
}

/* Knuth's estimate: the mean, over random descents, of the product of the valid choices. */
static double estimate_group(walk *w, cursor c, double *combinations_tested) {
    enum { DESCENTS = 2000 };
    rng random = {1};
    double total = 0, tested = 0, deadline = clock_now() + 0.03;
    int descents = 0;
    for (; descents < DESCENTS && (descents == 0 || clock_now() < deadline); descents++) {
        double product = 1;
        for (const level *l = w->levels + c.first; product > 0 && l < w->levels + c.end; l++) {
            size_t valid = 0, chosen = 0;
            for (size_t nth = 0; nth < l->value_count && (nth % 64 || clock_now() < deadline + 1);
                 nth++)
                if (try_value(w, l, nth, c.config) && rng_below(&random, ++valid) == 0)
                    chosen = nth;
            bind(w, l->parameter, l->first_value + chosen);
            tested += product * (double)l->value_count;
            product *= (double)valid;
        }
        total += product;
    }
    *combinations_tested = tested / descents;
    return total / descents;
}

static double group_shortfall(const walk *w, const cursor *c) {
    double sum = 0;
    for (const level *l = w->levels + c->first; l < w->levels + c->end; l++)
        for (size_t i = 0; i < l->checks.count; i++)
            sum += expr_shortfall(l->checks.items[i], w->problem.slots);
    return sum;
}

/* From a random start, changes one parameter at a time, and keeps what takes it no further from
 * meeting the constraints. That finds a corner such as "the sum is nearly the largest". */
static bool climb(walk *w, cursor *c, rng *random, double deadline) {
    enum { STEPS_A_PARAMETER = 400 };
    size_t count = c->end - c->first;
    for (const level *l = w->levels + c->first; l < w->levels + c->end; l++)
        try_value(w, l, rng_below(random, l->value_count), c->config);
    double least = group_shortfall(w, c);
    for (size_t i = 1;
         least > 0 && i < STEPS_A_PARAMETER * count && (i % 64 || clock_now() < deadline); i++) {
        const level *l = &w->levels[c->first + rng_below(random, count)];
        size_t choice = l->first_value + rng_below(random, l->value_count);
        bind(w, l->parameter, choice);
        double now = group_shortfall(w, c);
        if (now <= least) {
            least = now;
            c->config[l->parameter] = (value_index)choice;
        }
        bind(w, l->parameter, c->config[l->parameter]);
    }
    return least == 0;
}

/* For a group whose valid choices are too rare to estimate: how many a short search finds. */
static double count_by_climbing(walk *w, cursor c) {
    double deadline = clock_now() + 0.2;
    rng random = {1};
    map seen = {0};
    while (clock_now() < deadline)
        if (climb(w, &c, &random, deadline))
            map_put(&seen, hash_bytes(0, c.config, sizeof c.config), w);
    double count = (double)seen.count;
    map_free(&seen);
    return count;
}

walk_count walk_count_all(walk *w, double seconds) {
    const double quick = 1e5, most_tests_a_second = 1e8;
    walk_count result = {.configurations = !w->impossible, .combinations = 1, .exact = true};
    double deadline = clock_now() + seconds;
    bool empty = w->impossible;
    for (size_t first = 0; first < w->level_count;) {
        cursor c = group_at(w, first);
        double combinations = 1, tests = 0, found = 0;
        for (; first < c.end; first++)
            combinations *= (double)w->levels[first].value_count;
        double estimate = combinations > quick ? estimate_group(w, c, &tests) : 0;
        double group_deadline = fmax(deadline, clock_now() + 0.02);
        for (size_t n = 1;
             tests < most_tests_a_second * seconds && cursor_next(w, &c, group_deadline); n++) {
            found++;
            if (n % 64 == 0 && clock_now() > group_deadline)
                break;
        }
        if (!c.ended && combinations <= quick)
            estimate = estimate_group(w, c, &tests);
        if (!c.ended && found == 0 && estimate < 1)
            estimate = count_by_climbing(w, c);
        empty |= c.ended && found == 0;
        result.exact &= c.ended;
        result.configurations *= c.ended ? found : round(fmax(found, estimate));
        result.combinations *= combinations;
    }
    result.exact |= empty;
    return result;
}

void walk_rewind(walk *w) {
    w->listing = (cursor){.end = w->level_count, .ended = w->impossible};
}

bool walk_ended(const walk *w) {
    return w->listing.ended;
}

bool walk_next(walk *w, double deadline, value_index *config) {
    cursor *c = &w->listing;
    if (w->level_count == 0) { /* one configuration, with nothing in it */
        bool first = !c->ended;
        c->ended = true;
        return first;
    }
    for (size_t i = 0; i < c->depth; i++) /* counting and sampling bind other values */
        bind(w, w->levels[i].parameter, c->config[w->levels[i].parameter]);
    if (!cursor_next(w, c, deadline))
        return false;
    memcpy(config, c->config, w->level_count * sizeof *config);
    return true;
}

static bool sample_group(walk *w, cursor *c, rng *random) {
    enum { REJECTIONS = 2000, RESTARTS = 50 };
    double deadline = clock_now() + 1;
    for (int attempt = 0; attempt < REJECTIONS && (attempt % 16 || clock_now() < deadline);
         attempt++) {
        const level *l = w->levels + c->first, *end = w->levels + c->end;
        while (l < end && try_value(w, l, rng_below(random, l->value_count), c->config))
            l++;
        if (l == end)
            return true;
    }
    /* Too rare to hit by chance: climb, and then backtrack from random starting points. */
    if (climb(w, c, random, deadline - 0.5))
        return true;
    for (int attempt = 0; attempt < RESTARTS && !c->ended && clock_now() < deadline; attempt++) {
        *c = group_at(w, c->first);
        for (size_t i = c->first; i < c->end; i++)
            c->rotation[i] = rng_below(random, w->levels[i].value_count);
        if (cursor_next(w, c, clock_now() + 1.0 / RESTARTS))
            return true;
    }
    return false;
}

bool walk_sample(walk *w, rng *random, value_index *config) {
    for (size_t first = 0; !w->impossible && first < w->level_count;) {
        cursor c = group_at(w, first);
        if (!sample_group(w, &c, random))
            return false;
        for (; first < c.end; first++)
            config[w->levels[first].parameter] = c.config[w->levels[first].parameter];
    }
    return !w->impossible;
}

double walk_share_removed(walk *w, size_t index) {
    enum { SAMPLES = 20000 };
    const expr_list *constraints = &w->problem.space->constraints;
    uint64_t mask = parameters_of(constraints->items[index]);
    double combinations = 1, deadline = clock_now() + 2.0 / (double)constraints->count;
    for (const level *l = w->levels; l < w->levels + w->level_count; l++)
        combinations *= mask >> l->parameter & 1 ? (double)l->value_count : 1;
    rng random = {1};
    size_t total = (size_t)fmin(combinations, SAMPLES), tested = 0, removed = 0;
    for (; tested < total && (tested == 0 || clock_now() < deadline); tested++) {
        size_t digits = tested;
        for (const level *l = w->levels; l < w->levels + w->level_count; l++) {
            if (!(mask >> l->parameter & 1))
                continue;
            size_t nth = combinations > SAMPLES ? rng_next(&random) : digits;
            bind(w, l->parameter, l->first_value + nth % l->value_count);
            digits /= l->value_count;
        }
        removed += !holds(w, constraints->items[index]);
    }
    return (double)removed / (double)tested;
}

void walk_explain_empty(walk *w, kerf_error *err) {
    const space *s = w->problem.space;
    walk_count count = walk_count_all(w, 1);
    error_set(
        err, KERF_BAD_INPUT, "%s: %s", s->origin,
        count.exact && count.configurations == 0
            ? "no configuration meets the constraints"
            : "a short search found no valid configuration, though a few may exist; give one as the \"default\", or narrow the parameters' values");
    const expr *worst = NULL;
    double most = -1;
    for (size_t i = 0; i < s->constraints.count; i++) {
        double share = walk_share_removed(w, i);
        if (share > most)
            most = share, worst = s->constraints.items[i];
    }
    if (worst)
        error_append(err, "; \"%.400s\" removes the most (%.4g%% of all combinations)",
                     worst->source, 100 * most);
}
