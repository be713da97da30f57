/* The forms in which a key's value can be stored. */
#ifndef KT_ANIM_STORAGE_H
#define KT_ANIM_STORAGE_H

#include <stddef.h>
#include <stdint.h>

typedef enum kt_storage {
    KT_STORAGE_FLOAT,
    KT_STORAGE_SNORM8,
    KT_STORAGE_UNORM8,
    KT_STORAGE_SNORM16,
    KT_STORAGE_UNORM16,
    /* The filtered forms of meshoptimizer, which carry their precision in each element. */
    KT_STORAGE_QUATERNION,  /* plays as four SNORM16 */
    KT_STORAGE_EXPONENTIAL, /* plays as FLOAT */
    KT_STORAGE_OPAQUE       /* anything else: keys can be copied, but not made */
} kt_storage;

/* Bytes in one component; 0 for KT_STORAGE_OPAQUE. */
size_t kt_storage_size(kt_storage storage);

/* The form that a player sees once filters are undone. */
kt_storage kt_storage_played(kt_storage storage);

/* Decodes `count` components, a multiple of four for quaternions, as a player does. `stored` need
 * not be aligned. */
void kt_storage_decode(kt_storage storage, const void *stored, size_t count, float *values);

#endif
