/* Rows of numbers along time for the page: thinned to fit, and spelt in little room. */
#ifndef KT_REPORT_SERIES_H
#define KT_REPORT_SERIES_H

#include "report/json.h"

static inline size_t kt_smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* The bytes that are left until the output has `end`. */
static inline size_t kt_room_until(const kt_writer *json, size_t end) {
    return end > json->out->size ? end - json->out->size : 0;
}

/* Widens a range, its least and then its greatest, which NaN never does. */
void kt_widen(const float *numbers, size_t count, float range[2]);

/* Digits of 6 bits for each number of a series. */
enum { KT_COARSE = 1, KT_FINE = 2, KT_PLACE = 3, KT_TIME = 4 };

/* Writes [count, least, greatest, "digits"]. Each number is rounded to one of the steps between
 * those two, and one more step stands for all that is not finite. So that they deflate well, each
 * is spelt as its change from the last, zigzag-coded, and all first digits come first. */
void kt_write_series(kt_writer *json, const char *key, const float *numbers, size_t count,
                     size_t digits);

/* Samples in stretches, each of which the page gets as one: by its least or its greatest number, so
 * that no peak is lost. */
typedef struct kt_thinning {
    size_t count;
    size_t *starts; /* and the end of the last; they lie in the writer's arena */
} kt_thinning;

/* Fewer would misdraw a curve. */
enum { KT_LEAST_SAMPLES = 16 };

/* Thins ascending times to about `most`, but not those around `focus`. Writes each stretch's first
 * as "times", and if any went, the span that is as it was as "whole". */
kt_thinning kt_write_times(kt_writer *json, const float *times, size_t count, size_t most,
                           double focus);

/* A row's least number in each stretch, and then its greatest. */
float *kt_thin(kt_arena *arena, kt_thinning thinning, const float *row);

/* Writes only the greatest. */
void kt_write_peaks(kt_writer *json, const char *key, kt_thinning thinning, const float *row,
                    size_t digits);

#endif
