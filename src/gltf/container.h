/* What lies around the JSON: the chunks of a GLB file, or the byte order mark of a text file. */
#ifndef KT_GLTF_CONTAINER_H
#define KT_GLTF_CONTAINER_H

#include "base/job.h"

/* Of a file, of a buffer, and of any offset or count in JSON. GLB can say no more. */
#define KT_GLTF_MAX_BYTES UINT32_MAX

typedef struct kt_bytes {
    const uint8_t *data;
    size_t size;
} kt_bytes;

typedef struct kt_container {
    kt_bytes whole;
    bool glb;
    kt_bytes json;    /* in a GLB, without its padding */
    kt_bytes between; /* unknown chunks before BIN */
    kt_bytes binary;  /* NULL if there is no BIN chunk */
    kt_bytes after;   /* unknown chunks after BIN, or padding after the text */
    kt_bytes surplus; /* past the length that a GLB gives for itself */
} kt_container;

bool kt_container_split(kt_job *job, kt_bytes file, kt_container *container);

/* A new file, whose JSON and BIN data are for the caller to fill in. */
typedef struct kt_container_room {
    kt_bytes whole;
    uint8_t *json;
    uint8_t *binary;
} kt_container_room;

/* Makes a file like `container`, with room for `json_size` and `binary_size` bytes. */
bool kt_container_frame(kt_job *job, const kt_container *container, uint64_t json_size,
                        uint64_t binary_size, kt_container_room *frame);

#endif
