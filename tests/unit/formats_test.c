/* The public functions of formats.h as a guest: short of memory, and in two threads at once. */
#include "base/file.h"
#include "base/json.h"
#include "tuner/kerf_tune.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

/* The allocation that brings this to 0 fails. make/formats.mk sends allocations here. */
static _Thread_local long countdown;

static bool refuse(void) {
    bool refused = countdown > 0 && --countdown == 0;
    if (refused)
        errno = ENOMEM;
    return refused;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#define FAILING(name, parameters, arguments)                                                       \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters;                                                                \
    void *__wrap_##name parameters {                                                               \
        return refuse() ? NULL : __real_##name arguments;                                          \
    }
FAILING(malloc, (size_t bytes), (bytes))
FAILING(calloc, (size_t count, size_t bytes), (count, bytes))
FAILING(realloc, (void *old, size_t bytes), (old, bytes))
FAILING(arena_array, (arena * memory, size_t count, size_t bytes), (memory, count, bytes))
FAILING(arena_copy, (arena * memory, const void *data, size_t bytes), (memory, data, bytes))
FAILING(arena_string, (arena * memory, const char *string), (memory, string))
FAILING(arena_grow, (arena * memory, void *items, size_t count, size_t bytes),
        (memory, items, count, bytes))
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static const char CACHE[] =
    "{\"device_name\":\"GPU\",\"kernel_name\":\"blur\",\"problem_size\":[64,48],"
    "\"objective\":[\"time\"],\"tune_params_keys\":[\"A\",\"B\"],\"tune_params\":{\"A\":[1.0,2]},"
    "\"cache\":{\"1\":{\"A\":1,\"B\":\"x\",\"time\":2},\"2\":{\"A\":2,\"B\":\"x\",\"time\":1},"
    "\"3\":{\"A\":1,\"B\":\"y\",\"time\":NaN},\"4\":{\"A\":2,\"B\":\"y\",\"time\":3}}}";

static char folder[] = "/tmp/kerf-formats-XXXXXX";

/* A call whose result goes into a fixed buffer, so that the test itself allocates nothing. */
typedef struct result {
    char text[1 << 16];
    size_t length;
} result;
typedef kerf_status call(const char *argument, result *out, kerf_error *err);

static int collect(void *context, const char *data, size_t bytes) {
    result *out = context;
    if (bytes >= sizeof out->text - out->length)
        return 1;
    memcpy(out->text + out->length, data, bytes);
    out->length += bytes;
    out->text[out->length] = '\0';
    return 0;
}

static kerf_status keep_json(kerf_status status, char **json, const char *from, result *out) {
    if (*json)
        collect(out, strstr(*json, from), strlen(strstr(*json, from)));
    kerf_text_free(*json);
    return status;
}

static kerf_status import(const char *space, result *out, kerf_error *err) {
    kerf_import_options options = {.path = "cache.json", .db = "kerf.db", .space = space};
    char *json;
    return keep_json(kerf_import(&options, &json, err), &json, "", out);
}

static kerf_status export(const char *format, result *out, kerf_error *err) {
    kerf_export_options options = {.filter = {.db = "kerf.db", .space = "blur", .device = "GPU"},
                                   .format = format,
                                   .all = 1,
                                   .output = {.write = collect, .context = out}};
    return kerf_export(&options, err);
}

static kerf_status report(const char *space, result *out, kerf_error *err) {
    kerf_report_options options = {.filter = {.db = "kerf.db", .space = space},
                                   .output = {.write = collect, .context = out}};
    kerf_status status = kerf_report(&options, err);
    char *date = strstr(out->text, "\"date\":");
    if (date)
        memset(date, ' ', sizeof "\"date\":\"2031-05-04T12:00:00Z\"");
    return status;
}

static kerf_status replay(const char *prior, result *out, kerf_error *err) {
    kerf_replay_options options = {
        .path = "cache.json", .priors = &prior, .prior_count = prior != NULL};
    char *json;
    return keep_json(kerf_replay(&options, &json, err), &json, "\"visited\"", out);
}

static kerf_status describe(const char *space, result *out, kerf_error *err) {
    kerf_describe_options options = {.db = "kerf.db", .request = {.space = space, .size = {12}}};
    char *json;
    return keep_json(kerf_describe(&options, &json, err), &json, "", out);
}

static const struct job {
    call *run;
    const char *argument, *expected_part;
} JOBS[] = {
    {import, "blur", "\"config\":{\"A\":2,\"B\":\"x\"}"},
    {export, "csv", "A=2 B=x,ok,1,"},
    {export, "json", "\"status\":\"launch_error\""},
    {export, "markdown", "| A=2 B=y | ok | 3.000 |"},
    {export, "t4", "\"invalidity\":\"constraints\""},
    {export, "kernel-tuner", "\"1.0,x\":{\"A\":1.0,"},
    {report, "blur", "\"A=2 B=x\""},
    {replay, NULL, "{\"A\":1,\"B\":\"y\"}"},
    {replay, "cache.json", "[\n{\"A\":2,\"B\":\"x\"}"},
    {describe, "sum_squares", "\"role\":\"in\",\"shape\":[12]"},
};

static result expected[COUNT_OF(JOBS)];

static int set_up(void **state) {
    (void)state;
    cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = __wrap_malloc, .free_fn = free});
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    output_file cache;
    kerf_error err;
    assert_true(output_open(&cache, "cache.json", &err));
    fputs(CACHE, cache.stream);
    assert_true(output_close(&cache, true, &err));
    for (size_t i = 0; i < COUNT_OF(JOBS); i++)
        assert_int_equal(JOBS[i].run(JOBS[i].argument, &expected[i], &err), KERF_OK);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    return unlink("cache.json") || unlink("kerf.db") || rmdir(folder);
}

static void each_call_gives_its_text(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(JOBS); i++)
        if (!strstr(expected[i].text, JOBS[i].expected_part))
            fail_msg("no %s in %s", JOBS[i].expected_part, expected[i].text);
}

static void a_failed_allocation_is_an_error_or_harmless(void **state) {
    (void)state;
    static result got;
    for (size_t i = 0; i < COUNT_OF(JOBS); i++)
        for (long failing = 1, left = 0; left == 0; failing++) {
            kerf_error err;
            got.length = 0;
            got.text[0] = '\0';
            countdown = failing;
            kerf_status status = JOBS[i].run(JOBS[i].argument, &got, &err);
            left = countdown;
            countdown = 0;
            if (status == KERF_OK ? strcmp(got.text, expected[i].text) != 0
                                  : status != KERF_NO_MEMORY || got.length > 0)
                fail_msg("job %zu, allocation %ld: %s\n%s", i, failing, err.message, got.text);
        }
}

/* Returns the first job that went wrong, or NULL. */
static void *read_everything(void *unused) {
    (void)unused;
    for (size_t i = 1; i < COUNT_OF(JOBS); i++) {
        result got = {0};
        if (JOBS[i].run(JOBS[i].argument, &got, NULL) != KERF_OK ||
            strcmp(got.text, expected[i].text) != 0)
            return (void *)&JOBS[i];
    }
    return NULL;
}

static void two_threads_get_the_same(void **state) {
    (void)state;
    pthread_t other;
    void *failed_there;
    assert_int_equal(pthread_create(&other, NULL, read_everything, NULL), 0);
    void *failed_here = read_everything(NULL);
    pthread_join(other, &failed_there);
    assert_true(!failed_here && !failed_there);
}

static void bad_options_are_errors(void **state) {
    (void)state;
    static result full = {.length = sizeof full.text};
    kerf_error err;
    assert_int_equal(export("csv", &full, &err), KERF_IO_ERROR);
    assert_int_equal(export("xml", &full, &err), KERF_BAD_INPUT);
    assert_non_null(strstr(err.message, "`format`"));
    assert_int_equal(kerf_export(NULL, &err), KERF_BAD_INPUT);
    assert_int_equal(kerf_report(&(kerf_report_options){.filter.db = "kerf.db"}, &err),
                     KERF_BAD_INPUT);
    assert_int_equal(kerf_import(&(kerf_import_options){0}, NULL, &err), KERF_BAD_INPUT);
    assert_int_equal(kerf_describe(&(kerf_describe_options){.reserved[7] = &err}, NULL, &err),
                     KERF_BAD_INPUT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_call_gives_its_text),
        cmocka_unit_test(a_failed_allocation_is_an_error_or_harmless),
        cmocka_unit_test(two_threads_get_the_same),
        cmocka_unit_test(bad_options_are_errors),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
