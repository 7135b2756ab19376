#include "cli/export/deliver.h"

static bool write_results(selection *chosen, export_job job, export_writer *write,
                          kerf_error *err) {
    results found;
    if (!results_open(&found, chosen, err))
        return false;
    job.found = &found;
    bool ok = write(&job, err);
    results_close(&found);
    return ok;
}

/* Writers wait while results are read, so a slow pipe, such as a pager, gets them afterwards. */
static bool write_spooled(selection *chosen, export_job job, export_writer *write,
                          kerf_error *err) {
    FILE *destination = job.out, *spool = tmpfile();
    if (!spool)
        return write_results(chosen, job, write, err);
    job.out = spool;
    bool ok = write_results(chosen, job, write, err);
    if (ok && fseek(spool, 0, SEEK_SET) == 0) {
        char chunk[1 << 16];
        for (size_t bytes; !ferror(spool) && (bytes = fread(chunk, 1, sizeof chunk, spool)) > 0;)
            fwrite(chunk, 1, bytes, destination);
    }
    if (ok && ferror(spool))
        ok = fail(err, KERF_IO_ERROR, "cannot write a temporary file in %s: %m; use -o FILE",
                  P_tmpdir);
    fclose(spool);
    return ok;
}

static bool check_output(const selection *chosen, const char *path, kerf_error *err) {
    const args *given = chosen->given;
    if (path && file_same(path, db_path(chosen->db)))
        return fail_input(err, "-o %s is the database itself; name another file", path);
    if (path && given->operand_count > 0 && file_same(path, given->operands[0]))
        return fail_input(err, "-o %s is the space file itself; name another file", path);
    return true;
}

bool deliver_results(const args *given, bool all, export_writer *write, kerf_error *err) {
    const char *path = args_text(given, &FLAG_OUTPUT);
    selection chosen;
    output_file out;
    bool ok = selection_open(&chosen, given, DB_READ, err) && check_output(&chosen, path, err) &&
              output_open(&out, path, err);
    if (ok) {
        export_job job = {.given = given, .all = all, .out = out.stream};
        ok = (*out.temporary ? write_results : write_spooled)(&chosen, job, write, err);
        ok = output_close(&out, ok, err);
    }
    selection_close(&chosen);
    return ok;
}
