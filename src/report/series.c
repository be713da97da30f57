/* Thinning and spelling rows of numbers. src/report/web/series.js reads them. */
#include "report/series.h"

#include <math.h>

#include "anim/times.h"
#include "base/number.h"

void kt_widen(const float *numbers, size_t count, float range[2]) {
    float least = range[0];
    float greatest = range[1];
    for (size_t i = 0; i < count; i++) {
        least = numbers[i] < least ? numbers[i] : least;
        greatest = numbers[i] > greatest ? numbers[i] : greatest;
    }
    range[0] = least;
    range[1] = greatest;
}

void kt_write_series(kt_writer *json, const char *key, const float *numbers, size_t count,
                     size_t digits) {
    assert(digits >= KT_COARSE && digits <= KT_TIME);
    float range[2] = {INFINITY, -INFINITY};
    bool finite = true;
    for (size_t i = 0; i < count; i++) {
        if (isfinite(numbers[i])) {
            kt_widen(numbers + i, 1, range);
        } else {
            finite = false;
        }
    }
    if (range[0] > range[1]) {
        range[0] = range[1] = 0;
    }
    kt_write_key(json, key);
    kt_buffer_format(json->out, "[%zu,%s,%s,\"", count, kt_float_text(range[0]).text,
                     kt_float_text(range[1]).text);
    const uint32_t top = (1U << (6 * digits)) - 1;
    const double scale = range[0] < range[1] ? (top - 1) / ((double)range[1] - range[0]) : 0;
    const size_t spelt = scale > 0 || !finite ? count : 0;
    char *text = kt_buffer_extend(json->out, spelt * digits);
    uint32_t previous = 0;
    for (size_t i = 0; i < spelt; i++) {
        const uint32_t step =
            isfinite(numbers[i]) ? (uint32_t)(((double)numbers[i] - range[0]) * scale + 0.5) : top;
        const uint32_t change = (step - previous) & top;
        const uint32_t zigzag = change <= top / 2 ? 2 * change : 2 * (top - change) + 1;
        for (size_t digit = 0; digit < digits; digit++) {
            const uint32_t code = '(' + (zigzag >> (6 * (digits - 1 - digit)) & 63);
            text[digit * count + i] = (char)(code + (code >= '\\')); /* which JSON would escape */
        }
        previous = step;
    }
    kt_buffer_text(json->out, "\"]");
}

float *kt_thin(kt_arena *arena, kt_thinning thinning, const float *row) {
    float *edges = kt_alloc(arena, thinning.count, 2 * sizeof *edges);
    for (size_t i = 0; i < thinning.count; i++) {
        const float *stretch = row + thinning.starts[i];
        float range[2] = {*stretch, *stretch};
        kt_widen(stretch, thinning.starts[i + 1] - thinning.starts[i], range);
        edges[i] = range[0];
        edges[thinning.count + i] = range[1];
    }
    return edges;
}

void kt_write_peaks(kt_writer *json, const char *key, kt_thinning thinning, const float *row,
                    size_t digits) {
    const float *edges = kt_thin(json->out->arena, thinning, row);
    kt_write_series(json, key, edges + thinning.count, thinning.count, digits);
}

kt_thinning kt_write_times(kt_writer *json, const float *times, size_t count, size_t most,
                           double focus) {
    most = most > KT_LEAST_SAMPLES ? most : KT_LEAST_SAMPLES;
    /* If not all fit, a third of the room goes to those around the focus. The last stays too. */
    const size_t spared = count > most ? most / 3 : count;
    const size_t step = (count - spared) / (most - most / 3) + 1;
    const size_t middle = kt_sample_times_find((kt_sample_times){times, count}, (float)focus);
    const size_t first = kt_smaller(middle - kt_smaller(middle, spared / 2), count - spared);
    kt_thinning thinning = {
        0, kt_alloc(json->out->arena, kt_smaller(count, most) + 4, sizeof(size_t))};
    for (size_t at = 0; at < count;) {
        thinning.starts[thinning.count++] = at;
        const bool alone = (at >= first && at < first + spared) || at == count - 1;
        at = alone ? at + 1 : kt_smaller(at + step, at < first ? first : count - 1);
    }
    thinning.starts[thinning.count] = count;
    if (spared < count) {
        const float whole[] = {times[first], times[first + spared - 1]};
        kt_write_series(json, "whole", whole, 2, KT_COARSE);
    }
    kt_write_series(json, "times", kt_thin(json->out->arena, thinning, times), thinning.count,
                    KT_TIME);
    return thinning;
}
