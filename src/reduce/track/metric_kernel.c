/* Measures a span at eight samples at once: by virtual vertices for a joint, else by component. */
#include "reduce/track/metric.h"

/* The squared error of a value that lies `distance` from the target. Lanes that go `together`
 * need not all be exact once one fails. */
KT_INLINE kt_lanes posed_error2(const kt_error_metric *metric, kt_path path, const kt_lanes *value,
                                kt_lanes distance, size_t s, size_t count, bool together) {
    const kt_mask valid = kt_first_lanes(count);
    const kt_soa_matrix change = kt_metric_change(metric, path, value, s);
    kt_soa_matrix delta = kt_rows_matrix(metric->delta, s);
    delta = kt_soa_add(&delta, 1, &change);
    kt_lanes whole2 = kt_metric_error2(metric, false, &delta, s, count);
    if (!kt_all_under(distance, kt_load(metric->own_radius + s), valid)) {
        whole2 = kt_max(whole2, kt_metric_error2(metric, true, &delta, s, count));
    }
    const kt_lanes scale = kt_load(metric->scale + s);
    const kt_lanes error2 = whole2 * scale * scale;

    /* Players mask and layer tracks, so each must also stay within the tolerance by itself. */
    const kt_mask failed = kt_above(error2, kt_splat(1)) & valid;
    if ((together && kt_any(failed)) ||
        kt_all_under(kt_metric_deviation(metric, path, value, s) * kt_load(metric->slope + s),
                     scale, valid & ~failed)) {
        return error2;
    }
    return kt_max(kt_max(kt_metric_error2(metric, false, &change, s, count),
                         kt_metric_error2(metric, true, &change, s, count)),
                  error2);
}

/* Half of all values stay so near the target that no point need be looked at. */
KT_INLINE kt_lanes value_error2(const kt_error_metric *metric, kt_path path, const kt_lanes *value,
                                size_t s, size_t count, float passing, bool together) {
    const kt_lanes distance = kt_sqrt(kt_metric_distance2(metric->target, path, value, s));
    const kt_lanes bound = kt_load(metric->left + s) + kt_load(metric->slope + s) * distance;
    if (kt_all_under(bound * bound, kt_splat(passing), kt_first_lanes(count))) {
        return bound * bound;
    }
    return posed_error2(metric, path, value, distance, s, count, together);
}

KT_INLINE kt_lanes joint_error2(const kt_error_metric *metric, kt_path path, const kt_span *span,
                                size_t s, size_t count, float passing) {
    const kt_lanes u = kt_span_share(span, kt_load(metric->times + s));
    kt_lanes value[4];
    if (path == KT_PATH_ROTATION) {
        kt_span_rotation(span, u, value);
    } else {
        for (size_t c = 0; c < 3; c++) {
            value[c] = kt_span_component(span, u, c);
        }
    }
    return value_error2(metric, path, value, s, count, passing, true);
}

void KT_KERNEL(kt_metric_key_errors)(const kt_error_metric *metric, const float *values,
                                     size_t first, float *errors2) {
    const kt_track *track = metric->track;
    kt_lanes value[4];
    kt_gather(values, (const uint32_t[]){0, 1, 2, 3, 4, 5, 6, 7}, track->width, 4, value);
    kt_store(errors2, value_error2(metric, track->path, value, first, KT_LANES, 1, false));
}

KT_INLINE kt_lanes morph_error2(const kt_error_metric *metric) {
    kt_lanes most = {0};
    kt_lanes shift[3] = {0};
    for (size_t t = 0; t < metric->term_count; t++) {
        const kt_morph_term *term = &metric->terms[t];
        KT_UNROLL
        for (int r = 0; r < 3; r++) {
            shift[r] += metric->deviations[term->target] * term->shift[r];
        }
        if (term->last) {
            most = kt_max(most, kt_dot3(shift, shift));
            shift[0] = shift[1] = shift[2] = kt_splat(0);
        }
    }
    return most * (metric->term_scale * metric->term_scale);
}

/* Quaternions are compared at unit length, and with the nearer sign. */
static void deviate_rotation(const kt_error_metric *metric, const kt_span *span, kt_lanes u,
                             size_t s) {
    kt_lanes is[4];
    kt_lanes was[4];
    kt_span_rotation(span, u, is);
    kt_rows_load(metric->original, s, 4, was);
    const kt_mask opposed = kt_above(kt_splat(0), kt_dot3(is, was) + is[3] * was[3]);
    const kt_lanes length = kt_sqrt(kt_dot3(is, is) + is[3] * is[3]);
    const kt_lanes old_length = kt_sqrt(kt_dot3(was, was) + was[3] * was[3]);
    for (size_t c = 0; c < 4; c++) {
        metric->deviations[c] = is[c] / kt_select(opposed, -length, length) - was[c] / old_length;
    }
}

KT_INLINE kt_lanes component_error2(const kt_error_metric *metric, const kt_span *span, size_t s,
                                    kt_mask valid) {
    const kt_lanes u = kt_span_share(span, kt_load(metric->times + s));
    const bool turns = metric->track->path == KT_PATH_ROTATION;
    if (turns) {
        deviate_rotation(metric, span, u, s);
    }
    kt_lanes most = {0};
    for (size_t c = 0; c < span->width; c++) {
        if (!turns) {
            metric->deviations[c] =
                kt_span_component(span, u, c) -
                kt_load(metric->original.floats + c * metric->original.stride + s);
        }
        most = kt_max(most, kt_abs(metric->deviations[c]) * metric->inverse_limits[c]);
    }
    const kt_lanes scale = kt_load(metric->scale + s);
    most *= scale;
    if (!metric->term_count || kt_any(kt_above(most, kt_splat(1)) & valid)) {
        return most * most;
    }
    return kt_max(morph_error2(metric) * scale * scale, most * most);
}

/* `path` is a constant at each call, and KT_PATH_PROPERTY stands for all judged by component. */
KT_INLINE kt_span_error measure(const kt_error_metric *metric, kt_path path, const kt_span *span,
                                size_t first, size_t end, float enough) {
    kt_span_error worst = {0, (uint32_t)first};
    kt_lanes most = {0};
    for (size_t s = first; s < end && worst.error2 <= enough; s += KT_LANES) {
        const kt_mask valid = kt_first_lanes(end - s);
        const kt_lanes any = path == KT_PATH_PROPERTY ? component_error2(metric, span, s, valid)
                                                      : joint_error2(metric, path, span, s, end - s,
                                                                     enough < 1 ? enough : 1);
        /* NaN becomes a large error. */
        const kt_lanes error2 = kt_select(valid, kt_min(any, kt_splat(1e30F)), kt_splat(0));
        most = kt_max(error2, most);
        if (kt_any(kt_above(error2, kt_splat(worst.error2 > 1 ? worst.error2 : 1)))) {
            const size_t lane = kt_top_lane(error2);
            worst = (kt_span_error){error2[lane], (uint32_t)(s + lane)};
        }
    }
    worst.error2 = kt_top(most);
    return worst;
}

kt_span_error KT_KERNEL(kt_metric_span_error)(const kt_error_metric *metric, const kt_span *span,
                                              size_t first, size_t end, float enough) {
    if (metric->inverse_limits) {
        return measure(metric, KT_PATH_PROPERTY, span, first, end, enough);
    }
    switch (metric->track->path) {
    case KT_PATH_ROTATION:
        return measure(metric, KT_PATH_ROTATION, span, first, end, enough);
    case KT_PATH_TRANSLATION:
        return measure(metric, KT_PATH_TRANSLATION, span, first, end, enough);
    default:
        return measure(metric, KT_PATH_SCALE, span, first, end, enough);
    }
}

void KT_KERNEL(kt_metric_morphs)(const kt_error_metric *metric, kt_rows played, float *shares) {
    for (size_t s = 0; s < metric->count; s += KT_LANES) {
        for (size_t c = 0; c < metric->track->width; c++) {
            metric->deviations[c] =
                kt_load(played.floats + c * played.stride + s) -
                kt_load(metric->original.floats + c * metric->original.stride + s);
        }
        kt_store(shares + s, kt_sqrt(morph_error2(metric)));
    }
}
