/* Edits to JSON text. What no edit covers is copied byte for byte. */
#ifndef KT_GLTF_SPLICE_H
#define KT_GLTF_SPLICE_H

#include "base/json.h"
#include "base/list.h"
#include "gltf/byte_list.h"

/* Start with `{.text.arena = arena}`. */
typedef struct kt_splice {
    kt_buffer text; /* of all edits, one after another */
    KT_LIST(struct kt_edit) edits;
} kt_splice;

/* Replaces the original from `start` up to `end` by whatever is appended to the returned buffer
 * before the next edit. Edits come in any order. Of two that overlap, the second in the text is
 * lost. */
kt_buffer *kt_splice_replace(kt_splice *splice, const char *start, const char *end);

/* Makes a number of the original read `number`, unless it does. */
void kt_splice_number(kt_splice *splice, const kt_json *value, uint64_t number);

/* The same for a member of an object that has others. An absent one counts as 0. */
void kt_splice_member(kt_splice *splice, const kt_json *object, const char *name, uint64_t number);

/* Replaces the value of a member by what is appended to the returned buffer, or adds the member.
 * An empty object can take only one. */
kt_buffer *kt_splice_set(kt_splice *splice, const kt_json *object, const char *name);

/* Takes the members that are among `names`, which ends with NULL. Once for each object. */
void kt_splice_remove(kt_splice *splice, const kt_json *object, const char *const *names);

/* Ends the editing. */
void kt_splice_close(kt_splice *splice);

/* Adds `original` as a closed splice edits it. That is the whole text, or an array or object in it
 * that no edit replaces. */
void kt_splice_apply(const kt_splice *splice, kt_bytes original, kt_byte_list *out);

static inline kt_bytes kt_json_bytes(const kt_json *value) {
    return kt_bytes_at(value->text, value->length);
}

/* Goes through an array, deciding on each item in turn, and keeps its commas and its indentation
 * right. */
typedef struct kt_list {
    kt_splice *splice;
    const kt_json *holder; /* the object whose member it is, or is to be */
    const char *name;
    const kt_json *array; /* NULL if there is none yet */
    const kt_json *item;  /* the next to decide on, or NULL */
    const char *done;     /* the end of the last one */
    bool any;             /* some item stays so far */
} kt_list;

/* If `holder`, which has other members, lacks the array, the first item that is put makes it. No
 * other edit may then come until the list is closed. */
kt_list kt_list_open(kt_splice *splice, const kt_json *holder, const char *name);
void kt_list_keep(kt_list *list);
void kt_list_remove(kt_list *list);

/* Replaces the next item by what is appended to the returned buffer, or adds one after the last. */
kt_buffer *kt_list_put(kt_list *list);

/* Removes the items that are left. Returns whether the array had some, and now has none. */
bool kt_list_close(kt_list *list);

/* Appends `before`, then a whole number; a writer does this too often for printf. */
static inline void kt_buffer_number(kt_buffer *buffer, const char *before, uint64_t number) {
    size_t count = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10) {
        count++;
    }
    kt_buffer_text(buffer, before);
    for (char *digits = kt_buffer_extend(buffer, count); digits && count--; number /= 10) {
        digits[count] = (char)('0' + number % 10);
    }
}

#endif
