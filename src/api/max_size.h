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

/* Steps above the lossless one. Under a millionth of the size, a tolerance is float rounding. */
enum { KT_SIZE_STEPS = 288 };

typedef struct kt_size_search {
    double tolerance; /* metres: what to try next */
    bool decides;     /* if that fits, it is the answer */
    bool done;
    bool fits;  /* whether any trial did */
    int trials; /* so far */

    uint64_t limit;
    int bottom;  /* the place of step 0, which is lossless, in the series of round numbers */
    int step;    /* that of `tolerance` */
    int fitting; /* the smallest that fitted, or one past the last */
    bool missed[KT_SIZE_STEPS + 1];
    int last_step;
    double last_excess;
    double slope; /* the last at which bytes fell, or 0 */
} kt_size_search;

/* `size` is the model's, in metres. */
kt_size_search kt_size_search_start(double size, uint64_t limit);

void kt_size_search_record(kt_size_search *fit, uint64_t bytes);

#endif
