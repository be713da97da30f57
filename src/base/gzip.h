/* gzip. */
#ifndef KT_BASE_GZIP_H
#define KT_BASE_GZIP_H

#include "base/buffer.h"

/* Appends the gzipped bytes. `level` is from 1, the fastest, to 9. */
void kt_gzip(kt_buffer *out, const void *data, size_t size, int level);

/* How many bytes a web server would send. Leaves nothing in the arena. */
size_t kt_gzip_size(kt_arena *arena, const void *data, size_t size);

#endif
