/* Float64 products of rows with packed rows: projections and distance matrices. */

enum { PRODUCT_PANEL = TILE_VECTORS * LANES, CACHED_DOUBLES = 32768 };

/* The last panel is padded with zeros; start is a multiple of PRODUCT_PANEL. */
static void pack_rows(const hl_packed *packed, intptr_t start, intptr_t stop)
{
    const intptr_t n_features = packed->n_features;
    for (intptr_t row = start; row < round_up(stop, PRODUCT_PANEL); row++) {
        const intptr_t lane = row % PRODUCT_PANEL;
        double *panel_column = packed->panels + (row - lane) * n_features + lane;
        const double *values = row < stop ? packed->rows + row * n_features : packed->center;
        for (intptr_t f = 0; f < n_features; f++)
            panel_column[f * PRODUCT_PANEL] = values[f] - packed->center[f];
        packed->norms[row] = compute_simd_distance(values, packed->center, n_features);
    }
}

/* Dot products of `n_tile_rows` rows with one panel, summed in feature order. A partial tile
 * repeats its last row. */
INLINE void multiply_tile(const double *rows, intptr_t n_tile_rows, const double *panel,
                          intptr_t n_features, const int fuse,
                          doubles sums[TILE_ROWS][TILE_VECTORS])
{
    const double *row[TILE_ROWS];
    UNROLL for (int r = 0; r < TILE_ROWS; r++) {
        row[r] = rows + min_intptr(r, n_tile_rows - 1) * n_features;
        UNROLL for (int v = 0; v < TILE_VECTORS; v++)
            sums[r][v] = (doubles){0};
    }
    for (intptr_t f = 0; f < n_features; f++, panel += PRODUCT_PANEL)
        UNROLL for (int r = 0; r < TILE_ROWS; r++)
            UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
                const doubles a = broadcast_doubles(row[r][f]), b = load_doubles(panel + v * LANES);
                sums[r][v] = fuse ? fma_doubles(a, b, sums[r][v]) : sums[r][v] + a * b;
            }
}

/* The number of packed rows in a block that fits the L2 cache. */
INLINE intptr_t count_cached_rows(intptr_t n_features)
{
    return round_up(CACHED_DOUBLES / n_features + 1, PRODUCT_PANEL);
}

/* out[:, :n_rows] = rows @ matrix.T. Without FMA, so that it is identical on every machine. */
static void project_rows(const hl_packed *matrix, const double *rows, intptr_t start, intptr_t stop,
                         double *out, intptr_t out_stride)
{
    const intptr_t n_features = matrix->n_features, n_out = matrix->n_rows,
                   block = count_cached_rows(n_features);
    for (intptr_t first = 0; first < n_out; first += block)
        for (intptr_t row = start; row < stop; row += TILE_ROWS)
            for (intptr_t column = first; column < min_intptr(first + block, n_out);
                 column += PRODUCT_PANEL) {
                doubles sums[TILE_ROWS][TILE_VECTORS];
                multiply_tile(rows + row * n_features, stop - row,
                              matrix->panels + column * n_features, n_features, 0, sums);
                UNROLL for (int r = 0; r < TILE_ROWS; r++)
                    UNROLL for (int v = 0; v < TILE_VECTORS; v++)
                        if (row + r < stop && column + v * LANES < n_out)
                            store_partial(out + (row + r) * out_stride + column + v * LANES,
                                          sums[r][v], n_out - column - v * LANES);
            }
}

/* Compute the entries of one output row that `column_mask` selects, from differences. */
static void compute_direct_distances(const hl_packed *packed, const double *query, intptr_t first,
                                     uint64_t column_mask, int take_sqrt, double *out)
{
    for (column_mask &= make_low_mask(packed->n_rows - first); column_mask;
         column_mask &= column_mask - 1) {
        const intptr_t column = first + __builtin_ctzll(column_mask);
        const double sum = compute_simd_distance(query, packed->rows + column * packed->n_features,
                                                 packed->n_features);
        out[column] = take_sqrt ? __builtin_sqrt(sum) : sum;
    }
}

/* The error of |x|^2 + |y|^2 - 2 x.y is at most (n_features + 4) 2^-52 (|x|^2 + |y|^2). Entries
 * whose relative error could exceed 1e-10 are recomputed from differences. */
INLINE void compute_distance_tile(const hl_packed *packed, const double *queries,
                                  const double *centered, const double *norms, intptr_t n_tile_rows,
                                  intptr_t first, int take_sqrt, double *out)
{
    const intptr_t n_features = packed->n_features, n_out = packed->n_rows;
    const double cancellation_threshold = (double)(n_features + 4) * 0x1p-52 * 1.1e10;
    doubles sums[TILE_ROWS][TILE_VECTORS];
    uint64_t cancellation_masks[TILE_ROWS] = {0};
    multiply_tile(centered, n_tile_rows, packed->panels + first * n_features, n_features, 1, sums);
    UNROLL for (int r = 0; r < TILE_ROWS; r++)
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
            const intptr_t column = first + v * LANES;
            if (r >= n_tile_rows || column >= n_out)
                continue;
            const doubles norm_sums = norms[r] + load_doubles(packed->norms + column);
            const doubles squared = fma_doubles(broadcast_doubles(-2), sums[r][v], norm_sums);
            cancellation_masks[r] |=
                (uint64_t)compare_le_doubles(squared, norm_sums * cancellation_threshold)
                << v * LANES;
            store_partial(out + r * n_out + column, take_sqrt ? sqrt_doubles(squared) : squared,
                          n_out - column);
        }
    UNROLL for (int r = 0; r < TILE_ROWS; r++)
        if (cancellation_masks[r])
            compute_direct_distances(packed, queries + r * n_features, first, cancellation_masks[r],
                                     take_sqrt, out + r * n_out);
}

/* `scratch` holds (stop - start) x (n_features + 1) doubles. If `packed` has no panels, which is
 * faster for a few queries, every entry is computed from differences. */
static void compute_distance_matrix(const hl_packed *packed, const double *queries, intptr_t start,
                                    intptr_t stop, int take_sqrt, double *scratch, double *out)
{
    const intptr_t n_features = packed->n_features, n_out = packed->n_rows,
                   block = count_cached_rows(n_features);
    const intptr_t count = stop - start;
    queries += start * n_features;
    out += start * n_out;
    if (!packed->panels) {
        for (intptr_t first = 0; first < n_out; first += 64)
            for (intptr_t q = 0; q < count; q++)
                compute_direct_distances(packed, queries + q * n_features, first, make_low_mask(64),
                                         take_sqrt, out + q * n_out);
        return;
    }
    double *norms = scratch, *centered = scratch + count;
    for (intptr_t q = 0; q < count; q++) {
        norms[q] = compute_simd_distance(queries + q * n_features, packed->center, n_features);
        for (intptr_t f = 0; f < n_features; f++)
            centered[q * n_features + f] = queries[q * n_features + f] - packed->center[f];
    }
    for (intptr_t first = 0; first < n_out; first += block)
        for (intptr_t q = 0; q < count; q += TILE_ROWS)
            for (intptr_t column = first; column < min_intptr(first + block, n_out);
                 column += PRODUCT_PANEL)
                compute_distance_tile(packed, queries + q * n_features, centered + q * n_features,
                                      norms + q, count - q, column, take_sqrt, out + q * n_out);
}
