/* A T1 file's ConfigurationSpace. */
#include "tuner/space/expr.h"
#include "tuner/space/t1_writer.h"

#include <string.h>

/* A space would write the float 2.0 as 2, which C divides differently. */
static void keep_decimal_points(t1_writer *w, const char *name, value list) {
    text pairs = {0}, formula = {0};
    for (size_t i = 0; i < list.count; i++) {
        short_text digits = number_text(value_number(list.items[i]));
        if (list.items[i].kind == VALUE_REAL && !strpbrk(digits.string, ".en"))
            text_printf(&pairs, "[%s, '%s.0'], ", digits.string, digits.string);
    }
    if (pairs.length) {
        text_printf(&formula, "([pair_[1] for pair_ in [%s] if pair_[0] == %s] + [%s])[0]",
                    pairs.data, name, name);
        text_printf(&w->defines, "\"%s\":", name);
        t1_quote(&w->defines, &formula);
        text_add(&w->defines, ",");
    }
    w->defines.failed |= pairs.failed;
    text_free(&pairs);
}

/* Neither tuner reads Default, so public files have some that are not among the values. */
static void write_default(const char *name, const cJSON *wanted, value list, text *defaults) {
    if (!wanted || !(cJSON_IsNumber(wanted) || cJSON_IsString(wanted) || cJSON_IsBool(wanted)))
        return;
    value own = cJSON_IsString(wanted)   ? value_string(wanted->valuestring)
                : cJSON_IsNumber(wanted) ? value_from_number(wanted->valuedouble)
                                         : value_int(cJSON_IsTrue(wanted));
    for (size_t i = 0; i < list.count; i++)
        if (value_equal(own, list.items[i])) {
            text_printf(defaults, "\"%s\":", name);
            json_write(defaults, wanted);
            text_add(defaults, ",");
            return;
        }
}

static bool write_values(t1_writer *w, const cJSON *entry, const char *name, text *defaults) {
    const cJSON *values = t1_get(entry, "Values");
    text written = {0};
    if (cJSON_IsArray(values))
        json_write(&written, values);
    const char *source = written.length ? written.data : cJSON_GetStringValue(values);
    arena memory = {0};
    value list;
    const expr *formula = source ? expr_compile(&memory, source, (expr_scope){0}, w->err) : NULL;
    bool ok = formula && expr_eval(formula, NULL, &memory, &list, w->err);
    if (!source || (ok && list.kind != VALUE_LIST))
        ok = fail_input(w->err, "expected a list in a string, such as \"[1, 2, 4]\"");
    if (ok && list.count > MAX_VALUES)
        ok = fail_input(w->err, "%u values, but the limit is %d", list.count, MAX_VALUES);
    if (ok) {
        text_printf(&w->out, "\"%s\":", name);
        text_json_string(&w->out, source);
        text_add(&w->out, ",");
        text_printf(&w->lets, "\"" T1_VALUES_OF "%s\":", name);
        text_json_string(&w->lets, source);
        text_add(&w->lets, ",");
        write_default(name, t1_get(entry, "Default"), list, defaults);
        keep_decimal_points(w, name, list);
    }
    arena_free(&memory);
    text_free(&written);
    return ok || fail_at(w->err, "%s: Values", name);
}

static bool write_parameter(t1_writer *w, const cJSON *entry, text *defaults) {
    const char *name;
    if (!t1_string(w, entry, "Name", &name))
        return fail_at(w->err, "[%zu]", w->parameter_count);
    if (!expr_name_is_allowed(name))
        return fail_input(w->err, "\"%.100s\" cannot be the name of a macro", name);
    if (name_index(name, w->parameters, w->parameter_count) >= 0)
        return fail_input(w->err, "%s is listed twice", name);
    if (w->parameter_count == MAX_PARAMETERS)
        return fail_input(w->err, "more parameters than the limit of %d", MAX_PARAMETERS);
    w->parameters[w->parameter_count++] = name;
    return write_values(w, entry, name, defaults);
}

bool t1_write_parameters(t1_writer *w, const cJSON *configuration_space) {
    const cJSON *entry, *condition;
    if (!cJSON_IsObject(configuration_space))
        return fail_input(w->err, "\"ConfigurationSpace\" is missing, or is no object");
    if (!t1_list(w, configuration_space, "TuningParameters", &entry) ||
        !t1_list(w, configuration_space, "Conditions", &condition))
        return false;
    text defaults = {0};
    bool ok = true;
    text_add(&w->out, "\"parameters\":{");
    for (; ok && entry; entry = entry->next)
        ok = write_parameter(w, entry, &defaults) || fail_at(w->err, "TuningParameters");
    t1_close(&w->out, "}");
    text_printf(&w->out, "\"default\":{%s", text_string(&defaults));
    t1_close(&w->out, "}");
    w->out.failed |= defaults.failed;
    text_free(&defaults);

    text_add(&w->out, "\"constraints\":[");
    for (size_t i = 0; ok && condition; condition = condition->next, i++) {
        const char *expression;
        if (!t1_string(w, condition, "Expression", &expression))
            return fail_at(w->err, "Conditions: [%zu]", i);
        text_json_string(&w->out, expression);
        text_add(&w->out, ",");
    }
    t1_close(&w->out, "]");
    return ok;
}
