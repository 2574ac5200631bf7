/* The inverse Cholesky factor of a small matrix, for which LAPACK's overhead would dominate. */

/* Replace a positive definite matrix by the lower triangular T for which T'T is its inverse.
 * `stride` is a multiple of FLOAT_LANES. Returns 0 if a pivot is not positive.
 *
 * This is elimination on [matrix | identity] in one array: left of the pivot column, a row holds
 * its part of T, and right of it, its part of the Schur complement. */
static int invert_cholesky_factor(float *matrix, intptr_t size, intptr_t stride)
{
    for (intptr_t pivot = 0; pivot < size; pivot++) {
        float *pivot_row = matrix + pivot * stride;
        if (!(pivot_row[pivot] > 0))
            return 0;
        const float scale = (float)(1 / sqrt_doubles(broadcast_doubles(pivot_row[pivot]))[0]);
        pivot_row[pivot] = 1;
        for (intptr_t j = 0; j < stride; j += FLOAT_LANES)
            store_floats(pivot_row + j, load_floats(pivot_row + j) * scale);
        for (intptr_t i = pivot + 1; i < size; i++)
            matrix[i * stride + pivot] = 0;
        for (intptr_t i = pivot + 1; i < size; i++) {
            /* By symmetry the pivot row holds the factors, so the lower triangle is not needed. */
            float *row = matrix + i * stride;
            const floats factor = broadcast_floats(-pivot_row[i]);
            intptr_t j = 0;
            for (; j <= pivot; j += FLOAT_LANES)
                store_floats(row + j,
                             fma_floats(factor, load_floats(pivot_row + j), load_floats(row + j)));
            for (j = j > i ? j : i / FLOAT_LANES * FLOAT_LANES; j < stride; j += FLOAT_LANES)
                store_floats(row + j,
                             fma_floats(factor, load_floats(pivot_row + j), load_floats(row + j)));
        }
        memset(pivot_row + pivot + 1, 0, (size_t)(size - pivot - 1) * sizeof *matrix);
    }
    return 1;
}
