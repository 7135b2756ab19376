#include "base/json.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const char SPACES[] = " \t\r\n";

/* Where nesting first passes the limit, or NULL. Sets *unclosed if the text ends inside a value. */
static const char *too_deep_at(const char *data, bool *unclosed) {
    long depth = 0;
    bool quoted = false;
    for (const char *at = data; *at; at++) {
        if (quoted && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted && (*at == '[' || *at == '{') && ++depth > JSON_MAX_DEPTH)
            return at;
        else if (!quoted && (*at == ']' || *at == '}'))
            depth--;
    }
    *unclosed = depth > 0 || quoted;
    return NULL;
}

/* Names the likely cause of an error at *at, and moves *at onto it. */
static const char *syntax_cause(const char *data, const char **at, bool unclosed) {
    const char *before = *at;
    while (before > data && strchr(SPACES, before[-1]))
        before--;
    /* Where it wants a key, cJSON stops one byte past what it found instead. */
    if (*at > data && before == *at && !strchr(",:[{\"", before[-1])) {
        const char *earlier = before - 1;
        while (earlier > data && strchr(SPACES, earlier[-1]))
            earlier--;
        if (earlier > data && strchr(",{", earlier[-1])) {
            *at = before - 1;
            before = earlier;
        }
    }
    char found = **at;
    if (found == '/' || found == '#')
        return "JSON allows no comments";
    if (before > data && before[-1] == ',' && (found == '}' || found == ']')) {
        *at = before - 1;
        return "JSON allows no trailing comma";
    }
    if (found == '\'' || strncmp(*at, "\xE2\x80", 2) == 0)
        return "strings take plain double quotes";
    if (!data[strspn(data, SPACES)])
        return "the file is empty";
    const char *rest = *at + strcspn(*at, "\"\n"); /* past a word or string that is cut short */
    if (unclosed && !rest[strspn(rest, SPACES)])
        return "the text ends too early: a bracket or quote is not closed";
    if (found == '"' || found == '{' || found == '[')
        return "a comma or colon is missing before this";
    return found == '\\' ? "a backslash in a string must be doubled" : "this is not valid JSON";
}

void json_prefix_place(const char *data, const char *at, kerf_error *err) {
    size_t line = 1, column = 1;
    for (const char *scan = data; scan < at; scan++) {
        line += *scan == '\n';
        column = *scan == '\n' ? 1 : column + ((*scan & 0xC0) != 0x80);
    }
    error_prefix(err, "line %zu, column %zu", line, column);
}

static void fail_syntax(const char *data, const char *at, const char *cause, kerf_error *err) {
    error_set(err, KERF_BAD_INPUT, "%s", cause);
    json_prefix_place(data, at, err);
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool keys_are_unique(const cJSON *object, kerf_error *err) {
    size_t count = 0;
    const char **keys = malloc(((size_t)cJSON_GetArraySize(object) + 1) * sizeof *keys);
    if (!keys)
        return fail_memory(err);
    for (const cJSON *member = object->child; member; member = member->next)
        keys[count++] = member->string;
    qsort(keys, count, sizeof *keys, compare_keys);
    bool unique = true;
    for (size_t i = 1; unique && i < count; i++)
        if (strcmp(keys[i - 1], keys[i]) == 0)
            unique = fail_input(err, "the key \"%s\" is repeated", keys[i]);
    free(keys);
    return unique;
}

static bool tree_is_unique(const cJSON *item, kerf_error *err) {
    if (cJSON_IsObject(item) && !keys_are_unique(item, err))
        return false;
    int index = 0;
    for (const cJSON *child = item->child; child; child = child->next, index++)
        if (!tree_is_unique(child, err))
            return child->string ? fail_at(err, "%s", child->string) : fail_at(err, "[%d]", index);
    return true;
}

cJSON *json_parse(const char *data, size_t length, kerf_error *err) {
    static pthread_mutex_t parser = PTHREAD_MUTEX_INITIALIZER; /* cJSON writes to globals */
    if (memchr(data, '\0', length)) {
        error_set(err, KERF_BAD_INPUT, "this is binary or UTF-16, not JSON text; save it as UTF-8");
        return NULL;
    }
    length -= bom_length(data);
    data += bom_length(data);
    bool unclosed = false;
    const char *end = too_deep_at(data, &unclosed);
    if (end) {
        fail_syntax(data, end, "nested deeper than the limit of ", err);
        error_append(err, "%d levels", JSON_MAX_DEPTH);
        return NULL;
    }
    pthread_mutex_lock(&parser);
    errno = 0;
    cJSON *root = cJSON_ParseWithLengthOpts(data, length + 1, &end, true);
    bool out_of_memory = errno == ENOMEM;
    pthread_mutex_unlock(&parser);
    if (!root && out_of_memory) {
        (void)fail_memory(err);
    } else if (!root) {
        const char *cause = syntax_cause(data, &end, unclosed);
        fail_syntax(data, end, cause, err);
    } else if (!tree_is_unique(root, err)) {
        cJSON_Delete(root);
        return NULL;
    }
    return root;
}

cJSON *json_get(const cJSON *object, const char *key) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *json_string(const cJSON *object, const char *key, const char *otherwise) {
    const char *string = cJSON_GetStringValue(json_get(object, key));
    return string ? string : otherwise;
}

bool json_check_keys(const cJSON *object, const char *const *keys, kerf_error *err) {
    if (!object || !cJSON_IsObject(object))
        return fail_input(err, "expected an object, {...}");
    size_t count = 0;
    while (keys[count])
        count++;
    for (const cJSON *member = object->child; member; member = member->next)
        if (name_index(member->string, keys, count) < 0) {
            error_set(err, KERF_BAD_INPUT, "unknown key \"%s\"", member->string);
            error_suggest(err, member->string, keys, count);
            return false;
        }
    return true;
}

void json_write_number(text *out, double number) {
    text_add(out, isfinite(number) ? number_text(number).string : "null");
}

void json_write(text *out, const cJSON *item) {
    if (cJSON_IsNumber(item)) {
        json_write_number(out, item->valuedouble);
    } else if (cJSON_IsString(item)) {
        text_json_string(out, item->valuestring);
    } else if (cJSON_IsArray(item) || cJSON_IsObject(item)) {
        bool object = cJSON_IsObject(item);
        text_add(out, object ? "{" : "[");
        for (const cJSON *child = item->child; child; child = child->next) {
            if (object) {
                text_json_string(out, child->string);
                text_add(out, ":");
            }
            json_write(out, child);
            text_add(out, child->next ? "," : "");
        }
        text_add(out, object ? "}" : "]");
    } else {
        text_add(out, cJSON_IsTrue(item) ? "true" : cJSON_IsFalse(item) ? "false" : "null");
    }
}
