#include "tuner/measure/helpers.h"

#include "base/embedded.h"
#include "base/hash.h"
#include "base/must.h"

#include <math.h>
#include <stdlib.h>

/* The words of one check's result. Sums are spread out, so that atomics do not queue on one. */
enum { BEFORE, AFTER, BAD, NOT_NUMBERS, FAR_OFF, FIRST, EXCESS, UNWRITTEN, INFINITE };
enum { SUMS = 32, SUM_COUNT = 32, RESULT_WORDS = 64 };
/* The bits of a comparison's rules. */
enum {
    HAS_PADDING = 1,
    PADDING_IS_DUE = 2,
    SKIPS_INFINITIES = 4,
    HAS_SLACK = 8,
    NAN_IS_EQUAL = 16
};
enum { MAX_QUEUED = 64, PEAK_CHAINS = 8, PEAK_DEPTH = 32, MAX_ARGS = 13, TRAFFIC_SWEEPS = 4 };

typedef struct helper_args {
    void *values[MAX_ARGS];
    size_t bytes[MAX_ARGS], count;
} helper_args;

#define PASS(args, variable)                                                                       \
    ((args).values[(args).count] = (void *)&(variable),                                            \
     (args).bytes[(args).count++] = sizeof(variable))

static unsigned block_size(const device_model *device) {
    return device->is_cpu ? 1 : device->max_threads < 256 ? (unsigned)device->max_threads : 256;
}

static const char *kernel_name(int which) {
    static const char *const names[] = {"inspect", "scrub", "copy", "peak"};
    return which < TYPE_COUNT ? "compare" : names[which - TYPE_COUNT];
}

static void define_element(text *prologue, element_type whole) {
    static const char *const bits[] = {[1] = "u8", [2] = "u16", [4] = "u32", [8] = "u64"};
    element_type type = type_component(whole);
    write_define(prologue, "ELEMENT",
                 value_string(type <= TYPE_I64 ? TYPE_NAMES[type] : bits[type_bytes(type)]));
    write_define(prologue, "IS_FLOAT", value_int(type_is_float(type)));
    write_define(prologue, "IS_COMPLEX", value_int(type != whole));
    text_printf(prologue, "#define OF_%s\n", TYPE_NAMES[type]);
}

program helpers_program(arena *memory, const device_model *device, int which) {
#define NUMBER(name)                                                                               \
    { #name, name }
    static const struct {
        const char *name;
        int number;
    } numbers[] = {NUMBER(BEFORE),      NUMBER(AFTER),          NUMBER(BAD),
                   NUMBER(FIRST),       NUMBER(EXCESS),         NUMBER(UNWRITTEN),
                   NUMBER(SUMS),        NUMBER(SUM_COUNT),      NUMBER(GUARD_BYTES),
                   NUMBER(HAS_PADDING), NUMBER(PADDING_IS_DUE), NUMBER(SKIPS_INFINITIES),
                   NUMBER(HAS_SLACK),   NUMBER(NAN_IS_EQUAL),   NUMBER(FAR_OFF),
                   NUMBER(INFINITE),    NUMBER(NOT_NUMBERS),    NUMBER(PEAK_CHAINS),
                   NUMBER(PEAK_DEPTH)};
    text prologue = {0};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        write_define(&prologue, numbers[i].name, value_int(numbers[i].number));
    write_define(&prologue, "ON_CPU", value_int(device->is_cpu));
    write_define(&prologue, "HAS_F64", value_int(device->has_f64));
    write_define(&prologue, "SCRUB_WORDS",
                 value_int((device->max_shared < 28672 ? device->max_shared : 28672) / 4 - 64));
    text_printf(&prologue, "#define WITH_%s\n", kernel_name(which));
    if (which < TYPE_COUNT)
        define_element(&prologue, which);
    const embedded_file *file = must((void *)embedded_find("tuner/measure/helpers.cl"));
    return (program){
        .source_name = file->path,
        .source = file->data,
        .source_hash = hash_string(0, file->data),
        .prologue = must(text_finish(&prologue, memory)),
        .options = "",
        .kernels = must(arena_printf(memory, "%s\n", kernel_name(which))),
        .symbols = "",
        .blocks = must(arena_printf(
            memory, "%s\n", launch_shape(&(launch){.block = {block_size(device), 1, 1}}).string))};
}

static bool load(helpers *h, int which, kerf_error *err) {
    const backend *gpu = h->ctx->backend;
    size_t result_bytes = sizeof(uint32_t) * (MAX_QUEUED + 1) * RESULT_WORDS;
    if (!h->results && !gpu->allocate(h->ctx, result_bytes, &h->results, err))
        return false;
    if (h->kernels[which].handle)
        return true;
    arena memory = {0};
    program source = helpers_program(&memory, &h->ctx->device.model, which);
    binary code = {0};
    void *module;
    bool ok = program_load(h->ctx, &source, h->compiler, &code, &module, err) &&
              gpu->find_kernel(h->ctx, module, kernel_name(which), 0, &h->kernels[which], err);
    binary_free(&code);
    arena_free(&memory);
    return ok || fail_at(err, "kerf's own %s kernel", kernel_name(which));
}

static launch launch_for(const helpers *h, int which) {
    const device_model *device = &h->ctx->device.model;
    uint64_t threads = block_size(device);
    int64_t allowed = h->kernels[which].max_threads;
    return (launch){
        .grid = {8 * (uint64_t)device->compute_units, 1, 1},
        .block = {allowed > 0 && (uint64_t)allowed < threads ? (uint64_t)allowed : threads, 1, 1}};
}

/* llvmpipe silently ends a thread's loops after 65,535 turns, so on a CPU none gets that many of
 * the `items`. */
static bool run(helpers *h, void *queue, int which, helper_args *args, uint64_t items,
                kerf_error *err) {
    const uint64_t most_for_a_thread = 1 << 15;
    launch how = launch_for(h, which);
    if (h->ctx->device.model.is_cpu)
        how.grid[0] += items / most_for_a_thread;
    how.arg_count = args->count;
    how.args = args->values;
    how.arg_bytes = args->bytes;
    return h->ctx->backend->launch(h->ctx, queue, h->kernels[which].handle, &how, err);
}

/* Gives a check its place among the results. */
static bool reserve(helpers *h, int which, finding *out, uint32_t *place, kerf_error *err) {
    if (!load(h, which, err) || (h->queued_count == MAX_QUEUED && !helpers_collect(h, err)))
        return false;
    if (!h->queued)
        h->queued = must(calloc(MAX_QUEUED, sizeof *h->queued));
    if (h->queued_count == 0 &&
        !h->ctx->backend->fill(h->ctx, h->queue, h->results, 0, 4,
                               sizeof(uint32_t) * MAX_QUEUED * RESULT_WORDS, err))
        return false;
    *place = (uint32_t)h->queued_count * RESULT_WORDS;
    h->queued[h->queued_count++] = out;
    return true;
}

static bool run_inspect(helpers *h, void *queue, const guarded *memory, uint64_t summed,
                        uint32_t place, kerf_error *err) {
    uint64_t bytes = memory->bytes;
    helper_args args = {0};
    PASS(args, memory->block), PASS(args, bytes), PASS(args, summed), PASS(args, memory->poison);
    PASS(args, h->results), PASS(args, place);
    return run(h, queue, HELPER_INSPECT, &args, summed / 16, err);
}

bool helpers_inspect(helpers *h, const guarded *memory, bool with_checksum, finding *out,
                     kerf_error *err) {
    uint32_t place;
    return reserve(h, HELPER_INSPECT, out, &place, err) &&
           run_inspect(h, h->queue, memory, with_checksum ? memory->bytes : 0, place, err);
}

bool helpers_compare(helpers *h, const guarded *found, const guarded *expected, comparison how,
                     finding *out, kerf_error *err) {
    uint32_t place, rules = (how.padding != PADDING_NONE) * HAS_PADDING |
                            (how.padding == PADDING_DUE) * PADDING_IS_DUE |
                            how.skips_infinities * SKIPS_INFINITIES |
                            (how.slack != NULL) * HAS_SLACK | how.nan_is_equal * NAN_IS_EQUAL;
    void *slack = how.slack ? how.slack : expected->data;
    element_type type = how.layout.type, part = type_component(type);
    uint64_t parts = type == part ? 1 : 2, count = found->bytes / type_bytes(part),
             row_length = parts * how.layout.row_length, pitch = parts * how.layout.pitch,
             poison = (uint64_t)expected->poison << 32 | expected->poison;
    float single_abs = (float)how.abs, single_rel = (float)how.rel;
    helper_args args = {0};
    PASS(args, found->data), PASS(args, expected->data), PASS(args, slack), PASS(args, count);
    PASS(args, row_length), PASS(args, pitch);
    if (part == TYPE_F64 && h->ctx->device.model.has_f64)
        PASS(args, how.abs), PASS(args, how.rel);
    else
        PASS(args, single_abs), PASS(args, single_rel);
    PASS(args, poison), PASS(args, rules), PASS(args, h->results), PASS(args, place);
    return reserve(h, type, out, &place, err) && run(h, h->queue, type, &args, count, err);
}

static finding read_finding(const uint32_t *words) {
    finding f = {.wrote_before = words[BEFORE],
                 .wrote_after = words[AFTER],
                 .unwritten = words[UNWRITTEN],
                 .bad = words[BAD] ? words[BAD] : words[FIRST] != 0,
                 .not_numbers = words[NOT_NUMBERS],
                 .infinite = words[INFINITE],
                 .far_off = words[FAR_OFF],
                 .first_bad = (uint32_t)~words[FIRST],
                 .abs_needed = element_load(TYPE_F64, (uint32_t[]){0, words[EXCESS]})};
    for (size_t i = SUMS; i < SUMS + SUM_COUNT; i++)
        f.different += words[i];
    f.checksum = (uint32_t)f.different;
    return f;
}

bool helpers_collect(helpers *h, kerf_error *err) {
    const backend *gpu = h->ctx->backend;
    static uint32_t words[MAX_QUEUED][RESULT_WORDS];
    size_t count = h->queued_count;
    h->queued_count = 0;
    if ((count && !gpu->download(h->queue, words, h->results, 0, count * sizeof words[0], err)) ||
        !gpu->finish(h->queue, err))
        return false;
    for (size_t i = 0; i < count; i++)
        *h->queued[i] = read_finding(words[i]);
    return true;
}

bool helpers_chill(helpers *h, kerf_error *err) {
    const device_info *device = &h->ctx->device;
    if (device->model.is_cpu || device->cache_bytes == 0)
        return true;
    size_t bytes =
        (size_t)fmin(2 * (double)device->cache_bytes, (double)device->max_allocation / 2);
    if (!h->sweep.block && !guarded_create(h->ctx, h->queue, bytes, POISON_INTEGER, &h->sweep, err))
        return false;
    return load(h, HELPER_INSPECT, err) &&
           run_inspect(h, h->queue, &h->sweep, h->sweep.bytes, MAX_QUEUED * RESULT_WORDS, err);
}

bool helpers_disturb(helpers *h, bool with_traffic, kerf_error *err) {
    const backend *gpu = h->ctx->backend;
    if (h->ctx->device.model.is_cpu)
        return true;
    uint32_t poison = POISON_FLOAT;
    helper_args args = {0};
    PASS(args, poison);
    if (!helpers_chill(h, err) || !load(h, HELPER_SCRUB, err) ||
        !run(h, h->queue, HELPER_SCRUB, &args, 0, err))
        return false;
    if (!with_traffic || !h->sweep.block)
        return true;
    if ((!h->side_queue && !gpu->create_queue(h->ctx, &h->side_queue, err)) ||
        !gpu->finish(h->queue, err))
        return false;
    for (int i = 0; i < TRAFFIC_SWEEPS; i++)
        if (!run_inspect(h, h->side_queue, &h->sweep, h->sweep.bytes, MAX_QUEUED * RESULT_WORDS,
                         err))
            return false;
    if (gpu->submit)
        gpu->submit(h->side_queue);
    return true;
}

bool helpers_calm(helpers *h, kerf_error *err) {
    return !h->side_queue || h->ctx->backend->finish(h->side_queue, err);
}

/* Runs `amount` of work: that many rounds of arithmetic, or else a copy of that many bytes. */
static bool time_work(helpers *h, uint32_t amount, void *const *pair, double *least_ms,
                      kerf_error *err) {
    const backend *gpu = h->ctx->backend;
    float scale = 0.5F;
    helper_args args = {0};
    if (pair)
        PASS(args, pair[0]), PASS(args, pair[1]), PASS(args, amount);
    else
        PASS(args, h->results), PASS(args, scale), PASS(args, amount);
    /* A CPU driver copies on one core, where a kernel has them all. */
    bool by_driver = pair && !h->ctx->device.model.is_cpu;
    int which = pair ? HELPER_COPY : HELPER_PEAK;
    if (!by_driver && !load(h, which, err))
        return false;
    *least_ms = INFINITY;
    for (int sample = 0; sample < 3; sample++) {
        reading seen;
        kerf_error later;
        if (!stopwatch_start(&h->stopwatch, sample > 0, err))
            return false;
        bool ok = by_driver ? gpu->copy(h->ctx, h->queue, pair[0], pair[1], amount, err)
                            : run(h, h->queue, which, &args, pair ? amount / 16 : 0, err);
        if (!stopwatch_stop(&h->stopwatch, &seen, ok ? err : &later) || !ok)
            return false;
        *least_ms = fmin(*least_ms, seen.ms > 0 ? seen.ms : seen.host_ms);
    }
    return true;
}

static bool measure_copy(helpers *h, double *gb_per_s, kerf_error *err) {
    const backend *gpu = h->ctx->backend;
    const device_info *device = &h->ctx->device;
    uint32_t bytes =
        (uint32_t)fmin(device->model.is_cpu ? 0x1p25 : 0x1p29, (double)device->memory_bytes / 32) /
        16 * 16;
    void *pair[2] = {0};
    double ms = NAN;
    bool ok = true;
    for (int i = 0; i < 2; i++)
        ok = ok && gpu->allocate(h->ctx, bytes, &pair[i], err) &&
             gpu->fill(h->ctx, h->queue, pair[i], POISON_INTEGER, 4, bytes, err);
    ok = ok && time_work(h, bytes, pair, &ms, err);
    for (int i = 0; i < 2; i++)
        if (pair[i])
            gpu->release(pair[i]);
    *gb_per_s = 2e-6 * bytes / ms;
    return ok;
}

bool helpers_measure_limits(helpers *h, double *gflops, double *gb_per_s, kerf_error *err) {
    const double long_enough_ms = 1;
    if (!load(h, HELPER_PEAK, err))
        return false;
    launch how = launch_for(h, HELPER_PEAK);
    double ms = 0,
           items = (double)(how.grid[0] * how.block[0]) * (h->ctx->device.model.is_cpu ? 8 : 1);
    for (uint32_t rounds = 1; ms < long_enough_ms && rounds < 1u << 24; rounds *= 4) {
        if (!time_work(h, rounds, NULL, &ms, err))
            return false;
        *gflops = 2e-6 * PEAK_CHAINS * PEAK_DEPTH * rounds * items / ms;
    }
    return measure_copy(h, gb_per_s, err);
}
