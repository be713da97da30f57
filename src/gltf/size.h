/* The size of a file's animation, apart from its meshes and images. */
#ifndef KT_GLTF_SIZE_H
#define KT_GLTF_SIZE_H

#include "gltf/plan.h"

/* The channels, samplers, accessors and views of the animation as minified JSON, then its data. */
typedef struct kt_animation_size {
    keytrim_weight weight;
    bool estimated; /* whether `weight.gzip_bytes` is, as at first unless the animation is small */
    kt_byte_list text;
    kt_byte_list data;
} kt_animation_size;

bool kt_animation_size_of_input(kt_job *job, const kt_gltf *file, kt_animation_size *animation);

/* Needs a closed splice, and leaves `file_bytes` to the caller. */
bool kt_animation_size_of_output(kt_job *job, const kt_gltf_plan *plan, const kt_splice *splice,
                                 kt_animation_size *animation);

/* Replaces the estimate by the true size. */
bool kt_animation_size_gzip(kt_job *job, kt_animation_size *animation);

#endif
