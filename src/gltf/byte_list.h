/* Bytes that lie in many places and count as one array, so that they are copied once or never. */
#ifndef KT_GLTF_BYTE_LIST_H
#define KT_GLTF_BYTE_LIST_H

#include "base/job.h"

typedef struct kt_bytes {
    const uint8_t *data;
    size_t size;
} kt_bytes;

static inline kt_bytes kt_bytes_at(const void *data, uint64_t size) {
    return (kt_bytes){data, (size_t)size};
}

/* Start with `{.arena = arena}`. */
typedef struct kt_byte_list {
    kt_arena *arena;
    kt_bytes *items; /* none is empty */
    size_t count;
    size_t capacity;
    uint64_t size; /* of them all */
} kt_byte_list;

/* The bytes are not copied. Those that follow the last range in memory join it. */
void kt_byte_list_add(kt_byte_list *list, kt_bytes bytes);
void kt_byte_list_add_all(kt_byte_list *list, const kt_byte_list *more);

/* Copies `size` bytes, starting at `from`. */
void kt_byte_list_copy(const kt_byte_list *list, uint64_t from, size_t size, uint8_t *out);

/* All the bytes as one array in the job's arena. */
uint8_t *kt_byte_list_join(const kt_job *job, const kt_byte_list *list);

#endif
