#include "tuner/formats/spellings.h"

#include "tuner/formats/as_text.h"
#include "tuner/formats/import/pieces.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct word {
    const char *json, *python;
    const char *kerf; /* what an import makes of it */
} WORDS[] = {{"true", "True", "1"}, {"false", "False", "0"}, {"null", "None", "null"}};

/* As Python's JSON would have it; "" if kerf spells it the same. */
static short_text spelling_of(const piece *item) {
    short_text out = {""};
    size_t length = strcspn(item->start, ",] \t\r\n");
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (length == strlen(WORDS[i].json) && (strncmp(item->start, WORDS[i].json, length) == 0 ||
                                                strncmp(item->start, WORDS[i].python, length) == 0))
            snprintf(out.string, sizeof out.string, "%s", WORDS[i].json);
    char *end;
    double number = strtod(item->start, &end);
    bool is_float = end == item->start + length && strspn(item->start, "-0123456789") < length;
    if (is_float && number == floor(number) && fabs(number) < 1e16)
        snprintf(out.string, sizeof out.string, "%s.0", number_text(number).string);
    return out;
}

/* `key` is the parameter's name in quotes. Opens the object if this is its first member. */
static void add_list(text *members, const char *key, size_t key_length, const char *bracket) {
    piece_walk walk = pieces_of(bracket, bracket);
    size_t count = 0;
    for (piece item; piece_next(&walk, &item) && item.start < item.end;) {
        short_text spelling = spelling_of(&item);
        if (!*spelling.string)
            continue;
        if (count++ == 0) {
            text_add(members, members->length ? "," : "{");
            text_append(members, key, key_length);
        }
        text_printf(members, "%s\"%s\"", count == 1 ? ":[" : ",", spelling.string);
    }
    text_add(members, count ? "]" : "");
}

static void finish(text *members, text *out) {
    if (members->length)
        text_printf(out, "%s}", members->data);
    out->failed |= members->failed;
    text_free(members);
}

/* A list, or a Python list in a string, as T1 has them. */
static const char *list_at(const char *value) {
    value += *value == '"';
    return *value == '[' ? value : NULL;
}

void spellings_of_lists(const char *lists, text *out) {
    text members = {0};
    piece_walk walk = pieces_of(lists, lists);
    for (piece member; piece_next(&walk, &member) && *member.start == '"';) {
        size_t key_length = strcspn(member.start + 1, "\"\\") + 2;
        if (member.start[key_length - 1] != '"')
            continue;
        const char *colon = skip_spaces(member.start + key_length);
        const char *list = *colon == ':' ? list_at(skip_spaces(colon + 1)) : NULL;
        if (!list)
            continue;
        text alone = {0}; /* a list in a string need not be closed */
        text_append(&alone, list, (size_t)(member.end - list));
        if (!alone.failed)
            add_list(&members, member.start, key_length, text_string(&alone));
        members.failed |= alone.failed;
        text_free(&alone);
    }
    finish(&members, out);
}

static void spellings_of_t1(const char *json, text *out) {
    kerf_error unread;
    cJSON *root = json_parse(json, strlen(json), &unread);
    out->failed |= !root && unread.code == KERF_NO_MEMORY;
    const cJSON *list = json_get(json_get(root, "ConfigurationSpace"), "TuningParameters");
    text members = {0}, key = {0};
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next) {
        const char *values = list_at(skip_spaces(json_string(item, "Values", "")));
        text_clear(&key);
        text_json_string(&key, json_string(item, "Name", ""));
        out->failed |= key.failed;
        if (values && !key.failed)
            add_list(&members, key.data, key.length, values);
    }
    finish(&members, out);
    text_free(&key);
    cJSON_Delete(root);
}

void spellings_of_space(const char *json, text *out) {
    const char *brace = skip_spaces(json + bom_length(json));
    piece_walk walk = pieces_of(json, brace);
    for (piece member; *brace == '{' && piece_next(&walk, &member) && member.start < member.end;) {
        const char *lists = piece_container(&member, "parameters");
        if (lists)
            spellings_of_lists(lists, out);
        else if (piece_container(&member, "ConfigurationSpace"))
            spellings_of_t1(json, out);
    }
}

static const struct word *find_word_of(const char *json) {
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (strcmp(json, WORDS[i].json) == 0)
            return &WORDS[i];
    return NULL;
}

/* NULL if the value is spelt kerf's way. */
static const char *find_spelling(const cJSON *spellings, const char *name, const cJSON *item) {
    const cJSON *list = json_get(spellings, name);
    if (!list)
        return NULL;
    short_text digits = number_text(item->valuedouble);
    const char *own = cJSON_IsString(item) ? item->valuestring : digits.string;
    size_t length = strlen(own);
    for (const cJSON *entry = list->child; entry && cJSON_IsString(entry); entry = entry->next) {
        const char *spelling = entry->valuestring;
        const struct word *word = find_word_of(spelling);
        bool is_its_float = cJSON_IsNumber(item) && strncmp(spelling, own, length) == 0 &&
                            strcmp(spelling + length, ".0") == 0;
        if (word ? strcmp(word->kerf, own) == 0 : is_its_float)
            return spelling;
    }
    return NULL;
}

void spell_as_json(text *out, const cJSON *spellings, const char *name, const cJSON *item) {
    const char *spelling = find_spelling(spellings, name, item);
    if (spelling)
        text_add(out, spelling);
    else
        json_write(out, item);
}

void spell_as_python(text *out, const cJSON *spellings, const char *name, const cJSON *item) {
    const char *spelling = find_spelling(spellings, name, item);
    const struct word *word = spelling ? find_word_of(spelling) : NULL;
    if (spelling)
        text_add(out, word ? word->python : spelling);
    else
        describe_value(out, item);
}
