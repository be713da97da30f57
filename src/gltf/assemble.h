/* Putting a file and its external buffers together. */
#ifndef KT_GLTF_ASSEMBLE_H
#define KT_GLTF_ASSEMBLE_H

#include "gltf/plan.h"

typedef struct kt_assembly {
    kt_bytes file;
    keytrim_buffer *externals;
    size_t external_count;
    uint64_t size;      /* of the file and the external buffers */
    int64_t uri_growth; /* how much of that comes from their lying somewhere else */
} kt_assembly;

/* The two steps, which leave the file and the externals in the arena of `job`. The first writes the
 * buffers that have a URI, makes all URIs resolve from the output's place, and closes the splice.
 * The second changes neither that nor the plan. */
bool kt_assemble_buffers(kt_job *job, const kt_gltf_plan *plan, kt_splice *splice,
                         kt_assembly *assembly);
bool kt_assemble_file(kt_job *job, const kt_gltf_plan *plan, const kt_splice *splice,
                      kt_assembly *assembly);

#endif
