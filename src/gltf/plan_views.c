/* Ordering the new arrays, laying them out in buffer views, and compressing those. */
#include <math.h>

#include "anim/cost.h"
#include "base/gzip.h"
#include "gltf/plan.h"
#include "meshopt/meshopt.h"

/* ---- The order of the new arrays, which decides how well their data and their JSON compress */

typedef struct array_list {
    kt_array **items;
    size_t count;
} array_list;

/* The arrays lie in one block, in the order of their first use. That settles ties. */
static int compare_arrays(const void *left, const void *right) {
    const kt_array *a = *(kt_array *const *)left;
    const kt_array *b = *(kt_array *const *)right;
    if (a->group != b->group) {
        return KT_ORDER(a->group, b->group);
    }
    return a->rank != b->rank ? KT_ORDER(a->rank, b->rank) : KT_ORDER(a, b);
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

static bool moves(const kt_array *array) {
    return array->bytes.size > 2 * (size_t)array->key_size;
}

/* In a plain view, sizes that would need padding come last, and constants first: they are many, and
 * their offsets are then short. One joint tends to move alike in all clips. */
static uint64_t rank_of(const kt_array *array) {
    const uint64_t padding = array->bytes.size % 2 ? 2 : array->bytes.size % 4 / 2;
    const uint64_t moving = moves(array);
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
                 (moves(last) != moves(next) ? 10.0F : 0);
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

static kt_bytes encode(kt_arena *arena, kt_bytes data, uint32_t stride, unsigned version,
                       kt_packing packing) {
    kt_buffer out = {.arena = arena};
    kt_meshopt_encode(data.data, (kt_elements){data.size / stride, stride}, version, packing, &out);
    return kt_bytes_at(out.data, out.size);
}

static size_t gzip_size(kt_arena *arena, kt_bytes bytes) {
    return kt_gzip_size(arena, bytes.data, bytes.size);
}

/* Tries part of the data in the two ways that may be shortest after gzip. */
kt_bytes kt_compress(kt_arena *arena, kt_bytes data, uint32_t stride, unsigned version,
                     bool shortest) {
    if (shortest) {
        return encode(arena, data, stride, version, KT_PACK_SHORTEST);
    }
    /* A larger trial would choose better for few views, and take time from all. A byte after gzip
     * counts as so many before it, so that a stream does not double for a gain that nobody sees. */
    enum { TRIAL_BYTES = 16 << 10, GZIP_WEIGHT = 32 };
    const size_t count = data.size / stride;
    const size_t tried = data.size < TRIAL_BYTES ? count : TRIAL_BYTES / stride;
    const kt_bytes part = {data.data + (count - tried) / 2 * stride, tried * stride};
    const kt_bytes coded = encode(arena, part, stride, version, KT_PACK_ENTROPY);
    const kt_bytes literal = encode(arena, part, stride, version, KT_PACK_LITERAL);
    const bool repeats = GZIP_WEIGHT * gzip_size(arena, literal) + literal.size <
                         GZIP_WEIGHT * gzip_size(arena, coded) + coded.size;
    if (tried == count) {
        return repeats ? literal : coded;
    }
    return encode(arena, data, stride, version, repeats ? KT_PACK_LITERAL : KT_PACK_ENTROPY);
}

/* The arrays of one view, on their way through the codec. */
typedef struct coded_view {
    const kt_gltf_plan *plan;
    array_list list;
    kt_bytes data;
    kt_bytes coded;
    bool plain; /* it is better so */
} coded_view;

/* Whether a view is so small that the codec's JSON and tail outweigh what it saves. Timelines
 * repeat each other's times, which gzip sees only if they are plain, so larger ones are tried
 * too. */
static bool is_better_plain(kt_arena *arena, const coded_view *view) {
    const kt_array *first = view->list.items[0];
    enum { MOST_VALUES = 2048, MOST_TIMES = 8192, EXTENSION_COST = 40 };
    const kt_filter filter = kt_filter_of(first->storage);
    /* Decoders of quaternions differ in the last bit, so undoing that filter is not lossless. */
    if (view->data.size > (first->is_times ? MOST_TIMES : MOST_VALUES) ||
        (view->plan->content->compressed && filter == KT_FILTER_QUATERNION)) {
        return false;
    }
    return gzip_size(arena, kt_unfiltered(arena, filter, view->data)) <=
           gzip_size(arena, view->coded) + EXTENSION_COST;
}

static void compress_view(kt_job *job, void *context, size_t index) {
    coded_view *view = (coded_view *)context + index;
    const array_list list = view->list;
    const uint32_t stride = list.items[0]->stride;
    if (!list.items[0]->is_times) {
        chain_arrays(list);
    }
    const uint64_t count = (lay_out(list) + stride - 1) / stride;
    uint8_t *bytes =
        kt_alloc_zeroed(job->arena, count < SIZE_MAX ? (size_t)count : SIZE_MAX, stride);
    for (size_t i = 0; i < list.count; i++) {
        memcpy(bytes + list.items[i]->offset, list.items[i]->bytes.data, list.items[i]->bytes.size);
        /* Accessors that differ only in their offset then follow each other. */
        list.items[i]->rank = (uint64_t)list.items[i]->bytes.size << 32 | list.items[i]->offset;
    }
    view->data = (kt_bytes){bytes, (size_t)count * stride};
    sort_arrays(list);
    view->coded = kt_compress(job->arena, view->data, stride, kt_plan_codec_version(view->plan),
                              view->plan->shortest);
    view->plain = is_better_plain(job->arena, view);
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
                kt_unfiltered(plan->arena, kt_filter_of(array->storage), array->bytes);
            kt_byte_list_add(&plan->stored, bytes);
            kt_byte_list_add(&plan->layout.buffers[array->buffer].appended, bytes);
        }
    }
}

/* New compressed views join the file's own if their extension allows the codec's version, so that
 * they need no new extension or buffer. */
static void choose_fallback(kt_gltf_plan *plan) {
    const kt_gltf *file = plan->file;
    plan->fallback = file->buffer_count + (plan->spare_buffer == file->buffer_count);
    plan->khr = kt_plan_codec_version(plan);
    for (uint32_t i = 0; i < file->view_count; i++) {
        if (file->views[i].compressed && (file->views[i].khr || !plan->khr) &&
            !file->buffers[file->views[i].range.owner].fixed) {
            plan->fallback = file->views[i].range.owner;
            plan->khr = file->views[i].khr;
            return;
        }
    }
}

static void fill_coded_view(kt_gltf_plan *plan, const coded_view *own, kt_new_view *view) {
    if (plan->fallback == KT_NONE) {
        choose_fallback(plan);
    }
    /* Only the size of a placeholder is ever used. */
    const kt_filter filter =
        kt_plan_has_fallback_data(plan) ? kt_filter_of(view->first->storage) : KT_FILTER_NONE;
    const kt_bytes played = kt_unfiltered(plan->arena, filter, own->data);
    kt_byte_list_add(&plan->stored, own->coded);
    view->compressed = kt_layout_append(&plan->layout, view->first->buffer, own->coded);
    view->range = kt_layout_append(&plan->layout, plan->fallback, played);
}

/* Adds the compressed views of a sorted list, and marks the arrays of the others as plain. */
static void add_coded_views(kt_gltf_plan *plan, array_list rest, uint32_t *numbered) {
    coded_view *views = kt_alloc(plan->arena, rest.count, sizeof *views);
    size_t count = 0;
    while (rest.count) {
        views[count++] = (coded_view){.plan = plan, .list = take_view(&rest)};
    }
    kt_job coding = kt_job_within(plan->job, plan->arena, 0, 0.6);
    kt_job_each(&coding, count, compress_view, views);
    for (size_t v = 0; v < count; v++) {
        for (size_t i = 0; views[v].plain && i < views[v].list.count; i++) {
            place_array(views[v].list.items[i], 0);
        }
        if (!views[v].plain) {
            fill_coded_view(plan, &views[v], add_view(plan, views[v].list, numbered));
        }
    }
}

/* The arrays with keys that no compressed view has taken, in the order of their first use. */
static array_list list_plain_arrays(const kt_gltf_plan *plan) {
    array_list list = {kt_alloc(plan->arena, plan->accessors.new_count, sizeof(kt_array *)), 0};
    for (uint32_t i = 0; i < plan->accessors.new_count; i++) {
        list.items[list.count] = &plan->arrays[i];
        list.count += plan->arrays[i].bytes.size && !plan->arrays[i].stride;
    }
    return list;
}

void kt_plan_views(kt_gltf_plan *plan) {
    const uint32_t count = plan->accessors.new_count;
    plan->order = kt_alloc(plan->arena, count, sizeof *plan->order);
    plan->new_views = kt_alloc(plan->arena, count, sizeof *plan->new_views);
    array_list all = list_plain_arrays(plan);
    for (size_t i = 0; i < all.count; i++) {
        place_array(all.items[i], kt_plan_compresses(plan) ? stride_of(all.items[i]) : 0);
    }
    if (plan->options->caller->dedup || !plan->options->own_times) {
        nest_timelines(all);
    }
    uint32_t numbered = 0;
    if (kt_plan_compresses(plan)) {
        sort_arrays(all);
        add_coded_views(plan, all, &numbered);
        all = list_plain_arrays(plan);
    }
    sort_arrays(all);
    while (all.count) {
        const array_list list = take_view(&all);
        fill_plain_view(plan, list, add_view(plan, list, &numbered));
    }
    for (uint32_t i = 0; numbered < count; i++) {
        plan->order[numbered] = i;
        numbered += !plan->arrays[i].bytes.size;
    }
}
