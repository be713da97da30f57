#include "reduce/curve_draft.h"

static bool allocate_lists(kt_draft *draft, uint32_t count, kt_arena *arena) {
    uint32_t *sources =
        kt_alloc_zeroed(arena, count, sizeof *draft->sources + sizeof *draft->flags);
    if (sources) {
        draft->sources = sources;
        draft->flags = (uint8_t *)(sources + count);
    }
    return sources != NULL;
}

bool kt_draft_start(kt_draft *draft, const kt_curve *curve, kt_arena *arena) {
    draft->curve = *curve;
    if (!allocate_lists(draft, curve->count, arena)) {
        return false;
    }
    for (uint32_t i = 0; i < curve->count; i++) {
        draft->sources[i] = i;
    }
    return true;
}

bool kt_draft_keep(kt_draft *draft, const uint32_t *indices, uint32_t count, kt_arena *arena) {
    const kt_draft old = *draft;
    if (count == old.curve.count) {
        return true;
    }
    if (!allocate_lists(draft, count, arena)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        draft->sources[i] = old.sources[indices[i]];
        draft->flags[i] = old.flags[indices[i]];
    }
    return kt_curve_select(&old.curve, indices, count, arena, &draft->curve);
}
