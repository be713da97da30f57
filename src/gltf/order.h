/* The order of the new arrays, which decides how well their data and their JSON compress. */
#ifndef KT_GLTF_ORDER_H
#define KT_GLTF_ORDER_H

#include "gltf/plan.h"

typedef struct kt_array_list {
    kt_array **items;
    size_t count;
} kt_array_list;

/* Gives a `host` to each timeline with which a longer one begins. Reorders the list. */
void kt_nest_timelines(kt_array_list list);

/* Brings the arrays that can share a view together, by their `stride`, and like ones side by side.
 */
void kt_sort_arrays(kt_array_list list);

/* The first arrays of a sorted list that can share a view. */
kt_array_list kt_first_view(kt_array_list list);

/* Reorders the arrays of a compressed view so that each begins near where the last one ended. */
void kt_chain_arrays(kt_array_list view);

/* Accessors that differ only in their offset then follow each other. */
void kt_sort_arrays_by_size(kt_array_list view);

#endif
