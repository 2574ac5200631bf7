/* Exact brute-force search: filter the rows by lower bounds, then rank by exact distance.
 *
 * The filter's limit is a bound on the k-th smallest upper bound so far. Rows that pass are
 * buffered as candidates, because the limit later excludes most of them without an exact distance.
 */

/* Up to MAX_EAGER_SCAN_K, every candidate updates the limit. */
enum { QUERY_BLOCK = 256, MAX_EAGER_SCAN_K = 24 };

/* A candidate_buffer follows it in memory. */
typedef struct {
    float upper_bounds[1 + MAX_EAGER_SCAN_K]; /* -infinity, then the smallest in order */
    float limit;                              /* on the k-th distance */
} query_state;

INLINE candidate_buffer *get_candidates(query_state *state)
{
    return (candidate_buffer *)(state + 1);
}

INLINE intptr_t get_query_state_bytes(intptr_t k)
{
    return (intptr_t)sizeof(query_state) + get_candidate_buffer_bytes(k);
}

/* A non-negative float has the order of its bits, and a negative one has a negative key. */
INLINE int32_t get_float_key(float value)
{
    int32_t key;
    memcpy(&key, &value, sizeof key);
    return key;
}

INLINE intptr_t get_tiles_bytes(intptr_t n_queries, intptr_t n_features)
{
    return round_up(n_queries, TILE_ROWS) / TILE_ROWS * get_query_tile_bytes(n_features);
}

static intptr_t get_scan_scratch_bytes(intptr_t n_queries, intptr_t n_features, intptr_t k)
{
    const intptr_t block = min_intptr(n_queries, QUERY_BLOCK);
    return get_tiles_bytes(block, n_features) + block * get_query_state_bytes(k);
}

/* The search state of one block of queries. */
typedef struct {
    const hl_scan *scan;
    const hl_search *search;
    hl_matches *matches;
    intptr_t start, count;
    intptr_t begin_row, end_row;
    void *tiles;
    char *states;
    float bound_gap;
} scan_block;

INLINE query_state *get_query_state(const scan_block *block, intptr_t q)
{
    return (query_state *)(block->states + q * get_query_state_bytes(block->search->k));
}

/* Branchless sorted insertion: slot[i] = max(slot[i - 1], min(slot[i], upper)). */
INLINE void insert_upper_bound(query_state *state, intptr_t k, float upper)
{
    for (intptr_t i = round_up(k, FLOAT_LANES) - FLOAT_LANES; i >= 0; i -= FLOAT_LANES) {
        float *slots = state->upper_bounds + 1 + i;
        const floats kept = min_floats(load_floats(slots), broadcast_floats(upper));
        store_floats(slots, max_floats(load_floats(slots - 1), kept));
    }
    if (state->upper_bounds[k] < state->limit)
        state->limit = state->upper_bounds[k];
}

/* Move the candidates that still pass the filter to the top-k list, by exact distance. */
static void rank_scan_candidates(const scan_block *block, intptr_t q)
{
    const hl_scan *scan = block->scan;
    const intptr_t n_features = scan->n_features;
    const double *query = block->search->queries + (block->start + q) * n_features;
    const top_k_list top_k = get_top_k_list(block->search, block->start + q);
    query_state *state = get_query_state(block, q);
    intptr_t count;
    const int32_t *rows = take_candidates(get_candidates(state), top_k.k, &count);
    for (intptr_t i = 0; i < count; i++) {
        __builtin_prefetch(scan->rows + rows[i] * n_features);
        __builtin_prefetch(scan->rows + (rows[i] + 1) * n_features - 1);
    }
    for (intptr_t i = 0; i < count; i++) {
        const double *row = scan->rows + rows[i] * n_features;
        if (i < top_k.k || !exceeds_distance_limit(query, row, n_features, get_kth_distance(top_k)))
            push_top_k(get_candidates(state), top_k, compute_exact_distance(query, row, n_features),
                       rows[i]);
    }
    /* Later rows lose ties, so none can enter a list of k rows at distance 0. */
    const double kth_distance = get_kth_distance(top_k);
    const float limit = kth_distance == 0 ? -INFINITY : compute_filter_limit(scan, kth_distance);
    if (limit < state->limit)
        state->limit = limit;
}

/* Give the filter and the buffer the smaller of their two limits. */
INLINE void synchronize_limits(query_state *state)
{
    candidate_buffer *candidates = get_candidates(state);
    if (state->limit < 0)
        return;
    lower_candidate_limit(candidates, get_float_key(state->limit));
    memcpy(&state->limit, &candidates->limit, sizeof state->limit);
}

INLINE void collect_nearest(const scan_block *block, intptr_t q, float norm, intptr_t first,
                            uint64_t passed, const float *lower)
{
    const intptr_t k = block->search->k;
    const int is_eager = k <= MAX_EAGER_SCAN_K;
    query_state *state = get_query_state(block, q);
    candidate_buffer *candidates = get_candidates(state);
    candidate_writer writer = open_candidates(candidates);
    for (; passed; passed &= passed - 1) {
        const int lane = __builtin_ctzll(passed);
        const float upper = compute_upper_bound(lower[lane], norm, block->scan->norms[first + lane],
                                                block->bound_gap);
        write_candidate(&writer, get_float_key(lower[lane]),
                        get_float_key(upper < INFINITY ? upper : INFINITY), first + lane);
        if (is_eager && upper < state->limit)
            insert_upper_bound(state, k, upper);
    }
    if (close_candidates(candidates, writer)) {
        synchronize_limits(state);
        if (update_candidates(candidates, k, is_eager))
            rank_scan_candidates(block, q);
        synchronize_limits(state);
    }
}

INLINE void collect_matches(const scan_block *block, intptr_t q, intptr_t first, uint64_t passed,
                            const float *lower)
{
    const hl_scan *scan = block->scan;
    const hl_search *search = block->search;
    const intptr_t n_features = scan->n_features, index = block->start + q;
    const double *query = search->queries + index * n_features;
    for (; passed; passed &= passed - 1) {
        const int lane = __builtin_ctzll(passed);
        double radius = search->query_radii ? search->query_radii[index] : -1;
        if (search->row_radii && search->row_radii[first + lane] > radius)
            radius = search->row_radii[first + lane];
        if (lower[lane] > compute_filter_limit(scan, radius))
            continue;
        const double distance =
            compute_exact_distance(query, scan->rows + (first + lane) * n_features, n_features);
        if (distance <= radius)
            add_match(block->matches, index, first + lane, distance);
    }
}

/* Process the rows that passed the filter, and update the queries' limits. */
static void collect_tile(const scan_block *block, intptr_t tile_start, unsigned query_mask,
                         intptr_t first, const tile_bounds *bounds)
{
    const hl_search *search = block->search;
    query_tile *tile = get_query_tile(block->tiles, block->scan->n_features, tile_start);
    const uint64_t in_range = make_range_mask(block->begin_row - first, block->end_row - first);
    for (; query_mask; query_mask &= query_mask - 1) {
        const int r = __builtin_ctz(query_mask);
        const intptr_t q = tile_start + r;
        const uint64_t passed = bounds->passed[r] & in_range;
        if (search->query_radii || search->row_radii)
            collect_matches(block, q, first, passed, bounds->lower[r]);
        if (search->k) {
            collect_nearest(block, q, tile->norms[r], first, passed, bounds->lower[r]);
            tile->limits[r] = get_query_state(block, q)->limit;
        }
    }
}

INLINE void scan_panels(const scan_block *block, const int n_tile_rows, const int with_row_radii)
{
    const hl_scan *scan = block->scan;
    float row_limits[SCAN_PANEL];
    tile_bounds bounds;
    const intptr_t end = block->end_row;
    for (intptr_t first = block->begin_row / SCAN_PANEL * SCAN_PANEL; first < end;
         first += SCAN_PANEL) {
        if (with_row_radii)
            compute_panel_limits(scan, block->search->row_radii, first, row_limits);
        for (intptr_t q = 0; q < block->count; q += TILE_ROWS) {
            const unsigned query_mask =
                filter_tile(scan, get_query_tile(block->tiles, scan->n_features, q), n_tile_rows,
                            first, with_row_radii ? row_limits : NULL, &bounds);
            if (query_mask)
                collect_tile(block, q, query_mask, first, &bounds);
        }
    }
}

static void initialize_query(const scan_block *block, intptr_t q)
{
    const hl_search *search = block->search;
    query_state *state = get_query_state(block, q);
    state->limit = INFINITY;
    for (intptr_t i = 0; i <= MAX_EAGER_SCAN_K; i++)
        state->upper_bounds[i] = i ? INFINITY : -INFINITY;
    clear_candidates(get_candidates(state), get_top_k_list(search, block->start + q),
                     get_float_key(INFINITY), search->k <= MAX_EAGER_SCAN_K);
    if (!search->k && !search->query_radii)
        get_query_tile(block->tiles, block->scan->n_features, q)->limits[q % TILE_ROWS] = -INFINITY;
}

/* Count the queries, of the first `max_count`, that have the first one's range of rows. */
INLINE intptr_t count_equal_ranges(const intptr_t *ranges, intptr_t max_count)
{
    intptr_t count = 1;
    while (count < max_count && ranges[2 * count] == ranges[0] &&
           ranges[2 * count + 1] == ranges[1])
        count++;
    return count;
}

/* A search has either k above 0 or query radii, not both. */
static void search_scan(const hl_scan *scan, const hl_search *search, intptr_t start, intptr_t stop,
                        void *scratch, hl_matches *matches)
{
    const intptr_t n_features = scan->n_features, all_rows[2] = {0, scan->n_rows};
    const float bound_gap = compute_bound_gap(n_features);
    for (intptr_t count; start < stop; start += count) {
        const intptr_t *range = search->row_ranges ? search->row_ranges + 2 * start : all_rows;
        count = min_intptr(stop - start, QUERY_BLOCK);
        count = search->row_ranges ? count_equal_ranges(range, count) : count;
        char *states = (char *)scratch + get_tiles_bytes(count, n_features);
        const scan_block block = {scan,     search,   matches, start,  count,
                                  range[0], range[1], scratch, states, bound_gap};
        quantize_queries(scan, search->queries + start * n_features,
                         search->query_radii ? search->query_radii + start : NULL, count, scratch);
        for (intptr_t q = 0; q < count; q++)
            initialize_query(&block, q);
        if (search->row_radii)
            scan_panels(&block, TILE_ROWS, 1);
        else if (count == 1)
            scan_panels(&block, 1, 0);
        else
            scan_panels(&block, TILE_ROWS, 0);
        for (intptr_t q = 0; search->k && q < count; q++) {
            query_state *state = get_query_state(&block, q);
            synchronize_limits(state);
            if (search->k > MAX_EAGER_SCAN_K)
                bisect_candidate_limit(get_candidates(state), search->k);
            rank_scan_candidates(&block, q);
            sort_top_k(get_top_k_list(search, start + q));
        }
    }
}
