/* Advice on a file's size, and the reasons why a comparison failed. */
#include "report/remarks.h"

#include <math.h>

#include "base/figure.h"

const char *kt_size_advice(const keytrim_weight *weight) {
    const uint64_t meshes = weight->meshopt_meshes || weight->draco_meshes ? 0 : weight->mesh_bytes;
    const uint64_t textures = weight->texture_bytes;
    if (2 * (meshes + textures) <= weight->file_bytes) {
        return NULL;
    }
    /* The lesser of the two is worth a second tool from a third of the other. */
    if (3 * textures < meshes) {
        return "Meshes are most of the size: shrink them with npx keytrim --gltfpack.";
    }
    if (3 * meshes < textures) {
        return "Textures are most of the size: shrink them with glTF-Transform, before keytrim.";
    }
    return "Meshes and textures are most of the size: shrink them with glTF-Transform before "
           "keytrim, or the meshes with npx keytrim --gltfpack.";
}

static void write_excess(kt_buffer *out, const kt_excess *excess, kt_excess_kind kind) {
    static const char *const subjects[KT_EXCESS_KINDS] = {[KT_EXCESS_WORLD] = "node",
                                                          [KT_EXCESS_PLANTED] = "planted node",
                                                          [KT_EXCESS_WEIGHT] =
                                                              "a morph weight or expression",
                                                          [KT_EXCESS_CURVE] = "curve"};
    const keytrim_peak *peak = &excess->peak;
    kt_buffer_format(out, "In clip \"%s\", %s", peak->clip, subjects[kind]);
    if (peak->target) {
        kt_buffer_format(out, " \"%s\"", peak->target);
    }
    kt_buffer_format(out, " is off by %s",
                     isfinite(peak->error) ? kt_figure_amount(peak->error, excess->unit).text
                                           : "more than can be measured");
    if (peak->target) {
        kt_buffer_format(out, " at %s", kt_figure_time(peak->time).text);
    }
    if (excess->allowed > 0) {
        kt_buffer_format(out, ", where %s is allowed",
                         kt_figure_amount(excess->allowed, excess->unit).text);
    }
    kt_buffer_text(out, ".");
}

size_t kt_list_failures(kt_arena *arena, const kt_outcome *outcome,
                        const char *lines[KT_MOST_FAILURES]) {
    size_t count = 0;
    if (!outcome->summary.comparison || outcome->summary.within_tolerance) {
        return 0;
    }
    if (outcome->nothing_matched) {
        lines[count++] = "Nothing matched: the files have no animation in common.";
        return count;
    }
    for (kt_excess_kind kind = 0; kind < KT_EXCESS_KINDS; kind++) {
        if (outcome->excesses[kind].share > 1) {
            kt_buffer line = {.arena = arena};
            write_excess(&line, &outcome->excesses[kind], kind);
            if (line.failed) {
                return SIZE_MAX;
            }
            lines[count++] = line.data;
        }
    }
    if (outcome->unmatched_matters) {
        lines[count++] = "Some of the animation is in only one file, and so was not compared.";
    }
    if (!count) {
        lines[count++] = "A curve differs by more than its own tolerance.";
    }
    return count;
}
