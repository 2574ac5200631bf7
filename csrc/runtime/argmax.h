/* Return the index of the first largest score. */
INLINE hl_index find_top_class(const hl_real *scores)
{
    hl_index top_class = 0;
    for (hl_index c = 1; c < HL_N_CLASSES; c++)
        if (scores[c] > scores[top_class])
            top_class = c;
    return top_class;
}
