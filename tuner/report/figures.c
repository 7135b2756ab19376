#include "tuner/report/figures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HISTOGRAM_BINS = 40, MAX_STEPS = 100, MAX_AXIS_CELLS = 16, PAUSE_S = 120 };

void write_figure(text *out, double number) {
    text_printf(out, isfinite(number) ? "%.5g" : "null", number);
}

/* Zeroed, and kept as long as the survey. NULL, with out->failed set, when memory runs out. */
static void *scratch_array(text *out, survey *s, size_t count, size_t item_bytes) {
    void *items = arena_array(&s->memory, count, item_bytes);
    out->failed |= !items;
    return items;
}

static int compare_numbers(double a, double b) {
    return (a > b) - (a < b);
}

/* ---- Best so far ---- */

static int by_date(const void *a, const void *b) {
    return compare_numbers(((const survey_point *)a)->tried_at,
                           ((const survey_point *)b)->tried_at);
}

typedef struct step {
    double seconds, best_ms;
    size_t trial;
} step;

void write_progress(text *out, survey *s) {
    survey_point *points = scratch_array(out, s, s->point_count, sizeof *points);
    step *steps = scratch_array(out, s, s->ok_count, sizeof *steps);
    if (!points || !steps)
        return;
    memcpy(points, s->points, s->point_count * sizeof *points);
    qsort(points, s->point_count, sizeof *points, by_date);
    size_t count = 0;
    double seconds = 0;
    for (size_t i = 0; i < s->point_count; i++) {
        double gap = i ? points[i].tried_at - points[i - 1].tried_at : 0;
        seconds += gap < PAUSE_S ? gap : 0; /* a longer one lies between two runs */
        if (points[i].time_ms < (count ? steps[count - 1].best_ms : INFINITY))
            steps[count++] = (step){seconds, points[i].time_ms, i + 1};
    }
    if (count == 0 || seconds <= 0) {
        text_add(out, "null");
        return;
    }
    text_printf(out, "{\"seconds\":%.5g,\"steps\":[", seconds);
    size_t shown = count < MAX_STEPS ? count : MAX_STEPS;
    for (size_t i = 0; i < shown; i++) {
        const step *at = &steps[i ? i * (count - 1) / (shown - 1) : 0];
        text_printf(out, "%s[%.5g,%zu,%.5g]", i ? "," : "", at->seconds, at->trial, at->best_ms);
    }
    text_add(out, "]}");
}

/* ---- Spread ---- */

static int ascending(const void *a, const void *b) {
    return compare_numbers(*(const double *)a, *(const double *)b);
}

void write_histogram(text *out, survey *s) {
    size_t count = s->ok_count, counts[HISTOGRAM_BINS] = {0};
    if (count < 2) {
        text_add(out, "null");
        return;
    }
    double *times = scratch_array(out, s, count, sizeof *times);
    if (!times)
        return;
    for (size_t i = 0; i < count; i++)
        times[i] = s->points[i].time_ms;
    qsort(times, count, sizeof *times, ascending);
    size_t bins = (size_t)fmin(HISTOGRAM_BINS, fmax(8, 2 * sqrt((double)count)));
    double least = times[0], most = fmax(times[count - 1], least * 1.01);
    for (size_t i = 0; i < count; i++)
        counts[(size_t)fmin((double)bins - 1,
                            (double)bins * log(times[i] / least) / log(most / least))]++;
    text_printf(out, "{\"least\":%.5g,\"most\":%.5g,\"median\":%.5g,\"counts\":[", least, most,
                times[(count - 1) / 2] / 2 + times[count / 2] / 2);
    for (size_t i = 0; i < bins; i++)
        text_printf(out, "%s%zu", i ? "," : "", counts[i]);
    text_add(out, "]}");
}

/* ---- Grids of best times ---- */

typedef struct axis {
    size_t parameter, cell_count;
    size_t *cell_of_value;
} axis;

static int by_value(const void *left, const void *right) {
    const survey_value *a = *(survey_value *const *)left, *b = *(survey_value *const *)right;
    if (isnan(a->number) && isnan(b->number))
        return strcmp(a->label, b->label);
    if (isnan(a->number) || isnan(b->number))
        return isnan(a->number) ? 1 : -1;
    return compare_numbers(a->number, b->number);
}

/* Where a parameter has too many values, neighbours share a cell. */
static axis write_axis(text *out, survey *s, size_t parameter) {
    const survey_parameter *p = &s->parameters[parameter];
    size_t count = p->value_count, per_cell = (count + MAX_AXIS_CELLS - 1) / MAX_AXIS_CELLS;
    survey_value **sorted = scratch_array(out, s, count, sizeof *sorted);
    axis a = {parameter, 0, scratch_array(out, s, count, sizeof *a.cell_of_value)};
    if (!sorted || !a.cell_of_value)
        return a;
    memcpy(sorted, p->values, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_value);
    text_add(out, "{\"name\":");
    text_json_string(out, p->name);
    text_add(out, ",\"labels\":[");
    for (size_t first = 0; first < count; first += per_cell, a.cell_count++) {
        size_t last = (first + per_cell < count ? first + per_cell : count) - 1;
        for (size_t i = first; i <= last; i++)
            a.cell_of_value[sorted[i]->index] = a.cell_count;
        const char *label = sorted[first]->label;
        if (last > first)
            label = arena_printf(&s->memory, "%s–%s", label, sorted[last]->label);
        out->failed |= !label;
        text_add(out, first ? "," : "");
        text_json_string(out, label ? label : "");
    }
    text_printf(out, "],\"winner\":%zu}", a.cell_of_value[s->points[0].config[parameter]]);
    return a;
}

static void write_grid(text *out, survey *s, const size_t *parameters, size_t axis_count) {
    axis axes[2];
    size_t cell_count = 1;
    text_add(out, "{\"axes\":[");
    for (size_t i = 0; i < axis_count; i++) {
        text_add(out, i ? "," : "");
        axes[i] = write_axis(out, s, parameters[i]);
        cell_count *= axes[i].cell_count;
    }
    double *cells = scratch_array(out, s, cell_count, sizeof *cells);
    if (!cells || out->failed)
        return;
    for (const survey_point *point = s->points; point < s->points + s->point_count; point++) {
        size_t cell = 0, i = axis_count;
        for (; i > 0 && point->config[parameters[i - 1]] != NO_VALUE; i--)
            cell = cell * axes[i - 1].cell_count +
                   axes[i - 1].cell_of_value[point->config[parameters[i - 1]]];
        if (i == 0 && (cells[cell] <= 0 || point->time_ms < cells[cell]))
            cells[cell] = isnan(point->time_ms) ? -1 : point->time_ms;
    }
    text_add(out, "],\"cells\":[");
    for (size_t i = 0; i < cell_count; i++)
        text_printf(out, "%s%.4g", i ? "," : "", cells[i]);
    text_add(out, "]}");
}

void write_streams(text *out, survey *s) {
    static const char *const names[] = {"STREAMS", "BANDS"};
    size_t parameters[COUNT_OF(names)], found = 0;
    for (size_t name = 0; name == found && name < COUNT_OF(names); name++)
        for (size_t i = 0; found == name && i < s->parameter_count; i++)
            if (strcmp(s->parameters[i].name, names[name]) == 0)
                parameters[found++] = i;
    if (found > 0 && s->ok_count > 0)
        write_grid(out, s, parameters, found);
    else
        text_add(out, "null");
}

/* ---- Which parameters matter ---- */

typedef struct effect {
    size_t parameter;
    double share;
} effect;

/* Epsilon squared of a one-way analysis of variance: the share of the variance in log time that the
 * parameter explains, less what as many groups would explain by chance. */
static double explained_share(text *out, survey *s, size_t parameter, const double *logs) {
    struct group {
        double sum, count;
    } *groups = scratch_array(out, s, s->parameters[parameter].value_count, sizeof *groups);
    if (!groups)
        return 0;
    double count = 0, sum = 0, squares = 0, between = 0, group_count = 0;
    for (size_t i = 0; i < s->ok_count; i++) {
        value_index value = s->points[i].config[parameter];
        if (value == NO_VALUE)
            continue;
        group_count += groups[value].count++ == 0;
        groups[value].sum += logs[i];
        count++;
        sum += logs[i];
        squares += logs[i] * logs[i];
    }
    for (size_t i = 0; i < s->parameters[parameter].value_count; i++)
        between += groups[i].count > 0 ? groups[i].sum * groups[i].sum / groups[i].count : 0;
    between -= sum * sum / count;
    double total = squares - sum * sum / count;
    if (total <= 0 || count <= group_count) /* with one trial a value, chance explains as much */
        return 0;
    double chance = (total - between) / (count - group_count);
    return fmax(0, (between - (group_count - 1) * chance) / total);
}

static int by_share(const void *left, const void *right) {
    const effect *a = left, *b = right;
    int order = compare_numbers(b->share, a->share);
    return order ? order : compare_numbers((double)a->parameter, (double)b->parameter);
}

void write_effects(text *out, survey *s) {
    double *logs = scratch_array(out, s, s->ok_count, sizeof *logs);
    if (!logs)
        return;
    for (size_t i = 0; i < s->ok_count; i++)
        logs[i] = log(s->points[i].time_ms) - log(s->points[0].time_ms);
    effect effects[MAX_PARAMETERS];
    size_t count = 0;
    for (size_t i = 0; i < s->parameter_count && s->ok_count > 1; i++)
        if (s->parameters[i].value_count > 1)
            effects[count++] = (effect){i, explained_share(out, s, i, logs)};
    if (count == 0) {
        text_add(out, "null");
        return;
    }
    if (count == 1) /* nothing else varied */
        effects[0].share = 1;
    qsort(effects, count, sizeof *effects, by_share);
    text_add(out, "{\"shares\":[");
    for (size_t i = 0; i < count; i++) {
        text_add(out, i ? ",[" : "[");
        text_json_string(out, s->parameters[effects[i].parameter].name);
        text_printf(out, ",%.3f]", effects[i].share);
    }
    text_add(out, "],\"map\":");
    write_grid(out, s, (size_t[]){effects[0].parameter, effects[count > 1].parameter},
               count > 1 ? 2 : 1);
    text_add(out, "}");
}
