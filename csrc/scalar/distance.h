/* The squared distance that ranks neighbors: summed in feature order, without FMA. */
INLINE hl_real compute_exact_distance(const hl_real *a, const hl_row_value *b,
                                      hl_index n_features)
{
    hl_real sum = 0;
    for (hl_index f = 0; f < n_features; f++)
        sum += (a[f] - (hl_real)b[f]) * (a[f] - (hl_real)b[f]);
    return sum;
}
