/* Trimming and comparing glTF files. */
#ifndef KT_API_GLTF_H
#define KT_API_GLTF_H

#include "anim/scene.h"
#include "api/call.h"
#include "gltf/gltf.h"

/* The job's arena is the result's, and the options are complete and valid. */
bool kt_trim_gltf(kt_job *job, const void *data, size_t size, const keytrim_options *options,
                  keytrim_result *result);

bool kt_compare_gltf(kt_job *job, const void *data, size_t size, const void *other,
                     size_t other_size, const keytrim_options *options, keytrim_result *result);

/* ---- Reading the glTF files of one call as scenes, in the job's arena */

/* The scene has tracks of its own, so the rules leave `content` as it was read. Only the bytes, the
 * role and `all_meshes` of `source` count; the callback is that of the options. */
bool kt_read_scene(kt_job *job, const keytrim_options *options, kt_gltf_source source,
                   kt_gltf_content *content, kt_scene *scene);

/* Reads one of several files, with all its meshes. Errors and warnings say which file it is. */
bool kt_read_whole_scene(kt_job *job, const keytrim_options *options, keytrim_source role,
                         const void *data, size_t size, kt_gltf_content *content, kt_scene *scene);

/* What the size after gzip is worth, in a call that takes long anyway or not. */
kt_gzip_effort kt_gzip_effort_of(const keytrim_options *options, const kt_scene *scene, bool slow);

/* If the options have a rig, moves the scene of `own` onto it, and with it `twins`, which is NULL
 * or another version of the scene's clips. Animated nodes that the rig lacks come along, with a
 * warning. */
bool kt_borrow_rig(kt_job *job, const keytrim_options *options, const kt_gltf_content *own,
                   kt_scene *scene, kt_clip *twins);

#endif
