/* Reads what a prefab or an animator controller says of hierarchies, and of the clips that play on
 * them. Nothing is looked up here: objects name each other by file ID, and other files by GUID. */
#ifndef KT_UNITY_OBJECTS_H
#define KT_UNITY_OBJECTS_H

#include "unity/yaml.h"

enum { KT_GUID_DIGITS = 32 };

/* Hexadecimal digits in lower case, or empty. */
typedef struct kt_guid {
    char text[KT_GUID_DIGITS + 1];
} kt_guid;

/* False unless `text` is a GUID and no more. */
bool kt_guid_read(const char *text, size_t size, kt_guid *guid);

/* The numbers of a Transform or a RectTransform, all finite. */
typedef struct kt_transform {
    float position[3];
    float rotation[4];
    float scale[3];
    /* A RectTransform's */
    float anchor_min[2];
    float anchor_max[2];
    float anchored_position[2];
    float size_delta[2];
    float pivot[2];
    bool anchored; /* x and y of the position follow from those five, and are not stored */
} kt_transform;

typedef enum kt_override_kind {
    KT_OVERRIDE_NUMBER,
    KT_OVERRIDE_NAME,
    KT_OVERRIDE_CONTROLLER, /* an Animator gets another */
    KT_OVERRIDE_CLIP,       /* an Animation component gets one more */
    KT_OVERRIDE_REMOVE      /* an object or a component */
} kt_override_kind;

/* What an instance changes in one object of its source prefab. */
typedef struct kt_override {
    kt_override_kind kind;
    uint64_t target; /* a file ID in the source */
    size_t offset;   /* of the number in a kt_transform */
    float number;
    kt_yaml_span name;
    kt_guid guid;
} kt_override;

typedef enum kt_object_kind {
    KT_OBJECT_GAME_OBJECT,
    KT_OBJECT_TRANSFORM,
    KT_OBJECT_ANIMATOR, /* or the older Animation component */
    KT_OBJECT_CAMERA,
    KT_OBJECT_CONTROLLER, /* or a part of one; it gives only motions */
    KT_OBJECT_INSTANCE,   /* a nested prefab, or the base of a variant */
    KT_OBJECT_STRIPPED    /* stands for an object inside an instance */
} kt_object_kind;

/* One document. File IDs lack their sign bit, as do those that Unity derives for nested objects. */
typedef struct kt_object {
    kt_object_kind kind;
    uint64_t id;
    const char *header; /* its place in the text */
    kt_yaml_span name;  /* of a GameObject */
    uint64_t owner;     /* a component's GameObject, or a stripped object's instance */
    uint64_t parent;    /* of a Transform or an instance; 0 for a root */
    uint64_t source_id; /* of a stripped object, in the instance's source */
    kt_guid source;     /* of an instance */
    kt_transform transform;
    /* A Transform's `children`, an Animator's `played` or an instance's `overrides`. */
    size_t first;
    size_t count;
} kt_object;

typedef enum kt_motion_kind {
    KT_MOTION_CLIP,
    KT_MOTION_BLEND_TREE, /* in a file of its own */
    KT_MOTION_BASE,       /* the controller that an override controller changes */
    KT_MOTION_REPLACED    /* a clip of that controller, for which another plays */
} kt_motion_kind;

/* Another file that a controller refers to. */
typedef struct kt_motion {
    kt_motion_kind kind;
    kt_guid guid;
} kt_motion;

/* Points into the text that it was read from. */
typedef struct kt_objects {
    kt_yaml_span text;
    const kt_object *items; /* in the order of the file */
    size_t count;
    const uint64_t *children;
    const kt_guid *played; /* controllers and clips; some may be empty */
    const kt_override *overrides;
    bool is_controller;
    const kt_motion *motions;
    size_t motion_count;
} kt_objects;

bool kt_objects_read(kt_arena *arena, const void *data, size_t size, kt_objects *objects,
                     keytrim_error *error);

#endif
