/* kerf query, on the library's public interface. */
#include "base/json.h"
#include "base/must.h"
#include "cli/settings.h"
#include "cli/table.h"

#include <math.h>
#include <string.h>

enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_DEFINES };
static const char *const FORMATS[] = {"text", "json", "defines"};

static const flag FLAG_FORMAT = {
    .name = "format",
    .value = "F",
    .help = "text (default), json, or defines: -DNAME=VALUE for a compiler"};
static const flag FLAG_EXACT = {
    .name = "exact",
    .help = "exit with status 3 unless this device and size have a current result"};

typedef const kerf_value *value_reader(const kerf_answer *answer, size_t index);

static void write_object(text *out, const char *key, const kerf_answer *answer,
                         value_reader *read) {
    const kerf_value *v;
    text_printf(out, ",\"%s\":{", key);
    for (size_t i = 0; (v = read(answer, i)); i++) {
        text_printf(out, "%s\"%s\":", i ? "," : "", v->name);
        isnan(v->number) ? text_json_string(out, v->text) : text_add(out, v->text);
    }
    text_add(out, "}");
}

static void write_axes(text *out, const char *before, const uint64_t axes[3], const char *between,
                       const char *after) {
    text_printf(out, "%s%llu%s%llu%s%llu%s", before, (unsigned long long)axes[0], between,
                (unsigned long long)axes[1], between, (unsigned long long)axes[2], after);
}

static void write_json(const kerf_answer *answer, text *out) {
    kerf_standing standing = kerf_answer_standing(answer);
    text_printf(out, "{\"match\":\"%s\",\"stale\":%s,\"imported\":%s,\"reason\":",
                MATCH_NAMES[kerf_answer_match(answer)], standing == KERF_STALE ? "true" : "false",
                standing == KERF_IMPORTED ? "true" : "false");
    text_json_string(out, kerf_answer_reason(answer));
    text_add(out, ",\"device\":");
    text_json_string(out, kerf_answer_device(answer));
    text_printf(out, ",\"backend\":\"%s\"", kerf_answer_backend(answer));
    write_object(out, "config", answer, kerf_answer_parameter);
    write_object(out, "constants", answer, kerf_answer_constant);
    text_add(out, ",\"time_ms\":");
    json_write_number(out, kerf_answer_time_ms(answer));
    if (kerf_answer_match(answer) == KERF_MATCH_DEFAULT)
        text_add(out, ",\"tuned_size\":null");
    else
        write_object(out, "tuned_size", answer, kerf_answer_tuned_size);
    text_add(out, ",\"launches\":[");
    const kerf_launch *l;
    for (size_t i = 0; (l = kerf_answer_launch(answer, i)); i++) {
        text_add(out, i ? ",{\"kernel\":" : "{\"kernel\":");
        text_json_string(out, l->kernel);
        write_axes(out, ",\"grid\":[", l->grid, ",", "]");
        write_axes(out, ",\"block\":[", l->block, ",", "]");
        text_printf(out, ",\"shared_bytes\":%llu}", (unsigned long long)l->shared_bytes);
    }
    text_add(out, "]}\n");
}

/* Quoted where a shell would otherwise read a value as anything but text. */
static void write_defines(const kerf_answer *answer, value_reader *read, text *out) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.,:/=";
    const kerf_value *v;
    for (size_t i = 0; (v = read(answer, i)); i++) {
        const char *quote = v->text[strspn(v->text, plain)] ? "'" : "";
        text_printf(out, "%s-D%s=%s", out->length ? " " : "", v->name, quote);
        for (const char *at = v->text; *at; at++)
            *at == '\'' ? text_add(out, "'\\''") : text_append(out, at, 1);
        text_add(out, quote);
    }
}

static void add_values_row(table *t, const char *label, const kerf_answer *answer,
                           value_reader *read) {
    text line = {0};
    const kerf_value *v;
    for (size_t i = 0; (v = read(answer, i)); i++)
        text_printf(&line, "%s%s=%s", i ? " " : "", v->name, v->text);
    if (line.length)
        table_row(t, "%s\t%s", label, line.data);
    text_free(&line);
}

static void print_text(const kerf_answer *answer) {
    enum { MOST_SHOWN = 8 };
    table t = {0};
    table_row(&t, "match\t%s (%s)", MATCH_NAMES[kerf_answer_match(answer)],
              kerf_answer_reason(answer));
    add_values_row(&t, "config", answer, kerf_answer_parameter);
    add_values_row(&t, "constants", answer, kerf_answer_constant);
    if (!isnan(kerf_answer_time_ms(answer)))
        table_row(&t, "time\t%s ms, through %s", figure_text(kerf_answer_time_ms(answer)).string,
                  kerf_answer_backend(answer));
    const kerf_launch *l;
    for (size_t i = 0; i < MOST_SHOWN && (l = kerf_answer_launch(answer, i)); i++) {
        text shape = {0};
        write_axes(&shape, "grid ", l->grid, "x", ", ");
        write_axes(&shape, "block ", l->block, "x", "");
        table_row(&t, "launch\t%s: %s, %llu bytes of dynamic shared memory", l->kernel,
                  text_string(&shape), (unsigned long long)l->shared_bytes);
        text_free(&shape);
    }
    if (kerf_answer_launch(answer, MOST_SHOWN))
        table_row(&t, "\tand more; --json lists them all");
    table_print(&t, "ll", stdout);
}

static void print_answer(const kerf_answer *answer, int format) {
    text out = {0};
    if (format == FORMAT_TEXT) {
        print_text(answer);
    } else if (format == FORMAT_JSON) {
        write_json(answer, &out);
    } else {
        if (kerf_answer_match(answer) != KERF_MATCH_EXACT ||
            kerf_answer_standing(answer) != KERF_CURRENT)
            say("%s", kerf_answer_reason(answer));
        write_defines(answer, kerf_answer_constant, &out);
        write_defines(answer, kerf_answer_parameter, &out);
        text_add(&out, "\n");
    }
    must_succeed(!out.failed);
    fputs(text_string(&out), stdout);
    text_free(&out);
}

/* The library takes a size left out as the space's own; on a command line that is a slip. */
static bool read_size(const args *given, kerf_request *request, kerf_error *err) {
    if (args_nth(given, &FLAG_SIZE, 1))
        return fail_input(err, "query takes one --size");
    space *s = NULL;
    bool ok = settings_open_space(given, BACKEND_OPENCL, KERF_KERNEL_TIME, &s, err);
    if (ok) {
        problem p;
        problem_init(&p, s, &(device_model){0});
        ok = size_apply(args_text(given, &FLAG_SIZE), &p, err);
        for (size_t i = 0; i < s->sizes.count; i++)
            request->size[i] = problem_size(&p, i);
    }
    space_close(s);
    return ok;
}

static bool read_request(const args *given, arena *memory, kerf_request *request, kerf_error *err) {
    int objective = KERF_KERNEL_TIME;
    kerf_setting *settings = must(arena_array(memory, given->flag_count, sizeof *settings));
    *request = (kerf_request){.space = given->operands[0],
                              .settings = settings,
                              .device = args_text(given, &FLAG_DEVICE),
                              .backend = args_text(given, &FLAG_BACKEND),
                              .flags = KERF_ALLOW_HINTS |
                                       (args_has(given, &FLAG_EXACT) ? KERF_REQUIRE_EXACT : 0)};
    if (request->device && strcasecmp(request->device, "all") == 0)
        return fail_input(err, "query answers for one device; kerf export lists them all");
    for (const char *typed; (typed = args_nth(given, &FLAG_SET, request->setting_count));
         request->setting_count++) {
        typed_setting *setting = must(arena_array(memory, 1, sizeof *setting));
        if (!setting_parse(typed, setting, err))
            return false;
        settings[request->setting_count] =
            (kerf_setting){.name = setting->name, .text = setting->value};
    }
    bool ok =
        args_choice(given, &FLAG_OBJECTIVE, OBJECTIVE_NAMES, OBJECTIVE_COUNT, &objective, err);
    request->objective = (kerf_objective)objective;
    return ok && (!args_has(given, &FLAG_SIZE) || read_size(given, request, err));
}

static bool run_query(const args *given, kerf_error *err) {
    int format = args_has(given, &FLAG_JSON) ? FORMAT_JSON : FORMAT_TEXT;
    arena memory = {0};
    kerf_request request;
    kerf_db *handle = NULL;
    kerf_answer *answer = NULL;
    /* Applications get defaults from a damaged database. A person is better told. */
    bool ok = args_choice(given, &FLAG_FORMAT, FORMATS, COUNT_OF(FORMATS), &format, err) &&
              read_request(given, &memory, &request, err) &&
              kerf_open(args_text(given, &FLAG_DB), &handle, err) == KERF_OK &&
              (kerf_db_check(handle, err) == KERF_OK || err->code == KERF_NOT_FOUND) &&
              kerf_lookup(handle, &request, &answer, err) == KERF_OK;
    if (ok)
        print_answer(answer, format);
    kerf_answer_free(answer);
    kerf_close(handle);
    arena_free(&memory);
    return ok;
}

const command query_command = {
    .name = "query",
    .operands = "SPACE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Print the best stored configuration for a device and size",
    .details =
        "The answer is the exact result, else the nearest size's, else a similar device's, else the\n"
        "default. It never compiles, tunes or writes. --device also takes the name of a device\n"
        "that is only in the database, or in neither place.",
    .examples =
        "kerf query gaussian --size 3840x2160\n"
        "kerf query bilateral --size 1920x1080 --set RADIUS=7 --device \"RTX 4090\" --json\n"
        "nvcc $(kerf query blur.json --exact --format defines) -c blur.cu",
    .flags =
        (const flag *const[]){&FLAG_SIZE, &FLAG_SET, &FLAG_OBJECTIVE, &FLAG_DEVICE, &FLAG_BACKEND,
                              &FLAG_EXACT, &FLAG_FORMAT, &FLAG_DB, &FLAG_JSON, NULL},
    .run = run_query,
};
