/* The page's data for one clip: its errors, channels and poses, thinned to fit a budget.
 * src/report/web/data.js describes the fields. */
#ifndef KT_REPORT_PAGE_CLIP_H
#define KT_REPORT_PAGE_CLIP_H

#include "anim/sample.h"
#include "report/series.h"

/* Writes a JSON object of about `budget` bytes at most, and leaves scratch in the buffer's arena.
 * The outcome has its details. */
void kt_page_clip_write(kt_buffer *out, const kt_outcome *outcome, size_t clip, size_t budget);

/* As many as the page lists; the slides are those of a walker's feet. */
enum { KT_WORST_NODES = 10, KT_WORST_SLIDES = 3 };

/* One clip, while it is being written. */
typedef struct kt_page_clip {
    kt_writer *json;
    kt_arena *scratch;
    const kt_clip_detail *detail;
    kt_channels channels; /* the detail's, but their span reaches to `focus` */
    double focus; /* the worst moment, around which detail is kept when not all of it fits */
    float moments[KT_WORST_NODES + KT_WORST_SLIDES]; /* the worst of each node that is listed */
    size_t moment_count;
} kt_page_clip;

/* Each writes fields of the open object, in about `budget` bytes. */
void kt_page_clip_poses(const kt_page_clip *page, size_t budget);
void kt_page_clip_tracks(const kt_page_clip *page, size_t budget);

/* One channel, played on both sides at the keys of either and at some times between. */
typedef struct kt_samples {
    size_t count;      /* 0 if it cannot be played */
    uint32_t width;    /* of the values: 3 for a quaternion */
    const char *order; /* for a quaternion, the axes in the order of turning; else NULL */
    float *times;
    float *keys;        /* 1 for a key before, plus 2 for a key after */
    float *differences; /* the largest in a component, or for a quaternion the angle between */
    kt_rows values[2];  /* by side */
} kt_samples;

kt_samples kt_sample_channel(kt_arena *arena, const kt_channel_pair *channel);

static inline float *kt_samples_row(const kt_samples *samples, size_t side, uint32_t component) {
    return samples->values[side].floats + component * samples->values[side].stride;
}

#endif
