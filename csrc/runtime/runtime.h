/* The fixed part of an exported header; hlmnn/_export/ generates the constants that precede it.
 *
 * The exporter expands the includes, resolves each `#if HL_...` and replaces the prefixes hl_ and
 * HL_ by the model's name. It also prefixes the names of functions and types.
 *
 * Each rule defines apply_rule, which returns the class and leaves scores in proportion to the
 * probabilities in work->scores. */
#include "fill.h"
#include "encoder.h"
#include "imputer.h"
#if HL_USES_PROTOTYPES
#include "prototypes.h"
#endif
#if HL_USES_KNN
#include "knn.h"
#endif
#if HL_USES_STACK
#include "stack.h"
#endif

INLINE hl_index classify_row(const float *inputs, hl_workspace *work)
{
    encode_row(inputs, work);
    impute_features(work);
    return apply_rule(work);
}

INLINE int hl_predict(const float *features)
{
    hl_workspace work;
    return (int)classify_row(features, &work);
}

INLINE void hl_predict_proba(const float *features, float *probabilities)
{
    hl_workspace work;
    const hl_index top_class = classify_row(features, &work);
    hl_real total = 0;
    for (hl_index c = 0; c < HL_N_CLASSES; c++)
        total += work.scores[c];
    /* A tied class gets slightly less, so that the largest probability is the predicted class's. */
    const float limit = (float)(work.scores[top_class] / total) * 0.9999999f;
    for (hl_index c = 0; c < HL_N_CLASSES; c++) {
        const float probability = (float)(work.scores[c] / total);
        probabilities[c] = c == top_class || probability < limit ? probability : limit;
    }
}

INLINE const char *hl_get_class_name(int class_index)
{
    return class_index >= 0 && class_index < HL_N_CLASSES ? hl_class_names[class_index] : 0;
}
