/* `volatile` keeps the compiler from calling memset. */
INLINE void fill_values(volatile hl_real *values, hl_index count, hl_real value)
{
    for (hl_index i = 0; i < count; i++)
        values[i] = value;
}
