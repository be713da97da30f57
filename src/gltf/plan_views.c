/* Ordering the new arrays, laying them out in buffer views, and compressing those. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "anim/cost.h"
#include "base/gzip.h"
#include "gltf/plan.h"
#include "meshopt/meshopt.h"

/* ---- The order of the new arrays, which decides how well their data and their JSON compress */

typedef struct array_list {
    kt_array **items;
    size_t count;
} array_list;

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

/* The arrays lie in one block, in the order of their first use. That settles ties. */
static int compare_arrays(const void *left, const void *right) {
    const kt_array *a = *(kt_array *const *)left;
    const kt_array *b = *(kt_array *const *)right;
    if (a->group != b->group) {
        return compare(a->group, b->group);
    }
    return a->rank != b->rank ? compare(a->rank, b->rank) : (a > b) - (a < b);
}

/* In the order of a dictionary, a timeline comes just before those that begin with it. */
static int compare_timelines(const void *left, const void *right) {
    const kt_array *a = *(kt_array *const *)left;
    const kt_array *b = *(kt_array *const *)right;
    const size_t shorter = a->bytes.size < b->bytes.size ? a->bytes.size : b->bytes.size;
    const int order = a->group == b->group ? memcmp(a->bytes.data, b->bytes.data, shorter) : 0;
    return order ? order : compare_arrays(left, right);
}

/* Gives a `host` to each timeline with which a longer one begins. Reorders the list. */
static void nest_timelines(array_list list) {
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++) {
        kt_array *array = list.items[i];
        if (array->is_times) {
            list.items[i] = list.items[count];
            list.items[count++] = array;
        }
    }
    qsort(list.items, count, sizeof(kt_array *), compare_timelines);
    for (; count > 1; count--) {
        kt_array *array = list.items[count - 2];
        const kt_array *next = list.items[count - 1];
        if (array->group == next->group && array->bytes.size <= next->bytes.size &&
            memcmp(array->bytes.data, next->bytes.data, array->bytes.size) == 0) {
            array->host = next->host ? next->host : next;
        }
    }
}

/* The byte of a filtered key that tells its precision, and for a quaternion its largest part. */
static uint8_t precision_of(const kt_array *array) {
    const uint8_t *key = array->bytes.data;
    if (array->storage == KT_STORAGE_QUATERNION) {
        uint8_t bits = 0;
        for (unsigned scale = (unsigned)key[7] << 6 | key[6] >> 2; scale; scale >>= 1) {
            bits++;
        }
        return (uint8_t)(bits << 2 | (key[6] & 3));
    }
    return array->storage == KT_STORAGE_EXPONENTIAL ? key[3] ^ 0x80 : 0;
}

/* In a plain view, sizes that would need padding come last, and constants first: they are many, and
 * their offsets are then short. One joint tends to move alike in all clips. */
static uint64_t rank_of(const kt_array *array) {
    const uint64_t padding = array->bytes.size % 2 ? 2 : array->bytes.size % 4 / 2;
    const uint64_t moving = array->track->count > 2;
    if (array->is_times) {
        return moving << 44 | array->track->count;
    }
    return padding << 45 | moving << 44 | (uint64_t)(1 + array->track->path) << 40 |
           (uint64_t)(array->stride ? precision_of(array) : 0) << 32 | array->track->node;
}

/* Sets the codec's stride, or 0 for none, and with it the array's view and its place there. */
static void place_array(kt_array *array, uint32_t stride) {
    const uint32_t form =
        (uint32_t)kt_filter_of(array->storage) << 10 | stride << 1 | !array->is_times;
    const uint64_t notes = array->old_view ? array->old_view->notes : 0;
    array->stride = stride;
    array->group = (uint64_t)array->buffer << 44 | notes << 12 | (stride ? form : 0);
    array->rank = rank_of(array);
}

static void sort_arrays(array_list list) {
    qsort(list.items, list.count, sizeof(kt_array *), compare_arrays);
}

/* Takes from a sorted list the first arrays that can share a view. */
static array_list take_view(array_list *rest) {
    array_list view = {rest->items, 1};
    while (view.count < rest->count && view.items[view.count]->group == view.items[0]->group) {
        view.count++;
    }
    *rest = (array_list){rest->items + view.count, rest->count - view.count};
    return view;
}

/* About the bits that it costs for `next` to follow `last`; counting stops at `least`. */
static float cost_of_joining(const kt_array *last, const kt_array *next, const float *steps,
                             float least) {
    enum { MOST_BYTES = 16 };
    const uint8_t *from = last->bytes.data + last->bytes.size - last->key_size;
    const size_t size = last->key_size < next->key_size ? last->key_size : next->key_size;
    /* The codec works on 16 keys at once, so unlike tracks spoil each other's ends too. */
    float bits = (last->bytes.size != next->bytes.size ? 3.0F : 0) +
                 ((last->track->count > 2) != (next->track->count > 2) ? 10.0F : 0);
    for (size_t i = 0; i < size && i < MOST_BYTES && bits < least; i++) {
        bits += steps[(uint8_t)(next->bytes.data[i] - from[i])];
    }
    return bits;
}

/* Reorders the arrays of a compressed view so that each begins near where the last one ended. */
static void chain_arrays(array_list view) {
    /* Sorting has brought the likely candidates near, and the time stays linear. */
    enum { WINDOW = 16 };
    float steps[256];
    for (int32_t i = 0; i < 256; i++) {
        steps[i] = kt_cost_step(i < 128 ? i : i - 256) + (i ? 3.0F : 0);
    }
    for (size_t i = 1; i < view.count; i++) {
        size_t best = i;
        float least = INFINITY;
        for (size_t j = i; j < view.count && j < i + WINDOW; j++) {
            const float bits = cost_of_joining(view.items[i - 1], view.items[j], steps, least);
            best = bits < least ? j : best;
            least = bits < least ? bits : least;
        }
        kt_array *chosen = view.items[best];
        memmove(view.items + i + 1, view.items + i, (best - i) * sizeof(kt_array *));
        view.items[i] = chosen;
    }
}

/* ---- Laying the new arrays out in views, and compressing those */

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
    return stride <= KT_MESHOPT_MAX_STRIDE ? stride : 4;
}

/* Sets the offsets of a view's arrays, and returns its size. */
static uint64_t lay_out(array_list list) {
    uint64_t size = 0;
    for (size_t i = 0; i < list.count; i++) {
        kt_array *array = list.items[i];
        const uint32_t alignment = component_size(array);
        if (!array->host) {
            array->offset = (size + alignment - 1) / alignment * alignment;
            size = array->offset + array->bytes.size;
        }
    }
    for (size_t i = 0; i < list.count; i++) {
        kt_array *array = list.items[i];
        array->offset = array->host ? array->host->offset : array->offset;
    }
    return size;
}

static bool encode(kt_job *job, kt_bytes data, uint32_t stride, unsigned version,
                   kt_packing packing, kt_bytes *packed) {
    kt_buffer out = {.arena = job->arena};
    kt_meshopt_encode(data.data, (kt_elements){data.size / stride, stride}, version, packing, &out);
    *packed = (kt_bytes){(const uint8_t *)out.data, out.size};
    return !out.failed || kt_fail_memory(job->error);
}

/* Tries part of the data in the two ways that may be shortest after gzip. */
bool kt_compress(kt_job *job, kt_bytes data, uint32_t stride, unsigned version, bool shortest,
                 kt_bytes *packed) {
    if (shortest) {
        return encode(job, data, stride, version, KT_PACK_SHORTEST, packed);
    }
    /* A larger trial would choose better for few views, and take time from all. A byte after gzip
     * counts as so many before it, so that a stream does not double for a gain that nobody sees. */
    enum { TRIAL_BYTES = 16 << 10, GZIP_WEIGHT = 32 };
    const size_t count = data.size / stride;
    const size_t tried = data.size < TRIAL_BYTES ? count : TRIAL_BYTES / stride;
    const kt_bytes part = {data.data + (count - tried) / 2 * stride, tried * stride};
    kt_packing best = KT_PACK_ENTROPY;
    size_t least = SIZE_MAX;
    for (kt_packing packing = KT_PACK_ENTROPY; packing <= KT_PACK_LITERAL; packing++) {
        kt_bytes trial;
        const size_t gzipped = encode(job, part, stride, version, packing, &trial)
                                   ? kt_gzip_size(job->arena, trial.data, trial.size)
                                   : 0;
        if (!gzipped) {
            return kt_fail_memory(job->error);
        }
        if (GZIP_WEIGHT * gzipped + trial.size < least) {
            least = GZIP_WEIGHT * gzipped + trial.size;
            best = packing;
            *packed = trial;
        }
    }
    return tried == count || encode(job, data, stride, version, best, packed);
}

/* The arrays of one view, on their way through the codec. */
typedef struct packed_view {
    const kt_gltf_plan *plan;
    array_list list;
    kt_bytes data;
    kt_bytes packed;
    bool plain; /* it is better so */
} packed_view;

/* Finds if a view is so small that the codec's JSON and tail outweigh what it saves. Timelines
 * repeat each other's times, which gzip sees only if they are plain, so larger ones are tried too.
 */
static bool weigh_plain(kt_job *job, packed_view *view) {
    const kt_array *first = view->list.items[0];
    enum { MOST_VALUES = 2048, MOST_TIMES = 8192, EXTENSION_COST = 40 };
    const kt_filter filter = kt_filter_of(first->storage);
    /* Decoders of quaternions differ in the last bit, so undoing that filter is not lossless. */
    if (view->data.size > (first->is_times ? MOST_TIMES : MOST_VALUES) ||
        (view->plan->content->compressed && filter == KT_FILTER_QUATERNION)) {
        return true;
    }
    const kt_bytes played = kt_unfiltered(job->arena, filter, view->data);
    const size_t plain = played.data ? kt_gzip_size(job->arena, played.data, played.size) : 0;
    const size_t packed = kt_gzip_size(job->arena, view->packed.data, view->packed.size);
    view->plain = plain <= packed + EXTENSION_COST;
    return (plain && packed) || kt_fail_memory(job->error);
}

static bool pack_view(kt_job *job, void *context, size_t index) {
    packed_view *view = (packed_view *)context + index;
    const array_list list = view->list;
    const uint32_t stride = list.items[0]->stride;
    if (!list.items[0]->is_times) {
        chain_arrays(list);
    }
    const uint64_t count = (lay_out(list) + stride - 1) / stride;
    uint8_t *bytes =
        count == (size_t)count ? kt_alloc_zeroed(job->arena, (size_t)count, stride) : NULL;
    if (!bytes) {
        return kt_fail_memory(job->error);
    }
    for (size_t i = 0; i < list.count; i++) {
        memcpy(bytes + list.items[i]->offset, list.items[i]->bytes.data, list.items[i]->bytes.size);
        /* Accessors that differ only in their offset then follow each other. */
        list.items[i]->rank = (uint64_t)list.items[i]->bytes.size << 32 | list.items[i]->offset;
    }
    view->data = (kt_bytes){bytes, (size_t)count * stride};
    sort_arrays(list);
    return kt_compress(job, view->data, stride, kt_plan_codec_version(view->plan),
                       view->plan->shortest, &view->packed) &&
           weigh_plain(job, view);
}

/* Starts the next view, whose accessors come next. */
static kt_new_view *add_view(kt_gltf_plan *plan, array_list list, uint32_t *numbered) {
    for (size_t i = 0; i < list.count; i++) {
        list.items[i]->view = plan->views.new_count;
        plan->order[(*numbered)++] = (uint32_t)(list.items[i] - plan->arrays);
    }
    kt_new_view *view = &plan->new_views[plan->views.new_count++];
    *view = (kt_new_view){.first = list.items[0]};
    return view;
}

/* Their order leaves no gaps between the arrays. */
static void fill_plain_view(kt_gltf_plan *plan, array_list list, kt_new_view *view) {
    view->range = kt_layout_append(&plan->layout, view->first->buffer, (kt_bytes){0});
    view->range.length = lay_out(list);
    for (size_t i = 0; i < list.count; i++) {
        const kt_array *array = list.items[i];
        if (!array->host) {
            const kt_bytes bytes =
                kt_unfiltered(plan->job->arena, kt_filter_of(array->storage), array->bytes);
            kt_byte_list_add(&plan->stored, bytes.data, bytes.size);
            kt_byte_list_add(&plan->layout.buffers[array->buffer].appended, bytes.data, bytes.size);
        }
    }
}

/* New compressed views join the file's own if their extension allows the codec's version, so that
 * they need no new extension or buffer. */
static void choose_fallback(kt_gltf_plan *plan) {
    const kt_gltf *file = plan->file;
    plan->fallback = file->buffer_count;
    plan->khr = kt_plan_codec_version(plan);
    for (uint32_t i = 0; i < file->view_count; i++) {
        if (kt_view_is_packed(&file->views[i]) && (file->views[i].khr || !plan->khr) &&
            !file->buffers[file->views[i].range.owner].fixed) {
            plan->fallback = file->views[i].range.owner;
            plan->khr = file->views[i].khr;
            return;
        }
    }
}

static void fill_packed_view(kt_gltf_plan *plan, const packed_view *own, kt_new_view *view) {
    if (plan->fallback == KT_NONE) {
        choose_fallback(plan);
    }
    /* Only the size of a placeholder is ever used. */
    const kt_filter filter =
        kt_plan_has_fallback_data(plan) ? kt_filter_of(view->first->storage) : KT_FILTER_NONE;
    const kt_bytes played = kt_unfiltered(plan->job->arena, filter, own->data);
    kt_byte_list_add(&plan->stored, own->packed.data, own->packed.size);
    view->packed = kt_layout_append(&plan->layout, view->first->buffer, own->packed);
    view->range = kt_layout_append(&plan->layout, plan->fallback, played);
    plan->stored.failed |= plan->layout.buffers[plan->fallback].appended.failed;
}

/* Adds the compressed views of a sorted list, and marks the arrays of the others as plain. */
static bool add_packed_views(kt_gltf_plan *plan, array_list rest, uint32_t *numbered) {
    packed_view *views = kt_alloc(plan->job->arena, rest.count, sizeof *views);
    size_t count = 0;
    while (views && rest.count) {
        views[count++] = (packed_view){.plan = plan, .list = take_view(&rest)};
    }
    kt_job packing = kt_job_within(plan->job, plan->job->arena, 0, 0.6);
    const bool done =
        views ? kt_job_run(&packing, count, pack_view, views) : kt_fail_memory(plan->job->error);
    for (size_t v = 0; done && v < count; v++) {
        for (size_t i = 0; views[v].plain && i < views[v].list.count; i++) {
            place_array(views[v].list.items[i], 0);
        }
        if (!views[v].plain) {
            fill_packed_view(plan, &views[v], add_view(plan, views[v].list, numbered));
        }
    }
    return done;
}

bool kt_plan_views(kt_gltf_plan *plan) {
    const uint32_t count = plan->accessors.new_count;
    array_list all = {kt_alloc(plan->job->arena, count, sizeof(kt_array *)), count};
    plan->order = kt_alloc(plan->job->arena, count, sizeof *plan->order);
    plan->new_views = kt_alloc(plan->job->arena, count, sizeof *plan->new_views);
    if (!all.items || !plan->order || !plan->new_views) {
        return kt_fail_memory(plan->job->error);
    }
    for (uint32_t i = 0; i < count; i++) {
        all.items[i] = &plan->arrays[i];
        place_array(all.items[i], kt_plan_compresses(plan) ? stride_of(all.items[i]) : 0);
    }
    if (plan->options->dedup || !plan->options->own_times) {
        nest_timelines(all);
    }
    uint32_t numbered = 0;
    if (kt_plan_compresses(plan)) {
        sort_arrays(all);
        if (!add_packed_views(plan, all, &numbered)) {
            return false;
        }
        all.count = 0;
        for (uint32_t i = 0; i < count; i++) {
            all.items[all.count] = &plan->arrays[i];
            all.count += !plan->arrays[i].stride;
        }
    }
    sort_arrays(all);
    while (all.count) {
        const array_list list = take_view(&all);
        fill_plain_view(plan, list, add_view(plan, list, &numbered));
    }
    return true;
}
