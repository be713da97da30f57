/* Edits to JSON text. What no edit covers is copied byte for byte. */
#ifndef KT_GLTF_SPLICE_H
#define KT_GLTF_SPLICE_H

#include "base/json.h"
#include "gltf/byte_list.h"

/* Start with kt_splice_make. A failure to grow is remembered in `text.failed`. */
typedef struct kt_splice {
    kt_buffer text; /* of all edits, one after another */
    struct kt_edit *edits;
    size_t count;
    size_t capacity;
} kt_splice;

static inline kt_splice kt_splice_make(kt_arena *arena) {
    return (kt_splice){.text = {.arena = arena}};
}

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

/* Takes the members of an object, or the strings of an array, that are among `names`, which ends
 * with NULL. Once for each `parent`, which may be NULL. */
void kt_splice_remove(kt_splice *splice, const kt_json *parent, const char *const *names);

/* Adds an item to the array of that name in `object`, which has other members, and makes the array
 * if need be. Once for each array. */
void kt_splice_push(kt_splice *splice, const kt_json *object, const char *name, const char *item);

/* In the array of strings of that name, takes out those among `gone`, and adds `added` unless it is
 * there. Either may be NULL. Returns whether any string is left. Once for each array. */
bool kt_splice_strings(kt_splice *splice, const kt_json *object, const char *name,
                       const char *added, const char *const *gone);

/* Ends the editing. */
void kt_splice_close(kt_splice *splice);

/* Adds `original` as a closed splice edits it. That is the whole text, or an array or object in it
 * that no edit replaces. */
void kt_splice_apply(const kt_splice *splice, kt_bytes original, kt_byte_list *out);

/* Closes a splice, and appends the same to a buffer, which takes on any failure. */
void kt_splice_append(kt_splice *splice, kt_bytes original, kt_buffer *out);

static inline kt_bytes kt_json_bytes(const kt_json *value) {
    return (kt_bytes){(const uint8_t *)value->text, value->length};
}

/* Goes through an array or an object, deciding on each item in turn, and keeps its commas and its
 * indentation right. Start with kt_list_open. */
typedef struct kt_list {
    kt_splice *splice;
    const kt_json *array;
    const kt_json *item; /* the next to decide on, or NULL */
    const char *done;    /* the end of the last one */
    bool any;            /* some item stays so far */
} kt_list;

kt_list kt_list_open(kt_splice *splice, const kt_json *array);
void kt_list_keep(kt_list *list);
void kt_list_remove(kt_list *list);

/* Replaces the next item by what is appended to the returned buffer, or adds one after the last. */
kt_buffer *kt_list_put(kt_list *list);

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
