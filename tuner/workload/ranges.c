/* From a range of sizes to the few at which it is searched. */
#include "tuner/lookup/size_rule.h"
#include "tuner/tune/probes.h"
#include "tuner/workload/workload.h"

#include <math.h>

static void set_lengths(problem *p, const int64_t *lengths) {
    for (size_t axis = 0; axis < p->space->sizes.count; axis++)
        p->slots[SLOT_SIZES + axis] = value_int(lengths[axis]);
}

bool range_read(const kerf_size ends[2], const device_info *device, problem p, size_range *out,
                kerf_error *err) {
    const named_values *sizes = &p.space->sizes;
    if (sizes->count == 0)
        return fail_input(err, "`range`: %s has no sizes", p.space->name);
    for (size_t axis = 0; axis < MAX_SIZES; axis++) {
        int64_t least = out->least[axis] = ends[0].lengths[axis];
        int64_t greatest = out->greatest[axis] = ends[1].lengths[axis];
        if (axis < sizes->count ? least < 1 || greatest < 1 : least || greatest)
            return fail_input(err, "`range`: each end needs %zu length%s above 0, for %s",
                              sizes->count, plural(sizes->count), p.space->name);
        if (least > greatest)
            return fail_input(err, "`range` is reversed: %s runs from %lld down to %lld",
                              sizes->items[axis].name, (long long)least, (long long)greatest);
    }
    kerf_error ignored;
    set_lengths(&p, out->greatest);
    problem_finish(&p, &ignored); /* an end itself need not meet what the space requires */
    bool is_too_large =
        !check_fit(device, &p, err) && (err->code == KERF_NO_MEMORY || isinf(probe_bytes(&p)));
    return !is_too_large || fail_at(err, "`range` reaches beyond the device");
}

bool range_is_usual(const space *s, size_range *out) {
    enum { SMALLEST_IMAGE = 64 };
    *out = (size_range){0};
    for (size_t axis = 0; axis < s->sizes.count; axis++)
        out->least[axis] = SMALLEST_IMAGE;
    return s->work_pixels && s->objective == KERF_KERNEL_TIME;
}

/* `multiple` 1 stands for odd. */
static bool try_lengths(const size_range *range, const double places[2], int64_t multiple,
                        problem *p) {
    int64_t lengths[MAX_SIZES];
    for (size_t axis = 0; axis < p->space->sizes.count; axis++) {
        int64_t least = range->least[axis], greatest = range->greatest[axis];
        double place = places[axis > 0];
        int64_t length = llround((double)least * pow((double)greatest / (double)least, place));
        int64_t shaped = multiple == 1 ? length | 1 : (length + multiple / 2) / multiple * multiple;
        lengths[axis] = shaped >= least && shaped <= greatest ? shaped : length;
    }
    kerf_error ignored;
    set_lengths(p, lengths);
    return problem_finish(p, &ignored);
}

bool range_pick_size(const size_range *range, size_t index, problem *p) {
    /* In doublings from the least, on the first axis and on the others. The first size is searched
     * from nothing, and guides the rest: it is large enough to fill a device, and small enough to
     * be quick. The last is small, since the survey checks configurations at it. */
    static const double places[MAX_RULE_CHOICES][2] = {{0.8, 0.8},   {0.9, 0.9},   {0.6, 0.6},
                                                       {0.95, 0.45}, {0.97, 0.97}, {0.35, 0.8},
                                                       {0.7, 0.2},   {0.2, 0.2}};
    enum { WIDEST_MULTIPLE = 4096 };
    bool is_odd = index % 2;
    for (int64_t multiple = is_odd ? 1 : 32; multiple <= (is_odd ? 1 : WIDEST_MULTIPLE);
         multiple *= 2)
        if (try_lengths(range, places[index], multiple, p))
            return true;
    return false;
}
