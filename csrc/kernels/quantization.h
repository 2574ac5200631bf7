/* The filter of all brute-force scans: lower bounds on distances, from 16-bit quantized rows.
 *
 * A row x becomes u = (x - center) scale, and then the integer codes round(u / step), where
 * step = |u| / CODE_NORM. Their dot products are exact in 32 bits and take half the instructions
 * of float32 ones. Rounding changes u by at most e |u|, with
 * e = sqrt(n_features) / (2 CODE_NORM), so |u|^2 + |v|^2 - 2 u.v changes by at most
 * (2e + e^2)(|u|^2 + |v|^2). Each row's term of that error is subtracted from its stored norm,
 * which makes the expansion a lower bound. The error is relative to each row's norm, so an
 * outlier loosens only its own bounds.
 */

enum { SCAN_PANEL = TILE_VECTORS * FLOAT_LANES, CODE_NORM = 32000 };

static const double FLOAT32_ERROR = 2e-6;     /* bounds the float32 rounding error of a bound */
static const double MIN_SQUARED_NORM = 1e-30; /* a smaller row is quantized to zeros */
static const float ABSOLUTE_ERROR = 1e-22f;   /* bounds the error of those zeros */
static const double MAX_SQUARED_NORM = 1e30;  /* a larger row passes every filter */

INLINE intptr_t count_code_words(intptr_t n_features) { return (n_features + 1) / 2; }

INLINE double compute_quantization_error(intptr_t n_features)
{
    const double e = __builtin_sqrt((double)n_features) / (2 * CODE_NORM);
    return 2 * e + e * e + FLOAT32_ERROR;
}

/* upper bound - lower bound, divided by the sum of the two stored norms. */
INLINE float compute_bound_gap(intptr_t n_features)
{
    const double error = compute_quantization_error(n_features);
    return error < 0.5 ? (float)(2.01 * error / (1 - error)) : INFINITY;
}

/* Infinite or NaN, and so below no limit, for a row that could not be quantized. */
INLINE float compute_upper_bound(float lower, float norm, float other_norm, float bound_gap)
{
    return lower + (bound_gap * __builtin_fabsf(norm + other_norm) + 5 * ABSOLUTE_ERROR);
}

/* A distance in the filter's units, rounded up. */
INLINE float compute_filter_limit(const hl_scan *scan, double distance)
{
    const double scaled = distance * scan->scale * scan->scale * (1 + FLOAT32_ERROR);
    return scaled < 1e38 ? (float)(scaled < -1 ? -1 : scaled) : INFINITY;
}

INLINE uint32_t quantize_value(double value)
{
    return (uint32_t)((int32_t)(value + 32768.5) - 32768) & 0xffff;
}

/* Write one row's codes, two in a word, `stride` words apart. */
INLINE void quantize_row(const hl_scan *scan, const double *row, int32_t *codes, intptr_t stride,
                         float *norm, float *step)
{
    const intptr_t n_features = scan->n_features;
    const double *center = scan->center;
    const double squared =
        compute_simd_distance(row, center, n_features) * scan->scale * scan->scale;
    if (!(squared >= MIN_SQUARED_NORM && squared <= MAX_SQUARED_NORM)) {
        *norm = squared < MIN_SQUARED_NORM ? -ABSOLUTE_ERROR : -INFINITY;
        *step = 0;
        for (intptr_t word = 0; word < count_code_words(n_features); word++)
            codes[word * stride] = 0;
        return;
    }
    *norm = (float)(squared * (1 - compute_quantization_error(n_features))) - ABSOLUTE_ERROR;
    *step = (float)(__builtin_sqrt(squared) / CODE_NORM);
    const double factor = scan->scale / *step;
    for (intptr_t word = 0; word < n_features / 2; word++) {
        const intptr_t f = 2 * word;
        codes[word * stride] =
            (int32_t)(quantize_value((row[f] - center[f]) * factor) |
                      quantize_value((row[f + 1] - center[f + 1]) * factor) << 16);
    }
    if (n_features % 2)
        codes[n_features / 2 * stride] =
            (int32_t)quantize_value((row[n_features - 1] - center[n_features - 1]) * factor);
}

/* The last panel is padded with rows at infinity; start is a multiple of SCAN_PANEL. */
static void quantize_rows(const hl_scan *scan, intptr_t start, intptr_t stop)
{
    for (intptr_t row = start; row < round_up(stop, SCAN_PANEL); row++) {
        const intptr_t lane = row % SCAN_PANEL;
        quantize_row(scan, row < stop ? scan->rows + row * scan->n_features : scan->center,
                     scan->codes + (row - lane) * count_code_words(scan->n_features) + lane,
                     SCAN_PANEL, scan->norms + row, scan->steps + row);
        if (row >= stop)
            scan->norms[row] = INFINITY;
    }
}

/* Up to TILE_ROWS quantized queries. A row passes the filter if its lower bound is at most the
 * query's limit. */
typedef struct {
    float norms[TILE_ROWS], factors[TILE_ROWS], limits[TILE_ROWS];
    int32_t codes[]; /* n_words x TILE_ROWS */
} query_tile;

INLINE intptr_t get_query_tile_bytes(intptr_t n_features)
{
    return (intptr_t)sizeof(query_tile) +
           count_code_words(n_features) * TILE_ROWS * (intptr_t)sizeof(int32_t);
}

INLINE query_tile *get_query_tile(void *tiles, intptr_t n_features, intptr_t query)
{
    return (query_tile *)((char *)tiles + query / TILE_ROWS * get_query_tile_bytes(n_features));
}

/* Quantize `count` queries. The padding of the last tile has a NaN norm, so no row passes. */
static void quantize_queries(const hl_scan *scan, const double *queries, const double *radii,
                             intptr_t count, void *tiles)
{
    for (intptr_t q = 0; q < round_up(count, TILE_ROWS); q++) {
        query_tile *tile = get_query_tile(tiles, scan->n_features, q);
        const intptr_t r = q % TILE_ROWS;
        quantize_row(scan, q < count ? queries + q * scan->n_features : scan->center,
                     tile->codes + r, TILE_ROWS, tile->norms + r, tile->factors + r);
        tile->factors[r] *= -2;
        tile->limits[r] = q < count && radii ? compute_filter_limit(scan, radii[q]) : INFINITY;
        if (q >= count)
            tile->norms[r] = NAN;
    }
}

static void compute_panel_limits(const hl_scan *scan, const double *radii, intptr_t first,
                                 float *limits)
{
    for (intptr_t lane = 0; lane < SCAN_PANEL; lane++)
        limits[lane] =
            compute_filter_limit(scan, first + lane < scan->n_rows ? radii[first + lane] : 0);
}

typedef struct {
    float lower[TILE_ROWS][SCAN_PANEL];
    uint64_t passed[TILE_ROWS]; /* one bit for each row of the panel, including padding */
} tile_bounds;

/* Bound the distances from the tile's first `n_tile_rows` queries to the panel that starts at
 * row `first`. With `row_limits`, a pair also passes at or below its row's limit. Returns one
 * bit for each query for which a row passed; `bounds` is valid only for those. */
INLINE unsigned filter_tile(const hl_scan *scan, const query_tile *tile, const int n_tile_rows,
                            intptr_t first, const float *row_limits, tile_bounds *bounds)
{
    const intptr_t n_words = count_code_words(scan->n_features);
    const int32_t *panel = scan->codes + first * n_words, *codes = tile->codes;
    ints dots[TILE_ROWS][TILE_VECTORS];
    UNROLL for (int r = 0; r < n_tile_rows; r++)
        UNROLL for (int v = 0; v < TILE_VECTORS; v++)
            dots[r][v] = (ints){0};
    intptr_t n_remaining = n_words;
    do {
        UNROLL for (int r = 0; r < n_tile_rows; r++)
            UNROLL for (int v = 0; v < TILE_VECTORS; v++)
                dots[r][v] = add_code_products(dots[r][v], broadcast_ints(codes[r]),
                                               load_ints(panel + v * FLOAT_LANES));
        panel += SCAN_PANEL;
        codes += TILE_ROWS;
    } while (--n_remaining);

    floats lower[TILE_ROWS][TILE_VECTORS];
    unsigned query_mask = 0;
    UNROLL for (int r = 0; r < n_tile_rows; r++) {
        uint64_t passed = 0;
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
            const intptr_t row = first + v * FLOAT_LANES;
            const floats dot = __builtin_convertvector(dots[r][v], floats);
            floats limit = broadcast_floats(tile->limits[r]);
            if (row_limits)
                limit = max_floats(limit, load_floats(row_limits + v * FLOAT_LANES));
            lower[r][v] =
                fma_floats(dot * load_floats(scan->steps + row), broadcast_floats(tile->factors[r]),
                           load_floats(scan->norms + row) + tile->norms[r]);
            passed |= (uint64_t)compare_le_floats(lower[r][v], limit) << v * FLOAT_LANES;
        }
        bounds->passed[r] = passed;
        query_mask |= (unsigned)(passed != 0) << r;
    }
    if (query_mask)
        UNROLL for (int r = 0; r < n_tile_rows; r++)
            UNROLL for (int v = 0; v < TILE_VECTORS; v++)
                store_floats(bounds->lower[r] + v * FLOAT_LANES, lower[r][v]);
    return query_mask;
}
