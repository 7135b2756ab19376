/* Logs of the shapes that the checkers write, and the verdicts on them. */
#include "tuner/executor/checkers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const checker SANITIZER = {.name = "compute-sanitizer"};
static const checker OCLGRIND = {.name = "Oclgrind", .simulates = true, .warp_size = 1};

static check_report judged(const checker *c, const char *log, bool ran) {
    char *copy = strdup(log);
    check_report report = checker_judge_log(c, copy, ran);
    free(copy);
    return report;
}

#define BANNER "========= COMPUTE-SANITIZER\n"
#define RACE(severity)                                                                             \
    "========= " severity ": Race reported between Write access at k+0x110 in k.cu:5\n"            \
    "=========     and Read access at k+0x19b0 in k.cu:9 [1200 hazards]\n"                         \
    "========= \n"
#define SUMMARY "========= RACECHECK SUMMARY: 1 hazard displayed\n"

static void the_sanitizers_gravest_entry_counts(void **state) {
    (void)state;
    check_report race = judged(&SANITIZER, BANNER RACE("Warning") RACE("Error") SUMMARY, true);
    assert_int_equal(race.verdict, CHECK_FAULT);
    assert_string_equal(race.message, "compute-sanitizer: Race reported between Write access at "
                                      "k+0x110 in k.cu:5 and Read access at k+0x19b0 in k.cu:9");
    assert_int_equal(judged(&SANITIZER, BANNER RACE("Warning") SUMMARY, true).verdict,
                     CHECK_WARNING);
    check_report stray = judged(&SANITIZER,
                                BANNER "========= Invalid __global__ read of size 4 bytes\n"
                                       "=========     at k+0x70 in k.cu:8\n"
                                       "=========     by thread (43,0,0) in block (4,0,0)\n",
                                false);
    assert_int_equal(stray.verdict, CHECK_FAULT);
    assert_non_null(strstr(stray.message, "read of size 4 bytes at k+0x70 in k.cu:8"));
}

static void only_a_run_that_finished_is_clean(void **state) {
    (void)state;
    static const char clean[] = BANNER "========= ERROR SUMMARY: 0 errors\n";
    assert_int_equal(judged(&SANITIZER, clean, true).verdict, CHECK_CLEAN);
    assert_int_equal(judged(&SANITIZER, clean, false).verdict, CHECK_INCONCLUSIVE);
    assert_int_equal(judged(&SANITIZER, BANNER, true).verdict, CHECK_INCONCLUSIVE);
    check_report refused =
        judged(&SANITIZER, BANNER "========= Error: Device not supported.\n" SUMMARY, true);
    assert_int_equal(refused.verdict, CHECK_INCONCLUSIVE);
    assert_non_null(strstr(refused.message, "Device not supported"));
    assert_int_equal(judged(&OCLGRIND, "", true).verdict, CHECK_CLEAN);
    assert_int_equal(judged(&OCLGRIND, "", false).verdict, CHECK_INCONCLUSIVE);
}

static void write_race(char log[600], const char *kind, int other_item, int other_group) {
    snprintf(log, 600,
             "\n%s data race at global memory address 0x4000000000000\n\tKernel: k\n\t\n"
             "\tFirst entity:  Global(1,0,0) Local(1,0,0) Group(0,0,0)\n\t  load\n"
             "\tAt line 7 (column 25) of my kernel.cl:\n\t\n"
             "\tSecond entity: Global(0,0,0) Local(%d,0,0) Group(%d,0,0)\n\t  store\n"
             "\tAt line 6 (column 10) of my kernel.cl:\n\t\n",
             kind, other_item, other_group);
}

static check_verdict verdict_on_race(const checker *c, const char *kind, int item, int group) {
    char log[600];
    write_race(log, kind, item, group);
    return judged(c, log, true).verdict;
}

static void a_race_that_the_device_may_order_is_a_warning(void **state) {
    (void)state;
    checker on_gpu = OCLGRIND, with_atomics = OCLGRIND;
    on_gpu.warp_size = 32;
    with_atomics.has_atomics = true;
    assert_int_equal(verdict_on_race(&OCLGRIND, "Read-write", 31, 0), CHECK_FAULT);
    assert_int_equal(verdict_on_race(&on_gpu, "Read-write", 31, 0), CHECK_WARNING);
    assert_int_equal(verdict_on_race(&on_gpu, "Read-write", 32, 0), CHECK_FAULT);
    assert_int_equal(verdict_on_race(&on_gpu, "Read-write", 1, 1), CHECK_FAULT);
    assert_int_equal(verdict_on_race(&with_atomics, "Read-write", 1, 1), CHECK_WARNING);
    assert_int_equal(verdict_on_race(&with_atomics, "Write-write", 1, 1), CHECK_FAULT);
    assert_int_equal(verdict_on_race(&with_atomics, "Read-write", 2, 0), CHECK_FAULT);
}

static void a_log_cut_short_anywhere_is_read(void **state) {
    (void)state;
    char log[600], sanitizer_log[] = BANNER RACE("Error") SUMMARY;
    write_race(log, "Read-write", 2, 0);
    assert_string_equal(judged(&OCLGRIND, log, true).message,
                        "Oclgrind: Read-write data race at global memory at my kernel.cl:7 and my "
                        "kernel.cl:6");
    for (size_t length = strlen(log); length-- > 0;) {
        log[length] = '\0';
        assert_int_not_equal(judged(&OCLGRIND, log, false).verdict, CHECK_CLEAN);
    }
    for (size_t length = strlen(sanitizer_log); length-- > 0;) {
        sanitizer_log[length] = '\0';
        assert_int_not_equal(judged(&SANITIZER, sanitizer_log, true).verdict, CHECK_CLEAN);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sanitizers_gravest_entry_counts),
        cmocka_unit_test(only_a_run_that_finished_is_clean),
        cmocka_unit_test(a_race_that_the_device_may_order_is_a_warning),
        cmocka_unit_test(a_log_cut_short_anywhere_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
