/* gzip by libdeflate. Its tables come from malloc: it takes an allocator only for a whole
 * process. */
#include "base/gzip.h"

#include <libdeflate.h>

enum { SERVER_LEVEL = 6 };

void kt_gzip(kt_buffer *out, const void *data, size_t size, int level) {
    const size_t room = libdeflate_gzip_compress_bound(NULL, size);
    kt_buffer_reserve(out, room);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
    if (!compressor) {
        kt_unwind(KEYTRIM_ERROR_MEMORY);
    }
    out->size += libdeflate_gzip_compress(compressor, data, size, out->data + out->size, room);
    out->data[out->size] = '\0';
    libdeflate_free_compressor(compressor);
}

size_t kt_gzip_size(kt_arena *arena, const void *data, size_t size) {
    kt_buffer out = {.arena = arena};
    kt_gzip(&out, data, size, SERVER_LEVEL);
    kt_release(arena, out.data);
    return out.size;
}
