#include "tuner/formats/deliver.h"

#include "base/call.h"
#include "tuner/formats/inputs.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

/* On disk, or in memory where no temporary file can be made. */
static FILE *open_spool(void) {
    FILE *spool = tmpfile();
    int in_memory = spool ? -1 : memfd_create("kerf-export", MFD_CLOEXEC);
    if (in_memory >= 0 && !(spool = fdopen(in_memory, "w+")))
        close(in_memory);
    return spool;
}

static bool fail_spool(kerf_error *err) {
    return fail(err, KERF_IO_ERROR,
                "cannot write a temporary file in %s: %m; name a file as `output`", P_tmpdir);
}

static bool pass_on(FILE *spool, const kerf_output *output, kerf_error *err) {
    if (fflush(spool) != 0 || ferror(spool) || fseek(spool, 0, SEEK_SET) != 0)
        return fail_spool(err);
    char chunk[1 << 15];
    for (size_t bytes; (bytes = fread(chunk, 1, sizeof chunk, spool)) > 0;) {
        locale_t own = call_suspend();
        int refused = output->write(output->context, chunk, bytes);
        uselocale(own);
        if (refused)
            return fail(err, KERF_IO_ERROR, "the output's write function failed");
    }
    return !ferror(spool) || fail_spool(err);
}

/* Writers wait while results are read, so a slow reader, such as a pager, gets them afterwards. */
static bool write_spooled(selection *chosen, export_job job, export_writer *write,
                          const kerf_output *output, kerf_error *err) {
    job.out = open_spool();
    if (!job.out)
        return fail_spool(err);
    bool ok = write_results(chosen, job, write, err) && pass_on(job.out, output, err);
    fclose(job.out);
    return ok;
}

/* The stream's errors are found when it is closed. */
static int write_to_stream(void *stream, const char *data, size_t bytes) {
    fwrite(data, 1, bytes, stream);
    return 0;
}

static bool write_to_path(selection *chosen, export_job job, export_writer *write, const char *path,
                          kerf_error *err) {
    output_file file;
    if (!inputs_check_output(chosen, path, err) || !output_open(&file, path, err))
        return false;
    job.out = file.stream;
    kerf_output pipe = {.write = write_to_stream, .context = file.stream};
    bool ok = *file.temporary ? write_results(chosen, job, write, err)
                              : write_spooled(chosen, job, write, &pipe, err);
    return output_close(&file, ok, err);
}

bool deliver_results(const kerf_export_options *options, export_writer *write, kerf_error *err) {
    const kerf_output *output = &options->output;
    if (!output->path && !output->write)
        return fail_input(err, "`output` has neither a path nor a write function");
    selection chosen;
    export_job job = {.all = options->all != 0};
    bool ok = selection_open(&chosen, &options->filter, &options->listener, DB_READ, err);
    if (ok && output->path)
        ok = write_to_path(&chosen, job, write, output->path, err);
    else if (ok)
        ok = write_spooled(&chosen, job, write, output, err);
    selection_close(&chosen);
    return ok;
}
