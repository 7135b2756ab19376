/* Kernels, and the arguments that have been set. OpenCL allows one thread at a time to set a
 * kernel's arguments, so a state needs no lock. */
#include "capture/handles.h"
#include "capture/opencl/api.h"

#include <stdlib.h>
#include <string.h>

static handle_table states = HANDLE_TABLE;

kernel_state *kernel_state_of(cl_kernel kernel) {
    return handles_get(&states, kernel);
}

static void free_state(kernel_state *state) {
    for (cl_uint i = 0; state && i < state->argument_count; i++)
        free(state->arguments[i].value);
    free(state);
}

/* The caller frees it. */
static char *name_of(cl_kernel kernel) {
    size_t bytes = 0;
    real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &bytes);
    char *name = calloc(bytes + 1, 1);
    if (name)
        real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, bytes, name, NULL);
    return name;
}

kernel_activity *kernel_activity_of(cl_kernel kernel) {
    kernel_state *state = kernel_state_of(kernel);
    if (state && !state->activity) {
        char *name = name_of(kernel);
        state->activity = name ? session_find_kernel(BACKEND_OPENCL, name) : NULL;
        free(name);
    }
    return state ? state->activity : NULL;
}

static cl_kernel note_kernel(cl_kernel kernel) {
    if (!kernel || !session_get())
        return kernel;
    cl_uint count = 0;
    real.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    char *name = name_of(kernel);
    kernel_state *state = calloc(1, sizeof *state + count * sizeof *state->arguments);
    if (state) {
        state->is_wanted = name && session_wants(name);
        state->argument_count = count;
    }
    free_state(handles_put(&states, kernel, state));
    free(name);
    return kernel;
}

static void keep_argument(cl_kernel kernel, cl_uint index, size_t bytes, const void *given,
                          bool is_svm) {
    kernel_state *state = kernel_state_of(kernel);
    if (!state || !state->is_wanted || index >= state->argument_count)
        return;
    set_argument *a = &state->arguments[index];
    if (given && bytes > a->room) {
        free(a->value);
        a->value = malloc(bytes);
        a->room = a->value ? bytes : 0;
    }
    if (given && a->value)
        memcpy(a->value, given, bytes);
    a->bytes = !given || a->value ? bytes : 0;
    a->is_null = !given;
    a->is_svm = is_svm;
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret) {
    OPENCL_ENTER();
    return note_kernel(real.clCreateKernel(program, kernel_name, errcode_ret));
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint num_kernels, cl_kernel *kernels,
                                cl_uint *num_kernels_ret) {
    OPENCL_ENTER();
    cl_uint own_count = 0, *count = num_kernels_ret ? num_kernels_ret : &own_count;
    cl_int status = real.clCreateKernelsInProgram(program, num_kernels, kernels, count);
    for (cl_uint i = 0; status == CL_SUCCESS && kernels && i < *count && i < num_kernels; i++)
        note_kernel(kernels[i]);
    return status;
}

cl_kernel clCloneKernel(cl_kernel source_kernel, cl_int *errcode_ret) {
    OPENCL_ENTER();
    cl_kernel clone = note_kernel(real.clCloneKernel(source_kernel, errcode_ret));
    const kernel_state *original = clone ? kernel_state_of(source_kernel) : NULL;
    for (cl_uint i = 0; original && i < original->argument_count; i++) {
        const set_argument *a = &original->arguments[i];
        keep_argument(clone, i, a->bytes, a->is_null ? NULL : a->value, a->is_svm);
    }
    return clone;
}

/* A state that is missed here is freed when its handle is used again. */
cl_int clReleaseKernel(cl_kernel kernel) {
    cl_uint holders = 0;
    if (OPENCL_ENTER())
        real.clGetKernelInfo(kernel, CL_KERNEL_REFERENCE_COUNT, sizeof holders, &holders, NULL);
    if (holders == 1)
        free_state(handles_put(&states, kernel, NULL));
    return real.clReleaseKernel(kernel);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value) {
    OPENCL_ENTER();
    cl_int status = real.clSetKernelArg(kernel, arg_index, arg_size, arg_value);
    if (status == CL_SUCCESS)
        keep_argument(kernel, arg_index, arg_size, arg_value, false);
    return status;
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint arg_index, const void *arg_value) {
    OPENCL_ENTER();
    cl_int status = real.clSetKernelArgSVMPointer(kernel, arg_index, arg_value);
    if (status == CL_SUCCESS)
        keep_argument(kernel, arg_index, sizeof arg_value, &arg_value, arg_value != NULL);
    return status;
}
