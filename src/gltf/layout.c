/* Cutting dead ranges out of a file's buffers, and appending new views to them. */
#include "gltf/layout.h"

#include <stdlib.h>

/* Ranges lie in one space of addresses, where each buffer has more room than it can fill. */
typedef struct kt_range {
    uint64_t start;
    uint64_t end;
    uint64_t cut_before; /* for a cut: the bytes of all earlier ones in its buffer */
} kt_range;

enum { OFFSET_BITS = 40 };

static uint64_t address_of(uint32_t buffer, uint64_t offset) {
    return (uint64_t)buffer << OFFSET_BITS | offset;
}

static uint32_t buffer_of(uint64_t address) {
    return (uint32_t)(address >> OFFSET_BITS);
}

bool kt_layout_make(kt_job *job, const kt_gltf *file, kt_layout *layout) {
    *layout = (kt_layout){.arena = job->arena, .file = file};
    layout->buffers =
        kt_alloc_zeroed(job->arena, (size_t)file->buffer_count + 1, sizeof *layout->buffers);
    for (uint32_t i = 0; layout->buffers && i < file->buffer_count; i++) {
        layout->buffers[i].kept = layout->buffers[i].length = file->buffers[i].length;
    }
    return layout->buffers || kt_fail_memory(job->error);
}

/* Extends `last` over `next`, if that starts within it. */
static bool absorb(kt_range *last, const kt_range *next) {
    const bool touches = next->start >= last->start && next->start <= last->end;
    last->end = touches && next->end > last->end ? next->end : last->end;
    return touches;
}

static void add_range(kt_layout *layout, kt_ranges *ranges, kt_range range) {
    if (range.start >= range.end || (ranges != &layout->cuts && ranges->count &&
                                     absorb(&ranges->items[ranges->count - 1], &range))) {
        return;
    }
    kt_range *items =
        kt_grow(layout->arena, ranges->items, &ranges->capacity, ranges->count + 1, sizeof *items);
    if (items) {
        ranges->items = items;
        items[ranges->count++] = range;
    } else {
        layout->failed = true;
    }
}

void kt_layout_dead(kt_layout *layout, uint32_t buffer, uint64_t start, uint64_t end) {
    assert(buffer < layout->file->buffer_count && start <= end);
    const kt_gltf_buffer *old = &layout->file->buffers[buffer];
    if (!old->fixed) {
        end = end < old->length ? end : old->length;
        add_range(layout, &layout->dead,
                  (kt_range){address_of(buffer, start), address_of(buffer, end), 0});
    }
}

void kt_layout_live(kt_layout *layout, uint32_t buffer, uint64_t start, uint64_t end) {
    add_range(layout, &layout->live,
              (kt_range){address_of(buffer, start), address_of(buffer, end), 0});
}

static int compare_ranges(const void *left, const void *right) {
    const kt_range *a = left;
    const kt_range *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void unite(kt_ranges *ranges) {
    if (!ranges->count) {
        return;
    }
    qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_ranges);
    size_t last = 0;
    for (size_t i = 1; i < ranges->count; i++) {
        if (!absorb(&ranges->items[last], &ranges->items[i])) {
            ranges->items[++last] = ranges->items[i];
        }
    }
    ranges->count = last + 1;
}

static void add_cut(kt_layout *layout, uint64_t start, uint64_t end, uint32_t granule) {
    if (start >= end) {
        return;
    }
    const uint32_t index = buffer_of(start);
    const uint64_t length = layout->file->buffers[index].length;
    if (end < address_of(index, length)) {
        start = granule ? start + (end - start) % granule : end;
    }
    kt_new_buffer *buffer = &layout->buffers[index];
    add_range(layout, &layout->cuts, (kt_range){start, end, length - buffer->kept});
    buffer->length = buffer->kept -= end - start;
    buffer->edited |= start < end;
}

void kt_layout_cut(kt_layout *layout, uint32_t granule) {
    assert(!layout->cuts.count);
    unite(&layout->dead);
    unite(&layout->live);
    size_t next = 0;
    for (size_t i = 0; i < layout->dead.count; i++) {
        kt_range dead = layout->dead.items[i];
        for (; next < layout->live.count && layout->live.items[next].start < dead.end; next++) {
            const kt_range *live = &layout->live.items[next];
            add_cut(layout, dead.start, live->start, granule);
            dead.start = live->end > dead.start ? live->end : dead.start;
            if (live->end > dead.end) {
                break;
            }
        }
        add_cut(layout, dead.start, dead.end, granule);
    }
}

/* How many cuts start before an address. */
static size_t cuts_before(const kt_layout *layout, uint64_t address) {
    size_t low = 0;
    for (size_t high = layout->cuts.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (layout->cuts.items[middle].start < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

uint64_t kt_layout_moved(const kt_layout *layout, uint32_t buffer, uint64_t offset) {
    const uint64_t address = address_of(buffer, offset);
    const size_t count = cuts_before(layout, address);
    if (!count || buffer_of(layout->cuts.items[count - 1].start) != buffer) {
        return offset;
    }
    const kt_range *cut = &layout->cuts.items[count - 1];
    return offset - cut->cut_before - ((address < cut->end ? address : cut->end) - cut->start);
}

uint64_t kt_layout_extend(kt_layout *layout, uint32_t buffer, uint64_t size) {
    kt_new_buffer *grown = &layout->buffers[buffer];
    const uint64_t offset = (grown->length + 3) / 4 * 4;
    grown->length = offset + size;
    grown->edited = true;
    return offset;
}

kt_extent kt_layout_append_all(kt_layout *layout, uint32_t buffer, const kt_byte_list *list) {
    kt_new_buffer *grown = &layout->buffers[buffer];
    const uint64_t offset = kt_layout_extend(layout, buffer, list->size);
    grown->appended.arena = layout->arena;
    kt_byte_list_add_zeros(&grown->appended, offset - grown->kept - grown->appended.size);
    kt_byte_list_add_all(&grown->appended, list);
    layout->failed |= grown->appended.failed;
    return (kt_extent){NULL, buffer, offset, list->size};
}

kt_extent kt_layout_append(kt_layout *layout, uint32_t buffer, kt_bytes bytes) {
    const kt_byte_list one = {.items = &bytes, .count = bytes.size != 0, .size = bytes.size};
    return kt_layout_append_all(layout, buffer, &one);
}

uint64_t kt_layout_size(const kt_layout *layout, uint32_t buffer) {
    const kt_new_buffer *result = &layout->buffers[buffer];
    if (!result->edited) {
        return layout->file->buffers[buffer].bytes.size;
    }
    return result->length ? result->length : 4;
}

void kt_layout_write(const kt_layout *layout, uint32_t buffer, kt_byte_list *out) {
    const kt_gltf_buffer *old = &layout->file->buffers[buffer];
    const kt_new_buffer *result = &layout->buffers[buffer];
    const uint64_t base = address_of(buffer, 0);
    const uint64_t end = out->size + kt_layout_size(layout, buffer);
    const size_t last = cuts_before(layout, address_of(buffer + 1, 0));
    size_t from = 0;
    for (size_t i = cuts_before(layout, base); i < last; i++) {
        kt_byte_list_add(out, old->bytes.data + from,
                         (size_t)(layout->cuts.items[i].start - base) - from);
        from = (size_t)(layout->cuts.items[i].end - base);
    }
    kt_byte_list_add(out, old->bytes.data + from,
                     (result->edited ? (size_t)old->length : old->bytes.size) - from);
    kt_byte_list_add_all(out, &result->appended);
    kt_byte_list_add_zeros(out, end - out->size);
}
