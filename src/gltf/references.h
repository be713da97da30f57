/* Where JSON outside the animations and the storage tables refers to accessors, views and files. */
#ifndef KT_GLTF_REFERENCES_H
#define KT_GLTF_REFERENCES_H

#include "gltf/document.h"

typedef enum kt_referent { KT_TO_ACCESSOR, KT_TO_VIEW, KT_TO_FILE } kt_referent;

typedef struct kt_reference {
    const kt_json *json;
    kt_referent to;
    uint32_t index; /* of the accessor or view, which exists */
} kt_reference;

typedef struct kt_references {
    kt_reference *items;
    size_t count;
    size_t capacity;
    /* Extensions or extras may hold indices that are not listed, or listed on a guess. So nothing
     * may be renumbered. */
    bool incomplete;
    /* An unknown extension names a buffer, perhaps with an offset. So no bytes may move. */
    bool addresses_buffers;
} kt_references;

bool kt_find_references(kt_job *job, const kt_gltf *file, kt_references *references);

/* Fails, naming the cause, unless the animations flagged in `dropped`, which are at least one, can
 * go. */
bool kt_check_dropped_clips(kt_job *job, const kt_gltf_content *content, const bool *dropped);

static inline void kt_set_flag(bool *flags, uint32_t count, uint32_t index) {
    if (index < count) {
        flags[index] = true;
    }
}

/* Each of these sets the flags, one for each accessor or view of the file, of those in use by
 * something: the references, or the samplers. */
void kt_mark_referenced(const kt_references *references, kt_referent to, bool *flags);
void kt_mark_animation(const kt_gltf *file, bool *accessors);

#endif
