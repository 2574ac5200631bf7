#if HL_N_DONORS
#include "candidates.h"

/* Replace the unknown features by their mean in the training rows that are nearest in the rest. */
INLINE void impute_from_donors(hl_workspace *work)
{
    const top_k_list nearest = {work->distances, work->indices, HL_N_NEAREST_DONORS};
    for (hl_index donor = 0; donor < HL_N_DONORS; donor++) {
        hl_real distance = 0;
        for (hl_index f = 0; f < HL_N_ENCODED; f++)
            if (!work->is_unknown[f]) {
                const hl_real difference = work->features[f] * HL_DONOR_SCALES(f) -
                                           HL_DONORS(donor * HL_N_ENCODED + f) * HL_DONOR_SCALES(f);
                distance += difference * difference;
            }
        push_candidate(nearest, distance, donor);
    }
    for (hl_index f = 0; f < HL_N_ENCODED; f++)
        if (work->is_unknown[f]) {
            hl_real sum = 0;
            for (hl_index j = 0; j < nearest.k; j++)
                sum += HL_DONORS(nearest.indices[j] * HL_N_ENCODED + f);
            work->features[f] = sum / HL_N_NEAREST_DONORS;
        }
}
#endif

INLINE int is_outlier(const hl_workspace *work, hl_index f)
{
    const hl_real value = work->features[f];
    return !work->is_unknown[f] && (value < HL_LOWER_BOUNDS(f) || value > HL_UPPER_BOUNDS(f));
}

/* Center and scale the features, and replace the unknown ones. An outlier is unknown, unless more
 * than half of the features are outliers. */
INLINE void impute_features(hl_workspace *work)
{
    hl_index n_outliers = 0, n_unknown = 0;
    for (hl_index f = 0; f < HL_N_ENCODED; f++) {
        work->features[f] = (work->features[f] - HL_CENTERS(f)) * HL_FEATURE_SCALES(f);
        n_outliers += is_outlier(work, f);
        n_unknown += work->is_unknown[f];
    }
    if (2 * n_outliers <= HL_N_ENCODED)
        n_unknown += n_outliers;
    if (!n_unknown)
        return;
    for (hl_index f = 0; f < HL_N_ENCODED; f++) {
        if (2 * n_outliers <= HL_N_ENCODED && is_outlier(work, f))
            work->is_unknown[f] = 1;
        if (work->is_unknown[f])
            work->features[f] = HL_MEDIANS(f);
    }
#if HL_N_DONORS
    if (n_unknown < HL_N_ENCODED)
        impute_from_donors(work);
#endif
}
