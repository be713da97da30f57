#include "api/pins.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"

static int compare_times(const void *a, const void *b) {
    const double first = *(const double *)a;
    const double second = *(const double *)b;
    return (first > second) - (first < second);
}

bool kt_pins_start(kt_job *job, kt_rules *rules, const char *clip, kt_pins *pins) {
    const size_t room = rules->options->time_rule_count;
    *pins = (kt_pins){0};
    if (!room) {
        return true;
    }
    pins->times = kt_alloc(job->arena, room, 2 * sizeof *pins->times);
    if (!pins->times) {
        return kt_fail_memory(job->error);
    }
    pins->gaps = pins->times + room;
    pins->count = kt_rules_times(rules, clip, pins->times);
    qsort(pins->times, pins->count, sizeof *pins->times, compare_times);
    for (size_t i = 0; i < pins->count; i++) {
        pins->gaps[i] = INFINITY;
    }
    return true;
}

/* Of two keys as near, the earlier. */
static uint32_t nearest_key(const float *times, uint32_t count, double time) {
    uint32_t low = 0;
    uint32_t high = count - 1;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (time - times[middle] <= times[middle + 1] - time) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

uint32_t kt_pins_find(kt_pins *pins, const float *times, uint32_t count, uint32_t *pinned) {
    uint32_t found = 0;
    for (size_t i = 0; count && i < pins->count; i++) {
        const uint32_t key = nearest_key(times, count, pins->times[i]);
        pins->gaps[i] = fmin(pins->gaps[i], fabs(times[key] - pins->times[i]));
        if (!found || pinned[found - 1] < key) {
            pinned[found++] = key;
        }
    }
    return found;
}

bool kt_pins_warn(kt_job *job, const kt_pins *pins, const char *clip, double frame) {
    /* A time midway between two frames is half a frame from both, give or take rounding. */
    const double reach = frame * 0.501;
    for (size_t i = 0; i < pins->count; i++) {
        char time[KT_NUMBER_SIZE];
        char gap[KT_NUMBER_SIZE];
        if (pins->gaps[i] > reach && isfinite(pins->gaps[i]) &&
            !kt_job_warn(job,
                         "clip \"%s\" has no key within half a frame of %s s; the nearest, %s s "
                         "away, stays",
                         clip, kt_format_double(time, pins->times[i], 7),
                         kt_format_double(gap, pins->gaps[i], 3))) {
            return false;
        }
    }
    return true;
}
