#include "neighbors.h"
#if HL_USES_DISTANCE_WEIGHTS
#include "sqrt.h"
#endif

/* Return the class with most votes; on a tie, the one with the nearest row, and then the first. */
INLINE hl_index select_voted_class(const hl_workspace *work)
{
    hl_index top_class = 0;
    for (hl_index c = 1; c < HL_N_CLASSES; c++) {
        const hl_real margin = work->scores[c] - work->scores[top_class];
        const hl_real tolerance = HL_WEIGHT_RTOL * work->scores[top_class];
        if (margin > tolerance ||
            (margin >= -tolerance && work->class_distances[c] < work->class_distances[top_class]))
            top_class = c;
    }
    return top_class;
}

/* The kNN vote of a level. A row of weight w counts as w copies. Rows nearer than the k-th distance
 * vote in full, and the rows at that distance share the remaining votes. */
INLINE hl_index vote_neighbors(hl_index level, hl_workspace *work)
{
    const hl_real *query = project_features(level, work);
    const top_k_list list = find_neighbors(level, query, HL_N_CANDIDATES, work);
    const hl_index start = HL_LEVEL_ROW_STARTS(level);
    hl_real radius = 0, weight_sum = 0;
    for (hl_index j = 0; j < list.k && weight_sum < HL_N_NEIGHBORS * (1 - HL_WEIGHT_RTOL); j++) {
        weight_sum += HL_ROW_WEIGHTS(start + list.indices[j]);
        radius = list.distances[j];
    }

    /* If the list ends at the k-th distance, more rows may be tied: scan the level again. */
    const int is_complete = list.distances[list.k - 1] > radius;
    hl_real full_total = 0, tied_total = 0;
    fill_values(work->scores, HL_N_CLASSES, 0);
    fill_values(work->tied_scores, HL_N_CLASSES, 0);
    fill_values(work->class_distances, HL_N_CLASSES, HL_MAX_REAL);
    for (hl_index j = 0; j < (is_complete ? list.k : HL_LEVEL_SIZES(level)); j++) {
        const hl_index row = is_complete ? list.indices[j] : j;
        const hl_real distance =
            is_complete ? list.distances[j]
                        : compute_exact_distance(query, get_row(level, row), HL_LEVEL_RANKS(level));
        if (distance > radius)
            continue;
        const hl_index c = HL_ROW_LABELS(start + row);
        hl_real weight = HL_ROW_WEIGHTS(start + row);
        *(distance < radius ? &full_total : &tied_total) += weight;
#if HL_USES_DISTANCE_WEIGHTS
        if (distance > list.distances[0])
            weight *= compute_sqrt(list.distances[0] / distance);
#endif
        (distance < radius ? work->scores : work->tied_scores)[c] += weight;
        if (distance < work->class_distances[c])
            work->class_distances[c] = distance;
    }
    const hl_real remaining = HL_N_NEIGHBORS - full_total;
    for (hl_index c = 0; c < HL_N_CLASSES; c++)
        work->scores[c] +=
            work->tied_scores[c] * (remaining < tied_total ? remaining / tied_total : 1);
    return select_voted_class(work);
}

#if HL_USES_CLUSTERS
/* Level 0 votes on the cluster, which is labeled by its first class. A cluster of several classes
 * has its own level, which votes on the class. */
INLINE hl_index apply_rule(hl_workspace *work)
{
    const hl_index first_class = vote_neighbors(0, work);
    if (HL_CLUSTER_LEVELS(first_class))
        return vote_neighbors(HL_CLUSTER_LEVELS(first_class), work);
    fill_values(work->scores, HL_N_CLASSES, 0);
    work->scores[first_class] = 1;
    return first_class;
}
#else
INLINE hl_index apply_rule(hl_workspace *work) { return vote_neighbors(0, work); }
#endif
