/* Vector types of VECTOR_BYTES bytes, and the operations that need no intrinsic.
 *
 * Each isa_*.c file defines the rest: fma_*, min_*, max_*, compare_le_* (one bit for each lane),
 * sqrt_doubles, sum_lanes, sum_float_lanes, load_partial and load_partial_floats (zero beyond
 * `count`), store_partial, shift_lanes (up by one, with the last lane of `previous` first) and
 * add_code_products.
 */
typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t ints __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t longs __attribute__((vector_size(VECTOR_BYTES)));

enum { LANES = VECTOR_BYTES / 8, FLOAT_LANES = VECTOR_BYTES / 4 };

/* Subtracting zero broadcasts and, unlike adding it, compiles to nothing. */
INLINE doubles broadcast_doubles(double value) { return value - (doubles){0}; }
INLINE floats broadcast_floats(float value) { return value - (floats){0}; }
INLINE ints broadcast_ints(int32_t value) { return value - (ints){0}; }

INLINE doubles load_doubles(const double *address)
{
    doubles v;
    memcpy(&v, address, sizeof v);
    return v;
}
INLINE floats load_floats(const float *address)
{
    floats v;
    memcpy(&v, address, sizeof v);
    return v;
}
INLINE ints load_ints(const int32_t *address)
{
    ints v;
    memcpy(&v, address, sizeof v);
    return v;
}
INLINE void store_doubles(double *address, doubles v) { memcpy(address, &v, sizeof v); }
INLINE void store_floats(float *address, floats v) { memcpy(address, &v, sizeof v); }

/* a where `mask` is -1, and b where it is 0. */
INLINE doubles select_doubles(longs mask, doubles a, doubles b)
{
    return (doubles)((mask & (longs)a) | (~mask & (longs)b));
}
INLINE floats select_floats(ints mask, floats a, floats b)
{
    return (floats)((mask & (ints)a) | (~mask & (ints)b));
}

INLINE intptr_t min_intptr(intptr_t a, intptr_t b) { return a < b ? a : b; }
INLINE intptr_t round_up(intptr_t n, intptr_t multiple)
{
    return (n + multiple - 1) / multiple * multiple;
}

/* A mask of the lowest `count` bits, for any count from 0 up. */
INLINE uint64_t make_low_mask(intptr_t count)
{
    return count >= 64 ? ~(uint64_t)0 : ((uint64_t)1 << count) - 1;
}

/* A mask of the bits [begin, end); `begin` may be negative. */
INLINE uint64_t make_range_mask(intptr_t begin, intptr_t end)
{
    return make_low_mask(end) & ~make_low_mask(begin > 0 ? begin : 0);
}
