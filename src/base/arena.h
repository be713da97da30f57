/* Memory that is freed all at once, so that a failing function need not undo its allocations. If
 * memory runs out, or a size overflows, these functions unwind. */
#ifndef KT_BASE_ARENA_H
#define KT_BASE_ARENA_H

#include <assert.h>

#include "base/guard.h"

/* One thread uses an arena at a time. All zero is an empty arena on malloc. */
typedef struct kt_arena {
    keytrim_allocator allocator;
    struct kt_block *blocks;
    struct kt_arena *scratch; /* the first of its scratch arenas */
    struct kt_arena *next;    /* if it is one itself: the next, and what points to it */
    struct kt_arena **link;
} kt_arena;

/* An empty arena. `allocator` may be NULL. */
kt_arena kt_arena_make(const keytrim_allocator *allocator);

/* An empty arena that lasts until it is freed, or its parent is cleared. Any thread may use it, but
 * only the one that uses the parent makes and frees it. */
kt_arena *kt_scratch(kt_arena *parent);
void kt_scratch_free(kt_arena *scratch);

/* Frees every block and scratch arena. The arena can be used again. */
void kt_arena_clear(kt_arena *arena);

/* Moves all that `from` holds into `arena`. Both must have the same allocator. */
void kt_arena_adopt(kt_arena *arena, kt_arena *from);

/* A count of 0 is fine. */
void *kt_alloc(kt_arena *arena, size_t count, size_t size);
void *kt_alloc_zeroed(kt_arena *arena, size_t count, size_t size);
void *kt_copy(kt_arena *arena, const void *items, size_t count, size_t size);
char *kt_copy_text(kt_arena *arena, const char *text, size_t length); /* adds a terminator */
char *kt_copy_string(kt_arena *arena, const char *text);              /* NULL stays NULL */

/* Returns an array with room for `needed` items that holds the `*capacity` items of `items`, which
 * may be NULL. */
void *kt_grow(kt_arena *arena, void *items, size_t *capacity, size_t needed, size_t size);

/* Frees one block early. Accepts NULL. */
void kt_release(kt_arena *arena, void *block);

#endif
