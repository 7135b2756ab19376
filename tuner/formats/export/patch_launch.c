#include "tuner/formats/export/patch_launch.h"

#include "tuner/capture/kernel_name.h"
#include "tuner/draft/launch_site.h"

#include <stdlib.h>

static bool find_by_ending(const char *path, char out[PATH_MAX]) {
    for (const char *at = path; at; at = strchr(at + 1, '/'))
        if (file_exists(at + (at > path)) && realpath(at + (at > path), out))
            return true;
    return false;
}

bool patch_find_original(const space *s, const char *path, char out[PATH_MAX]) {
    static const char COPIES[] = "/" CAPTURE_COPIES "/";
    bool is_inside = s->captured && strncmp(path, s->folder, strlen(s->folder)) == 0;
    const char *copied = is_inside ? strstr(path + strlen(s->folder), COPIES) : NULL;
    return (copied && find_by_ending(copied + strlen(COPIES) - 1, out)) || realpath(path, out);
}

typedef struct launch_numbers {
    int64_t block[3], grid[3], shared;
    bool driver_chooses;
} launch_numbers;

typedef struct launch_job {
    const problem *winner;
    const step *launch;
    launch_numbers before, after;
    string_list changed; /* the parameters that the winner changes */
    const char *path, *contents;
    host_file file;
    arena *memory;
    launch_patch *out;
} launch_job;

static launch_numbers evaluate(workspace *w, const step *s, const value *slots) {
    launch_numbers n = {.block = {1, 1, 1}, .grid = {1, 1, 1}};
    bool ok = (!s->shared || expr_count(s->shared, slots, 0, &n.shared, w->err)) &&
              (!s->driver_block || expr_test(s->driver_block, slots, &n.driver_chooses, w->err));
    for (size_t i = 0; ok && i < s->block.count; i++)
        ok = expr_count(s->block.items[i], slots, 1, &n.block[i], w->err);
    for (size_t i = 0; ok && i < s->grid.count; i++)
        ok = expr_count(s->grid.items[i], slots, 1, &n.grid[i], w->err);
    for (size_t i = 0; ok && i < s->args.field_count; i++) {
        int64_t bytes = 0;
        const argument *a = &s->args.fields[i];
        ok = a->kind != ARG_LOCAL || expr_count(a->value, slots, 0, &bytes, w->err);
        n.shared += bytes;
    }
    if (!ok)
        work_leave(w);
    return n;
}

static bool is_opencl(const launch_job *job) {
    return job->winner->space->backend == BACKEND_OPENCL;
}

/* As the host gives it: in blocks on CUDA, and in threads on OpenCL. */
static int64_t host_grid(const launch_job *job, const launch_numbers *n, size_t axis) {
    return n->grid[axis] * (is_opencl(job) ? n->block[axis] : 1);
}

/* The changed parameters that `e` reads, and that the host's own source can define too. */
static string_list shared_definitions(workspace *w, const launch_job *job, const expr *e) {
    string_list names = {0};
    for (size_t i = 0; i < job->changed.count && !is_opencl(job); i++)
        if (find_word(e->source, job->changed.items[i]) &&
            find_word(job->winner->space->sources[0]->text, job->changed.items[i]))
            LIST_ADD(w, names, job->changed.items[i]);
    return names;
}

static size_t offset_of(const launch_job *job, const token *number) {
    size_t earlier = 0;
    for (const token *t = number - 1; t->line == number->line; t--)
        earlier += token_is(t, number->text);
    const char *clean = job->file.code, *own = job->contents + bom_length(job->contents);
    for (size_t line = 1; line < number->line; line++) {
        clean = code_next_line(clean);
        own = code_next_line(own);
    }
    const char *at = find_word(clean, number->text);
    while (at && earlier--)
        at = find_word(at + strlen(number->text), number->text);
    size_t offset = at ? (size_t)(own - job->contents + (at - clean)) : SIZE_MAX;
    if (offset > strlen(job->contents) ||
        strncmp(job->contents + offset, number->text, strlen(number->text)) != 0)
        work_give_up(job->file.w, "the block's number is hard to find in %s", job->path);
    return offset;
}

static void replace_number(workspace *w, launch_job *job, const token *number, int64_t size) {
    size_t start = offset_of(job, number);
    replacement r = {.path = arena_string(job->memory, job->path),
                     .start = start,
                     .end = start + strspn(number->text, "0123456789abcdefxABCDEFX'"),
                     .text = arena_printf(job->memory, "%lld", (long long)size)};
    if (!r.path || !r.text)
        work_give_up(w, "out of memory");
    for (size_t i = 0; i < job->out->count; i++)
        if (job->out->items[i].start == start)
            return;
    if (job->out->count == COUNT_OF(job->out->items))
        work_give_up(w, "several places set its block");
    job->out->items[job->out->count++] = r;
}

/* Adds the names that carry the change to `names`. */
static void change_block(workspace *w, launch_job *job, const launch_site *site, size_t axis,
                         string_list *names) {
    string_list patched = shared_definitions(w, job, job->launch->block.items[axis]);
    const token *number = launch_site_find_number(&job->file, site, axis, patched, names);
    bool is_real;
    if (patched.count && launch_site_follows(&job->file, site, site->block, patched))
        return;
    if (!number || number->kind != TOKEN_NUMBER ||
        token_number(number, &is_real) != (double)job->before.block[axis])
        work_give_up(w, "no one number in %s sets its block", job->path);
    for (size_t other = 0; other < job->launch->block.count; other++)
        if (job->after.block[other] != job->after.block[axis] &&
            launch_site_find_number(&job->file, site, other, patched, &(string_list){0}) == number)
            work_give_up(w, "%s:%u sets two axes of its block", job->path, number->line);
    if (launch_site_shares(&job->file, site, *names))
        work_give_up(w, "%s:%u sets the block for other kernels too", job->path, number->line);
    replace_number(w, job, number, job->after.block[axis]);
}

static void check_grid(workspace *w, const launch_job *job, const launch_site *site, size_t axis,
                       string_list block_names) {
    if (host_grid(job, &job->before, axis) == host_grid(job, &job->after, axis))
        return;
    string_list definitions = shared_definitions(w, job, job->launch->grid.items[axis]);
    bool block_changes = job->before.block[axis] != job->after.block[axis];
    bool follows = block_changes ? launch_site_follows(&job->file, site, site->grid, block_names)
                                 : definitions.count > 0;
    for (size_t i = 0; i < definitions.count; i++)
        follows &= launch_site_follows(&job->file, site, site->grid,
                                       (string_list){definitions.items + i, 1});
    bool is_exact = job->before.grid[axis] * job->before.block[axis] ==
                    job->after.grid[axis] * job->after.block[axis];
    if (!follows || !(is_exact || launch_site_rounds_up(&job->file, site, site->grid)))
        work_give_up(w, "the grid at %s:%u is not seen to follow", job->path, site->place->line);
}

static void change_site(workspace *w, launch_job *job, const launch_site *site) {
    string_list all_names = {0};
    for (size_t axis = 0; axis < job->launch->block.count && axis < job->launch->grid.count;
         axis++) {
        string_list names = {0};
        if (job->before.block[axis] != job->after.block[axis])
            change_block(w, job, site, axis, &names);
        check_grid(w, job, site, axis, names);
        for (size_t i = 0; i < names.count; i++)
            LIST_ADD(w, all_names, names.items[i]);
    }
    if (job->after.shared > job->before.shared &&
        !launch_site_follows(&job->file, site, site->shared, all_names))
        work_give_up(w, "its shared memory is not seen to follow");
}

static void change_program(workspace *w, void *context) {
    launch_job *job = context;
    const space *s = job->winner->space;
    char path[PATH_MAX];
    text contents = {0};
    if (job->before.driver_chooses)
        work_give_up(w, "the program leaves the local size to the driver");
    if (!*s->launched_in || !find_by_ending(s->launched_in, path))
        work_give_up(w, "its launch was not found in the program's source");
    job->path = work_printf(w, "%s", path);
    bool is_read = file_read(path, SOURCE_MAX_BYTES, &contents, w->err);
    job->contents = work_take(w, &contents);
    if (!is_read)
        work_leave(w);
    const char *kernel = work_copy(w, job->launch->kernel, strcspn(job->launch->kernel, "<"));
    job->file = host_file_read(w, job->contents, s->backend, kernel_name_read(w, kernel).plain);
    size_t count = 0;
    for (size_t i = 0; i < job->file.sites.count; i++)
        if (job->file.sites.items[i].is_wanted && ++count)
            change_site(w, job, &job->file.sites.items[i]);
    if (count == 0)
        work_give_up(w, "its launch is no longer in %s", path);
}

static const char *axes_text(workspace *w, const launch_job *job, const int64_t numbers[3]) {
    string_list items = {0};
    for (size_t axis = 0; axis < job->launch->block.count; axis++)
        LIST_ADD(w, items, work_printf(w, "%lld", (long long)numbers[axis]));
    return work_join(w, items, ", ");
}

static void write_advice(workspace *w, launch_job *job, const char *cause) {
    int64_t grid[3];
    for (size_t axis = 0; axis < 3; axis++)
        grid[axis] = host_grid(job, &job->after, axis);
    const char *shared =
        job->after.shared == job->before.shared
            ? ""
            : work_printf(w, ", and %lld bytes of %s memory", (long long)job->after.shared,
                          is_opencl(job) ? "local" : "shared");
    job->out->count = 0;
    job->out->by_hand = arena_printf(
        job->memory,
        "change the launch by hand, since %s: give it the %s (%s) and, for the captured data, the %s (%s)%s",
        cause, is_opencl(job) ? "local size" : "block", axes_text(w, job, job->after.block),
        is_opencl(job) ? "global size" : "grid", axes_text(w, job, grid), shared);
}

static void compare_launches(workspace *w, void *context) {
    launch_job *job = context;
    const space *s = job->winner->space;
    problem *usual = WORK_NEW(w, problem);
    *usual = *job->winner;
    problem_bind(usual, s->default_config);
    job->before = evaluate(w, job->launch, usual->slots);
    job->after = evaluate(w, job->launch, job->winner->slots);
    for (size_t i = 0; i < s->parameter_count; i++)
        if (parameter_find(&s->parameters[i], job->winner->slots[SLOT_PARAMETERS + i]) !=
            s->default_config[i])
            LIST_ADD(w, job->changed, s->parameters[i].name);
    bool is_same = memcmp(job->before.block, job->after.block, sizeof job->after.block) == 0 &&
                   memcmp(job->before.grid, job->after.grid, sizeof job->after.grid) == 0 &&
                   job->before.shared == job->after.shared &&
                   job->before.driver_chooses == job->after.driver_chooses;
    if (!is_same && !work_try(w, change_program, job))
        write_advice(w, job, work_printf(w, "%s", w->err->message));
}

bool patch_launch(const problem *winner, arena *memory, launch_patch *out, kerf_error *err) {
    const step_list *steps = &winner->space->steps;
    *out = (launch_patch){0};
    if (steps->count != 1 || steps->items->kind != STEP_LAUNCH)
        return true;
    launch_job job = {.winner = winner, .launch = steps->items, .memory = memory, .out = out};
    return work_run(compare_launches, &job, err);
}
