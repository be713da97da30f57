/* Finding the targets that some clip moves away from their rest value. */
#include "rules/tracks.h"

#include "reduce/track/analyze.h"
#include "reduce/track/finish.h"
#include "reduce/track/lossless.h"

/* Exporters' noise stays under this. More would take a second reduction more often; less would keep
 * tracks that only tremble. */
#define MOST_NOISE 1e-3

static bool leaves_rest(const kt_rig *rig, const kt_track *track, bool exactly) {
    const float *rest = kt_rest_value(rig, track);
    if (!track->count || !rest || track->frozen) {
        return track->count;
    }
    return exactly ? !kt_lossless_holds(track, rest)
                   : kt_analyze_distance(track, rest, MOST_NOISE) > MOST_NOISE;
}

static size_t target_of(const kt_track *track) {
    return (size_t)track->node * KT_PATH_PROPERTY + track->path;
}

bool kt_pin_used_targets(kt_arena *arena, const kt_scene *scene, const kt_clip *results) {
    bool *used = kt_alloc_zeroed(arena, scene->rig.node_count, KT_PATH_PROPERTY * sizeof *used);
    for (size_t c = 0; c < scene->clip_count; c++) {
        for (size_t t = 0; t < scene->clips[c].track_count; t++) {
            const kt_track *track = &(results ? results : scene->clips)[c].tracks[t];
            if (track->node != KT_NO_NODE && !used[target_of(track)]) {
                used[target_of(track)] = leaves_rest(&scene->rig, track, results);
            }
        }
    }
    bool dropped = false;
    for (size_t c = 0; c < scene->clip_count; c++) {
        for (size_t t = 0; t < scene->clips[c].track_count; t++) {
            kt_track *track = &scene->clips[c].tracks[t];
            if (track->node != KT_NO_NODE && track->count && used[target_of(track)] &&
                !track->pinned_count) {
                kt_track_keep(track);
                dropped |= results && !results[c].tracks[t].count;
            }
        }
    }
    return dropped;
}
