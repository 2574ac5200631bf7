#include "neighbors.h"
#include "local_ridge.h"

#if HL_N_PAIRS
/* If the top two classes are close and have a level of their own, average their margin with that
 * level's. Pair p has the level p + 1. */
INLINE void refine_top_pair(hl_workspace *work)
{
    hl_real *scores = work->scores;
    const hl_index first = find_top_class(scores);
    const hl_real top_score = scores[first];
    scores[first] = -HL_MAX_REAL;
    const hl_index second = find_top_class(scores);
    scores[first] = top_score;
    const hl_real margin = top_score - scores[second];
    for (hl_index pair = 0; pair < HL_N_PAIRS && margin < HL_MAX_LOCAL_MARGIN; pair++)
        if (HL_PAIR_CLASSES(2 * pair + (first > second)) == first &&
            HL_PAIR_CLASSES(2 * pair + (first < second)) == second) {
            const hl_index count = weigh_neighbors(pair + 1, work);
            hl_real local_margin = 0;
            for (hl_index i = 0; i < count; i++)
                local_margin += work->indices[i] == first ? work->weights[i] : -work->weights[i];
            scores[first] += (local_margin - margin) / 4;
            scores[second] -= (local_margin - margin) / 4;
        }
}
#endif

/* Set work->scores, which are 0, to the weighted hierarchy vote. */
INLINE void vote_hierarchy(hl_workspace *work)
{
    const hl_index count = weigh_neighbors(0, work);
    for (hl_index i = 0; i < count; i++)
        work->scores[work->indices[i]] += work->weights[i];
#if HL_N_PAIRS
    refine_top_pair(work);
#endif
    for (hl_index c = 0; c < HL_N_CLASSES; c++)
        work->scores[c] *= HL_HIERARCHY_WEIGHT;
}
