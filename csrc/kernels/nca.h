/* NCA's softmax over all pairs of rows, and the sums of its gradient, in float32.
 *
 * A tile of queries occupies the vector lanes, so no step needs a horizontal operation for each
 * pair. One pass computes all logits and lists the rows that matter to any query of the tile. The
 * exponentials and the gradient, which cost more, run on that list only.
 */

enum { NCA_TILE = TILE_VECTORS * FLOAT_LANES, NCA_ENTRY_BLOCK = 64 };

/* A term this far below the largest logit is under half a float32 ulp of the softmax's sum. */
static const float LOGIT_RANGE = 17;

/* One value for each query of a tile. */
typedef struct {
    floats vectors[TILE_VECTORS];
} nca_lanes;

typedef struct {
    const hl_nca *problem;
    intptr_t first, n_queries, n_entries;
    nca_lanes *columns; /* the projected queries times 2, and later their weighted row sums */
    nca_lanes *values;  /* for each entry: its logits, then exponentials, then weights */
    int32_t *rows;      /* for each entry: its row index */
    nca_lanes max_logits;
} nca_tile;

static intptr_t get_nca_scratch_bytes(const hl_nca *problem)
{
    const intptr_t n_columns = round_up(problem->n_features + problem->n_components, TILE_ROWS);
    return (n_columns + problem->n_rows) * (intptr_t)sizeof(nca_lanes) +
           problem->n_rows * (intptr_t)sizeof(int32_t);
}

INLINE floats mask_floats(floats v, ints mask) { return (floats)((ints)v & mask); }

/* e^x with a relative error below 2e-6 for -LOGIT_RANGE <= x <= 0, and 0 for a smaller x. */
INLINE floats compute_truncated_exp(floats x)
{
    const floats power = max_floats(x, broadcast_floats(-LOGIT_RANGE)) * 1.44269504f;
    const floats shifted = power + 0x1.8p23f; /* its low bits are the rounded power */
    const floats fraction = power - (shifted - 0x1.8p23f);
    /* A polynomial fit of 2^fraction on [-0.5, 0.5]. */
    static const float coefficients[] = {0.00132669704f, 0.00967545975f, 0.0555074262f,
                                         0.240221218f,   0.693146949f,   1.00000007f};
    floats result = broadcast_floats(coefficients[0]);
    UNROLL for (int i = 1; i < 6; i++)
        result = fma_floats(result, fraction, broadcast_floats(coefficients[i]));
    const floats scale = (floats)(((ints)shifted - 0x4b400000 + 127) << 23);
    return mask_floats(result * scale, x >= -LOGIT_RANGE);
}

/* The row index of a lane. A partial tile repeats its last query. */
INLINE intptr_t get_query_row(const nca_tile *tile, intptr_t lane)
{
    return tile->first + min_intptr(lane, tile->n_queries - 1);
}

/* List the rows of [start, stop) within LOGIT_RANGE of any query's largest logit so far. The logit
 * is 2 q.x + bias: the query's own squared norm cancels in the softmax. */
INLINE void list_nca_entries(nca_tile *tile, intptr_t start, intptr_t stop, const int may_be_query)
{
    const intptr_t n_components = tile->problem->n_components;
    const float *projected = tile->problem->projected, *biases = tile->problem->biases;
    const nca_lanes *columns = tile->columns;
    nca_lanes max_logits = tile->max_logits, *values = tile->values;
    int32_t *entry_rows = tile->rows;
    intptr_t n_entries = tile->n_entries;
    for (; start < stop; start += TILE_ROWS) {
        const float *row[TILE_ROWS];
        floats logits[TILE_ROWS][TILE_VECTORS];
        UNROLL for (int r = 0; r < TILE_ROWS; r++) {
            const intptr_t index = min_intptr(start + r, stop - 1);
            row[r] = projected + index * n_components;
            UNROLL for (int v = 0; v < TILE_VECTORS; v++)
                logits[r][v] = broadcast_floats(biases[index]);
        }
        for (intptr_t f = 0; f < n_components; f++)
            UNROLL for (int r = 0; r < TILE_ROWS; r++)
                UNROLL for (int v = 0; v < TILE_VECTORS; v++)
                    logits[r][v] = fma_floats(broadcast_floats(row[r][f]), columns[f].vectors[v],
                                              logits[r][v]);
        UNROLL for (int r = 0; r < TILE_ROWS; r++) {
            if (start + r == stop)
                break;
            floats max_gap = broadcast_floats(-INFINITY);
            UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
                floats logit = logits[r][v];
                for (int lane = 0; may_be_query && lane < FLOAT_LANES; lane++)
                    if (get_query_row(tile, v * FLOAT_LANES + lane) == start + r)
                        logit[lane] = -INFINITY;
                values[n_entries].vectors[v] = logit;
                max_logits.vectors[v] = max_floats(max_logits.vectors[v], logit);
                const floats gap = logit - max_logits.vectors[v];
                max_gap = v ? max_floats(max_gap, gap) : gap;
            }
            entry_rows[n_entries] = (int32_t)(start + r);
            n_entries += compare_le_floats(broadcast_floats(-LOGIT_RANGE), max_gap) != 0;
        }
    }
    tile->max_logits = max_logits;
    tile->n_entries = n_entries;
}

/* Turn the logits into the pair weights w_i p_ij (p_i - [same class]), and write each query's p_i.
 */
INLINE void compute_nca_weights(nca_tile *tile, float *column_sums)
{
    const hl_nca *problem = tile->problem;
    int32_t lane_labels[NCA_TILE];
    float row_weights[NCA_TILE];
    for (int lane = 0; lane < NCA_TILE; lane++) {
        lane_labels[lane] = problem->labels[get_query_row(tile, lane)];
        row_weights[lane] = lane < tile->n_queries ? problem->row_weights[tile->first + lane] : 0;
    }
    ints labels[TILE_VECTORS];
    memcpy(labels, lane_labels, sizeof labels);
    const nca_lanes max_logits = tile->max_logits;
    nca_lanes *values = tile->values;
    int32_t *rows = tile->rows;
    floats sums[TILE_VECTORS] = {{0}}, same_class_sums[TILE_VECTORS] = {{0}};
    const intptr_t n_entries = tile->n_entries;
    for (intptr_t i = 0; i < n_entries; i++)
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
            const floats term = compute_truncated_exp(values[i].vectors[v] - max_logits.vectors[v]);
            values[i].vectors[v] = term;
            sums[v] += term;
            same_class_sums[v] += mask_floats(term, labels[v] == problem->labels[rows[i]]);
        }

    floats scales[TILE_VECTORS], other_class_factors[TILE_VECTORS];
    for (int v = 0; v < TILE_VECTORS; v++) {
        const floats probabilities = same_class_sums[v] / sums[v];
        scales[v] = load_floats(row_weights + v * FLOAT_LANES) / sums[v];
        other_class_factors[v] = probabilities * scales[v];
        for (int lane = 0; lane < min_intptr(tile->n_queries - v * FLOAT_LANES, FLOAT_LANES);
             lane++)
            problem->probabilities[tile->first + v * FLOAT_LANES + lane] = probabilities[lane];
    }
    for (intptr_t i = 0; i < n_entries; i++) {
        floats total = {0};
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
            const ints is_same_class = labels[v] == problem->labels[rows[i]];
            values[i].vectors[v] *= other_class_factors[v] - mask_floats(scales[v], is_same_class);
            total += values[i].vectors[v];
        }
        column_sums[rows[i]] += sum_float_lanes(total);
    }
}

/* Write each query's sum of the listed rows times their weights. */
INLINE void sum_weighted_rows(const nca_tile *tile)
{
    const hl_nca *problem = tile->problem;
    const intptr_t n_features = problem->n_features, stride = problem->row_stride;
    memset(tile->columns, 0, (size_t)round_up(n_features, TILE_ROWS) * sizeof(nca_lanes));
    for (intptr_t start = 0; start < tile->n_entries; start += NCA_ENTRY_BLOCK) {
        const intptr_t stop = min_intptr(start + NCA_ENTRY_BLOCK, tile->n_entries);
        for (intptr_t f = 0; f < n_features; f += TILE_ROWS) {
            floats sums[TILE_ROWS][TILE_VECTORS];
            UNROLL for (int r = 0; r < TILE_ROWS; r++)
                UNROLL for (int v = 0; v < TILE_VECTORS; v++)
                    sums[r][v] = tile->columns[f + r].vectors[v];
            for (intptr_t i = start; i < stop; i++) {
                const float *row = problem->rows + tile->rows[i] * stride + f;
                UNROLL for (int r = 0; r < TILE_ROWS; r++)
                    UNROLL for (int v = 0; v < TILE_VECTORS; v++)
                        sums[r][v] = fma_floats(broadcast_floats(row[r]),
                                                tile->values[i].vectors[v], sums[r][v]);
            }
            UNROLL for (int r = 0; r < TILE_ROWS; r++)
                UNROLL for (int v = 0; v < TILE_VECTORS; v++)
                    tile->columns[f + r].vectors[v] = sums[r][v];
        }
    }
    for (intptr_t lane = 0; lane < tile->n_queries; lane++)
        for (intptr_t f = 0; f < n_features; f++)
            problem->weighted_sums[(tile->first + lane) * n_features + f] =
                tile->columns[f].vectors[lane / FLOAT_LANES][lane % FLOAT_LANES];
}

/* Adds to `column_sums`, which has one element for each row. `scratch` is aligned to 64 bytes. */
static void compute_nca_sums(const hl_nca *problem, intptr_t start, intptr_t stop, void *scratch,
                             float *column_sums)
{
    const intptr_t n_components = problem->n_components;
    nca_tile tile = {.problem = problem, .columns = scratch};
    tile.values = tile.columns + round_up(problem->n_features + n_components, TILE_ROWS);
    tile.rows = (int32_t *)(tile.values + problem->n_rows);
    for (tile.first = start; tile.first < stop; tile.first += NCA_TILE) {
        tile.n_queries = min_intptr(stop - tile.first, NCA_TILE);
        tile.n_entries = 0;
        for (intptr_t lane = 0; lane < NCA_TILE; lane++) {
            const float *query = problem->projected + get_query_row(&tile, lane) * n_components;
            for (intptr_t f = 0; f < n_components; f++)
                tile.columns[f].vectors[lane / FLOAT_LANES][lane % FLOAT_LANES] = 2 * query[f];
        }
        for (int v = 0; v < TILE_VECTORS; v++)
            tile.max_logits.vectors[v] = broadcast_floats(-0x1p127f);
        /* Start in the queries' class, whose large logits keep most other rows off the list. */
        list_nca_entries(&tile, tile.first, tile.first + tile.n_queries, 1);
        list_nca_entries(&tile, tile.first + tile.n_queries, problem->n_rows, 0);
        list_nca_entries(&tile, 0, tile.first, 0);
        compute_nca_weights(&tile, column_sums);
        sum_weighted_rows(&tile);
    }
}
