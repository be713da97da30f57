#include "gltf/set.h"

#include "base/hash.h"

enum { MOST_PROBES = 128 };

bool kt_set_make(kt_job *job, size_t capacity, kt_set *set) {
    size_t slot_count = 4;
    while (slot_count / 2 < capacity) {
        slot_count *= 2;
    }
    *set = (kt_set){.keys = kt_alloc(job->arena, capacity, sizeof *set->keys),
                    .slots = kt_alloc_zeroed(job->arena, slot_count, sizeof *set->slots),
                    .mask = slot_count - 1};
    return (set->keys && set->slots) || kt_fail_memory(job->error);
}

static bool same_key(const kt_key *a, const kt_key *b) {
    return memcmp(a->tags, b->tags, sizeof a->tags) == 0 && a->size == b->size &&
           (a->bytes == b->bytes || !a->size || memcmp(a->bytes, b->bytes, a->size) == 0);
}

uint32_t kt_set_add(kt_set *set, const kt_key *key) {
    const uint64_t hash = kt_hash(kt_hash(0, key->bytes, key->size), key->tags, sizeof key->tags);
    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        uint64_t *slot = &set->slots[(hash + probe) & set->mask];
        if (!*slot) {
            *slot = hash >> 32 << 32 | (set->count + 1);
            break;
        }
        const uint32_t number = (uint32_t)*slot - 1;
        if (*slot >> 32 == hash >> 32 && same_key(&set->keys[number], key)) {
            return number;
        }
    }
    set->keys[set->count] = *key;
    return set->count++;
}
