/* The rig that a clip's own curves describe, for when no prefab does. */
#ifndef KT_UNITY_OWN_RIG_H
#define KT_UNITY_OWN_RIG_H

#include "unity/find_rigs.h"
#include "unity/unity.h"

/* Makes a node for the root and for each path of `curves`, which are runtime curves with keys, in
 * the pose that they play at time 0. If some node on those paths has no position curve, its bone's
 * length is unknown, and the rig gets no nodes. False if memory ran out. */
bool kt_unity_own_rig(const kt_unity_curve *const *curves, size_t count, kt_arena *arena,
                      kt_bound_rig *rig);

#endif
