/* The passes over an array that input validation needs. */

/* The maximum absolute value; infinity if any value is not finite. */
static double compute_max_abs(const double *values, intptr_t count)
{
    enum { STREAMS = 4 };
    doubles maxima[STREAMS] = {{0}},
            nan_checks[STREAMS] = {{0}}; /* x - x is NaN unless x is finite */
    for (intptr_t offset = 0; offset < count; offset += STREAMS * LANES)
        UNROLL for (int s = 0; s < STREAMS; s++) {
            const intptr_t first = min_intptr(offset + s * LANES, count);
            const doubles vector = offset + STREAMS * LANES <= count
                                       ? load_doubles(values + offset + s * LANES)
                                       : load_partial(values + first, count - first);
            maxima[s] = max_doubles(maxima[s], max_doubles(vector, -vector));
            nan_checks[s] += vector - vector;
        }
    double result = 0;
    for (int s = 0; s < STREAMS; s++) {
        if (sum_lanes(nan_checks[s]) != 0)
            return INFINITY;
        for (int lane = 0; lane < LANES; lane++)
            result = maxima[s][lane] > result ? maxima[s][lane] : result;
    }
    return result;
}

/* Whether every value is within its feature's bounds. NaN is not. */
static int is_within_bounds(const double *rows, intptr_t n_rows, intptr_t n_features,
                            const double *lower_bounds, const double *upper_bounds)
{
    intptr_t n_inside = 0;
    for (intptr_t row = 0; row < n_rows; row++, rows += n_features)
        for (intptr_t j = 0; j < n_features; j++)
            n_inside += (rows[j] >= lower_bounds[j]) & (rows[j] <= upper_bounds[j]);
    return n_inside == n_rows * n_features;
}
