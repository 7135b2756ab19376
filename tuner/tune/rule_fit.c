#include "tuner/tune/rule_fit.h"

#include <math.h>

enum { LEAST_SIZES_A_LEAF = 3, WIDEST_ALIGNMENT = 64 };

double rule_regret(const surveyed_size *at, size_t choice_count, size_t choice) {
    const double timer_step_ms = 0.0002;
    double least = INFINITY, own = at->time_ms[choice];
    for (size_t i = 0; i < choice_count; i++)
        least = fmin(least, at->time_ms[i]);
    if (isnan(own))
        return isfinite(least) ? 1 : 0;
    return fmin(fmax(own - least - timer_step_ms, 0) / least, 1);
}

/* A user minds the worst size more than the mean: 10% counts twice, and 20% three times. */
static double loss_of(double regret) {
    const double counts_twice = 0.1;
    return regret * (1 + regret / counts_twice);
}

double rule_saving(const fit_input *given, const bool *is_chosen, size_t choice) {
    double saving = 0;
    for (const surveyed_size *at = given->sizes; at < given->sizes + given->count; at++) {
        double before = 1;
        for (size_t i = 0; i < given->choice_count; i++)
            before = is_chosen[i] ? fmin(before, rule_regret(at, given->choice_count, i)) : before;
        saving += fmax(loss_of(before) - loss_of(rule_regret(at, given->choice_count, choice)), 0);
    }
    return saving;
}

typedef struct fitter {
    const fit_input *given;
    double losses[MAX_SURVEYED_SIZES][MAX_RULE_CHOICES];
    double least_saving; /* of a test */
    size_rule *rule;
} fitter;

typedef struct subset {
    size_t count;
    unsigned short members[MAX_SURVEYED_SIZES];
} subset;

static double best_choice(const fitter *f, const subset *of, size_t *choice) {
    double least = INFINITY;
    for (size_t c = 0; c < f->given->choice_count; c++) {
        double loss = 0;
        for (size_t i = 0; i < of->count; i++)
            loss += f->losses[of->members[i]][c];
        *choice = loss < least ? c : *choice;
        least = fmin(least, loss);
    }
    return least;
}

static void divide(const fitter *f, const subset *whole, const rule_node *test, subset sides[2]) {
    sides[0].count = sides[1].count = 0;
    for (size_t i = 0; i < whole->count; i++) {
        const int64_t *lengths = f->given->sizes[whole->members[i]].lengths;
        subset *side = &sides[!rule_node_says_yes(test, lengths, f->given->axes)];
        side->members[side->count++] = whole->members[i];
    }
}

typedef struct best_test {
    rule_node node;
    double loss;
} best_test;

static void try_test(const fitter *f, const subset *whole, rule_node test, best_test *best) {
    subset sides[2];
    size_t unused = 0;
    divide(f, whole, &test, sides);
    if (sides[0].count < LEAST_SIZES_A_LEAF || sides[1].count < LEAST_SIZES_A_LEAF)
        return;
    double loss = best_choice(f, &sides[0], &unused) + best_choice(f, &sides[1], &unused);
    if (loss < best->loss - 1e-9)
        *best = (best_test){test, loss};
}

/* Of `axis`; of them all for the one past the last. */
static double measure_of(const fitter *f, size_t member, size_t axis) {
    double product = 1;
    for (size_t i = 0; i < f->given->axes; i++)
        product *=
            axis == i || axis == f->given->axes ? (double)f->given->sizes[member].lengths[i] : 1;
    return product;
}

/* Each bound lies halfway, in doublings, between a size and the next smaller. */
static void try_bounds(const fitter *f, const subset *whole, size_t axis, best_test *best) {
    double measures[MAX_SURVEYED_SIZES];
    for (size_t i = 0; i < whole->count; i++)
        measures[i] = measure_of(f, whole->members[i], axis);
    for (size_t i = 0; i < whole->count; i++) {
        double below = 0;
        for (size_t j = 0; j < whole->count; j++)
            below = measures[j] < measures[i] && measures[j] > below ? measures[j] : below;
        bool is_product = axis == f->given->axes;
        rule_node test = {.test = is_product ? RULE_PRODUCT_BELOW : RULE_LENGTH_BELOW,
                          .axis = is_product ? 0 : (int)axis,
                          .number = (int64_t)fmin(ceil(sqrt(below * measures[i])), 0x1p62)};
        try_test(f, whole, test, best);
    }
}

/* Where several tests do equally well, the first is the likeliest to hold at other sizes. */
static best_test find_test(const fitter *f, const subset *whole, double loss_to_beat) {
    best_test best = {.loss = loss_to_beat};
    size_t axes = f->given->axes;
    for (size_t axis = 0; axis < axes; axis++)
        for (int64_t multiple = 2; multiple <= WIDEST_ALIGNMENT; multiple *= 2)
            try_test(f, whole, (rule_node){RULE_LENGTH_IS_MULTIPLE, (int)axis, multiple, 0, 0},
                     &best);
    if (axes > 1)
        try_bounds(f, whole, axes, &best);
    for (size_t axis = 0; axis < axes; axis++)
        try_bounds(f, whole, axis, &best);
    return best;
}

static int grow(fitter *f, const subset *whole, int depth) {
    int index = (int)f->rule->node_count++;
    size_t choice = 0;
    double loss = best_choice(f, whole, &choice);
    rule_node node = {0};
    if (depth < MAX_RULE_DEPTH)
        node = find_test(f, whole, loss - f->least_saving).node;
    if (node.test == RULE_LEAF) {
        node.number = (int64_t)choice;
    } else {
        subset sides[2];
        divide(f, whole, &node, sides);
        node.yes = grow(f, &sides[0], depth + 1);
        node.no = grow(f, &sides[1], depth + 1);
    }
    f->rule->nodes[index] = node;
    return index;
}

static void fit(fitter *f, const subset *sizes) {
    f->rule->node_count = 0;
    grow(f, sizes, 0);
}

/* What such rules lose at sizes that they were not fitted to. */
static double cross_validate(fitter *f) {
    enum { PARTS = 5 };
    double loss = 0;
    for (size_t part = 0; part < PARTS; part++) {
        subset others = {0};
        for (size_t i = 0; i < f->given->count; i++)
            if (i % PARTS != part)
                others.members[others.count++] = (unsigned short)i;
        fit(f, &others);
        for (size_t i = part; i < f->given->count; i += PARTS)
            loss += f->losses[i][rule_choose(f->rule, f->given->sizes[i].lengths, f->given->axes)];
    }
    return loss;
}

/* Where times are noisy, as on a CPU, chance alone lets many tests save something. */
static void choose_least_saving(fitter *f) {
    enum { POWERS = 6, FACTOR = 3 };
    double least_loss = INFINITY, chosen = RULE_LEAST_SAVING;
    for (int power = 0; power < POWERS; power++) {
        f->least_saving = RULE_LEAST_SAVING * pow(FACTOR, power);
        double loss = cross_validate(f);
        if (loss <= least_loss)
            chosen = f->least_saving;
        least_loss = fmin(least_loss, loss);
    }
    f->least_saving = chosen;
}

void rule_fit(const fit_input *given, rule_care care, size_rule *out) {
    fitter f = {.given = given, .least_saving = RULE_LEAST_SAVING, .rule = out};
    subset all = {.count = given->count};
    for (size_t i = 0; i < given->count; i++) {
        all.members[i] = (unsigned short)i;
        for (size_t c = 0; c < given->choice_count; c++)
            f.losses[i][c] = loss_of(rule_regret(&given->sizes[i], given->choice_count, c));
    }
    if (care == RULE_CROSS_VALIDATED)
        choose_least_saving(&f);
    fit(&f, &all);
}
