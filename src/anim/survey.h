/* How large the actors of a clip get, and how far they go. */
#ifndef KT_ANIM_SURVEY_H
#define KT_ANIM_SURVEY_H

#include "anim/cast.h"

/* Sets the scales and shells of every actor, and each cast's extent, from the first version. */
bool kt_survey(kt_job *job, kt_cast *casts, size_t cast_count);

#endif
