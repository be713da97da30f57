/* What keys cost, in bytes as shipped. */
#ifndef KT_REDUCE_PRICE_H
#define KT_REDUCE_PRICE_H

#include "reduce/reduce.h"

/* `count` stored keys of `size` bytes, with their description. Unless they are compressed, `keys`
 * is not read. */
double kt_price_values(const kt_prices *prices, kt_storage storage, const void *keys, size_t count,
                       size_t size);

/* A timeline with its description. */
double kt_price_times(const kt_prices *prices, const float *times, size_t count);

/* About the bits that an integer takes, compressed, when it is `step` from the one before. */
float kt_price_step(int32_t step);

#endif
