/* Unity's editor gives each component of a transform as a curve of its own. Posing needs whole
 * values, so those are made from the components, which then follow them as the editor's copies. */
#ifndef KT_API_CURVE_COMPONENTS_H
#define KT_API_CURVE_COMPONENTS_H

#include "rules/curves.h"

/* Puts a curve before the clip's own for each position, rotation or scale of a node that has all
 * its components once. `*nodes`, by curve, is renewed to match. */
bool kt_join_components(kt_job *job, uint32_t node_count, kt_curve_clip *clip, uint32_t **nodes);

#endif
