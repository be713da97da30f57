/* Gives equal things one number. */
#ifndef KT_GLTF_SET_H
#define KT_GLTF_SET_H

#include "base/arena.h"

/* Two keys are equal if their tags and their bytes are. The set does not copy the bytes. */
typedef struct kt_set_key {
    uint32_t tags[4];
    const void *bytes;
    size_t size;
} kt_set_key;

/* Start with `kt_set set = {.arena = arena}`. A failure to grow is remembered in `failed`. */
typedef struct kt_set {
    kt_arena *arena;
    struct kt_member *members;
    size_t capacity;
    uint32_t count;
    uint32_t *slots; /* the index of a member plus 1, or 0 */
    size_t slot_count;
    bool failed;
} kt_set;

/* The number that `key` was first added with. Keys crafted to collide may be taken for new: that
 * loses some sharing, where a longer search would take quadratic time. */
uint32_t kt_set_add(kt_set *set, const kt_set_key *key, uint32_t number);

#endif
