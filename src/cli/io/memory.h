/* The command line's own memory. Paths, messages and lists are kept until the program ends, so any
 * thread may make one and hand it on, and nobody owns it. If there is no room for one, the program
 * ends. What is large, such as a file or a result, lies elsewhere, and fails only its own input. */
#ifndef KT_CLI_IO_MEMORY_H
#define KT_CLI_IO_MEMORY_H

#include "base/buffer.h"
#include "base/table.h"

/* Calls `kt_last_resort`, which does not return. Without one, it unwinds. */
_Noreturn void kt_out_of_memory(void);
extern void (*kt_last_resort)(void);

void *kt_kept(size_t count, size_t size); /* zeroed */
char *kt_kept_text(const char *format, ...) KT_PRINTF(1, 2);
char *kt_kept_part(const char *text, size_t length); /* adds a terminator */

/* One thread uses each of these at a time. */
kt_arena *kt_kept_arena(void);
kt_buffer kt_kept_buffer(void); /* its data is never NULL */
kt_table kt_kept_table(void);

/* For what is too large to keep: an arena that its user clears. */
kt_arena kt_passing_arena(void);

/* For a process that reads one command after another. */
void kt_free_kept(void);

/* Adds a key to a table of those that have been seen, and returns whether it is new. */
bool kt_first_time(kt_table *seen, const char *key);

/* The array, or a copy of it, with room for one more item. All of it has come from here. */
void *kt_with_room(const void *items, size_t count, size_t size);

/* Appends a value to `*list`, a struct of `items` and `count` that starts as all zero. */
#define kt_add(list, ...)                                                                          \
    ((list)->items =                                                                               \
         kt_with_room((list)->items, (list)->count, sizeof(__typeof__(*(list)->items))),           \
     (list)->items[(list)->count++] = (__VA_ARGS__))

typedef struct kt_texts {
    const char **items;
    size_t count;
} kt_texts;

/* Sorts items by the bytes of the `const char *` with which each begins. */
void kt_sort_by_text(void *items, size_t count, size_t size);

#endif
