/* Sampling a track at many times. */
#ifndef KT_ANIM_SAMPLE_H
#define KT_ANIM_SAMPLE_H

#include "anim/soa.h"
#include "anim/times.h"

/* Components by time: component c at time s is `floats[c * stride + s]`. */
typedef struct kt_rows {
    float *floats;
    size_t stride; /* at least kt_padded of the number of times */
} kt_rows;

/* Fills the rows for `count` ascending times, which are padded, and the rest of their last vector.
 * Rotations are of about unit length. `*key` is a key at or before the first time, or 0, and moves
 * along, so that calls for later times need no search. */
KT_DECLARE_KERNEL(void, kt_sample_rows, const kt_track *track, const float *times, size_t count,
                  bool nlerp, uint32_t *key, kt_rows rows);

/* The same in one call, by slerp. */
static inline void kt_sample_track(const kt_track *track, kt_sample_times samples, kt_rows rows) {
    uint32_t key = kt_track_find(track, samples.times[0]);
    KT_DISPATCH(kt_sample_rows)(track, samples.times, samples.count, false, &key, rows);
}

/* Fills `width` rows with one value. */
static inline void kt_rows_fill(kt_rows rows, const float *value, size_t width, size_t count) {
    for (size_t c = 0; c < width; c++) {
        for (size_t s = 0; s < count; s += KT_LANES) {
            kt_store(rows.floats + c * rows.stride + s, kt_splat(value[c]));
        }
    }
}

/* A local transform has ten rows: translation, rotation, scale. */
enum { KT_LOCAL_ROWS = 10 };

static inline kt_rows kt_local_part(kt_rows local, kt_path path) {
    const size_t first = path == KT_PATH_TRANSLATION ? 0 : path == KT_PATH_ROTATION ? 3 : 7;
    return (kt_rows){local.floats + first * local.stride, local.stride};
}

KT_INLINE void kt_rows_load(kt_rows rows, size_t s, size_t width, kt_lanes *lanes) {
    KT_UNROLL
    for (size_t c = 0; c < width; c++) {
        lanes[c] = kt_load(rows.floats + c * rows.stride + s);
    }
}

KT_INLINE void kt_rows_store(kt_rows rows, size_t s, size_t width, const kt_lanes *lanes) {
    KT_UNROLL
    for (size_t c = 0; c < width; c++) {
        kt_store(rows.floats + c * rows.stride + s, lanes[c]);
    }
}

KT_INLINE kt_soa_matrix kt_rows_matrix(kt_rows rows, size_t s) {
    kt_soa_matrix matrix;
    kt_rows_load(rows, s, 12, matrix.m);
    return matrix;
}

KT_INLINE kt_soa_matrix kt_local_matrix(kt_rows local, size_t s) {
    kt_lanes parts[KT_LOCAL_ROWS];
    kt_rows_load(local, s, KT_LOCAL_ROWS, parts);
    kt_soa_matrix matrix;
    kt_soa_axes(parts + 3, parts + 7, matrix.m);
    matrix.m[9] = parts[0];
    matrix.m[10] = parts[1];
    matrix.m[11] = parts[2];
    return matrix;
}

#endif
