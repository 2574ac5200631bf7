/* The k nearest rows so far of one KD-tree query, and the limit that they put on the search.
 *
 * For a small k they are a sorted list with branchless SIMD insertion, so the limit is always the
 * k-th distance. For a larger k they are a candidate_buffer.
 */

enum { MAX_EAGER_TREE_K = 32 };

typedef struct {
    /* The sorted list. Row indices are exact as doubles. */
    doubles distances[MAX_EAGER_TREE_K / LANES], indices[MAX_EAGER_TREE_K / LANES];
    const hl_tree *tree;
    const double *query;
    candidate_buffer *candidates;
    top_k_list top_k;
    double limit;     /* the query's radius, or an upper bound on its k-th distance */
    double tie_index; /* a row at exactly `limit` needs a smaller index than this */
} tree_neighbors;

/* A non-negative double has the order of its high 32 bits. */
INLINE int32_t get_double_key(double value) { return (int32_t)(get_double_bits(value) >> 32); }

/* Lower the limit to (distance, index), unless it is lower already. */
INLINE void lower_tree_limit(tree_neighbors *neighbors, double distance, double index)
{
    if (distance <= neighbors->limit) {
        neighbors->limit = distance;
        neighbors->tie_index = index;
    }
}

INLINE void clear_tree_neighbors(tree_neighbors *neighbors, double limit)
{
    neighbors->limit = limit;
    neighbors->tie_index = INFINITY;
    if (neighbors->top_k.k > MAX_EAGER_TREE_K) {
        clear_candidates(neighbors->candidates, neighbors->top_k, get_double_key(limit), 0);
        return;
    }
    UNROLL for (int v = 0; v < MAX_EAGER_TREE_K / LANES; v++)
        neighbors->distances[v] = neighbors->indices[v] = broadcast_doubles(INFINITY);
}

INLINE double get_lane(const doubles *vectors, intptr_t position)
{
    double value;
    memcpy(&value, (const double *)vectors + position, sizeof value);
    return value;
}

/* Each entry stays, or becomes the new row, or becomes its predecessor. */
INLINE void insert_eagerly(tree_neighbors *neighbors, const intptr_t n_vectors, double distance,
                           double index)
{
    const doubles new_distances = broadcast_doubles(distance),
                  new_indices = broadcast_doubles(index);
    doubles last_distances = new_distances, last_indices = new_indices;
    for (intptr_t v = 0; v < n_vectors; v++) {
        const doubles distances = neighbors->distances[v], indices = neighbors->indices[v];
        const longs is_displaced = (longs)(distance < distances) |
                                   ((longs)(distance == distances) & (longs)(index < indices));
        const doubles moved_distances = max_doubles(distances, new_distances);
        const doubles moved_indices = select_doubles(is_displaced, indices, new_indices);
        neighbors->distances[v] =
            min_doubles(distances, shift_lanes(last_distances, moved_distances));
        neighbors->indices[v] =
            select_doubles(is_displaced, shift_lanes(last_indices, moved_indices), indices);
        last_distances = moved_distances;
        last_indices = moved_indices;
    }
}

static void rank_tree_candidates(tree_neighbors *neighbors)
{
    const hl_tree *tree = neighbors->tree;
    const top_k_list top_k = neighbors->top_k;
    intptr_t count;
    const int32_t *positions = take_candidates(neighbors->candidates, top_k.k, &count);
    for (intptr_t i = 0; i < count; i++) {
        double distance = 0;
        for (intptr_t f = 0; f < tree->n_features; f++) {
            const double difference =
                neighbors->query[f] - tree->columns[f * tree->stride + positions[i]];
            distance += difference * difference;
        }
        push_top_k(neighbors->candidates, top_k, distance, tree->order[positions[i]]);
    }
    lower_tree_limit(neighbors, get_kth_distance(top_k), (double)top_k.indices[top_k.k - 1]);
}

/* Add the rows at the positions first + i, for each bit i of `mask`, and update the limit. */
INLINE void add_tree_neighbors(tree_neighbors *neighbors, intptr_t first, uint64_t mask,
                               const double *distances)
{
    const intptr_t k = neighbors->top_k.k;
    if (k <= MAX_EAGER_TREE_K) {
        for (; mask; mask &= mask - 1) {
            const int lane = __builtin_ctzll(mask);
            const double index = neighbors->tree->order[first + lane];
            if (k <= LANES)
                insert_eagerly(neighbors, 1, distances[lane], index);
            else
                insert_eagerly(neighbors, round_up(k, LANES) / LANES, distances[lane], index);
        }
        lower_tree_limit(neighbors, get_lane(neighbors->distances, k - 1),
                         get_lane(neighbors->indices, k - 1));
        return;
    }
    candidate_buffer *candidates = neighbors->candidates;
    candidate_writer writer = open_candidates(candidates);
    for (; mask; mask &= mask - 1) {
        const int lane = __builtin_ctzll(mask);
        const int32_t key = get_double_key(distances[lane]);
        write_candidate(&writer, key, key, first + lane);
    }
    if (!close_candidates(candidates, writer))
        return;
    if (update_candidates(candidates, k, 0))
        rank_tree_candidates(neighbors);
    lower_candidate_limit(candidates, get_double_key(neighbors->limit));
    const double bound = get_bits_double((uint64_t)candidates->limit << 32 | UINT32_MAX);
    if (bound < neighbors->limit)
        lower_tree_limit(neighbors, bound, INFINITY);
}

INLINE void write_tree_neighbors(tree_neighbors *neighbors)
{
    const top_k_list top_k = neighbors->top_k;
    if (top_k.k <= MAX_EAGER_TREE_K) {
        for (intptr_t i = 0; i < top_k.k; i++)
            set_entry(top_k, i, get_lane(neighbors->distances, i),
                      (intptr_t)get_lane(neighbors->indices, i));
        return;
    }
    bisect_candidate_limit(neighbors->candidates, top_k.k);
    rank_tree_candidates(neighbors);
    sort_top_k(top_k);
}
