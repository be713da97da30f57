/* Adding to a list of byte ranges, and copying out of it. */
#include "gltf/byte_list.h"

#include <string.h>

static bool reserve(kt_byte_list *list, size_t count) {
    kt_bytes *items =
        kt_grow(list->arena, list->items, &list->capacity, list->count + count, sizeof *items);
    list->items = items ? items : list->items;
    list->failed |= !items;
    return items;
}

void kt_byte_list_add(kt_byte_list *list, const void *data, size_t size) {
    if (!size) {
        return;
    }
    list->size += size;
    const size_t last = list->count - 1;
    if (list->count && list->items[last].data + list->items[last].size == data) {
        list->items[last].size += size;
    } else if (list->count < list->capacity || reserve(list, 1)) {
        list->items[list->count++] = (kt_bytes){data, size};
    }
}

void kt_byte_list_add_text(kt_byte_list *list, const char *text) {
    kt_byte_list_add(list, text, strlen(text));
}

void kt_byte_list_add_all(kt_byte_list *list, const kt_byte_list *more) {
    list->size += more->size;
    list->failed |= more->failed;
    if (more->count && reserve(list, more->count)) {
        memcpy(list->items + list->count, more->items, more->count * sizeof *more->items);
        list->count += more->count;
    }
}

void kt_byte_list_add_zeros(kt_byte_list *list, uint64_t count) {
    static const uint8_t zeros[256];
    for (size_t part = 0; count; count -= part) {
        part = count < sizeof zeros ? (size_t)count : sizeof zeros;
        kt_byte_list_add(list, zeros, part);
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

bool kt_byte_list_join(const kt_job *job, const kt_byte_list *list, uint8_t *out) {
    if (list->failed) {
        return kt_fail_memory(job->error);
    }
    const uint64_t parts = 1 + list->size / JOINED_AT_ONCE;
    join self = {.list = list, .parts = parts < MOST_PARTS ? (size_t)parts : MOST_PARTS};
    self.out = out;
    kt_job copying = kt_job_within(job, job->arena, 0, 0);
    return kt_job_run(&copying, self.parts, join_part, &self);
}
