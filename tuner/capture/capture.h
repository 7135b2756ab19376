/* The steps from a launch that was taken to a space, in the order in which write.c takes them. All
 * run in one workspace, and give up with the reason why the kernel cannot be captured. */
#pragma once

#include "capture/protocol.h"
#include "tuner/capture/kernel_name.h"
#include "tuner/draft/inputs.h"
#include "tuner/draft/layout.h"
#include "tuner/kerf_tune.h"
#include "tuner/space/space.h"

/* A compiler's options, sorted. Paths are absolute. */
typedef struct build_flags {
    string_list folders, first_headers;
    string_list defines; /* "NAME" or "NAME=VALUE" */
    string_list others;
} build_flags;

typedef struct kernel_code {
    string_list parts; /* absolute paths of the files that are joined; none for a binary */
    build_flags flags;
    string_list files; /* all that the parts include, and themselves */
    reading reading;   /* its `kernel` is NULL if kerf's reader cannot follow the source */
} kernel_code;

/* A pointer among a kernel's parameters, or in a struct that is one. */
typedef struct declared_pointer {
    uint64_t at; /* within its argument */
    const char *name;
    bool is_const;
    bool has_element, holds_only_numbers;
    element_type element;
} declared_pointer;

typedef struct declared_argument {
    const char *name;
    data_type type;
    LIST_OF(declared_pointer) pointers;
} declared_argument;

/* What may vary. All are JSON. */
typedef struct variation {
    const char *kernel, *block, *grid;
    const char *driver_block, *shared; /* or NULL */
    const char **local_bytes;          /* for each argument */
    string_list parameter_names, parameters, constraints;
} variation;

typedef struct captured_buffer {
    const char *name; /* NULL for a region that the space leaves out */
    const char *role;
    element_type type;
} captured_buffer;

typedef struct capture {
    workspace *w;
    const kerf_capture_options *options;
    const string_list *source_files; /* all those under the options' `sources` */
    const char *session_folder, *take_folder;
    const char *stem;   /* of its file and its folder */
    const char *folder; /* which is still inside the session's; it holds the data and the code */
    backend_id backend;
    kernel_name name;
    const taken_launch *launch;

    kernel_code code;
    const char *launching_file; /* or NULL */
    declared_argument *arguments;
    captured_buffer *buffers; /* for each region */
    string_list notes;
} capture;

#define CAPTURE_NOTE(c, ...) LIST_ADD((c)->w, (c)->notes, work_printf((c)->w, __VA_ARGS__))

/* taken.c */
void taken_read_launch(capture *c);
/* The whole file, or NULL if there is none. `bytes` may be NULL. */
const char *taken_read_file(workspace *w, const char *path, size_t limit, size_t *bytes);
/* Writes a new file that only its owner can read, and the folders above it. */
void taken_write_file(workspace *w, const char *path, const void *data, size_t bytes);

/* build_flags.c */
/* As a shell splits them, with nothing expanded. */
string_list words_split(workspace *w, const char *line);
/* `folder` is where the compiler ran. */
void build_flags_add(workspace *w, build_flags *flags, backend_id backend, string_list words,
                     const char *folder);
/* From a compile_commands.json. False if none has that file. */
bool build_flags_look_up(const capture *c, const char *path, build_flags *out);

/* find_source.c */
string_list source_files_list(workspace *w, const kerf_capture_options *options);
/* Sets `code`, whose `parts` stay empty if there is no source, and `launching_file`. */
void source_find(capture *c);

/* code_files.c. Each adds the space's keys for the code. */
void code_write_source(capture *c, const variation *varied, string_list *keys);
void code_write_binary(capture *c, string_list *keys);

/* signature.c */
/* A machine for the kernel, with the template arguments that it was launched with. */
machine *signature_bind(const capture *c, const reading *r, kernel_inputs **in);
void signature_read(capture *c);

/* variation.c. Without `use_source`, only the launch's shape varies. */
variation variation_choose(const capture *c, bool use_source);

/* data.c */
/* Names the regions, and moves their files into the capture's folder. */
void data_choose_buffers(capture *c);
/* Adds the keys that hold the data. */
void data_write_keys(const capture *c, bool use_source, string_list *keys);
const char *data_arguments_json(const capture *c, const variation *varied);

/* write.c. Gives the path of the space, which appears whole or not at all. */
const char *capture_write(capture *c);
