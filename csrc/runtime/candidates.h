#include "../scalar/top_k.h"

/* Keep the k nearest of the rows 0 to `index`, which are pushed in that order. */
INLINE void push_candidate(top_k_list list, hl_real distance, hl_index index)
{
    if (index < list.k || distance < list.distances[list.k - 1])
        insert_sorted(list, index < list.k ? index : list.k - 1, distance, index);
}
