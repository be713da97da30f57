/* Cutting dead ranges out of a file's buffers, and appending new views to them. */
#include "gltf/plan.h"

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

bool kt_layout_make(kt_job *job, const kt_gltf *file, kt_layout *layout) {
    const uint32_t count = file->buffer_count;
    const size_t most = 2 * (size_t)file->view_count + KT_PART_COUNT * (size_t)file->accessor_count;
    *layout = (kt_layout){.file = file,
                          .buffers = kt_alloc(job->arena, count + 1, sizeof *layout->buffers),
                          .ranges = kt_alloc(job->arena, most, sizeof *layout->ranges)};
    for (uint32_t i = 0; layout->buffers && i <= count; i++) {
        layout->buffers[i] = (kt_new_buffer){.kept = i < count ? file->buffers[i].length : 0,
                                             .appended.arena = job->arena};
    }
    return (layout->buffers && layout->ranges) || kt_fail_memory(job->error);
}

void kt_layout_mark(kt_layout *layout, uint32_t buffer, uint64_t start, uint64_t end, bool live) {
    const kt_gltf_buffer *old = &layout->file->buffers[buffer];
    const kt_range mark = {address_of(buffer, start),
                           address_of(buffer, end < old->length ? end : old->length), live, 0};
    if (!old->fixed && mark.start < mark.end) {
        layout->ranges[layout->mark_count++] = mark;
    }
}

static void add_cut(kt_layout *layout, uint64_t start, uint64_t end, uint32_t granule) {
    const uint32_t index = (uint32_t)(start >> OFFSET_BITS);
    const uint64_t length = layout->file->buffers[index].length;
    if (start < end && end < address_of(index, length)) {
        start = granule ? start + (end - start) % granule : end;
    }
    if (start < end) {
        kt_new_buffer *buffer = &layout->buffers[index];
        layout->ranges[layout->cut_count++] = (kt_range){start, end, false, length - buffer->kept};
        buffer->kept -= end - start;
        buffer->edited = true;
    }
}

void kt_layout_cut(kt_layout *layout, uint32_t granule) {
    kt_sort_by_word(layout->ranges, layout->mark_count, sizeof *layout->ranges);
    /* The bytes between these two are dead, unless a later mark says that they are live. */
    uint64_t from = 0;
    uint64_t to = 0;
    for (const kt_range *mark = layout->ranges; mark < layout->ranges + layout->mark_count;
         mark++) {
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
    for (size_t high = layout->cut_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (layout->ranges[middle].start < address) {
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
    if (!count || layout->ranges[count - 1].start < address_of(buffer, 0)) {
        return offset;
    }
    const kt_range *cut = &layout->ranges[count - 1];
    return offset - cut->cut_before - ((address < cut->end ? address : cut->end) - cut->start);
}

kt_extent kt_layout_append(kt_layout *layout, uint32_t buffer, kt_bytes bytes) {
    kt_new_buffer *grown = &layout->buffers[buffer];
    kt_byte_list_add(&grown->appended, zeros, -(grown->kept + grown->appended.size) & 3);
    const kt_extent extent = {NULL, buffer, grown->kept + grown->appended.size, bytes.size};
    kt_byte_list_add(&grown->appended, bytes.data, bytes.size);
    grown->edited = true;
    return extent;
}

uint64_t kt_layout_size(const kt_layout *layout, uint32_t buffer) {
    const kt_new_buffer *result = &layout->buffers[buffer];
    if (!result->edited) {
        return layout->file->buffers[buffer].bytes.size;
    }
    return result->kept || result->appended.size ? result->kept + result->appended.size
                                                 : sizeof zeros;
}

void kt_layout_write(const kt_layout *layout, uint32_t buffer, kt_byte_list *out) {
    const kt_gltf_buffer *old = &layout->file->buffers[buffer];
    const kt_new_buffer *result = &layout->buffers[buffer];
    const uint64_t base = address_of(buffer, 0);
    const size_t last = cuts_before(layout, address_of(buffer + 1, 0));
    size_t from = 0;
    for (size_t i = cuts_before(layout, base); i < last; i++) {
        kt_byte_list_add(out, old->bytes.data + from,
                         (size_t)(layout->ranges[i].start - base) - from);
        from = (size_t)(layout->ranges[i].end - base);
    }
    kt_byte_list_add(out, old->bytes.data + from,
                     (result->edited ? (size_t)old->length : old->bytes.size) - from);
    kt_byte_list_add_all(out, &result->appended);
    kt_byte_list_add(out, zeros, result->edited && !out->size ? sizeof zeros : 0);
}
