/* Distances and weighted differences over a list of pairs of rows, in float64 and in float32. */

enum { PAIR_GROUP = 4, CACHE_LINE_FLOATS = 16, MIN_PREFETCHED_FEATURES = 128 };

static void compute_pair_distances(const double *rows, intptr_t n_features, const hl_pair *pairs,
                                   intptr_t start, intptr_t stop, double *out)
{
    for (intptr_t i = start; i < stop; i++)
        out[i] = compute_simd_distance(rows + pairs[i].first * n_features,
                                       rows + pairs[i].second * n_features, n_features);
}

/* Interleaving `count` pairs hides the latency of each one's chain of additions. */
INLINE void compute_float_distance_group(const float *rows, intptr_t n_features,
                                         const hl_pair *pairs, const int count, double *out)
{
    const intptr_t last = (n_features - 1) / FLOAT_LANES * FLOAT_LANES, tail = n_features - last;
    const float *a[PAIR_GROUP], *b[PAIR_GROUP];
    floats sums[PAIR_GROUP];
    UNROLL for (int p = 0; p < count; p++) {
        a[p] = rows + pairs[p].first * n_features;
        b[p] = rows + pairs[p].second * n_features;
        sums[p] = load_partial_floats(a[p] + last, tail) - load_partial_floats(b[p] + last, tail);
        sums[p] *= sums[p];
    }
    for (intptr_t f = 0; f < last; f += FLOAT_LANES)
        UNROLL for (int p = 0; p < count; p++) {
            const floats difference = load_floats(a[p] + f) - load_floats(b[p] + f);
            sums[p] = fma_floats(difference, difference, sums[p]);
        }
    UNROLL for (int p = 0; p < count; p++)
        out[p] = sum_float_lanes(sums[p]);
}

static void compute_float_pair_distances(const float *rows, intptr_t n_features,
                                         const hl_pair *pairs, intptr_t start, intptr_t stop,
                                         double *out)
{
    for (; start + PAIR_GROUP <= stop; start += PAIR_GROUP)
        compute_float_distance_group(rows, n_features, pairs + start, PAIR_GROUP, out + start);
    for (; start < stop; start++)
        compute_float_distance_group(rows, n_features, pairs + start, 1, out + start);
}

INLINE void add_opposite_doubles(double *added, double *subtracted, doubles term)
{
    store_doubles(added, load_doubles(added) + term);
    store_doubles(subtracted, load_doubles(subtracted) - term);
}

INLINE void add_opposite_floats(float *added, float *subtracted, floats term)
{
    store_floats(added, load_floats(added) + term);
    store_floats(subtracted, load_floats(subtracted) - term);
}

/* Add weight (x_first - x_second) to sums[first] and subtract it from sums[second]. The row stride
 * of `sums` is n_features rounded up to whole vectors. */
static void add_pair_differences(const double *rows, intptr_t n_features, const hl_pair *pairs,
                                 const double *weights, intptr_t start, intptr_t stop,
                                 double *sums)
{
    const intptr_t stride = round_up(n_features, LANES);
    for (intptr_t i = start; i < stop; i++) {
        const double *a = rows + pairs[i].first * n_features;
        const double *b = rows + pairs[i].second * n_features, weight = weights[i];
        double *sums_a = sums + pairs[i].first * stride, *sums_b = sums + pairs[i].second * stride;
        intptr_t f = 0;
        for (; f + LANES <= n_features; f += LANES)
            add_opposite_doubles(sums_a + f, sums_b + f,
                                 weight * (load_doubles(a + f) - load_doubles(b + f)));
        if (f < n_features)
            add_opposite_doubles(sums_a + f, sums_b + f,
                                 weight * (load_partial(a + f, n_features - f) -
                                           load_partial(b + f, n_features - f)));
    }
}

INLINE void add_float_differences(const float *rows, intptr_t n_features, const hl_pair *pairs,
                                  const double *weights, intptr_t start, intptr_t stop, float *sums,
                                  const int prefetches)
{
    const intptr_t stride = round_up(n_features, FLOAT_LANES);
    for (intptr_t i = start; i < stop; i++) {
        const hl_pair later = pairs[min_intptr(i + 2, stop - 1)];
        const float *a = rows + pairs[i].first * n_features;
        const float *b = rows + pairs[i].second * n_features, weight = (float)weights[i];
        float *sums_a = sums + pairs[i].first * stride, *sums_b = sums + pairs[i].second * stride;
        intptr_t f = 0;
        for (; f + FLOAT_LANES <= n_features; f += FLOAT_LANES) {
            if (prefetches && f % CACHE_LINE_FLOATS == 0) {
                __builtin_prefetch(rows + later.first * n_features + f);
                __builtin_prefetch(rows + later.second * n_features + f);
                __builtin_prefetch(sums + later.first * stride + f, 1);
                __builtin_prefetch(sums + later.second * stride + f, 1);
            }
            add_opposite_floats(sums_a + f, sums_b + f,
                                weight * (load_floats(a + f) - load_floats(b + f)));
        }
        if (f < n_features)
            add_opposite_floats(sums_a + f, sums_b + f,
                                weight * (load_partial_floats(a + f, n_features - f) -
                                          load_partial_floats(b + f, n_features - f)));
    }
}

static void add_float_pair_differences(const float *rows, intptr_t n_features, const hl_pair *pairs,
                                       const double *weights, intptr_t start, intptr_t stop,
                                       float *sums)
{
    /* Wide rows fall out of the cache between their pairs. */
    if (n_features >= MIN_PREFETCHED_FEATURES)
        add_float_differences(rows, n_features, pairs, weights, start, stop, sums, 1);
    else
        add_float_differences(rows, n_features, pairs, weights, start, stop, sums, 0);
}
