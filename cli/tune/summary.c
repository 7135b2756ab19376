#include "cli/tune/summary.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/must.h"
#include "cli/reply.h"
#include "cli/table.h"

#include <math.h>
#include <stdlib.h>

static size_t count_of(const cJSON *object, const char *key) {
    return (size_t)reply_number(object, key);
}

static size_t count_trials(const cJSON *result) {
    size_t total = 0;
    const cJSON *count;
    cJSON_ArrayForEach(count, json_get(result, "trials")) total += (size_t)count->valuedouble;
    return total;
}

static bool has_winner(const cJSON *result) {
    return cJSON_IsObject(json_get(result, "config"));
}

static const char *ending_of(const cJSON *result) {
    static const char *const endings[][2] = {{"not-started", "not started"},
                                             {"exhausted", "all tried"},
                                             {"converged", "stopped early"},
                                             {"trials", "--trials"},
                                             {"budget", "--budget"}};
    const char *name = json_string(result, "ended_by", "");
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (strcmp(name, endings[i][0]) == 0)
            return endings[i][1];
    return name;
}

static void add_row(table *t, const cJSON *result) {
    double best = reply_number(result, "time_ms"), usual = reply_number(result, "default_ms");
    size_t reused = count_of(result, "reused");
    char gain[32] = "-", trials[64];
    snprintf(trials, sizeof trials, reused ? "%zu + %zu stored" : "%zu", count_trials(result),
             reused);
    if (!isnan(usual / best))
        snprintf(gain, sizeof gain, "%.2fx", usual / best);
    table_row(t, "%s\t%s\t%s\t%s\t%s\t%s\t%s", json_string(result, "label", ""),
              figure_text(usual).string, figure_text(best).string, gain, trials, ending_of(result),
              json_string(result, "config_text", ""));
}

void describe_sizes(const cJSON *range, text *out) {
    const cJSON *axis;
    cJSON_ArrayForEach(axis, range) {
        text_printf(out, "%s%s from %.0f to %.0f", axis == range->child ? "" : ", ", axis->string,
                    cJSON_GetNumberValue(cJSON_GetArrayItem(axis, 0)),
                    cJSON_GetNumberValue(cJSON_GetArrayItem(axis, 1)));
    }
}

static void describe_ties(const cJSON *result, text *out) {
    bool with_default = cJSON_IsTrue(json_get(result, "ties_with_default"));
    size_t others = count_of(result, "ties") - with_default;
    if (!with_default && !others)
        return;
    text_printf(out, "%sties, within noise, with ", out->length ? "; it " : "");
    if (with_default)
        text_add(out, others ? "the default and " : "the default");
    if (others)
        text_printf(out, "%zu other configuration%s", others, plural(others));
    text_add(out, ", so another tune may choose otherwise");
}

static void print_remarks(const cJSON *results) {
    const cJSON *result;
    const char *gap = "\n";
    cJSON_ArrayForEach(result, results) {
        const cJSON *range = json_get(result, "verified_range");
        text remark = {0};
        if (cJSON_IsObject(range)) {
            text_add(&remark, "is verified for ");
            describe_sizes(range, &remark);
        }
        describe_ties(result, &remark);
        if (remark.length) {
            printf("%s%s: the winner %s.\n", gap, json_string(result, "label", ""), remark.data);
            gap = "";
        }
        text_free(&remark);
    }
}

static void print_rule(const cJSON *result) {
    const cJSON *rule = json_get(result, "rule"), *part, *setting;
    text range = {0};
    describe_sizes(json_get(rule, "range"), &range);
    size_t sizes = count_of(result, "surveyed_sizes");
    if (sizes > 0)
        text_printf(&range, " (timed at %zu size%s)", sizes, plural(sizes));
    printf("\n%s, for %s:\n", json_string(result, "space", ""), text_string(&range));
    text_free(&range);
    table t = {0};
    table_row(&t, "sizes\tconfiguration");
    cJSON_ArrayForEach(part, json_get(rule, "parts")) {
        text config = {0};
        cJSON_ArrayForEach(setting, json_get(part, "config")) {
            text_printf(&config, "%s%s=%s", config.length ? " " : "", setting->string,
                        cJSON_IsString(setting) ? setting->valuestring
                                                : number_text(setting->valuedouble).string);
        }
        table_row(&t, "%s\t%s", json_string(part, "sizes", ""), text_string(&config));
        text_free(&config);
    }
    table_print(&t, "ll", stdout);
}

static double sum_seconds(const cJSON *results, const char *part) {
    double sum = 0;
    const cJSON *result;
    cJSON_ArrayForEach(result, results) sum += reply_number(json_get(result, "seconds"), part);
    return sum;
}

static void print_times(const cJSON *results, size_t compiled, size_t jobs) {
    printf("\nTime: %.1f s, of which set-up %.1f, finals %.1f and the winners' checks %.1f.\n",
           sum_seconds(results, "total"), sum_seconds(results, "setup"),
           fmax(sum_seconds(results, "finals") - sum_seconds(results, "evidence"), 0),
           sum_seconds(results, "evidence"));
    printf("Meanwhile %zu compile%s took %.1f s on %zu worker%s; the device spent %.1f loading, "
           "%.1f verifying\nand %.1f timing; the search took %.1f and the database %.1f.\n",
           compiled, plural(compiled), sum_seconds(results, "compiling"), jobs, plural(jobs),
           sum_seconds(results, "loading"), sum_seconds(results, "verifying"),
           sum_seconds(results, "timing"), sum_seconds(results, "searching"),
           sum_seconds(results, "storing"));
}

void summary_print(const cJSON *reply) {
    const cJSON *results = json_get(reply, "results"), *result;
    size_t winners = 0, compiled = 0, converged = 0, sampled = 0;
    cJSON_ArrayForEach(result, results) {
        const char *ended_by = json_string(result, "ended_by", "");
        winners += has_winner(result);
        compiled += count_of(result, "compiled");
        converged += strcmp(ended_by, "converged") == 0;
        sampled += strcmp(ended_by, "budget") == 0 || strcmp(ended_by, "trials") == 0;
    }
    if (winners) {
        table t = {0};
        table_row(&t, "problem\tdefault ms\twinner ms\tgain\ttrials\tended by\tconfiguration");
        cJSON_ArrayForEach(result, results) add_row(&t, result);
        table_print(&t, "lrrrrll", stdout);
        print_remarks(results);
        cJSON_ArrayForEach(result, results) {
            if (json_get(result, "rule"))
                print_rule(result);
        }
        if (converged)
            puts("\nThe search stopped early where more trials were unlikely to help; --trials N "
                 "goes on regardless.");
        if (converged || sampled)
            printf("%sNot every configuration was tried, so a tune from scratch may find another "
                   "winner.\n",
                   converged ? "" : "\n");
        print_times(results, compiled, count_of(reply, "jobs"));
    }
    fflush(stdout);
    summary_print_failures(reply, winners ? stdout : stderr);
}

void print_cause(const char *cause, FILE *out) {
    char *reworded = in_flags(cause);
    for (const char *at = reworded; *at; at++)
        if (*at == '\n')
            fputs("\n      ", out);
        else
            fputc((unsigned char)*at < ' ' ? ' ' : *at, out);
    fputc('\n', out);
    free(reworded);
}

void summary_print_failures(const cJSON *reply, FILE *out) {
    map shown = {0};
    const cJSON *result, *cause;
    cJSON_ArrayForEach(result, json_get(reply, "results")) {
        const cJSON *causes = json_get(result, "first_failures");
        if (causes->child)
            fprintf(out, "\nFailures of %s:\n", json_string(result, "label", ""));
        cJSON_ArrayForEach(cause, causes) {
            uint64_t key = hash_string(0, cause->valuestring);
            fprintf(out, "  %zu %s: ", count_of(json_get(result, "trials"), cause->string),
                    cause->string);
            print_cause(map_get(&shown, key) ? "as above" : cause->valuestring, out);
            must_succeed(map_put(&shown, key, &shown));
        }
    }
    map_free(&shown);
}
