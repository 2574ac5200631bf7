/* The impostor scan: pairs of rows of different classes that lie within either row's radius.
 *
 * Rows are sorted by class, and class_end[i] is the end index of row i's class. Pairing each row
 * only with later classes visits every pair once.
 */

typedef struct {
    const hl_scan *scan;
    const double *radii;
    const int32_t *class_end;
    hl_pair *out;
    intptr_t capacity, count;
    float bound_gap;
} impostor_list;

INLINE void collect_impostors(impostor_list *list, intptr_t i, intptr_t first, uint64_t passed,
                              const float *lower, float limit, const float *row_limits)
{
    const hl_scan *scan = list->scan;
    const intptr_t n_features = scan->n_features;
    passed &= make_range_mask(list->class_end[i] - first, scan->n_rows - first);
    for (; passed; passed &= passed - 1) {
        const int lane = __builtin_ctzll(passed);
        const intptr_t impostor = first + lane;
        const float upper = compute_upper_bound(lower[lane], scan->norms[i], scan->norms[impostor],
                                                list->bound_gap);
        const float pair_limit = row_limits[lane] > limit ? row_limits[lane] : limit;
        if (!(upper < pair_limit * 0.9999f)) {
            const double distance = compute_simd_distance(
                scan->rows + i * n_features, scan->rows + impostor * n_features, n_features);
            if (distance > list->radii[i] && distance > list->radii[impostor])
                continue;
        }
        if (list->count < list->capacity)
            list->out[list->count] = (hl_pair){(int32_t)i, (int32_t)impostor};
        list->count++;
    }
}

/* Returns the number of pairs whose first row is in [start, stop), even if above `capacity`. */
static intptr_t find_impostors(const hl_scan *scan, const double *radii, const int32_t *class_end,
                               intptr_t start, intptr_t stop, void *scratch, hl_pair *out,
                               intptr_t capacity)
{
    const intptr_t n_features = scan->n_features;
    impostor_list list = {scan, radii, class_end, out, capacity, 0, compute_bound_gap(n_features)};
    float row_limits[SCAN_PANEL];
    tile_bounds bounds;
    for (; start < stop; start += QUERY_BLOCK) {
        const intptr_t count = min_intptr(stop - start, QUERY_BLOCK);
        quantize_queries(scan, scan->rows + start * n_features, radii + start, count, scratch);
        for (intptr_t first = class_end[start] / SCAN_PANEL * SCAN_PANEL; first < scan->n_rows;
             first += SCAN_PANEL) {
            compute_panel_limits(scan, radii, first, row_limits);
            for (intptr_t q = 0; q < count && class_end[start + q] < first + SCAN_PANEL;
                 q += TILE_ROWS) {
                const query_tile *tile = get_query_tile(scratch, n_features, q);
                unsigned query_mask =
                    filter_tile(scan, tile, TILE_ROWS, first, row_limits, &bounds);
                for (; query_mask; query_mask &= query_mask - 1) {
                    const int r = __builtin_ctz(query_mask);
                    collect_impostors(&list, start + q + r, first, bounds.passed[r],
                                      bounds.lower[r], tile->limits[r], row_limits);
                }
            }
        }
    }
    return list.count;
}
