/* Reads what a prefab or an animator controller says of hierarchies, and of the clips that play on
 * them. Nothing is looked up here: objects name each other by file ID, and other files by GUID. */
#ifndef KT_UNITY_OBJECTS_H
#define KT_UNITY_OBJECTS_H

#include "base/list.h"
#include "unity/value.h"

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
    KT_OBJECT_ANIMATOR,
    KT_OBJECT_ANIMATION, /* the older component */
    KT_OBJECT_GAME_OBJECT,
    KT_OBJECT_TRANSFORM,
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
    KT_LIST(uint64_t) children;
    KT_LIST(kt_override) overrides; /* of an instance; or what a component plays, as clips */
    const struct kt_prefab *prefab; /* for the caller to set: an instance's source */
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

typedef struct kt_objects {
    kt_arena *arena;
    kt_yaml yaml;           /* the objects point into its text */
    KT_LIST(kt_object) all; /* in the order of the file */
    KT_LIST(kt_motion) motions;
    bool is_controller;
} kt_objects;

/* Fills the lists of `objects`, whose arena and scanner are set. */
bool kt_objects_read(kt_objects *objects);

#endif
