/* What trimming and comparing glTF files share. */
#ifndef KT_API_GLTF_H
#define KT_API_GLTF_H

#include "api/format.h"
#include "gltf/gltf.h"

/* A file in the job's arena. The scene has tracks of its own, so the rules leave `content` alone.
 */
typedef struct kt_gltf_scene {
    kt_gltf_content content;
    kt_scene scene;
} kt_gltf_scene;

/* If it is one of `several`, all its meshes are read, and messages say which file it is. */
bool kt_read_scene(kt_job *job, const keytrim_options *options, keytrim_source role, bool several,
                   const void *data, size_t size, kt_gltf_scene *file);

/* If the options have a rig, moves the file's scene onto it, and with it `twins`, which is NULL or
 * another version of its clips. Animated nodes that the rig lacks come along, with a warning. */
bool kt_borrow_rig(kt_job *job, const keytrim_options *options, kt_gltf_scene *file,
                   kt_clip *twins);

bool kt_compare_gltf(kt_job *job, kt_run *run);

#endif
