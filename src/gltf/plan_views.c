/* Laying the new arrays out in views, and compressing those. */
#include "gltf/plan.h"

#include <stdlib.h>
#include <string.h>

#include "gltf/codec.h"
#include "gltf/gzip.h"

/* An array's place in the order of the data. Those that agree up to FORM make one view. */
enum { BUFFER, NOTES, FORM, KIND, LIKENESS, INDEX, RANK_COUNT };

/* The FORM of an array that is stored as it is; that of the others tells filter and stride. */
#define PLAIN UINT32_MAX

typedef struct entry {
    uint32_t ranks[RANK_COUNT];
} entry;

/* The entries of one view. */
typedef struct group {
    entry *entries;
    size_t count;
} group;

static int compare_entries(const void *left, const void *right) {
    const entry *a = left;
    const entry *b = right;
    int rank = 0;
    while (rank < INDEX && a->ranks[rank] == b->ranks[rank]) {
        rank++;
    }
    return (a->ranks[rank] > b->ranks[rank]) - (a->ranks[rank] < b->ranks[rank]);
}

static kt_array *array_at(const kt_plan *plan, const entry *at) {
    return &plan->arrays[at->ranks[INDEX]];
}

static uint32_t component_size(const kt_array *array) {
    return array->storage == KT_STORAGE_OPAQUE ? kt_component_size(array->source->component)
                                               : (uint32_t)kt_storage_size(array->storage);
}

/* The codec stores each byte as its difference from the one a stride before. So the stride is the
 * fewest whole keys that make a multiple of 4 bytes. */
static uint32_t stride_of(const kt_array *array) {
    if (array->storage == KT_STORAGE_QUATERNION) {
        return 8;
    }
    uint32_t stride = array->key_size;
    while (stride % 4) {
        stride *= 2;
    }
    return stride <= KT_CODEC_MAX_STRIDE ? stride : 4;
}

static entry entry_of(const kt_plan *plan, uint32_t index, bool compress) {
    const kt_array *array = &plan->arrays[index];
    const uint32_t kind = array->is_times ? 0 : 1 + (uint32_t)array->track->path;
    const uint32_t form =
        (uint32_t)kt_filter_of(array->storage) << 16 | stride_of(array) << 1 | !array->is_times;
    return (entry){{array->buffer, array->view_notes, compress ? form : PLAIN, kind, 0, index}};
}

static group group_at(entry *entries, const entry *end) {
    size_t count = 1;
    while (entries + count < end &&
           memcmp(entries, entries + count, KIND * sizeof *entries->ranks) == 0) {
        count++;
    }
    return (group){entries, count};
}

/* Sets the offsets of a group's arrays, and returns the size of its view. */
static uint64_t lay_out(const kt_plan *plan, group g) {
    uint64_t size = 0;
    for (size_t i = 0; i < g.count; i++) {
        kt_array *array = array_at(plan, &g.entries[i]);
        const uint32_t alignment = component_size(array);
        array->view = plan->views.new_count;
        array->offset = (size + alignment - 1) / alignment * alignment;
        size = array->offset + array->bytes.size;
    }
    return size;
}

static kt_new_view *add_view(kt_plan *plan, group g) {
    kt_new_view *view = &plan->new_views[plan->views.new_count++];
    *view = (kt_new_view){.source = array_at(plan, g.entries)->old_view, .packed.owner = KT_NONE};
    return view;
}

/* A copy of `bytes` as a player would see them. Its data is NULL if memory runs out. */
static kt_bytes unfiltered(const kt_plan *plan, kt_bytes bytes, kt_filter filter, uint32_t stride) {
    if (filter == KT_FILTER_NONE) {
        return bytes;
    }
    uint8_t *copy = kt_copy(plan->job->arena, bytes.data, bytes.size, 1);
    if (copy) {
        kt_codec_unfilter(filter, stride, copy, bytes.size);
    }
    return (kt_bytes){copy, bytes.size};
}

static bool add_plain_view(kt_plan *plan, group g) {
    const uint32_t buffer = g.entries->ranks[BUFFER];
    const uint64_t size = lay_out(plan, g);
    const uint64_t offset = kt_layout_extend(&plan->layout, buffer, size);
    add_view(plan, g)->range = (kt_extent){NULL, buffer, offset, size};
    for (size_t i = 0; i < g.count; i++) {
        const kt_array *array = array_at(plan, &g.entries[i]);
        const kt_bytes bytes = unfiltered(plan, array->bytes, kt_filter_of(array->storage), 0);
        if (!bytes.data) {
            return kt_fail_memory(plan->job->error);
        }
        kt_layout_place(&plan->layout, buffer, offset + array->offset, bytes);
    }
    return true;
}

/* New compressed views join the file's own, so that they need no new extension or buffer. */
static void choose_fallback(kt_plan *plan) {
    const kt_gltf *file = plan->file;
    plan->fallback = file->buffer_count;
    for (uint32_t i = 0; i < file->view_count; i++) {
        if (kt_view_is_packed(&file->views[i]) &&
            !file->buffers[file->views[i].range.owner].fixed) {
            plan->fallback = file->views[i].range.owner;
            plan->khr = file->views[i].khr;
            return;
        }
    }
}

static bool add_packed_view(kt_plan *plan, group g, kt_bytes data, kt_bytes packed) {
    if (plan->fallback == KT_NONE) {
        choose_fallback(plan);
    }
    const kt_array *first = array_at(plan, g.entries);
    kt_new_view *view = add_view(plan, g);
    view->filter = kt_filter_of(first->storage);
    view->stride = stride_of(first);
    view->packed = kt_layout_append(&plan->layout, first->buffer, packed);
    if (!kt_plan_has_fallback_data(plan)) {
        const uint64_t offset = kt_layout_extend(&plan->layout, plan->fallback, data.size);
        view->range = (kt_extent){NULL, plan->fallback, offset, data.size};
        kt_release(plan->job->arena, (void *)data.data);
        return true;
    }
    const kt_bytes played = unfiltered(plan, data, view->filter, view->stride);
    view->range = kt_layout_append(&plan->layout, plan->fallback, played);
    return played.data || kt_fail_memory(plan->job->error);
}

/* Whether a view is so small that the codec's JSON and tail outweigh what it saves. */
static bool is_better_plain(kt_plan *plan, const kt_array *first, kt_bytes data, kt_bytes packed,
                            bool *plain) {
    enum { LARGEST_PLAIN = 2048, EXTENSION_COST = 40 };
    const kt_filter filter = kt_filter_of(first->storage);
    *plain = false;
    /* Decoders of quaternions differ in the last bit, so undoing that filter is not lossless. */
    if (data.size > LARGEST_PLAIN ||
        (plan->content->compressed && filter == KT_FILTER_QUATERNION)) {
        return true;
    }
    const kt_bytes played = unfiltered(plan, data, filter, 0);
    uint64_t sizes[2];
    if (!played.data) {
        return kt_fail_memory(plan->job->error);
    }
    if (!kt_gzip_size(plan->job, &played, 1, &sizes[0]) ||
        !kt_gzip_size(plan->job, &packed, 1, &sizes[1])) {
        return false;
    }
    *plain = sizes[0] <= sizes[1] + EXTENSION_COST;
    return true;
}

/* Adds a compressed view, or marks its entries as plain. */
static bool compress_group(kt_plan *plan, group g) {
    const kt_array *first = array_at(plan, g.entries);
    const uint32_t stride = stride_of(first);
    const uint64_t count = (lay_out(plan, g) + stride - 1) / stride;
    uint8_t *bytes =
        count == (size_t)count ? kt_alloc_zeroed(plan->job->arena, (size_t)count, stride) : NULL;
    if (!bytes) {
        return kt_fail_memory(plan->job->error);
    }
    for (size_t i = 0; i < g.count; i++) {
        const kt_array *array = array_at(plan, &g.entries[i]);
        memcpy(bytes + array->offset, array->bytes.data, array->bytes.size);
    }
    const kt_bytes data = {bytes, (size_t)count * stride};
    kt_bytes packed;
    bool plain = false;
    if (!kt_codec_encode(plan->job, data, stride, &packed) ||
        !is_better_plain(plan, first, data, packed, &plain)) {
        return false;
    }
    for (size_t i = 0; plain && i < g.count; i++) {
        g.entries[i] = entry_of(plan, g.entries[i].ranks[INDEX], false);
    }
    return plain || add_packed_view(plan, g, data, packed);
}

/* Adds the plain views, or the compressed ones. */
static bool add_views(kt_plan *plan, entry *entries, size_t count, bool plain) {
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t done = 0; done < count;) {
        const group g = group_at(entries + done, entries + count);
        done += g.count;
        if ((g.entries->ranks[FORM] == PLAIN) == plain &&
            !((plain ? add_plain_view(plan, g) : compress_group(plan, g)) &&
              kt_job_progress(plan->job, 0.3))) {
            return false;
        }
    }
    return true;
}

bool kt_plan_views(kt_plan *plan) {
    const uint32_t count = plan->accessors.new_count;
    const bool compress = plan->options->meshopt || plan->content->compressed;
    entry *entries = kt_alloc(plan->job->arena, count, sizeof *entries);
    plan->new_views = kt_alloc(plan->job->arena, count, sizeof *plan->new_views);
    plan->order = kt_alloc(plan->job->arena, count, sizeof *plan->order);
    plan->fallback = KT_NONE;
    if (!entries || !plan->new_views || !plan->order) {
        return kt_fail_memory(plan->job->error);
    }
    for (uint32_t i = 0; i < count; i++) {
        entries[i] = entry_of(plan, i, compress);
    }
    if ((compress && !add_views(plan, entries, count, false)) ||
        !add_views(plan, entries, count, true)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        plan->order[i] = entries[i].ranks[INDEX];
    }
    return !plan->layout.failed || kt_fail_memory(plan->job->error);
}
