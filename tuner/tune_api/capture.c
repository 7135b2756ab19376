/* kerf_capture() */
#include "tuner/capture/kernels.h"
#include "tuner/capture/program.h"
#include "tuner/formats/options.h"
#include "tuner/tune_api/listener.h"

#include <string.h>
#include <sys/wait.h>

typedef struct capturing {
    const kerf_capture_options *options;
    program_run run;
    text json;
} capturing;

static bool check_options(const kerf_capture_options *options, kerf_error *err) {
    if (!options->command || !*options->command)
        return fail_input(err, "there is no program to run");
    if (!options->folder || !*options->folder)
        return fail_input(err, "name a folder for the captures with `folder`");
    if (options->kernel_count > MAX_WANTED)
        return fail_input(err, "`kernels` has more than the limit of %d names", MAX_WANTED);
    return options_check_strings("kernels", options->kernels, options->kernel_count, err) &&
           options_check_strings("sources", options->sources, options->source_count, err);
}

static const char *ending_json(workspace *w, int status) {
    return WIFSIGNALED(status)
               ? work_printf(w, "\"exit_status\": null, \"signal\": %d", WTERMSIG(status))
               : work_printf(w, "\"exit_status\": %d, \"signal\": null", WEXITSTATUS(status));
}

static _Noreturn void explain_no_kernel(workspace *w, const session *s, const char *program) {
    if (*s->problem)
        work_give_up(w, "no kernel of %s was seen: %s", program, s->problem);
    if (s->process_count)
        work_give_up(w, "%s launched no kernel", program);
    work_give_up(
        w,
        "%s launched no kernel: it started neither CUDA nor OpenCL, or did so with a cleared environment",
        program);
}

static void run_and_capture(workspace *w, void *context) {
    capturing *job = context;
    const kerf_capture_options *options = job->options;
    string_list files = source_files_list(w, options);
    if (!program_run_to_end(options, &job->run, w->err))
        work_leave(w);
    session *s = memcpy(WORK_NEW(w, session), job->run.session, sizeof *s);
    kernel_list kernels = kernels_list(w, s);
    const char *unknown = kernels_choose(kernels, options);
    size_t failures = kernels_capture(
        w, kernels, s,
        (capture){
            .w = w, .options = options, .source_files = &files, .session_folder = job->run.folder});
    text_add(&job->json,
             work_printf(w, "{%s, \"kernels\": [%s]}", ending_json(w, job->run.wait_status),
                         kernels_json(w, kernels)));
    if (kernels.count == 0)
        explain_no_kernel(w, s, *options->command);
    if (*s->problem && !failures)
        listener_note(&options->listener, "warning: %s", s->problem);
    if (unknown)
        work_give_up(w, "%s launched no kernel named %s", *options->command, unknown);
    if (failures)
        work_give_up(w, "%zu kernel%s could not be captured", failures, plural(failures));
}

kerf_status kerf_capture(const kerf_capture_options *options, char **json, kerf_error *err) {
    api_call call;
    call_begin(&call);
    if (json)
        *json = NULL;
    capturing job = {.options = options, .run = {.descriptor = -1}};
    bool ok = OPTIONS_CHECK(options, &call.err) && check_options(options, &call.err) &&
              work_run(run_and_capture, &job, &call.err);
    program_run_close(&job.run);
    ok = (!job.json.length || text_hand_over(&job.json, json, &call.err)) && ok;
    text_free(&job.json);
    return call_end(&call, ok, err);
}
