/* ln(x) for a normal float x > 0, with an absolute error near that of a float. */
INLINE hl_real compute_log(float x)
{
    union {
        float value;
        hl_uint32 bits;
    } number;
    number.value = x;
    const int exponent = (int)(number.bits >> 23) - 127;
    number.bits = (number.bits & 0x7FFFFF) | 0x3F800000; /* the mantissa, in [1, 2) */
    /* ln(m) = 2 artanh((m - 1) / (m + 1)) */
    const hl_real ratio = (hl_real)((number.value - 1) / (number.value + 1));
    hl_real series = 0;
    for (int n = 13; n > 0; n -= 2)
        series = series * ratio * ratio + 2 / (hl_real)n;
    return series * ratio + (hl_real)exponent * (hl_real)0.6931471805599453;
}
