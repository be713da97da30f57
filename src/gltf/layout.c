/* Cutting dead ranges out of a file's buffers, and appending new views to them. */
#include "gltf/plan.h"

#include "base/uri.h"

/* Ranges lie in one space of addresses, where each buffer has more room than it can fill. */
typedef struct kt_range {
    uint64_t start; /* first, for sorting */
    uint64_t end;
    bool live;
    uint64_t cut_before; /* for a cut: the bytes of all earlier ones in its buffer */
} kt_range;

enum { OFFSET_BITS = 40 };

static const uint8_t zeros[4];

static uint64_t address_of(uint32_t buffer, uint64_t offset) {
    return (uint64_t)buffer << OFFSET_BITS | offset;
}

kt_layout kt_layout_make(kt_arena *arena, const kt_gltf *file) {
    static const kt_gltf_buffer empty = {.bytes.data = zeros};
    kt_new_buffer *buffers = kt_alloc(arena, file->buffer_count + 2, sizeof *buffers);
    for (uint32_t i = 0; i < file->buffer_count + 2; i++) {
        const kt_gltf_buffer *old = i < file->buffer_count ? &file->buffers[i] : &empty;
        buffers[i] = (kt_new_buffer){old, old->length, old == &empty, {.arena = arena}};
    }
    return (kt_layout){.arena = arena, .buffers = buffers};
}

void kt_layout_mark(kt_layout *layout, uint32_t buffer, uint64_t start, uint64_t end, bool live) {
    const kt_gltf_buffer *old = layout->buffers[buffer].old;
    const kt_range mark = {address_of(buffer, start),
                           address_of(buffer, end < old->length ? end : old->length), live, 0};
    kt_range *last = layout->marks.count ? &layout->marks.items[layout->marks.count - 1] : NULL;
    if (old->fixed || mark.start >= mark.end) {
        return;
    }
    if (last && last->live == live && last->start <= mark.start && mark.start <= last->end) {
        last->end = mark.end > last->end ? mark.end : last->end; /* thousands of views become one */
    } else {
        kt_push(layout->arena, &layout->marks, mark);
    }
}

static void add_cut(kt_layout *layout, uint64_t start, uint64_t end, uint32_t granule) {
    const uint32_t index = (uint32_t)(start >> OFFSET_BITS);
    kt_new_buffer *buffer = &layout->buffers[index];
    const uint64_t length = buffer->old->length;
    if (start < end && end < address_of(index, length)) {
        start = granule ? start + (end - start) % granule : end;
    }
    if (start < end) {
        kt_push(layout->arena, &layout->cuts, (kt_range){start, end, false, length - buffer->kept});
        buffer->kept -= end - start;
        buffer->edited = true;
    }
}

void kt_layout_cut(kt_layout *layout, uint32_t granule) {
    kt_sort_by_word(layout->marks.items, layout->marks.count, sizeof(kt_range));
    /* The bytes between these two are dead, unless a later mark says that they are live. */
    uint64_t from = 0;
    uint64_t to = 0;
    for (size_t i = 0; i < layout->marks.count; i++) {
        const kt_range *mark = &layout->marks.items[i];
        if (mark->live || mark->start > to) {
            add_cut(layout, from, mark->start < to ? mark->start : to, granule);
            const uint64_t next = mark->live ? mark->end : mark->start;
            from = next > from ? next : from;
        }
        to = !mark->live && mark->end > to ? mark->end : to;
    }
    add_cut(layout, from, to, granule);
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
    if (!count || layout->cuts.items[count - 1].start < address_of(buffer, 0)) {
        return offset;
    }
    const kt_range *cut = &layout->cuts.items[count - 1];
    return offset - cut->cut_before - ((address < cut->end ? address : cut->end) - cut->start);
}

kt_extent kt_layout_append(kt_layout *layout, uint32_t buffer, kt_bytes bytes) {
    kt_new_buffer *grown = &layout->buffers[buffer];
    kt_byte_list_add(&grown->appended,
                     kt_bytes_at(zeros, -(grown->kept + grown->appended.size) & 3));
    const kt_extent extent = {NULL, buffer, grown->kept + grown->appended.size, bytes.size};
    kt_byte_list_add(&grown->appended, bytes);
    grown->edited = true;
    return extent;
}

uint64_t kt_layout_size(const kt_layout *layout, uint32_t buffer) {
    const kt_new_buffer *result = &layout->buffers[buffer];
    const uint64_t size = result->kept + result->appended.size;
    return !result->edited ? result->old->bytes.size : size ? size : sizeof zeros;
}

kt_byte_list kt_layout_write(const kt_layout *layout, uint32_t buffer) {
    const kt_new_buffer *result = &layout->buffers[buffer];
    const kt_gltf_buffer *old = result->old;
    const uint64_t base = address_of(buffer, 0);
    const size_t last = cuts_before(layout, address_of(buffer + 1, 0));
    kt_byte_list out = {.arena = layout->arena};
    uint64_t from = 0;
    for (size_t i = cuts_before(layout, base); i < last; i++) {
        kt_byte_list_add(
            &out, kt_bytes_at(old->bytes.data + from, layout->cuts.items[i].start - base - from));
        from = layout->cuts.items[i].end - base;
    }
    kt_byte_list_add(&out, kt_bytes_at(old->bytes.data + from,
                                       (result->edited ? old->length : old->bytes.size) - from));
    kt_byte_list_add_all(&out, &result->appended);
    kt_byte_list_add(&out, kt_bytes_at(zeros, kt_layout_size(layout, buffer) - out.size));
    return out;
}

void kt_layout_embed(const kt_job *job, const kt_layout *layout, uint32_t buffer, kt_buffer *text) {
    const kt_byte_list bytes = kt_layout_write(layout, buffer);
    kt_base64_encode(text, kt_byte_list_join(job, &bytes), (size_t)bytes.size);
}
