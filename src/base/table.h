/* A hash table: from text to pointers, or from equal things to one number. */
#ifndef KT_BASE_TABLE_H
#define KT_BASE_TABLE_H

#include "base/arena.h"

/* Start with `kt_table table = {.arena = arena}`. */
typedef struct kt_table {
    kt_arena *arena;
    struct kt_table_entry *items;
    size_t capacity;
    uint32_t count;
    uint32_t *slots; /* the index of an entry plus 1, or 0 */
    size_t slot_count;
} kt_table;

/* NULL if the key is absent. */
const void *kt_table_get(const kt_table *table, const char *key);

/* Adds or replaces an entry, and copies its key. `value` is not NULL. */
void kt_table_put(kt_table *table, const char *key, const void *value);

/* Two keys are equal if their tags and their bytes are. The table does not copy the bytes. */
typedef struct kt_table_key {
    uint32_t tags[4];
    const void *bytes;
    size_t size;
} kt_table_key;

/* The number that `key` was first given. Keys crafted to collide may be taken for new: that loses
 * some sharing, where a longer search would take quadratic time. */
uint32_t kt_table_number(kt_table *table, const kt_table_key *key, uint32_t number);

/* Sorts items by the uint64_t with which each begins. Quick if they are in order already. */
void kt_sort_by_word(void *items, size_t count, size_t size);

#endif
