/* A hash table with open addressing. */
#include "base/table.h"

#include "base/hash.h"
#include "base/list.h"

enum { MOST_PROBES = 128 };

typedef struct kt_table_entry {
    kt_table_key key;
    uint32_t hash;
    uint32_t number;
    const void *value;
} kt_table_entry;

static kt_table_entry entry_for(kt_table_key key) {
    const uint64_t hash = kt_hash(kt_hash(0, key.bytes, key.size), key.tags, sizeof key.tags);
    return (kt_table_entry){.key = key, .hash = (uint32_t)(hash >> 32)};
}

static bool same_key(const kt_table_key *a, const kt_table_key *b) {
    return memcmp(a->tags, b->tags, sizeof a->tags) == 0 && a->size == b->size &&
           (a->bytes == b->bytes || !a->size || memcmp(a->bytes, b->bytes, a->size) == 0);
}

/* The slot of an equal entry, or an empty one; NULL if so many probes find neither. */
static uint32_t *find(const kt_table *table, const kt_table_entry *wanted, size_t probes) {
    for (size_t probe = 0; probe < probes; probe++) {
        uint32_t *slot = &table->slots[(wanted->hash + probe) & (table->slot_count - 1)];
        const kt_table_entry *entry = *slot ? &table->items[*slot - 1] : NULL;
        if (!entry || (entry->hash == wanted->hash && same_key(&entry->key, &wanted->key))) {
            return slot;
        }
    }
    return NULL;
}

static void add_slots(kt_table *table) {
    const size_t slot_count = table->slot_count ? 4 * table->slot_count : 64;
    uint32_t *slots = kt_alloc_zeroed(table->arena, slot_count, sizeof *slots);
    kt_release(table->arena, table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    for (uint32_t i = 0; i < table->count; i++) {
        *find(table, &table->items[i], SIZE_MAX) = i + 1;
    }
}

/* The entry equal to `wanted`, which is added if there is none. NULL if so many probes find no
 * slot. */
static kt_table_entry *find_or_add(kt_table *table, const kt_table_entry *wanted, size_t probes) {
    if (table->count >= table->slot_count / 2) {
        add_slots(table);
    }
    uint32_t *slot = find(table, wanted, probes);
    if (slot && !*slot) {
        kt_push(table->arena, table, *wanted);
        *slot = table->count;
    }
    return slot ? &table->items[*slot - 1] : NULL;
}

const void *kt_table_get(const kt_table *table, const char *key) {
    if (!table->count) {
        return NULL;
    }
    const kt_table_entry wanted = entry_for((kt_table_key){.bytes = key, .size = strlen(key)});
    const uint32_t slot = *find(table, &wanted, SIZE_MAX);
    return slot ? table->items[slot - 1].value : NULL;
}

void kt_table_put(kt_table *table, const char *key, const void *value) {
    assert(key && value);
    const kt_table_entry wanted =
        entry_for((kt_table_key){.bytes = kt_copy_string(table->arena, key), .size = strlen(key)});
    find_or_add(table, &wanted, SIZE_MAX)->value = value;
}

uint32_t kt_table_number(kt_table *table, const kt_table_key *key, uint32_t number) {
    kt_table_entry wanted = entry_for(*key);
    wanted.number = number;
    const kt_table_entry *entry = find_or_add(table, &wanted, MOST_PROBES);
    return entry ? entry->number : number;
}

void kt_sort_by_word(void *items, size_t count, size_t size) {
    for (size_t i = 1; i < count; i++) {
        if (kt_order_uint64s((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort(items, count, size, kt_order_uint64s);
            return;
        }
    }
}
