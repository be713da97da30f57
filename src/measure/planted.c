/* Reading the planted bits at the times of a fit. */
#include "measure/planted.h"

bool kt_is_ever_planted(const kt_clip_pair *pair, uint32_t moving_node) {
    bool ever = false;
    for (size_t s = 0; !ever && s < pair->samples.count; s += KT_LANES) {
        ever = pair->nodes[moving_node].planted[s / KT_LANES];
    }
    return ever;
}

bool kt_planted_fill(const kt_clip_pair *pair, uint32_t moving_node, kt_sample_times times,
                     float value, float *row) {
    const uint8_t *bits = pair->nodes[moving_node].planted;
    const float *own = pair->samples.times;
    bool any = false;
    size_t next = 0; /* the first of `times` at or after the planted sample */
    for (size_t s = kt_sample_times_find(pair->samples, times.times[0]);
         s < pair->samples.count && own[s] <= times.times[times.count - 1]; s++) {
        if (!bits[s / KT_LANES]) {
            s |= KT_LANES - 1;
        } else if (bits[s / KT_LANES] >> s % KT_LANES & 1) {
            while (times.times[next] < own[s]) {
                next++;
            }
            row[next] = row[next - (times.times[next] > own[s])] = value;
            any = true;
        }
    }
    return any;
}
