/* An editor curve names its source by path and attribute, as "m_LocalPosition.x" does a component
 * of a position curve. Curves of other properties must agree in class and script too. */
#include "unity/copies.h"

#include <stdlib.h>

typedef struct binding {
    const char *path;
    const char *attribute;
    size_t length; /* of the attribute */
    uint64_t component;
    const kt_unity_curve *curve;
} binding;

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_targets(const binding *a, const binding *b) {
    int order = strcmp(a->path, b->path);
    order = order ? order : ORDER(a->length, b->length);
    order = order ? order : memcmp(a->attribute, b->attribute, a->length);
    return order ? order : ORDER(a->component, b->component);
}

static int compare_bindings(const void *left, const void *right) {
    const binding *a = left;
    const binding *b = right;
    const int order = compare_targets(a, b);
    return order ? order : ORDER(a->curve, b->curve);
}

/* The one curve with a binding; NULL if there is none, or several. */
static const kt_unity_curve *find(const binding *sorted, size_t count, binding wanted) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare_targets(&sorted[middle], &wanted) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const bool found = low < count && !compare_targets(&sorted[low], &wanted) &&
                       (low + 1 == count || compare_targets(&sorted[low + 1], &wanted));
    return found ? sorted[low].curve : NULL;
}

static kt_unity_copy find_source(const binding *sorted, size_t count, const kt_unity_curve *curve) {
    static const char rotation[] = "m_LocalRotation";
    const char *name = curve->attribute;
    int axis = 0;
    const size_t stem = kt_attribute_stem(name, &axis);
    if (curve->section->copies == KT_COPY_EULER_EDITOR) {
        const binding wanted = {curve->path, rotation, strlen(rotation), 0, NULL};
        const bool angle = curve->curve.kind == KEYTRIM_CURVE_EULER && axis >= 0 && axis < 3;
        return (kt_unity_copy){angle ? find(sorted, count, wanted) : NULL, (uint32_t)axis,
                               stem != strlen("localEulerAngles")};
    }
    const kt_unity_curve *scalar =
        find(sorted, count, (binding){curve->path, name, strlen(name), curve->component, NULL});
    if (scalar || axis < 0) {
        return (kt_unity_copy){.source = scalar && scalar->curve.width == 1 ? scalar : NULL};
    }
    const kt_unity_curve *vector = find(sorted, count, (binding){curve->path, name, stem, 0, NULL});
    const bool has_axis = vector && vector->curve.width > 1 && (uint32_t)axis < vector->curve.width;
    return (kt_unity_copy){.source = has_axis ? vector : NULL, .axis = (uint32_t)axis};
}

kt_unity_copy *kt_unity_find_copies(const kt_unity_clip *clip, kt_arena *arena) {
    kt_unity_copy *copies = kt_alloc_zeroed(arena, clip->curve_count, sizeof *copies);
    binding *sorted = kt_alloc(arena, clip->curve_count, sizeof *sorted);
    if (!copies || !sorted) {
        return NULL;
    }
    size_t count = 0;
    for (size_t c = 0; c < clip->curve_count; c++) {
        const kt_unity_curve *curve = &clip->curves[c];
        if (curve->section->copies == KT_COPY_RUNTIME) {
            sorted[count++] = (binding){curve->path, curve->attribute, strlen(curve->attribute),
                                        curve->curve.width > 1 ? 0 : curve->component, curve};
        }
    }
    qsort(sorted, count, sizeof *sorted, compare_bindings);
    for (size_t i = 0; i < clip->curve_count; i++) {
        if (!(clip->curves[i].section->copies & KT_COPY_RUNTIME)) {
            copies[i] = find_source(sorted, count, &clip->curves[i]);
        }
    }
    kt_release(arena, sorted);
    return copies;
}
