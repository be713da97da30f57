/* Allocates and fills the rows of an error metric. */
#include "reduce/track/metric.h"

#include <assert.h>
#include <string.h>

bool kt_rows_allocate(kt_arena *arena, size_t sample_count, size_t count, kt_rows *rows) {
    /* An odd number of cache lines, so that the rows do not fight over a few cache sets. */
    const size_t stride = (kt_padded(sample_count) + 15) / 32 * 32 + 16;
    *rows = (kt_rows){kt_alloc(arena, count, stride * sizeof(float)), stride};
    /* What is read past the last sample is masked, but should still be a number. */
    for (size_t row = 0; rows->floats && row < count; row++) {
        memset(rows->floats + row * stride + sample_count, 0,
               (kt_padded(sample_count) - sample_count) * sizeof(float));
    }
    return rows->floats != NULL;
}

bool kt_metric_start_components(kt_arena *arena, kt_error_metric *metric) {
    const kt_track *track = metric->track;
    kt_rows ones;
    assert(metric->inverse_limits && metric->count);
    metric->deviations = kt_alloc(arena, track->width, sizeof *metric->deviations);
    if (!metric->deviations ||
        !kt_rows_allocate(arena, metric->count, track->width, &metric->original) ||
        !kt_rows_allocate(arena, metric->count, 2, &ones)) {
        return false;
    }
    uint32_t key = kt_track_find(track, metric->times[0]);
    KT_DISPATCH(kt_sample_rows)(track, metric->times, metric->count, false, &key, metric->original);
    kt_rows_fill(ones, (const float[]){1, 1}, 2, metric->count);
    metric->target = metric->original;
    metric->weight = ones.floats;
    metric->scale = ones.floats + ones.stride;
    return true;
}
