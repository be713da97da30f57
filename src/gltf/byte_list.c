#include "gltf/byte_list.h"

#include <string.h>

static bool reserve(kt_byte_list *pieces, size_t count) {
    kt_bytes *items = kt_grow(pieces->arena, pieces->items, &pieces->capacity,
                              pieces->count + count, sizeof *items);
    pieces->items = items ? items : pieces->items;
    pieces->failed |= !items;
    return items;
}

void kt_byte_list_add(kt_byte_list *pieces, const void *data, size_t size) {
    if (!size) {
        return;
    }
    pieces->size += size;
    const size_t last = pieces->count - 1;
    if (pieces->count && pieces->items[last].data + pieces->items[last].size == data) {
        pieces->items[last].size += size;
    } else if (pieces->count < pieces->capacity || reserve(pieces, 1)) {
        pieces->items[pieces->count++] = (kt_bytes){data, size};
    }
}

void kt_byte_list_add_text(kt_byte_list *pieces, const char *text) {
    kt_byte_list_add(pieces, text, strlen(text));
}

void kt_byte_list_add_all(kt_byte_list *pieces, const kt_byte_list *more) {
    pieces->size += more->size;
    pieces->failed |= more->failed;
    if (more->count && reserve(pieces, more->count)) {
        memcpy(pieces->items + pieces->count, more->items, more->count * sizeof *more->items);
        pieces->count += more->count;
    }
}

void kt_byte_list_add_zeros(kt_byte_list *pieces, uint64_t count) {
    static const uint8_t zeros[256];
    for (size_t part = 0; count; count -= part) {
        part = count < sizeof zeros ? (size_t)count : sizeof zeros;
        kt_byte_list_add(pieces, zeros, part);
    }
}

void kt_byte_list_copy(const kt_byte_list *pieces, uint64_t from, size_t size, uint8_t *out) {
    for (const kt_bytes *piece = pieces->items; size; piece++) {
        if (from >= piece->size) {
            from -= piece->size;
            continue;
        }
        const size_t rest = piece->size - (size_t)from;
        const size_t part = rest < size ? rest : size;
        memcpy(out, piece->data + from, part);
        out += part;
        size -= part;
        from = 0;
    }
}

bool kt_byte_list_join(const kt_job *job, const kt_byte_list *pieces, uint8_t *out) {
    if (pieces->failed) {
        return kt_fail_memory(job->error);
    }
    kt_byte_list_copy(pieces, 0, (size_t)pieces->size, out);
    return true;
}
