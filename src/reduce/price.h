/* What keys cost, in bytes as shipped. */
#ifndef KT_REDUCE_PRICE_H
#define KT_REDUCE_PRICE_H

#include "reduce/reduce.h"

/* `count` items of `size` bytes, without their description. */
double kt_price_data(const kt_prices *prices, const void *items, size_t count, size_t size);

/* A timeline with its description. */
double kt_price_times(const kt_prices *prices, const float *times, size_t count);

/* About the bits that an integer takes, compressed, when it is `step` from the one before. */
float kt_price_step(int32_t step);

#endif
