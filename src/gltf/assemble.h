/* Putting a file and its external buffers together. */
#ifndef KT_GLTF_ASSEMBLE_H
#define KT_GLTF_ASSEMBLE_H

#include "gltf/plan.h"

typedef struct kt_assembly {
    kt_bytes file;
    kt_bytes *buffers; /* per buffer of the input: its data, if it has any */
    keytrim_buffer *externals;
    size_t external_count;
    uint64_t size;      /* of the file and the external buffers */
    int64_t uri_growth; /* how much of that comes from their lying somewhere else */
} kt_assembly;

/* Writes the buffers of the plan's layout, and the JSON with the edits of `splice` and with URIs
 * that resolve from the output's place. The file and the externals lie in the arena of `job`. */
bool kt_assemble(kt_job *job, const kt_plan *plan, kt_splice *splice, kt_assembly *assembly);

#endif
