/* A list of the k nearest rows so far, ordered by (distance, index). */

typedef struct {
    hl_real *distances;
    hl_index *indices;
    hl_index k;
} top_k_list;

INLINE int precedes(hl_real distance, hl_index index, hl_real other_distance, hl_index other_index)
{
    return (distance < other_distance) | ((distance == other_distance) & (index < other_index));
}

INLINE int precedes_entry(hl_real distance, hl_index index, top_k_list list, hl_index position)
{
    return precedes(distance, index, list.distances[position], list.indices[position]);
}

INLINE void set_entry(top_k_list list, hl_index position, hl_real distance, hl_index index)
{
    list.distances[position] = distance;
    list.indices[position] = index;
}

/* Insert into the sorted entries before `position`, overwriting the entry at `position`. */
INLINE void insert_sorted(top_k_list list, hl_index position, hl_real distance, hl_index index)
{
    for (; position > 0 && precedes_entry(distance, index, list, position - 1); position--)
        set_entry(list, position, list.distances[position - 1], list.indices[position - 1]);
    set_entry(list, position, distance, index);
}
