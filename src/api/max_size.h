/* Searching for the smallest tolerance at which an animation fits a number of bytes.
 *
 *     for (kt_size_search fit = kt_size_search_start(size, limit); !fit.done;) {
 *         kt_size_search_record(&fit, bytes_at(fit.tolerance));
 *     }
 *
 * Each trial that fits has a smaller tolerance than those before it, so the last is the answer. The
 * first trial is lossless, and if none fits, the last is at the whole size. The others are round
 * numbers about 5% apart, so that giving the answer as a tolerance writes the same file. */
#ifndef KT_API_MAX_SIZE_H
#define KT_API_MAX_SIZE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct kt_size_search {
    double tolerance; /* metres: what to try next */
    bool done;
    bool fits;  /* whether any trial did */
    int trials; /* so far */

    uint64_t limit;
    int step;      /* of `tolerance`, in the series of round numbers */
    int failing;   /* the last step that did not fit */
    int fitting;   /* the smallest that did, or one past the last */
    bool descends; /* those two have met, and the steps below them are tried one by one */
    int bottom;    /* the step that stands for lossless */
    int last_step;
    double last_excess;
    double slope; /* the last at which bytes fell, or 0 */
} kt_size_search;

/* `size` is the model's, in metres. */
kt_size_search kt_size_search_start(double size, uint64_t limit);

void kt_size_search_record(kt_size_search *fit, uint64_t bytes);

#endif
