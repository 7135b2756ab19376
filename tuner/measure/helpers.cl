/* The kernels that check and measure other kernels, for CUDA and OpenCL. helpers.c picks one,
 * and gives the layout of their results. */
#ifdef __CUDACC__
#define KERNEL extern "C" __global__ void
#define GLOBAL
#define LOCAL __shared__
#define LOCAL_ITEM threadIdx.x
#define LOCAL_ITEMS blockDim.x
#define ITEM ((u64)blockIdx.x * blockDim.x + threadIdx.x)
#define ITEMS ((u64)gridDim.x * blockDim.x)
#define atomic_add atomicAdd
#define atomic_max atomicMax
#define as_uint __float_as_uint
#define as_float __uint_as_float
#define as_double(bits) __longlong_as_double((i64)(bits))
#define as_ulong(number) ((u64)__double_as_longlong(number))
typedef long long i64;
typedef unsigned long long u64;
#else
#define KERNEL __kernel void
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_ITEM get_local_id(0)
#define LOCAL_ITEMS get_local_size(0)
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

#ifdef WITH_scrub
/* Otherwise shared memory may still hold what the last run put there, which is right. */
KERNEL scrub(u32 poison) {
    volatile LOCAL u32 words[SCRUB_WORDS];
    for (u32 i = LOCAL_ITEM; i < SCRUB_WORDS; i += LOCAL_ITEMS)
        words[i] = poison;
}
#endif

#ifdef WITH_compare
#if defined(OF_f64) && HAS_F64
#ifndef __CUDACC__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef double real;
#define UPPER_WORD(number) (u32)(as_ulong(number) >> 32)
#else
typedef float real;
/* Of the same number as a double, which the device may lack. */
#define UPPER_WORD(number) ((as_uint(number) >> 3) + ((1023 - 127) << 20))
#endif

#ifdef __CUDACC__
static __device__ float half_value(u16 bits) {
    float number;
    asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(bits));
    return number;
}
#else
float half_value(u16 bits) {
    return vload_half(0, (const half *)&bits);
}
#endif

#if defined(OF_f64) && HAS_F64
#define VALUE(bits) as_double(bits)
#elif defined(OF_f64)
/* The nearest float, or the largest. */
float shortened(u64 bits) {
    int exponent = (int)(bits >> 52) & 0x7FF;
    float digits = 1 + (float)(bits << 12) * 0x1p-64f, sign = bits >> 63 ? -1 : 1;
    if (exponent == 0x7FF)
        return bits << 12 ? NAN : sign * INFINITY;
    return sign * fmin(ldexp(digits, exponent - 1023), FLT_MAX);
}

/* Between two that are close, it is counted in last places. */
float difference(u64 a, u64 b) {
    u64 places = a > b ? a - b : b - a;
    float rough = fabs(shortened(a) - shortened(b));
    if (!isnan(shortened(a)) && (a == b || (a | b) << 1 == 0))
        return 0;
    if (!isfinite(rough))
        return rough;
    return fmax(places >> 40 ? rough : 0x1p-52f * places * fabs(shortened(b & (u64)0xFFF << 52)), FLT_MIN);
}
#define VALUE(bits) shortened(bits)
#define ERROR(a, b) difference(a, b)
#define SLACK u64
#define SLACK_VALUE VALUE
#elif defined(OF_f32)
#define VALUE(bits) as_float(bits)
#elif defined(OF_f16)
#define VALUE(bits) half_value(bits)
#elif defined(OF_bf16)
#define VALUE(bits) as_float((u32)(bits) << 16)
#elif defined(OF_f8e5m2)
#define VALUE(bits) half_value((bits) << 8)
#elif defined(OF_f8e4m3)
#define VALUE(bits) \
    (((bits) & 127) == 127 ? half_value(0x7E00) \
                           : 256 * half_value(((bits) & 128) << 8 | ((bits) & 127) << 7))
#endif

#ifndef ERROR
#define ERROR(a, b) (VALUE(a) == VALUE(b) ? 0 : fabs(VALUE(a) - VALUE(b)))
#define SLACK real
#define SLACK_VALUE
#endif

/* ELEMENT is the integer type itself, or an unsigned one that holds a float's bits. */
KERNEL compare(GLOBAL const ELEMENT *found, GLOBAL const ELEMENT *expected, GLOBAL const SLACK *slack,
               u64 count, u64 row_length, u64 pitch, real absolute, real relative, u64 poison,
               u32 rules, GLOBAL u32 *results, u32 place) {
    u32 bad = 0, not_numbers = 0, far_off = 0, different = 0, unwritten = 0, infinite = 0, first = 0;
    real most_excess = 0;
    FOR_EACH(i, count) {
        if (pitch != row_length && i % pitch >= row_length)
            continue;
        ELEMENT a = found[i], b = expected[i];
        bool is_padding = (rules & HAS_PADDING) && b == (ELEMENT)poison;
#if IS_FLOAT
        real wanted = VALUE(b), error = ERROR(a, b);
        bool wants_nan = (rules & NAN_IS_EQUAL) && isnan(wanted) && !is_padding;
        if ((rules & SKIPS_INFINITIES) && (isinf(wanted) || wants_nan)) {
            infinite++;
            continue;
        }
        if (wants_nan && isnan(VALUE(a)))
            continue;
#if IS_COMPLEX
        if (error != 0 && isfinite(VALUE(expected[i ^ 1])))
            wanted = hypot(wanted, VALUE(expected[i ^ 1]));
#endif
#else
        real wanted = b, error = a > b ? (u64)a - (u64)b : (u64)b - (u64)a;
#endif
        real share = relative * fabs(wanted), allowed = absolute;
        bool fails = error != 0 && !(error - share <= allowed);
        if (fails && (rules & HAS_SLACK)) {
            allowed = fmax(allowed, SLACK_VALUE(slack[i]));
            fails = !(error - share <= allowed);
        }
        if (is_padding) {
            unwritten++;
            fails = (rules & PADDING_IS_DUE) && a == b;
        } else {
            different += error != 0;
        }
        if (fails) {
            first = bad++ ? first : ~(u32)min(i, (u64)0xFFFFFFFEu);
            most_excess = fmax(most_excess, error - share);
            not_numbers += !isfinite(error - share);
            real times = error > fabs(wanted) / 4 ? 10 : 100;
            far_off += !(error > 0 && error <= times * (allowed + share));
        }
    }
    GLOBAL u32 *result = results + place;
    if (bad) {
        atomic_add(result + BAD, bad);
        atomic_max(result + FIRST, first);
        atomic_max(result + EXCESS, UPPER_WORD(most_excess));
        atomic_add(result + NOT_NUMBERS, not_numbers);
        atomic_add(result + FAR_OFF, far_off);
    }
    if (different)
        atomic_add(result + SUMS + ITEM % SUM_COUNT, different);
    if (infinite)
        atomic_add(result + INFINITE, infinite);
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
