/* The kernels for AVX2 with FMA. */
#include "prelude.h"

#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#define KERNELS hl_avx2
#define VECTOR_BYTES 32
enum { TILE_ROWS = 4, TILE_VECTORS = 2 };
#include "kernels/vectors.h"

INLINE doubles fma_doubles(doubles a, doubles b, doubles c) { return _mm256_fmadd_pd(a, b, c); }
INLINE floats fma_floats(floats a, floats b, floats c) { return _mm256_fmadd_ps(a, b, c); }
INLINE doubles min_doubles(doubles a, doubles b) { return _mm256_min_pd(a, b); }
INLINE doubles max_doubles(doubles a, doubles b) { return _mm256_max_pd(a, b); }
INLINE floats min_floats(floats a, floats b) { return _mm256_min_ps(a, b); }
INLINE floats max_floats(floats a, floats b) { return _mm256_max_ps(a, b); }
INLINE unsigned compare_le_doubles(doubles a, doubles b)
{
    return _mm256_movemask_pd((doubles)(a <= b));
}
INLINE unsigned compare_le_floats(floats a, floats b)
{
    return _mm256_movemask_ps((floats)(a <= b));
}
INLINE doubles sqrt_doubles(doubles v) { return _mm256_sqrt_pd(v); }
INLINE double sum_lanes(doubles v) { return (v[0] + v[2]) + (v[1] + v[3]); }

INLINE doubles shift_lanes(doubles previous, doubles v)
{
    return _mm256_shuffle_pd(_mm256_permute2f128_pd(previous, v, 0x21), v, 0x5);
}

INLINE __m256i make_lane_mask(long long count) { return (__m256i)((__m256i){0, 1, 2, 3} < count); }

INLINE doubles load_partial(const double *address, intptr_t count)
{
    return _mm256_maskload_pd(address, make_lane_mask(count));
}

INLINE floats load_partial_floats(const float *address, intptr_t count)
{
    return _mm256_maskload_ps(address, (__m256i)((ints){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count));
}

INLINE float sum_float_lanes(floats v)
{
    __m128 half = _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1);
    half += _mm_movehl_ps(half, half);
    return half[0] + half[1];
}

INLINE void store_partial(double *address, doubles v, intptr_t count)
{
    if (count >= LANES)
        store_doubles(address, v);
    else
        _mm256_maskstore_pd(address, make_lane_mask(count), v);
}

INLINE ints add_code_products(ints sum, ints a, ints b)
{
    return sum + (ints)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

#include "kernels/table.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
