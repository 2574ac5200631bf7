/* Operations across the lanes of vectors of doubles. */

INLINE uint64_t get_double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE double get_bits_double(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

INLINE longs get_lane_numbers(void)
{
    static const int64_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    longs v;
    memcpy(&v, numbers, sizeof v);
    return v;
}

INLINE double get_min_lane(doubles v)
{
    double result = v[0];
    UNROLL for (int lane = 1; lane < LANES; lane++)
        result = v[lane] < result ? v[lane] : result;
    return result;
}

/* The k-th smallest (from 1) of the lanes of a few vectors, by branchless counting. */
INLINE double select_kth_smallest(const doubles *vectors, const intptr_t n_vectors, intptr_t k)
{
    doubles smallest = broadcast_doubles(INFINITY);
    for (intptr_t v = 0; v < n_vectors; v++) {
        longs n_missing = k + (longs){0};
        for (intptr_t other = 0; other < n_vectors; other++)
            UNROLL for (int lane = 0; lane < LANES; lane++)
                n_missing += (longs)(vectors[other][lane] <= vectors[v]);
        smallest =
            min_doubles(smallest, select_doubles((longs)(n_missing > 0), smallest, vectors[v]));
    }
    return get_min_lane(smallest);
}
