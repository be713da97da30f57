/* Writes a Unity asset by splicing the input's own bytes: whatever is not a key is copied. */
#include "unity/key.h"
#include "unity/unity.h"

static const char empty_list[] = ": []";

static bool is_dropped(const kt_unity_clip *clip, const kt_unity_curve *curve) {
    return clip->drops_editor_curves && !(curve->section->copies & KT_COPY_RUNTIME);
}

static void rewrite_key(kt_splicer *splice, const kt_unity_curve *curve, uint32_t index) {
    const uint32_t source = curve->output->sources[index];
    const kt_yaml_span text = {curve->lines[source], curve->lines[source + 1]};
    const kt_key was = kt_curve_key(&curve->curve, source);
    const kt_key now = kt_curve_key(&curve->output->curve, index);
    /* All has been read before but for unused weights, which stay if they are no numbers. */
    keytrim_error unwanted;
    kt_yaml yaml = kt_yaml_at(text, text.start, &unwanted);
    (void)kt_yaml_item(&yaml, yaml.indent);
    kt_key_rewrite(&yaml, curve->curve.width, &was, &now, splice);
}

/* Writes the `lines` of each key of the output: the curve's own, or those of the mapping. */
static void write_keys(kt_splicer *splice, const kt_unity_curve *curve, const char *const *lines) {
    const kt_curve_edit *output = curve->output;
    uint32_t next = 0;
    for (uint32_t i = 0; output && i <= output->curve.count; i++) {
        const bool is_key = i < output->curve.count;
        const uint32_t kept = is_key ? output->sources[i] : curve->curve.count;
        /* Where two keys have one source, this goes back to copy its text again. */
        if (kept != next) {
            kt_leave_out(splice, lines[next], lines[kept]);
        }
        if (is_key && output->flags[i] & KT_KEY_REFITTED) {
            rewrite_key(splice, curve, i);
        }
        next = kept + 1;
    }
}

static void write_mapping(kt_splicer *splice, const kt_unity_clip *clip) {
    const char *const *lines = clip->mapping;
    for (size_t i = 0; i < clip->curve_count; i++) {
        if (clip->curves[i].objects) {
            write_keys(splice, &clip->curves[i], lines);
            lines += clip->curves[i].curve.count;
        }
    }
}

static void write_clip(kt_splicer *splice, const kt_unity_clip *clip) {
    bool mapping_due = clip->mapping != NULL;
    for (size_t i = 0; i < clip->curve_count; i++) {
        const kt_unity_curve *curve = &clip->curves[i];
        if (mapping_due && curve->list.start > clip->mapping[0]) {
            write_mapping(splice, clip);
            mapping_due = false;
        }
        if (!is_dropped(clip, curve)) {
            if (curve->lines) {
                write_keys(splice, curve, curve->lines);
            }
        } else if (splice->copied < curve->list.end) {
            kt_leave_out(splice, curve->list.start, curve->list.end);
            kt_buffer_text(splice->out, empty_list);
        }
    }
    if (mapping_due) {
        write_mapping(splice, clip);
    }
}

void kt_unity_write(const kt_unity_asset *asset, kt_buffer *out) {
    kt_splicer splice = {out, asset->text.start};
    (void)kt_buffer_reserve(out, kt_yaml_span_size(asset->text));
    int64_t growth = 0;
    for (size_t i = 0; i < asset->clip_count; i++) {
        write_clip(&splice, &asset->clips[i]);
        asset->clips[i].growth = (int64_t)out->size - (splice.copied - asset->text.start) - growth;
        growth += asset->clips[i].growth;
    }
    kt_leave_out(&splice, asset->text.end, asset->text.end);
}

size_t kt_unity_dropped_overhead(const kt_unity_clip *clip) {
    size_t bytes = 0;
    for (size_t i = 0; i < clip->curve_count; i++) {
        const kt_unity_curve *curve = &clip->curves[i];
        if (!is_dropped(clip, curve)) {
            continue;
        }
        if (!i || curve[-1].list.start != curve->list.start) {
            bytes += kt_yaml_span_size(curve->list) - strlen(empty_list);
        }
        bytes -= curve->lines ? (size_t)(curve->lines[curve->curve.count] - curve->lines[0]) : 0;
    }
    return bytes;
}
