/* How large the actors of a clip get, and how far they go. */
#ifndef KT_ANIM_SURVEY_H
#define KT_ANIM_SURVEY_H

#include "anim/cast.h"

/* Sets the scales and shells of every actor, and each cast's extent, from the first version. */
bool kt_measure_scales(kt_job *job, kt_clip_pair *pairs, size_t pair_count);

#endif
