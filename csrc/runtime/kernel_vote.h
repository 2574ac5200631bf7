/* Set work->point: clipped linear functions of single features, times a matrix if there is one. */
INLINE void compute_kernel_point(hl_index kernel, hl_workspace *work)
{
    const hl_index n_ramps = HL_KERNEL_RAMP_COUNTS(kernel);
    hl_real *ramps = HL_KERNEL_HAS_MATRIX(kernel) ? work->ramps : work->point;
    for (hl_index i = 0; i < n_ramps; i++) {
        const hl_index ramp = HL_KERNEL_RAMP_STARTS(kernel) + i;
        hl_real value = work->features[HL_RAMP_FEATURES(ramp)];
        value = value < HL_RAMP_LOWER_BOUNDS(ramp) ? HL_RAMP_LOWER_BOUNDS(ramp) : value;
        value = value > HL_RAMP_UPPER_BOUNDS(ramp) ? HL_RAMP_UPPER_BOUNDS(ramp) : value;
        ramps[i] = (value - HL_RAMP_MEANS(ramp)) * HL_RAMP_SCALES(ramp);
    }
    for (hl_index r = 0; HL_KERNEL_HAS_MATRIX(kernel) && r < HL_KERNEL_RANKS(kernel); r++) {
        const hl_index start = HL_KERNEL_MATRIX_STARTS(kernel) + r * n_ramps;
        hl_real sum = 0;
        for (hl_index i = 0; i < n_ramps; i++)
            sum += ramps[i] * HL_KERNEL_MATRICES(start + i);
        work->point[r] = sum;
    }
}

/* Add a weighted kernel vote: each center adds its coefficients / (1 + squared distance). */
INLINE void add_kernel_vote(hl_index kernel, hl_workspace *work)
{
    hl_index coordinate = HL_KERNEL_POINT_STARTS(kernel);
    hl_index coefficient = HL_KERNEL_COEFFICIENT_STARTS(kernel);
    compute_kernel_point(kernel, work);
    for (hl_index center = 0; center < HL_KERNEL_SIZES(kernel); center++) {
        hl_real distance = 0;
        for (hl_index r = 0; r < HL_KERNEL_RANKS(kernel); r++, coordinate++) {
            const hl_real difference = work->point[r] - HL_KERNEL_POINTS(coordinate);
            distance += difference * difference;
        }
        const hl_real weight = HL_KERNEL_WEIGHTS(kernel) / (1 + distance);
        for (hl_index c = 0; c < HL_N_CLASSES; c++, coefficient++)
            work->scores[c] += weight * HL_KERNEL_COEFFICIENTS(coefficient);
    }
    for (hl_index c = 0; c < HL_N_CLASSES; c++)
        work->scores[c] += HL_KERNEL_INTERCEPTS(kernel * HL_N_CLASSES + c);
}
