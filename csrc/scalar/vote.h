/* The class with the largest total weight among k neighbors, which are in order of distance. On a
 * tie, the tied class with the nearest neighbor. `weights` may be NULL, for uniform weights.
 * `class_weights` is scratch space with one element for each class. */
INLINE hl_index select_top_class(const hl_index *labels, const hl_index *indices,
                                 const hl_real *weights, hl_index k, hl_real *class_weights)
{
    for (hl_index j = 0; j < k; j++)
        class_weights[labels[indices[j]]] = 0;
    for (hl_index j = 0; j < k; j++)
        class_weights[labels[indices[j]]] += weights ? weights[j] : 1;
    hl_index top_class = labels[indices[0]];
    for (hl_index j = 1; j < k; j++)
        if (class_weights[labels[indices[j]]] > class_weights[top_class])
            top_class = labels[indices[j]];
    return top_class;
}
