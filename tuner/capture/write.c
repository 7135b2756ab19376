/* Puts a capture together inside the session's folder, checks that it compiles, and only then moves
 * it to where the user looks. */
#include "base/file.h"
#include "tuner/capture/capture.h"
#include "tuner/space/code_text.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *final_path(const capture *c, const char *ending) {
    const char *folder = c->options->folder;
    return work_printf(c->w, "%s%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                       c->stem, ending);
}

/* An earlier capture is never replaced. */
static void choose_stem(capture *c) {
    enum { MOST_LENGTH = 100 };
    char *plain = (char *)work_printf(c->w, "%.*s", MOST_LENGTH, c->name.plain);
    for (char *at = plain; *at; at++)
        if (!code_in_word(*at))
            *at = '_';
    c->stem = plain;
    for (int i = 2;
         access(final_path(c, ""), F_OK) == 0 || access(final_path(c, ".json"), F_OK) == 0; i++)
        c->stem = work_printf(c->w, "%s-%d", plain, i);
    c->folder = work_printf(c->w, "%s/new/%s", c->take_folder, c->stem);
    if (!file_make_parents(work_printf(c->w, "%s/.", c->folder), 0700, c->w->err))
        work_leave(c->w);
}

static const char *launch_json(const capture *c, const variation *varied) {
    workspace *w = c->w;
    const taken_launch *l = c->launch;
    string_list items = {0};
    LIST_ADD(w, items, work_printf(w, "\"kernel\": %s", varied->kernel));
    LIST_ADD(w, items, work_printf(w, "\"block\": %s", varied->block));
    LIST_ADD(w, items, work_printf(w, "\"grid\": %s", varied->grid));
    if (varied->driver_block)
        LIST_ADD(w, items, work_printf(w, "\"driver_block\": %s", varied->driver_block));
    if (varied->shared)
        LIST_ADD(w, items, work_printf(w, "\"shared\": %s", varied->shared));
    if (l->cluster[0])
        LIST_ADD(w, items,
                 work_printf(w, "\"cluster\": [%u, %u, %u]", (unsigned)l->cluster[0],
                             (unsigned)l->cluster[1], (unsigned)l->cluster[2]));
    if (l->is_cooperative)
        LIST_ADD(w, items, "\"cooperative\": true");
    LIST_ADD(w, items, work_printf(w, "\"args\": %s", data_arguments_json(c, varied)));
    return work_printf(w, "\"launches\": [{\n    %s\n  }]", work_join(w, items, ",\n    "));
}

static const char *origin_json(const capture *c) {
    workspace *w = c->w;
    const char *host = c->launching_file ? work_printf(w, ", \"launched_in\": %s",
                                                       work_quote(w, c->launching_file))
                                         : "";
    return work_printf(w, "\"captured\": {\"program\": %s, \"launch\": %llu, \"device\": %s%s}",
                       work_quote(w, *c->options->command), (unsigned long long)c->launch->number,
                       work_quote(w, c->launch->device), host);
}

static const char *write_space(capture *c, bool use_source) {
    workspace *w = c->w;
    variation varied = variation_choose(c, use_source);
    string_list keys = {0};
    LIST_ADD(w, keys, work_printf(w, "\"name\": \"%s\"", c->stem));
    LIST_ADD(w, keys, origin_json(c));
    if (use_source)
        code_write_source(c, &varied, &keys);
    else
        code_write_binary(c, &keys);
    layout_add_group(w, &keys, "parameters", "{}", varied.parameters);
    layout_add_group(w, &keys, "constraints", "[]", varied.constraints);
    data_write_keys(c, use_source, &keys);
    LIST_ADD(w, keys, launch_json(c, &varied));
    const char *json = work_printf(w, "{\n  %s\n}\n", work_join(w, keys, ",\n  "));
    const char *path = work_printf(w, "%s.json", c->folder);
    taken_write_file(w, path, json, strlen(json));
    return path;
}

/* Why it does not compile on the program's device, or NULL. */
static const char *find_fault(const capture *c, const char *path) {
    kerf_check_options check = {.request = {.space = path,
                                            .device = c->launch->device,
                                            .backend = BACKEND_NAMES[c->backend]},
                                .default_only = 1};
    kerf_error why;
    kerf_status status = kerf_check(&check, NULL, &why);
    if (status == KERF_OK || status == KERF_NO_DEVICE)
        return NULL;
    const char *cause = strstr(why.message, c->launch->device);
    cause = cause && *c->launch->device ? cause + strlen(c->launch->device) : why.message;
    cause += strspn(cause, ": ");
    return work_copy(c->w, cause, strcspn(cause, "\n"));
}

static void publish(const capture *c, const char *path) {
    if (rename(c->folder, final_path(c, "")) != 0)
        work_give_up(c->w, "cannot write %s: %m", final_path(c, ""));
    if (rename(path, final_path(c, ".json")) == 0)
        return;
    error_set(c->w->err, KERF_IO_ERROR, "cannot write %s: %m", final_path(c, ".json"));
    rename(final_path(c, ""), c->folder);
    work_leave(c->w);
}

const char *capture_write(capture *c) {
    taken_read_launch(c);
    choose_stem(c);
    source_find(c);
    signature_read(c);
    data_choose_buffers(c);
    bool has_source = c->code.parts.count;
    const char *path = write_space(c, has_source), *fault = find_fault(c, path);
    if (has_source && fault && file_exists(work_printf(c->w, "%s/binary", c->take_folder))) {
        CAPTURE_NOTE(c, "its source does not compile for kerf: %s", fault);
        has_source = false;
        fault = find_fault(c, path = write_space(c, false));
    }
    if (fault)
        CAPTURE_NOTE(c, "it needs an edit before it can be tuned: %s", fault);
    else if (!has_source)
        CAPTURE_NOTE(c, "only its launch shape can be tuned, from its compiled code%s",
                     c->code.parts.count        ? ""
                     : c->options->source_count ? ", since no file under `sources` defines it"
                                                : "; give its source with `sources`");
    publish(c, path);
    return final_path(c, ".json");
}
