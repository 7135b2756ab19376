#include "tuner/draft/layout.h"

#include "tuner/draft/syntax/tokens.h"

#include <string.h>

void layout_add_group(workspace *w, string_list *keys, const char *key, const char brackets[2],
                      string_list items) {
    enum { WIDTH = 80 };
    const char *on_one_line = work_join(w, items, ", ");
    bool is_long = strlen(on_one_line) > WIDTH ||
                   (items.count > 1 && word_is_among(key, "parameters buffers"));
    if (is_long)
        LIST_ADD(w, *keys,
                 work_printf(w, "\"%s\": %c\n    %s\n  %c", key, brackets[0],
                             work_join(w, items, ",\n    "), brackets[1]));
    else if (items.count)
        LIST_ADD(w, *keys,
                 work_printf(w, "\"%s\": %c%s%c", key, brackets[0], on_one_line, brackets[1]));
}

const char *layout_arguments(workspace *w, string_list items) {
    enum { WIDTH = 84 };
    string_list lines = {0}, line = {0};
    size_t length = 0;
    for (size_t i = 0; i < items.count; i++) {
        if (line.count && length + strlen(items.items[i]) > WIDTH) {
            LIST_ADD(w, lines, work_join(w, line, ", "));
            line = (string_list){0};
            length = 0;
        }
        LIST_ADD(w, line, items.items[i]);
        length += strlen(items.items[i]) + 2;
    }
    LIST_ADD(w, lines, work_join(w, line, ", "));
    return work_printf(w, "[%s]", work_join(w, lines, ",\n             "));
}
