/* The kernels that check and measure other kernels, for CUDA and OpenCL. helpers.c picks one,
 * and gives the layout of their results. */
#ifdef __CUDACC__
#define KERNEL extern "C" __global__ void
#define GLOBAL
#define ITEM ((u64)blockIdx.x * blockDim.x + threadIdx.x)
#define ITEMS ((u64)gridDim.x * blockDim.x)
#define atomic_add atomicAdd
#define atomic_max atomicMax
#define as_uint __float_as_uint
#define as_float __uint_as_float
#define as_double(bits) __longlong_as_double((i64)(bits))
typedef long long i64;
typedef unsigned long long u64;
#else
#define KERNEL __kernel void
#define GLOBAL __global
#define ITEM ((u64)get_global_id(0))
#define ITEMS ((u64)get_global_size(0))
typedef long i64;
typedef ulong u64;
#endif
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;

/* On a CPU each item takes one stretch; on a GPU neighbours take neighbouring elements. */
#if ON_CPU
#define SHARE(count) (((count) + ITEMS - 1) / ITEMS)
#define FOR_EACH(i, count) \
    for (u64 i = ITEM * SHARE(count), end = min(i + SHARE(count), (u64)(count)); i < end; i++)
#else
#define FOR_EACH(i, count) for (u64 i = ITEM; i < (count); i += ITEMS)
#endif

#ifdef WITH_inspect
/* A block is a guard, `bytes` of data and another guard. Reports a guard that lost its poison and,
 * over the first `summed` bytes, a checksum. */
KERNEL inspect(GLOBAL const uint4 *block, u64 bytes, u64 summed, u32 poison, GLOBAL u32 *results,
               u32 place) {
    GLOBAL u32 *result = results + place;
    const u64 guard = GUARD_BYTES / 16, whole = (bytes + 15) / 16;
    FOR_EACH(i, 2 * guard) {
        uint4 v = block[i < guard ? i : i + whole];
        if (v.x != poison || v.y != poison || v.z != poison || v.w != poison)
            atomic_max(result + (i < guard ? BEFORE : AFTER), 1u);
    }
    FOR_EACH(i, whole * 16 - bytes) {
        u64 at = bytes + i;
        if (((GLOBAL const u8 *)(block + guard))[at] != (u8)(poison >> (at % 4 * 8)))
            atomic_max(result + AFTER, 1u);
    }
    u32 sum = 0;
    FOR_EACH(i, (summed + 15) / 16) {
        uint4 v = block[guard + i];
        u32 mixed = (v.x ^ (u32)i) * 0x9E3779B1u;
        mixed = (mixed ^ (mixed >> 15) ^ v.y) * 0x85EBCA6Bu;
        mixed = (mixed ^ (mixed >> 15) ^ v.z) * 0xC2B2AE35u;
        mixed = (mixed ^ (mixed >> 15) ^ v.w) * 0x27D4EB2Fu;
        sum += mixed ^ (mixed >> 15);
    }
    if (sum)
        atomic_add(result + SUMS + ITEM % SUM_COUNT, sum);
}
#endif

#ifdef WITH_compare
#if FLOAT_BYTES == 8
#ifndef __CUDACC__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef double real;
#define VALUE(bits) as_double(bits)
#else
typedef float real;
#if FLOAT_BYTES == 4
#define VALUE(bits) as_float(bits)
#elif FLOAT_BYTES == 2 && defined(__CUDACC__)
static __device__ float VALUE(u16 bits) {
    float number;
    asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(bits));
    return number;
}
#elif FLOAT_BYTES == 2
float VALUE(u16 bits) {
    return vload_half(0, (const half *)&bits);
}
#endif
#endif

/* ELEMENT is the integer type itself, or an unsigned one that holds a float's bits. */
KERNEL compare(GLOBAL const ELEMENT *found, GLOBAL const ELEMENT *expected, u64 count, real absolute,
               real relative, u64 poison, u32 padding, GLOBAL u32 *results, u32 place) {
    u32 bad = 0, different = 0, unwritten = 0, first = 0;
    float excess = 0;
    FOR_EACH(i, count) {
        ELEMENT a = found[i], b = expected[i];
#if FLOAT_BYTES
        real wanted = VALUE(b), error = VALUE(a) == wanted ? 0 : fabs(VALUE(a) - wanted);
#else
        real wanted = b, error = a > b ? (u64)a - (u64)b : (u64)b - (u64)a;
#endif
        bool fails = error != 0 && !(error - relative * fabs(wanted) <= absolute);
        if (padding != PADDING_NONE && b == (ELEMENT)poison) {
            unwritten++;
            fails = padding == PADDING_DUE && a == b;
        } else {
            different += error != 0;
        }
        if (fails) {
            first = bad++ ? first : ~(u32)min(i, (u64)0xFFFFFFFEu);
            excess = fmax(excess, (float)(error - relative * fabs(wanted)));
        }
    }
    GLOBAL u32 *result = results + place;
    if (bad) {
        atomic_add(result + BAD, bad);
        atomic_max(result + FIRST, first);
        atomic_max(result + EXCESS, as_uint(excess));
    }
    if (different)
        atomic_add(result + SUMS + ITEM % SUM_COUNT, different);
    if (unwritten)
        atomic_add(result + UNWRITTEN, unwritten);
}
#endif

#ifdef WITH_copy
KERNEL copy(GLOBAL uint4 *to, GLOBAL const uint4 *from, u32 bytes) {
    FOR_EACH(i, bytes / 16)
        to[i] = from[i];
}
#endif

#ifdef WITH_peak
/* Independent multiply-adds and nothing else. `scale` is unknown to the compiler. */
KERNEL peak(GLOBAL float *results, float scale, u32 rounds) {
#if ON_CPU
    typedef float8 lanes;
#else
    typedef float lanes;
#endif
    lanes chain[PEAK_CHAINS], sum = 0;
#pragma unroll
    for (int c = 0; c < PEAK_CHAINS; c++)
        chain[c] = scale * (float)(c + (int)ITEM);
#if ON_CPU
    const float8 offset = scale * (float8)(1, 2, 3, 4, 5, 6, 7, 8);
#else
    const float offset = scale;
#endif
    for (u32 round = 0; round < rounds; round++)
#pragma unroll
        for (int k = 0; k < PEAK_CHAINS * PEAK_DEPTH; k++)
            chain[k % PEAK_CHAINS] = chain[k % PEAK_CHAINS] * scale + offset;
#pragma unroll
    for (int c = 0; c < PEAK_CHAINS; c++)
        sum += chain[c];
#if ON_CPU
    float total = dot(sum.lo, sum.hi);
#else
    float total = sum;
#endif
    if (total < 0)
        *results = total;
}
#endif
