/* Copying clips, and asking which nodes they animate. */
#include "anim/scene.h"

#include <math.h>

bool kt_same_node_value(const kt_node *a, const kt_node *b, kt_path path) {
    const uint32_t width = kt_node_width(a, path);
    bool same = width == kt_node_width(b, path);
    for (uint32_t c = 0; same && c < width; c++) {
        same = kt_node_value(a, path)[c] == kt_node_value(b, path)[c];
    }
    return same;
}

kt_clip *kt_clips_copy(kt_job *job, const kt_clip *clips, size_t count) {
    kt_clip *copies = kt_copy(job->arena, clips, count, sizeof *clips);
    for (size_t c = 0; c < count; c++) {
        copies[c].tracks =
            kt_copy(job->arena, clips[c].tracks, clips[c].track_count, sizeof(kt_track));
    }
    return copies;
}

bool kt_scene_has_node_tracks(const kt_scene *scene) {
    for (size_t c = 0; c < scene->clip_count; c++) {
        for (size_t t = 0; t < scene->clips[c].track_count; t++) {
            if (scene->clips[c].tracks[t].node != KT_NO_NODE) {
                return true;
            }
        }
    }
    return false;
}

bool *kt_scene_animated_nodes(kt_job *job, const kt_scene *scene) {
    bool *animated = kt_alloc_zeroed(job->arena, scene->rig.node_count, sizeof *animated);
    for (size_t c = 0; c < scene->clip_count; c++) {
        for (size_t t = 0; t < scene->clips[c].track_count; t++) {
            const kt_track *track = &scene->clips[c].tracks[t];
            if (track->node != KT_NO_NODE && track->count) {
                animated[track->node] = true;
            }
        }
    }
    return animated;
}

bool kt_track_varies(const kt_track *track) {
    for (uint32_t key = 1; key < track->count; key++) {
        const float *first = kt_key_value(track, 0);
        const float *value = kt_key_value(track, key);
        for (uint32_t c = 0; c < track->width; c++) {
            if (fabsf(value[c] - first[c]) > 1e-5F * fmaxf(1, fabsf(first[c]))) {
                return true;
            }
        }
    }
    return false;
}
