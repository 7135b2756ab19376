/* Files that a mistyped output name must not destroy, known by what they hold. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_READ = 4000000, MARK_WITHIN = 4096 };

static const char GENERATED_MARK[] = "Written by kerf";

/* Reads up to `most` bytes of a plain file, and ends them with a NUL. */
static size_t read_start(const char *path, char *out, size_t most) {
    int fd = file_exists(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t got = fd < 0 ? 0 : TEMP_FAILURE_RETRY(read(fd, out, most));
    if (fd >= 0)
        close(fd);
    size_t length = got < 0 ? 0 : (size_t)got;
    out[length] = '\0';
    return length;
}

bool file_is_generated(const char *path) {
    char start[MARK_WITHIN + 1];
    read_start(path, start, MARK_WITHIN);
    return strstr(start, GENERATED_MARK) != NULL;
}

/* Whether the outermost object has that key. Parsing would miss a space that is half edited. */
static bool has_outer_key(const char *json, const char *key) {
    size_t length = strlen(key);
    long depth = 0;
    for (const char *at = json; *at; at++) {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (*at != '"')
            continue;
        const char *name = ++at;
        for (; *at && *at != '"'; at++)
            at += at[0] == '\\' && at[1];
        if (!*at)
            return false;
        if (depth == 1 && (size_t)(at - name) == length && strncmp(name, key, length) == 0 &&
            at[1 + strspn(at + 1, " \t\r\n")] == ':')
            return true;
    }
    return false;
}

static bool is_space(const char *contents) {
    const char *json = contents + bom_length(contents);
    if (json[strspn(json, " \t\r\n")] != '{')
        return false;
    return has_outer_key(json, "ConfigurationSpace") ||
           has_outer_key(json, "KernelSpecification") ||
           (has_outer_key(json, "buffers") && has_outer_key(json, "launches"));
}

static bool has_extension(const char *path, const char *const *extensions, size_t count) {
    const char *own = strrchr(path, '.');
    for (size_t i = 0; own && i < count; i++)
        if (strcasecmp(own, extensions[i]) == 0)
            return true;
    return false;
}

/* The name counts too, since an exported table may quote a kernel in a compiler's message. */
static bool is_kernel_source(const char *path, const char *contents) {
    static const char *const kernels[] = {".cu", ".cl", ".clh", ".opencl", ".hip"};
    static const char *const code[] = {".h", ".cuh", ".hh", ".hpp", ".inc", ".c", ".cc", ".cpp"};
    static const char *const marks[] = {"__global", "__device__", "__kernel", "kernel void"};
    if (file_is_generated(path))
        return false;
    if (has_extension(path, kernels, COUNT_OF(kernels)))
        return true;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (has_extension(path, code, COUNT_OF(code)) && strstr(contents, marks[i]))
            return true;
    return false;
}

/* What it is, if that is something to keep; else NULL. */
static const char *precious_kind(const char *path, const char *contents) {
    if (strcmp(contents, "SQLite format 3") == 0)
        return "a database";
    if (strncmp(contents, "\x93NUMPY", 6) == 0)
        return "a NumPy array";
    if (is_space(contents))
        return "a space file";
    return is_kernel_source(path, contents) ? "a kernel's source" : NULL;
}

bool file_check_output(const char *path, const char *const *inputs, size_t input_count,
                       kerf_error *err) {
    char target[PATH_MAX];
    if (!file_exists(path) || !realpath(path, target))
        return true;
    for (size_t i = 0; i < input_count; i++)
        if (inputs[i] && file_same(path, inputs[i]))
            return fail_input(err, "writing %s would overwrite the input %s; name another file",
                              path, inputs[i]);
    char *contents = malloc(MOST_READ + 1);
    if (!contents)
        return fail_memory(err);
    size_t length = read_start(target, contents, MOST_READ);
    const char *kind = length ? precious_kind(target, contents) : NULL;
    free(contents);
    return !kind || fail_input(err, "%s is %s, which kerf does not overwrite; name another file",
                               path, kind);
}
