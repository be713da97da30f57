/* gzip, at the level that web servers use. */
#ifndef KT_BASE_GZIP_H
#define KT_BASE_GZIP_H

#include "base/buffer.h"

/* Appends the gzipped bytes. */
void kt_gzip(kt_buffer *out, const void *data, size_t size);

/* How many bytes that would append. Leaves nothing in the arena. */
size_t kt_gzip_size(kt_arena *arena, const void *data, size_t size);

#endif
