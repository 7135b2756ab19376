/* Part of kerf_tune.h: results in and out of files, descriptions of spaces, and images. */
#ifndef KERF_FORMATS_H
#define KERF_FORMATS_H

#include "tuner/kerf_tune.h"

/* ---- Exports and reports ---- */

/* Lengths in the order of the space's "size". The first 0 ends them. */
typedef struct kerf_size {
    int64_t lengths[KERF_MAX_SIZES];
} kerf_size;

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
 *   files                      the paths of its sources, headers and data files
 *   image                      {buffer, has_channels} if the space takes an image, else null
 *   refusal                    why the space does not accept this request, else null; shapes are
 *                              then null
 * A request that names no space gives {spaces, database, stored}: every built-in, the database's
 * path, and what it holds, as `kerf list --json` prints them. */
KERF_API kerf_status kerf_describe(const kerf_describe_options *options, char **json,
                                   kerf_error *err);

/* ---- Images ---- */

typedef struct kerf_image {
    int width, height;
    int channels;    /* 1 grey, 2 grey and alpha, 3 RGB, 4 RGBA */
    uint8_t *pixels; /* interleaved rows, with no padding */
} kerf_image;

/* Reads PNG, JPEG, BMP, PNM or kerf's raw format, at 8 bits a sample. */
KERF_API kerf_status kerf_image_read(const char *path, kerf_image *out, kerf_error *err);
/* Frees the pixels of kerf_image_read(). Harmless after a failure. */
KERF_API void kerf_image_free(kerf_image *picture);
/* The extension picks the format. The file appears whole or not at all. */
KERF_API kerf_status kerf_image_write(const char *path, const kerf_image *picture, kerf_error *err);
/* KERF_OK if the extension is that of a format which can hold so many channels; 0 is any. */
KERF_API kerf_status kerf_image_check_name(const char *path, int channels, kerf_error *err);

/* Some adjacent channels of an image, as a dense buffer holds them. */
typedef struct kerf_image_buffer {
    int first_channel, channel_count;
    const char *type; /* a buffer's, such as "u8" or "f32". Floats run from 0 to 1 */
    void *elements;
    size_t bytes;
} kerf_image_buffer;

/* To the buffer, and back again, rounded and clamped. KERF_BAD_INPUT unless it fits exactly. */
KERF_API kerf_status kerf_image_pack(const kerf_image *picture, const kerf_image_buffer *samples,
                                     kerf_error *err);
KERF_API kerf_status kerf_image_unpack(const kerf_image_buffer *samples, kerf_image *picture,
                                       kerf_error *err);

#endif
