#include "gltf/order.h"

#include <stdlib.h>
#include <string.h>

#include "gltf/codec.h"
#include "reduce/price.h"

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

/* The arrays lie in one block, in the order of their first use. That settles ties. */
static int compare_use(const kt_array *a, const kt_array *b) {
    return (a > b) - (a < b);
}

static int compare_homes(const kt_array *a, const kt_array *b) {
    return a->buffer != b->buffer ? compare(a->buffer, b->buffer)
                                  : compare(a->view_notes, b->view_notes);
}

/* In the order of a dictionary, a timeline comes just before those that begin with it. */
static int compare_timelines(const void *left, const void *right) {
    const kt_array *a = *(kt_array *const *)left;
    const kt_array *b = *(kt_array *const *)right;
    const size_t shorter = a->bytes.size < b->bytes.size ? a->bytes.size : b->bytes.size;
    int order = compare_homes(a, b);
    order = order ? order : memcmp(a->bytes.data, b->bytes.data, shorter);
    order = order ? order : compare(a->bytes.size, b->bytes.size);
    return order ? order : compare_use(a, b);
}

void kt_nest_timelines(kt_array_list list) {
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++) {
        kt_array *array = list.items[i];
        if (array->is_times) {
            list.items[i] = list.items[count];
            list.items[count++] = array;
        }
    }
    qsort(list.items, count, sizeof(kt_array *), compare_timelines);
    for (; count > 1; count--) {
        kt_array *array = list.items[count - 2];
        const kt_array *next = list.items[count - 1];
        if (!compare_homes(array, next) && array->bytes.size <= next->bytes.size &&
            memcmp(array->bytes.data, next->bytes.data, array->bytes.size) == 0) {
            array->host = next->host ? next->host : next;
        }
    }
}

/* Equal for the arrays of one view. The plain ones come last. */
static uint32_t form_of(const kt_array *array) {
    return array->stride ? (uint32_t)kt_filter_of(array->storage) << 16 | array->stride << 1 |
                               !array->is_times
                         : UINT32_MAX;
}

/* The byte of a filtered key that tells its precision, and for a quaternion its largest part. */
static uint8_t precision_of(const kt_array *array) {
    const uint8_t *key = array->bytes.data;
    if (array->storage == KT_STORAGE_QUATERNION) {
        uint8_t bits = 0;
        for (unsigned scale = (unsigned)key[7] << 6 | key[6] >> 2; scale; scale >>= 1) {
            bits++;
        }
        return (uint8_t)(bits << 2 | (key[6] & 3));
    }
    return array->storage == KT_STORAGE_EXPONENTIAL ? key[3] ^ 0x80 : 0;
}

/* In a plain view, sizes that would need padding come last, and constants first: they are many, and
 * their offsets are then short. One joint tends to move alike in all clips. */
static uint64_t rank_of(const kt_array *array) {
    const uint64_t padding = array->bytes.size % 2 ? 2 : array->bytes.size % 4 / 2;
    const uint64_t moving = array->track->count > 2;
    if (array->is_times) {
        return moving << 44 | array->track->count;
    }
    return padding << 45 | moving << 44 | (uint64_t)(1 + array->track->path) << 40 |
           (uint64_t)(array->stride ? precision_of(array) : 0) << 32 | array->track->node;
}

static int compare_views(const kt_array *a, const kt_array *b) {
    const int order = compare_homes(a, b);
    return order || !(a->stride | b->stride) ? order : compare(form_of(a), form_of(b));
}

static int compare_arrays(const void *left, const void *right) {
    const kt_array *a = *(kt_array *const *)left;
    const kt_array *b = *(kt_array *const *)right;
    int order = compare_views(a, b);
    order = order ? order : compare(a->rank, b->rank);
    return order ? order : compare_use(a, b);
}

void kt_sort_arrays(kt_array_list list) {
    for (size_t i = 0; i < list.count; i++) {
        list.items[i]->rank = rank_of(list.items[i]);
    }
    qsort(list.items, list.count, sizeof(kt_array *), compare_arrays);
}

kt_array_list kt_first_view(kt_array_list list) {
    size_t count = 1;
    while (count < list.count && !compare_views(list.items[0], list.items[count])) {
        count++;
    }
    return (kt_array_list){list.items, count};
}

/* About the bits that it costs for `next` to follow `last`. */
static float price_of_joining(const kt_array *last, const kt_array *next, const float *steps) {
    enum { MOST_BYTES = 16 };
    const uint8_t *from = last->bytes.data + last->bytes.size - last->key_size;
    const size_t size = last->key_size < next->key_size ? last->key_size : next->key_size;
    /* The codec works on 16 keys at once, so unlike tracks spoil each other's ends too. */
    float bits = (last->bytes.size != next->bytes.size ? 6.0F : 0) +
                 ((last->track->count > 2) != (next->track->count > 2) ? 10.0F : 0);
    for (size_t i = 0; i < size && i < MOST_BYTES; i++) {
        bits += steps[(uint8_t)(next->bytes.data[i] - from[i])];
    }
    return bits;
}

void kt_chain_arrays(kt_array_list view) {
    /* Sorting has brought the likely candidates near, and the time stays linear. */
    enum { WINDOW = 128 };
    float steps[256];
    for (int32_t i = 0; i < 256; i++) {
        steps[i] = kt_cost_step(i < 128 ? i : i - 256) + (i ? 2.0F : 0);
    }
    for (size_t i = 1; i < view.count; i++) {
        size_t best = i;
        float least = price_of_joining(view.items[i - 1], view.items[i], steps);
        for (size_t j = i + 1; j < view.count && j < i + WINDOW; j++) {
            const float bits = price_of_joining(view.items[i - 1], view.items[j], steps);
            best = bits < least ? j : best;
            least = bits < least ? bits : least;
        }
        kt_array *chosen = view.items[best];
        memmove(view.items + i + 1, view.items + i, (best - i) * sizeof(kt_array *));
        view.items[i] = chosen;
    }
}

static int compare_sizes(const void *left, const void *right) {
    const kt_array *a = *(kt_array *const *)left;
    const kt_array *b = *(kt_array *const *)right;
    int order = compare(a->bytes.size, b->bytes.size);
    order = order ? order : compare(a->offset, b->offset);
    return order ? order : compare_use(a, b);
}

void kt_sort_arrays_by_size(kt_array_list view) {
    qsort(view.items, view.count, sizeof(kt_array *), compare_sizes);
}
