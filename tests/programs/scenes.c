/* One unusual use of OpenCL for each name given. The kernels are in scenes.cl. */
#include "opencl_host.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { COUNT = 1000 };
static cl_program program;
static float numbers[4 * COUNT];

static cl_kernel kernel_on(const char *name, cl_mem first) {
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    SET_ARGUMENT(kernel, 0, first);
    return kernel;
}

static void run(cl_kernel kernel, size_t threads, const size_t *local) {
    require(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &threads, local, 0, NULL, NULL));
    require(clFinish(queue));
}

static cl_mem fresh_buffer(void) {
    return buffer_of(numbers, sizeof numbers);
}

static void driver_chooses(void) {
    run(kernel_on("twice", fresh_buffer()), COUNT, NULL);
}

static void aliases(void) {
    cl_mem whole = fresh_buffer(), none = NULL;
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){8192, 4096}, NULL);
    struct {
        cl_float gain;
        cl_int shift;
        cl_char sign;
    } how = {1.5F, 3, -1};
    cl_ulong big = 0xFEDCBA9876543211U;
    cl_kernel kernel = kernel_on("aliases", part);
    SET_ARGUMENT(kernel, 1, whole);
    SET_ARGUMENT(kernel, 2, none);
    SET_ARGUMENT(kernel, 3, how);
    SET_ARGUMENT(kernel, 4, big);
    run(kernel, 1024, &(size_t){32});
}

static void local_memory(void) {
    cl_kernel kernel = kernel_on("staged", fresh_buffer());
    require(clSetKernelArg(kernel, 1, 64 * sizeof(float), NULL));
    run(kernel, 1024, &(size_t){64});
}

static void tiles(void) {
    cl_mem from = fresh_buffer();
    cl_kernel kernel = kernel_on("transpose", fresh_buffer());
    SET_ARGUMENT(kernel, 1, from);
    SET_ARGUMENT(kernel, 2, (cl_int){32});
    require(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){32, 32}, (size_t[]){4, 4}, 0,
                                   NULL, NULL));
    require(clFinish(queue));
}

static void image(void) {
    cl_mem picture = clCreateImage(
        context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_FLOAT},
        &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 64, .image_height = 8},
        numbers, NULL);
    cl_sampler sampler =
        clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    cl_kernel kernel = kernel_on("sample", fresh_buffer());
    SET_ARGUMENT(kernel, 1, picture);
    SET_ARGUMENT(kernel, 2, sampler);
    run(kernel, 128, &(size_t){32});
}

static void from_binary(void) {
    static unsigned char code[1 << 22], *place = code;
    size_t bytes;
    require(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL));
    require(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, &place, NULL));
    program = clCreateProgramWithBinary(context, 1, &device, &bytes, &(const unsigned char *){code},
                                        NULL, NULL);
    require(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    run(kernel_on("twice", fresh_buffer()), 1024, &(size_t){8});
}

static void *run_in_thread(void *unused) {
    for (int i = 0; i < 25; i++)
        driver_chooses();
    return unused;
}

static void threads(void) {
    pthread_t all[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, run_in_thread, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
}

static void warm_up(void) {
    run(kernel_on("twice", fresh_buffer()), 8, NULL);
}

static void offset(void) {
    require(clEnqueueNDRangeKernel(queue, kernel_on("twice", fresh_buffer()), 1, &(size_t){5},
                                   &(size_t){64}, NULL, 0, NULL, NULL));
    require(clFinish(queue));
}

static void shared_virtual_memory(void) {
    cl_kernel kernel = clCreateKernel(program, "twice", NULL);
    require(clSetKernelArgSVMPointer(kernel, 0, clSVMAlloc(context, CL_MEM_READ_WRITE, 4096, 0)));
    run(kernel, 64, NULL);
}

static void idle(void) {
    run(kernel_on("idle", fresh_buffer()), 64, NULL);
}

static void small_files(void) {
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096});
}

static void crash(void) {
    fflush(stdout);
    raise(SIGKILL);
}

static void hang(void) {
    fflush(stdout);
    sleep(100);
}

// clang-format off
#define SCENE(name) {#name, name}
// clang-format on
static const struct {
    const char *name;
    void (*play)(void);
} SCENES[] = {SCENE(driver_chooses), SCENE(aliases),
              SCENE(local_memory),   SCENE(tiles),
              SCENE(image),          SCENE(from_binary),
              SCENE(threads),        SCENE(warm_up),
              SCENE(offset),         SCENE(shared_virtual_memory),
              SCENE(idle),           SCENE(small_files),
              SCENE(crash),          SCENE(hang)};

int main(int argc, char **argv) {
    for (int i = 0; i < 4 * COUNT; i++)
        numbers[i] = (float)(i % 101) + 1;
    start_opencl();
    program = build_file("src/scenes.cl", "-DTILE=4");
    for (int i = 1; i < argc; i++)
        for (size_t j = 0; j < sizeof SCENES / sizeof *SCENES; j++)
            if (strcmp(argv[i], SCENES[j].name) == 0) {
                SCENES[j].play();
                printf("%s\n", argv[i]);
            }
    return 0;
}
