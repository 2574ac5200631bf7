/* exp(x) for x <= 0, within a few units in the last place of a float; 0 below -87. */
INLINE hl_real compute_exp(hl_real x)
{
    union {
        float value;
        hl_uint32 bits;
    } power_of_two;
    if (!(x > -87))
        return 0;
    /* x = remainder - n ln 2, with ln 2 in two parts so that the first product is exact. */
    const int n = (int)((hl_real)0.5 - x * (hl_real)1.4426950408889634);
    const hl_real r =
        x + (hl_real)n * (hl_real)0.693359375 - (hl_real)n * (hl_real)2.12194440055e-4;
    hl_real series = (hl_real)(1.0 / 5040) * r + (hl_real)(1.0 / 720);
    series = (series * r + (hl_real)(1.0 / 120)) * r + (hl_real)(1.0 / 24);
    series = (series * r + (hl_real)(1.0 / 6)) * r + (hl_real)0.5;
    power_of_two.bits = (hl_uint32)(127 - n) << 23;
    return ((series * r + 1) * r + 1) * (hl_real)power_of_two.value;
}
