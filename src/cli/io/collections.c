/* A growing array of texts. */
#include "cli/io/collections.h"

bool kt_texts_add(kt_arena *arena, kt_texts *texts, const char *text) {
    const char **items =
        text ? kt_grow(arena, texts->items, &texts->capacity, texts->count + 1, sizeof *items)
             : NULL;
    if (items) {
        texts->items = items;
        items[texts->count++] = text;
    }
    return items != NULL;
}
