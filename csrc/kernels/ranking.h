/* Top-k selection and sorting of search results by (distance, index). */

/* A longer top_k_list is a max-heap whose root is the last entry, until sort_top_k. */
enum { MAX_SORTED_LIST_SIZE = 1024, MAX_INSERTION_SORT_SIZE = 128 };

/* Overwrite the entry at `position` of a heap. The children of k - i are k - 2i and k - 2i - 1. */
static void sift_down(top_k_list heap, intptr_t position, double distance, intptr_t index)
{
    for (intptr_t child; (child = 2 * position - heap.k) >= 0; position = child) {
        if (child > 0)
            child -= precedes_entry(heap.distances[child], heap.indices[child], heap, child - 1);
        if (!precedes_entry(distance, index, heap, child))
            break;
        set_entry(heap, position, heap.distances[child], heap.indices[child]);
    }
    set_entry(heap, position, distance, index);
}

static void sort_heap(top_k_list list)
{
    for (top_k_list heap = list; heap.k > 1;) {
        const double distance = heap.distances[0];
        const intptr_t index = heap.indices[0];
        set_entry(heap, 0, heap.distances[heap.k - 1], heap.indices[heap.k - 1]);
        heap = (top_k_list){heap.distances + 1, heap.indices + 1, heap.k - 1};
        sift_down(heap, heap.k - 1, distance, index);
    }
    for (intptr_t low = 0, high = list.k - 1; low < high; low++, high--) {
        const double distance = list.distances[low];
        const intptr_t index = list.indices[low];
        set_entry(list, low, list.distances[high], list.indices[high]);
        set_entry(list, high, distance, index);
    }
}

INLINE top_k_list get_top_k_list(const hl_search *search, intptr_t query)
{
    const intptr_t k = search->k;
    return (top_k_list){search->distances + query * k, search->indices + query * k, k};
}

INLINE void clear_top_k(top_k_list list)
{
    for (intptr_t position = 0; position < list.k; position++)
        set_entry(list, position, INFINITY, INTPTR_MAX);
}

INLINE double get_kth_distance(top_k_list list) { return list.k ? list.distances[list.k - 1] : -1; }

INLINE int is_in_top_k(top_k_list list, double distance, intptr_t index)
{
    return list.k && precedes_entry(distance, index, list, list.k - 1);
}

INLINE void sort_top_k(top_k_list list)
{
    if (list.k > MAX_SORTED_LIST_SIZE)
        sort_heap(list);
}

INLINE void add_match(hl_matches *matches, intptr_t query, intptr_t row, double distance)
{
    const intptr_t position = matches->count++;
    if (position < matches->capacity) {
        matches->queries[position] = query;
        matches->rows[position] = row;
        matches->distances[position] = distance;
    }
}

/* Order each group [offsets[g], offsets[g + 1]) by (distance, index). */
static void sort_groups(const intptr_t *offsets, intptr_t start, intptr_t stop, double *distances,
                        intptr_t *indices)
{
    for (intptr_t group = start; group < stop; group++) {
        const intptr_t first = offsets[group];
        const top_k_list list = {distances + first, indices + first, offsets[group + 1] - first};
        for (intptr_t position = 0; position < list.k; position++) {
            if (list.k <= MAX_INSERTION_SORT_SIZE)
                insert_sorted(list, position, list.distances[position], list.indices[position]);
            else
                sift_down(list, position, list.distances[position], list.indices[position]);
        }
        if (list.k > MAX_INSERTION_SORT_SIZE)
            sort_heap(list);
    }
}

/* `indices` and `weights`, which may be NULL, are n_queries x k. */
static void select_top_classes(const intptr_t *labels, const intptr_t *indices,
                               const double *weights, intptr_t n_queries, intptr_t k,
                               double *class_weights, intptr_t *top_classes)
{
    for (intptr_t query = 0; query < n_queries; query++)
        top_classes[query] = select_top_class(
            labels, indices + query * k, weights ? weights + query * k : NULL, k, class_weights);
}

static intptr_t select_majority_classes(const intptr_t *labels, const double *distances,
                                        const intptr_t *indices, intptr_t n_queries,
                                        intptr_t n_neighbors, intptr_t k, double *class_weights,
                                        intptr_t *top_classes)
{
    intptr_t n_undecided = 0;
    for (intptr_t query = 0; query < n_queries; query++) {
        const double kth_distance = distances[k - 1];
        intptr_t n_full = 0, n_voters = k, top = 0;
        while (distances[n_full] < kth_distance)
            n_full++;
        while (n_voters < n_neighbors && distances[n_voters] == kth_distance)
            n_voters++;
        /* Without a farther neighbor, more rows may be tied: count only the full votes. */
        const int is_complete = n_voters < n_neighbors;
        const double full_vote = is_complete ? n_voters - n_full : 1;
        const double tied_vote = is_complete ? k - n_full : 0;
        for (intptr_t j = 0; j < n_voters; j++)
            class_weights[labels[indices[j]]] = 0;
        for (intptr_t j = 0; j < n_voters; j++)
            class_weights[labels[indices[j]]] += j < n_full ? full_vote : tied_vote;
        for (intptr_t j = 1; j < n_voters; j++) {
            const intptr_t label = labels[indices[j]], top_label = labels[indices[top]];
            if (class_weights[label] > class_weights[top_label] ||
                (class_weights[label] == class_weights[top_label] &&
                 distances[j] == distances[top] && label < top_label))
                top = j;
        }
        const intptr_t top_class = labels[indices[top]];
        const int is_undecided = !is_complete && 2 * class_weights[top_class] <= k;
        top_classes[query] = is_undecided ? -1 : top_class;
        n_undecided += is_undecided;
        distances += n_neighbors;
        indices += n_neighbors;
    }
    return n_undecided;
}
