#include "cli/reply.h"

#include <stdio.h>
#include <string.h>

cJSON *reply_parse(char *json, kerf_error *err) {
    cJSON *reply = json_parse(json, strlen(json), err);
    kerf_text_free(json);
    return reply;
}

bool reply_print(const args *given, char *json, void (*print_text)(const cJSON *reply),
                 kerf_error *err) {
    if (!print_text || args_has(given, &FLAG_JSON)) {
        puts(json);
        kerf_text_free(json);
        return true;
    }
    cJSON *reply = reply_parse(json, err);
    if (!reply)
        return false;
    print_text(reply);
    cJSON_Delete(reply);
    return true;
}

double reply_number(const cJSON *object, const char *key) {
    return cJSON_GetNumberValue(json_get(object, key));
}
