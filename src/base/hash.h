/* A fast hash for tables. It is no proof against crafted collisions: compare the bytes too. */
#ifndef KT_BASE_HASH_H
#define KT_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t kt_hash_word(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 29);
}

/* Continues `hash`, which may start at 0, over some bytes. */
static inline uint64_t kt_hash(uint64_t hash, const void *data, size_t size) {
    const uint8_t *bytes = data;
    hash = kt_hash_word(hash, size);
    for (; size >= 8; size -= 8, bytes += 8) {
        uint64_t word = 0;
        memcpy(&word, bytes, 8);
        hash = kt_hash_word(hash, word);
    }
    for (; size; size--, bytes++) {
        hash = kt_hash_word(hash, *bytes);
    }
    return hash;
}

#endif
