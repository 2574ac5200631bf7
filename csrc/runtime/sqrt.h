/* sqrt(x) for x >= 0: Newton's method for 1 / sqrt(x), from an estimate that halves the exponent.
 */
INLINE hl_real compute_sqrt(hl_real x)
{
#if HL_USES_DOUBLE
    union {
        double value;
        unsigned long long bits;
    } number;
    number.value = x;
    number.bits = 0x5FE6EB50C7B537A9u - (number.bits >> 1);
#else
    union {
        float value;
        hl_uint32 bits;
    } number;
    number.value = x;
    number.bits = 0x5F375A86 - (number.bits >> 1);
#endif
    hl_real inverse = number.value;
    for (int step = 0; step < (sizeof x > 4 ? 4 : 3); step++)
        inverse *= (hl_real)1.5 - x * inverse * inverse / 2;
    return x * inverse;
}
