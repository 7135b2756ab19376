/* A C99 header that holds the winners, and chooses among them as a lookup by device name does. */
#include "tuner/formats/header/header_spelling.h"
#include "tuner/formats/header/header_table.h"

#include <limits.h>
#include <string.h>

typedef struct header_writer {
    const header_table *table;
    const space *space;
    const char *prefix; /* kerf_NAME */
    c_scope fields, arguments;
    text out;
} header_writer;

typedef enum field_type { FIELD_INT, FIELD_LONG, FIELD_DOUBLE, FIELD_STRING } field_type;
static const char *const FIELD_TYPES[] = {"int ", "long long ", "double ", "const char *"};

/* The arguments begin with these, which keeps sizes and constants from taking the names. */
static const char *const OWN_NAMES[] = {"device_name", "match",     "evidence",
                                        "sizes",       "constants", "strcmp"};

/* In templates, @ stands for the prefix. */
static const char NAME_MATCHING[] =
    "/* How far two names agree from their start, in any letter case and any locale. */\n"
    "static inline int @_common_start(const char *a, const char *b) {\n"
    "    int n = 0;\n"
    "    while (a[n] && (a[n] == b[n] || ((a[n] ^ b[n]) == 32 && (a[n] | 32) >= 'a' &&\n"
    "                                     (a[n] | 32) <= 'z')))\n"
    "        n++;\n"
    "    return n;\n"
    "}\n\n"
    "/* 2 for the whole name, 1 for part of it; a start must not end inside a model number. */\n"
    "static inline int @_name_match(const char *stored, const char *name) {\n"
    "    for (const char *at = stored; *at && *name; at++) {\n"
    "        int n = @_common_start(name, at);\n"
    "        if (name[n])\n"
    "            continue;\n"
    "        if (at != stored || !at[n])\n"
    "            return at == stored ? 2 : 1;\n"
    "        return at[n - 1] < '0' || at[n - 1] > '9' ||\n"
    "               !((at[n] >= '0' && at[n] <= '9') || ((at[n] | 32) >= 'a' && (at[n] | 32) <= 'z'));\n"
    "    }\n"
    "    return 0;\n"
    "}\n\n"
    "/* `range` has the least and the greatest length of each axis in turn. */\n"
    "static inline int @_within(const long long *range, const long long *sizes, int axes) {\n"
    "    for (int axis = 0; axis != axes; axis++)\n"
    "        if (sizes[axis] < range[2 * axis] || sizes[axis] > range[2 * axis + 1])\n"
    "            return 0;\n"
    "    return 1;\n"
    "}\n\n"
    "static inline const @_config *@_choose(\n"
    "    const char *name, const long long *sizes, int constants, int *match, int *evidence) {\n";

/* The distance is size_distance() before its logarithm, which keeps the order and needs no libm. */
static const char CHOOSING[] =
    "    int asker = unknown, best_merit = 0, best_likeness = 0, best_tier = 0, config = -1;\n"
    "    int best_in_range = 0, best_source = -1;\n"
    "    double best_ratio = 0;\n"
    "    for (int i = 0; i != unknown; i++) {\n"
    "        int merit = 2 * @_name_match(devices[i].name, name);\n"
    "        if (merit && merit + devices[i].tuned > best_merit) {\n"
    "            best_merit = merit + devices[i].tuned;\n"
    "            asker = i;\n"
    "        }\n"
    "    }\n"
    "    *match = 3;\n"
    "    for (int i = 0; offers[i].asker >= 0; i++) {\n"
    "        if (offers[i].asker != asker || offers[i].constants != constants)\n"
    "            continue;\n"
    "        int only = offers[i].only, preferred = offers[i].preferred, verified = offers[i].verified;\n"
    "        if (only >= 0 && !@_within(ranges[only], sizes, axes))\n"
    "            continue;\n"
    "        int source = offers[i].source, tier = offers[i].tier, likeness = 0;\n"
    "        double ratio = 1;\n"
    "        for (int axis = 0; axis != axes; axis++) {\n"
    "            double a = sizes[axis] < 1 ? 1 : (double)sizes[axis];\n"
    "            double b = (double)offers[i].sizes[axis];\n"
    "            ratio *= a > b ? a / b : b / a;\n"
    "        }\n"
    "        if (asker == unknown)\n"
    "            likeness = @_common_start(name, devices[source].name) -\n"
    "                       1000 * devices[source].is_cpu;\n"
    "        int in_range = ratio <= 1 || (preferred >= 0 && @_within(ranges[preferred], sizes, axes));\n"
    "        int nearer = in_range == best_in_range ? ratio * (1 + 6.93e-10) < best_ratio : in_range;\n"
    "        if (config < 0 || likeness > best_likeness || (tier == best_tier && nearer)) {\n"
    "            config = offers[i].config;\n"
    "            best_likeness = likeness;\n"
    "            best_source = source;\n"
    "            best_tier = tier;\n"
    "            best_in_range = in_range;\n"
    "            best_ratio = ratio;\n"
    "            *match = source != asker ? 2 : ratio > 1;\n"
    "            *evidence = verified >= 0 && @_within(ranges[verified], sizes, axes);\n"
    "        }\n"
    "    }\n"
    "    for (int i = 0; best_ratio > 1 && rules[i].asker >= 0; i++) {\n"
    "        if (rules[i].asker != asker || rules[i].source != best_source ||\n"
    "            rules[i].constants != constants || !@_within(ranges[rules[i].range], sizes, axes))\n"
    "            continue;\n"
    "        int at = rules[i].first;\n"
    "        double product = 1;\n"
    "        for (int axis = 0; axis != axes; axis++)\n"
    "            product *= (double)sizes[axis];\n"
    "        while (nodes[at].test) {\n"
    "            long long length = sizes[nodes[at].axis], number = nodes[at].number;\n"
    "            int yes = nodes[at].test == 1   ? length < number\n"
    "                      : nodes[at].test == 2 ? product < (double)number\n"
    "                                            : length % number == 0;\n"
    "            at = rules[i].first + (yes ? nodes[at].yes : nodes[at].no);\n"
    "        }\n"
    "        if (nodes[at].number >= 0 && @_within(ranges[nodes[at].only], sizes, axes)) {\n"
    "            config = (int)nodes[at].number;\n"
    "            *evidence = best_source == asker;\n"
    "        }\n"
    "    }\n"
    "    if (config >= 0)\n"
    "        return &configs[config];\n"
    "    *evidence = constants >= 0 && defaults[asker][constants].failed ? -1 : 0;\n"
    "    return &configs[defaults[asker][constants < 0 ? 0 : constants].config];\n"
    "}\n\n";

static void write_template(header_writer *w, const char *template) {
    for (const char *at = template; *at; at++)
        if (*at == '@')
            text_add(&w->out, w->prefix);
        else
            text_append(&w->out, at, 1);
}

static field_type type_of_value(value v) {
    if (v.kind == VALUE_STRING)
        return FIELD_STRING;
    if (v.kind == VALUE_REAL)
        return FIELD_DOUBLE;
    return v.integer < -INT_MAX || v.integer > INT_MAX ? FIELD_LONG : FIELD_INT;
}

static field_type type_of_values(const value *values, size_t count) {
    field_type widest = FIELD_INT;
    for (const value *v = values; v < values + count; v++)
        widest = type_of_value(*v) > widest ? type_of_value(*v) : widest;
    return widest;
}

static void write_value(text *out, value v, field_type type) {
    short_text digits;
    const char *spelt = value_text(v, &digits);
    if (type == FIELD_STRING)
        c_write_string(out, spelt);
    else
        text_printf(out, "%s%s", spelt, type == FIELD_DOUBLE && !strpbrk(spelt, ".e") ? ".0" : "");
}

static field_type constant_type(const space *s, size_t index) {
    return value_is_number(s->constants.items[index].value) ? FIELD_DOUBLE : FIELD_STRING;
}

static void write_struct(header_writer *w) {
    const space *s = w->space;
    write_template(w, "typedef struct @_config {\n");
    for (size_t i = 0; i < s->parameter_count; i++) {
        const parameter *p = &s->parameters[i];
        text_printf(&w->out, "    %s%s; /* %s */\n",
                    FIELD_TYPES[type_of_values(p->values, p->value_count)], w->fields.names[i],
                    p->name);
    }
    write_template(w, s->parameter_count ? "} @_config;\n\n" : "    int none;\n} @_config;\n\n");
}

static void write_configs(header_writer *w) {
    const space *s = w->space;
    write_template(w, "    static const @_config configs[] = {\n");
    for (size_t row = 0; row < w->table->config_count; row++) {
        text_add(&w->out, s->parameter_count ? "        {" : "        {0");
        for (size_t i = 0; i < s->parameter_count; i++) {
            const parameter *p = &s->parameters[i];
            text_add(&w->out, i ? ", " : "");
            write_value(&w->out, p->values[w->table->configs[row][i]],
                        type_of_values(p->values, p->value_count));
        }
        text_printf(&w->out, "}, /* %zu */\n", row);
    }
    text_add(&w->out, "    };\n");
}

static void write_devices(header_writer *w) {
    const header_table *t = w->table;
    text_add(&w->out,
             "    static const struct { const char *name; int is_cpu, tuned; } devices[] = {\n");
    for (const header_device *d = t->devices; d < t->devices + t->device_count; d++) {
        text_add(&w->out, "        {");
        c_write_string(&w->out, d->model.name);
        text_printf(&w->out, ", %d, %d},\n", d->model.is_cpu, d->tuned);
    }
    text_printf(&w->out,
                "    };\n    static const struct { int config, failed; } defaults[][%zu] = {\n",
                t->constants_count);
    for (size_t i = 0; i < t->device_count * t->constants_count; i++)
        text_printf(&w->out, "%s{%d, %d}%s", i % t->constants_count ? "" : "        {",
                    t->defaults[i].config, t->defaults[i].failed,
                    (i + 1) % t->constants_count ? ", " : "},\n");
    text_add(&w->out, "    };\n");
}

static void write_ranges(header_writer *w) {
    const header_table *t = w->table;
    size_t axes = w->space->sizes.count;
    text_printf(&w->out, "    static const long long ranges[][%zu] = {\n", axes ? 2 * axes : 1);
    for (size_t row = 0; row < t->range_count; row++) {
        text_add(&w->out, axes ? "        {" : "        {0");
        for (size_t i = 0; i < axes; i++)
            text_printf(&w->out, "%s%lld, %lld", i ? ", " : "", (long long)t->ranges[row].least[i],
                        (long long)t->ranges[row].greatest[i]);
        text_printf(&w->out, "}, /* %zu */\n", row);
    }
    text_add(&w->out, "        {0}\n    };\n");
}

static void write_offers(header_writer *w) {
    const header_table *t = w->table;
    size_t axes = w->space->sizes.count;
    text_printf(
        &w->out,
        "    /* What a result of `source` offers `asker`. The last three are ranges, or -1. */\n"
        "    static const struct {\n"
        "        int asker, source, constants, tier, config, only, preferred, verified;\n"
        "        long long sizes[%zu];\n"
        "    } offers[] = {\n",
        axes ? axes : 1);
    for (const header_offer *o = t->offers; o < t->offers + t->offer_count; o++) {
        text_printf(&w->out, "        {%zu, %zu, %zu, %zu, %d, %d, %d, %d, {%s", o->asker,
                    o->source, o->constants, o->tier, o->config, o->only, o->preferred, o->verified,
                    axes ? "" : "0");
        for (size_t i = 0; i < axes; i++)
            text_printf(&w->out, "%s%.0f", i ? ", " : "", o->sizes[i]);
        text_add(&w->out, "}},\n");
    }
    text_printf(&w->out,
                "        {-1, 0, 0, 0, 0, 0, 0, 0, {0}}\n    };\n"
                "    const int unknown = %zu, axes = %zu;\n",
                t->device_count - 1, axes);
}

static void write_rules(header_writer *w) {
    const header_table *t = w->table;
    text_add(
        &w->out,
        "    /* For a range of sizes, a decision tree. Where its test is 0, a node's number is a config. */\n"
        "    static const struct { int asker, source, constants, range, first; } rules[] = {\n");
    for (const header_rule *r = t->rules; r < t->rules + t->rule_count; r++)
        text_printf(&w->out, "        {%zu, %zu, %zu, %d, %zu},\n", r->asker, r->source,
                    r->constants, r->range, r->first_node);
    text_add(
        &w->out,
        "        {-1, 0, 0, 0, 0}\n    };\n"
        "    static const struct { long long number; int test, axis, yes, no, only; } nodes[] = {\n");
    for (const header_node *n = t->nodes; n < t->nodes + t->node_count; n++)
        text_printf(&w->out, "        {%lld, %d, %d, %d, %d, %d},\n", (long long)n->node.number,
                    n->node.test, n->node.axis, n->node.yes, n->node.no, n->only);
    text_add(&w->out, "        {-1, 0, 0, 0, 0, 0}\n    };\n");
}

/* The sizes and then that many constants, each after a comma. */
static void write_arguments(header_writer *w, size_t constants, bool with_types) {
    const space *s = w->space;
    for (size_t i = 0; i < s->sizes.count + constants; i++) {
        field_type type = i < s->sizes.count ? FIELD_LONG : constant_type(s, i - s->sizes.count);
        text_printf(&w->out, ", %s%s", with_types ? FIELD_TYPES[type] : "",
                    w->arguments.names[COUNT_OF(OWN_NAMES) + i]);
    }
}

static void write_optional_values(header_writer *w) {
    for (size_t i = w->space->first_optional; i < w->space->constants.count; i++) {
        text_add(&w->out, ", ");
        write_value(&w->out, w->table->constants[0].values[i], constant_type(w->space, i));
    }
}

static void write_constants_test(header_writer *w, size_t set) {
    const space *s = w->space;
    text_add(&w->out, "    if (");
    for (size_t i = 0; i < s->constants.count; i++) {
        const char *name = w->arguments.names[COUNT_OF(OWN_NAMES) + s->sizes.count + i];
        value v = w->table->constants[set].values[i];
        field_type type = constant_type(s, i);
        text_add(&w->out, i ? " && " : "");
        if (type == FIELD_STRING)
            text_printf(&w->out, "(%s ? !strcmp(%s, ", name, name);
        else
            text_printf(&w->out, "%s == ", name);
        write_value(&w->out, v, type);
        if (type == FIELD_STRING)
            text_printf(&w->out, ") : %d)", value_equal(v, s->constants.items[i].value));
    }
    text_printf(&w->out, ")\n        constants = %zu;\n", set);
}

static void write_asking(header_writer *w) {
    const space *s = w->space;
    write_template(w, "/* Takes optional constants too, and gives the match and the evidence. */\n"
                      "static inline const @_config *@_ask(\n    const char *device_name");
    write_arguments(w, s->constants.count, true);
    text_add(&w->out, ", int *match, int *evidence) {\n    const long long sizes[] = {");
    for (size_t i = 0; i < s->sizes.count; i++)
        text_printf(&w->out, "%s, ", w->arguments.names[COUNT_OF(OWN_NAMES) + i]);
    text_printf(&w->out, "0};\n    int constants = %d;\n", s->constants.count ? -1 : 0);
    for (size_t set = 0; s->constants.count && set < w->table->constants_count; set++)
        write_constants_test(w, set);
    write_template(w, "    return @_choose(device_name ? device_name : \"\", sizes, constants, "
                      "match, evidence);\n}\n\n");
}

/* A function that takes no optional constants. Its arguments follow the first two parts. */
typedef struct entry_point {
    const char *start, *call, *end;
    bool calls_ask;
} entry_point;

static const entry_point ENTRY_POINTS[] = {
    {"/* What is known of the configuration that @_lookup() gives: 1 if it was verified on this\n"
     " * device at this size, -1 if it is the default and is known to fail, else 0. */\n"
     "static inline int @_evidence(\n    const char *device_name",
     ") {\n    int match, evidence = 0;\n    @_ask(device_name",
     ", &match, &evidence);\n    return evidence;\n}\n\n", true},
    {"/* @_lookup(), which also sets *match: 0 for this device and size, 1 for the\n"
     " * nearest size, 2 for another device, 3 for the default. */\n"
     "static inline const @_config *@_find(\n    const char *device_name",
     ", int *match) {\n    int evidence;\n    return @_ask(device_name",
     ", match, &evidence);\n}\n\n", true},
    {"/* The best configuration for the device, by its name or part of it. Never NULL.\n"
     " * A NULL constant stands for the space's own. Any thread may call it. */\n"
     "static inline const @_config *@_lookup(\n    const char *device_name",
     ") {\n    int match;\n    return @_find(device_name", ", &match);\n}\n", false}};

static void write_entry_points(header_writer *w) {
    write_asking(w);
    for (const entry_point *e = ENTRY_POINTS; e < ENTRY_POINTS + COUNT_OF(ENTRY_POINTS); e++) {
        write_template(w, e->start);
        write_arguments(w, w->space->first_optional, true);
        write_template(w, e->call);
        write_arguments(w, w->space->first_optional, false);
        if (e->calls_ask)
            write_optional_values(w);
        write_template(w, e->end);
    }
}

static bool choose_names(header_writer *w, arena *memory) {
    const space *s = w->space;
    text prefix = {0};
    text_add(&prefix, "kerf_");
    c_write_word(&prefix, s->name);
    w->prefix = text_finish(&prefix, memory);
    w->fields = w->arguments = (c_scope){.memory = memory};
    bool ok = w->prefix != NULL;
    for (size_t i = 0; ok && i < s->parameter_count; i++)
        ok = c_scope_add(&w->fields, s->parameters[i].name);
    for (size_t i = 0; ok && i < COUNT_OF(OWN_NAMES); i++)
        ok = c_scope_add(&w->arguments, OWN_NAMES[i]);
    for (size_t i = 0; ok && i < s->sizes.count; i++)
        ok = c_scope_add(&w->arguments, s->sizes.items[i].name);
    for (size_t i = 0; ok && i < s->constants.count; i++)
        ok = c_scope_add(&w->arguments, s->constants.items[i].name);
    return ok;
}

static bool write_header(const export_job *job, header_table *table, kerf_error *err) {
    header_writer w = {.table = table, .space = table->space};
    if (!choose_names(&w, &table->memory))
        return fail_memory(err);
    text_printf(&w.out,
                "/* Written by kerf " KERF_VERSION ": call %s_lookup(), at the end of this file.\n"
                " * Back end %s, objective %s, fingerprint %s. */\n",
                w.prefix, BACKEND_NAMES[w.space->backend], OBJECTIVE_NAMES[w.space->objective],
                w.space->fingerprint.string);
    write_template(&w, "#ifndef @_H\n#define @_H\n\n#include <string.h>\n\n");
    write_struct(&w);
    write_template(&w, NAME_MATCHING);
    write_configs(&w);
    write_devices(&w);
    write_ranges(&w);
    write_rules(&w);
    write_offers(&w);
    write_template(&w, CHOOSING);
    write_entry_points(&w);
    text_add(&w.out, "\n#endif\n");
    bool ok = export_flush(job, &w.out, err);
    text_free(&w.out);
    return ok;
}

static bool export_space(const export_job *job, kerf_error *err) {
    header_table table;
    bool ok = header_table_make(job->found, &table, err) && write_header(job, &table, err);
    if (ok && table.default_depends_on_size)
        selection_note(
            job->found->chosen,
            "the default's constraints involve the size, which a header cannot check; where "
            "kerf_NAME_find() reports the default, check them yourself");
    if (ok && table.has_other_optional_values)
        selection_note(
            job->found->chosen,
            "some results are for other values of %s's optional constants; "
            "kerf_NAME_ask() takes those, or `settings` gives them to kerf_NAME_lookup()",
            table.space->name);
    if (ok && table.default_failure)
        selection_note(job->found->chosen,
                       "the default %s. Where the header has nothing else to give, "
                       "kerf_NAME_evidence() is -1",
                       table.default_failure);
    header_table_free(&table);
    return ok;
}

/* As if the filter had named the space and the objective of its problem `index`. */
static bool export_wanted_space(const export_job *job, size_t index, kerf_error *err) {
    selection *chosen = job->found->chosen;
    const selection whole = *chosen;
    const wanted_problem *wanted = &chosen->wanted[index];
    kerf_filter filter = *chosen->filter;
    results own = *job->found;
    filter.space = filter.problems[index].request.space;
    /* A space's problems are side by side. */
    while (own.count && strcmp(own.problems->stored.space, wanted->space) != 0) {
        own.problems++;
        own.count--;
    }
    while (own.count && strcmp(own.problems[own.count - 1].stored.space, wanted->space) != 0)
        own.count--;
    chosen->filter = &filter;
    chosen->objective = whole.objective < 0 ? (int)wanted->objective : whole.objective;
    bool ok = export_space(&(export_job){.found = &own, .out = job->out}, err);
    chosen->filter = whole.filter;
    chosen->objective = whole.objective;
    return ok;
}

bool export_header(const export_job *job, kerf_error *err) {
    const selection *chosen = job->found->chosen;
    if (job->all || chosen->filter->stale)
        return fail_input(err, "a header holds only current winners; leave out `all` and `stale`");
    if (chosen->filter->space)
        return export_space(job, err);
    bool ok =
        chosen->filter->problem_count ||
        fail_input(err, "a header holds one space; name it: kerf export SPACE --format header");
    for (size_t i = 0; ok && i < chosen->filter->problem_count; i++) {
        size_t first = 0;
        while (strcmp(chosen->wanted[first].space, chosen->wanted[i].space) != 0)
            first++;
        ok = first < i || export_wanted_space(job, i, err);
    }
    return ok;
}
