/* libkerf-tune: tunes, checks and drafts spaces, and manages the database that libkerf reads.
 *
 * The library never prints or exits, and loads no GPU driver or compiler into your process: those
 * run in worker processes, so a kernel that crashes or hangs costs one trial.
 *
 * Errors are as in kerf.h. A message names a field of an options struct in `backticks`.
 * Options: start from all zeros, since a field left out means the default. Nothing in them is kept
 * by a call. Later versions take new fields from `reserved`.
 * Threads: any number of calls may run at once. */
#ifndef KERF_TUNE_H
#define KERF_TUNE_H

#include "kerf.h"

#ifdef __cplusplus
extern "C" {
#endif

/* How a call reports while it works. Each function may be NULL. They are called on the thread that
 * made the call, with no lock held, and in the caller's locale. */
typedef struct kerf_listener {
    void *context;
    /* A remark or a warning, with no newline at its end. */
    void (*note)(void *context, const char *message);
    /* Asked several times a second. Not 0 ends the call early, with the work so far stored. */
    int (*cancelled)(void *context);
} kerf_listener;

/* Frees a string that a function of this library returned through a `char **`. */
KERF_API void kerf_text_free(char *string);

/* ---- Problems ---- */

/* The contents of one of the space's buffers, laid out as the kernel sees them. */
typedef struct kerf_array {
    const char *name;
    const void *data; /* in host memory; it is only read */
    size_t bytes;     /* exactly what the buffer takes at the problem's size */
} kerf_array;

/* The library allocates the next two structs, and later versions may add fields at the end of the
 * second. */
typedef struct kerf_reference_buffer {
    const char *name;
    const char *type; /* as in a space: "f32" */
    int is_output;
    size_t axis_count;
    int64_t shape[8];
    /* An input is only to be read. An output starts as zeros, or for "inout" as its input. */
    void *data;
    size_t bytes;
} kerf_reference_buffer;

typedef struct kerf_reference_call {
    const kerf_reference_buffer *buffers; /* the "in", "out" and "inout" ones, as declared */
    size_t buffer_count;
    const kerf_setting *values; /* the sizes, in order, and then the constants and scalars */
    size_t value_count;
} kerf_reference_call;

/* Lengths in the order of the space's "size". The first 0 ends them. */
typedef struct kerf_size {
    int64_t lengths[KERF_MAX_SIZES];
} kerf_size;

/* One problem, or with `suite` or no space, several. */
typedef struct kerf_problem {
    /* The space, size, settings and objective. A space may also be JSON text, and NULL means every
     * built-in at its usual sizes. A size of 0 is the space's own. A setting of a parameter pins
     * it. All problems of one call name the same device; "all" means every GPU at once. */
    kerf_request request;
    int both_objectives; /* not 0: also the other objective, where the space has a pipeline */
    /* In place of the size: one of the space's suites or, for conv2d, the path of a Darknet .cfg or
     * an ONNX model. Settings of width and height are then those of the network's input. */
    const char *suite;
    /* kerf_tune() only, in place of the size: the least and the greatest. It finds a few
     * configurations, and a rule that chooses among them at every size between. */
    const kerf_size *range;
    const char *image; /* a file that gives the pixels, and the size unless the request has one */
    double weight;     /* how much it counts beside the call's other problems; 0: 1 */

    /* The data set. An input that is not here is filled as the space says. */
    const kerf_array *inputs;
    size_t input_count;
    /* In place of the space's reference. Outputs that are not here are not compared. */
    const kerf_array *expected;
    size_t expected_count;
    /* Likewise, but it writes the outputs for any inputs, so that a winner can be checked on other
     * ones and at other sizes. It is called as a listener is. Not 0 means that it has no answer. */
    int (*reference)(void *context, const kerf_reference_call *call);
    void *reference_context;
    void *reserved[8];
} kerf_problem;

/* An application's problems, from a file that lists them. */
typedef struct kerf_manifest {
    kerf_problem *problems; /* the caller may change them, as to name a device */
    size_t count;
} kerf_manifest;

/* Checks each line against its space, and names the first that is at fault. `db` is as for
 * kerf_open(), and is read only to find a space by its name. */
KERF_API kerf_status kerf_manifest_read(const char *path, const char *db, kerf_manifest **out,
                                        kerf_error *err);
KERF_API void kerf_manifest_free(kerf_manifest *manifest);

/* ---- Tuning ---- */

/* The library allocates it, and later versions may add fields at its end. */
typedef struct kerf_progress {
    const char *problem; /* "gaussian 1920x1080" */
    size_t problem_index, problem_count;
    size_t trials;         /* of this problem, in this call; all of them are stored */
    double configurations; /* how many there are; perhaps an estimate */
    double best_ms;        /* NaN until one is right */
    double seconds, budget;
} kerf_progress;

#define KERF_NO_NEW_TRIALS (-1)
#define KERF_MAX_JOBS 256

typedef struct kerf_tune_options {
    const char *db; /* as for kerf_open() */
    double budget;  /* seconds for the whole call; 0: 30 a problem, and at most 300 with no space */
    /* New trials for each problem, or KERF_NO_NEW_TRIALS. 0: until more are unlikely to help. */
    int64_t trials;
    const char *strategy; /* "auto", "random" or "exhaustive" */
    uint64_t seed;
    size_t jobs;                         /* compile processes; 0: the cores available */
    double compile_timeout, run_timeout; /* seconds for one; 0: 60 and 10 */
    int warm_cache;                      /* not 0: do not empty the GPU's L2 cache before a run */
    /* "I/N" for part I of N, from 0; or "auto", under Slurm or MPI. %s in `db` becomes I. */
    const char *shard;
    int low_priority; /* not 0: the workers take only processor time that nothing else wants */

    int new_inputs, carry; /* kerf_verify() only */
    /* kerf_bench() only. "previous" or "stored": compare with that version of each space. */
    const char *against;
    double max_slowdown; /* 0.1 is 10%; 0: 0.05 */

    kerf_listener listener;
    /* Called several times a second, as the listener is and with its context. */
    void (*progress)(void *context, const kerf_progress *progress);
    void *reserved[8];
} kerf_tune_options;

/* In each of the next three, `options` may be NULL. `json` may be NULL too; else it gets what the
 * command of that name prints with --json. Once work has begun that is so after a failure as well,
 * so free it either way. A cancelled call gives KERF_CANCELLED. */

/* Searches for each problem's quickest right configuration, and stores every trial as it finishes.
 * kerf_lookup() and kerf_plan_create() then serve the winners, and the same call goes on from where
 * this one stopped. A problem that fails is the call's error, but the others are still tuned. */
KERF_API kerf_status kerf_tune(const kerf_problem *problems, size_t count,
                               const kerf_tune_options *options, char **json, kerf_error *err);

/* Puts the stored winners, or the configuration that the settings pin, through all of a winner's
 * checks and the installed race and memory checkers. A problem with no size stands for every one
 * that is stored. A failure is stored as a veto, and is KERF_LAUNCH_FAILED. A pass that repeats the
 * runs behind a configuration's vetoes lifts them; with `new_inputs`, runs that failed on inputs
 * which have since been corrected are repeated on the corrected ones.
 * With `carry` it checks every device's winners of earlier versions instead, and those that pass
 * are served again. */
KERF_API kerf_status kerf_verify(const kerf_problem *problems, size_t count,
                                 const kerf_tune_options *options, char **json, kerf_error *err);

/* Times the presets, the default and the stored winner side by side, beside the device's limits and
 * the space's C reference. Stores nothing, and has no budget.
 * With `against` it times two versions' winners in turns instead. It is KERF_LAUNCH_FAILED if the
 * new one is surely slower than `max_slowdown` allows, or is wrong where the other is right. */
KERF_API kerf_status kerf_bench(const kerf_problem *problems, size_t count,
                                const kerf_tune_options *options, char **json, kerf_error *err);

/* ---- Sweeps ---- */

/* The library allocates it, and later versions may add fields at its end. */
typedef struct kerf_trial {
    const size_t *choices; /* for each parameter, as declared: the index of its value */
    const char *device;
    const char *status, *message; /* "ok", or as in a stored trial */
    const double *samples_ms;     /* these and the outputs are there only if it is ok */
    size_t sample_count;
    const kerf_array *outputs;
    size_t output_count;
    double compile_ms, verify_ms, timing_ms;
    double configurations; /* how many there are; perhaps an estimate */
} kerf_trial;

#define KERF_MAX_SAMPLES 1000
#define KERF_MAX_SWEPT_BYTES 1000000000

typedef struct kerf_sweep_options {
    kerf_tune_options tuning;        /* a budget of 0 is no limit */
    size_t samples;                  /* for each trial; 0: 7 */
    const char *const *output_names; /* whose contents each trial is to bring */
    size_t output_count;
    /* These are called as the listener is, and with its context. `allows` may be NULL; 0 rules a
     * configuration out. What `trial` returns, if above 0, is what the search is to make least in
     * place of the time. */
    int (*allows)(void *context, const size_t *choices);
    double (*trial)(void *context, const kerf_trial *trial);
    void *reserved[8];
} kerf_sweep_options;

/* Times one problem's configurations for a caller who draws their own conclusions. It compares only
 * the outputs that `expected` has, names no winner, and neither reads nor writes stored results.
 * `json`, which may be NULL, gets {"results": [{"device", "ended_by", "unjudged",
 * "unjudged_cause"}]}. */
KERF_API kerf_status kerf_sweep(const kerf_problem *asked, const kerf_sweep_options *options,
                                char **json, kerf_error *err);

/* ---- Devices ---- */

/* `json` gets the devices, and why a back end has none, as `kerf devices --json` prints them. */
KERF_API kerf_status kerf_devices(const kerf_listener *listener, char **json, kerf_error *err);

/* ---- Drafting and checking ---- */

/* A kernel in its source. Reading it compiles nothing. */
typedef struct kerf_source {
    /* Joined in order. As in a space's "source", each is a file's path, or code if it has a line
     * break. */
    const char *const *parts;
    size_t part_count;
    const char *const *include; /* folders to search for #include */
    size_t include_count;
    const char *kernel;  /* its name, with or without its namespace; NULL: the first */
    const char *backend; /* "cuda" or "opencl"; NULL: as the file's name or the code suggests */
    void *reserved[8];
} kerf_source;

/* `json` gets {"kernel": QUALIFIED_NAME, "backend", "kernels": [NAME...], "open_macros": [NAME...],
 * "template_parameters": [{"name", "is_type", "default"}], "arguments": [ARGUMENT...]}.
 * An ARGUMENT has these keys, with null where one does not apply:
 *   name
 *   kind                "number", "struct", "texture" (also a read-only image), "surface",
 *                       "sampler", "tensor_map", "void" or "unknown"; of a pointer, its target's
 *   type, lanes         of a number: "f32" and 4 for a float4
 *   type_name           what its aliases come down to
 *   template_parameter  the one that gives its type. `type` is then the default, or else "f32".
 *   pointer             how many stars it has
 *   const               of a pointer, whether its target is
 *   address_space       of a pointer: "global", "constant" or "local"
 *   fields, count       a struct's fields, as ARGUMENTs; an array's length, or else 1 */
KERF_API kerf_status kerf_signature(const kerf_source *source, char **json, kerf_error *err);

typedef struct kerf_draft_options {
    kerf_source source;
    /* Where the space will be kept, since its paths start there. NULL: in the current folder, which
     * also suits a space that is passed on as text. Nothing is written. */
    const char *path;
    kerf_listener listener; /* notes headers that were not found */
    void *reserved[8];
} kerf_draft_options;

/* `space_text` gets the text of a space file. `json`, which may be NULL, gets
 * {"kernel": QUALIFIED_NAME, "kernels": [NAME...], "guesses": [SENTENCE...]}. */
KERF_API kerf_status kerf_draft(const kerf_draft_options *options, char **space_text, char **json,
                                kerf_error *err);

typedef struct kerf_check_options {
    /* The space, and any size, settings, back end and objective. With no `device`, CUDA is checked
     * for `arch`, and OpenCL for its first device. */
    kerf_request request;
    const char *db;   /* as for kerf_open(); read only to find a space by its name */
    const char *arch; /* NULL: "sm_90" */
    int count_only;   /* not 0: compile nothing */
    int default_only; /* not 0: vary no parameter, and read no data file */
    kerf_listener listener;
    void *reserved[8];
} kerf_check_options;

/* Counts a space's configurations, compiles the default and the reference, compares their launches
 * with the kernels, and reads the data files. It runs no kernel. `json`, which may be NULL, gets
 * what `kerf check --json` prints. It is set on failure too, once the counting is done. */
KERF_API kerf_status kerf_check(const kerf_check_options *options, char **json, kerf_error *err);

/* ---- Capturing ---- */

typedef struct kerf_capture_options {
    const char *const
        *command;       /* the program, found on the path, and its arguments; NULL ends it */
    const char *folder; /* for the captures; created if it is missing */
    const char *const *kernels; /* their names; none: those that take most of the time */
    size_t kernel_count;
    /* Which of each kernel's launches, from 1. 0: the first, unless a later one is much larger. */
    uint64_t launch;
    const char *const *sources; /* files and folders that hold the program's source */
    size_t source_count;
    kerf_listener listener; /* cancelling ends the program, and keeps what it has launched */
    void *reserved[8];
} kerf_capture_options;

/* Runs the program, with the caller's standard streams, and writes a space with its data set for
 * each kernel taken. It fails unless all of those are written. If the program ran, `json` is set
 * either way. It may be NULL, and gets {"exit_status", "signal", "kernels": [KERNEL...]}, of which
 * one of the first two is null. The kernels are in order of time, and each has these keys:
 *   name, backend, launches, total_ms
 *   shapes    [{"threads": [X, Y, Z], "block": [X, Y, Z] or null, "launches"}]; the sixth has
 *             null for both, and stands for all further ones
 *   space     the path of its capture, or null
 *   notes     what the user should know of that, or why there is none */
KERF_API kerf_status kerf_capture(const kerf_capture_options *options, char **json,
                                  kerf_error *err);

/* ---- Exports and reports ---- */

/* Picks out stored results. A field left out does not narrow them. */
typedef struct kerf_filter {
    const char *db; /* as for kerf_open(), but it must exist */
    const char *space;
    const char *device;    /* "cuda:0", a back end, or a model's name or part of it */
    const char *backend;   /* "cuda" or "opencl" */
    const char *objective; /* "kernel" or "end-to-end" */
    const kerf_size *sizes;
    size_t size_count;
    /* Of sizes, constants and parameters. The winner is the best that has those parameters. */
    const kerf_setting *settings;
    size_t setting_count;
    /* Only the results that serve these, as a manifest gives them. */
    const kerf_problem *problems;
    size_t problem_count;
    int stale; /* not 0: include the results of other versions of a space */
} kerf_filter;

/* Where text goes: to `path`, or else to `write`. Text of any length takes little memory, and none
 * appears unless all of it does. A path that leads to a database, a space, or a source or data
 * file of one is refused. */
typedef struct kerf_output {
    const char *path;
    /* Gets the text piece by piece, and is called as a listener is. Not 0 is KERF_IO_ERROR. */
    int (*write)(void *context, const char *data, size_t bytes);
    void *context;
} kerf_output;

typedef struct kerf_export_options {
    kerf_filter filter;
    /* "csv", "json", "markdown", "header", "patch", "t4" or "kernel-tuner". NULL: by the extension
     * of the output's path, else CSV. */
    const char *format;
    int all; /* not 0: every trial, not just the winners */
    kerf_output output;
    kerf_listener listener; /* for notes alone */
    void *reserved[8];
} kerf_export_options;

/* Writes stored results, as `kerf export` does. */
KERF_API kerf_status kerf_export(const kerf_export_options *options, kerf_error *err);

typedef struct kerf_report_options {
    kerf_filter filter;
    kerf_output output;
    kerf_listener listener; /* for notes alone */
    void *reserved[8];
} kerf_report_options;

/* Writes stored results as one self-contained HTML page. */
KERF_API kerf_status kerf_report(const kerf_report_options *options, kerf_error *err);

/* ---- Other tuners' results ---- */

typedef struct kerf_import_options {
    /* A Kernel Tuner cache, T4 results or kerf's JSON export, gzipped or not. */
    const char *path;
    const char *db; /* created if it is missing */
    /* These say what the file does not, and override what it does. */
    const char *space;
    const char *device; /* a model's whole name */
    const char *backend, *objective;
    kerf_size size;
    const kerf_setting *settings; /* of sizes and constants */
    size_t setting_count;
    kerf_listener listener; /* for notes alone */
    void *reserved[8];
} kerf_import_options;

/* Stores all of a file's results, or none. They guide searches, and never displace a winner that
 * kerf measured. `json`, which may be NULL, gets what `kerf import --json` prints. */
KERF_API kerf_status kerf_import(const kerf_import_options *options, char **json, kerf_error *err);

typedef struct kerf_replay_options {
    const char *path;          /* one problem's results, in a file that kerf_import() reads */
    const char *const *priors; /* more such files, which stand for other devices' results */
    size_t prior_count;
    const char *strategy; /* "auto", "random" or "exhaustive" */
    uint64_t seed;
    size_t trials; /* 0: until the search settles */
    size_t jobs;   /* simulated compile workers, up to KERF_REPLAY_MAX_JOBS */
    kerf_listener listener;
    void *reserved[8];
} kerf_replay_options;

#define KERF_REPLAY_MAX_JOBS 256

/* Runs the search with recorded results in place of a device. `json` gets what
 * `kerf replay --json` prints. */
KERF_API kerf_status kerf_replay(const kerf_replay_options *options, char **json, kerf_error *err);

/* ---- Describing spaces ---- */

typedef struct kerf_describe_options {
    const char *db; /* where a stored name is looked up; it need not exist */
    /* The space, back end, objective, size and settings. No device is opened. */
    kerf_request request;
    void *reserved[8];
} kerf_describe_options;

/* `json` gets one space as an object:
 *   name, description, backends, suites, presets
 *   size, constants, scalars   name to value, with the request's in place of the space's own
 *   parameters, default        name to its list of values, and to its default
 *   buffers                    [{name, type, role, shape}], in the order declared; a shape that
 *                              depends on parameters is the default's
 *   fingerprint                of this version, for the back end and the objective
 *   definition                 the space's own JSON
 *   files                      the paths of its sources, headers and data files
 *   image                      {buffer, has_channels} if the space takes an image, else null
 *   refusal                    why the space does not accept this request, else null; shapes are
 *                              then null
 * A request that names no space gives {spaces, database, stored}: every built-in, the database's
 * path, and what it holds, as `kerf list --json` prints them. */
KERF_API kerf_status kerf_describe(const kerf_describe_options *options, char **json,
                                   kerf_error *err);

/* ---- Images ---- */

#define KERF_IMAGE_MAX_SIDE 65535
#define KERF_IMAGE_MAX_PIXELS (1 << 27)

typedef struct kerf_colour_profile kerf_colour_profile;

typedef struct kerf_image {
    int width, height;
    int channels;                 /* 1 grey, 2 grey and alpha, 3 RGB, 4 RGBA */
    int sample_bytes;             /* 1 or 2 for unsigned integers; 4 for floats, whose white is 1 */
    void *pixels;                 /* interleaved rows, with no padding */
    kerf_colour_profile *profile; /* from kerf_image_read(), or NULL */
} kerf_image;

/* What a format would not keep of an image. */
typedef struct kerf_image_loss {
    int depth, profile;
} kerf_image_loss;

/* The usual extension, such as ".png", for what the file holds. NULL if that is no image. */
KERF_API const char *kerf_image_format(const char *path);
/* Reads PNG, JPEG, TIFF, BMP, PNM or kerf's raw format at its own depth, and turns it upright. */
KERF_API kerf_status kerf_image_read(const char *path, kerf_image *out, kerf_error *err);
/* Frees what kerf_image_read() made. Harmless after a failure. */
KERF_API void kerf_image_free(kerf_image *picture);
/* `format` is an extension, or NULL for that of `path`. The file appears whole or not at all. */
KERF_API kerf_status kerf_image_write(const char *path, const char *format,
                                      const kerf_image *picture, kerf_error *err);
/* Fails as kerf_image_write() would if the format is unknown, or cannot hold the image's channels.
 * `picture` and `loss` may be NULL. */
KERF_API kerf_status kerf_image_fit(const char *path, const char *format, const kerf_image *picture,
                                    kerf_image_loss *loss, kerf_error *err);

/* Some adjacent channels of an image, as a dense buffer holds them. */
typedef struct kerf_image_buffer {
    int first_channel, channel_count;
    const char *type; /* a buffer's, such as "u8" or "f32"; docs/spaces.md gives the levels */
    void *elements;
    size_t bytes;
} kerf_image_buffer;

/* To the buffer, and back again, rounded and clamped. KERF_BAD_INPUT unless it fits exactly. */
KERF_API kerf_status kerf_image_pack(const kerf_image *picture, const kerf_image_buffer *samples,
                                     kerf_error *err);
KERF_API kerf_status kerf_image_unpack(const kerf_image_buffer *samples, kerf_image *picture,
                                       kerf_error *err);

/* ---- Merging and pruning ---- */

typedef struct kerf_merge_options {
    const char *db; /* as for kerf_open(); created if it is missing */
    const char *const *paths;
    size_t path_count;
    kerf_listener listener; /* cancelling ends the wait for another process's lock */
    void *reserved[8];
} kerf_merge_options;

/* Adds other databases, which are only read: all of them or none. `json`, which may be NULL, gets
 * {"databases": 2, "new_trials": 10, "trials": 30, "database": PATH}. */
KERF_API kerf_status kerf_merge(const kerf_merge_options *options, char **json, kerf_error *err);

typedef struct kerf_prune_options {
    const char *db;    /* as for kerf_open(), but it must exist */
    const char *space; /* NULL: every space. A file or a built-in is the version that is kept. */
    int dry_run;       /* not 0: change nothing */
    kerf_listener listener;
    void *reserved[8];
} kerf_prune_options;

/* Deletes the results of stale versions of spaces, and shrinks the file. `json`, which may be NULL,
 * gets {"dry_run": false, "stale": [{"space", "backend", "fingerprint", "problems", "trials"}]}. */
KERF_API kerf_status kerf_prune(const kerf_prune_options *options, char **json, kerf_error *err);

#ifdef __cplusplus
}
#endif
#endif
