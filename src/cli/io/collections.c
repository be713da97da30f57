/* A growing array of texts. */
#include "cli/io/collections.h"

#include <stdlib.h>
#include <string.h>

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

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void kt_texts_sort(kt_texts *texts) {
    if (texts->count) {
        qsort(texts->items, texts->count, sizeof *texts->items, by_text);
    }
}
