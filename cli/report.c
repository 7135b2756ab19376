#include "base/embedded.h"
#include "base/must.h"
#include "cli/export/deliver.h"
#include "cli/report/data.h"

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

static bool write_report(const export_job *job, kerf_error *err) {
    text data = {0};
    bool ok = report_write_data(job->found, &data, err);
    must_succeed(!data.failed);
    if (ok)
        write_page(text_string(&data), job->out);
    text_free(&data);
    return ok;
}

static bool run_report(const args *given, kerf_error *err) {
    const char *path = args_text(given, &FLAG_OUTPUT);
    if (!path)
        return fail_input(err, "name the page to write, as in: kerf report -o report.html");
    if (!deliver_results(given, true, write_report, err))
        return false;
    if (strcmp(path, "-") != 0)
        say("wrote %s", path);
    return true;
}

const command report_command = {
    .name = "report",
    .operands = "[SPACE]",
    .max_operands = 1,
    .summary = "Write the results as one self-contained HTML page",
    .details = "The page lists the winners, and for each one draws how the search went, which\n"
               "parameters matter and what failed. It uses no network. The options narrow it as\n"
               "they do `kerf export`.",
    .examples = "kerf report -o report.html\nkerf report gaussian --device H100 -o gaussian.html",
    .flags = (const flag *const[]){&FLAG_OUTPUT, SELECTION_FLAGS, NULL},
    .run = run_report,
};
