#include "base/call.h"
#include "tuner/formats/deliver.h"
#include "tuner/formats/options.h"
#include "tuner/report/page.h"

#include <string.h>

typedef struct export_format {
    const char *name;
    const char *extension; /* of an output that picks this format; or NULL */
    export_writer *write;
} export_format;

/* The first is the default. */
static const export_format FORMATS[] = {
    {"csv", ".csv", export_csv},
    {"json", ".json", export_json},
    {"markdown", ".md", export_markdown},
    {"header", ".h", export_header},
    {"t4", NULL, export_t4},
    {"kernel-tuner", NULL, export_kernel_tuner},
    {"patch", ".patch", export_patch},
    {"diff", ".diff", export_patch},
};

static bool choose_format(const kerf_export_options *options, int *index, kerf_error *err) {
    const char *path = options->output.path, *names[COUNT_OF(FORMATS)];
    const char *extension = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        names[i] = FORMATS[i].name;
        if (extension && FORMATS[i].extension && strcasecmp(extension, FORMATS[i].extension) == 0)
            *index = (int)i;
    }
    return options_choose("format", options->format, names, COUNT_OF(names), index, err);
}

kerf_status kerf_export(const kerf_export_options *options, kerf_error *err) {
    api_call call;
    call_begin(&call);
    int index = 0;
    bool ok = OPTIONS_CHECK(options, &call.err) && choose_format(options, &index, &call.err) &&
              deliver_results(options, FORMATS[index].write, &call.err);
    return call_end(&call, ok, err);
}

kerf_status kerf_report(const kerf_report_options *options, kerf_error *err) {
    api_call call;
    call_begin(&call);
    bool ok = OPTIONS_CHECK(options, &call.err);
    if (ok) {
        kerf_export_options every_trial = {.filter = options->filter,
                                           .all = true,
                                           .output = options->output,
                                           .listener = options->listener};
        ok = deliver_results(&every_trial, report_write_page, &call.err);
    }
    return call_end(&call, ok, err);
}
