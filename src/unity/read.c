/* Reads the AnimationClip documents of a Unity text asset into curves, noting where each key
 * lies. */
#include <libdeflate.h>
#include <math.h>

#include "base/hash.h"
#include "base/list.h"
#include "base/table.h"
#include "unity/detect.h"
#include "unity/key.h"
#include "unity/unity.h"

static const kt_unity_section sections[] = {
    {"m_RotationCurves", "m_LocalRotation", KEYTRIM_CURVE_QUATERNION, 4, KT_COPY_RUNTIME},
    {"m_EulerCurves", "localEulerAnglesRaw", KEYTRIM_CURVE_EULER, 3, KT_COPY_RUNTIME},
    {"m_PositionCurves", "m_LocalPosition", KEYTRIM_CURVE_POSITION, 3, KT_COPY_RUNTIME},
    {"m_ScaleCurves", "m_LocalScale", KEYTRIM_CURVE_SCALE, 3, KT_COPY_RUNTIME},
    {"m_FloatCurves", "", KEYTRIM_CURVE_AUTO, 1, KT_COPY_RUNTIME},
    {"m_PPtrCurves", "", KEYTRIM_CURVE_REFERENCE, 1, KT_COPY_RUNTIME | KT_COPY_EDITOR},
    {"m_EditorCurves", "", KEYTRIM_CURVE_AUTO, 1, KT_COPY_EDITOR},
    {"m_EulerEditorCurves", "", KEYTRIM_CURVE_AUTO, 1, KT_COPY_EULER_EDITOR},
};

/* In a curve's `flags`. */
enum { DISCRETE_FLAG = 1 };

enum { KEYS_BETWEEN_POLLS = 1 << 16 };

typedef struct reader {
    kt_job *job;
    kt_arena *scratch;
    kt_yaml yaml;
    KT_LIST(kt_unity_clip) clips;
    /* Of the clip at hand: */
    KT_LIST(kt_unity_curve) curves;
    KT_LIST(kt_yaml_span) mapped; /* the objects in pptrCurveMapping */
    KT_LIST(uint64_t) integers;   /* the bindings that are marked as integers */
    /* Of the list at hand: */
    KT_LIST(const char *) lines;
    KT_LIST(kt_key) keys;
    KT_LIST(kt_yaml_span) objects;
} reader;

static void poll(const reader *self) {
    const kt_yaml_span text = self->yaml.text;
    kt_job_progress(self->job,
                    (double)(self->yaml.line - text.start) / (double)kt_yaml_span_size(text));
}

/* Passes the dash of a list's next item, and notes where that begins, or else where the list
 * ends. */
static bool next_line(reader *self, const kt_yaml_entry *list) {
    kt_push(self->scratch, &self->lines, self->yaml.line);
    return kt_yaml_item(&self->yaml, list);
}

static const char **take_lines(reader *self) {
    const size_t count = self->lines.count;
    self->lines.count = 0;
    return kt_copy(self->job->arena, self->lines.items, count, sizeof(const char *));
}

/* ---- Curves */

static void read_keys(reader *self, kt_yaml_entry *block, kt_unity_curve *curve) {
    kt_yaml *yaml = &self->yaml;
    kt_arena *arena = self->job->arena;
    const bool is_reference = curve->section->kind == KEYTRIM_CURVE_REFERENCE;
    self->keys.count = self->objects.count = 0;
    for (const kt_yaml_entry list = kt_yaml_enter(yaml, block); next_line(self, &list);) {
        kt_key key = {0};
        if (is_reference) {
            kt_push(self->scratch, &self->objects, kt_key_read_reference(yaml, &key));
        } else {
            curve->curve.automatic |= kt_key_read(yaml, curve->section->width, &key);
        }
        kt_push(self->scratch, &self->keys, key);
        if (self->keys.count > KT_CURVE_KEYS) {
            kt_yaml_refuse(yaml, KEYTRIM_ERROR_LIMIT, block->name.start,
                           "a curve has more than %d keys", KT_CURVE_KEYS);
        }
        if (self->keys.count % KEYS_BETWEEN_POLLS == 0) {
            poll(self);
        }
    }
    curve->lines = take_lines(self);
    kt_curve_set_keys(&curve->curve, self->keys.items, (uint32_t)self->keys.count, arena);
    if (is_reference) {
        curve->objects =
            kt_copy(arena, self->objects.items, self->objects.count, sizeof(kt_yaml_span));
        kt_unity_number_objects(arena, curve, NULL);
    }
}

/* Only 2, which clamps, has been seen in files. Whatever else a mode means, it is not that. */
static keytrim_wrap read_wrap(const kt_yaml_entry *entry) {
    const uint32_t mode = kt_value_bits(entry->value);
    if (mode == 2) {
        return KEYTRIM_WRAP_CLAMP;
    }
    return mode ? KEYTRIM_WRAP_LOOP : KEYTRIM_WRAP_PING_PONG;
}

static const char *read_euler_order(const kt_yaml_entry *entry) {
    static const char *const orders[] = {"xyz", "xzy", "yzx", "yxz", NULL, "zyx"};
    const uint32_t order = kt_value_bits(entry->value);
    return order < KT_COUNT_OF(orders) ? orders[order] : NULL;
}

/* A reference curve is a bare list of keys. Others wrap theirs in a mapping. */
static void read_body(reader *self, kt_yaml_entry *block, kt_unity_curve *curve) {
    if (curve->section->kind == KEYTRIM_CURVE_REFERENCE) {
        read_keys(self, block, curve);
        return;
    }
    for (kt_yaml_entry entry = kt_yaml_enter(&self->yaml, block);
         kt_yaml_next(&self->yaml, &entry);) {
        if (kt_yaml_span_is(entry.name, "m_Curve")) {
            read_keys(self, &entry, curve);
        } else if (kt_yaml_span_is(entry.name, "m_PreInfinity")) {
            curve->curve.pre_wrap = read_wrap(&entry);
        } else if (kt_yaml_span_is(entry.name, "m_PostInfinity")) {
            curve->curve.post_wrap = read_wrap(&entry);
        } else if (kt_yaml_span_is(entry.name, "m_RotationOrder")) {
            curve->curve.euler_order = read_euler_order(&entry);
        }
    }
}

static uint64_t hash_value(kt_yaml_span value) {
    uint64_t hash = 0;
    for (const char *at = value.start; at < value.end; at++) {
        hash = kt_is_blank(*at) ? hash : kt_hash_word(hash, (uint8_t)*at);
    }
    return hash;
}

static void read_curve(reader *self, const kt_unity_section *section) {
    kt_yaml *yaml = &self->yaml;
    kt_unity_curve curve = {.section = section,
                            .attribute = section->attribute,
                            .curve = {.width = section->width, .kind = section->kind}};
    const char *start = yaml->line;
    uint32_t flags = 0;
    for (kt_yaml_entry entry = kt_yaml_here(yaml); kt_yaml_next(yaml, &entry);) {
        if (kt_yaml_span_is(entry.name, "curve")) {
            read_body(self, &entry, &curve);
        } else if (kt_yaml_span_is(entry.name, "path")) {
            curve.path = kt_value_string(entry.value, self->job->arena);
        } else if (kt_yaml_span_is(entry.name, "attribute")) {
            curve.attribute = kt_value_string(entry.value, self->job->arena);
        } else if (kt_yaml_span_is(entry.name, "classID") ||
                   kt_yaml_span_is(entry.name, "script")) {
            curve.component += hash_value(entry.value);
        } else if (kt_yaml_span_is(entry.name, "flags")) {
            flags = kt_value_bits(entry.value);
        }
    }
    if (!curve.path && yaml->line == yaml->text.end) {
        kt_yaml_refuse(yaml, KEYTRIM_ERROR_INVALID, start,
                       "a curve has no path; the file is cut short");
    }
    curve.path = curve.path ? curve.path : "";
    if (section->kind == KEYTRIM_CURVE_AUTO) {
        const keytrim_curve_kind kind = kt_attribute_kind(curve.attribute, &curve.curve);
        const bool discrete = flags & DISCRETE_FLAG && kind != KEYTRIM_CURVE_TOGGLE;
        curve.curve.kind = discrete ? KEYTRIM_CURVE_INTEGER : kind;
    }
    kt_push(self->scratch, &self->curves, curve);
    poll(self);
}

static void read_section(reader *self, kt_yaml_entry *block, const kt_unity_section *section) {
    const size_t first = self->curves.count;
    for (const kt_yaml_entry list = kt_yaml_enter(&self->yaml, block);
         kt_yaml_item(&self->yaml, &list);) {
        read_curve(self, section);
    }
    kt_yaml_span text = {block->name.end, self->yaml.line};
    text.end -= text.end > text.start && text.end[-1] == '\n';
    text.end -= text.end > text.start && text.end[-1] == '\r';
    for (size_t i = first; i < self->curves.count; i++) {
        self->curves.items[i].list = text;
    }
}

/* ---- m_ClipBindingConstant */

/* A binding names its path and attribute by their CRC-32. */
static uint64_t binding_of(const kt_unity_curve *curve) {
    const uint64_t path = libdeflate_crc32(0, curve->path, strlen(curve->path));
    return path << 32 | libdeflate_crc32(0, curve->attribute, strlen(curve->attribute));
}

static void read_binding(reader *self) {
    static const kt_yaml_name names[] = {"path", "attribute", "isIntCurve"};
    kt_yaml_entry fields[KT_COUNT_OF(names)];
    kt_yaml_fields(&self->yaml, "a binding", names, KT_COUNT_OF(names), fields);
    if (kt_value_bits(fields[2].value)) {
        const uint64_t path = kt_value_bits(fields[0].value);
        kt_push(self->scratch, &self->integers, path << 32 | kt_value_bits(fields[1].value));
    }
}

static void read_bindings(reader *self, kt_yaml_entry *block, kt_unity_clip *clip) {
    kt_yaml *yaml = &self->yaml;
    for (kt_yaml_entry entry = kt_yaml_enter(yaml, block); kt_yaml_next(yaml, &entry);) {
        if (kt_yaml_span_is(entry.name, "pptrCurveMapping")) {
            self->mapped.count = 0;
            for (const kt_yaml_entry list = kt_yaml_enter(yaml, &entry); next_line(self, &list);) {
                kt_push(self->scratch, &self->mapped, kt_yaml_item_value(yaml, &list));
            }
            clip->mapping = take_lines(self);
        } else if (kt_yaml_span_is(entry.name, "genericBindings")) {
            for (const kt_yaml_entry list = kt_yaml_enter(yaml, &entry);
                 kt_yaml_item(yaml, &list);) {
                read_binding(self);
            }
        }
    }
}

/* Marks the integer curves, and forgets a mapping that is not in step with the keys. */
static void apply_bindings(const reader *self, kt_unity_clip *clip) {
    kt_sort_by_word(self->integers.items, self->integers.count, sizeof(uint64_t));
    size_t mapped = 0;
    bool in_step = self->mapped.count > 0;
    for (size_t i = 0; i < clip->curve_count; i++) {
        kt_unity_curve *curve = &clip->curves[i];
        if (self->integers.count && curve->curve.kind == KEYTRIM_CURVE_FLOAT &&
            bsearch(&(uint64_t){binding_of(curve)}, self->integers.items, self->integers.count,
                    sizeof(uint64_t), kt_order_uint64s)) {
            curve->curve.kind = KEYTRIM_CURVE_INTEGER;
        }
        for (uint32_t key = 0; in_step && curve->objects && key < curve->curve.count; key++) {
            in_step = mapped < self->mapped.count &&
                      !kt_value_compare(self->mapped.items[mapped++], curve->objects[key]);
        }
    }
    clip->mapping = in_step && mapped == self->mapped.count ? clip->mapping : NULL;
}

/* ---- Clips */

static void read_clip_entry(reader *self, kt_yaml_entry *entry, kt_unity_clip *clip) {
    if (kt_yaml_span_is(entry->name, "m_Name")) {
        clip->name = kt_value_string(entry->value, self->job->arena);
    } else if (kt_yaml_span_is(entry->name, "m_SampleRate")) {
        float rate = 0;
        kt_value_floats(&self->yaml, entry, 1, &rate);
        clip->frame = rate == 0 || isnan(rate) ? clip->frame : 1.0 / rate;
    } else if (kt_yaml_span_is(entry->name, "m_ClipBindingConstant")) {
        read_bindings(self, entry, clip);
    } else if (kt_yaml_span_is(entry->name, "m_CompressedRotationCurves")) {
        clip->packed.start = self->yaml.line;
        kt_yaml_skip(&self->yaml, entry);
        clip->packed.end = self->yaml.line;
    }
    for (size_t i = 0; i < KT_COUNT_OF(sections); i++) {
        if (kt_yaml_span_is(entry->name, sections[i].name)) {
            read_section(self, entry, &sections[i]);
        }
    }
}

static void read_clip(reader *self, kt_yaml_entry *block) {
    kt_yaml *yaml = &self->yaml;
    kt_arena *arena = self->job->arena;
    kt_unity_clip clip = {.name = "", .frame = 1.0 / 60, .packed = {yaml->line, yaml->line}};
    self->curves.count = self->mapped.count = self->integers.count = 0;
    for (kt_yaml_entry entry = kt_yaml_enter(yaml, block); kt_yaml_next(yaml, &entry);) {
        read_clip_entry(self, &entry, &clip);
    }
    clip.name = *clip.name ? clip.name : kt_sprintf(arena, "#%zu", self->clips.count);
    clip.curve_count = self->curves.count;
    clip.curves = kt_copy(arena, self->curves.items, clip.curve_count, sizeof *clip.curves);
    apply_bindings(self, &clip);
    clip.bytes_before =
        clip.mapping ? (size_t)(clip.mapping[self->mapped.count] - *clip.mapping) : 0;
    for (const kt_unity_curve *at = clip.curves; at != clip.curves + clip.curve_count; at++) {
        clip.bytes_before += at->lines ? (size_t)(at->lines[at->curve.count] - *at->lines) : 0;
    }
    kt_push(self->scratch, &self->clips, clip);
}

static void read_documents(void *context) {
    reader *self = context;
    kt_yaml *yaml = &self->yaml;
    size_t count = 0;
    for (kt_yaml_span header; kt_yaml_document(yaml, &header); count++) {
        const bool is_clip = kt_yaml_take(&header, "--- !u!74 ");
        for (kt_yaml_entry entry = {0}; is_clip && kt_yaml_next(yaml, &entry);) {
            if (kt_yaml_span_is(entry.name, "AnimationClip")) {
                read_clip(self, &entry);
            }
        }
    }
    if (!count) {
        const kt_yaml_span text = yaml->text;
        const bool old_mac = memchr(text.start, '\r', kt_yaml_span_size(text)) &&
                             !memchr(text.start, '\n', kt_yaml_span_size(text));
        kt_yaml_refuse(yaml, KEYTRIM_ERROR_INVALID, text.start, "%s",
                       old_mac ? "lines end in a bare carriage return; save them with LF or CRLF"
                               : "no document follows the YAML header");
    }
}

bool kt_unity_read(kt_job *job, const void *data, size_t size, kt_unity_asset *asset) {
    const kt_yaml_span text = {data, (const char *)data + size};
    reader self = {
        .job = job, .scratch = kt_scratch(job->arena), .yaml = kt_yaml_open(text, job->error)};
    const bool read =
        !kt_unity_explain(data, size, job->error) && kt_yaml_try(read_documents, &self);
    *asset = (kt_unity_asset){
        text, kt_copy(job->arena, self.clips.items, self.clips.count, sizeof(kt_unity_clip)),
        self.clips.count};
    kt_scratch_free(self.scratch);
    return read;
}

/* ---- Objects of reference curves, numbered in the order of their text */

typedef struct object_key {
    kt_yaml_span object;
    float *number;
} object_key;

static int compare_objects(const void *a, const void *b) {
    return kt_value_compare(((const object_key *)a)->object, ((const object_key *)b)->object);
}

void kt_unity_number_objects(kt_arena *arena, kt_unity_curve *first, kt_unity_curve *second) {
    const size_t count = first->curve.count;
    const size_t total = count + (second ? second->curve.count : 0);
    float *numbers = kt_alloc(arena, total, sizeof *numbers);
    object_key *keys = kt_alloc(arena, total, sizeof *keys);
    for (size_t i = 0; i < total; i++) {
        keys[i] =
            (object_key){i < count ? first->objects[i] : second->objects[i - count], &numbers[i]};
    }
    qsort(keys, total, sizeof *keys, compare_objects);
    for (size_t i = 0, number = 0; i < total; i++) {
        number += i && compare_objects(&keys[i - 1], &keys[i]);
        *keys[i].number = (float)number;
    }
    kt_release(arena, keys);
    first->curve.values = numbers;
    if (second) {
        second->curve.values = numbers + count;
    }
}
