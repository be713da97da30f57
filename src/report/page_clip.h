/* The page's data for one clip: its errors, tracks and poses, thinned to fit a budget.
 * src/report/web/data.js describes the fields. Failures are left in the buffer. */
#ifndef KT_REPORT_PAGE_CLIP_H
#define KT_REPORT_PAGE_CLIP_H

#include "anim/sample.h"
#include "report/json.h"
#include "report/view.h"

/* Writes a JSON object of about `budget` bytes at most. The outcome has its details. */
void kt_page_clip_write(kt_buffer *out, const kt_outcome *outcome, size_t clip, size_t budget);

/* ---- Its parts. Each writes fields of an open object, in about `budget` bytes. */

/* As many as the page lists; the slides are those of a walker's feet. */
enum { KT_WORST_NODES = 10, KT_WORST_SLIDES = 3 };

/* The nearest to its limit comes first, and of those with no limit the largest. */
typedef struct kt_worst_nodes {
    kt_peak peaks[KT_WORST_NODES];
    double limits[KT_WORST_NODES];
    size_t count;
} kt_worst_nodes;

/* One clip, while it is being written. */
typedef struct kt_page_clip {
    kt_writer *json;
    kt_arena *scratch;
    const kt_outcome *outcome;
    const kt_clip_detail *detail;
    kt_clip_view views;
    double focus; /* the worst moment, around which detail is kept when not all of it fits */
    kt_worst_nodes worst;
    kt_worst_nodes slides;
} kt_page_clip;

void kt_page_clip_poses(const kt_page_clip *page, size_t budget);
void kt_page_clip_tracks(const kt_page_clip *page, size_t budget);
void kt_page_clip_plot(const kt_page_clip *page, const kt_track_view *view, size_t budget);

/* One track, played on both sides at the keys of either and at some times between. */
typedef struct kt_samples {
    size_t count;
    uint32_t width;     /* of the values: 3 for a quaternion */
    const char *order;  /* for a quaternion, the axes in the order of turning; else NULL */
    float *times;       /* this and `differences` are blocks of the page's scratch arena */
    float *keys;        /* 1 for a key before, plus 2 for a key after */
    float *differences; /* the largest in a component, or for a quaternion the angle between */
    kt_rows values[2];  /* by side; a side with no keys repeats the other */
} kt_samples;

/* False if the track cannot be played, or memory ran out. */
bool kt_page_clip_sample(const kt_page_clip *page, const kt_track_view *view, kt_samples *samples);

static inline float *kt_samples_row(const kt_samples *samples, size_t side, uint32_t component) {
    return samples->values[side].floats + component * samples->values[side].stride;
}

/* Zeroed scratch memory. On failure returns NULL, and fails the buffer. */
void *kt_page_clip_alloc(const kt_page_clip *page, size_t count, size_t size);

/* Digits of 6 bits for each number of a series. */
enum { KT_COARSE = 1, KT_FINE = 2, KT_PLACE = 3, KT_TIME = 4 };

/* Writes [count, least, greatest, "digits"]: `count` numbers, each rounded
 * to one of the steps between those two. What is not finite becomes the least. So that they deflate
 * well, each is spelt as its change from the last, zigzag-coded, and all first digits come first.
 */
void kt_page_clip_series(const kt_page_clip *page, const char *key, const float *numbers,
                         size_t count, size_t digits);

static inline size_t kt_smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* The bytes that are left until the output has `end`. */
static inline size_t kt_room_until(const kt_buffer *out, size_t end) {
    return end > out->size ? end - out->size : 0;
}

#endif
