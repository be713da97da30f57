/* A hash table with open addressing. */
#include "base/table.h"

#include <assert.h>

#include "base/hash.h"

typedef struct kt_slot {
    const char *key;
    const void *value;
} kt_slot;

/* The slot that holds `key`, or the empty one where it belongs. */
static kt_slot *find(kt_slot *slots, size_t capacity, const char *key) {
    size_t at = (size_t)(kt_hash(0, key, strlen(key)) & (capacity - 1));
    while (slots[at].key && strcmp(slots[at].key, key) != 0) {
        at = (at + 1) & (capacity - 1);
    }
    return &slots[at];
}

static bool grow(kt_table *table) {
    const size_t capacity = table->capacity ? 2 * table->capacity : 16;
    kt_slot *slots = kt_alloc_zeroed(table->arena, capacity, sizeof *slots);
    if (!slots) {
        return false;
    }
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].key) {
            *find(slots, capacity, table->slots[i].key) = table->slots[i];
        }
    }
    kt_release(table->arena, table->slots);
    table->slots = slots;
    table->capacity = capacity;
    return true;
}

const void *kt_table_get(const kt_table *table, const char *key) {
    return table->count ? find(table->slots, table->capacity, key)->value : NULL;
}

bool kt_table_put(kt_table *table, const char *key, const void *value) {
    assert(value);
    if (!key || (2 * table->count >= table->capacity && !grow(table))) {
        return false;
    }
    kt_slot *slot = find(table->slots, table->capacity, key);
    if (!slot->key) {
        slot->key = kt_copy_text(table->arena, key, strlen(key));
        if (!slot->key) {
            return false;
        }
        table->count++;
    }
    slot->value = value;
    return true;
}
