/* The part of the CUDA driver's interface that kerf uses, declared here so that building needs no
 * toolkit. Names are the exported symbols; handles and device addresses are `void *`. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct cuda_launch_attribute {
    int id, padding;
    unsigned value[16];
} cuda_launch_attribute;

typedef struct cuda_launch_config {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    cuda_launch_attribute *attributes;
    unsigned attribute_count;
} cuda_launch_config;

typedef struct cuda_array_shape {
    size_t width, height, depth;
    int format;
    unsigned channels, flags;
} cuda_array_shape;

typedef struct cuda_resource {
    int type;
    void *array, *reserved[15];
    unsigned flags;
} cuda_resource;

typedef struct cuda_texture {
    int address[3], filter;
    unsigned flags, reserved[21];
} cuda_texture;

typedef struct cuda_copy_side {
    size_t x_bytes, y;
    int type;
    void *host, *device, *array;
    size_t pitch_bytes;
} cuda_copy_side;

typedef struct cuda_copy_2d {
    cuda_copy_side from, to;
    size_t width_bytes, height;
} cuda_copy_2d;

/* X(symbol, parameters). Each returns a status, 0 for success. */
#define CUDA_FUNCTIONS(X)                                                                          \
    X(cuInit, (unsigned))                                                                          \
    X(cuDriverGetVersion, (int *))                                                                 \
    X(cuGetErrorString, (int, const char **))                                                      \
    X(cuDeviceGetCount, (int *))                                                                   \
    X(cuDeviceGet, (int *, int))                                                                   \
    X(cuDeviceGetName, (char *, int, int))                                                         \
    X(cuDeviceGetAttribute, (int *, int, int))                                                     \
    X(cuDeviceTotalMem_v2, (size_t *, int))                                                        \
    X(cuDeviceGetUuid_v2, (unsigned char *, int))                                                  \
    X(cuDevicePrimaryCtxRetain, (void **, int))                                                    \
    X(cuDevicePrimaryCtxRelease_v2, (int))                                                         \
    X(cuCtxGetCurrent, (void **))                                                                  \
    X(cuCtxGetDevice, (int *))                                                                     \
    X(cuCtxPushCurrent_v2, (void *))                                                               \
    X(cuCtxPopCurrent_v2, (void **))                                                               \
    X(cuModuleLoadData, (void **, const void *))                                                   \
    X(cuModuleUnload, (void *))                                                                    \
    X(cuModuleGetFunction, (void **, void *, const char *))                                        \
    X(cuModuleGetGlobal_v2, (void **, size_t *, void *, const char *))                             \
    X(cuFuncGetAttribute, (int *, int, void *))                                                    \
    X(cuFuncSetAttribute, (void *, int, int))                                                      \
    X(cuMemAlloc_v2, (void **, size_t))                                                            \
    X(cuMemFree_v2, (void *))                                                                      \
    X(cuMemAllocHost_v2, (void **, size_t))                                                        \
    X(cuMemFreeHost, (void *))                                                                     \
    X(cuMemHostGetDevicePointer_v2, (void **, void *, unsigned))                                   \
    X(cuStreamCreate, (void **, unsigned))                                                         \
    X(cuStreamDestroy_v2, (void *))                                                                \
    X(cuStreamSynchronize, (void *))                                                               \
    X(cuLaunchKernel, (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,         \
                       unsigned, void *, void **, void **))                                        \
    X(cuMemsetD8Async, (void *, unsigned char, size_t, void *))                                    \
    X(cuMemsetD16Async, (void *, unsigned short, size_t, void *))                                  \
    X(cuMemsetD32Async, (void *, unsigned, size_t, void *))                                        \
    X(cuMemcpyDtoDAsync_v2, (void *, void *, size_t, void *))                                      \
    X(cuMemcpyHtoDAsync_v2, (void *, const void *, size_t, void *))                                \
    X(cuMemcpyDtoHAsync_v2, (void *, void *, size_t, void *))                                      \
    X(cuEventCreate, (void **, unsigned))                                                          \
    X(cuEventDestroy_v2, (void *))                                                                 \
    X(cuEventRecord, (void *, void *))                                                             \
    X(cuEventElapsedTime, (float *, void *, void *))

/* Older drivers lack some of these, and most spaces need none. */
#define CUDA_OPTIONAL_FUNCTIONS(X)                                                                 \
    X(cuStreamWaitValue32_v2, (void *, void *, unsigned, unsigned))                                \
    X(cuCtxSynchronize, (void))                                                                    \
    X(cuStreamIsCapturing, (void *, int *))                                                        \
    X(cuPointerGetAttribute, (void *, int, const void *))                                          \
    X(cuLaunchKernelEx, (const cuda_launch_config *, void *, void **, void **))                    \
    X(cuArray3DCreate_v2, (void **, const cuda_array_shape *))                                     \
    X(cuArrayDestroy, (void *))                                                                    \
    X(cuMemcpy2DAsync_v2, (const cuda_copy_2d *, void *))                                          \
    X(cuTexObjectCreate, (void **, const cuda_resource *, const cuda_texture *, const void *))     \
    X(cuTexObjectDestroy, (void *))                                                                \
    X(cuSurfObjectCreate, (void **, const cuda_resource *))                                        \
    X(cuSurfObjectDestroy, (void *))                                                               \
    X(cuTensorMapEncodeTiled, (void *, int, uint32_t, void *, const uint64_t *, const uint64_t *,  \
                               const uint32_t *, const uint32_t *, int, int, int, int))

/* X(name in cuda.h, value). kerf's name for each starts with K. */
#define CUDA_CONSTANTS(X)                                                                          \
    X(CUDA_ERROR_INVALID_VALUE, 1)                                                                 \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                 \
    X(CUDA_ERROR_DEVICE_UNAVAILABLE, 46)                                                           \
    X(CUDA_ERROR_MPS_SERVER_NOT_READY, 807)                                                        \
    X(CUDA_ERROR_INVALID_IMAGE, 200)                                                               \
    X(CUDA_ERROR_NO_BINARY_FOR_GPU, 209)                                                           \
    X(CUDA_ERROR_INVALID_HANDLE, 400)                                                              \
    X(CUDA_ERROR_NOT_FOUND, 500)                                                                   \
    X(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701)                                                     \
    X(CUDA_ERROR_INVALID_PTX, 218)                                                                 \
    X(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, 221)                                                      \
    X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                                                     \
    X(CUDA_ERROR_LAUNCH_TIMEOUT, 702)                                                              \
    X(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, 720)                                                \
    X(CUDA_ERROR_NOT_SUPPORTED, 801)                                                               \
    X(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, 900)                                                  \
    X(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, 908)                                                 \
    X(CUDA_ERROR_INVALID_CLUSTER_SIZE, 912)                                                        \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                                                \
    X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2)                                                      \
    X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                                                       \
    X(CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10)                                                           \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                                \
    X(CU_DEVICE_ATTRIBUTE_INTEGRATED, 18)                                                          \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 20)                                                        \
    X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                                                       \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                            \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                            \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                                   \
    X(CU_DEVICE_ATTRIBUTE_MPS_ENABLED, 133)                                                        \
    X(CU_COMPUTEMODE_EXCLUSIVE_PROCESS, 3)                                                         \
    X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                                                  \
    X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                                                      \
    X(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3)                                                       \
    X(CU_FUNC_ATTRIBUTE_NUM_REGS, 4)                                                               \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                          \
    X(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 14)                                     \
    X(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 2)                                                          \
    X(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4)                                                    \
    X(CU_AD_FORMAT_UNSIGNED_INT8, 1)                                                               \
    X(CU_AD_FORMAT_UNSIGNED_INT16, 2)                                                              \
    X(CU_AD_FORMAT_UNSIGNED_INT32, 3)                                                              \
    X(CU_AD_FORMAT_SIGNED_INT8, 8)                                                                 \
    X(CU_AD_FORMAT_SIGNED_INT16, 9)                                                                \
    X(CU_AD_FORMAT_SIGNED_INT32, 10)                                                               \
    X(CU_AD_FORMAT_HALF, 16)                                                                       \
    X(CU_AD_FORMAT_FLOAT, 32)                                                                      \
    X(CUDA_ARRAY3D_SURFACE_LDST, 2)                                                                \
    X(CU_RESOURCE_TYPE_ARRAY, 0)                                                                   \
    X(CU_MEMORYTYPE_HOST, 1)                                                                       \
    X(CU_MEMORYTYPE_DEVICE, 2)                                                                     \
    X(CU_MEMORYTYPE_ARRAY, 3)                                                                      \
    X(CU_TR_ADDRESS_MODE_WRAP, 0)                                                                  \
    X(CU_TR_ADDRESS_MODE_CLAMP, 1)                                                                 \
    X(CU_TR_ADDRESS_MODE_MIRROR, 2)                                                                \
    X(CU_TR_ADDRESS_MODE_BORDER, 3)                                                                \
    X(CU_TR_FILTER_MODE_POINT, 0)                                                                  \
    X(CU_TR_FILTER_MODE_LINEAR, 1)                                                                 \
    X(CU_TRSF_READ_AS_INTEGER, 1)                                                                  \
    X(CU_TRSF_NORMALIZED_COORDINATES, 2)                                                           \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT8, 0)                                                            \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT16, 1)                                                           \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT32, 2)                                                           \
    X(CU_TENSOR_MAP_DATA_TYPE_INT32, 3)                                                            \
    X(CU_TENSOR_MAP_DATA_TYPE_UINT64, 4)                                                           \
    X(CU_TENSOR_MAP_DATA_TYPE_INT64, 5)                                                            \
    X(CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 6)                                                          \
    X(CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 7)                                                          \
    X(CU_TENSOR_MAP_DATA_TYPE_FLOAT64, 8)                                                          \
    X(CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 9)                                                         \
    X(CU_TENSOR_MAP_INTERLEAVE_NONE, 0)                                                            \
    X(CU_TENSOR_MAP_SWIZZLE_NONE, 0)                                                               \
    X(CU_TENSOR_MAP_SWIZZLE_32B, 1)                                                                \
    X(CU_TENSOR_MAP_SWIZZLE_64B, 2)                                                                \
    X(CU_TENSOR_MAP_SWIZZLE_128B, 3)                                                               \
    X(CU_TENSOR_MAP_L2_PROMOTION_L2_128B, 2)                                                       \
    X(CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE, 0)                                                        \
    X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                                                      \
    X(CU_STREAM_CAPTURE_STATUS_NONE, 0)                                                            \
    X(CU_STREAM_NON_BLOCKING, 1)                                                                   \
    X(CU_STREAM_WAIT_VALUE_GEQ, 0)

#define CUDA_CONSTANT(name, number) K##name = (number),
enum { CUDA_CONSTANTS(CUDA_CONSTANT) };
