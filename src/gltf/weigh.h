/* What a file's animation weighs, apart from its meshes and images. */
#ifndef KT_GLTF_WEIGH_H
#define KT_GLTF_WEIGH_H

#include "gltf/plan.h"

/* The channels, samplers, accessors and views of the animation as minified JSON, then its data. */
typedef struct kt_cargo {
    keytrim_weight weight;
    bool estimated; /* whether `weight.gzip_bytes` is, as at first unless the cargo is small */
    kt_pieces text;
    kt_pieces data;
} kt_cargo;

bool kt_cargo_of_input(kt_job *job, const kt_gltf *file, kt_cargo *cargo);

/* Needs a closed splice, and leaves `file_bytes` to the caller. */
bool kt_cargo_of_output(kt_job *job, const kt_plan *plan, const kt_splice *splice, kt_cargo *cargo);

/* Replaces the estimate by the true size. */
bool kt_cargo_gzip(kt_job *job, kt_cargo *cargo);

#endif
