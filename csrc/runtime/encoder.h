/* Reads the bits, because -ffast-math removes comparisons with NaN. */
INLINE int is_nonfinite(float value)
{
    union {
        float value;
        hl_uint32 bits;
    } number;
    number.value = value;
    return (number.bits & 0x7F800000) == 0x7F800000;
}

#if HL_N_CATEGORICALS
/* Return the position of the one-hot feature that `value` sets in categorical column i; -1 if it
 * sets none, and -2 if the features are unknown. */
INLINE hl_index find_category_code(float value, hl_index i)
{
    if (is_nonfinite(value))
        return HL_MISSING_CODES(i);
    for (hl_index entry = HL_ENTRY_STARTS(i); entry < HL_ENTRY_STARTS(i + 1); entry++)
        if ((hl_real)value == HL_ENTRY_VALUES(entry))
            return HL_ENTRY_CODES(entry);
    return HL_UNSEEN_CODES(i);
}
#endif

INLINE void encode_row(const float *inputs, hl_workspace *work)
{
    volatile unsigned char *is_unknown = work->is_unknown; /* prevents a call to memset */
#if HL_N_NUMBERS
    /* A numeric column has an indicator feature if it had missing values in training. */
    for (hl_index i = 0; i < HL_N_NUMBERS; i++) {
        const float value = inputs[HL_NUMBER_COLUMNS(i)];
        const hl_index f = HL_NUMBER_FEATURES(i);
        const int is_missing = is_nonfinite(value);
        work->features[f] =
            is_missing ? HL_FILL_VALUES(i) : ((hl_real)value - HL_OFFSETS(i)) * HL_INPUT_SCALES(i);
        is_unknown[f] = is_missing && !HL_HAS_INDICATOR(i);
        if (HL_HAS_INDICATOR(i)) {
            work->features[f + 1] = is_missing ? HL_INDICATOR_VALUES(i) : 0;
            is_unknown[f + 1] = 0;
        }
    }
#endif
#if HL_N_CATEGORICALS
    for (hl_index i = 0; i < HL_N_CATEGORICALS; i++) {
        const hl_index code = find_category_code(inputs[HL_CATEGORICAL_COLUMNS(i)], i);
        for (hl_index position = 0; position < HL_ONE_HOT_WIDTHS(i); position++) {
            work->features[HL_ONE_HOT_STARTS(i) + position] = position == code;
            is_unknown[HL_ONE_HOT_STARTS(i) + position] = code == -2;
        }
    }
#endif
}
