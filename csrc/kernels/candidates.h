/* A buffer of the rows that may be among a query's k nearest, for the scan and the tree.
 *
 * Inserting each such row in a top-k list costs O(k) time and mispredicted branches, and most are
 * displaced later. The buffer only appends them. A bisection, which counts with SIMD, bounds the
 * k-th distance from time to time, and only the rows within the last bound reach the list.
 *
 * Distances are represented by keys: int32 values that never decrease as the distance increases.
 */

typedef struct {
    int32_t limit; /* the key of an upper bound on the k-th distance */
    int32_t size, capacity;
    int32_t update_size; /* the size at which `limit` is next updated */
    int32_t n_ranked;    /* the number of rows in the top-k list */
    int32_t values[];    /* three arrays: keys of lower bounds, keys of upper bounds, and rows */
} candidate_buffer;

enum {
    MAX_CANDIDATE_BATCH = 32,      /* appended between two calls of update_candidates */
    KEY_PADDING = 2 * FLOAT_LANES, /* vector loads may extend this far past `size` */
    KEY_TOLERANCE = 1 << 12        /* under 0.4 % of a distance */
};

INLINE int32_t *get_lower_keys(candidate_buffer *buffer) { return buffer->values; }
INLINE int32_t *get_upper_keys(candidate_buffer *buffer)
{
    return buffer->values + buffer->capacity;
}
INLINE int32_t *get_candidate_rows(candidate_buffer *buffer)
{
    return buffer->values + 2 * (intptr_t)buffer->capacity;
}

INLINE intptr_t get_max_candidates(intptr_t k) { return 3 * k + 16; }

INLINE intptr_t get_candidate_capacity(intptr_t k)
{
    return get_max_candidates(k) + MAX_CANDIDATE_BATCH + KEY_PADDING;
}

static intptr_t get_candidate_buffer_bytes(intptr_t k)
{
    return (intptr_t)sizeof(candidate_buffer) +
           3 * get_candidate_capacity(k) * (intptr_t)sizeof(int32_t);
}

/* A caller that bounds the k-th distance itself needs updates only when the buffer is full. */
INLINE void clear_candidates(candidate_buffer *buffer, top_k_list top_k, int32_t limit,
                             int has_own_bound)
{
    buffer->limit = limit;
    buffer->size = buffer->n_ranked = 0;
    buffer->capacity = (int32_t)get_candidate_capacity(top_k.k);
    buffer->update_size = (int32_t)(has_own_bound ? get_max_candidates(top_k.k) : top_k.k);
    clear_top_k(top_k);
}

/* The end of a buffer. Unlike the buffer's own fields, it can stay in registers during appends. */
typedef struct {
    int32_t *end;
    intptr_t capacity;
} candidate_writer;

INLINE candidate_writer open_candidates(candidate_buffer *buffer)
{
    return (candidate_writer){buffer->values + buffer->size, buffer->capacity};
}

INLINE void write_candidate(candidate_writer *writer, int32_t lower, int32_t upper, intptr_t row)
{
    writer->end[0] = lower;
    writer->end[writer->capacity] = upper;
    writer->end[2 * writer->capacity] = (int32_t)row;
    writer->end++;
}

/* Returns whether the caller must now call update_candidates. */
INLINE int close_candidates(candidate_buffer *buffer, candidate_writer writer)
{
    buffer->size = (int32_t)(writer.end - buffer->values);
    return buffer->size >= buffer->update_size;
}

INLINE void lower_candidate_limit(candidate_buffer *buffer, int32_t limit)
{
    buffer->limit = limit < buffer->limit ? limit : buffer->limit;
}

INLINE void pad_keys(int32_t *end)
{
    UNROLL for (int i = 0; i < KEY_PADDING; i++)
        end[i] = INT32_MAX;
}

INLINE intptr_t count_keys_at_most(const int32_t *keys, intptr_t size, int32_t limit)
{
    ints counts = {0};
    for (intptr_t i = 0; i < size; i += KEY_PADDING)
        counts += (load_ints(keys + i) > limit) + (load_ints(keys + i + FLOAT_LANES) > limit);
    return round_up(size, KEY_PADDING) +
           (intptr_t)sum_float_lanes(__builtin_convertvector(counts, floats));
}

INLINE int32_t find_min_key(const int32_t *keys, intptr_t size)
{
    ints minima = load_ints(keys);
    for (intptr_t i = FLOAT_LANES; i < size; i += FLOAT_LANES) {
        const ints next = load_ints(keys + i);
        minima ^= (minima ^ next) & (next < minima);
    }
    int32_t min_key = minima[0];
    UNROLL for (int lane = 1; lane < FLOAT_LANES; lane++)
        min_key = minima[lane] < min_key ? minima[lane] : min_key;
    return min_key;
}

/* Lower the limit to about the k-th smallest upper bound in the buffer. */
static void bisect_candidate_limit(candidate_buffer *buffer, intptr_t k)
{
    int32_t *keys = get_upper_keys(buffer), high = buffer->limit;
    const intptr_t size = buffer->size;
    if (size < k)
        return;
    pad_keys(keys + size);
    int32_t low = find_min_key(keys, size);
    while (high - low > KEY_TOLERANCE) {
        const int32_t middle = low + (high - low) / 2;
        const intptr_t count = count_keys_at_most(keys, size, middle);
        const int32_t is_bound = -(count >= k);
        high = (middle & is_bound) | (high & ~is_bound);
        low = (low & is_bound) | (middle & ~is_bound);
        if ((uintptr_t)(count - k) <= (uintptr_t)k / 16)
            break;
    }
    buffer->limit = high;
}

/* Remove the candidates whose lower bound exceeds the limit. */
INLINE void compact_candidates(candidate_buffer *buffer)
{
    int32_t *lower = get_lower_keys(buffer), *upper = get_upper_keys(buffer),
            *rows = get_candidate_rows(buffer);
    const int32_t limit = buffer->limit, size = buffer->size;
    intptr_t n_kept = 0;
    for (intptr_t i = 0; i < size; i++) {
        const int32_t key = lower[i];
        lower[n_kept] = key;
        upper[n_kept] = upper[i];
        rows[n_kept] = rows[i];
        n_kept += key <= limit;
    }
    buffer->size = (int32_t)n_kept;
}

/* Returns whether the caller must now rank the candidates, because
 * ties or loose bounds keep the buffer full. */
static int update_candidates(candidate_buffer *buffer, intptr_t k, int has_own_bound)
{
    const intptr_t max_size = get_max_candidates(k);
    int must_rank = 0;
    if (!has_own_bound)
        bisect_candidate_limit(buffer, k);
    if (buffer->size >= max_size) {
        compact_candidates(buffer);
        must_rank = buffer->size > max_size / 2;
    }
    const intptr_t next_size = (must_rank ? k : buffer->size) + k / 2;
    buffer->update_size = (int32_t)(has_own_bound ? max_size : min_intptr(next_size, max_size));
    return must_rank;
}

/* Empty the buffer. Returns the rows within the limit, and writes their number to `count`. For a
 * sorted top-k list they are in approximate order, so that each insertion takes constant time. */
INLINE const int32_t *take_candidates(candidate_buffer *buffer, intptr_t k, intptr_t *count)
{
    compact_candidates(buffer);
    int32_t *keys = get_lower_keys(buffer), *sorted_rows = get_upper_keys(buffer);
    const int32_t *rows = get_candidate_rows(buffer), size = buffer->size;
    *count = size;
    buffer->size = 0;
    if (k > MAX_SORTED_LIST_SIZE)
        return rows;
    /* Rank sort. The position in the low bits makes the keys distinct. */
    const int32_t position_mask = (int32_t)(UINT32_MAX >> __builtin_clz((unsigned)size | 1));
    for (int32_t i = 0; i < size; i++)
        keys[i] = (keys[i] & ~position_mask) | i;
    for (intptr_t first = 0; first < size; first += KEY_PADDING) {
        const ints left = load_ints(keys + first), right = load_ints(keys + first + FLOAT_LANES);
        ints counts[2] = {{0}, {0}};
        for (intptr_t i = 0; i < size; i++) {
            counts[0] -= left > keys[i];
            counts[1] -= right > keys[i];
        }
        int32_t ranks[KEY_PADDING];
        memcpy(ranks, counts, sizeof ranks);
        for (intptr_t i = 0; i < min_intptr(size - first, KEY_PADDING); i++)
            sorted_rows[ranks[i]] = rows[first + i];
    }
    return sorted_rows;
}

/* Add a row from take_candidates to the top-k list, if it belongs there. */
INLINE void push_top_k(candidate_buffer *buffer, top_k_list list, double distance, intptr_t index)
{
    if (!is_in_top_k(list, distance, index))
        return;
    buffer->n_ranked += buffer->n_ranked < list.k;
    if (list.k <= MAX_SORTED_LIST_SIZE)
        insert_sorted(list, buffer->n_ranked - 1, distance, index);
    else
        sift_down(list, list.k - 1, distance, index);
}
