#include "reduce/curve_draft.h"

static bool allocate_lists(kt_curve_edit *edit, uint32_t count, kt_arena *arena) {
    uint32_t *sources = kt_alloc_zeroed(arena, count, sizeof *edit->sources + sizeof *edit->flags);
    if (sources) {
        edit->sources = sources;
        edit->flags = (uint8_t *)(sources + count);
    }
    return sources != NULL;
}

bool kt_curve_edit_start(kt_curve_edit *edit, const kt_curve *curve, kt_arena *arena) {
    edit->curve = *curve;
    if (!allocate_lists(edit, curve->count, arena)) {
        return false;
    }
    for (uint32_t i = 0; i < curve->count; i++) {
        edit->sources[i] = i;
    }
    return true;
}

bool kt_curve_edit_keep(kt_curve_edit *edit, const uint32_t *indices, uint32_t count,
                        kt_arena *arena) {
    const kt_curve_edit old = *edit;
    if (count == old.curve.count) {
        return true;
    }
    if (!allocate_lists(edit, count, arena)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        edit->sources[i] = old.sources[indices[i]];
        edit->flags[i] = old.flags[indices[i]];
    }
    return kt_curve_select(&old.curve, indices, count, arena, &edit->curve);
}
