/* Row i of a lower triangle that is stored row by row. */
INLINE hl_real *get_system_row(hl_workspace *work, hl_index i)
{
    return work->system + i * (i + 1) / 2;
}

/* Solve the positive definite work->system, overwriting the right-hand side work->weights. */
INLINE void solve_system(hl_index k, hl_workspace *work)
{
    hl_real *weights = work->weights;
    for (hl_index pivot = 0; pivot < k; pivot++) {
        const hl_real inverse = 1 / get_system_row(work, pivot)[pivot];
        for (hl_index i = pivot + 1; i < k; i++) {
            hl_real *row = get_system_row(work, i);
            const hl_real factor = row[pivot] * inverse;
            for (hl_index j = pivot + 1; j <= i; j++)
                row[j] -= factor * get_system_row(work, j)[pivot];
            weights[i] -= factor * weights[pivot];
        }
    }
    for (hl_index pivot = k - 1; pivot >= 0; pivot--) {
        const hl_real *row = get_system_row(work, pivot);
        weights[pivot] /= row[pivot];
        for (hl_index i = 0; i < pivot; i++)
            weights[i] -= row[i] * weights[pivot];
    }
}

/* Find a level's nearest rows, and weight them by kernel ridge regression. Return their count, and
 * leave their classes in work->indices and their weights in work->weights. */
INLINE hl_index weigh_neighbors(hl_index level, hl_workspace *work)
{
    const top_k_list list = find_neighbors(level, project_features(level, work), HL_N_VOTERS, work);
    const hl_index start = HL_LEVEL_ROW_STARTS(level), rank = HL_LEVEL_RANKS(level);
    hl_real bandwidth = 0;
    int is_mixed = 0;
    for (hl_index i = 0; i < list.k; i++) {
        bandwidth += list.distances[i];
        is_mixed |=
            HL_ROW_LABELS(start + list.indices[i]) != HL_ROW_LABELS(start + list.indices[0]);
    }
    bandwidth = bandwidth / (hl_real)list.k + 4 / HL_MAX_REAL;
    fill_values(work->weights, list.k, 1 / (hl_real)list.k);
    if (is_mixed) {
        for (hl_index i = 0; i < list.k; i++) {
            hl_real *row = get_system_row(work, i);
            volatile hl_real *neighbor = work->projected; /* `volatile` prevents a call to memcpy */
            for (hl_index r = 0; r < rank; r++)
                neighbor[r] = (hl_real)get_row(level, list.indices[i])[r];
            for (hl_index j = 0; j <= i; j++) {
                const hl_row_value *other = get_row(level, list.indices[j]);
                const hl_real distance = compute_exact_distance(work->projected, other, rank);
                row[j] = bandwidth / (bandwidth + distance) + 1;
            }
            row[i] += HL_ROW_RIDGES(start + list.indices[i]);
            work->weights[i] = bandwidth / (bandwidth + list.distances[i]) + 1;
        }
        solve_system(list.k, work);
    }
    for (hl_index i = 0; i < list.k; i++)
        list.indices[i] = HL_ROW_LABELS(start + list.indices[i]);
    return list.k;
}
