/* An open-addressed hash table with a bounded search. */
#include "gltf/set.h"

#include "base/hash.h"

enum { MOST_PROBES = 128 };

typedef struct kt_member {
    kt_set_key key;
    uint32_t hash;
    uint32_t number;
} kt_member;

static bool same_key(const kt_set_key *a, const kt_set_key *b) {
    return memcmp(a->tags, b->tags, sizeof a->tags) == 0 && a->size == b->size &&
           (a->bytes == b->bytes || !a->size || memcmp(a->bytes, b->bytes, a->size) == 0);
}

/* The slot of an equal member, or an empty one; NULL if the search gives up. */
static uint32_t *find(const kt_set *set, const kt_member *wanted) {
    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        uint32_t *slot = &set->slots[(wanted->hash + probe) & (set->slot_count - 1)];
        const kt_member *member = *slot ? &set->members[*slot - 1] : NULL;
        if (!member || (member->hash == wanted->hash && same_key(&member->key, &wanted->key))) {
            return slot;
        }
    }
    return NULL;
}

static bool grow(kt_set *set) {
    const size_t slot_count = set->slot_count ? 4 * set->slot_count : 256;
    uint32_t *slots = kt_alloc_zeroed(set->arena, slot_count, sizeof *slots);
    if (!slots) {
        return false;
    }
    kt_release(set->arena, set->slots);
    set->slots = slots;
    set->slot_count = slot_count;
    for (uint32_t i = 0; i < set->count; i++) {
        uint32_t *slot = find(set, &set->members[i]);
        if (slot) {
            *slot = i + 1;
        }
    }
    return true;
}

uint32_t kt_set_add(kt_set *set, const kt_set_key *key, uint32_t number) {
    const uint64_t hash = kt_hash(kt_hash(0, key->bytes, key->size), key->tags, sizeof key->tags);
    const kt_member member = {*key, (uint32_t)(hash >> 32), number};
    kt_member *members =
        kt_grow(set->arena, set->members, &set->capacity, (size_t)set->count + 1, sizeof member);
    set->members = members ? members : set->members;
    if (!members || (set->count >= set->slot_count / 2 && !grow(set))) {
        set->failed = true;
        return number;
    }
    uint32_t *slot = find(set, &member);
    if (slot && !*slot) {
        members[set->count++] = member;
        *slot = set->count;
    }
    return slot ? members[*slot - 1].number : number;
}
