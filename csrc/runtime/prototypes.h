#include "argmax.h"
#include "exp.h"

/* Project the features, in units of the prototypes' integer coordinates. Return the squared norm.
 */
INLINE float project_features(hl_workspace *work)
{
    float squared_norm = 0;
    for (hl_index r = 0; r < HL_RANK; r++) {
        float sum = 0;
        for (hl_index f = 0; f < HL_N_ENCODED; f++)
            sum += work->features[f] * (float)hl_projection[r * HL_N_ENCODED + f];
        sum *= HL_PROJECTION_SCALES(r);
        squared_norm += sum * sum;
        work->projected[r] = sum;
        work->rounded[r] = (short)(sum < 127 ? sum > -127 ? (int)(sum + 127.5f) - 127 : -127 : 127);
    }
    return squared_norm;
}

INLINE hl_index compute_rounded_distance(const short *rounded, const signed char *prototype)
{
    hl_index sum = 0;
    for (hl_index r = 0; r < HL_RANK; r++) {
        const short difference = (short)(rounded[r] - prototype[r]);
        sum += (hl_index)difference * difference;
    }
    return sum;
}

/* A class's score is the sum of exp(-squared distance) over its prototypes, divided by the largest
 * term. Integer distances filter out the terms below exp(-14), which are most of them. */
INLINE hl_index apply_rule(hl_workspace *work)
{
    const float squared_norm = project_features(work);
    const signed char *prototype = hl_prototypes;
    float nearest = HL_MAX_REAL;
    hl_index limit = 0x7FFFFFFF;
    fill_values(work->scores, HL_N_CLASSES, 0);
    for (hl_index c = 0; c < HL_N_CLASSES; c++)
        for (hl_index count = HL_PROTOTYPE_COUNTS(c); count > 0; count--, prototype += HL_RANK) {
            if (compute_rounded_distance(work->rounded, prototype) > limit)
                continue;
            float distance = 0; /* without squared_norm, which would round the rest away */
            for (hl_index r = 0; r < HL_RANK; r++)
                distance += (float)prototype[r] * ((float)prototype[r] - 2 * work->projected[r]);
            const int is_nearest = !(distance >= nearest);
            const float gap = is_nearest ? distance - nearest : nearest - distance;
            const float ratio = compute_exp(gap * HL_SQUARED_STEP);
            if (is_nearest) {
                for (hl_index other = 0; other <= c; other++)
                    work->scores[other] *= ratio;
                nearest = distance;
                /* Rounding adds at most d / 16 + 17 rank / 4 to a squared distance d. */
                const float bound = distance + squared_norm + 14 / HL_SQUARED_STEP;
                if (bound < 1e9f)
                    limit = (hl_index)(bound * 1.0625f) + 5 * HL_RANK;
            }
            work->scores[c] += is_nearest ? 1 : ratio;
        }
    return find_top_class(work->scores);
}
