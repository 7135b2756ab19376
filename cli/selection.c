#include "cli/selection.h"

#include "base/must.h"
#include "base/typed.h"

#include <stdio.h>
#include <string.h>

const flag FLAG_STALE = {.name = "stale", .help = "include results for other versions of a space"};

const flag FLAG_MANIFEST = {
    .name = "manifest", .value = "FILE", .help = "an application's problems, in place of SPACE"};

bool manifest_read(const args *given, kerf_manifest **out, kerf_error *err) {
    const char *path = args_text(given, &FLAG_MANIFEST);
    *out = NULL;
    if (path && given->operand_count)
        return fail_input(err, "give a SPACE or --manifest, but not both");
    return !path || kerf_manifest_read(path, args_text(given, &FLAG_DB), out, err) == KERF_OK;
}

bool size_read(const char *typed, kerf_size *out, kerf_error *err) {
    typed_size size;
    if (!size_parse(typed, &size, err))
        return false;
    memcpy(out->lengths, size.lengths, sizeof out->lengths);
    return true;
}

bool settings_read_all(const args *given, const flag *which, arena *memory,
                       const kerf_setting **out, size_t *count, kerf_error *err) {
    kerf_setting *settings = must(arena_array(memory, given->flag_count, sizeof *settings));
    *out = settings;
    *count = 0;
    for (const char *typed; (typed = args_nth(given, which, *count));) {
        typed_setting parsed;
        if (!setting_parse(typed, &parsed, err))
            return false;
        settings[(*count)++] =
            (kerf_setting){.name = must(arena_string(memory, parsed.name)), .text = parsed.value};
    }
    return true;
}

bool selection_read(const args *given, arena *memory, kerf_filter *out, kerf_error *err) {
    kerf_size *sizes = must(arena_array(memory, given->flag_count, sizeof *sizes));
    *out = (kerf_filter){.db = args_text(given, &FLAG_DB),
                         .space = given->operand_count ? given->operands[0] : NULL,
                         .device = args_text(given, &FLAG_DEVICE),
                         .backend = args_text(given, &FLAG_BACKEND),
                         .objective = args_text(given, &FLAG_OBJECTIVE),
                         .sizes = sizes,
                         .stale = args_has(given, &FLAG_STALE)};
    for (const char *typed; (typed = args_nth(given, &FLAG_SIZE, out->size_count));)
        if (!size_read(typed, &sizes[out->size_count++], err))
            return false;
    return settings_read_all(given, &FLAG_SET, memory, &out->settings, &out->setting_count, err);
}

/* main() reports a failed write, with its cause. */
static int write_standard_output(void *unused, const char *data, size_t bytes) {
    (void)unused;
    fwrite(data, 1, bytes, stdout);
    return 0;
}

kerf_output output_read(const args *given) {
    const char *path = args_text(given, &FLAG_OUTPUT);
    return (kerf_output){.path = path && strcmp(path, "-") != 0 ? path : NULL,
                         .write = write_standard_output};
}
