/* Arenas as rings of separate blocks, any of which can be freed early. */
#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

/* Each block is an allocation of its own, so that sanitizers see every overrun. */
typedef struct kt_block {
    _Alignas(max_align_t) struct kt_block *next;
    struct kt_block *previous; /* the list is a ring */
} kt_block;

kt_arena kt_arena_make(const keytrim_allocator *allocator) {
    kt_arena arena = {0};
    if (allocator && allocator->allocate) {
        arena.allocator = *allocator;
    }
    return arena;
}

static void join_ring(kt_arena *arena, kt_block *ring) {
    kt_block *first = arena->blocks;
    if (!first) {
        arena->blocks = ring;
        return;
    }
    kt_block *last = ring->previous;
    first->previous->next = ring;
    ring->previous = first->previous;
    last->next = first;
    first->previous = last;
}

static void *obtain(const kt_arena *arena, size_t size) {
    const keytrim_allocator *allocator = &arena->allocator;
    void *memory = allocator->allocate ? allocator->allocate(allocator->user, size) : malloc(size);
    if (!memory) {
        kt_unwind(KEYTRIM_ERROR_MEMORY);
    }
    return memory;
}

static void free_block(const kt_arena *arena, void *block) {
    if (!arena->allocator.allocate) {
        free(block);
    } else if (arena->allocator.release) {
        arena->allocator.release(arena->allocator.user, block);
    }
}

static void attach(kt_arena *parent, kt_arena *scratch) {
    scratch->link = &parent->scratch;
    scratch->next = parent->scratch;
    if (scratch->next) {
        scratch->next->link = &scratch->next;
    }
    parent->scratch = scratch;
}

static kt_arena *detach(kt_arena *scratch) {
    *scratch->link = scratch->next;
    if (scratch->next) {
        scratch->next->link = scratch->link;
    }
    return scratch;
}

kt_arena *kt_scratch(kt_arena *parent) {
    kt_arena *scratch = obtain(parent, sizeof *scratch);
    *scratch = (kt_arena){.allocator = parent->allocator};
    attach(parent, scratch);
    return scratch;
}

void kt_scratch_free(kt_arena *scratch) {
    kt_arena_clear(scratch);
    free_block(scratch, detach(scratch));
}

void kt_arena_clear(kt_arena *arena) {
    while (arena->scratch) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see `link` change the head */
        kt_arena *scratch = detach(arena->scratch);
        kt_arena_adopt(arena, scratch);
        free_block(arena, scratch);
    }
    /* The arena may itself lie in one of its blocks. */
    const kt_arena owner = *arena;
    arena->blocks = NULL;
    if (owner.blocks) {
        owner.blocks->previous->next = NULL;
    }
    for (kt_block *block = owner.blocks, *next = NULL; block; block = next) {
        next = block->next;
        free_block(&owner, block);
    }
}

void kt_arena_adopt(kt_arena *arena, kt_arena *from) {
    assert(!from->blocks || arena->allocator.release == from->allocator.release);
    if (from->blocks) {
        join_ring(arena, from->blocks);
        from->blocks = NULL;
    }
    while (from->scratch) {
        attach(arena, detach(from->scratch));
    }
}

void *kt_alloc(kt_arena *arena, size_t count, size_t size) {
    if (size && count > (PTRDIFF_MAX - sizeof(kt_block)) / size) {
        kt_unwind(KEYTRIM_ERROR_MEMORY);
    }
    kt_block *block = obtain(arena, sizeof(kt_block) + count * size);
    block->next = block->previous = block;
    join_ring(arena, block);
    return block + 1;
}

void *kt_alloc_zeroed(kt_arena *arena, size_t count, size_t size) {
    return memset(kt_alloc(arena, count, size), 0, count * size);
}

void *kt_copy(kt_arena *arena, const void *items, size_t count, size_t size) {
    void *copy = kt_alloc(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *kt_copy_text(kt_arena *arena, const char *text, size_t length) {
    char *copy = kt_alloc(arena, length + 1, 1);
    copy[length] = '\0';
    return length ? memcpy(copy, text, length) : copy;
}

char *kt_copy_string(kt_arena *arena, const char *text) {
    return text ? kt_copy_text(arena, text, strlen(text)) : NULL;
}

void *kt_grow(kt_arena *arena, void *items, size_t *capacity, size_t needed, size_t size) {
    if (items && needed <= *capacity) {
        return items;
    }
    const size_t doubled = *capacity < SIZE_MAX / 4 ? 2 * *capacity + 8 : 0;
    const size_t room = needed > doubled ? needed : doubled;
    void *larger = kt_alloc(arena, room, size);
    if (items) {
        memcpy(larger, items, *capacity * size);
        kt_release(arena, items);
    }
    *capacity = room;
    return larger;
}

void kt_release(kt_arena *arena, void *block) {
    if (!block) {
        return;
    }
    kt_block *header = (kt_block *)block - 1;
    if (arena->blocks == header) {
        arena->blocks = header->next == header ? NULL : header->next;
    }
    header->previous->next = header->next;
    header->next->previous = header->previous;
    free_block(arena, header);
}
