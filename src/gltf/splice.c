/* Collecting edits to JSON text, and applying them in order. */
#include "gltf/splice.h"

typedef struct kt_edit {
    const char *start;
    const char *end;
    size_t text_start;
    size_t text_end; /* set once all edits are made */
} kt_edit;

kt_buffer *kt_splice_replace(kt_splice *splice, const char *start, const char *end) {
    assert(start <= end);
    kt_edit *last = splice->edits.count ? &splice->edits.items[splice->edits.count - 1] : NULL;
    if (last && last->end == start) {
        last->end = end;
    } else {
        kt_push(splice->text.arena, &splice->edits, (kt_edit){start, end, splice->text.size, 0});
    }
    return &splice->text;
}

void kt_splice_number(kt_splice *splice, const kt_json *value, uint64_t number) {
    uint32_t old = 0;
    if (!kt_json_uint(value, &old) || old != number) {
        kt_buffer_number(kt_splice_replace(splice, value->text, kt_json_end(value)), "", number);
    }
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
    const char *at = kt_json_end(object) - 1;
    while ((uint8_t)at[-1] <= ' ') {
        at--;
    }
    kt_buffer_format(kt_splice_replace(splice, at, at), "%s\"%s\":", object->span > 1 ? "," : "",
                     name);
    return &splice->text;
}

static int compare_edits(const void *left, const void *right) {
    const kt_edit *a = left;
    const kt_edit *b = right;
    if (a->start != b->start) {
        return KT_ORDER(a->start, b->start);
    }
    return a->end != b->end ? KT_ORDER(a->end, b->end) : KT_ORDER(a->text_start, b->text_start);
}

void kt_splice_close(kt_splice *splice) {
    kt_edit *edits = splice->edits.items;
    const size_t count = splice->edits.count;
    for (size_t i = 0; i < count; i++) {
        edits[i].text_end = i + 1 < count ? edits[i + 1].text_start : splice->text.size;
    }
    if (count) {
        qsort(edits, count, sizeof *edits, compare_edits);
    }
    splice->edits.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!i || edits[i].start >= edits[splice->edits.count - 1].end) {
            edits[splice->edits.count++] = edits[i];
        }
    }
}

/* The index of the first edit that starts after `place`. */
static size_t first_edit_after(const kt_splice *splice, const char *place) {
    size_t low = 0;
    for (size_t high = splice->edits.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (splice->edits.items[middle].start <= place) {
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
    for (size_t i = first_edit_after(splice, done);
         i < splice->edits.count && splice->edits.items[i].end < end; i++) {
        const kt_edit *edit = &splice->edits.items[i];
        kt_byte_list_add(out, kt_bytes_at(done, (size_t)(edit->start - done)));
        if (edit->text_end > edit->text_start) {
            kt_byte_list_add(out, kt_bytes_at(splice->text.data + edit->text_start,
                                              edit->text_end - edit->text_start));
        }
        done = edit->end;
    }
    kt_byte_list_add(out, kt_bytes_at(done, (size_t)(end - done)));
}

/* ---- Lists, which here may also be objects */

static const kt_json *first_child(const kt_json *parent) {
    return parent && parent->span > 1 ? parent + 1 : NULL;
}

/* Where the next item ends, or the next member's value. */
static const char *item_end(const kt_list *list) {
    return kt_json_end(list->item + kt_json_is_object(list->array));
}

static kt_list list_of(kt_splice *splice, const kt_json *array) {
    return (kt_list){.splice = splice,
                     .array = array,
                     .item = first_child(array),
                     .done = array ? array->text + 1 : NULL};
}

kt_list kt_list_open(kt_splice *splice, const kt_json *holder, const char *name) {
    const kt_json *array = kt_json_get(holder, name);
    kt_list list = list_of(splice, kt_json_is_array(array) ? array : NULL);
    list.holder = holder;
    list.name = name;
    return list;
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
    if (!list->array) {
        kt_buffer_text(list->any ? &list->splice->text
                                 : kt_splice_set(list->splice, list->holder, list->name),
                       list->any ? "," : "[");
        list->any = true;
        return &list->splice->text;
    }
    kt_buffer *text = separate(list, list->item ? item_end(list) : list->done);
    if (list->item) {
        advance(list);
    }
    return text;
}

bool kt_list_close(kt_list *list) {
    while (list->item) {
        kt_list_remove(list);
    }
    kt_buffer_text(&list->splice->text, !list->array && list->any ? "]" : "");
    return first_child(list->array) && !list->any;
}

void kt_splice_remove(kt_splice *splice, const kt_json *object, const char *const *names) {
    for (kt_list list = list_of(splice, object); list.item;) {
        (names[kt_json_choose(list.item, names)] ? kt_list_remove : kt_list_keep)(&list);
    }
}
