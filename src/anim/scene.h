/* A rig with its clips, as a file or a caller's arrays gave them. */
#ifndef KT_ANIM_SCENE_H
#define KT_ANIM_SCENE_H

#include "anim/rig.h"

typedef struct kt_scene {
    kt_rig rig;
    kt_clip *clips;
    size_t clip_count;
    bool meshless; /* the clips move no vertex; set by kt_apply_rig_rules */
} kt_scene;

/* Whether a track has keys for a node's translation, rotation or scale. */
static inline bool kt_track_places(const kt_track *track) {
    return track->node != KT_NO_NODE && track->count && track->path <= KT_PATH_SCALE;
}

/* A node's value, `path` being no property, in a clip that has no track for it. */
static inline const float *kt_node_value(const kt_node *node, kt_path path) {
    const float *const values[] = {node->translation, node->rotation, node->scale, node->weights};
    return values[path];
}

static inline uint32_t kt_node_width(const kt_node *node, kt_path path) {
    const uint32_t widths[] = {3, 4, 3, node->weight_count};
    return widths[path];
}

bool kt_same_node_value(const kt_node *a, const kt_node *b, kt_path path);

/* A linear track of plain floats. */
static inline kt_track kt_float_track(uint32_t node, kt_path path, uint32_t width, uint32_t count,
                                      const float *times, const float *values) {
    return (kt_track){.node = node,
                      .path = path,
                      .width = width,
                      .count = count,
                      .times = times,
                      .values = values,
                      .key_size = width * (uint32_t)sizeof(float),
                      .stored = values};
}

/* Copies clips and their tracks, but not the keys, into the job's arena. */
kt_clip *kt_clips_copy(kt_job *job, const kt_clip *clips, size_t count);

/* Whether any track has a node. */
bool kt_scene_has_node_tracks(const kt_scene *scene);

/* For each node, whether any track with keys targets it. In the job's arena. */
bool *kt_scene_animated_nodes(kt_job *job, const kt_scene *scene);

/* Whether a track's keys differ from each other by more than an exporter's noise. */
bool kt_track_varies(const kt_track *track);

#endif
