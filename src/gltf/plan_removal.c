/* Getting the old animation's bytes out of the file, even from views that hold other data too. */
#include "gltf/plan.h"

/* What becomes of a view. */
typedef struct fate {
    bool touched;     /* it holds an accessor that goes */
    bool whole;       /* there is no telling which of its bytes are in use */
    uint64_t spared;  /* the bytes of the accessors that stay, summed */
    uint8_t *cleared; /* if it is compressed and shared: its data, with zeros for what goes */
} fate;

/* What stays keeps its alignment to this many bytes. EXT_structural_metadata, for one, needs 8. */
static uint32_t granule_of(const kt_gltf_plan *plan) {
    return plan->references.incomplete ? 8 : 4;
}

/* The steps in which a view can shrink: interleaved data must stay in phase. */
static uint32_t step_of(const kt_gltf_plan *plan, const kt_gltf_view *view) {
    return view->compressed ? view->codec_stride : view->stride ? view->stride : granule_of(plan);
}

static bool is_indivisible(const kt_gltf_plan *plan, const kt_gltf_view *view, uint64_t spared) {
    if (view->compressed) {
        /* Copying accessors that overlap could take quadratic time. */
        return !view->decompressed || spared / 16 > view->range.length ||
               plan->file->buffers[view->stored.owner].fixed;
    }
    return step_of(plan, view) % granule_of(plan) || kt_json_get(view->range.json, "extensions");
}

static void count_accessor(const kt_gltf_accessor *accessor, bool freed, fate *fates) {
    for (uint32_t p = 0; p < accessor->part_count; p++) {
        fate *own = &fates[accessor->parts[p].owner];
        own->touched |= freed;
        if (!freed) {
            own->spared += accessor->parts[p].length ? accessor->parts[p].length : 1;
            own->whole |= accessor->fault && !accessor->empty;
        }
    }
}

/* The padding after dead bytes goes too. */
static void mark_extent(kt_gltf_plan *plan, const kt_extent *extent, bool live) {
    const uint32_t padding = plan->references.addresses_buffers ? 3 : 15;
    kt_layout_mark(&plan->layout, extent->owner, extent->offset,
                   extent->offset + extent->length + (live ? 0 : padding), live);
}

/* A shared compressed view keeps its layout, since zeros cost it next to nothing. */
static void mark_view(kt_gltf_plan *plan, uint32_t index, fate *own) {
    const kt_gltf_view *view = &plan->file->views[index];
    own->whole |= plan->references.used[KT_TO_VIEW][index] || !(own->touched || view->obsolete) ||
                  (own->spared && is_indivisible(plan, view, own->spared));
    plan->views.freed[index] = !own->whole && !own->spared;
    if (view->compressed && !own->whole && own->spared) {
        own->cleared = kt_alloc_zeroed(plan->arena, (size_t)view->range.length, 1);
    }
    mark_extent(plan, &view->range, own->whole || own->cleared);
    if (view->compressed) {
        mark_extent(plan, &view->stored, own->whole);
    }
}

static void spare_part(kt_gltf_plan *plan, const kt_extent *part, const fate *own) {
    const kt_gltf_view *view = &plan->file->views[part->owner];
    const uint64_t step = step_of(plan, view);
    /* An empty part keeps one step, even at the very end, since a view may not be empty. */
    const bool past = part->offset && part->offset == view->range.length;
    const uint64_t start = (part->offset - past) / step * step;
    uint64_t end = (part->offset + (part->length ? part->length : 1) + step - 1) / step * step;
    end = end < view->range.length ? end : view->range.length;
    if (view->compressed) {
        memcpy(own->cleared + start, view->decompressed + start, (size_t)(end - start));
    } else {
        kt_layout_mark(&plan->layout, view->range.owner, view->range.offset + start,
                       view->range.offset + end, true);
    }
}

void kt_plan_removal(kt_gltf_plan *plan) {
    const kt_gltf *file = plan->file;
    const uint32_t count = plan->views.old_count = file->view_count;
    fate *fates = kt_alloc_zeroed(plan->arena, count, sizeof *fates);
    plan->views.freed = kt_alloc(plan->arena, count, sizeof *plan->views.freed);
    plan->recompressed = kt_alloc_zeroed(plan->arena, count, sizeof *plan->recompressed);
    plan->layout = kt_layout_make(plan->arena, file);
    for (uint32_t i = 0; i < file->accessor_count; i++) {
        count_accessor(&file->accessors[i], plan->accessors.freed[i], fates);
    }
    for (uint32_t i = 0; i < count; i++) {
        mark_view(plan, i, &fates[i]);
    }
    for (uint32_t i = 0; i < file->accessor_count; i++) {
        for (uint32_t p = 0; !plan->accessors.freed[i] && p < file->accessors[i].part_count; p++) {
            const kt_extent *part = &file->accessors[i].parts[p];
            if (!fates[part->owner].whole) {
                spare_part(plan, part, &fates[part->owner]);
            }
        }
    }
    kt_layout_cut(&plan->layout, plan->references.addresses_buffers ? 0 : granule_of(plan));
    for (uint32_t i = 0; i < count; i++) {
        const kt_gltf_view *view = &file->views[i];
        if (fates[i].cleared) {
            const kt_bytes data = kt_bytes_at(fates[i].cleared, view->range.length);
            plan->recompressed[i] = kt_layout_append(
                &plan->layout, view->stored.owner,
                kt_compress(plan->arena, data, view->codec_stride, view->codec_version, true));
        }
    }
}
