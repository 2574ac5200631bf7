#include "../scalar/distance.h"
#include "candidates.h"

/* A level is a set of rows under one metric. Level 0 holds all rows. */

/* Return the features under a level's metric. */
INLINE const hl_real *project_features(hl_index level, hl_workspace *work)
{
#if HL_USES_PROJECTION
    for (hl_index r = 0; r < HL_LEVEL_RANKS(level); r++) {
        const hl_index start = HL_LEVEL_PROJECTION_STARTS(level) + r * HL_N_ENCODED;
        hl_real sum = 0;
        for (hl_index f = 0; f < HL_N_ENCODED; f++)
            sum += work->features[f] * HL_PROJECTIONS(start + f);
        work->projected[r] = sum;
    }
    return work->projected;
#else
    (void)level;
    return work->features;
#endif
}

INLINE const hl_row_value *get_row(hl_index level, hl_index row)
{
    return hl_rows + HL_LEVEL_VALUE_STARTS(level) + row * HL_LEVEL_RANKS(level);
}

/* Return the `count` nearest rows of a level, or all if it has fewer. */
INLINE top_k_list find_neighbors(hl_index level, const hl_real *query, hl_index count,
                                 hl_workspace *work)
{
    const hl_index n_rows = HL_LEVEL_SIZES(level);
    const top_k_list list = {work->distances, work->indices, count < n_rows ? count : n_rows};
    for (hl_index row = 0; row < n_rows; row++) {
        const hl_row_value *values = get_row(level, row);
        push_candidate(list, compute_exact_distance(query, values, HL_LEVEL_RANKS(level)), row);
    }
    return list;
}
