/* A list of texts, beside the map of base/table.h. */
#ifndef KT_CLI_IO_COLLECTIONS_H
#define KT_CLI_IO_COLLECTIONS_H

#include "base/table.h"

typedef struct kt_texts {
    const char **items;
    size_t count;
    size_t capacity;
} kt_texts;

/* Fails if memory ran out, or `text` is NULL. The text is not copied. */
bool kt_texts_add(kt_arena *arena, kt_texts *texts, const char *text);

/* In the order of their bytes. */
void kt_texts_sort(kt_texts *texts);

#endif
