/* The gradient of CompactKNN's log loss with respect to its logits, in float32. */

enum { MAX_SLOPE_VECTORS = 128 / FLOAT_LANES };

/* Overwrite `logits`, which are n_prototypes x n_rows, with the softmax over all prototypes minus
 * the softmax over those of the row's class. n_rows is a multiple of 16, and at most 128.
 *
 * A row's own class has its own maximum, so its softmax is accurate however distant it is. */
static void compute_prototype_slopes(float *logits, intptr_t n_prototypes, intptr_t n_rows,
                                     const int32_t *prototype_labels, const int32_t *row_labels)
{
    const intptr_t n_vectors = n_rows / FLOAT_LANES;
    const floats lowest = broadcast_floats(-0x1p127f);
    floats maxima[MAX_SLOPE_VECTORS], own_maxima[MAX_SLOPE_VECTORS];
    floats other_sums[MAX_SLOPE_VECTORS] = {{0}}, own_sums[MAX_SLOPE_VECTORS] = {{0}};
    ints labels[MAX_SLOPE_VECTORS];
    for (intptr_t v = 0; v < n_vectors; v++) {
        maxima[v] = own_maxima[v] = lowest;
        labels[v] = load_ints(row_labels + v * FLOAT_LANES);
    }
    float *address = logits;
    for (intptr_t j = 0; j < n_prototypes; j++) {
        const ints label = broadcast_ints(prototype_labels[j]);
        for (intptr_t v = 0; v < n_vectors; v++, address += FLOAT_LANES) {
            const floats logit = load_floats(address);
            maxima[v] = max_floats(maxima[v], logit);
            own_maxima[v] =
                max_floats(own_maxima[v], select_floats(labels[v] == label, logit, lowest));
        }
    }
    address = logits;
    for (intptr_t j = 0; j < n_prototypes; j++) {
        const ints label = broadcast_ints(prototype_labels[j]);
        for (intptr_t v = 0; v < n_vectors; v++, address += FLOAT_LANES) {
            const ints is_own = labels[v] == label;
            const floats maximum = select_floats(is_own, own_maxima[v], maxima[v]);
            const floats term = compute_truncated_exp(load_floats(address) - maximum);
            store_floats(address, term);
            own_sums[v] += mask_floats(term, is_own);
            other_sums[v] += mask_floats(term, ~is_own);
        }
    }
    floats own_factors[MAX_SLOPE_VECTORS], other_factors[MAX_SLOPE_VECTORS];
    for (intptr_t v = 0; v < n_vectors; v++) {
        const floats own_scale = compute_truncated_exp(own_maxima[v] - maxima[v]);
        other_factors[v] = 1 / (other_sums[v] + own_scale * own_sums[v]);
        own_factors[v] = -other_factors[v] * other_sums[v] / own_sums[v];
    }
    address = logits;
    for (intptr_t j = 0; j < n_prototypes; j++) {
        const ints label = broadcast_ints(prototype_labels[j]);
        for (intptr_t v = 0; v < n_vectors; v++, address += FLOAT_LANES) {
            const floats factor =
                select_floats(labels[v] == label, own_factors[v], other_factors[v]);
            store_floats(address, load_floats(address) * factor);
        }
    }
}
