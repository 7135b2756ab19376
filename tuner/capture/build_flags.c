/* The options that a kernel was compiled with. */
#include "base/file.h"
#include "base/json.h"
#include "tuner/capture/capture.h"

#include <string.h>

enum { MOST_FILE_BYTES = 256000000, MOST_NESTING = 4 };

string_list words_split(workspace *w, const char *line) {
    static const char blanks[] = " \t\r\n\v\f";
    string_list words = {0};
    while (*(line += strspn(line, blanks))) {
        text word = {0};
        char quote = 0;
        for (; *line && (quote || !strchr(blanks, *line)); line++) {
            if (quote ? *line == quote : *line == '"' || *line == '\'')
                quote = (char)(quote ? 0 : *line);
            else
                text_append(&word, *line == '\\' && quote != '\'' && line[1] ? ++line : line, 1);
        }
        LIST_ADD(w, words, work_take(w, &word));
    }
    return words;
}

static const char *absolute(workspace *w, const char *folder, const char *path) {
    return *path == '/' ? path : work_printf(w, "%s/%s", folder, path);
}

/* If word *index is one of `flags`, its value: after it, after an =, or in the next word. */
static const char *value_of(string_list words, size_t *index, const char *flags) {
    const char *word = words.items[*index];
    for (size_t length; (length = strcspn(flags, " ")); flags += length + (flags[length] == ' ')) {
        if (strncmp(word, flags, length) != 0 ||
            (length > 2 && word[length] && word[length] != '='))
            continue;
        if (word[length])
            return word + length + (word[length] == '=');
        return *index + 1 < words.count ? words.items[++*index] : "";
    }
    return NULL;
}

/* Of CUDA's, only those that bear on a kernel's code. The target is the device's own. */
static const char *kept_cuda_option(workspace *w, string_list words, size_t *index) {
    static const char *const with_values[] = {"std", "maxrregcount", "fmad",
                                              "ftz", "prec-div",     "prec-sqrt"};
    const char *word = words.items[*index], *name = word + strspn(word, "-");
    if (word_is_among(name, "use_fast_math restrict extra-device-vectorization"))
        return work_printf(w, "--%s", name);
    for (size_t i = 0; i < COUNT_OF(with_values); i++) {
        const char *own = with_values[i];
        const char *given = value_of(words, index, work_printf(w, "-%s --%s", own, own));
        /* Today's toolkits have dropped the older standards. */
        if (given && (i > 0 || word_is_among(given, "c++20 c++23")))
            return work_printf(w, "--%s=%s", own, given);
        if (given)
            break;
    }
    return NULL;
}

static void add_words(workspace *w, build_flags *flags, backend_id backend, string_list words,
                      const char *folder, int nesting) {
    work_spend(w, words.count); /* files of options can name each other */
    for (size_t i = 0; i < words.count; i++) {
        const char *found;
        if ((found = value_of(words, &i, "-I -isystem --include-path --system-include"))) {
            work_add_once(w, &flags->folders, absolute(w, folder, found));
        } else if ((found = value_of(words, &i, "-include --pre-include"))) {
            const char *path = absolute(w, folder, found);
            work_add_once(w, &flags->first_headers, file_exists(path) ? path : found);
        } else if ((found = value_of(words, &i, "-D --define-macro"))) {
            work_add_once(w, &flags->defines, found);
        } else if ((found = value_of(words, &i, "--options-file -optf"))) {
            const char *more =
                taken_read_file(w, absolute(w, folder, found), MOST_FILE_BYTES, NULL);
            if (more && nesting < MOST_NESTING)
                add_words(w, flags, backend, words_split(w, more), folder, nesting + 1);
        } else if (!value_of(words, &i, "-Xcompiler --compiler-options -Xlinker") &&
                   (found = backend == BACKEND_CUDA ? kept_cuda_option(w, words, &i)
                                                    : words.items[i])) {
            work_add_once(w, &flags->others, found);
        }
    }
}

void build_flags_add(workspace *w, build_flags *flags, backend_id backend, string_list words,
                     const char *folder) {
    add_words(w, flags, backend, words, folder, 0);
}

typedef struct look_up {
    const cJSON *entry;
    build_flags *out;
} look_up;

static void take_entry(workspace *w, void *context) {
    const look_up *job = context;
    string_list words = words_split(w, json_string(job->entry, "command", ""));
    const cJSON *word;
    cJSON_ArrayForEach(word, json_get(job->entry, "arguments")) {
        if (cJSON_IsString(word))
            LIST_ADD(w, words, work_printf(w, "%s", word->valuestring));
    }
    build_flags_add(w, job->out, BACKEND_CUDA, words, json_string(job->entry, "directory", "/"));
}

static bool is_entry_of(const cJSON *entry, const char *path) {
    const char *file = json_string(entry, "file", "");
    char whole[PATH_MAX];
    snprintf(whole, sizeof whole, "%s/%s", *file == '/' ? "" : json_string(entry, "directory", ""),
             file);
    return file_same(whole, path);
}

static bool look_in(workspace *w, const char *database, const char *path, build_flags *out) {
    size_t bytes;
    const char *contents = taken_read_file(w, database, MOST_FILE_BYTES, &bytes);
    if (!contents)
        return false;
    cJSON *entries = json_parse(contents, bytes, w->err);
    if (!entries) {
        error_prefix(w->err, "%s", database);
        work_leave(w);
    }
    look_up job = {entries->child, out};
    while (job.entry && !is_entry_of(job.entry, path))
        job.entry = job.entry->next;
    bool is_found = job.entry && work_try(w, take_entry, &job);
    cJSON_Delete(entries);
    return is_found;
}

bool build_flags_look_up(const capture *c, const char *path, build_flags *out) {
    static const char NAME[] = "compile_commands.json";
    for (size_t i = 0; i < c->source_files->count; i++) {
        const char *file = c->source_files->items[i];
        if (strcmp(strrchr(file, '/') + 1, NAME) == 0 && look_in(c->w, file, path, out))
            return true;
    }
    for (size_t i = 0; i <= c->options->source_count; i++) {
        const char *above =
            i < c->options->source_count ? work_printf(c->w, "%s/..", c->options->sources[i]) : ".";
        if (look_in(c->w, work_printf(c->w, "%s/%s", above, NAME), path, out) ||
            look_in(c->w, work_printf(c->w, "%s/build/%s", above, NAME), path, out))
            return true;
    }
    return false;
}
