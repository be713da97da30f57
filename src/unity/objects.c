/* Goes through the documents of a prefab or a controller, and keeps the few entries that matter.
 * Where two names stand for one entry, the second is from before Unity 2018.3. */
#include "unity/objects.h"

#include <math.h>

#include "base/buffer.h"
#include "unity/detect.h"

/* Unity's class IDs. */
enum {
    GAME_OBJECT = 1,
    TRANSFORM = 4,
    CAMERA = 20,
    ANIMATOR_CONTROLLER = 91,
    ANIMATOR = 95,
    ANIMATION = 111,
    BLEND_TREE = 206,
    OVERRIDE_CONTROLLER = 221,
    RECT_TRANSFORM = 224,
    PREFAB_INSTANCE = 1001,
    ANIMATOR_STATE = 1102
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
        guid->text[i] = (char)(text[i] >= 'A' && text[i] <= 'F' ? text[i] - 'A' + 'a' : text[i]);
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

/* ---- Hierarchies */

static void read_finite(reader *self, const kt_yaml_entry *entry, uint32_t width, float *numbers) {
    kt_value_floats(&self->yaml, entry, width, numbers, NULL);
    for (uint32_t c = 0; c < width; c++) {
        if (!isfinite(numbers[c])) {
            kt_yaml_fail(&self->yaml, entry->name.start, "%.*s is not finite",
                         (int)kt_yaml_span_size(entry->name), entry->name.start);
        }
    }
}

static void read_game_object(reader *self, ptrdiff_t indent, kt_object *object) {
    kt_yaml *yaml = &self->yaml;
    for (kt_yaml_entry entry; kt_yaml_next(yaml, indent, &entry); kt_yaml_skip(yaml, &entry)) {
        if (is_named(&entry, "m_Name")) {
            object->name = entry.value;
        }
    }
    if (!object->name.start) {
        kt_yaml_fail(yaml, object->header, "a GameObject has no m_Name");
    }
}

static void read_children(reader *self, kt_yaml_entry *list, kt_object *object) {
    const ptrdiff_t indent = kt_yaml_enter(&self->yaml, list);
    while (kt_yaml_item(&self->yaml, indent)) {
        const uint64_t id = read_reference(self, kt_yaml_item_value(&self->yaml, indent)).id;
        kt_buffer_append(&self->children, &id, sizeof id);
        object->count++;
    }
}

static void read_transform(reader *self, ptrdiff_t indent, kt_object *object) {
    kt_yaml *yaml = &self->yaml;
    kt_transform *transform = &object->transform;
    bool has_vector[VECTORS] = {0};
    bool has_father = false;
    object->first = self->children.size / sizeof(uint64_t);
    for (kt_yaml_entry entry; kt_yaml_next(yaml, indent, &entry); kt_yaml_skip(yaml, &entry)) {
        if (is_named(&entry, "m_GameObject")) {
            object->owner = read_reference(self, entry.value).id;
        } else if (is_named(&entry, "m_Father")) {
            object->parent = read_reference(self, entry.value).id;
            has_father = true;
        } else if (is_named(&entry, "m_Children")) {
            read_children(self, &entry, object);
        }
        for (size_t i = 0; i < VECTORS; i++) {
            if (is_named(&entry, vectors[i].name)) {
                float numbers[4] = {0};
                read_finite(self, &entry, vectors[i].width, numbers);
                memcpy((char *)transform + vectors[i].offset, numbers,
                       vectors[i].width * sizeof(float));
                has_vector[i] = true;
                transform->anchored |= i >= LOCAL_VECTORS;
            }
        }
    }
    for (size_t i = 0; i < LOCAL_VECTORS; i++) {
        if (!has_vector[i] || !has_father) {
            kt_yaml_fail(yaml, object->header, "a Transform has no %s",
                         has_vector[i] ? "m_Father" : vectors[i].name);
        }
    }
    /* Early versions store where a RectTransform lies, and later ones write 0 for x and y. */
    transform->anchored &= transform->position[0] == 0 && transform->position[1] == 0;
}

static void add_played(reader *self, kt_yaml_span value, kt_object *object) {
    const kt_guid guid = read_reference(self, value).guid;
    if (*guid.text) {
        kt_buffer_append(&self->played, &guid, sizeof guid);
        object->count++;
    }
}

static void read_component(reader *self, ptrdiff_t indent, kt_object *object) {
    kt_yaml *yaml = &self->yaml;
    object->first = self->played.size / sizeof(kt_guid);
    for (kt_yaml_entry entry; kt_yaml_next(yaml, indent, &entry); kt_yaml_skip(yaml, &entry)) {
        if (is_named(&entry, "m_GameObject")) {
            object->owner = read_reference(self, entry.value).id;
        } else if (is_named(&entry, "m_Controller") || is_named(&entry, "m_Animation")) {
            add_played(self, entry.value, object);
        } else if (is_named(&entry, "m_Animations")) {
            const ptrdiff_t list = kt_yaml_enter(yaml, &entry);
            while (kt_yaml_item(yaml, list)) {
                add_played(self, kt_yaml_item_value(yaml, list), object);
            }
        }
    }
}

static void read_stripped(reader *self, ptrdiff_t indent, kt_object *object) {
    kt_yaml *yaml = &self->yaml;
    for (kt_yaml_entry entry; kt_yaml_next(yaml, indent, &entry); kt_yaml_skip(yaml, &entry)) {
        if (is_named(&entry, "m_PrefabInstance") || is_named(&entry, "m_PrefabInternal")) {
            object->owner = read_reference(self, entry.value).id;
        } else if (is_named(&entry, "m_CorrespondingSourceObject") ||
                   is_named(&entry, "m_PrefabParentObject")) {
            object->source_id = read_reference(self, entry.value).id;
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

static void read_removals(reader *self, kt_yaml_entry *list, kt_override_kind kind) {
    const ptrdiff_t indent = kt_yaml_enter(&self->yaml, list);
    while (kt_yaml_item(&self->yaml, indent)) {
        const kt_yaml_span value = kt_yaml_item_value(&self->yaml, indent);
        const kt_override change = {.kind = kind, .target = read_reference(self, value).id};
        kt_buffer_append(&self->overrides, &change, sizeof change);
    }
}

/* What an instance adds needs no reading here: those objects name their parents themselves. */
static void read_modifications(reader *self, ptrdiff_t indent, kt_object *object) {
    kt_yaml *yaml = &self->yaml;
    for (kt_yaml_entry entry; kt_yaml_next(yaml, indent, &entry); kt_yaml_skip(yaml, &entry)) {
        if (is_named(&entry, "m_TransformParent")) {
            object->parent = read_reference(self, entry.value).id;
        } else if (is_named(&entry, "m_Modifications")) {
            const ptrdiff_t list = kt_yaml_enter(yaml, &entry);
            while (kt_yaml_item(yaml, list)) {
                read_modification(self);
            }
        } else if (is_named(&entry, "m_RemovedGameObjects")) {
            read_removals(self, &entry, KT_OVERRIDE_REMOVE_OBJECT);
        } else if (is_named(&entry, "m_RemovedComponents")) {
            read_removals(self, &entry, KT_OVERRIDE_REMOVE_COMPONENT);
        }
    }
}

/* False for the document with which an old prefab describes itself, which has no source. */
static bool read_instance(reader *self, ptrdiff_t indent, kt_object *object) {
    kt_yaml *yaml = &self->yaml;
    bool has_source = false;
    object->first = self->overrides.size / sizeof(kt_override);
    for (kt_yaml_entry entry; kt_yaml_next(yaml, indent, &entry); kt_yaml_skip(yaml, &entry)) {
        if (is_named(&entry, "m_Modification")) {
            read_modifications(self, kt_yaml_enter(yaml, &entry), object);
        } else if (is_named(&entry, "m_SourcePrefab") || is_named(&entry, "m_ParentPrefab")) {
            object->source = read_reference(self, entry.value).guid;
            has_source = true;
        }
    }
    object->count = self->overrides.size / sizeof(kt_override) - object->first;
    if (!has_source && object->count) {
        kt_yaml_fail(yaml, object->header, "a prefab instance has no m_SourcePrefab");
    }
    return *object->source.text;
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

static void read_override_controller(reader *self, ptrdiff_t indent) {
    kt_yaml *yaml = &self->yaml;
    for (kt_yaml_entry entry; kt_yaml_next(yaml, indent, &entry); kt_yaml_skip(yaml, &entry)) {
        if (is_named(&entry, "m_Controller")) {
            const reference base = read_reference(self, entry.value);
            add_motion(self, KT_MOTION_BASE, &base.guid);
        } else if (is_named(&entry, "m_Clips")) {
            const ptrdiff_t list = kt_yaml_enter(yaml, &entry);
            while (kt_yaml_item(yaml, list)) {
                read_replacement(self);
            }
        }
    }
}

/* ---- Documents */

static bool is_in_hierarchy(uint64_t class_id) {
    return class_id == GAME_OBJECT || class_id == TRANSFORM || class_id == RECT_TRANSFORM ||
           class_id == ANIMATOR || class_id == ANIMATION || class_id == CAMERA ||
           class_id == PREFAB_INSTANCE;
}

static bool is_in_controller(uint64_t class_id) {
    return class_id == ANIMATOR_CONTROLLER || class_id == ANIMATOR_STATE ||
           class_id == BLEND_TREE || class_id == OVERRIDE_CONTROLLER;
}

static void read_object(reader *self, uint64_t class_id, ptrdiff_t indent, kt_object *object) {
    if (object->kind == KT_OBJECT_STRIPPED) {
        read_stripped(self, indent, object);
    } else if (class_id == GAME_OBJECT) {
        object->kind = KT_OBJECT_GAME_OBJECT;
        read_game_object(self, indent, object);
    } else if (class_id == TRANSFORM || class_id == RECT_TRANSFORM) {
        object->kind = KT_OBJECT_TRANSFORM;
        read_transform(self, indent, object);
    } else if (class_id == PREFAB_INSTANCE) {
        object->kind = KT_OBJECT_INSTANCE;
        if (!read_instance(self, indent, object)) {
            return;
        }
    } else {
        object->kind = class_id == CAMERA ? KT_OBJECT_CAMERA : KT_OBJECT_ANIMATOR;
        read_component(self, indent, object);
    }
    kt_buffer_append(&self->items, object, sizeof *object);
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
    if (!is_in_hierarchy(class_id) && !is_in_controller(class_id)) {
        return;
    }
    kt_yaml_entry block;
    if (!kt_yaml_next(yaml, 0, &block)) {
        kt_yaml_fail(yaml, object.header, "a document is empty");
    } else if (class_id == OVERRIDE_CONTROLLER) {
        read_override_controller(self, kt_yaml_enter(yaml, &block));
    } else if (is_in_controller(class_id)) {
        read_motions(self, &block);
    } else {
        object.kind = take_word(&header, "stripped") ? KT_OBJECT_STRIPPED : object.kind;
        read_object(self, class_id, kt_yaml_enter(yaml, &block), &object);
    }
    self->is_controller |= is_in_controller(class_id);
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
