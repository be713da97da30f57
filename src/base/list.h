/* Arrays that grow, and putting arrays in order. */
#ifndef KT_BASE_LIST_H
#define KT_BASE_LIST_H

#include <stdlib.h>

#include "base/arena.h"

/* All zero is an empty list. The items lie in the arena that kt_push is given, and may move. */
#define KT_LIST(type)                                                                              \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Appends a value to `*list`, or to any struct with those three fields. The value may not read the
 * list's count. */
#define kt_push(arena, list, ...)                                                                  \
    ((list)->items = kt_grow((arena), (void *)(list)->items, &(list)->capacity, (list)->count + 1, \
                             sizeof(__typeof__(*(list)->items))),                                  \
     (list)->items[(list)->count++] = (__VA_ARGS__))

#define KT_COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* -1, 0 or 1, as qsort wants. */
#define KT_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* For qsort and bsearch. Each also suits a struct that begins with such a number. */
static inline int kt_order_floats(const void *a, const void *b) {
    return KT_ORDER(*(const float *)a, *(const float *)b);
}

static inline int kt_order_doubles(const void *a, const void *b) {
    return KT_ORDER(*(const double *)a, *(const double *)b);
}

static inline int kt_order_uint32s(const void *a, const void *b) {
    return KT_ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

static inline int kt_order_uint64s(const void *a, const void *b) {
    return KT_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

#endif
