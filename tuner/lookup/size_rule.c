#include "tuner/lookup/size_rule.h"

#include <string.h>

bool rule_node_says_yes(const rule_node *node, const int64_t *lengths, size_t axes) {
    if (node->test == RULE_LENGTH_BELOW)
        return lengths[node->axis] < node->number;
    if (node->test == RULE_LENGTH_IS_MULTIPLE)
        return lengths[node->axis] % node->number == 0;
    double product = 1;
    for (size_t axis = 0; axis < axes; axis++)
        product *= (double)lengths[axis];
    return product < (double)node->number;
}

bool rule_has_choice(const size_rule *rule, const char *size, const char *config) {
    for (size_t i = 0; rule && i < rule->choice_count; i++)
        if (strcmp(rule->choices[i].size, size) == 0 &&
            (!config || strcmp(rule->choices[i].config, config) == 0))
            return true;
    return false;
}

size_t rule_choose(const size_rule *rule, const int64_t *lengths, size_t axes) {
    const rule_node *node = rule->nodes;
    while (node->test != RULE_LEAF)
        node = &rule->nodes[rule_node_says_yes(node, lengths, axes) ? node->yes : node->no];
    return (size_t)node->number;
}

/* ---- In words ---- */

static void write_range(const size_range *range, const named_values *sizes, text *out) {
    for (size_t axis = 0; axis < sizes->count; axis++) {
        text_add(out, axis ? "," : "{");
        text_json_string(out, sizes->items[axis].name);
        text_printf(out, ":[%lld,%lld]", (long long)range->least[axis],
                    (long long)range->greatest[axis]);
    }
    text_add(out, "}");
}

typedef struct way {
    const rule_node *node;
    bool said_yes;
} way;

/* A later test of the same kind, with the same answer, is the tighter. */
static bool is_implied(const way *own, const way *end) {
    for (const way *later = own + 1; later < end; later++)
        if (later->node->test == own->node->test && later->node->axis == own->node->axis &&
            later->said_yes == own->said_yes)
            return true;
    return false;
}

static void write_test(const way *own, const named_values *sizes, text *out) {
    const rule_node *node = own->node;
    for (size_t axis = 0; axis < sizes->count; axis++)
        if (node->test == RULE_PRODUCT_BELOW || (int)axis == node->axis)
            text_printf(out, "%s%s", node->test == RULE_PRODUCT_BELOW && axis ? " * " : "",
                        sizes->items[axis].name);
    if (node->test == RULE_LENGTH_IS_MULTIPLE)
        text_printf(out, " %% %lld %s 0", (long long)node->number, own->said_yes ? "==" : "!=");
    else
        text_printf(out, " %s %lld", own->said_yes ? "<" : ">=", (long long)node->number);
}

static void describe_from(const size_rule *rule, const named_values *sizes, way *path, size_t depth,
                          size_t *parts, text *out) {
    const rule_node *node = path[depth].node;
    for (int side = 0; node->test != RULE_LEAF && depth < MAX_RULE_DEPTH && side < 2; side++) {
        path[depth].said_yes = side == 0;
        path[depth + 1].node = &rule->nodes[side == 0 ? node->yes : node->no];
        describe_from(rule, sizes, path, depth + 1, parts, out);
    }
    if (node->test != RULE_LEAF)
        return;
    text words = {0};
    for (const way *own = path; own < path + depth; own++) {
        if (is_implied(own, path + depth))
            continue;
        text_add(&words, words.length ? " and " : "");
        write_test(own, sizes, &words);
    }
    text_printf(out, "%s{\"sizes\":", (*parts)++ ? "," : "");
    text_json_string(out, words.length ? words.data : "all");
    text_printf(out, ",\"config\":%s}", rule->choices[node->number].config);
    out->failed |= words.failed;
    text_free(&words);
}

void rule_describe(const size_rule *rule, const named_values *sizes, text *out) {
    way path[MAX_RULE_DEPTH + 1] = {{.node = rule->nodes}};
    text_add(out, "{\"range\":");
    write_range(&rule->range, sizes, out);
    text_add(out, ",\"parts\":[");
    describe_from(rule, sizes, path, 0, &(size_t){0}, out);
    text_add(out, "]}");
}

/* ---- In the database ---- */

rule_key rule_key_of(const space *s, const device_model *device, const char *constants) {
    db_space owner = {.name = s->name, .backend = s->backend, .fingerprint = s->fingerprint.string};
    return (rule_key){owner, device, s->objective, constants};
}

static void write_key(const rule_key *key, text *out) {
    text_printf(out, "rule %s %s %lld %s %s", key->device->name, key->device->arch,
                (long long)key->device->compute_units, OBJECTIVE_NAMES[key->objective],
                key->constants);
}

static void write_rule(const size_rule *rule, const named_values *sizes, text *out) {
    text_add(out, "{\"range\":");
    write_range(&rule->range, sizes, out);
    text_add(out, ",\"choices\":[");
    for (size_t i = 0; i < rule->choice_count; i++) {
        text_add(out, i ? ",[" : "[");
        text_json_string(out, rule->choices[i].size);
        text_add(out, ",");
        text_json_string(out, rule->choices[i].config);
        text_add(out, "]");
    }
    text_add(out, "],\"nodes\":[");
    for (const rule_node *n = rule->nodes; n < rule->nodes + rule->node_count; n++)
        text_printf(out, "%s[%d,%d,%lld,%d,%d]", n > rule->nodes ? "," : "", n->test, n->axis,
                    (long long)n->number, n->yes, n->no);
    text_add(out, "]}");
}

bool rule_store(db *database, const rule_key *key, const named_values *sizes, const size_rule *rule,
                kerf_error *err) {
    text name = {0}, json = {0};
    write_key(key, &name);
    write_rule(rule, sizes, &json);
    bool ok = (!(name.failed || json.failed) || fail_memory(err)) &&
              db_put_blob(database, &key->space, name.data, json.data, json.length, err);
    text_free(&name);
    text_free(&json);
    return ok;
}

static bool read_number(const cJSON *list, int index, double least, double most, int64_t *out) {
    double number = cJSON_GetNumberValue(cJSON_GetArrayItem(list, index));
    bool is_valid = number >= least && number <= most;
    *out = is_valid ? (int64_t)number : 0;
    return is_valid;
}

static bool read_node(const cJSON *item, int index, int count, size_t axes, size_rule *rule) {
    int64_t test, axis, number, yes = 0, no = 0;
    if (!read_number(item, 0, 0, RULE_TEST_COUNT - 1, &test) ||
        !read_number(item, 1, 0, (double)axes - 1, &axis))
        return false;
    bool ok = test == RULE_LEAF ? read_number(item, 2, 0, (double)rule->choice_count - 1, &number)
                                : read_number(item, 2, 1, 0x1p62, &number) &&
                                      read_number(item, 3, index + 1, count - 1, &yes) &&
                                      read_number(item, 4, index + 1, count - 1, &no);
    rule->nodes[index] = (rule_node){(rule_test)test, (int)axis, number, (int)yes, (int)no};
    return ok;
}

/* False if it is damaged, or with err->code set if memory ran out. */
static bool read_rule(const cJSON *root, const named_values *sizes, arena *memory, size_rule *out,
                      kerf_error *err) {
    const cJSON *choices = json_get(root, "choices"), *nodes = json_get(root, "nodes"), *item;
    int count = cJSON_GetArraySize(nodes);
    if (!size_range_read_object(sizes, json_get(root, "range"), &out->range) || count < 1 ||
        count > MAX_RULE_NODES || cJSON_GetArraySize(choices) > MAX_RULE_CHOICES)
        return false;
    cJSON_ArrayForEach(item, choices) {
        const char *size = cJSON_GetStringValue(cJSON_GetArrayItem(item, 0));
        const char *config = cJSON_GetStringValue(cJSON_GetArrayItem(item, 1));
        cJSON *parsed = size && config ? json_parse(config, strlen(config), err) : NULL;
        if (!parsed)
            return false;
        cJSON_Delete(parsed);
        rule_choice own = {arena_string(memory, size), arena_string(memory, config)};
        if (!own.size || !own.config)
            return fail_memory(err);
        out->choices[out->choice_count++] = own;
    }
    cJSON_ArrayForEach(item, nodes) {
        if (!read_node(item, (int)out->node_count++, count, sizes->count, out))
            return false;
    }
    return true;
}

bool rule_load(db *database, const rule_key *key, const named_values *sizes, arena *memory,
               const size_rule **out, kerf_error *err) {
    text name = {0}, json = {0};
    bool found = false;
    kerf_error why = {0};
    write_key(key, &name);
    bool ok = (!name.failed || fail_memory(err)) &&
              db_get_blob(database, &key->space, name.data, &json, &found, err);
    size_rule *rule = ok && found ? arena_array(memory, 1, sizeof *rule) : NULL;
    cJSON *root = rule ? json_parse(text_string(&json), json.length, &why) : NULL;
    *out = root && read_rule(root, sizes, memory, rule, &why) ? rule : NULL;
    if (ok && found && (!rule || why.code == KERF_NO_MEMORY))
        ok = fail_memory(err);
    cJSON_Delete(root);
    text_free(&name);
    text_free(&json);
    return ok;
}
