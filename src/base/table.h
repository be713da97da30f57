/* A map from text to pointers, which serves as a set too. */
#ifndef KT_BASE_TABLE_H
#define KT_BASE_TABLE_H

#include "base/arena.h"

/* Start with `kt_table table = {.arena = arena}`. The arena owns the slots and the keys' copies. */
typedef struct kt_table {
    kt_arena *arena;
    struct kt_slot *slots;
    size_t capacity; /* 0, or a power of two */
    size_t count;
} kt_table;

/* NULL if the key is absent. */
const void *kt_table_get(const kt_table *table, const char *key);

/* Adds or replaces an entry. `value` is not NULL. Fails if memory ran out, or `key` is NULL. */
bool kt_table_put(kt_table *table, const char *key, const void *value);

#endif
