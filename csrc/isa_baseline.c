/* The kernels for each architecture's base instruction set: SSE2 on x86, NEON on AArch64, and the
 * compiler's generic vectors on any other target. */
#include "prelude.h"

#define KERNELS hl_baseline
#define VECTOR_BYTES 16
enum { TILE_ROWS = 2, TILE_VECTORS = 4 };
#include "kernels/vectors.h"

#if defined(__SSE2__)
#include <emmintrin.h>

INLINE doubles fma_doubles(doubles a, doubles b, doubles c) { return a * b + c; }
INLINE floats fma_floats(floats a, floats b, floats c) { return a * b + c; }
INLINE doubles min_doubles(doubles a, doubles b) { return _mm_min_pd(a, b); }
INLINE doubles max_doubles(doubles a, doubles b) { return _mm_max_pd(a, b); }
INLINE floats min_floats(floats a, floats b) { return _mm_min_ps(a, b); }
INLINE floats max_floats(floats a, floats b) { return _mm_max_ps(a, b); }
INLINE unsigned compare_le_doubles(doubles a, doubles b)
{
    return _mm_movemask_pd(_mm_cmple_pd(a, b));
}
INLINE unsigned compare_le_floats(floats a, floats b)
{
    return _mm_movemask_ps(_mm_cmple_ps(a, b));
}
INLINE doubles sqrt_doubles(doubles v) { return _mm_sqrt_pd(v); }

INLINE ints add_code_products(ints sum, ints a, ints b)
{
    return sum + (ints)_mm_madd_epi16((__m128i)a, (__m128i)b);
}

#elif defined(__aarch64__)
#include <arm_neon.h>

INLINE doubles fma_doubles(doubles a, doubles b, doubles c) { return vfmaq_f64(c, a, b); }
INLINE floats fma_floats(floats a, floats b, floats c) { return vfmaq_f32(c, a, b); }
INLINE doubles min_doubles(doubles a, doubles b) { return vminq_f64(a, b); }
INLINE doubles max_doubles(doubles a, doubles b) { return vmaxq_f64(a, b); }
INLINE floats min_floats(floats a, floats b) { return vminq_f32(a, b); }
INLINE floats max_floats(floats a, floats b) { return vmaxq_f32(a, b); }
INLINE doubles sqrt_doubles(doubles v) { return vsqrtq_f64(v); }

INLINE unsigned compare_le_doubles(doubles a, doubles b)
{
    return (unsigned)vaddvq_u64(vcleq_f64(a, b) & (uint64x2_t){1, 2});
}

INLINE unsigned compare_le_floats(floats a, floats b)
{
    return vaddvq_u32(vcleq_f32(a, b) & (uint32x4_t){1, 2, 4, 8});
}

INLINE ints add_code_products(ints sum, ints a, ints b)
{
    const int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return sum + vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}

#else
typedef uint32_t unsigned_ints __attribute__((vector_size(VECTOR_BYTES)));

INLINE doubles fma_doubles(doubles a, doubles b, doubles c) { return a * b + c; }
INLINE floats fma_floats(floats a, floats b, floats c) { return a * b + c; }
INLINE doubles min_doubles(doubles a, doubles b) { return select_doubles((longs)(a < b), a, b); }
INLINE doubles max_doubles(doubles a, doubles b) { return select_doubles((longs)(a > b), a, b); }
INLINE floats min_floats(floats a, floats b) { return select_floats((ints)(a < b), a, b); }
INLINE floats max_floats(floats a, floats b) { return select_floats((ints)(a > b), a, b); }
INLINE doubles sqrt_doubles(doubles v)
{
    return (doubles){__builtin_sqrt(v[0]), __builtin_sqrt(v[1])};
}
INLINE unsigned compare_le_doubles(doubles a, doubles b)
{
    return (a[0] <= b[0]) | (a[1] <= b[1]) << 1;
}

INLINE unsigned compare_le_floats(floats a, floats b)
{
    return (a[0] <= b[0]) | (a[1] <= b[1]) << 1 | (a[2] <= b[2]) << 2 | (a[3] <= b[3]) << 3;
}

INLINE ints extract_low_codes(ints words) { return (ints)((unsigned_ints)words << 16) >> 16; }

INLINE ints add_code_products(ints sum, ints a, ints b)
{
    return sum + extract_low_codes(a) * extract_low_codes(b) + (a >> 16) * (b >> 16);
}
#endif

INLINE doubles shift_lanes(doubles previous, doubles v) { return (doubles){previous[1], v[0]}; }
INLINE double sum_lanes(doubles v) { return v[0] + v[1]; }

INLINE doubles load_partial(const double *address, intptr_t count)
{
    return (doubles){count > 0 ? address[0] : 0, count > 1 ? address[1] : 0};
}

INLINE floats load_partial_floats(const float *address, intptr_t count)
{
    return (floats){count > 0 ? address[0] : 0, count > 1 ? address[1] : 0,
                    count > 2 ? address[2] : 0, count > 3 ? address[3] : 0};
}

INLINE float sum_float_lanes(floats v) { return (v[0] + v[2]) + (v[1] + v[3]); }

INLINE void store_partial(double *address, doubles v, intptr_t count)
{
    if (count > 1)
        store_doubles(address, v);
    else if (count > 0)
        address[0] = v[0];
}

#include "kernels/table.h"
