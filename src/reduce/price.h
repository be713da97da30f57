/* What keys cost, in bytes as shipped. */
#ifndef KT_REDUCE_PRICE_H
#define KT_REDUCE_PRICE_H

#include "reduce/reduce.h"

/* `count` stored keys of `size` bytes, with their description. Unless they are compressed, `keys`
 * is not read. */
double kt_cost_values(const kt_costs *costs, kt_storage storage, const void *keys, size_t count,
                      size_t size);

/* A timeline with its description. */
double kt_cost_times(const kt_costs *costs, const float *times, size_t count);

/* About the bits that an integer takes, compressed, when it is `step` from the one before. */
float kt_cost_step(int32_t step);

#endif
