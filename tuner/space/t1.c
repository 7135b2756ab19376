/* A T1 file's kernel, options and launch. The space is written as JSON text, and then parsed. */
#include "tuner/space/t1.h"

#include "base/file.h"
#include "tuner/space/t1_writer.h"

#include <string.h>

static const char *const AXES[] = {"X", "Y", "Z"};
static const char *const BLOCK_NAMES[] = {"block_size_x", "block_size_y", "block_size_z"};
static const char *const GRID_DIVISORS[] = {"GridDivX", "GridDivY", "GridDivZ"};
static const char *const LANGUAGES[BACKEND_COUNT] = {"CUDA", "OpenCL"};

bool t1_is_problem(const cJSON *root) {
    return json_get(root, "KernelSpecification") || json_get(root, "ConfigurationSpace");
}

static void write_name(t1_writer *w, const cJSON *root, const char *file_name) {
    const char *given = json_string(json_get(root, "General"), "BenchmarkName", "");
    const char *dot = strrchr(file_name, '.');
    text name = {0};
    if (*given)
        text_add(&name, given);
    else
        text_append(&name, file_name, dot ? (size_t)(dot - file_name) : strlen(file_name));
    text_add(&w->out, "\"name\":");
    t1_quote(&w->out, &name);
    text_add(&w->out, ",");
}

/* Kernel Tuner looks in the folder above too. */
static bool write_source(t1_writer *w, const char *folder, int folder_length) {
    const char *file;
    char beside[PATH_MAX], above[PATH_MAX];
    if (!t1_string(w, w->kernel, "KernelFile", &file))
        return false;
    snprintf(beside, sizeof beside, "%.*s%s", folder_length, folder, file);
    snprintf(above, sizeof above, "%.*s../%s", folder_length, folder, file);
    bool is_above = w->kernel_tuner && *file != '/' && !file_exists(beside) && file_exists(above);
    text_printf(&w->out, "\"source\":{\"%s\":", BACKEND_NAMES[w->backend]);
    text_json_string(&w->out, is_above ? above + folder_length : file);
    text_add(&w->out, "},");
    return true;
}

/* One string may hold several options. A brace would start an expression. */
static bool write_options(t1_writer *w) {
    const cJSON *entry;
    if (!t1_list(w, w->kernel, "CompilerOptions", &entry))
        return false;
    text_add(&w->out, "\"options\":[");
    for (; entry; entry = entry->next) {
        if (!cJSON_IsString(entry))
            return fail_input(w->err, "CompilerOptions: expected strings");
        for (const char *at = entry->valuestring; *(at += strspn(at, " "));) {
            text option = {0};
            for (size_t gap; *at && (!(gap = strspn(at, " ")) || !strchr("-", at[gap]));) {
                text_append(&option, *at == '{' ? "{'{'}" : at, *at == '{' ? 5 : gap ? gap : 1);
                at += gap ? gap : 1;
            }
            t1_quote(&w->out, &option);
            text_add(&w->out, ",");
        }
    }
    t1_close(&w->out, "]");
    return true;
}

/* The kernel and its arguments are written for this one size, so no other is allowed. */
static bool write_problem_size(t1_writer *w) {
    const cJSON *given = t1_get(w->kernel, "ProblemSize");
    const cJSON *length = cJSON_IsArray(given) ? given->child : given;
    if (!length || cJSON_GetArraySize(given) > 3)
        return fail_input(w->err, "ProblemSize: expected one to three lengths");
    text list = {0}, fixed = {0};
    bool ok = true;
    text_add(&w->out, "\"size\":{");
    text_add(&list, "[");
    for (size_t axis = 0; ok && axis < 3; axis++) {
        if (length && cJSON_IsNumber(length)) {
            short_text digits = number_text(length->valueint);
            ok = (length->valueint >= 1 && length->valueint == length->valuedouble) ||
                 fail_input(w->err, "ProblemSize: expected whole numbers from 1 to 2^31 - 1");
            text_printf(&w->out, "\"problem_size_%c\":%s,", "xyz"[axis], digits.string);
            text_printf(&fixed, "\"problem_size_%c == %s\",", "xyz"[axis], digits.string);
            text_printf(&list, "problem_size_%c", "xyz"[axis]);
        } else if (length) {
            ok = t1_expression(w, length, "ProblemSize", &list);
        }
        text_add(&list, length ? ", " : "1, ");
        length = length && length != given ? length->next : NULL;
    }
    t1_close(&w->out, "}");
    text_printf(&w->out, "\"requires\":[%s", text_string(&fixed));
    t1_close(&w->out, "]");
    text_add(&list, "]");
    text_add(&w->lets, "\"ProblemSize\":");
    t1_quote(&w->lets, &list);
    text_add(&w->lets, ",");
    w->out.failed |= fixed.failed;
    text_free(&fixed);
    return ok;
}

static bool kernel_tuner_axis(t1_writer *w, size_t axis, text *block, text *grid) {
    const cJSON *divisor;
    bool tuned = name_index(BLOCK_NAMES[axis], w->parameters, w->parameter_count) >= 0;
    text_add(block, tuned ? BLOCK_NAMES[axis] : axis ? "1" : "256");
    if (!t1_list(w, w->kernel, GRID_DIVISORS[axis], &divisor))
        return false;
    text_printf(grid, "ceil_div(ProblemSize[%zu], %s", axis, divisor ? "" : text_string(block));
    for (; divisor; divisor = divisor->next) {
        text_add(grid, "int(");
        if (!t1_expression(w, divisor, GRID_DIVISORS[axis], grid))
            return false;
        text_add(grid, divisor->next ? ") * " : ")");
    }
    text_add(grid, ")");
    if (!tuned)
        text_printf(&w->defines, "\"%s\":%s,", BLOCK_NAMES[axis], axis ? "1" : "256");
    text_printf(&w->defines, "\"grid_size_%c\":", "xyz"[axis]);
    text_json_string(&w->defines, text_string(grid));
    text_add(&w->defines, ",");
    return true;
}

static bool ktt_length(t1_writer *w, const char *key, size_t axis, text *out) {
    const cJSON *length = t1_get(t1_get(w->kernel, key), AXES[axis]);
    if (!length && axis)
        text_add(out, "1");
    return (!length && axis) || t1_expression(w, length, AXES[axis], out) ||
           fail_at(w->err, "%s", key);
}

static bool ktt_axis(t1_writer *w, size_t axis, text *block, text *grid) {
    int counted_as = (int)w->backend;
    if (!t1_choice(w, w->kernel, "GlobalSizeType", LANGUAGES, BACKEND_COUNT, &counted_as))
        return false;
    text_add(grid, counted_as == BACKEND_OPENCL ? "ceil_div(" : "");
    if (!ktt_length(w, "LocalSize", axis, block) || !ktt_length(w, "GlobalSize", axis, grid))
        return false;
    if (counted_as == BACKEND_OPENCL)
        text_printf(grid, ", %s)", text_string(block));
    return true;
}

static bool write_geometry(t1_writer *w) {
    text lengths[2][3] = {0};
    bool ok = true;
    for (size_t axis = 0; ok && axis < 3; axis++)
        ok = (w->kernel_tuner ? kernel_tuner_axis : ktt_axis)(w, axis, &lengths[0][axis],
                                                              &lengths[1][axis]);
    for (size_t i = 0; i < 2; i++) {
        text_add(&w->out, i ? "\"grid\":[" : "\"block\":[");
        for (size_t axis = 0; axis < 3; axis++) {
            t1_quote(&w->out, &lengths[i][axis]);
            text_add(&w->out, ",");
        }
        t1_close(&w->out, "]");
    }
    return ok;
}

static bool write_kernel_name(t1_writer *w) {
    const char *given;
    const cJSON *first;
    if (!t1_string(w, w->kernel, "KernelName", &given) ||
        !t1_list(w, w->kernel, "KernelTypeNames", &first))
        return false;
    for (const cJSON *type = first; type; type = type->next)
        if (!cJSON_IsString(type))
            return fail_input(w->err, "KernelTypeNames: expected strings");
    text name = {0};
    text_add(&name, given);
    for (const cJSON *type = first; type; type = type->next)
        text_printf(&name, "%s%s%s", type == first ? "<" : "", type->valuestring,
                    type->next ? ", " : ">");
    text_add(&w->out, "\"kernel\":");
    t1_quote(&w->out, &name);
    text_add(&w->out, ",");
    return true;
}

/* KTT passes it after the arguments. */
static bool write_shared_memory(t1_writer *w) {
    const cJSON *given = t1_get(w->kernel, "SharedMemory");
    if (!given || (cJSON_IsNumber(given) && given->valuedouble == 0))
        return true;
    text bytes = {0};
    bool ok = t1_expression(w, given, "SharedMemory", &bytes);
    text_add(&w->args, "{\"local\":");
    t1_quote(&w->args, &bytes);
    text_add(&w->args, "},");
    return ok;
}

static void write_gathered(t1_writer *w, const char *opening, const text *inside,
                           const char *closing) {
    text_printf(&w->out, "%s%s", opening, text_string(inside));
    w->out.failed |= inside->failed;
    t1_close(&w->out, closing);
}

static bool write_space(t1_writer *w, const cJSON *root, const char *path) {
    const char *slash = strrchr(path, '/'), *file_name = slash ? slash + 1 : path, *given;
    int language = 0;
    if (!cJSON_IsObject(w->kernel))
        return fail_input(w->err, "\"KernelSpecification\" is missing, or is no object");
    if (!t1_string(w, w->kernel, "Language", &given) ||
        !t1_choice(w, w->kernel, "Language", LANGUAGES, BACKEND_COUNT, &language))
        return false;
    w->backend = (backend_id)language;
    text_add(&w->out, "{");
    write_name(w, root, file_name);
    if (!write_source(w, path, (int)(file_name - path)) || !write_options(w) ||
        (w->kernel_tuner && !write_problem_size(w)) ||
        !t1_write_parameters(w, t1_get(root, "ConfigurationSpace")) || !t1_write_arguments(w))
        return false;
    text_add(&w->out, "\"launches\":[{");
    if (!write_kernel_name(w) || !write_geometry(w) || !write_shared_memory(w))
        return false;
    text_add(&w->defines, w->kernel_tuner ? "\"kernel_tuner\":1" : "");
    write_gathered(w, "\"defines\":{", &w->defines, "}");
    write_gathered(w, "\"args\":[", &w->args, "]}]");
    write_gathered(w, "\"let\":{", &w->lets, "}}");
    return !w->out.failed || fail_memory(w->err);
}

cJSON *t1_convert(const cJSON *root, const char *path, kerf_error *err) {
    t1_writer w = {.kernel = t1_get(root, "KernelSpecification"), .err = err};
    w.kernel_tuner = t1_get(w.kernel, "ProblemSize");
    cJSON *converted = NULL;
    if (write_space(&w, root, path)) {
        w.out.data[--w.out.length] = '\0'; /* the last comma */
        converted = json_parse(w.out.data, w.out.length, err);
    }
    text *const used[] = {&w.out, &w.lets, &w.defines, &w.args};
    for (size_t i = 0; i < COUNT_OF(used); i++)
        text_free(used[i]);
    return converted;
}

void t1_reword(kerf_error *err) {
    static const char *const places[][2] = {{"name: ", "BenchmarkName: "},
                                            {"parameters: ", "TuningParameters: "},
                                            {"let: ProblemSize: ", "ProblemSize: "},
                                            {"constraints: ", "Conditions: "},
                                            {"options: ", "CompilerOptions: "},
                                            {"source: ", "KernelFile: "},
                                            {"buffers: ", "Arguments: "},
                                            {": shape: [0]: ", ": Size: "},
                                            {": fill: value: ", ": DataSource: "},
                                            {": fill: ", ": FillValue: "},
                                            {"launches: [0]: kernel: ", "KernelName: "},
                                            {"launches: [0]: block: ", "LocalSize: "},
                                            {"launches: [0]: grid: ", "GlobalSize: "},
                                            {"launches: [0]: defines: grid_size_x: ", "GridDivX: "},
                                            {"launches: [0]: defines: grid_size_y: ", "GridDivY: "},
                                            {"launches: [0]: defines: grid_size_z: ", "GridDivZ: "},
                                            {"launches: [0]: args: ", "Arguments: "},
                                            {"reference: expected: ", "ReferenceArguments: "}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        kerf_error old = *err;
        const char *at = strstr(old.message, places[i][0]);
        if (at && (at == old.message || *at == ':'))
            error_set(err, old.code, "%.*s%s%s", (int)(at - old.message), old.message, places[i][1],
                      at + strlen(places[i][0]));
    }
}
