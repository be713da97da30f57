/* A track here is played by its curve. Its own keys only say where to look. */
#include "reduce/curves/rigged_clip.h"

#include "anim/math.h"
#include "reduce/curves/shape.h"

/* Between two keys the error of a linear track has one peak, and that of a Hermite curve several.
 * This many parts miss at most 5% of a cubic's peak, and commonly 0.2%. */
enum { MEASURED_PARTS = 16 };

/* Seconds before a step at which the pose that it ends is looked at. */
static const float before_step = 1e-4F;

static bool is_finite(const kt_segment *segment) {
    bool finite = true;
    for (uint32_t c = 0; c < KT_CURVE_WIDTH; c++) {
        const double weights[] = {segment->weights[0][c], segment->weights[1][c]};
        finite = finite && isfinite(segment->points[1][c] + segment->points[2][c]) &&
                 weights[0] >= 0 && weights[0] <= 1 && weights[1] >= 0 && weights[1] <= 1;
    }
    return finite;
}

bool kt_curve_can_pose(const kt_curve *curve) {
    const bool quaternion = curve->kind == KEYTRIM_CURVE_QUATERNION;
    const bool vector = curve->kind == KEYTRIM_CURVE_POSITION ||
                        curve->kind == KEYTRIM_CURVE_EULER || curve->kind == KEYTRIM_CURVE_SCALE;
    bool can = (quaternion || vector) && curve->width == 3U + quaternion &&
               kt_curve_is_playable(curve) && curve->pre_wrap == KEYTRIM_WRAP_CLAMP &&
               curve->post_wrap == KEYTRIM_WRAP_CLAMP;
    for (uint32_t i = 0; can && i < curve->count; i++) {
        const float *value = curve->values + (size_t)i * curve->width;
        can = isfinite((double)value[0] + value[1] + value[2] + (quaternion ? value[3] : 0)) &&
              (!quaternion || kt_quaternion_dot(value, value) > 0);
        if (can && i + 1 < curve->count) {
            kt_segment segment;
            kt_curve_segment(curve, i, &segment);
            can = is_finite(&segment);
        }
    }
    return can;
}

static kt_track make_track(kt_arena *arena, const kt_curve *curve, uint32_t node) {
    const kt_path path = kt_curve_path(curve);
    const uint32_t width = path == KT_PATH_ROTATION ? 4 : 3;
    float *times = kt_alloc(arena, curve->count, 2 * sizeof *times);
    uint32_t count = 0;
    for (uint32_t i = 0; i < curve->count; i++) {
        const float early = curve->times[i] - before_step;
        if (i && early > curve->times[i - 1] && early < curve->times[i] &&
            kt_segment_is_fixed(curve, i - 1)) {
            times[count++] = early;
        }
        times[count++] = curve->times[i];
    }
    float *values = kt_alloc(arena, count, width * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        kt_curve_play(curve, times + i, 1, values + i * width, 1);
    }
    kt_track track = kt_float_track(node, path, width, count, times, values);
    track.curve = curve;
    return track;
}

void kt_rigged_clip_start(kt_arena *arena, const char *name, const kt_curve_plan *plan,
                          const uint32_t *nodes, kt_rigged_clip *clip) {
    KT_LIST(kt_track) tracks = {0};
    clip->works = kt_alloc(arena, plan->curve_count, sizeof(kt_curve_work *));
    for (size_t i = 0; i < plan->curve_count; i++) {
        if (nodes[i] != KT_NO_NODE) {
            assert(nodes[i] < clip->scene.rig.node_count);
            clip->works[tracks.count] = &plan->curves[i];
            kt_push(arena, &tracks, make_track(arena, &plan->curves[i].before, nodes[i]));
        }
    }
    const kt_clip before = {.name = name, .tracks = tracks.items, .track_count = tracks.count};
    clip->scene.clips = kt_copy(arena, &before, 1, sizeof before);
    clip->scene.clip_count = 1;
}

void kt_rigged_clip_renew(kt_arena *arena, const kt_rigged_clip *clip, size_t track) {
    clip->after.tracks[track] =
        make_track(arena, &clip->works[track]->after.curve, clip->scene.clips->tracks[track].node);
}

void kt_rigged_clip_play_after(kt_arena *arena, kt_rigged_clip *clip) {
    clip->after = *clip->scene.clips;
    clip->after.tracks = kt_alloc(arena, clip->after.track_count, sizeof(kt_track));
    for (size_t t = 0; t < clip->after.track_count; t++) {
        kt_rigged_clip_renew(arena, clip, t);
    }
}

kt_measure_options kt_rigged_clip_options(const kt_rigged_clip *clip,
                                          const keytrim_options *options) {
    return (kt_measure_options){.tolerance = clip->tolerance,
                                .planted = options->planted,
                                .parts = MEASURED_PARTS,
                                .detail = true,
                                .slerp_only = true};
}
