/* Goes through the documents of a prefab or a controller, and keeps the few entries that matter.
 * Several have another name from before Unity 2018.3. */
#include "unity/objects.h"

#include <math.h>

#include "base/buffer.h"
#include "unity/detect.h"

/* Unity's class IDs. */
enum { BLEND_TREE = 206, OVERRIDE_CONTROLLER = 221 };

static const struct {
    uint64_t id;
    kt_object_kind kind;
} classes[] = {
    {1, KT_OBJECT_GAME_OBJECT},
    {4, KT_OBJECT_TRANSFORM},
    {224, KT_OBJECT_TRANSFORM}, /* RectTransform */
    {20, KT_OBJECT_CAMERA},
    {95, KT_OBJECT_ANIMATOR},
    {111, KT_OBJECT_ANIMATOR}, /* Animation */
    {1001, KT_OBJECT_INSTANCE},
    {91, KT_OBJECT_CONTROLLER},
    {1102, KT_OBJECT_CONTROLLER}, /* AnimatorState */
    {BLEND_TREE, KT_OBJECT_CONTROLLER},
    {OVERRIDE_CONTROLLER, KT_OBJECT_CONTROLLER},
};

/* A file's main object has its class ID times this as its file ID. */
enum { MAIN_OBJECT = 100000 };

typedef struct vector_entry {
    const char *name;
    size_t offset;
    uint32_t width;
} vector_entry;

/* Every Transform has the first three. */
enum { LOCAL_VECTORS = 3, VECTORS = 8 };

static const vector_entry vectors[VECTORS] = {
    {"m_LocalPosition", offsetof(kt_transform, position), 3},
    {"m_LocalRotation", offsetof(kt_transform, rotation), 4},
    {"m_LocalScale", offsetof(kt_transform, scale), 3},
    {"m_AnchorMin", offsetof(kt_transform, anchor_min), 2},
    {"m_AnchorMax", offsetof(kt_transform, anchor_max), 2},
    {"m_AnchoredPosition", offsetof(kt_transform, anchored_position), 2},
    {"m_SizeDelta", offsetof(kt_transform, size_delta), 2},
    {"m_Pivot", offsetof(kt_transform, pivot), 2},
};

/* The buffers are the arrays of a kt_objects. */
typedef struct reader {
    kt_yaml yaml;
    kt_buffer items;
    kt_buffer children;
    kt_buffer played;
    kt_buffer overrides;
    kt_buffer motions;
    bool is_controller;
} reader;

/* ---- References, such as {fileID: 400000, guid: 0123..., type: 3} */

typedef struct reference {
    uint64_t id;
    kt_guid guid; /* empty within the file */
} reference;

bool kt_guid_read(const char *text, size_t size, kt_guid *guid) {
    *guid = (kt_guid){0};
    for (size_t i = 0; size == KT_GUID_DIGITS && i < size; i++) {
        guid->text[i] = kt_small_letter(text[i]);
    }
    return strspn(guid->text, "0123456789abcdef") == KT_GUID_DIGITS;
}

/* Moves the start of `rest` past white space and `word`, if that comes next. */
static bool take_word(kt_yaml_span *rest, const char *word) {
    while (rest->start < rest->end && kt_is_blank(*rest->start)) {
        rest->start++;
    }
    const size_t size = strlen(word);
    const bool found = kt_yaml_span_size(*rest) >= size && memcmp(rest->start, word, size) == 0;
    rest->start += found ? size : 0;
    return found;
}

static bool take_id(kt_yaml_span *rest, uint64_t *id) {
    const bool negative = take_word(rest, "-");
    const char *start = rest->start;
    uint64_t number = 0;
    for (; rest->start < rest->end && *rest->start >= '0' && *rest->start <= '9'; rest->start++) {
        number = number * 10 + (uint64_t)(*rest->start - '0');
    }
    *id = (negative ? 0 - number : number) & INT64_MAX;
    return rest->start > start;
}

static bool parse_reference(kt_yaml_span rest, reference *found) {
    *found = (reference){0};
    if (!take_word(&rest, "{") || !take_word(&rest, "fileID:") || !take_id(&rest, &found->id)) {
        return false;
    }
    if (!take_word(&rest, ",") || !take_word(&rest, "guid:")) {
        return take_word(&rest, "}");
    }
    return take_word(&rest, "") && kt_yaml_span_size(rest) > KT_GUID_DIGITS &&
           kt_guid_read(rest.start, KT_GUID_DIGITS, &found->guid);
}

static reference read_reference(reader *self, kt_yaml_span value) {
    reference found;
    if (!parse_reference(value, &found)) {
        const size_t size = kt_yaml_span_size(value);
        kt_yaml_fail(&self->yaml, value.start, "expected a reference, {fileID: ...}, not \"%.*s\"",
                     size < 100 ? (int)size : 100, value.start);
    }
    return found;
}

static bool is_named(const kt_yaml_entry *entry, const char *name) {
    return kt_yaml_span_is(entry->name, name);
}

static bool is_either(const kt_yaml_entry *entry, const char *name, const char *other) {
    return is_named(entry, name) || is_named(entry, other);
}

static void read_finite(reader *self, const kt_yaml_entry *entry, uint32_t width, float *numbers) {
    kt_value_floats(&self->yaml, entry, width, numbers, NULL);
    for (uint32_t c = 0; c < width; c++) {
        if (!isfinite(numbers[c])) {
            kt_yaml_fail(&self->yaml, entry->name.start, "%.*s is not finite",
                         (int)kt_yaml_span_size(entry->name), entry->name.start);
        }
    }
}

/* ---- Instances */

/* Where the number that a property such as "m_LocalScale.y" names lies in a kt_transform. */
static bool find_number(kt_yaml_span property, size_t *offset) {
    static const char axes[] = "xyzw";
    for (size_t i = 0; i < VECTORS; i++) {
        kt_yaml_span rest = property;
        if (take_word(&rest, vectors[i].name) && take_word(&rest, ".") &&
            kt_yaml_span_size(rest) == 1) {
            const char *axis = memchr(axes, *rest.start, vectors[i].width);
            *offset = vectors[i].offset + (axis ? (size_t)(axis - axes) : 0) * sizeof(float);
            return axis != NULL;
        }
    }
    return false;
}

static void read_modification(reader *self) {
    kt_yaml *yaml = &self->yaml;
    const kt_yaml_span none = {yaml->line, yaml->line};
    kt_yaml_span target = none;
    kt_yaml_span property = none;
    kt_yaml_span value = none;
    kt_yaml_span object = none;
    const ptrdiff_t indent = yaml->indent;
    for (kt_yaml_entry entry; kt_yaml_next(yaml, indent, &entry); kt_yaml_skip(yaml, &entry)) {
        target = is_named(&entry, "target") ? entry.value : target;
        property = is_named(&entry, "propertyPath") ? entry.value : property;
        value = is_named(&entry, "value") ? entry.value : value;
        object = is_named(&entry, "objectReference") ? entry.value : object;
    }
    kt_override change = {.name = value};
    kt_yaml_span unquoted = property;
    (void)take_word(&unquoted, "'");
    if (find_number(property, &change.offset)) {
        change.kind = KT_OVERRIDE_NUMBER;
        read_finite(self, &(kt_yaml_entry){.name = property, .value = value}, 1, &change.number);
    } else if (kt_yaml_span_is(property, "m_Name")) {
        change.kind = KT_OVERRIDE_NAME;
    } else if (kt_yaml_span_is(property, "m_Controller")) {
        change.kind = KT_OVERRIDE_CONTROLLER;
        change.guid = read_reference(self, object).guid;
    } else if (kt_yaml_span_is(property, "m_Animation") ||
               take_word(&unquoted, "m_Animations.Array.data[")) {
        change.kind = KT_OVERRIDE_CLIP;
        change.guid = read_reference(self, object).guid;
    } else {
        return;
    }
    change.target = read_reference(self, target).id;
    kt_buffer_append(&self->overrides, &change, sizeof change);
}

/* ---- Controllers */

static void add_motion(reader *self, kt_motion_kind kind, const kt_guid *guid) {
    const kt_motion motion = {kind, *guid};
    kt_buffer_append(&self->motions, &motion, *guid->text ? sizeof motion : 0);
}

/* Versions keep motions under different names, in states, blend trees and synced layers. The few
 * other files that those refer to are no clips, so every reference can be taken. */
static void read_motions(reader *self, const kt_yaml_entry *block) {
    kt_yaml_span rest = {.start = self->yaml.line};
    kt_yaml_skip(&self->yaml, block);
    rest.end = self->yaml.line;
    for (; (rest.start = memchr(rest.start, '{', kt_yaml_span_size(rest))) != NULL; rest.start++) {
        reference found;
        if (parse_reference(rest, &found)) {
            const bool is_tree = found.id == (uint64_t)BLEND_TREE * MAIN_OBJECT;
            add_motion(self, is_tree ? KT_MOTION_BLEND_TREE : KT_MOTION_CLIP, &found.guid);
        }
    }
}

static void read_replacement(reader *self) {
    kt_yaml *yaml = &self->yaml;
    reference original = {0};
    reference replacement = {0};
    const ptrdiff_t indent = yaml->indent;
    for (kt_yaml_entry entry; kt_yaml_next(yaml, indent, &entry); kt_yaml_skip(yaml, &entry)) {
        if (is_named(&entry, "m_OriginalClip")) {
            original = read_reference(self, entry.value);
        } else if (is_named(&entry, "m_OverrideClip")) {
            replacement = read_reference(self, entry.value);
        }
    }
    if (replacement.id) {
        add_motion(self, KT_MOTION_REPLACED, &original.guid);
        add_motion(self, KT_MOTION_CLIP, &replacement.guid);
    }
}

/* ---- Documents */

/* Reads an item of one of the lists that matter. What an instance adds is not among them: those
 * objects name their parents themselves. */
static void read_item(reader *self, const kt_yaml_entry *list, ptrdiff_t indent) {
    if (is_named(list, "m_Modifications")) {
        read_modification(self);
        return;
    }
    if (is_named(list, "m_Clips")) {
        read_replacement(self);
        return;
    }
    const reference item = read_reference(self, kt_yaml_item_value(&self->yaml, indent));
    if (is_named(list, "m_Children")) {
        kt_buffer_append(&self->children, &item.id, sizeof item.id);
    } else if (is_named(list, "m_Animations")) {
        kt_buffer_append(&self->played, &item.guid, sizeof item.guid);
    } else {
        const kt_override change = {.kind = KT_OVERRIDE_REMOVE, .target = item.id};
        kt_buffer_append(&self->overrides, &change, sizeof change);
    }
}

/* Bits for the entries that a document must have, after one for each of `vectors`. */
enum { HAS_PARENT = 1 << VECTORS, HAS_SOURCE = 2 << VECTORS };

/* No name means two things in the classes that are read. Returns the entry's bit, if it has one. */
static unsigned read_entry(reader *self, uint64_t class_id, kt_yaml_entry *entry,
                           kt_object *object) {
    const bool stripped = object->kind == KT_OBJECT_STRIPPED;
    if (stripped ? is_either(entry, "m_PrefabInstance", "m_PrefabInternal")
                 : is_named(entry, "m_GameObject")) {
        object->owner = read_reference(self, entry->value).id;
    } else if (stripped &&
               is_either(entry, "m_CorrespondingSourceObject", "m_PrefabParentObject")) {
        object->source_id = read_reference(self, entry->value).id;
    } else if (is_named(entry, "m_Name")) {
        object->name = entry->value;
    } else if (is_either(entry, "m_Father", "m_TransformParent")) {
        object->parent = read_reference(self, entry->value).id;
        return HAS_PARENT;
    } else if (is_either(entry, "m_SourcePrefab", "m_ParentPrefab")) {
        object->source = read_reference(self, entry->value).guid;
        return HAS_SOURCE;
    } else if (is_either(entry, "m_Controller", "m_Animation")) {
        const kt_guid guid = read_reference(self, entry->value).guid;
        kt_buffer_append(&self->played, &guid, sizeof guid);
        if (class_id == OVERRIDE_CONTROLLER) {
            add_motion(self, KT_MOTION_BASE, &guid);
        }
    } else if (is_either(entry, "m_Children", "m_Animations") ||
               is_either(entry, "m_Modifications", "m_Clips") ||
               is_either(entry, "m_RemovedGameObjects", "m_RemovedComponents")) {
        const ptrdiff_t indent = kt_yaml_enter(&self->yaml, entry);
        while (kt_yaml_item(&self->yaml, indent)) {
            read_item(self, entry, indent);
        }
    }
    for (size_t i = 0; i < VECTORS; i++) {
        if (is_named(entry, vectors[i].name)) {
            read_finite(self, entry, vectors[i].width,
                        (void *)((char *)&object->transform + vectors[i].offset));
            return 1U << i;
        }
    }
    return 0;
}

static unsigned read_entries(reader *self, uint64_t class_id, kt_yaml_entry *block,
                             kt_object *object) {
    kt_yaml *yaml = &self->yaml;
    const ptrdiff_t indent = kt_yaml_enter(yaml, block);
    unsigned found = 0;
    for (kt_yaml_entry entry; kt_yaml_next(yaml, indent, &entry); kt_yaml_skip(yaml, &entry)) {
        found |= read_entry(self, class_id, &entry, object);
        const ptrdiff_t inner =
            is_named(&entry, "m_Modification") ? kt_yaml_enter(yaml, &entry) : PTRDIFF_MAX;
        for (kt_yaml_entry part; kt_yaml_next(yaml, inner, &part); kt_yaml_skip(yaml, &part)) {
            found |= read_entry(self, class_id, &part, object);
        }
    }
    return found;
}

/* How many items there are so far in the list that an object's `first` counts in. */
static size_t listed(const reader *self, kt_object_kind kind) {
    return kind == KT_OBJECT_TRANSFORM  ? self->children.size / sizeof(uint64_t)
           : kind == KT_OBJECT_INSTANCE ? self->overrides.size / sizeof(kt_override)
                                        : self->played.size / sizeof(kt_guid);
}

static void read_object(reader *self, uint64_t class_id, kt_yaml_entry *block, kt_object *object) {
    kt_yaml *yaml = &self->yaml;
    const kt_object_kind kind = object->kind;
    object->first = listed(self, kind);
    const unsigned found = read_entries(self, class_id, block, object);
    object->count = listed(self, kind) - object->first;
    for (size_t i = 0; kind == KT_OBJECT_TRANSFORM && i < LOCAL_VECTORS; i++) {
        if (!(found >> i & 1) || !(found & HAS_PARENT)) {
            kt_yaml_fail(yaml, object->header, "a Transform has no %s",
                         found >> i & 1 ? "m_Father" : vectors[i].name);
        }
    }
    if (kind == KT_OBJECT_GAME_OBJECT && !object->name.start) {
        kt_yaml_fail(yaml, object->header, "a GameObject has no m_Name");
    } else if (kind == KT_OBJECT_INSTANCE && object->count && !(found & HAS_SOURCE)) {
        kt_yaml_fail(yaml, object->header, "a prefab instance has no m_SourcePrefab");
    }
    /* Early versions store where a RectTransform lies, and later ones write 0 for x and y. */
    const float *position = object->transform.position;
    object->transform.anchored =
        found % HAS_PARENT >> LOCAL_VECTORS && position[0] == 0 && position[1] == 0;
    /* An old prefab describes itself as an instance without a source. */
    if (kind != KT_OBJECT_CONTROLLER && (kind != KT_OBJECT_INSTANCE || *object->source.text)) {
        kt_buffer_append(&self->items, object, sizeof *object);
    }
}

/* `header` is such as "--- !u!4 &400000 stripped". */
static void read_document(reader *self, kt_yaml_span header) {
    kt_yaml *yaml = &self->yaml;
    kt_object object = {.header = header.start};
    uint64_t class_id = 0;
    if (!take_word(&header, "--- !u!") || !take_id(&header, &class_id) ||
        !take_word(&header, "&") || !take_id(&header, &object.id)) {
        kt_yaml_fail(yaml, object.header, "expected \"--- !u!\", a class ID and a file ID");
    }
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++) {
        if (classes[i].id != class_id) {
            continue;
        }
        object.kind = take_word(&header, "stripped") ? KT_OBJECT_STRIPPED : classes[i].kind;
        self->is_controller |= object.kind == KT_OBJECT_CONTROLLER;
        kt_yaml_entry block;
        if (!kt_yaml_next(yaml, 0, &block)) {
            kt_yaml_fail(yaml, object.header, "a document is empty");
        } else if (object.kind == KT_OBJECT_CONTROLLER && class_id != OVERRIDE_CONTROLLER) {
            read_motions(self, &block);
        } else {
            read_object(self, class_id, &block, &object);
        }
    }
}

bool kt_objects_read(kt_arena *arena, const void *data, size_t size, kt_objects *objects,
                     keytrim_error *error) {
    if (kt_unity_explain(data, size, error)) {
        return false;
    }
    if (!kt_unity_is_text(data, size)) {
        return kt_fail(error, KEYTRIM_ERROR_INVALID, "%s",
                       size ? "not a Unity text asset" : "the file is empty");
    }
    const kt_yaml_span text = {data, (const char *)data + size};
    reader self = {.yaml = kt_yaml_at(text, text.start, error)};
    self.items = self.children = self.played = self.overrides = self.motions =
        (kt_buffer){.arena = arena};
    for (kt_yaml_span header; kt_yaml_document(&self.yaml, &header);) {
        read_document(&self, header);
    }
    if (self.items.failed || self.children.failed || self.played.failed || self.overrides.failed ||
        self.motions.failed) {
        kt_yaml_fail_memory(&self.yaml);
    }
    *objects = (kt_objects){.text = text,
                            .items = (const void *)self.items.data,
                            .count = self.items.size / sizeof(kt_object),
                            .children = (const void *)self.children.data,
                            .played = (const void *)self.played.data,
                            .overrides = (const void *)self.overrides.data,
                            .is_controller = self.is_controller,
                            .motions = (const void *)self.motions.data,
                            .motion_count = self.motions.size / sizeof(kt_motion)};
    return !self.yaml.failed;
}
