/* KD-tree construction.
 *
 * A node splits at the median of a sample, ordered by (value, row index), so that equal values
 * divide as evenly as distinct ones. The depth is fixed in advance, and a node may be empty.
 */

enum { FAN_OUT = 8, FAN_LEVELS = 3, MAX_SAMPLE_SIZE = 63, SWAP_BATCH = 256, MASK_ROWS = 32 };

/* Feature f of the node's box has its minimum at [2 FAN_OUT f], and its maximum FAN_OUT later. */
INLINE double *get_box(const hl_tree *tree, intptr_t node)
{
    return tree->boxes + node / FAN_OUT * tree->n_features * 2 * FAN_OUT + node % FAN_OUT;
}

INLINE int is_leaf(const hl_tree *tree, intptr_t node) { return node >> tree->depth != 0; }

static void load_tree_rows(const hl_tree *tree, const double *rows, intptr_t start, intptr_t stop)
{
    for (; start < stop; start += SWAP_BATCH) {
        const intptr_t end = min_intptr(start + SWAP_BATCH, stop);
        for (intptr_t f = 0; f < tree->n_features; f++)
            for (intptr_t row = start; row < end; row++)
                tree->columns[f * tree->stride + row] = rows[row * tree->n_features + f];
        for (intptr_t row = start; row < end; row++)
            tree->order[row] = (int32_t)row;
    }
}

/* A stratified sample of positions, with random offsets against periodic data. */
static intptr_t sample_positions(intptr_t begin, intptr_t count, intptr_t *positions)
{
    const intptr_t size = min_intptr(count, count < 512 ? 15 : count < 4096 ? 31 : MAX_SAMPLE_SIZE);
    const uint64_t stratum_size = (uint64_t)(count / size);
    uint32_t random_state = (uint32_t)(begin + count);
    for (intptr_t i = 0; i < size; i++) {
        random_state = random_state * 1664525u + 1013904223u;
        positions[i] =
            begin + (intptr_t)((uint64_t)i * stratum_size + (random_state * stratum_size >> 32));
    }
    return size;
}

static intptr_t select_split_feature(const hl_tree *tree, const intptr_t *positions, intptr_t size)
{
    intptr_t best_feature = 0;
    double max_scatter = 0;
    for (intptr_t f = 0; f < tree->n_features; f++) {
        const double *column = tree->columns + f * tree->stride;
        double sum = 0, squares = 0;
        for (intptr_t i = 1; i < size; i++) {
            const double offset = column[positions[i]] - column[positions[0]];
            sum += offset;
            squares += offset * offset;
        }
        const double scatter = squares * (double)size - sum * sum;
        best_feature = scatter > max_scatter ? f : best_feature;
        max_scatter = scatter > max_scatter ? scatter : max_scatter;
    }
    return best_feature;
}

/* A row is on the left if (its value, its index) <= (value, index). */
typedef struct {
    const double *column;
    const int32_t *order;
    double value;
    int32_t index;
} split_plane;

static split_plane compute_sample_median(const double *column, const int32_t *order,
                                         const intptr_t *positions, intptr_t size)
{
    doubles vectors[(MAX_SAMPLE_SIZE + 1) / LANES];
    double *values = (double *)vectors;
    const intptr_t n_vectors = round_up(size, LANES) / LANES, rank = (size + 1) / 2;
    vectors[n_vectors - 1] = broadcast_doubles(INFINITY);
    for (intptr_t i = 0; i < size; i++)
        values[i] = column[positions[i]];
    split_plane split = {column, order, select_kth_smallest(vectors, n_vectors, rank), INT32_MAX};
    intptr_t n_less = 0, n_equal = 0;
    for (intptr_t i = 0; i < size; i++) {
        n_less += values[i] < split.value;
        n_equal += values[i] == split.value;
    }
    /* A value that the sample has once is too rare to unbalance the split. */
    if (n_equal > 1) {
        for (intptr_t i = 0; i < size; i++)
            values[i] = values[i] == split.value ? order[positions[i]] : (double)INFINITY;
        split.index = (int32_t)select_kth_smallest(vectors, n_vectors, rank - n_less);
    }
    return split;
}

/* One bit for each of up to MASK_ROWS rows of [first, end) on the left, or else on the right. */
INLINE uint64_t find_rows_on_side(split_plane split, intptr_t first, intptr_t end, const int left)
{
    const doubles value = broadcast_doubles(split.value);
    const uint64_t in_range = make_low_mask(min_intptr(end - first, MASK_ROWS));
    uint64_t is_left = 0, is_tie = 0;
    UNROLL for (int i = 0; i < MASK_ROWS; i += LANES)
        is_left |= (uint64_t)compare_le_doubles(load_doubles(split.column + first + i), value) << i;
    if (split.index != INT32_MAX) {
        UNROLL for (int i = 0; i < MASK_ROWS; i += LANES)
            is_tie |= (uint64_t)compare_le_doubles(value, load_doubles(split.column + first + i))
                      << i;
        for (is_tie &= is_left & in_range; is_tie; is_tie &= is_tie - 1) {
            const int i = __builtin_ctzll(is_tie);
            is_left ^= (uint64_t)(split.order[first + i] > split.index) << i;
        }
    }
    return (left ? is_left : ~is_left) & in_range;
}

/* List the positions of up to `max_count` rows of [*next, end) on one side, and advance *next. */
INLINE intptr_t find_misplaced_rows(split_plane split, const int left, intptr_t *next, intptr_t end,
                                    intptr_t max_count, int32_t *positions)
{
    intptr_t count = 0;
    for (intptr_t first = *next; first < end && count < max_count; first += MASK_ROWS)
        for (uint64_t mask = find_rows_on_side(split, first, end, left); mask; mask &= mask - 1)
            positions[count++] = (int32_t)(first + __builtin_ctzll(mask));
    *next = count < max_count ? end : positions[max_count - 1] + 1;
    return min_intptr(count, max_count);
}

INLINE void swap_rows(const hl_tree *tree, const int32_t *left, const int32_t *right,
                      intptr_t count)
{
    const intptr_t stride = tree->stride;
    const double *end = tree->columns + tree->n_features * stride;
    for (intptr_t i = 0; i < count; i++) {
        const intptr_t a = left[i], b = right[i];
        double *column = tree->columns;
        do {
            const double value = column[a];
            column[a] = column[b];
            column[b] = value;
        } while ((column += stride) < end);
        const int32_t index = tree->order[a];
        tree->order[a] = tree->order[b];
        tree->order[b] = index;
    }
}

/* Returns the first position of the right side. */
static intptr_t partition_rows(const hl_tree *tree, split_plane split, intptr_t begin, intptr_t end)
{
    intptr_t middle = begin;
    for (intptr_t first = begin; first < end; first += MASK_ROWS)
        middle += __builtin_popcountll(find_rows_on_side(split, first, end, 1));
    int32_t left[SWAP_BATCH + MASK_ROWS], right[SWAP_BATCH + MASK_ROWS];
    for (intptr_t low = begin, high = middle; low < middle;) {
        const intptr_t count = find_misplaced_rows(split, 0, &low, middle, SWAP_BATCH, left);
        if (count)
            swap_rows(tree, left, right, find_misplaced_rows(split, 1, &high, end, count, right));
    }
    return middle;
}

/* Split a node whose range is set, and its descendants, `levels` times. */
static void split_tree_node(const hl_tree *tree, intptr_t node, intptr_t levels)
{
    if (!levels)
        return;
    const intptr_t begin = tree->begin[node], end = tree->end[node];
    intptr_t middle = begin;
    if (end > begin) {
        intptr_t positions[MAX_SAMPLE_SIZE];
        const intptr_t size = sample_positions(begin, end - begin, positions);
        const intptr_t f = select_split_feature(tree, positions, size);
        const split_plane split =
            compute_sample_median(tree->columns + f * tree->stride, tree->order, positions, size);
        tree->split_feature[node] = (int32_t)f;
        tree->split_value[node] = split.value;
        middle = partition_rows(tree, split, begin, end);
    }
    tree->begin[2 * node] = (int32_t)begin;
    tree->end[2 * node] = tree->begin[2 * node + 1] = (int32_t)middle;
    tree->end[2 * node + 1] = (int32_t)end;
    split_tree_node(tree, 2 * node, levels - 1);
    split_tree_node(tree, 2 * node + 1, levels - 1);
}

static void compute_leaf_bounds(const hl_tree *tree, intptr_t node)
{
    const intptr_t begin = tree->begin[node], end = tree->end[node];
    double *box = get_box(tree, node);
    for (intptr_t f = 0; f < tree->n_features; f++, box += 2 * FAN_OUT) {
        const double *column = tree->columns + f * tree->stride;
        doubles low = broadcast_doubles(INFINITY), high = -low;
        if (end - begin >= LANES)
            for (intptr_t position = begin; position < end; position += LANES) {
                const doubles values = load_doubles(column + min_intptr(position, end - LANES));
                low = min_doubles(low, values);
                high = max_doubles(high, values);
            }
        else
            for (intptr_t position = begin; position < end; position++) {
                low = min_doubles(low, broadcast_doubles(column[position]));
                high = max_doubles(high, broadcast_doubles(column[position]));
            }
        box[0] = get_min_lane(low);
        box[FAN_OUT] = -get_min_lane(-high);
    }
    int32_t min_index = INT32_MAX;
    for (intptr_t position = begin; position < end; position++)
        min_index = tree->order[position] < min_index ? tree->order[position] : min_index;
    tree->min_index[node] = min_index;
}

/* Set the box and min_index of a node and its descendants, `levels` levels in all. Those of
 * deeper nodes must be set already. */
static void compute_tree_bounds(const hl_tree *tree, intptr_t node, intptr_t levels)
{
    if (!levels)
        return;
    if (is_leaf(tree, node)) {
        compute_leaf_bounds(tree, node);
        return;
    }
    compute_tree_bounds(tree, 2 * node, levels - 1);
    compute_tree_bounds(tree, 2 * node + 1, levels - 1);
    double *box = get_box(tree, node);
    const double *children = get_box(tree, 2 * node);
    for (intptr_t f = 0; f < tree->n_features; f++, box += 2 * FAN_OUT, children += 2 * FAN_OUT) {
        const double *highs = children + FAN_OUT;
        box[0] = children[0] < children[1] ? children[0] : children[1];
        box[FAN_OUT] = highs[0] > highs[1] ? highs[0] : highs[1];
    }
    tree->min_index[node] =
        (int32_t)min_intptr(tree->min_index[2 * node], tree->min_index[2 * node + 1]);
}
