/* Pairing the nodes of two files that a tool may have renumbered, pruned or added to. */
#ifndef KT_API_MATCH_NODES_H
#define KT_API_MATCH_NODES_H

#include "api/match.h"
#include "api/scene.h"

/* Partners have the same name. Where names repeat or are missing, the place in the hierarchy, the
 * rest pose and then the order decide. The pairing lies in the job's arena. */
bool kt_match_nodes(kt_job *job, const kt_scene *first, const kt_scene *second,
                    kt_pairing *pairing);

#endif
