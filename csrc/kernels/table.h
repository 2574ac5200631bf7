/* Every kernel, compiled once by each isa_*.c file. Later headers use earlier ones. */
#include "../scalar/distance.h"
#include "../scalar/top_k.h"
#include "../scalar/vote.h"

#include "lanes.h"
#include "distance.h"
#include "max_abs.h"
#include "cells.h"
#include "ranking.h"
#include "candidates.h"
#include "products.h"
#include "quantization.h"
#include "scan.h"
#include "impostors.h"
#include "tree_build.h"
#include "tree_neighbors.h"
#include "tree_search.h"
#include "nca.h"
#include "prototypes.h"
#include "regression.h"
#include "kernel_scores.h"
#include "cholesky.h"
#include "pairs.h"
#include "hinge.h"

const hl_kernels KERNELS = {
    .lanes = LANES,
    .scan_panel = SCAN_PANEL,
    .product_panel = PRODUCT_PANEL,
    .query_block = QUERY_BLOCK,
    .max_regression_neighbors = MAX_REGRESSION_NEIGHBORS,
    .center_panel = CENTER_PANEL,
    .scored_queries = SCORED_QUERIES,
    .compute_max_abs = compute_max_abs,
    .is_within_bounds = is_within_bounds,
    .parse_decimals = parse_decimals,
    .encode_cells = encode_cells,
    .pack_rows = pack_rows,
    .project_rows = project_rows,
    .compute_distance_matrix = compute_distance_matrix,
    .quantize_rows = quantize_rows,
    .get_scan_scratch_bytes = get_scan_scratch_bytes,
    .search_scan = search_scan,
    .find_impostors = find_impostors,
    .load_tree_rows = load_tree_rows,
    .split_tree_node = split_tree_node,
    .compute_tree_bounds = compute_tree_bounds,
    .locate_tree_cells = locate_tree_cells,
    .get_candidate_buffer_bytes = get_candidate_buffer_bytes,
    .search_tree = search_tree,
    .sort_groups = sort_groups,
    .select_top_classes = select_top_classes,
    .select_majority_classes = select_majority_classes,
    .get_nca_scratch_bytes = get_nca_scratch_bytes,
    .compute_nca_sums = compute_nca_sums,
    .compute_prototype_slopes = compute_prototype_slopes,
    .compute_regression_weights = compute_regression_weights,
    .compute_kernel_scores = compute_kernel_scores,
    .invert_cholesky_factor = invert_cholesky_factor,
    .compute_pair_distances = compute_pair_distances,
    .compute_float_pair_distances = compute_float_pair_distances,
    .add_pair_differences = add_pair_differences,
    .add_float_pair_differences = add_float_pair_differences,
    .compute_hinge_loss = compute_hinge_loss,
    .sum_impostor_hinges = sum_impostor_hinges,
};
