/* Numbers distinct things in the order in which they first come. */
#ifndef KT_GLTF_SET_H
#define KT_GLTF_SET_H

#include "base/job.h"

/* Two keys are equal if their tags and their bytes are. The set does not copy the bytes. */
typedef struct kt_key {
    uint32_t tags[4];
    const void *bytes;
    size_t size;
} kt_key;

typedef struct kt_set {
    kt_key *keys;
    uint32_t count;
    uint64_t *slots; /* half of a key's hash, then its number plus 1; or 0 */
    size_t mask;
} kt_set;

/* An empty set, to which keys can be added `capacity` times. */
bool kt_set_make(kt_job *job, size_t capacity, kt_set *set);

/* The number of `key`, which is the old `count` if it is new. Keys crafted to collide may be taken
 * for new: that loses some sharing, where a longer search would take quadratic time. */
uint32_t kt_set_add(kt_set *set, const kt_key *key);

#endif
