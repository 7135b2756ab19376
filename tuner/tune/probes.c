#include "tuner/tune/probes.h"

#include "tuner/plan/recipe.h"
#include "tuner/tune/test_case.h"

#include <math.h>
#include <string.h>

typedef struct pattern {
    int64_t line, plane[2], more[MAX_SIZES]; /* the lengths for one, two, and more axes */
    int64_t below;    /* how far below the tuned length to go instead, where that is shorter */
    int64_t fallback; /* the length to take where the tuned one is tiny */
} pattern;

static const pattern PATTERNS[] = {
    {1031, {263, 67}, {37, 19, 11, 7, 5, 3, 3, 3}, 3, 3},   /* whole tiles and a short tail */
    {16383, {127, 255}, {15, 31, 7, 15, 3, 3, 3, 3}, 1, 7}, /* a tail that is nearly a tile */
    {4102, {66, 130}, {18, 10, 34, 6, 2, 2, 2, 2}, 2, 2},   /* even, but no whole vector */
    {3000, {200, 72}, {24, 40, 12, 8, 4, 4, 4, 4}, 4, 4},   /* whole vectors, but no whole tile */
    {5, {5, 3}, {5, 3, 7, 2, 3, 2, 3, 2}, 1, 5}};           /* less than a block */
enum { PATTERN_COUNT = COUNT_OF(PATTERNS), HALF = PATTERN_COUNT, FIRST_AT_ONE };

static bool can_run(problem *p, const value_index *config) {
    kerf_error ignored;
    return problem_finish(p, &ignored) && recipe_is_possible(p, config, &ignored);
}

static bool try_length(problem *p, const value_index *config, size_t axis, int64_t length) {
    value before = p->slots[SLOT_SIZES + axis];
    p->slots[SLOT_SIZES + axis] = value_int(length);
    if (can_run(p, config))
        return true;
    p->slots[SLOT_SIZES + axis] = before;
    return false;
}

/* An odd multiple keeps the length as ragged as its unit allows. */
static int64_t odd_multiple_near(int64_t wanted, int64_t unit) {
    return unit == 1 ? wanted : (wanted / unit | 1) * unit;
}

/* Constraints mostly ask for a multiple of something that the present length is a multiple of. */
static void move_axis(problem *p, const value_index *config, size_t axis, int64_t wanted) {
    const int64_t own = problem_size(p, axis), most_divisor = 4096;
    if (wanted == own)
        return;
    for (int64_t unit = 1; unit <= own; unit = unit < most_divisor ? unit + 1 : 2 * unit) {
        int64_t length = odd_multiple_near(wanted, unit);
        bool is_on_wanted_side = length != own && (length < own) == (wanted < own);
        if ((own % unit == 0) && is_on_wanted_side && try_length(p, config, axis, length))
            return;
    }
    if (wanted > own)
        try_length(p, config, axis, 2 * own);
}

/* For axes that must stay equal, or in proportion. */
static void move_together(problem *p, const value_index *config, double ratio) {
    problem moved = *p;
    for (size_t i = 0; i < p->space->sizes.count; i++)
        moved.slots[SLOT_SIZES + i] = value_int((int64_t)ceil(ratio * (double)problem_size(p, i)));
    if (can_run(&moved, config))
        *p = moved;
}

/* Shorter axes go first, so that no limit on the whole is met on the way. */
static bool move(const problem *from, const value_index *config, const int64_t *wanted,
                 problem *out) {
    size_t axes = from->space->sizes.count;
    *out = *from;
    memset(out->pins, 0xFF, sizeof out->pins);
    for (int longer = 0; longer < 2; longer++)
        for (size_t i = 0; i < axes; i++)
            if ((wanted[i] > problem_size(from, i)) == longer)
                move_axis(out, config, i, wanted[i]);
    if (axes > 1 && same_sizes(from, out))
        move_together(out, config, (double)wanted[0] / (double)problem_size(from, 0));
    return !same_sizes(from, out) && can_run(out, config);
}

/* Never much above the tuned length, since what an element costs is unknown. */
static void apply_pattern(const problem *tuned, const pattern *how, int64_t *lengths) {
    size_t axes = tuned->space->sizes.count;
    for (size_t i = 0; i < axes; i++) {
        int64_t own = problem_size(tuned, i);
        lengths[i] = axes > 2 ? how->more[i] : how->plane[i];
        if (axes == 1)
            lengths[i] = how->line;
        if (lengths[i] >= own)
            lengths[i] = own >= 8 ? own - how->below : how->fallback;
    }
}

size_t probe_small_count(const space *s) {
    return s->sizes.count ? FIRST_AT_ONE + s->sizes.count : 0;
}

bool probe_small(const problem *tuned, const value_index *config, size_t index, problem *out) {
    const int64_t longest_half[] = {0, 1 << 16, 512, 64};
    size_t axes = tuned->space->sizes.count;
    int64_t lengths[MAX_SIZES] = {0};
    apply_pattern(tuned, &PATTERNS[index < PATTERN_COUNT ? index : 0], lengths);
    if (index >= FIRST_AT_ONE)
        lengths[index - FIRST_AT_ONE] = 1;
    for (size_t i = 0; index == HALF && i < axes; i++) { /* it keeps the tuned size's factors */
        lengths[i] = problem_size(tuned, i);
        do
            lengths[i] /= lengths[i] % 2 ? 1 : 2;
        while (lengths[i] % 2 == 0 && lengths[i] > longest_half[axes > 3 ? 3 : axes]);
    }
    return move(tuned, config, lengths, out);
}

double probe_bytes(const problem *p) {
    double total = 0;
    for (const buffer *b = p->space->buffers; b < p->space->buffers + p->space->buffer_count; b++) {
        size_t bytes = 0;
        kerf_error ignored;
        if (buffer_is_external(b) && !problem_buffer_bytes(p, b, &bytes, &ignored))
            return INFINITY;
        total += (double)bytes;
    }
    return total;
}

/* By its buffers or by its lengths, whichever is more: a count of passes shows in no buffer. */
static double volume_ratio(const problem *p, const problem *base) {
    double ratio = 1;
    for (size_t i = 0; i < p->space->sizes.count; i++)
        ratio *= (double)problem_size(p, i) / (double)problem_size(base, i);
    return fmax(ratio, probe_bytes(p) / probe_bytes(base));
}

static bool launches_several_blocks(const problem *p, const value_index *config) {
    kerf_error ignored;
    recipe r;
    bool has_outline = recipe_outline(p, config, &r, &ignored), found = false;
    for (size_t i = 0; has_outline && i < r.schedules->count; i++) {
        const operation *own = &r.schedules->operations[i];
        const uint64_t *grid = own->launch.grid;
        found |= own->kind == STEP_LAUNCH && (grid[0] > 1 || grid[1] > 1 || grid[2] > 1);
    }
    recipe_free(&r);
    return found;
}

/* A race between blocks needs two of them. */
static void grow_to_several_blocks(problem *p, const value_index *config) {
    const int most_growth = 64;
    problem grown = *p;
    for (int growth = 2; !launches_several_blocks(&grown, config); growth *= 2)
        if (growth > most_growth || !probe_larger(p, config, growth, &grown))
            return;
    *p = grown;
}

bool probe_for_checker(const problem *tuned, const value_index *config, problem *out) {
    /* Any axis may be one that a loop goes over in tiles, and a race may need two of those. */
    static const pattern simulated = {1031, {67, 33}, {19, 18, 35, 3, 3, 3, 3, 3}, 3, 3};
    static const pattern on_device = {4103, {263, 131}, {67, 69, 131, 19, 3, 3, 3, 3}, 3, 3};
    bool simulates = BACKEND_TRAITS[tuned->device.backend].checker_simulates;
    int64_t lengths[MAX_SIZES] = {0};
    apply_pattern(tuned, simulates ? &simulated : &on_device, lengths);
    if (!move(tuned, config, lengths, out))
        return false;
    if (launches_several_blocks(tuned, config))
        grow_to_several_blocks(out, config);
    return true;
}

int64_t probe_longest_in_suites(const space *s, size_t axis) {
    double longest = 0;
    for (const suite *own = s->suites; own < s->suites + s->suite_count; own++)
        for (const suite_entry *entry = own->entries; entry < own->entries + own->count; entry++) {
            int at = named_values_find(&entry->settings, s->sizes.items[axis].name);
            if (at >= 0)
                longest = fmax(longest, value_number(entry->settings.items[at].value));
        }
    return (int64_t)longest;
}

static bool stretch(const problem *tuned, const value_index *config, size_t axis, int64_t length,
                    int64_t most_of_others, problem *out) {
    int64_t lengths[MAX_SIZES] = {0};
    for (size_t i = 0; i < tuned->space->sizes.count; i++)
        lengths[i] =
            problem_size(tuned, i) < most_of_others ? problem_size(tuned, i) : most_of_others;
    lengths[axis] = length;
    return move(tuned, config, lengths, out) && problem_size(out, axis) > problem_size(tuned, axis);
}

bool probe_long_axis(const problem *tuned, const value_index *config, size_t axis, int64_t length,
                     double growth, problem *out) {
    const int64_t past_16_bits = 1 << 16, own = problem_size(tuned, axis), others[] = {35, 3};
    length = length > past_16_bits ? length : past_16_bits;
    for (; length > 2 * own; length /= 2)
        for (size_t i = 0; i < COUNT_OF(others); i++)
            if (stretch(tuned, config, axis, length + 3, others[i], out) &&
                volume_ratio(out, tuned) <= growth)
                return true;
    /* One a little longer is worth its time, whatever that is. */
    length = growth > 2 || tuned->space->sizes.count > 1 ? 2 * own : own + own / 8;
    return stretch(tuned, config, axis, length + 3, others[0], out);
}

bool probe_larger(const problem *from, const value_index *config, double growth, problem *out) {
    size_t axes = from->space->sizes.count;
    double factor = pow(growth, 1.0 / (double)axes);
    for (int attempt = 0; attempt < 4 && factor > 1.02; attempt++) {
        int64_t lengths[MAX_SIZES] = {0};
        for (size_t i = 0; i < axes; i++)
            lengths[i] = (int64_t)fmin(factor * (double)problem_size(from, i), 0x1p40) | 1;
        double ratio = move(from, config, lengths, out) ? volume_ratio(out, from) : INFINITY;
        if (ratio > 1 && ratio <= 1.1 * growth)
            return true;
        factor = sqrt(factor);
    }
    return false;
}
