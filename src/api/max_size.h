/* Searching for the smallest tolerance at which an animation fits a number of bytes. */
#ifndef KT_API_MAX_SIZE_H
#define KT_API_MAX_SIZE_H

#include <stdbool.h>
#include <stdint.h>

/* The bytes at a tolerance in metres. Unless the trial may be the `final` one, any that are past
 * the limit may be an estimate. */
typedef uint64_t (*kt_trial_fn)(void *context, double tolerance, bool final);

/* Returns whether any tolerance up to the model's `size` fits. The final trial is then at the
 * answer, and else at the whole size. The first is at 0. The others are round numbers about 5%
 * apart, so that giving the answer as a tolerance writes the same file. */
bool kt_search_size(double size, uint64_t limit, kt_trial_fn trial, void *context);

#endif
