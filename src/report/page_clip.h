/* The page's data for one clip: its errors, tracks and poses, thinned to fit a budget.
 * src/report/web/data.js describes the fields. Failures are left in the buffer. */
#ifndef KT_REPORT_PAGE_CLIP_H
#define KT_REPORT_PAGE_CLIP_H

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

void kt_page_clip_errors(const kt_page_clip *page, size_t budget);
void kt_page_clip_poses(const kt_page_clip *page, size_t budget);
void kt_page_clip_tracks(const kt_page_clip *page, size_t budget);
void kt_page_clip_plot(const kt_page_clip *page, const kt_track_view *view, size_t budget);

/* Zeroed scratch memory. On failure returns NULL, and fails the buffer. */
void *kt_page_clip_alloc(const kt_page_clip *page, size_t count, size_t size);

/* Digits of 6 bits for each number of a series. */
enum { KT_COARSE = 1, KT_FINE = 2, KT_PLACE = 3, KT_TIME = 4 };

/* Writes [count, least, greatest, "digits"]: `count` numbers that lie `stride` apart, each rounded
 * to one of the steps between those two. What is not finite becomes the least. So that they deflate
 * well, each is spelt as its change from the last, zigzag-coded, and all first digits come first.
 */
void kt_page_clip_series(const kt_page_clip *page, const char *key, const float *numbers,
                         size_t count, size_t stride, size_t digits);

static inline size_t kt_smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* The bytes that are left until the output has `end`. */
static inline size_t kt_room_until(const kt_buffer *out, size_t end) {
    return end > out->size ? end - out->size : 0;
}

#endif
