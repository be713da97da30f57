/* The size of a file's animation, apart from its meshes and images. */
#ifndef KT_GLTF_SIZE_H
#define KT_GLTF_SIZE_H

#include "gltf/plan.h"

/* The channels, samplers, accessors and views of the animation as minified JSON, then its data. */
typedef struct kt_animation_size {
    keytrim_weight weight;
    kt_byte_list text;
    kt_byte_list data;
    uint64_t *clip_bytes; /* each animation's part of `weight.bytes` */
} kt_animation_size;

bool kt_animation_size_of_input(kt_job *job, const kt_gltf *file, kt_animation_size *animation);

/* Needs a closed splice, and leaves the whole file's figures to the caller. */
bool kt_animation_size_of_output(kt_job *job, const kt_gltf_plan *plan, const kt_splice *splice,
                                 kt_animation_size *animation);

/* Sets `weight.gzip_bytes`, unless it is set. */
bool kt_animation_size_gzip(kt_job *job, kt_animation_size *animation);

/* The same figure from a few samples, in no time. It can be off by half; 0 if memory runs out. */
uint64_t kt_animation_size_guess_gzip(kt_arena *arena, const kt_animation_size *animation);

static inline uint64_t at_most(uint64_t value, uint64_t limit) {
    return value < limit ? value : limit;
}

/* ---- Their steps in size_parts.c, which need the text and the data */

/* Fills `bytes`, which has one for each animation. `plan` is NULL for the input. */
bool kt_animation_size_by_clip(kt_job *job, const kt_gltf *file, const kt_gltf_plan *plan,
                               const kt_animation_size *animation, uint64_t *bytes);

/* Sets the weight's `mesh_bytes` and `texture_bytes`, for the input. */
void kt_weigh_other_parts(const kt_gltf *file, kt_animation_size *animation);

#endif
