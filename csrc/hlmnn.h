/* The interface of the C kernels. cffi reads this file as its cdef, so it has no preprocessor
 * directives.
 *
 * Matrices are row-major, and distances are squared. The caller owns all memory and validates
 * all indices. Kernels that take [start, stop) may run concurrently on disjoint ranges.
 */

typedef struct {
    int32_t first, second;
} hl_pair;

/* A search for each query's k nearest rows, and for the rows that lie within a radius of it. */
typedef struct {
    const double *queries;
    intptr_t k;                /* may be 0 */
    double *distances;         /* out: queries x k, ordered by (distance, index) */
    intptr_t *indices;         /* out: queries x k */
    const double *query_radii; /* NULL, or one for each query */
    const double *row_radii;   /* NULL, or one for each stored row, in storage order */
    const double *node_radii;  /* with row_radii, for a tree: each node's maximum */
    const intptr_t *row_ranges; /* for a scan: NULL, or each query's (begin, end) rows */
} hl_search;

/* Pairs within a radius. If `count` ends above `capacity`, it is the required capacity. */
typedef struct {
    intptr_t capacity, count;
    intptr_t *queries, *rows;
    double *distances;
} hl_matches;

/* Rows quantized to 16-bit integers, in panels of scan_panel rows; see quantization.h. */
typedef struct {
    intptr_t n_rows, n_features;
    const double *rows, *center;
    double scale;
    int32_t *codes; /* panels x ceil(n_features / 2) x scan_panel */
    float *norms, *steps;
} hl_scan;

/* A KD-tree of fixed depth. The root is node 1, and node v has the children 2v and 2v + 1. */
typedef struct {
    intptr_t n_rows, n_features, depth, stride;
    double *columns; /* n_features x stride, in tree order; then 32 or more infinities */
    int32_t *order;  /* the row index at each position */
    int32_t *begin, *end, *min_index, *split_feature;
    double *split_value;
    double *boxes; /* nodes / 8 x n_features x (low, high) x 8 */
} hl_tree;

/* The distinct cells of UTF-8 text, with a hash table of their codes. */
typedef struct {
    intptr_t count, slot_bits, max_words;
    uint8_t *words;    /* 8-byte words; each cell ends in 1 to 8 bytes of 0xFF, which UTF-8 lacks */
    intptr_t *offsets; /* each cell's first word; 2^slot_bits / 2 + 1 entries */
    int32_t *slots;    /* 2^slot_bits codes, or -1 */
} hl_vocabulary;

/* Centered rows, transposed in panels of product_panel rows. */
typedef struct {
    intptr_t n_rows, n_features;
    const double *rows, *center;
    double *panels, *norms;
} hl_packed;

/* The input and output of NCA's softmax. */
typedef struct {
    intptr_t n_rows, n_features, row_stride, n_components;
    const float *rows;      /* n_rows x row_stride, which is a multiple of 8 */
    const float *projected; /* n_rows x n_components */
    const float *row_weights;
    const float *biases; /* log(row weight) - the projected row's squared norm */
    const int32_t *labels;
    float *probabilities; /* out: n_rows */
    float *weighted_sums; /* out: n_rows x n_features */
} hl_nca;

typedef struct {
    double loss, smoothed_loss, slope_sum, slope_variance;
    intptr_t n_active_pairs;
} hl_hinge_sums;

typedef struct {
    intptr_t lanes, scan_panel, product_panel, query_block, max_regression_neighbors;
    intptr_t center_panel, scored_queries;

    /* max_abs.h */
    double (*compute_max_abs)(const double *values, intptr_t count);
    int (*is_within_bounds)(const double *rows, intptr_t n_rows, intptr_t n_features,
                            const double *lower_bounds, const double *upper_bounds);

    /* cells.h */
    void (*parse_decimals)(const uint8_t *text, const intptr_t *starts, const intptr_t *ends,
                           intptr_t n_cells, int mark, double *out);
    intptr_t (*encode_cells)(hl_vocabulary *vocabulary, const uint8_t *text, const intptr_t *starts,
                             const intptr_t *ends, intptr_t n_cells, int32_t *codes);

    /* products.h */
    void (*pack_rows)(const hl_packed *packed, intptr_t start, intptr_t stop);
    void (*project_rows)(const hl_packed *matrix, const double *rows, intptr_t start, intptr_t stop,
                         double *out, intptr_t out_stride);
    void (*compute_distance_matrix)(const hl_packed *packed, const double *queries, intptr_t start,
                                    intptr_t stop, int take_sqrt, double *scratch, double *out);

    /* quantization.h and scan.h */
    void (*quantize_rows)(const hl_scan *scan, intptr_t start, intptr_t stop);
    intptr_t (*get_scan_scratch_bytes)(intptr_t n_queries, intptr_t n_features, intptr_t k);
    void (*search_scan)(const hl_scan *scan, const hl_search *search, intptr_t start, intptr_t stop,
                        void *scratch, hl_matches *matches);

    /* impostors.h */
    intptr_t (*find_impostors)(const hl_scan *scan, const double *radii, const int32_t *class_end,
                               intptr_t start, intptr_t stop, void *scratch, hl_pair *out,
                               intptr_t capacity);

    /* tree_build.h and tree_search.h */
    void (*load_tree_rows)(const hl_tree *tree, const double *rows, intptr_t start, intptr_t stop);
    void (*split_tree_node)(const hl_tree *tree, intptr_t node, intptr_t levels);
    void (*compute_tree_bounds)(const hl_tree *tree, intptr_t node, intptr_t levels);
    void (*locate_tree_cells)(const hl_tree *tree, const double *queries, intptr_t start,
                              intptr_t stop, uint16_t *cells);
    intptr_t (*get_candidate_buffer_bytes)(intptr_t k); /* the size of search_tree's scratch */
    intptr_t (*search_tree)(const hl_tree *tree, const hl_search *search, const intptr_t *order,
                            intptr_t start, intptr_t stop, void *scratch, hl_matches *matches);

    /* ranking.h */
    void (*sort_groups)(const intptr_t *offsets, intptr_t start, intptr_t stop, double *distances,
                        intptr_t *indices);
    void (*select_top_classes)(const intptr_t *labels, const intptr_t *indices,
                               const double *weights, intptr_t n_queries, intptr_t k,
                               double *class_weights, intptr_t *top_classes);
    intptr_t (*select_majority_classes)(const intptr_t *labels, const double *distances,
                                        const intptr_t *indices, intptr_t n_queries,
                                        intptr_t n_neighbors, intptr_t k, double *class_weights,
                                        intptr_t *top_classes);

    /* prototypes.h */
    void (*compute_prototype_slopes)(float *logits, intptr_t n_prototypes, intptr_t n_rows,
                                     const int32_t *prototype_labels, const int32_t *row_labels);

    /* nca.h */
    intptr_t (*get_nca_scratch_bytes)(const hl_nca *problem);
    void (*compute_nca_sums)(const hl_nca *problem, intptr_t start, intptr_t stop, void *scratch,
                             float *column_sums);

    /* regression.h */
    void (*compute_regression_weights)(const double *rows, intptr_t n_features,
                                       const intptr_t *indices, const double *distances, intptr_t k,
                                       const double *row_ridges, intptr_t start, intptr_t stop,
                                       double *weights);

    /* cholesky.h */
    int (*invert_cholesky_factor)(float *matrix, intptr_t size, intptr_t stride);

    /* kernel_scores.h */
    void (*compute_kernel_scores)(const float *panels, intptr_t n_centers, intptr_t n_features,
                                  const float *coefficients, intptr_t n_classes,
                                  const float *queries, intptr_t start, intptr_t stop,
                                  float *scratch, double *scores);

    /* pairs.h */
    void (*compute_pair_distances)(const double *rows, intptr_t n_features, const hl_pair *pairs,
                                   intptr_t start, intptr_t stop, double *out);
    void (*compute_float_pair_distances)(const float *rows, intptr_t n_features,
                                         const hl_pair *pairs, intptr_t start, intptr_t stop,
                                         double *out);
    void (*add_pair_differences)(const double *rows, intptr_t n_features, const hl_pair *pairs,
                                 const double *weights, intptr_t start, intptr_t stop,
                                 double *sums);
    void (*add_float_pair_differences)(const float *rows, intptr_t n_features, const hl_pair *pairs,
                                       const double *weights, intptr_t start, intptr_t stop,
                                       float *sums);

    /* hinge.h */
    hl_hinge_sums (*compute_hinge_loss)(const hl_pair *pairs, const double *distances,
                                        const double *weights, intptr_t n_pairs,
                                        const uint8_t *has_target, intptr_t n_rows, intptr_t k,
                                        double offset, double width, int degree, double *scratch,
                                        hl_pair *active_pairs, double *slopes);
    void (*sum_impostor_hinges)(const double *margins, intptr_t k, const intptr_t *labels,
                                const intptr_t *begin, const intptr_t *end, const double *distances,
                                const intptr_t *neighbor_labels, const double *neighbor_weights,
                                intptr_t start, intptr_t stop, double *out);
} hl_kernels;

/* The kernels for "baseline", "avx2" or "avx512"; NULL if this machine cannot run them. */
const hl_kernels *hl_get_kernels(const char *instruction_set);
