/* A rig and a clip from the caller's arrays, copied into the job's arena. */
#ifndef KT_API_ARRAY_SCENE_H
#define KT_API_ARRAY_SCENE_H

#include "anim/scene.h"

bool kt_read_array_rig(kt_job *job, const keytrim_rig *given, kt_rig *rig);

/* With no `rig`, the tracks have no nodes. */
bool kt_read_array_tracks(kt_job *job, const kt_rig *rig, const keytrim_track *given, size_t count,
                          kt_clip *clip);

#endif
