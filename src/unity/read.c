/* Reads the AnimationClip documents of a Unity text asset into curves, noting where each key lies.
 */
#include <libdeflate.h>
#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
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

/* The buffers are arrays that grow, and are used again for each curve or clip. */
typedef struct reader {
    kt_job *job;
    kt_yaml yaml;
    kt_buffer keys;     /* of kt_key */
    kt_buffer lines;    /* of const char * */
    kt_buffer objects;  /* of kt_yaml_span */
    kt_buffer curves;   /* of kt_unity_curve */
    kt_buffer mapped;   /* of kt_yaml_span: the objects in pptrCurveMapping */
    kt_buffer integers; /* of uint64_t: the bindings that are marked as integers */
    kt_buffer clips;    /* of kt_unity_clip */
} reader;

/* Moves what a buffer has collected into the job's arena. */
static void *keep_buffer(reader *self, kt_buffer *buffer) {
    void *items = buffer->failed ? NULL : kt_copy(self->job->arena, buffer->data, buffer->size, 1);
    if (!items) {
        kt_yaml_fail_memory(&self->yaml);
    }
    buffer->size = 0;
    return items;
}

static const char *read_string(reader *self, const kt_yaml_entry *entry) {
    const char *text = kt_value_string(entry->value, self->job->arena);
    if (!text) {
        kt_yaml_fail_memory(&self->yaml);
    }
    return text ? text : "";
}

static void poll(reader *self) {
    const kt_yaml_span text = self->yaml.text;
    const double done = (double)(self->yaml.line - text.start) / (double)kt_yaml_span_size(text);
    if (!self->yaml.failed && !kt_job_progress(self->job, done)) {
        kt_yaml_abandon(&self->yaml);
    }
}

/* ---- Curves */

static void read_key(reader *self, kt_unity_curve *curve) {
    const kt_unity_section *section = curve->section;
    kt_key key;
    kt_buffer_append(&self->lines, (const void *)&self->yaml.line, sizeof self->yaml.line);
    if (section->kind == KEYTRIM_CURVE_REFERENCE) {
        const kt_yaml_span object = kt_key_read_reference(&self->yaml, &key);
        kt_buffer_append(&self->objects, &object, sizeof object);
    } else {
        curve->curve.automatic |= kt_key_read(&self->yaml, section->width, &key);
    }
    kt_buffer_append(&self->keys, &key, sizeof key);
}

static void read_keys(reader *self, kt_yaml_entry *list, kt_unity_curve *curve) {
    kt_yaml *yaml = &self->yaml;
    const ptrdiff_t indent = kt_yaml_enter(yaml, list);
    uint32_t count = 0;
    while (kt_yaml_item(yaml, indent)) {
        read_key(self, curve);
        if (++count > KT_CURVE_KEYS && !yaml->failed) {
            const size_t offset = (size_t)(list->name.start - yaml->text.start);
            kt_error_set(yaml->error, KEYTRIM_ERROR_LIMIT,
                         "line %zu: a curve has more than %d keys",
                         kt_line_number(yaml->text.start, offset), KT_CURVE_KEYS);
            kt_yaml_abandon(yaml);
        } else if (count % KEYS_BETWEEN_POLLS == 0) {
            poll(self);
        }
    }
    kt_buffer_append(&self->lines, (const void *)&yaml->line, sizeof yaml->line);
    curve->lines = keep_buffer(self, &self->lines);
    const kt_key *keys = (const void *)self->keys.data;
    if (!yaml->failed &&
        (self->keys.failed || !kt_curve_set_keys(&curve->curve, keys, count, self->job->arena))) {
        kt_yaml_fail_memory(yaml);
    }
    self->keys.size = 0;
    if (curve->section->kind == KEYTRIM_CURVE_REFERENCE) {
        curve->objects = keep_buffer(self, &self->objects);
        if (!yaml->failed && !kt_unity_number_objects(self->job, curve, NULL)) {
            kt_yaml_abandon(yaml);
        }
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
    return order < sizeof orders / sizeof *orders ? orders[order] : NULL;
}

/* A reference curve is a bare list of keys. Others wrap theirs in a mapping. */
static void read_body(reader *self, kt_yaml_entry *block, kt_unity_curve *curve) {
    if (curve->section->kind == KEYTRIM_CURVE_REFERENCE) {
        read_keys(self, block, curve);
        return;
    }
    const ptrdiff_t indent = kt_yaml_enter(&self->yaml, block);
    for (kt_yaml_entry entry; kt_yaml_next(&self->yaml, indent, &entry);
         kt_yaml_skip(&self->yaml, &entry)) {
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
    const ptrdiff_t indent = yaml->indent;
    uint32_t flags = 0;
    for (kt_yaml_entry entry; kt_yaml_next(yaml, indent, &entry); kt_yaml_skip(yaml, &entry)) {
        if (kt_yaml_span_is(entry.name, "curve")) {
            read_body(self, &entry, &curve);
        } else if (kt_yaml_span_is(entry.name, "path")) {
            curve.path = read_string(self, &entry);
        } else if (kt_yaml_span_is(entry.name, "attribute")) {
            curve.attribute = read_string(self, &entry);
        } else if (kt_yaml_span_is(entry.name, "classID") ||
                   kt_yaml_span_is(entry.name, "script")) {
            curve.component += hash_value(entry.value);
        } else if (kt_yaml_span_is(entry.name, "flags")) {
            flags = kt_value_bits(entry.value);
        }
    }
    if (!curve.path && yaml->line == yaml->text.end) {
        kt_yaml_fail(yaml, start, "a curve has no path; the file is cut short");
    }
    curve.path = curve.path ? curve.path : "";
    if (section->kind == KEYTRIM_CURVE_AUTO && !yaml->failed) {
        const keytrim_curve_kind kind = kt_attribute_kind(curve.attribute, &curve.curve);
        const bool discrete = flags & DISCRETE_FLAG && kind != KEYTRIM_CURVE_TOGGLE;
        curve.curve.kind = discrete ? KEYTRIM_CURVE_INTEGER : kind;
    }
    kt_buffer_append(&self->curves, &curve, sizeof curve);
    poll(self);
}

/* Tells the curves from `first` on where their list lies, now that it has been read. */
static void mark_list(const reader *self, const kt_yaml_entry *list, size_t first) {
    const char *end = self->yaml.line;
    end -= end > list->name.end && end[-1] == '\n';
    end -= end > list->name.end && end[-1] == '\r';
    kt_unity_curve *curves = (void *)self->curves.data;
    for (size_t i = first; i < self->curves.size / sizeof *curves; i++) {
        curves[i].list = (kt_yaml_span){list->name.end, end};
    }
}

static void read_section(reader *self, kt_yaml_entry *entry) {
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++) {
        if (kt_yaml_span_is(entry->name, sections[i].name)) {
            const ptrdiff_t indent = kt_yaml_enter(&self->yaml, entry);
            const size_t first = self->curves.size / sizeof(kt_unity_curve);
            while (kt_yaml_item(&self->yaml, indent)) {
                read_curve(self, &sections[i]);
            }
            mark_list(self, entry, first);
        }
    }
}

/* ---- m_ClipBindingConstant */

/* A binding names its path and attribute by their CRC-32. */
static uint64_t binding_of(const kt_unity_curve *curve) {
    const uint64_t path = libdeflate_crc32(0, curve->path, strlen(curve->path));
    return path << 32 | libdeflate_crc32(0, curve->attribute, strlen(curve->attribute));
}

static void read_binding(reader *self) {
    const ptrdiff_t indent = self->yaml.indent;
    uint64_t binding = 0;
    bool integer = false;
    for (kt_yaml_entry entry; kt_yaml_next(&self->yaml, indent, &entry);
         kt_yaml_skip(&self->yaml, &entry)) {
        if (kt_yaml_span_is(entry.name, "path")) {
            binding |= (uint64_t)kt_value_bits(entry.value) << 32;
        } else if (kt_yaml_span_is(entry.name, "attribute")) {
            binding |= kt_value_bits(entry.value);
        } else if (kt_yaml_span_is(entry.name, "isIntCurve")) {
            integer = kt_value_bits(entry.value) != 0;
        }
    }
    kt_buffer_append(&self->integers, &binding, integer ? sizeof binding : 0);
}

static void read_mapping(reader *self, kt_yaml_entry *list, kt_unity_clip *clip) {
    kt_yaml *yaml = &self->yaml;
    const ptrdiff_t indent = kt_yaml_enter(yaml, list);
    self->mapped.size = 0;
    while (kt_yaml_item(yaml, indent)) {
        kt_buffer_append(&self->lines, (const void *)&yaml->line, sizeof yaml->line);
        const kt_yaml_span object = kt_yaml_item_value(yaml, indent);
        kt_buffer_append(&self->mapped, &object, sizeof object);
    }
    kt_buffer_append(&self->lines, (const void *)&yaml->line, sizeof yaml->line);
    clip->mapping = keep_buffer(self, &self->lines);
}

static void read_bindings(reader *self, kt_yaml_entry *block, kt_unity_clip *clip) {
    kt_yaml *yaml = &self->yaml;
    const ptrdiff_t indent = kt_yaml_enter(yaml, block);
    for (kt_yaml_entry entry; kt_yaml_next(yaml, indent, &entry); kt_yaml_skip(yaml, &entry)) {
        if (kt_yaml_span_is(entry.name, "pptrCurveMapping")) {
            read_mapping(self, &entry, clip);
        } else if (kt_yaml_span_is(entry.name, "genericBindings")) {
            const ptrdiff_t list = kt_yaml_enter(yaml, &entry);
            while (kt_yaml_item(yaml, list)) {
                read_binding(self);
            }
        }
    }
}

static void mark_integers(const kt_buffer *integers, const kt_unity_clip *clip) {
    const size_t count = integers->size / sizeof(uint64_t);
    if (!count) {
        return;
    }
    kt_sort_by_word(integers->data, count, sizeof(uint64_t));
    for (size_t i = 0; i < clip->curve_count; i++) {
        kt_unity_curve *curve = &clip->curves[i];
        const uint64_t binding = binding_of(curve);
        if (curve->curve.kind == KEYTRIM_CURVE_FLOAT &&
            bsearch(&binding, integers->data, count, sizeof binding, kt_compare_ids)) {
            curve->curve.kind = KEYTRIM_CURVE_INTEGER;
        }
    }
}

static bool mapping_in_step(const kt_buffer *mapped, const kt_unity_clip *clip) {
    const kt_yaml_span *objects = (const void *)mapped->data;
    const size_t count = mapped->size / sizeof *objects;
    size_t next = 0;
    for (size_t i = 0; i < clip->curve_count; i++) {
        const kt_unity_curve *curve = &clip->curves[i];
        for (uint32_t key = 0; curve->objects && key < curve->curve.count; key++, next++) {
            if (next == count || kt_value_compare(objects[next], curve->objects[key])) {
                return false;
            }
        }
    }
    return next == count && count;
}

/* ---- Clips */

static void read_clip_entry(reader *self, kt_yaml_entry *entry, kt_unity_clip *clip) {
    if (kt_yaml_span_is(entry->name, "m_Name")) {
        clip->name = read_string(self, entry);
    } else if (kt_yaml_span_is(entry->name, "m_SampleRate")) {
        float rate = 0;
        kt_value_floats(&self->yaml, entry, 1, &rate, NULL);
        clip->frame = rate == 0 || isnan(rate) ? clip->frame : 1.0 / rate;
    } else if (kt_yaml_span_is(entry->name, "m_ClipBindingConstant")) {
        read_bindings(self, entry, clip);
    } else if (kt_yaml_span_is(entry->name, "m_CompressedRotationCurves")) {
        clip->packed.start = self->yaml.line;
        kt_yaml_skip(&self->yaml, entry);
        clip->packed.end = self->yaml.line;
    } else {
        read_section(self, entry);
    }
}

static void read_clip(reader *self, kt_yaml_entry *block) {
    kt_yaml *yaml = &self->yaml;
    kt_unity_clip clip = {.name = "", .frame = 1.0 / 60, .packed = {yaml->line, yaml->line}};
    const ptrdiff_t indent = kt_yaml_enter(yaml, block);
    self->mapped.size = self->integers.size = 0;
    for (kt_yaml_entry entry; kt_yaml_next(yaml, indent, &entry); kt_yaml_skip(yaml, &entry)) {
        read_clip_entry(self, &entry, &clip);
    }
    clip.curve_count = self->curves.size / sizeof *clip.curves;
    clip.curves = keep_buffer(self, &self->curves);
    if (self->mapped.failed || self->integers.failed) {
        kt_yaml_fail_memory(yaml);
    }
    if (!yaml->failed) {
        mark_integers(&self->integers, &clip);
        clip.mapping = mapping_in_step(&self->mapped, &clip) ? clip.mapping : NULL;
        kt_buffer_append(&self->clips, &clip, sizeof clip);
    }
}

static void read_documents(reader *self) {
    static const char clip_header[] = "--- !u!74 ";
    kt_yaml *yaml = &self->yaml;
    size_t count = 0;
    for (kt_yaml_span header; kt_yaml_document(yaml, &header); count++) {
        const bool is_clip = kt_yaml_span_size(header) >= strlen(clip_header) &&
                             memcmp(header.start, clip_header, strlen(clip_header)) == 0;
        for (kt_yaml_entry entry; is_clip && kt_yaml_next(yaml, 0, &entry);
             kt_yaml_skip(yaml, &entry)) {
            if (kt_yaml_span_is(entry.name, "AnimationClip")) {
                read_clip(self, &entry);
            }
        }
    }
    if (!count) {
        const kt_yaml_span text = yaml->text;
        const bool old_mac = memchr(text.start, '\r', kt_yaml_span_size(text)) &&
                             !memchr(text.start, '\n', kt_yaml_span_size(text));
        kt_yaml_fail(yaml, text.start, "%s",
                     old_mac ? "lines end in a bare carriage return; save them with LF or CRLF"
                             : "no document follows the YAML header");
    }
}

bool kt_unity_read(kt_job *job, const void *data, size_t size, kt_unity_asset *asset) {
    if (kt_unity_explain(data, size, job->error)) {
        return false;
    }
    kt_arena scratch = kt_job_scratch(job);
    const kt_yaml_span text = {data, (const char *)data + size};
    const kt_buffer empty = {.arena = &scratch};
    reader self = {.job = job, .yaml = kt_yaml_at(text, text.start, job->error)};
    self.keys = self.lines = self.objects = self.curves = empty;
    self.mapped = self.integers = self.clips = empty;
    read_documents(&self);
    *asset = (kt_unity_asset){.text = text, .clip_count = self.clips.size / sizeof *asset->clips};
    asset->clips = keep_buffer(&self, &self.clips);
    kt_arena_clear(&scratch);
    return !self.yaml.failed;
}

/* ---- Objects of reference curves, numbered in the order of their text */

typedef struct object_key {
    kt_yaml_span object;
    float *number;
} object_key;

static int compare_objects(const void *a, const void *b) {
    return kt_value_compare(((const object_key *)a)->object, ((const object_key *)b)->object);
}

static size_t list_objects(object_key *keys, size_t count, kt_unity_curve *curve, float *numbers) {
    curve->curve.values = numbers + count;
    for (uint32_t i = 0; i < curve->curve.count; i++, count++) {
        keys[count].object = curve->objects[i];
        keys[count].number = &numbers[count];
    }
    return count;
}

bool kt_unity_number_objects(kt_job *job, kt_unity_curve *first, kt_unity_curve *second) {
    const size_t total = (size_t)first->curve.count + (second ? second->curve.count : 0);
    float *numbers = kt_alloc(job->arena, total, sizeof *numbers);
    object_key *keys = kt_alloc(job->arena, total, sizeof *keys);
    if (!numbers || !keys) {
        return kt_fail_memory(job->error);
    }
    const size_t count = list_objects(keys, 0, first, numbers);
    if (second) {
        (void)list_objects(keys, count, second, numbers);
    }
    qsort(keys, total, sizeof *keys, compare_objects);
    uint32_t number = 0;
    for (size_t i = 0; i < total; i++) {
        number += i && compare_objects(&keys[i - 1], &keys[i]);
        *keys[i].number = (float)number;
    }
    kt_release(job->arena, keys);
    return true;
}
