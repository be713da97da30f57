/* Finding the keys that the time rules pin in one clip. */
#ifndef KT_API_PINS_H
#define KT_API_PINS_H

#include "api/rules.h"

typedef struct kt_pins {
    double *times; /* ascending */
    double *gaps;  /* from each to the nearest key of any track so far */
    size_t count;
} kt_pins;

/* Collects a clip's pinned times in the job's arena. */
bool kt_pins_start(kt_job *job, kt_rules *rules, const char *clip, kt_pins *pins);

/* Writes the ascending, distinct indices of the keys nearest to the pinned times, and returns how
 * many. `times` ascend, and `pinned` has room for `pins->count`. */
uint32_t kt_pins_find(kt_pins *pins, const float *times, uint32_t count, uint32_t *pinned);

/* Warns of each time that had no key within half of `frame`, which is in seconds. */
bool kt_pins_warn(kt_job *job, const kt_pins *pins, const char *clip, double frame);

#endif
