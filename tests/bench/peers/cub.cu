#include <cub/device/device_reduce.cuh>
#include <cuda/std/functional>

struct square {
    __device__ long long operator()(int value) const {
        return (long long)value * value;
    }
};

/* With no `scratch`, it only sets `scratch_bytes`. */
extern "C" int sum_squares(void *scratch, size_t *scratch_bytes, const int *values, int n,
                           long long *total) {
    return cub::DeviceReduce::TransformReduce(scratch, *scratch_bytes, values, total, n,
                                              cuda::std::plus<long long>(), square(), 0LL);
}
