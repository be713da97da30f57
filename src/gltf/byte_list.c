/* Adding to a list of byte ranges, and copying out of it. */
#include "gltf/byte_list.h"

#include <string.h>

void kt_byte_list_add(kt_byte_list *list, const void *data, size_t size) {
    list->size += size;
    list->failed |= size && !data;
    kt_bytes *last = list->count ? &list->items[list->count - 1] : NULL;
    if (last && last->data + last->size == data) {
        last->size += size;
    } else if (size && !list->failed) {
        kt_bytes *items = list->count < list->capacity
                              ? list->items
                              : kt_grow(list->arena, list->items, &list->capacity, list->count + 1,
                                        sizeof *items);
        list->failed = !items;
        if (items) {
            list->items = items;
            items[list->count++] = (kt_bytes){data, size};
        }
    }
}

void kt_byte_list_add_all(kt_byte_list *list, const kt_byte_list *more) {
    list->failed |= more->failed;
    for (size_t i = 0; i < more->count; i++) {
        kt_byte_list_add(list, more->items[i].data, more->items[i].size);
    }
}

void kt_byte_list_copy(const kt_byte_list *list, uint64_t from, size_t size, uint8_t *out) {
    assert(from + size <= list->size);
    for (const kt_bytes *range = list->items; size; range++) {
        if (from >= range->size) {
            from -= range->size;
            continue;
        }
        const size_t rest = range->size - (size_t)from;
        const size_t part = rest < size ? rest : size;
        memcpy(out, range->data + from, part);
        out += part;
        size -= part;
        from = 0;
    }
}

/* So many bytes are worth a thread. */
enum { JOINED_AT_ONCE = 256 << 10, MOST_PARTS = 16 };

typedef struct join {
    const kt_byte_list *list;
    uint8_t *out;
    size_t parts;
} join;

static bool join_part(kt_job *job, void *context, size_t index) {
    (void)job;
    const join *self = context;
    const size_t from = (size_t)(self->list->size * index / self->parts);
    const size_t to = (size_t)(self->list->size * (index + 1) / self->parts);
    kt_byte_list_copy(self->list, from, to - from, self->out + from);
    return true;
}

uint8_t *kt_byte_list_join(const kt_job *job, const kt_byte_list *list) {
    const bool sound = !list->failed && list->size < SIZE_MAX;
    const uint64_t parts = 1 + list->size / JOINED_AT_ONCE;
    join self = {list, sound ? kt_alloc(job->arena, (size_t)list->size, 1) : NULL,
                 parts < MOST_PARTS ? (size_t)parts : MOST_PARTS};
    kt_job copying = kt_job_within(job, job->arena, 0, 0);
    const bool done =
        self.out ? kt_job_run(&copying, self.parts, join_part, &self) : kt_fail_memory(job->error);
    return done ? self.out : NULL;
}
