#include "tuner/report/page.h"

#include "base/embedded.h"
#include "tuner/report/data.h"

extern const embedded_file REPORT_FILES[];

static const char *report_file(const char *name, size_t length) {
    for (const embedded_file *file = REPORT_FILES; file->path; file++) {
        const char *base = strrchr(file->path, '/') + 1;
        if (strncmp(base, name, length) == 0 && !base[length])
            return file->data;
    }
    return NULL;
}

/* Inside a script element, only "<" can start anything, and JSON has it in strings alone. */
static void write_as_script(const char *json, FILE *out) {
    for (const char *mark; (mark = strchr(json, '<')); json = mark + 1) {
        fwrite(json, 1, (size_t)(mark - json), out);
        fputs("\\u003c", out);
    }
    fputs(json, out);
}

/* In page.html, {{NAME}} stands for that file, and {{data}} for the data. */
static void write_page(const char *data, FILE *out) {
    const char *rest = report_file("page.html", strlen("page.html"));
    for (const char *mark; rest && (mark = strstr(rest, "{{"));) {
        const char *name = mark + 2;
        size_t length = strcspn(name, "}");
        const char *file = report_file(name, length);
        fwrite(rest, 1, (size_t)(mark - rest), out);
        if (file)
            fputs(file, out);
        else
            write_as_script(data, out);
        rest = name + length + 2;
    }
    fputs(rest ? rest : "", out);
}

bool report_write_page(const export_job *job, kerf_error *err) {
    text data = {0};
    bool ok = report_write_data(job->found, &data, err) && (!data.failed || fail_memory(err));
    if (ok)
        write_page(text_string(&data), job->out);
    text_free(&data);
    return ok;
}
