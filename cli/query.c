/* kerf query, on the library's public interface. */
#include "base/json.h"
#include "base/model.h"
#include "base/must.h"
#include "base/typed.h"
#include "cli/args.h"
#include "cli/table.h"

#include <math.h>
#include <stdlib.h>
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

static char *json_of(const kerf_answer *answer) {
    size_t bytes = kerf_answer_json(answer, NULL, 0) + 1;
    char *json = must(malloc(bytes));
    must_succeed(kerf_answer_json(answer, json, bytes) > 0);
    return json;
}

static cJSON *parsed_json_of(const kerf_answer *answer) {
    kerf_error ignored;
    char *json = json_of(answer);
    cJSON *root = json_parse(json, strlen(json), &ignored);
    free(json);
    return root;
}

static void write_axes(text *out, const char *label, const uint64_t axes[3]) {
    text_printf(out, "%s %llux%llux%llu", label, (unsigned long long)axes[0],
                (unsigned long long)axes[1], (unsigned long long)axes[2]);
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
            if (*at == '\'')
                text_add(out, "'\\''");
            else
                text_append(out, at, 1);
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

static void add_evidence_rows(table *t, const kerf_answer *answer) {
    text least = {0}, greatest = {0};
    int64_t from, to;
    for (size_t i = 0; kerf_answer_verified_range(answer, i, &from, &to); i++) {
        text_printf(&least, "%s%lld", i ? "x" : "; it passed from ", (long long)from);
        text_printf(&greatest, "%s%lld", i ? "x" : " to ", (long long)to);
    }
    table_row(t, "verified\t%s%s%s",
              kerf_answer_verified_here(answer) ? "here" : "not for this device, driver and size",
              text_string(&least), text_string(&greatest));
    text_free(&least);
    text_free(&greatest);
    cJSON *root = parsed_json_of(answer);
    size_t ties = (size_t)cJSON_GetArraySize(json_get(root, "ties"));
    if (*json_string(root, "unchecked", ""))
        table_row(t, "unchecked\t%s", json_string(root, "unchecked", ""));
    if (ties > 0)
        table_row(t, "tied\twithin noise of %zu other%s; --json lists them", ties, plural(ties));
    cJSON_Delete(root);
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
    add_evidence_rows(&t, answer);
    const kerf_launch *l;
    for (size_t i = 0; i < MOST_SHOWN && (l = kerf_answer_launch(answer, i)); i++) {
        text shape = {0};
        write_axes(&shape, "grid", l->grid);
        write_axes(&shape, ", block", l->block);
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
        char *json = json_of(answer);
        puts(json);
        free(json);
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

static bool read_size(const args *given, kerf_request *request, kerf_error *err) {
    typed_size size;
    if (args_nth(given, &FLAG_SIZE, 1))
        return fail_input(err, "query takes one --size");
    if (!size_parse(args_text(given, &FLAG_SIZE), &size, err))
        return false;
    memcpy(request->size, size.lengths, size.count * sizeof *size.lengths);
    return true;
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

/* The library takes a length left out as the space's own; on a command line that is a slip. */
static bool check_size(kerf_db *handle, kerf_request request, const char *typed, kerf_error *err) {
    size_t given = 0;
    while (given < KERF_MAX_SIZES && request.size[given])
        given++;
    kerf_request plain = {
        .space = request.space, .device = request.device, .backend = request.backend};
    kerf_answer *answer;
    request.flags = KERF_ALLOW_HINTS;
    if (kerf_lookup(handle, &plain, &answer, NULL) != KERF_OK &&
        kerf_lookup(handle, &request, &answer, err) != KERF_OK)
        return false;
    cJSON *root = parsed_json_of(answer);
    const cJSON *size = json_get(root, "size");
    size_t wanted = size ? (size_t)cJSON_GetArraySize(size) : given;
    error_set(err, KERF_BAD_INPUT, "--size %s: %s has %zu size%s", typed, request.space, wanted,
              plural(wanted));
    for (const cJSON *axis = size ? size->child : NULL; axis; axis = axis->next)
        error_append(err, "%s%s", axis == size->child ? ": " : " x ", axis->string);
    cJSON_Delete(root);
    kerf_answer_free(answer);
    return given == wanted;
}

static bool run_query(const args *given, kerf_error *err) {
    int format = args_has(given, &FLAG_JSON) ? FORMAT_JSON : FORMAT_TEXT;
    const char *size = args_text(given, &FLAG_SIZE);
    arena memory = {0};
    kerf_request request;
    kerf_db *handle = NULL;
    kerf_answer *answer = NULL;
    /* Applications get defaults from a damaged database. A person is better told. */
    bool ok = args_choice(given, &FLAG_FORMAT, FORMATS, COUNT_OF(FORMATS), &format, err) &&
              read_request(given, &memory, &request, err) &&
              kerf_open(args_text(given, &FLAG_DB), &handle, err) == KERF_OK &&
              (kerf_db_check(handle, err) == KERF_OK || err->code == KERF_NOT_FOUND) &&
              (!size || check_size(handle, request, size, err)) &&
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
