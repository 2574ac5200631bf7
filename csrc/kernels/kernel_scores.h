/* A kernel vote's class scores: the sum over centers of coefficient / (1 + squared distance).
 *
 * Every operation is unfused and in a fixed order, so the scores are the same on every machine.
 * A panel has the same number of centers at every vector width.
 */

enum { CENTER_PANEL = 16, CENTER_VECTORS = CENTER_PANEL / FLOAT_LANES, SCORED_QUERIES = 4 };

/* Write the kernel values of `count` queries, one row of n_centers for each. */
INLINE void compute_kernel_values(const float *queries, const int count, intptr_t n_features,
                                  const float *panels, intptr_t n_centers, float *values)
{
    const floats ones = broadcast_floats(1); /* rounding can make a distance negative */
    float offsets[SCORED_QUERIES];
    UNROLL for (int q = 0; q < count; q++) {
        offsets[q] = 1;
        for (intptr_t f = 0; f < n_features; f++)
            offsets[q] += queries[q * n_features + f] * queries[q * n_features + f];
    }
    for (intptr_t first = 0; first < n_centers; first += CENTER_PANEL) {
        floats sums[SCORED_QUERIES][CENTER_VECTORS];
        UNROLL for (int q = 0; q < count; q++)
            UNROLL for (int v = 0; v < CENTER_VECTORS; v++)
                sums[q][v] = load_floats(panels + v * FLOAT_LANES) + offsets[q];
        panels += CENTER_PANEL;
        for (intptr_t f = 0; f < n_features; f++, panels += CENTER_PANEL)
            UNROLL for (int q = 0; q < count; q++)
                UNROLL for (int v = 0; v < CENTER_VECTORS; v++)
                    sums[q][v] +=
                        load_floats(panels + v * FLOAT_LANES) * queries[q * n_features + f];
        UNROLL for (int q = 0; q < count; q++)
            UNROLL for (int v = 0; v < CENTER_VECTORS; v++)
                store_floats(values + q * n_centers + first + v * FLOAT_LANES,
                             ones / max_floats(sums[q][v], ones));
    }
}

/* Each position in a panel has its own float sum; those are added in order, as doubles. */
INLINE void sum_kernel_values(const float *values, const int count, intptr_t n_centers,
                              const float *coefficients, intptr_t n_classes, double *scores)
{
    for (intptr_t c = 0; c < n_classes; c++, coefficients += n_centers) {
        floats sums[SCORED_QUERIES][CENTER_VECTORS] = {{{0}}};
        for (intptr_t first = 0; first < n_centers; first += CENTER_PANEL)
            UNROLL for (int q = 0; q < count; q++)
                UNROLL for (int v = 0; v < CENTER_VECTORS; v++)
                    sums[q][v] += load_floats(coefficients + first + v * FLOAT_LANES) *
                                  load_floats(values + q * n_centers + first + v * FLOAT_LANES);
        UNROLL for (int q = 0; q < count; q++) {
            double total = 0;
            UNROLL for (int j = 0; j < CENTER_PANEL; j++)
                total += sums[q][j / FLOAT_LANES][j % FLOAT_LANES];
            scores[q * n_classes + c] = total;
        }
    }
}

/* A panel holds its centers' squared norms and then, feature by feature, their coordinates times
 * -2. n_centers is a multiple of CENTER_PANEL, `coefficients` is classes x centers, and `scratch`
 * holds SCORED_QUERIES x n_centers floats. */
static void compute_kernel_scores(const float *panels, intptr_t n_centers, intptr_t n_features,
                                  const float *coefficients, intptr_t n_classes,
                                  const float *queries, intptr_t start, intptr_t stop,
                                  float *scratch, double *scores)
{
    queries += start * n_features, scores += start * n_classes;
    for (; start + SCORED_QUERIES <= stop; start += SCORED_QUERIES) {
        compute_kernel_values(queries, SCORED_QUERIES, n_features, panels, n_centers, scratch);
        sum_kernel_values(scratch, SCORED_QUERIES, n_centers, coefficients, n_classes, scores);
        queries += SCORED_QUERIES * n_features, scores += SCORED_QUERIES * n_classes;
    }
    for (; start < stop; start++, queries += n_features, scores += n_classes) {
        compute_kernel_values(queries, 1, n_features, panels, n_centers, scratch);
        sum_kernel_values(scratch, 1, n_centers, coefficients, n_classes, scores);
    }
}
