/* The kernels for AVX-512 with the BW, VL and VNNI extensions. */
#include "prelude.h"

#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512bw,avx512vl,avx512vnni,fma"))),  \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512bw,avx512vl,avx512vnni,fma")
#endif

#define KERNELS hl_avx512
#define VECTOR_BYTES 64
enum { TILE_ROWS = 8, TILE_VECTORS = 2 };
#include "kernels/vectors.h"

INLINE doubles fma_doubles(doubles a, doubles b, doubles c) { return _mm512_fmadd_pd(a, b, c); }
INLINE floats fma_floats(floats a, floats b, floats c) { return _mm512_fmadd_ps(a, b, c); }
INLINE doubles min_doubles(doubles a, doubles b) { return _mm512_min_pd(a, b); }
INLINE doubles max_doubles(doubles a, doubles b) { return _mm512_max_pd(a, b); }
INLINE floats min_floats(floats a, floats b) { return _mm512_min_ps(a, b); }
INLINE floats max_floats(floats a, floats b) { return _mm512_max_ps(a, b); }
INLINE unsigned compare_le_doubles(doubles a, doubles b)
{
    return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ);
}
INLINE unsigned compare_le_floats(floats a, floats b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
}
INLINE doubles sqrt_doubles(doubles v) { return _mm512_sqrt_pd(v); }
INLINE double sum_lanes(doubles v) { return _mm512_reduce_add_pd(v); }

INLINE doubles shift_lanes(doubles previous, doubles v)
{
    return (doubles)_mm512_alignr_epi64((__m512i)v, (__m512i)previous, LANES - 1);
}

INLINE doubles load_partial(const double *address, intptr_t count)
{
    return _mm512_maskz_loadu_pd((__mmask8)make_low_mask(count), address);
}

INLINE floats load_partial_floats(const float *address, intptr_t count)
{
    return _mm512_maskz_loadu_ps((__mmask16)make_low_mask(count), address);
}

INLINE float sum_float_lanes(floats v) { return _mm512_reduce_add_ps(v); }

INLINE void store_partial(double *address, doubles v, intptr_t count)
{
    _mm512_mask_storeu_pd(address, (__mmask8)make_low_mask(count), v);
}

INLINE ints add_code_products(ints sum, ints a, ints b)
{
    /* With the intrinsic, gcc 12 copies every sum to another register and back. */
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

#include "kernels/table.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
