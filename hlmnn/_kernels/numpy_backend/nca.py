"""NCA's softmax over all pairs of rows, and the sums of its gradient."""

import numpy as np

from ..._types import Array

LOGITS_PER_BLOCK = 2**21
MIN_LOGIT = -60.0  # lower ones would give subnormal numbers, which are slow


def compute_nca_sums(
    rows: Array, projected: Array, class_sizes: Array, row_weights: Array, n_threads: int | None
) -> tuple[Array, Array, Array]:
    n_rows = len(rows)
    ones = np.ones((n_rows, 1), rows.dtype)
    # A query's own squared norm cancels in the softmax, so it is omitted.
    left = np.hstack([2 * projected, ones])
    right = np.vstack(
        [projected.T, np.log(row_weights) - np.einsum("ij,ij->i", projected, projected)]
    )
    extended_rows = np.hstack([rows, ones])  # the last column of a product is then the row sum
    probabilities, weighted_sums = np.zeros(n_rows, rows.dtype), np.zeros_like(rows)
    column_sums = np.zeros(n_rows)
    block_size = min(max(LOGITS_PER_BLOCK // n_rows, 16), class_sizes.max())
    buffer = np.empty((block_size, n_rows), rows.dtype)

    ends = np.cumsum(class_sizes).tolist()
    for begin, end in zip([0, *ends], ends):
        for start in range(begin, end if end - begin > 1 else begin, block_size):
            block, same_class = slice(start, min(start + block_size, end)), slice(begin, end)
            terms = np.matmul(left[block], right, out=buffer[: block.stop - start])
            np.fill_diagonal(terms[:, block], -np.inf)
            terms -= terms.max(axis=1, keepdims=True)
            np.exp(np.maximum(terms, MIN_LOGIT, out=terms), out=terms)
            sums = terms @ extended_rows
            same_class_sums = terms[:, same_class] @ extended_rows[same_class]
            probabilities[block] = same_class_sums[:, -1] / sums[:, -1]
            scales = row_weights[block] / sums[:, -1]
            unscaled_sums = probabilities[block, None] * sums - same_class_sums
            weighted_sums[block] = unscaled_sums[:, :-1] * scales[:, None]
            column_sums += (probabilities[block] * scales) @ terms
            column_sums[same_class] -= scales @ terms[:, same_class]
    return probabilities, weighted_sums, column_sums
