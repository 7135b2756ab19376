/* kerf_draft() and kerf_signature() */
#include "tuner/draft/draft.h"
#include "tuner/draft/files.h"
#include "tuner/draft/signature.h"
#include "tuner/formats/options.h"
#include "tuner/space/space.h"
#include "tuner/tune_api/listener.h"

#include <string.h>

typedef struct drafting {
    const kerf_source *source;
    const char *path;
    const kerf_listener *listener;
    text space, json;
} drafting;

static bool check_source(const kerf_source *source, kerf_error *err) {
    return OPTIONS_CHECK(source, err) &&
           (source->part_count || fail_input(err, "`parts` names no file and holds no code")) &&
           options_check_strings("parts", source->parts, source->part_count, err) &&
           options_check_strings("include", source->include, source->include_count, err);
}

static void write_signature(workspace *w, void *context) {
    drafting *job = context;
    kerf_source found = *job->source;
    reading r = files_read_kernel(w, &found);
    text_add(&job->json, signature_json(&r));
}

kerf_status kerf_signature(const kerf_source *source, char **json, kerf_error *err) {
    api_call call;
    call_begin(&call);
    if (json)
        *json = NULL;
    drafting job = {.source = source};
    bool ok = check_source(source, &call.err) && work_run(write_signature, &job, &call.err) &&
              text_hand_over(&job.json, json, &call.err);
    text_free(&job.json);
    return call_end(&call, ok, err);
}

/* Whatever they define is unknown to the guesses. The toolkit's headers are expected to be so. */
static void note_missing_headers(const drafting *job, const reading *r) {
    string_list missing = r->u->source.missing_headers;
    for (size_t i = 0; i < missing.count; i++)
        if (*missing.items[i] == '"')
            listener_note(job->listener,
                          "cannot find the header %s; if it is your own, give its folder with "
                          "`include`",
                          missing.items[i]);
}

static const char *strings_json(workspace *w, string_list strings) {
    string_list quoted = {0};
    for (size_t i = 0; i < strings.count; i++)
        LIST_ADD(w, quoted, work_quote(w, strings.items[i]));
    return work_join(w, quoted, ", ");
}

static void write_draft(workspace *w, void *context) {
    drafting *job = context;
    kerf_source found = *job->source;
    reading r = files_read_kernel(w, &found);
    note_missing_headers(job, &r);
    const char *source, *include;
    string_list guesses = {0};
    for (size_t i = job->source->include_count; i < found.include_count; i++)
        LIST_ADD(w, guesses, work_printf(w, "its headers are in %s", found.include[i]));
    files_describe(w, &found, job->path, &source, &include);
    const char *drafted = draft_space(&r, source, include, &guesses);
    space *parsed;
    if (!space_parse(drafted, strlen(drafted), job->path, r.u->backend, KERF_KERNEL_TIME, &parsed,
                     w->err)) {
        error_prefix(w->err, "cannot draft a space for %s", r.kernel->qualified_name);
        work_leave(w);
    }
    space_close(parsed);
    text_add(&job->space, drafted);
    text_add(&job->json,
             work_printf(w, "{\"kernel\": %s, \"kernels\": [%s], \"guesses\": [%s]}",
                         work_quote(w, r.kernel->qualified_name),
                         strings_json(w, reading_kernel_names(r.u)), strings_json(w, guesses)));
}

static bool draft(const kerf_draft_options *options, char **space_text, char **json,
                  kerf_error *err) {
    drafting job = {.source = &options->source,
                    .path = options->path ? options->path : "the draft",
                    .listener = &options->listener};
    bool ok = check_source(job.source, err) && work_run(write_draft, &job, err) &&
              text_hand_over(&job.space, space_text, err) && text_hand_over(&job.json, json, err);
    if (!ok && space_text) {
        kerf_text_free(*space_text);
        *space_text = NULL;
    }
    text_free(&job.space);
    text_free(&job.json);
    return ok;
}

kerf_status kerf_draft(const kerf_draft_options *options, char **space_text, char **json,
                       kerf_error *err) {
    api_call call;
    call_begin(&call);
    if (space_text)
        *space_text = NULL;
    if (json)
        *json = NULL;
    bool ok = OPTIONS_CHECK(options, &call.err) && draft(options, space_text, json, &call.err);
    return call_end(&call, ok, err);
}
