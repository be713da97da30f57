/* Adding to a list of byte ranges, and copying out of it. */
#include "gltf/byte_list.h"

#include "base/list.h"

void kt_byte_list_add(kt_byte_list *list, kt_bytes bytes) {
    kt_bytes *last = list->count ? &list->items[list->count - 1] : NULL;
    list->size += bytes.size;
    if (last && last->data + last->size == bytes.data) {
        last->size += bytes.size;
    } else if (bytes.size) {
        kt_push(list->arena, list, bytes);
    }
}

void kt_byte_list_add_all(kt_byte_list *list, const kt_byte_list *more) {
    for (size_t i = 0; i < more->count; i++) {
        kt_byte_list_add(list, more->items[i]);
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

static void join_part(kt_job *job, void *context, size_t index) {
    (void)job;
    const join *self = context;
    const size_t from = (size_t)(self->list->size * index / self->parts);
    const size_t to = (size_t)(self->list->size * (index + 1) / self->parts);
    kt_byte_list_copy(self->list, from, to - from, self->out + from);
}

uint8_t *kt_byte_list_join(const kt_job *job, const kt_byte_list *list) {
    const uint64_t parts = 1 + list->size / JOINED_AT_ONCE;
    join self = {list,
                 kt_alloc(job->arena, list->size < SIZE_MAX ? (size_t)list->size : SIZE_MAX, 1),
                 parts < MOST_PARTS ? (size_t)parts : MOST_PARTS};
    kt_job copying = kt_job_within(job, job->arena, 0, 0);
    kt_job_each(&copying, self.parts, join_part, &self);
    return self.out;
}
