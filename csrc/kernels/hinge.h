/* LMNN's hinge loss and its derivatives. */

/* Write each row's margins, 1 + offset + the distance to each target or 0 without one, and its
 * radius, which is the largest of them. */
INLINE void compute_margins(const double *distances, const uint8_t *has_target, intptr_t n_rows,
                            intptr_t k, double offset, double *margins, double *radii)
{
    const intptr_t stride = round_up(k, LANES);
    for (intptr_t row = 0; row < n_rows; row++) {
        double radius = 0;
        for (intptr_t j = 0; j < k; j++) {
            const double margin = has_target[row * k + j] ? 1 + offset + distances[row * k + j] : 0;
            margins[row * stride + j] = margin;
            radius = margin > radius ? margin : radius;
        }
        radii[row] = radius;
    }
}

/* The arguments and running sums of compute_hinge_loss. */
typedef struct {
    const double *margins;
    double *target_slopes;
    double offset, inverse_width, ramp_deficit;
    doubles loss, smoothed_loss, slope_sum, slope_variance;
} hinge_state;

/* Add the triplets in which either row of `pair` is the other's impostor. Returns their slope. */
INLINE double add_pair_hinges(hinge_state *state, hl_pair pair, double distance, double weight,
                              const intptr_t stride, const int degree)
{
    const doubles zero = {0}, one = broadcast_doubles(1), weights = broadcast_doubles(weight);
    const intptr_t ends[2] = {pair.first, pair.second};
    doubles slopes = zero, losses = zero;
    for (intptr_t j = 0; j < stride; j += LANES)
        UNROLL for (int end = 0; end < 2; end++) {
            const intptr_t index = ends[end] * stride + j;
            const doubles margins = load_doubles(state->margins + index);
            const doubles excess = max_doubles(margins - distance, zero);
            const doubles ramp = min_doubles(excess * state->inverse_width, one);
            const doubles unit_slope = degree == 1 ? ramp : ramp * ramp * ramp;
            const doubles slope = unit_slope * weights;
            const doubles mean_excess =
                fma_doubles(ramp, broadcast_doubles(-state->ramp_deficit), excess);
            double *target_slopes = state->target_slopes + index;
            store_doubles(target_slopes, load_doubles(target_slopes) + slope);
            slopes += slope;
            losses += max_doubles(excess - state->offset, zero);
            state->smoothed_loss = fma_doubles(slope, mean_excess, state->smoothed_loss);
            state->slope_variance = fma_doubles(slope, one - unit_slope, state->slope_variance);
        }
    state->loss = fma_doubles(losses, weights, state->loss);
    state->slope_sum += slopes;
    return sum_lanes(slopes);
}

/* See Backend.compute_hinge_loss. `scratch` holds n_rows (2 round_up(k, LANES) + 1) zeros, and
 * `active_pairs` and `slopes` have the capacity n_pairs. */
static hl_hinge_sums compute_hinge_loss(const hl_pair *pairs, const double *distances,
                                        const double *weights, intptr_t n_pairs,
                                        const uint8_t *has_target, intptr_t n_rows, intptr_t k,
                                        double offset, double width, int degree, double *scratch,
                                        hl_pair *active_pairs, double *slopes)
{
    const intptr_t stride = round_up(k, LANES), n_targets = n_rows * k;
    double *radii = scratch + 2 * n_rows * stride;
    compute_margins(distances, has_target, n_rows, k, offset, scratch, radii);
    hinge_state state = {.margins = scratch,
                         .target_slopes = scratch + n_rows * stride,
                         .offset = offset,
                         .inverse_width = width > 1e-300 ? 1 / width : 1e300,
                         .ramp_deficit = width * degree / (degree + 1)};
    intptr_t count = 0;
    for (intptr_t start = n_targets; start < n_pairs; start += 64) {
        /* Which pairs are active is unpredictable, so they are selected without a branch. */
        uint64_t is_active = 0;
        for (intptr_t i = min_intptr(start + 64, n_pairs) - 1; i >= start; i--) {
            const double first = radii[pairs[i].first], second = radii[pairs[i].second];
            is_active = 2 * is_active + (distances[i] < (first > second ? first : second));
        }
        for (; is_active; is_active &= is_active - 1) {
            const intptr_t i = start + __builtin_ctzll(is_active);
            const double weight = weights ? weights[i - n_targets] : 1;
            active_pairs[count] = pairs[i];
            /* The first call is the solver's usual one, compiled without loops. */
            slopes[count++] =
                stride == LANES && degree == 3
                    ? -add_pair_hinges(&state, pairs[i], distances[i], weight, LANES, 3)
                    : -add_pair_hinges(&state, pairs[i], distances[i], weight, stride, degree);
        }
    }
    for (intptr_t row = 0; row < n_rows; row++)
        for (intptr_t j = 0; j < k; j++) {
            const double slope = state.target_slopes[row * stride + j];
            active_pairs[count] = pairs[row * k + j];
            slopes[count] = slope;
            count += slope > 0;
        }
    return (hl_hinge_sums){sum_lanes(state.loss), sum_lanes(state.smoothed_loss),
                           sum_lanes(state.slope_sum), sum_lanes(state.slope_variance), count};
}

/* The summed hinge loss of each row, which has k margins, a label, and the neighbors
 * [begin, end) in order of distance. Neighbors with another label are impostors. The summation
 * order is fixed, because the sums determine predicted labels. */
static void sum_impostor_hinges(const double *margins, intptr_t k, const intptr_t *labels,
                                const intptr_t *begin, const intptr_t *end, const double *distances,
                                const intptr_t *neighbor_labels, const double *neighbor_weights,
                                intptr_t start, intptr_t stop, double *out)
{
    for (intptr_t row = start; row < stop; row++) {
        double sum = 0, loss = 1;
        for (intptr_t i = begin[row]; i < end[row] && loss > 0; i++) {
            loss = 0;
            for (intptr_t j = 0; j < k; j++) {
                const double excess = margins[row * k + j] - distances[i];
                loss += excess > 0 ? excess : 0;
            }
            sum += loss * neighbor_weights[i] * (neighbor_labels[i] != labels[row]);
        }
        out[row] = sum;
    }
}
