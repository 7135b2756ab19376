/* broadcast_sub for a device without f64, in 64-bit integers, rounded as IEEE 754 does. A block walks
 * down a column. */
#include "portable.clh"

#define SIGN ((u64)1 << 63)
#define HIDDEN_BIT ((u64)1 << 52)
#define INFINITE ((u64)0x7FF << 52)
#define EXTRA_BITS 9 /* below the last place; the lowest says whether any beyond were set */
#define TOP_BIT (52 + EXTRA_BITS)

INLINE u64 from_int(int number) {
    u64 size = abs(number);
    int top = 63 - (int)clz(size);
    return number == 0 ? 0 : (number < 0 ? SIGN : 0) + ((u64)(1022 + top) << 52) + (size << (52 - top));
}

INLINE int exponent_of(u64 bits) {
    return max((int)(bits >> 52) & 0x7FF, 1);
}

INLINE u64 digits_of(u64 bits) {
    return ((bits & (HIDDEN_BIT - 1)) | (bits & INFINITE ? HIDDEN_BIT : 0)) << EXTRA_BITS;
}

INLINE u64 shift_down(u64 digits, int places) {
    u64 kept = digits >> min(places, 63);
    return kept | (kept << min(places, 63) != digits);
}

/* `a` is finite. */
INLINE u64 add(u64 a, u64 b) {
    bool is_a_larger = (a & ~SIGN) > (b & ~SIGN);
    u64 larger = is_a_larger ? a : b, smaller = is_a_larger ? b : a;
    int exponent = exponent_of(larger);
    u64 other = shift_down(digits_of(smaller), exponent - exponent_of(smaller));
    u64 digits = (a ^ b) & SIGN ? digits_of(larger) - other : digits_of(larger) + other;
    if ((b & INFINITE) == INFINITE)
        return b;
    if (digits == 0)
        return a & b & SIGN;
    int excess = max(63 - (int)clz(digits) - TOP_BIT, 1 - exponent);
    digits = excess > 0 ? shift_down(digits, excess) : digits << -excess;
    u64 bits = ((u64)(exponent + excess - 1) << 52) + (digits >> EXTRA_BITS);
    u64 rest = digits % (1 << EXTRA_BITS), tie = 1 << (EXTRA_BITS - 1);
    return (larger & SIGN) | (bits + (rest + bits % 2 > tie));
}

KERNEL(BLOCK, 1) broadcast_sub(GLOBAL u64 *mat, const GLOBAL int *vec, int rows, int cols) {
    mat += (i64)GROUP_X * rows;
    for (u32 row = THREAD_X; row < rows; row += BLOCK)
        mat[row] = add(from_int(vec[row]), mat[row] ^ SIGN);
}
