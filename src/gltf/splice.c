/* Collecting edits to JSON text, and applying them in order. */
#include "gltf/splice.h"

#include <stdlib.h>

typedef struct kt_edit {
    const char *start;
    const char *end;
    size_t text_start;
    size_t text_end; /* set once all edits are made */
} kt_edit;

kt_buffer *kt_splice_replace(kt_splice *splice, const char *start, const char *end) {
    assert(start <= end);
    if (splice->count && splice->edits[splice->count - 1].end == start) {
        splice->edits[splice->count - 1].end = end;
        return &splice->text;
    }
    kt_edit *edits = kt_grow(splice->text.arena, splice->edits, &splice->capacity,
                             splice->count + 1, sizeof *edits);
    if (edits) {
        splice->edits = edits;
        edits[splice->count++] = (kt_edit){start, end, splice->text.size, 0};
    } else {
        splice->text.failed = true;
    }
    return &splice->text;
}

void kt_splice_number(kt_splice *splice, const kt_json *value, uint64_t number) {
    uint32_t old = 0;
    if (!kt_json_uint(value, &old) || old != number) {
        kt_buffer_number(kt_splice_replace(splice, value->text, kt_json_end(value)), "", number);
    }
}

/* Starts an insertion after the last child of an array or object, or inside it if it has none. */
static kt_buffer *insert_last(kt_splice *splice, const kt_json *parent) {
    const char *at = kt_json_end(parent) - 1;
    while ((uint8_t)at[-1] <= ' ') {
        at--;
    }
    kt_buffer *text = kt_splice_replace(splice, at, at);
    kt_buffer_text(text, parent->span > 1 ? "," : "");
    return text;
}

void kt_splice_member(kt_splice *splice, const kt_json *object, const char *name, uint64_t number) {
    const kt_json *value = kt_json_get(object, name);
    if (value) {
        kt_splice_number(splice, value, number);
    } else if (number) {
        kt_buffer_number(kt_splice_set(splice, object, name), "", number);
    }
}

kt_buffer *kt_splice_set(kt_splice *splice, const kt_json *object, const char *name) {
    const kt_json *value = kt_json_get(object, name);
    if (value) {
        return kt_splice_replace(splice, value->text, kt_json_end(value));
    }
    kt_buffer_format(insert_last(splice, object), "\"%s\":", name);
    return &splice->text;
}

void kt_splice_push(kt_splice *splice, const kt_json *object, const char *name, const char *item) {
    const kt_json *array = kt_json_get(object, name);
    if (kt_json_is_array(array)) {
        kt_buffer_text(insert_last(splice, array), item);
    } else {
        kt_buffer_format(kt_splice_set(splice, object, name), "[%s]", item);
    }
}

static int compare_edits(const void *left, const void *right) {
    const kt_edit *a = left;
    const kt_edit *b = right;
    if (a->start != b->start) {
        return a->start < b->start ? -1 : 1;
    }
    if (a->end != b->end) {
        return a->end < b->end ? -1 : 1;
    }
    return (a->text_start > b->text_start) - (a->text_start < b->text_start);
}

void kt_splice_close(kt_splice *splice) {
    if (!splice->count) {
        return;
    }
    kt_edit *edits = splice->edits;
    for (size_t i = 0; i < splice->count; i++) {
        edits[i].text_end = i + 1 < splice->count ? edits[i + 1].text_start : splice->text.size;
    }
    qsort(edits, splice->count, sizeof *edits, compare_edits);
    size_t last = 0;
    for (size_t i = 1; i < splice->count; i++) {
        if (edits[i].start >= edits[last].end) {
            edits[++last] = edits[i];
        }
    }
    splice->count = last + 1;
}

/* The index of the first edit that starts after `place`. */
static size_t first_edit_after(const kt_splice *splice, const char *place) {
    size_t low = 0;
    for (size_t high = splice->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (splice->edits[middle].start <= place) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void kt_splice_apply(const kt_splice *splice, kt_bytes original, kt_byte_list *out) {
    const char *done = (const char *)original.data;
    const char *end = done + original.size;
    for (size_t i = first_edit_after(splice, done); i < splice->count && splice->edits[i].end < end;
         i++) {
        const kt_edit *edit = &splice->edits[i];
        kt_byte_list_add(out, done, (size_t)(edit->start - done));
        if (edit->text_end > edit->text_start) {
            kt_byte_list_add(out, splice->text.data + edit->text_start,
                             edit->text_end - edit->text_start);
        }
        done = edit->end;
    }
    kt_byte_list_add(out, done, (size_t)(end - done));
}

static const kt_json *first_child(const kt_json *parent) {
    return parent && parent->span > 1 ? parent + 1 : NULL;
}

/* Where the next item ends, or the next member's value. */
static const char *item_end(const kt_list *list) {
    return kt_json_end(list->item + kt_json_is_object(list->array));
}

kt_list kt_list_open(kt_splice *splice, const kt_json *array) {
    return (kt_list){splice, array, first_child(array), array ? array->text + 1 : NULL, false};
}

static void advance(kt_list *list) {
    list->done = item_end(list);
    list->item = kt_json_after(list->item);
}

/* Replaces the original up to `end` by a comma, if one is due, and the first item's indentation. */
static kt_buffer *separate(kt_list *list, const char *end) {
    kt_buffer *text = kt_splice_replace(list->splice, list->done, end);
    const kt_json *first = first_child(list->array);
    const size_t indentation = first ? (size_t)(first->text - list->array->text - 1) : 0;
    kt_buffer_append(text, ",", list->any);
    kt_buffer_append(text, list->array->text + 1, indentation < 64 ? indentation : 0);
    list->any = true;
    return text;
}

void kt_list_keep(kt_list *list) {
    assert(list->item);
    /* All before it went, so its comma must go too. */
    if (!list->any && list->done > list->array->text + 1) {
        separate(list, list->item->text);
    }
    list->any = true;
    advance(list);
}

void kt_list_remove(kt_list *list) {
    assert(list->item);
    kt_splice_replace(list->splice, list->done, item_end(list));
    advance(list);
}

kt_buffer *kt_list_put(kt_list *list) {
    kt_buffer *text = separate(list, list->item ? item_end(list) : list->done);
    if (list->item) {
        advance(list);
    }
    return text;
}

void kt_splice_remove(kt_splice *splice, const kt_json *parent, const char *const *names) {
    for (kt_list list = kt_list_open(splice, parent); list.item;) {
        (names[kt_json_choose(list.item, names)] ? kt_list_remove : kt_list_keep)(&list);
    }
}

bool kt_splice_strings(kt_splice *splice, const kt_json *object, const char *name,
                       const char *added, const char *const *gone) {
    const kt_json *array = kt_json_get(object, name);
    kt_list list = kt_list_open(splice, kt_json_is_array(array) ? array : NULL);
    while (list.item) {
        added = added && kt_json_equals(list.item, added) ? NULL : added;
        (gone && gone[kt_json_choose(list.item, gone)] ? kt_list_remove : kt_list_keep)(&list);
    }
    if (added) {
        kt_buffer_format(list.array ? kt_list_put(&list) : kt_splice_set(splice, object, name),
                         list.array ? "\"%s\"" : "[\"%s\"]", added);
    }
    return list.any || added;
}

void kt_splice_append(kt_splice *splice, kt_bytes original, kt_buffer *out) {
    kt_byte_list pieces = {.arena = out->arena};
    kt_splice_close(splice);
    out->failed |= splice->text.failed;
    if (!out->failed) {
        kt_splice_apply(splice, original, &pieces);
    }
    out->failed |= pieces.failed;
    for (size_t i = 0; i < pieces.count; i++) {
        kt_buffer_append(out, pieces.items[i].data, pieces.items[i].size);
    }
}
