/* The squared distance between two rows, with SIMD. */

/* As accurate as compute_exact_distance and several times faster, but its last bits depend on
 * the instruction set. */
INLINE double compute_simd_distance(const double *a, const double *b, intptr_t n_features)
{
    const intptr_t tail = n_features & (LANES - 1), vector_end = n_features - tail;
    doubles sum = {0};
    for (intptr_t f = 0; f < vector_end; f += LANES) {
        const doubles difference = load_doubles(a + f) - load_doubles(b + f);
        sum = fma_doubles(difference, difference, sum);
    }
    if (tail) {
        const doubles difference =
            load_partial(a + vector_end, tail) - load_partial(b + vector_end, tail);
        sum = fma_doubles(difference, difference, sum);
    }
    return sum_lanes(sum);
}

/* Whether the exact distance exceeds `limit` regardless of rounding. */
INLINE int exceeds_distance_limit(const double *a, const double *b, intptr_t n_features,
                                  double limit)
{
    return compute_simd_distance(a, b, n_features) > limit * (1 + 1e-6) + 1e-300;
}
