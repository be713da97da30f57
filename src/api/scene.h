/* Scenes of tracks, from glTF files or from arrays: reading them, and the steps of a trim that the
 * two have in common. */
#ifndef KT_API_SCENE_H
#define KT_API_SCENE_H

#include "api/format.h"
#include "gltf/gltf.h"
#include "reduce/reduce.h"

/* ---- glTF files */

/* A file in the job's arena. The scene has tracks of its own, so the rules leave `content`
 * alone. */
typedef struct kt_gltf_scene {
    kt_gltf_content content;
    kt_scene scene;
} kt_gltf_scene;

/* If it is one of `several`, all its meshes are read, and messages say which file it is. */
kt_gltf_scene *kt_read_scene(kt_job *job, const keytrim_options *options, keytrim_source role,
                             bool several, const void *data, size_t size);

/* If the options have a rig, moves the file's scene onto it, and with it `twins`, which is NULL or
 * another version of its clips. Animated nodes that the rig lacks come along, with a warning. */
void kt_borrow_rig(kt_job *job, const keytrim_options *options, kt_gltf_scene *file,
                   kt_clip *twins);

void kt_compare_gltf(kt_job *job, kt_run *run);

/* A rig from the caller's arrays, copied into the job's arena. Refuses a bad one. */
kt_rig kt_read_array_rig(kt_job *job, const keytrim_rig *given);

/* ---- Reducing */

/* A scene as one attempt reduces it. */
typedef struct kt_reduction {
    kt_scene scene;              /* a copy, with the attempt's tolerances */
    double tolerance;            /* the general one, in metres */
    bool moves;                  /* something may move in the world */
    bool lossy;                  /* that, or a track has a curve tolerance */
    kt_reduce_settings settings; /* what the options ask for, without costs or storage */
    kt_clip_versions version;
} kt_reduction;

/* Prepares all in the job's arena but the version's content. */
void kt_reduction_start(kt_job *job, kt_rules *rules, const kt_scene *scene, bool lossless,
                        kt_reduction *reduction);

/* Fills in the outcome of a trim, but for its weights and `summary.changed`, which is set. */
void kt_reduction_describe(kt_job *job, const keytrim_options *options, kt_reduction *reduction,
                           kt_outcome *outcome);

#endif
