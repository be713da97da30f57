/* Clips to the stream of KEYTRIM_animation (docs/packed-format.md), and back. */
#ifndef KT_PACK_PACK_H
#define KT_PACK_PACK_H

#include "anim/track.h"
#include "base/buffer.h"
#include "base/job.h"
#include "pack/decoder/unpack.h"

/* By kt_unpack_form. */
#define KT_PACK_STORAGES                                                                           \
    KT_STORAGE_GRID, KT_STORAGE_FLOAT, KT_STORAGE_SNORM8, KT_STORAGE_UNORM8, KT_STORAGE_SNORM16,   \
        KT_STORAGE_UNORM16, KT_STORAGE_QUATERNION, KT_STORAGE_FLOAT, KT_STORAGE_FLOAT,             \
        KT_STORAGE_FLOAT, KT_STORAGE_FLOAT

/* All that a stream holds, and the nodes of the file in which it lies. */
typedef struct kt_pack_content {
    /* Exactly as that file's JSON has them: a track that holds its node's value is stored as a
     * reference to it. Every track's node is one of these, or KT_NO_NODE. */
    const kt_unpack_node *nodes;
    size_t node_count;
    kt_clip *clips;
    size_t clip_count;
} kt_pack_content;

/* Appends the stream to `out`. Every bit of each track's times and values survives, whatever they
 * are, with its node, path, interpolation and width. `clip_bytes`, if not NULL, gets each clip's
 * part of the stream. */
bool kt_pack_encode(kt_job *job, const kt_pack_content *content, kt_buffer *out,
                    uint64_t *clip_bytes);

/* Sets the clips of `content`, whose nodes are set, in the job's arena. They have empty names.
 * Tracks come back in the storage that they had, but KT_STORAGE_EXPONENTIAL and KT_STORAGE_OPAQUE
 * as floats, and may share arrays. Their numbers may be anything, as those of an accessor may. */
bool kt_pack_decode(kt_job *job, const void *stream, size_t size, kt_pack_content *content);

#endif
