/* Programs: their sources, options and headers as they were built. */
#include "capture/files.h"
#include "capture/handles.h"
#include "capture/opencl/api.h"

#include <stdlib.h>

typedef struct built_program {
    text fields;
    bool is_one_source;
} built_program;

/* A program's entry is replaced when its handle is built again. */
static handle_table programs = HANDLE_TABLE;

static void keep(cl_program program, built_program built) {
    built_program *kept = malloc(sizeof *kept);
    if (kept)
        *kept = built;
    else
        text_free(&built.fields);
    built_program *dropped = handles_put(&programs, program, kept);
    if (dropped)
        text_free(&dropped->fields);
    free(dropped);
}

static bool add_source(text *fields, program_field field, cl_program program) {
    size_t bytes = 0;
    real.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &bytes);
    char *source = calloc(bytes + 1, 1);
    if (source && bytes)
        real.clGetProgramInfo(program, CL_PROGRAM_SOURCE, bytes, source, NULL);
    bool has_source = source && *source;
    if (has_source || field == FIELD_HEADER_TEXT)
        program_add_field(fields, field, has_source ? source : "");
    free(source);
    return has_source;
}

static built_program describe(cl_program program, const char *options) {
    built_program built = {0};
    program_add_folder(&built.fields);
    program_add_field(&built.fields, FIELD_OPTIONS, options ? options : "");
    built.is_one_source = add_source(&built.fields, FIELD_SOURCE, program);
    return built;
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void(CL_CALLBACK *pfn_notify)(cl_program, void *),
                      void *user_data) {
    if (OPENCL_ENTER() && program)
        keep(program, describe(program, options));
    return real.clBuildProgram(program, num_devices, device_list, options, pfn_notify, user_data);
}

cl_int clCompileProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                        const char *options, cl_uint num_input_headers,
                        const cl_program *input_headers, const char **header_include_names,
                        void(CL_CALLBACK *pfn_notify)(cl_program, void *), void *user_data) {
    if (OPENCL_ENTER() && program) {
        built_program built = describe(program, options);
        for (cl_uint i = 0; input_headers && header_include_names && i < num_input_headers; i++) {
            program_add_field(&built.fields, FIELD_HEADER_NAME, header_include_names[i]);
            add_source(&built.fields, FIELD_HEADER_TEXT, input_headers[i]);
        }
        keep(program, built);
    }
    return real.clCompileProgram(program, num_devices, device_list, options, num_input_headers,
                                 input_headers, header_include_names, pfn_notify, user_data);
}

cl_program clLinkProgram(cl_context context, cl_uint num_devices, const cl_device_id *device_list,
                         const char *options, cl_uint num_input_programs,
                         const cl_program *input_programs,
                         void(CL_CALLBACK *pfn_notify)(cl_program, void *), void *user_data,
                         cl_int *errcode_ret) {
    bool is_capturing = OPENCL_ENTER();
    cl_program linked =
        real.clLinkProgram(context, num_devices, device_list, options, num_input_programs,
                           input_programs, pfn_notify, user_data, errcode_ret);
    if (!is_capturing || !linked)
        return linked;
    built_program whole = {0};
    for (cl_uint i = 0; i < num_input_programs; i++) {
        const built_program *part = handles_get(&programs, input_programs[i]);
        if (part)
            text_append(&whole.fields, part->fields.data, part->fields.length);
    }
    keep(linked, whole);
    return linked;
}

static bool save_binary(take *t, cl_program program, cl_device_id device) {
    enum { MOST_DEVICES = 64 };
    cl_device_id devices[MOST_DEVICES] = {0};
    size_t sizes[MOST_DEVICES] = {0}, own = 0, list_bytes = 0;
    unsigned char *binaries[MOST_DEVICES] = {0};
    real.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, &list_bytes);
    real.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL);
    while (own + 1 < MOST_DEVICES && devices[own] != device)
        own++;
    if (sizes[own] == 0)
        return true;
    if (!(binaries[own] = malloc(sizes[own])))
        return fail_memory(&t->err);
    bool ok = real.clGetProgramInfo(program, CL_PROGRAM_BINARIES, list_bytes, binaries, NULL) !=
                  CL_SUCCESS ||
              files_save(t->folder, "binary", binaries[own], sizes[own], &t->err);
    free(binaries[own]);
    return ok;
}

bool program_save(take *t, cl_kernel kernel, cl_device_id device) {
    cl_program program = NULL;
    real.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
    const built_program *built = handles_get(&programs, program);
    if (built && built->fields.failed)
        return fail_memory(&t->err);
    if (built &&
        !files_save(t->folder, "program", built->fields.data, built->fields.length, &t->err))
        return false;
    return (built && built->is_one_source) || save_binary(t, program, device);
}
