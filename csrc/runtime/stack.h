#include "argmax.h"
#include "exp.h"
#include "log.h"
#include "sqrt.h"
#if HL_USES_HIERARCHY_VOTE
#include "pair_vote.h"
#endif
#if HL_N_KERNELS
#include "kernel_vote.h"
#endif

/* A probability is proportional to (softplus(score) + floor) ^ exponent. Return the logarithm. */
INLINE hl_real calibrate_score(hl_real score)
{
    const hl_real softplus = (score + compute_sqrt(score * score + HL_SOFTNESS * HL_SOFTNESS)) / 2;
    const float base = (float)(softplus + HL_FLOOR);
    return HL_EXPONENT * compute_log(base > 1e-30f ? base : 1e-30f);
}

/* The weighted mean of the hierarchy vote and the kernel votes. */
INLINE hl_index apply_rule(hl_workspace *work)
{
    fill_values(work->scores, HL_N_CLASSES, 0);
#if HL_USES_HIERARCHY_VOTE
    vote_hierarchy(work);
#endif
#if HL_N_KERNELS
    for (hl_index kernel = 0; kernel < HL_N_KERNELS; kernel++)
        add_kernel_vote(kernel, work);
#endif
    const hl_index top_class = find_top_class(work->scores);
    const hl_real top_log = calibrate_score(work->scores[top_class]);
    for (hl_index c = 0; c < HL_N_CLASSES; c++)
        work->scores[c] = compute_exp(calibrate_score(work->scores[c]) - top_log);
    return top_class;
}
