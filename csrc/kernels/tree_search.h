/* Exact search in the KD-tree.
 *
 * A query starts in the leaf whose cell contains it, and then checks the siblings of each ancestor.
 * Steps span three levels: the distances to eight nodes' boxes are computed together, one in each
 * lane. Box distances are summed like row distances, in feature order and without FMA. Rounding is
 * monotonic, so a box is never farther than a row in it, and pruning needs no tolerance.
 */

enum {
    FAN_VECTORS = FAN_OUT / LANES,
    LEAF_STEP = LANES == 2 ? 16 : 32,
    LEAF_VECTORS = LEAF_STEP / LANES,
    LOCATE_BATCH = 8
};

typedef struct {
    tree_neighbors neighbors;
    const hl_search *search;
    hl_matches *matches;
    intptr_t query_index;
    intptr_t cost; /* a weighted count of the row and box distances computed */
} tree_traversal;

INLINE unsigned find_within_limit(const doubles *distances, const int n_vectors, double limit)
{
    unsigned mask = 0;
    UNROLL for (int v = 0; v < n_vectors; v++)
        mask |= compare_le_doubles(distances[v], broadcast_doubles(limit)) << v * LANES;
    return mask;
}

INLINE unsigned find_within_radii(const doubles *distances, const int n_vectors,
                                  const double *radii)
{
    unsigned mask = 0;
    UNROLL for (int v = 0; v < n_vectors; v++)
        mask |= compare_le_doubles(distances[v], load_doubles(radii + v * LANES)) << v * LANES;
    return mask;
}

/* The distances to the LEAF_STEP rows from position `first` on. */
INLINE void compute_leaf_distances(const hl_tree *tree, const double *query, intptr_t first,
                                   doubles *sums)
{
    const double *column = tree->columns + first;
    UNROLL for (int v = 0; v < LEAF_VECTORS; v++) {
        const doubles difference = query[0] - load_doubles(column + v * LANES);
        sums[v] = difference * difference;
    }
    for (intptr_t f = 1; f < tree->n_features; f++) {
        column += tree->stride;
        UNROLL for (int v = 0; v < LEAF_VECTORS; v++) {
            const doubles difference = query[f] - load_doubles(column + v * LANES);
            sums[v] += difference * difference;
        }
    }
}

INLINE void search_leaf(tree_traversal *traversal, intptr_t node)
{
    tree_neighbors *neighbors = &traversal->neighbors;
    const hl_tree *tree = neighbors->tree;
    const double *radii = traversal->search->row_radii;
    const intptr_t end = tree->end[node], k = neighbors->top_k.k;
    traversal->cost += end - tree->begin[node];
    for (intptr_t first = tree->begin[node]; first < end; first += LEAF_STEP) {
        doubles sums[LEAF_VECTORS], minima[FAN_VECTORS];
        compute_leaf_distances(tree, neighbors->query, first, sums);
        UNROLL for (int v = 0; v < LEAF_VECTORS; v++)
            minima[v % FAN_VECTORS] =
                v < FAN_VECTORS ? sums[v] : min_doubles(minima[v % FAN_VECTORS], sums[v]);
        if (!find_within_limit(minima, FAN_VECTORS, neighbors->limit) && !radii)
            continue;
        /* Any k rows, also of the next leaf, give a first limit. For a small k the minima suffice.
         */
        if (neighbors->limit == INFINITY && k <= LEAF_STEP && k)
            neighbors->limit = k < FAN_OUT - 1 ? select_kth_smallest(minima, FAN_VECTORS, k)
                                               : select_kth_smallest(sums, LEAF_VECTORS, k);

        double distances[LEAF_STEP];
        UNROLL for (int v = 0; v < LEAF_VECTORS; v++)
            store_doubles(distances + v * LANES, sums[v]);
        const uint64_t in_leaf = make_low_mask(end - first);
        const uint64_t within_limit =
            find_within_limit(sums, LEAF_VECTORS, neighbors->limit) & in_leaf;
        uint64_t matched = k ? 0 : within_limit;
        if (radii)
            matched |= find_within_radii(sums, LEAF_VECTORS, radii + first) & in_leaf;
        for (; matched; matched &= matched - 1) {
            const int lane = __builtin_ctzll(matched);
            add_match(traversal->matches, traversal->query_index, tree->order[first + lane],
                      distances[lane]);
        }
        if (k)
            add_tree_neighbors(neighbors, first, within_limit, distances);
    }
}

/* The distances to the boxes of the FAN_OUT nodes from `first` on. */
INLINE void compute_box_distances(const hl_tree *tree, const double *query, intptr_t first,
                                  doubles *sums)
{
    const double *box = get_box(tree, first);
    UNROLL for (int v = 0; v < FAN_VECTORS; v++)
        sums[v] = (doubles){0};
    for (intptr_t f = 0; f < tree->n_features; f++, box += 2 * FAN_OUT)
        UNROLL for (int v = 0; v < FAN_VECTORS; v++) {
            const doubles value = broadcast_doubles(query[f]);
            const doubles low = load_doubles(box + v * LANES);
            const doubles high = load_doubles(box + FAN_OUT + v * LANES);
            const doubles difference = value - max_doubles(low, min_doubles(value, high));
            sums[v] += difference * difference;
        }
}

/* The lane of the smallest of FAN_OUT distances, among the bits of `mask`. */
INLINE intptr_t find_nearest_lane(const doubles *distances, unsigned mask)
{
    /* A key is a distance with its lane in the low bits; it must be neither subnormal nor NaN. */
    doubles keys = broadcast_doubles(INFINITY);
    UNROLL for (int v = 0; v < FAN_VECTORS; v++) {
        const longs lanes = get_lane_numbers() + v * LANES;
        const longs bits = (longs)min_doubles(distances[v] + 1e-300, broadcast_doubles(1e308));
        const longs is_excluded = (longs)(((1 + (longs){0}) << lanes & mask) == 0);
        keys = min_doubles(keys,
                           select_doubles(is_excluded, keys, (doubles)((bits & -FAN_OUT) | lanes)));
    }
    return get_double_bits(get_min_lane(keys)) % FAN_OUT;
}

static void search_subtree(tree_traversal *traversal, intptr_t node);

/* Visit the nodes first + i for each bit i of `unvisited`; inner nodes nearest first. */
INLINE void search_nodes(tree_traversal *traversal, intptr_t first, unsigned unvisited)
{
    const tree_neighbors *neighbors = &traversal->neighbors;
    const double *radii = traversal->search->node_radii;
    doubles sums[FAN_VECTORS];
    compute_box_distances(neighbors->tree, neighbors->query, first, sums);
    traversal->cost += 8 * FAN_OUT;
    const unsigned within_radii = radii ? find_within_radii(sums, FAN_VECTORS, radii + first) : 0;
    while (unvisited &= within_radii | find_within_limit(sums, FAN_VECTORS, neighbors->limit)) {
        double distances[FAN_OUT];
        memcpy(distances, sums, sizeof distances);
        /* Ordering the leaves costs more than it prunes. */
        const int is_ordered = !is_leaf(neighbors->tree, first) && unvisited & (unvisited - 1);
        const intptr_t lane =
            is_ordered ? find_nearest_lane(sums, unvisited) : __builtin_ctz(unvisited);
        const intptr_t node = first + lane;
        unvisited &= ~(1u << lane);
        if (distances[lane] < neighbors->limit ||
            neighbors->tree->min_index[node] < neighbors->tie_index || within_radii >> lane & 1)
            search_subtree(traversal, node);
    }
}

static void search_subtree(tree_traversal *traversal, intptr_t node)
{
    if (is_leaf(traversal->neighbors.tree, node))
        search_leaf(traversal, node);
    else
        search_nodes(traversal, node * FAN_OUT, 0xff);
}

/* Descend `depth` levels with LOCATE_BATCH queries at once, which hides the latency of the loads.
 */
INLINE void locate_nodes(const hl_tree *tree, const double *const *queries, intptr_t depth,
                         intptr_t *nodes)
{
    UNROLL for (int q = 0; q < LOCATE_BATCH; q++)
        nodes[q] = 1;
    for (intptr_t level = 0; level < depth; level++)
        UNROLL for (int q = 0; q < LOCATE_BATCH; q++)
            nodes[q] = 2 * nodes[q] +
                       (queries[q][tree->split_feature[nodes[q]]] > tree->split_value[nodes[q]]);
}

INLINE void search_from_leaf(tree_traversal *traversal, intptr_t node)
{
    const hl_search *search = traversal->search;
    tree_neighbors *neighbors = &traversal->neighbors;
    const double *radii = search->query_radii;
    neighbors->top_k = get_top_k_list(search, traversal->query_index);
    clear_tree_neighbors(neighbors, radii       ? radii[traversal->query_index]
                                    : search->k ? INFINITY
                                                : -1);
    search_subtree(traversal, node);
    for (; node > 1; node /= FAN_OUT) {
        /* Below node FAN_OUT, a group also contains nodes of other levels. */
        const unsigned level_mask = node >= FAN_OUT ? 0xff : node >= 4 ? 0xf0 : 0x0c;
        search_nodes(traversal, node & -FAN_OUT, level_mask & ~(1u << (node & (FAN_OUT - 1))));
    }
    write_tree_neighbors(neighbors);
}

/* Search for the queries order[start:stop], or [start, stop) if `order` is NULL. Returns the cost.
 */
static intptr_t search_tree(const hl_tree *tree, const hl_search *search, const intptr_t *order,
                            intptr_t start, intptr_t stop, void *scratch, hl_matches *matches)
{
    tree_traversal traversal = {
        .neighbors = {.tree = tree, .candidates = scratch}, .search = search, .matches = matches};
    for (; start < stop; start += LOCATE_BATCH) {
        const double *queries[LOCATE_BATCH];
        intptr_t indices[LOCATE_BATCH], leaves[LOCATE_BATCH];
        for (intptr_t q = 0; q < LOCATE_BATCH; q++) {
            const intptr_t position = min_intptr(start + q, stop - 1);
            indices[q] = order ? order[position] : position;
            queries[q] = search->queries + indices[q] * tree->n_features;
            __builtin_prefetch(search->distances + indices[q] * search->k, 1);
            __builtin_prefetch(search->indices + indices[q] * search->k, 1);
        }
        locate_nodes(tree, queries, tree->depth, leaves);
        for (intptr_t q = 0; q < min_intptr(stop - start, LOCATE_BATCH); q++) {
            traversal.query_index = indices[q];
            traversal.neighbors.query = queries[q];
            search_from_leaf(&traversal, leaves[q]);
        }
    }
    return traversal.cost;
}

/* Each query's node at depth 16, or its leaf. Sorting queries by it improves cache locality. */
static void locate_tree_cells(const hl_tree *tree, const double *queries, intptr_t start,
                              intptr_t stop, uint16_t *cells)
{
    for (; start < stop; start += LOCATE_BATCH) {
        const double *batch[LOCATE_BATCH];
        intptr_t nodes[LOCATE_BATCH];
        for (intptr_t q = 0; q < LOCATE_BATCH; q++)
            batch[q] = queries + min_intptr(start + q, stop - 1) * tree->n_features;
        locate_nodes(tree, batch, min_intptr(tree->depth, 16), nodes);
        for (intptr_t q = 0; q < min_intptr(stop - start, LOCATE_BATCH); q++)
            cells[start + q] = (uint16_t)nodes[q];
    }
}
