/* Getting the old animation's bytes out of the file, even from views that hold other data too. */
#include "gltf/plan.h"

#include <string.h>

typedef struct remover {
    kt_gltf_plan *plan;
    uint32_t granule; /* what stays keeps its alignment to this many bytes */
    /* Per view. */
    bool *touched;     /* it holds an accessor that goes */
    bool *whole;       /* there is no telling which of its bytes are in use */
    uint64_t *spared;  /* the bytes of the accessors that stay, summed */
    uint8_t **cleared; /* if it is compressed and shared: its data, with zeros for what goes */
} remover;

/* The steps in which a plain view can shrink: interleaved data must stay in phase. */
static uint32_t step_of(const remover *r, const kt_gltf_view *view) {
    return view->stride ? view->stride : r->granule;
}

static bool is_indivisible(const remover *r, uint32_t index) {
    const kt_gltf_view *view = &r->plan->file->views[index];
    if (kt_view_is_packed(view)) {
        /* Copying accessors that overlap could take quadratic time. */
        return !view->unpacked || r->spared[index] / 16 > view->range.length ||
               r->plan->file->buffers[view->packed.owner].fixed;
    }
    return step_of(r, view) % r->granule || kt_json_get(view->range.json, "extensions");
}

static void classify_views(remover *r) {
    const kt_gltf_plan *plan = r->plan;
    const kt_gltf *file = plan->file;
    for (uint32_t i = 0; i < file->accessor_count; i++) {
        for (int p = 0; p < KT_PART_COUNT; p++) {
            const kt_extent *part = &file->accessors[i].parts[p];
            if (part->owner != KT_NONE && plan->accessors.freed[i]) {
                r->touched[part->owner] = true;
            } else if (part->owner != KT_NONE) {
                r->spared[part->owner] += part->length ? part->length : 1;
                r->whole[part->owner] |= file->accessors[i].fault && !file->accessors[i].empty;
            }
        }
    }
    kt_mark_referenced(&plan->references, KT_TO_VIEW, r->whole);
    for (uint32_t i = 0; i < file->view_count; i++) {
        r->touched[i] |= file->views[i].obsolete;
        r->whole[i] |= !r->touched[i] || (r->spared[i] && is_indivisible(r, i));
        plan->views.freed[i] = !r->whole[i] && !r->spared[i];
    }
}

/* The padding after dead bytes goes too. */
static void mark_extent(remover *r, const kt_extent *extent, bool live) {
    const uint32_t padding = r->plan->references.addresses_buffers ? 3 : 15;
    kt_layout_mark(&r->plan->layout, extent->owner, extent->offset,
                   extent->offset + extent->length + (live ? 0 : padding), live);
}

/* A shared compressed view keeps its layout, since zeros cost it next to nothing. */
static bool mark_view(remover *r, uint32_t index) {
    const kt_gltf_view *view = &r->plan->file->views[index];
    const bool repacked = kt_view_is_packed(view) && !r->whole[index] && r->spared[index];
    mark_extent(r, &view->range, r->whole[index] || repacked);
    if (kt_view_is_packed(view)) {
        mark_extent(r, &view->packed, r->whole[index]);
    }
    if (repacked) {
        r->cleared[index] = kt_alloc_zeroed(r->plan->job->arena, (size_t)view->range.length, 1);
    }
    return !repacked || r->cleared[index] || kt_fail_memory(r->plan->job->error);
}

static void spare_part(remover *r, const kt_extent *part) {
    const kt_gltf_view *view = &r->plan->file->views[part->owner];
    const uint64_t step = kt_view_is_packed(view) ? view->packed_stride : step_of(r, view);
    /* An empty part keeps one step, even at the very end, since a view may not be empty. */
    const bool past = part->offset && part->offset == view->range.length;
    const uint64_t start = (part->offset - past) / step * step;
    uint64_t end = (part->offset + (part->length ? part->length : 1) + step - 1) / step * step;
    end = end < view->range.length ? end : view->range.length;
    if (kt_view_is_packed(view)) {
        memcpy(r->cleared[part->owner] + start, view->unpacked + start, (size_t)(end - start));
    } else {
        kt_layout_mark(&r->plan->layout, view->range.owner, view->range.offset + start,
                       view->range.offset + end, true);
    }
}

static void spare_accessors(remover *r) {
    const kt_gltf *file = r->plan->file;
    for (uint32_t i = 0; i < file->accessor_count; i++) {
        for (int p = 0; p < KT_PART_COUNT && !r->plan->accessors.freed[i]; p++) {
            const kt_extent *part = &file->accessors[i].parts[p];
            if (part->owner != KT_NONE && !r->whole[part->owner]) {
                spare_part(r, part);
            }
        }
    }
}

static bool repack(remover *r, uint32_t index) {
    kt_gltf_plan *plan = r->plan;
    const kt_gltf_view *view = &plan->file->views[index];
    const kt_bytes data = {r->cleared[index], (size_t)view->range.length};
    kt_bytes packed;
    if (!kt_compress(plan->job, data, view->packed_stride, kt_codec_version(plan->file, view), true,
                     &packed)) {
        return false;
    }
    plan->repacked[index] = kt_layout_append(&plan->layout, view->packed.owner, packed);
    return true;
}

bool kt_plan_removal(kt_gltf_plan *plan) {
    kt_arena *arena = plan->job->arena;
    const uint32_t count = plan->views.old_count = plan->file->view_count;
    /* EXT_structural_metadata, for one, aligns its views to 8 bytes. */
    remover r = {.plan = plan,
                 .granule = plan->references.incomplete ? 8 : 4,
                 .touched = kt_alloc_zeroed(arena, count, sizeof *r.touched),
                 .spared = kt_alloc_zeroed(arena, count, sizeof *r.spared),
                 .whole = kt_alloc_zeroed(arena, count, sizeof *r.whole),
                 .cleared = kt_alloc_zeroed(arena, count, sizeof *r.cleared)};
    plan->views.freed = kt_alloc(arena, count, sizeof *plan->views.freed);
    plan->repacked = kt_alloc_zeroed(arena, count, sizeof *plan->repacked);
    if (!r.touched || !r.spared || !r.whole || !r.cleared || !plan->views.freed ||
        !plan->repacked) {
        return kt_fail_memory(plan->job->error);
    }
    classify_views(&r);
    bool ok = kt_layout_make(plan->job, plan->file, &plan->layout);
    for (uint32_t i = 0; ok && i < count; i++) {
        ok = mark_view(&r, i);
    }
    if (ok) {
        spare_accessors(&r);
        kt_layout_cut(&plan->layout, plan->references.addresses_buffers ? 0 : r.granule);
    }
    for (uint32_t i = 0; ok && i < count; i++) {
        ok = !r.cleared[i] || repack(&r, i);
    }
    return ok;
}
