"""The `Backend` in NumPy, which leaves threading to its BLAS."""

from .cells import Vocabulary, parse_decimals
from .cholesky import invert_cholesky_factor
from .hinge import (
    compute_hinge_loss,
    compute_pair_distances,
    sum_impostor_hinges,
    sum_pair_differences,
)
from .impostors import ImpostorScan
from .kernel_scores import KernelScorer
from .nca import compute_nca_sums
from .products import Projector, compute_distance_matrix, compute_max_abs, is_within_bounds
from .prototypes import compute_prototype_slopes
from .ranking import select_majority_classes, select_top_classes, sort_groups
from .regression import compute_regression_weights
from .scan import BruteForceIndex, search_within_groups

KDTreeIndex = None
