/* Blocks of malloc on one list, and the texts and lists that are made of them. */
#include "cli/io/memory.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct block {
    _Alignas(max_align_t) struct block *earlier;
} block;

static _Atomic(block *) newest;

void (*kt_last_resort)(void);

void kt_out_of_memory(void) {
    if (kt_last_resort) {
        kt_last_resort();
    }
    kt_unwind(KEYTRIM_ERROR_MEMORY);
}

static void *allocate(void *user, size_t size) {
    (void)user;
    void *memory = malloc(size);
    if (!memory) {
        kt_out_of_memory();
    }
    return memory;
}

static void release(void *user, void *memory) {
    (void)user;
    free(memory);
}

static void *keep(void *user, size_t size) {
    block *kept = allocate(user, sizeof *kept + size);
    kept->earlier = atomic_exchange(&newest, kept);
    return kept + 1;
}

void kt_free_kept(void) {
    while (newest) {
        free(atomic_exchange(&newest, newest->earlier));
    }
}

void *kt_kept(size_t count, size_t size) {
    if (count > PTRDIFF_MAX / size) {
        kt_out_of_memory();
    }
    return memset(keep(NULL, count * size), 0, count * size);
}

char *kt_kept_text(const char *format, ...) {
    kt_arena scratch = kt_passing_arena();
    kt_buffer text = {.arena = &scratch};
    va_list arguments;
    va_start(arguments, format);
    kt_buffer_vformat(&text, format, arguments);
    va_end(arguments);
    char *kept = kt_kept_part(text.data, text.size);
    kt_arena_clear(&scratch);
    return kept;
}

char *kt_kept_part(const char *text, size_t length) {
    return memcpy(kt_kept(length + 1, 1), text, length);
}

kt_arena *kt_kept_arena(void) {
    kt_arena *arena = kt_kept(1, sizeof *arena);
    *arena = kt_arena_make(&(keytrim_allocator){.allocate = keep});
    return arena;
}

kt_buffer kt_kept_buffer(void) {
    kt_buffer buffer = {.arena = kt_kept_arena()};
    kt_buffer_text(&buffer, "");
    return buffer;
}

kt_table kt_kept_table(void) {
    return (kt_table){.arena = kt_kept_arena()};
}

kt_arena kt_passing_arena(void) {
    return kt_arena_make(&(keytrim_allocator){.allocate = allocate, .release = release});
}

bool kt_first_time(kt_table *seen, const char *key) {
    const bool is_new = !kt_table_get(seen, key);
    if (is_new) {
        kt_table_put(seen, key, seen);
    }
    return is_new;
}

/* An array doubles whenever its count is a power of two, so it needs no note of its capacity. */
void *kt_with_room(const void *items, size_t count, size_t size) {
    if (count & (count - 1)) {
        return (void *)items;
    }
    return count ? memcpy(kt_kept(2 * count, size), items, count * size) : kt_kept(1, size);
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void kt_sort_by_text(void *items, size_t count, size_t size) {
    if (count) {
        qsort(items, count, size, by_text);
    }
}
