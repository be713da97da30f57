/* What a change of morph weights does to the few vertices where it shows most. */
#ifndef KT_REDUCE_WORLD_MORPHS_H
#define KT_REDUCE_WORLD_MORPHS_H

#include "measure/clip_pair.h"
#include "reduce/track/metric.h"

typedef struct kt_morph_terms {
    kt_morph_term *terms;
    size_t count;
} kt_morph_terms;

/* Makes the terms of each mesh, in the mesh's space. */
bool kt_morph_terms_build(kt_job *job, const kt_rig *rig, kt_morph_terms **terms);

/* How one weights track moves the world. */
typedef struct kt_morph_effect {
    kt_morph_terms terms;  /* as shares of the limit */
    float *inverse_limits; /* by weight: 1 over how far it may stray alone */
    uint32_t *carriers;    /* the moving nodes that move the morphed vertices; may repeat */
    size_t carrier_count;
} kt_morph_effect;

/* `limits` tells how far the points of each moving node may move. */
bool kt_morph_effect_build(kt_arena *arena, const kt_clip_pair *pair, uint32_t moving_node,
                           const kt_morph_terms *mesh_terms, const double *limits,
                           kt_morph_effect *effect);

#endif
