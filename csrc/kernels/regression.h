/* Kernel ridge regression among each query's nearest rows.
 *
 * Every operation is in a fixed order and without FMA, so the weights are equal on every machine.
 */

enum {
    MAX_REGRESSION_NEIGHBORS = 32,
    GATHERED_FEATURES = 64,
    NEIGHBOR_VECTORS = MAX_REGRESSION_NEIGHBORS / LANES
};

typedef double neighbor_row[MAX_REGRESSION_NEIGHBORS];

/* Add `count` features to the distances from neighbors i and i + 1 to the others, starting at
 * `first_vector`. */
INLINE void add_distances(neighbor_row *features, intptr_t count, intptr_t i,
                          const int first_vector, neighbor_row *distances)
{
    doubles sums[2][NEIGHBOR_VECTORS];
    UNROLL for (int r = 0; r < 2; r++)
        UNROLL for (int v = first_vector; v < NEIGHBOR_VECTORS; v++)
            sums[r][v] = load_doubles(distances[i + r] + v * LANES);
    for (intptr_t f = 0; f < count; f++)
        UNROLL for (int r = 0; r < 2; r++)
            UNROLL for (int v = first_vector; v < NEIGHBOR_VECTORS; v++) {
                const doubles difference =
                    features[f][i + r] - load_doubles(features[f] + v * LANES);
                sums[r][v] += difference * difference;
            }
    UNROLL for (int r = 0; r < 2; r++)
        UNROLL for (int v = first_vector; v < NEIGHBOR_VECTORS; v++)
            store_doubles(distances[i + r] + v * LANES, sums[r][v]);
}

/* The upper triangle of the neighbors' distances to each other. */
INLINE void compute_mutual_distances(const double *rows, intptr_t n_features,
                                     const intptr_t *indices, intptr_t k, neighbor_row *distances)
{
    neighbor_row features[GATHERED_FEATURES] __attribute__((aligned(64)));
    memset(distances, 0, MAX_REGRESSION_NEIGHBORS * sizeof *distances);
    for (intptr_t first = 0; first < n_features; first += GATHERED_FEATURES) {
        const intptr_t count = min_intptr(n_features - first, GATHERED_FEATURES);
        for (intptr_t j = 0; j < MAX_REGRESSION_NEIGHBORS; j++) {
            const double *row = rows + indices[min_intptr(j, k - 1)] * n_features + first;
            for (intptr_t f = 0; f < count; f++)
                features[f][j] = row[f];
        }
        UNROLL for (int quarter = 0; quarter < MAX_REGRESSION_NEIGHBORS;
                    quarter += MAX_REGRESSION_NEIGHBORS / 4)
            for (intptr_t i = quarter; i < min_intptr(quarter + MAX_REGRESSION_NEIGHBORS / 4, k);
                 i += 2)
                add_distances(features, count, i, quarter / LANES, distances);
    }
}

/* Solve a positive definite system, given by its upper triangle. The solution replaces `values`. */
INLINE void solve_symmetric(neighbor_row *system, intptr_t k, double *values)
{
    for (intptr_t pivot = 0; pivot < k; pivot++) {
        const double inverse = 1 / system[pivot][pivot];
        for (intptr_t i = pivot + 1; i < k; i++) {
            const double factor = system[pivot][i] * inverse;
            for (intptr_t j = i / LANES * LANES; j < k; j += LANES) {
                const doubles update = factor * load_doubles(system[pivot] + j);
                store_doubles(system[i] + j, load_doubles(system[i] + j) - update);
            }
            values[i] -= factor * values[pivot];
        }
    }
    for (intptr_t pivot = k - 1; pivot >= 0; pivot--) {
        values[pivot] /= system[pivot][pivot];
        for (intptr_t i = 0; i < pivot; i++)
            values[i] -= system[i][pivot] * values[pivot];
    }
}

/* `indices`, `distances` and `weights` are queries x k; k <= MAX_REGRESSION_NEIGHBORS. */
static void compute_regression_weights(const double *rows, intptr_t n_features,
                                       const intptr_t *indices, const double *distances, intptr_t k,
                                       const double *row_ridges, intptr_t start, intptr_t stop,
                                       double *weights)
{
    neighbor_row system[MAX_REGRESSION_NEIGHBORS] __attribute__((aligned(64)));
    for (intptr_t offset = start * k; offset < stop * k; offset += k) {
        double bandwidth = 0;
        for (intptr_t j = 0; j < k; j++)
            bandwidth += distances[offset + j];
        bandwidth = bandwidth / (double)k + 1e-300;
        compute_mutual_distances(rows, n_features, indices + offset, k, system);
        for (intptr_t i = 0; i < k; i++) {
            for (intptr_t j = i / LANES * LANES; j < k; j += LANES)
                store_doubles(system[i] + j,
                              bandwidth / (bandwidth + load_doubles(system[i] + j)) + 1);
            system[i][i] += row_ridges[indices[offset + i]];
            weights[offset + i] = bandwidth / (bandwidth + distances[offset + i]) + 1;
        }
        solve_symmetric(system, k, weights + offset);
    }
}
