/* gzip by libdeflate. Its tables come from malloc: it takes an allocator only for a whole process.
 */
#include "base/gzip.h"

#include <libdeflate.h>

enum { SERVER_LEVEL = 6 };

bool kt_gzip(kt_buffer *out, const void *data, size_t size) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(SERVER_LEVEL);
    const size_t room = libdeflate_gzip_compress_bound(compressor, size);
    out->failed |= !compressor || !kt_buffer_reserve(out, room);
    if (!out->failed) {
        out->size += libdeflate_gzip_compress(compressor, data, size, out->data + out->size, room);
        out->data[out->size] = '\0';
    }
    libdeflate_free_compressor(compressor);
    return !out->failed;
}

size_t kt_gzip_size(kt_arena *arena, const void *data, size_t size) {
    kt_buffer out = {.arena = arena};
    kt_gzip(&out, data, size);
    kt_release(arena, out.data);
    return out.size;
}
