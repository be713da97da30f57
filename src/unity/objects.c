/* Goes through the documents of a prefab or a controller, and keeps the few entries that matter.
 * Several have another name from before Unity 2018.3. */
#include "unity/objects.h"

#include <math.h>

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
    {111, KT_OBJECT_ANIMATION},
    {1001, KT_OBJECT_INSTANCE},
    {91, KT_OBJECT_CONTROLLER},
    {1102, KT_OBJECT_CONTROLLER}, /* AnimatorState */
    {BLEND_TREE, KT_OBJECT_CONTROLLER},
    {OVERRIDE_CONTROLLER, KT_OBJECT_CONTROLLER},
};

/* A file's main object has its class ID times this as its file ID. */
enum { MAIN_OBJECT = 100000 };

/* Every Transform has the first three. */
enum { LOCAL_VECTORS = 3, VECTORS = 8 };

static const struct {
    const char *name;
    size_t offset;
    uint32_t width;
} vectors[VECTORS] = {
    {"m_LocalPosition", offsetof(kt_transform, position), 3},
    {"m_LocalRotation", offsetof(kt_transform, rotation), 4},
    {"m_LocalScale", offsetof(kt_transform, scale), 3},
    {"m_AnchorMin", offsetof(kt_transform, anchor_min), 2},
    {"m_AnchorMax", offsetof(kt_transform, anchor_max), 2},
    {"m_AnchoredPosition", offsetof(kt_transform, anchored_position), 2},
    {"m_SizeDelta", offsetof(kt_transform, size_delta), 2},
    {"m_Pivot", offsetof(kt_transform, pivot), 2},
};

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

static bool take_id(kt_yaml_span *rest, uint64_t *id) {
    const bool negative = kt_yaml_take(rest, "-");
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
    if (!kt_yaml_take(&rest, "{") || !kt_yaml_take(&rest, "fileID:") ||
        !take_id(&rest, &found->id)) {
        return false;
    }
    if (!kt_yaml_take(&rest, ",") || !kt_yaml_take(&rest, "guid:")) {
        return kt_yaml_take(&rest, "}");
    }
    return kt_yaml_take(&rest, "") && kt_yaml_span_size(rest) > KT_GUID_DIGITS &&
           kt_guid_read(rest.start, KT_GUID_DIGITS, &found->guid);
}

static reference read_reference(const kt_objects *self, kt_yaml_span value) {
    reference found;
    if (!parse_reference(value, &found)) {
        const size_t size = kt_yaml_span_size(value);
        kt_yaml_refuse(&self->yaml, KEYTRIM_ERROR_INVALID, value.start,
                       "expected a reference, {fileID: ...}, not \"%.*s\"",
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

static void read_finite(const kt_objects *self, const kt_yaml_entry *entry, uint32_t width,
                        float *numbers) {
    kt_value_floats(&self->yaml, entry, width, numbers);
    for (uint32_t c = 0; c < width; c++) {
        if (!isfinite(numbers[c])) {
            kt_yaml_refuse(&self->yaml, KEYTRIM_ERROR_INVALID, entry->name.start,
                           "%.*s is not finite", (int)kt_yaml_span_size(entry->name),
                           entry->name.start);
        }
    }
}

/* ---- Instances */

/* Where the number that a property such as "m_LocalScale.y" names lies in a kt_transform. */
static bool find_number(kt_yaml_span property, size_t *offset) {
    static const char axes[] = "xyzw";
    for (size_t i = 0; i < VECTORS; i++) {
        kt_yaml_span rest = property;
        if (kt_yaml_take(&rest, vectors[i].name) && kt_yaml_take(&rest, ".") &&
            kt_yaml_span_size(rest) == 1) {
            const char *axis = memchr(axes, *rest.start, vectors[i].width);
            *offset = vectors[i].offset + (axis ? (size_t)(axis - axes) : 0) * sizeof(float);
            return axis != NULL;
        }
    }
    return false;
}

static void read_modification(kt_objects *self, kt_object *instance) {
    enum { TARGET, PROPERTY, VALUE, OBJECT, FIELDS };
    static const kt_yaml_name names[FIELDS] = {"target", "propertyPath", "value",
                                               "objectReference"};
    kt_yaml_entry fields[FIELDS];
    kt_yaml_fields(&self->yaml, "an override", names, FIELDS, fields);
    const kt_yaml_span property = fields[PROPERTY].value;
    kt_override change = {.name = fields[VALUE].value};
    kt_yaml_span unquoted = property;
    (void)kt_yaml_take(&unquoted, "'");
    if (find_number(property, &change.offset)) {
        change.kind = KT_OVERRIDE_NUMBER;
        fields[VALUE].name = property;
        read_finite(self, &fields[VALUE], 1, &change.number);
    } else if (kt_yaml_span_is(property, "m_Name")) {
        change.kind = KT_OVERRIDE_NAME;
    } else if (kt_yaml_span_is(property, "m_Controller")) {
        change.kind = KT_OVERRIDE_CONTROLLER;
        change.guid = read_reference(self, fields[OBJECT].value).guid;
    } else if (kt_yaml_span_is(property, "m_Animation") ||
               kt_yaml_take(&unquoted, "m_Animations.Array.data[")) {
        change.kind = KT_OVERRIDE_CLIP;
        change.guid = read_reference(self, fields[OBJECT].value).guid;
    } else {
        return;
    }
    change.target = read_reference(self, fields[TARGET].value).id;
    kt_push(self->arena, &instance->overrides, change);
}

/* ---- Controllers */

static void add_motion(kt_objects *self, kt_motion_kind kind, const kt_guid *guid) {
    if (*guid->text) {
        kt_push(self->arena, &self->motions, (kt_motion){kind, *guid});
    }
}

/* Versions keep motions under different names, in states, blend trees and synced layers. The few
 * other files that those refer to are no clips, so every reference can be taken. */
static void read_motions(kt_objects *self, const kt_yaml_entry *block) {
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

static void read_replacement(kt_objects *self) {
    static const kt_yaml_name names[] = {"m_OriginalClip", "m_OverrideClip"};
    kt_yaml_entry fields[2];
    kt_yaml_fields(&self->yaml, "an override", names, 2, fields);
    const reference original = read_reference(self, fields[0].value);
    const reference replacement = read_reference(self, fields[1].value);
    if (replacement.id) {
        add_motion(self, KT_MOTION_REPLACED, &original.guid);
        add_motion(self, KT_MOTION_CLIP, &replacement.guid);
    }
}

/* ---- Documents */

/* Reads one of the lists that matter. What an instance adds is not among them: those objects name
 * their parents themselves. */
static void read_list(kt_objects *self, kt_yaml_entry *entry, kt_object *object) {
    kt_yaml *yaml = &self->yaml;
    for (const kt_yaml_entry list = kt_yaml_enter(yaml, entry); kt_yaml_item(yaml, &list);) {
        if (is_named(entry, "m_Modifications")) {
            read_modification(self, object);
        } else if (is_named(entry, "m_Clips")) {
            read_replacement(self);
        } else if (is_named(entry, "m_Children")) {
            const reference child = read_reference(self, kt_yaml_item_value(yaml, &list));
            kt_push(self->arena, &object->children, child.id);
        } else {
            const reference item = read_reference(self, kt_yaml_item_value(yaml, &list));
            const bool plays = is_named(entry, "m_Animations");
            kt_push(self->arena, &object->overrides,
                    (kt_override){plays ? KT_OVERRIDE_CLIP : KT_OVERRIDE_REMOVE, item.id,
                                  .guid = item.guid});
        }
    }
}

/* Bits for the entries that a document must have, after one for each of `vectors`. */
enum { HAS_PARENT = 1 << VECTORS, HAS_SOURCE = 2 << VECTORS };

/* No name means two things in the classes that are read. Returns the entry's bit, if it has one. */
static unsigned read_entry(kt_objects *self, kt_yaml_entry *entry, kt_object *object) {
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
        kt_push(self->arena, &object->overrides, (kt_override){KT_OVERRIDE_CLIP, .guid = guid});
        if (object->kind == KT_OBJECT_CONTROLLER) {
            add_motion(self, KT_MOTION_BASE, &guid);
        }
    } else if (is_either(entry, "m_Children", "m_Animations") ||
               is_either(entry, "m_Modifications", "m_Clips") ||
               is_either(entry, "m_RemovedGameObjects", "m_RemovedComponents")) {
        read_list(self, entry, object);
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

static void require(const kt_objects *self, const kt_object *object, bool present, const char *what,
                    const char *name) {
    if (!present) {
        kt_yaml_refuse(&self->yaml, KEYTRIM_ERROR_INVALID, object->header, "%s has no %s", what,
                       name);
    }
}

static void read_object(kt_objects *self, kt_yaml_entry *block, kt_object *object) {
    kt_yaml *yaml = &self->yaml;
    const kt_object_kind kind = object->kind;
    unsigned found = 0;
    for (kt_yaml_entry entry = kt_yaml_enter(yaml, block); kt_yaml_next(yaml, &entry);) {
        found |= read_entry(self, &entry, object);
        if (is_named(&entry, "m_Modification")) {
            for (kt_yaml_entry part = kt_yaml_enter(yaml, &entry); kt_yaml_next(yaml, &part);) {
                found |= read_entry(self, &part, object);
            }
        }
    }
    for (size_t i = 0; kind == KT_OBJECT_TRANSFORM && i < LOCAL_VECTORS; i++) {
        require(self, object, found >> i & 1, "a Transform", vectors[i].name);
        require(self, object, found & HAS_PARENT, "a Transform", "m_Father");
    }
    require(self, object, kind != KT_OBJECT_GAME_OBJECT || object->name.start, "a GameObject",
            "m_Name");
    require(self, object,
            kind != KT_OBJECT_INSTANCE || !object->overrides.count || found & HAS_SOURCE,
            "a prefab instance", "m_SourcePrefab");
    /* Early versions store where a RectTransform lies, and later ones write 0 for x and y. */
    const float *position = object->transform.position;
    object->transform.anchored =
        found % HAS_PARENT >> LOCAL_VECTORS && position[0] == 0 && position[1] == 0;
    /* An old prefab describes itself as an instance without a source. */
    if (kind != KT_OBJECT_CONTROLLER && (kind != KT_OBJECT_INSTANCE || *object->source.text)) {
        kt_push(self->arena, &self->all, *object);
    }
}

/* `header` is such as "--- !u!4 &400000 stripped". */
static void read_document(kt_objects *self, kt_yaml_span header) {
    kt_yaml *yaml = &self->yaml;
    kt_object object = {.header = header.start};
    uint64_t class_id = 0;
    if (!kt_yaml_take(&header, "--- !u!") || !take_id(&header, &class_id) ||
        !kt_yaml_take(&header, "&") || !take_id(&header, &object.id)) {
        kt_yaml_refuse(yaml, KEYTRIM_ERROR_INVALID, object.header,
                       "expected \"--- !u!\", a class ID and a file ID");
    }
    for (size_t i = 0; i < KT_COUNT_OF(classes); i++) {
        if (classes[i].id != class_id) {
            continue;
        }
        object.kind = kt_yaml_take(&header, "stripped") ? KT_OBJECT_STRIPPED : classes[i].kind;
        self->is_controller |= object.kind == KT_OBJECT_CONTROLLER;
        kt_yaml_entry block = {0};
        if (!kt_yaml_next(yaml, &block)) {
            kt_yaml_refuse(yaml, KEYTRIM_ERROR_INVALID, object.header, "a document is empty");
        }
        if (object.kind == KT_OBJECT_CONTROLLER && class_id != OVERRIDE_CONTROLLER) {
            read_motions(self, &block);
        } else {
            read_object(self, &block, &object);
        }
    }
}

static void read_documents(void *context) {
    kt_objects *self = context;
    for (kt_yaml_span header; kt_yaml_document(&self->yaml, &header);) {
        read_document(self, header);
    }
}

bool kt_objects_read(kt_objects *objects) {
    const char *text = objects->yaml.text.start;
    const size_t size = kt_yaml_span_size(objects->yaml.text);
    if (kt_unity_explain(text, size, objects->yaml.error)) {
        return false;
    }
    return kt_unity_is_text(text, size)
               ? kt_yaml_try(read_documents, objects)
               : kt_fail(objects->yaml.error, KEYTRIM_ERROR_INVALID, "%s",
                         size ? "not a Unity text asset" : "the file is empty");
}
