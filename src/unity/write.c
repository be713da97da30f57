/* Writes a Unity asset by splicing the input's own bytes: whatever is not a key is copied. */
#include "unity/key.h"
#include "unity/unity.h"

static const char empty_list[] = ": []";

/* Writes the `lines` of each key of the output, which are the curve's own or those of the mapping,
 * and returns their size. */
static size_t write_keys(kt_splicer *splicer, const kt_unity_curve *curve,
                         const char *const *lines) {
    const kt_curve_edit *output = curve->output;
    const size_t start = splicer->size + (size_t)(lines[0] - splicer->copied);
    uint32_t next = 0;
    for (uint32_t i = 0; output && i <= output->curve.count; i++) {
        const bool is_key = i < output->curve.count;
        const uint32_t kept = is_key ? output->sources[i] : curve->curve.count;
        /* Where two keys have one source, this goes back to copy its text again. */
        if (kept != next) {
            kt_splice(splicer, (kt_yaml_span){lines[next], lines[kept]}, "");
        }
        next = kept + 1;
        if (is_key && output->flags[i] & KT_KEY_REFITTED) {
            const kt_key was = kt_curve_key(&curve->curve, kept);
            const kt_key now = kt_curve_key(&output->curve, i);
            kt_key_rewrite((kt_yaml_span){lines[kept], lines[next]}, curve->curve.width, &was, &now,
                           splicer);
        }
    }
    return splicer->size + (size_t)(lines[curve->curve.count] - splicer->copied) - start;
}

static void write_mapping(kt_splicer *splicer, kt_unity_clip *clip) {
    const char *const *lines = clip->mapping;
    for (size_t i = 0; i < clip->curve_count; i++) {
        if (clip->curves[i].objects) {
            clip->bytes_after += write_keys(splicer, &clip->curves[i], lines);
            lines += clip->curves[i].curve.count;
        }
    }
}

static void write_curve(kt_splicer *splicer, kt_unity_clip *clip, const kt_unity_curve *curve) {
    const bool editor = kt_is_editor_curve(curve);
    const bool opens_list = curve == clip->curves || curve[-1].list.start != curve->list.start;
    if (editor && clip->drops_editor_curves) {
        if (opens_list) {
            kt_splice(splicer, curve->list, empty_list);
        }
        return;
    }
    if (editor && opens_list) {
        clip->editor_bytes += kt_yaml_span_size(curve->list) - strlen(empty_list);
    }
    if (curve->lines) {
        const size_t before = (size_t)(curve->lines[curve->curve.count] - curve->lines[0]);
        const uint64_t after = write_keys(splicer, curve, curve->lines);
        clip->bytes_after += after;
        clip->editor_bytes += editor ? after - before : 0;
    }
}

size_t kt_unity_write(const kt_unity_asset *asset, kt_buffer *out) {
    kt_splicer splicer = {out, asset->text.start, 0};
    for (kt_unity_clip *clip = asset->clips; clip != asset->clips + asset->clip_count; clip++) {
        clip->bytes_after = clip->editor_bytes = 0;
        bool mapping_due = clip->mapping != NULL;
        for (size_t i = 0; i <= clip->curve_count; i++) {
            const bool is_curve = i < clip->curve_count;
            if (mapping_due && (!is_curve || clip->curves[i].list.start > clip->mapping[0])) {
                write_mapping(&splicer, clip);
                mapping_due = false;
            }
            if (is_curve) {
                write_curve(&splicer, clip, &clip->curves[i]);
            }
        }
    }
    kt_splice(&splicer, (kt_yaml_span){asset->text.end, asset->text.end}, "");
    return splicer.size;
}
