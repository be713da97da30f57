/* The buffers of the output: those of the input with ranges cut out, and with bytes appended. */
#ifndef KT_GLTF_LAYOUT_H
#define KT_GLTF_LAYOUT_H

#include "gltf/byte_list.h"
#include "gltf/document.h"

typedef struct kt_ranges {
    struct kt_range *items;
    size_t count;
    size_t capacity;
} kt_ranges;

typedef struct kt_new_buffer {
    uint64_t kept;   /* bytes left after cutting */
    uint64_t length; /* with what was appended */
    bool edited;
    kt_byte_list appended; /* what follows the kept bytes, up to the last that was filled */
} kt_new_buffer;

/* A failure to grow is remembered in `failed`. */
typedef struct kt_layout {
    kt_arena *arena;
    const kt_gltf *file;
    kt_new_buffer *buffers; /* one more than the file has, for a new fallback */
    kt_ranges dead;
    kt_ranges live;
    kt_ranges cuts;
    bool failed;
} kt_layout;

/* A layout in which nothing has changed yet. */
bool kt_layout_make(kt_job *job, const kt_gltf *file, kt_layout *layout);

/* Bytes of a buffer go if some call says that they are dead, and none that they are live. */
void kt_layout_dead(kt_layout *layout, uint32_t buffer, uint64_t start, uint64_t end);
void kt_layout_live(kt_layout *layout, uint32_t buffer, uint64_t start, uint64_t end);

/* Makes the cuts, once. What stays moves by multiples of `granule`, or not at all if that is 0. */
void kt_layout_cut(kt_layout *layout, uint32_t granule);

/* Where a byte of the input lies after the cuts; if it is gone, where the next one does. */
uint64_t kt_layout_moved(const kt_layout *layout, uint32_t buffer, uint64_t offset);

/* Makes room for `size` bytes at the end of a buffer, at a multiple of 4, which it returns. */
uint64_t kt_layout_extend(kt_layout *layout, uint32_t buffer, uint64_t size);

/* Makes such room, and fills it. The bytes are not copied yet. Gaps become zeros. */
kt_extent kt_layout_append(kt_layout *layout, uint32_t buffer, kt_bytes bytes);
kt_extent kt_layout_append_all(kt_layout *layout, uint32_t buffer, const kt_byte_list *list);

/* The size of a buffer in the output. One that lost everything keeps 4 zeros, to stay valid. */
uint64_t kt_layout_size(const kt_layout *layout, uint32_t buffer);

/* Adds that many bytes, for a buffer that has data. */
void kt_layout_write(const kt_layout *layout, uint32_t buffer, kt_byte_list *out);

#endif
