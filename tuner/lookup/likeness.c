#include "tuner/lookup/likeness.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

void size_read_object(const named_values *names, const cJSON *size, double out[MAX_SIZES]) {
    for (size_t i = 0; i < names->count; i++) {
        double length = cJSON_GetNumberValue(json_get(size, names->items[i].name));
        out[i] = length >= 1 ? length : NAN;
    }
}

bool size_read_json(const space *s, const char *json, double out[MAX_SIZES], kerf_error *err) {
    cJSON *root = json_parse(json, strlen(json), err);
    if (!root && err->code == KERF_NO_MEMORY)
        return false;
    size_read_object(&s->sizes, root, out);
    cJSON_Delete(root);
    return true;
}

double size_distance(const problem *p, const double *sizes) {
    double ratio = 1;
    for (size_t i = 0; i < p->space->sizes.count; i++) {
        double own = (double)problem_size(p, i);
        ratio *= own > sizes[i] ? own / sizes[i] : sizes[i] / own;
    }
    return isnan(ratio) ? INFINITY : log2(ratio);
}

static bool read_length(const cJSON *item, int64_t *out) {
    double length = cJSON_GetNumberValue(item);
    bool valid = length >= 1 && length < 0x1p63;
    *out = valid ? (int64_t)length : 0;
    return valid;
}

bool size_range_read_object(const named_values *names, const cJSON *range, size_range *out) {
    bool valid = true;
    *out = (size_range){0};
    for (size_t i = 0; i < names->count; i++) {
        const cJSON *ends = json_get(range, names->items[i].name);
        valid &= read_length(cJSON_GetArrayItem(ends, 0), &out->least[i]) &&
                 read_length(cJSON_GetArrayItem(ends, 1), &out->greatest[i]);
    }
    return valid;
}

bool size_range_read_json(const space *s, const char *json, size_range *out, bool *valid,
                          kerf_error *err) {
    cJSON *root = json_parse(json, strlen(json), err);
    if (!root && err->code == KERF_NO_MEMORY)
        return false;
    *valid = size_range_read_object(&s->sizes, root, out);
    cJSON_Delete(root);
    return true;
}

bool size_range_holds(const size_range *range, const problem *p) {
    for (size_t i = 0; range && i < p->space->sizes.count; i++)
        if (problem_size(p, i) < range->least[i] || problem_size(p, i) > range->greatest[i])
            return false;
    return range != NULL;
}

bool device_may_stand_in(const device_model *wanted, const device_model *other) {
    return wanted->compute_units <= 0 || other->is_cpu == wanted->is_cpu;
}

static double common_start(const char *a, const char *b) {
    size_t length = 0;
    while (a[length] && tolower((unsigned char)a[length]) == tolower((unsigned char)b[length]))
        length++;
    return (double)length;
}

enum { MERITS = 4 };

static void rate(const device_model *wanted, const device_model *other, double merits[MERITS]) {
    bool present = wanted->compute_units > 0;
    merits[0] = other->is_cpu == wanted->is_cpu;
    merits[1] = present && strcmp(other->arch, wanted->arch) == 0;
    merits[2] = common_start(wanted->name, other->name);
    merits[3] = present ? -fabs((double)other->compute_units - (double)wanted->compute_units) : 0;
}

bool device_is_closer(const device_model *wanted, const device_model *a, const device_model *b) {
    double first[MERITS], second[MERITS];
    rate(wanted, a, first);
    rate(wanted, b, second);
    for (size_t i = 0; i < MERITS; i++)
        if (first[i] != second[i])
            return first[i] > second[i];
    int order = strcmp(a->name, b->name);
    order = order ? order : strcmp(a->arch, b->arch);
    return order ? order < 0 : a->compute_units > b->compute_units;
}
