/* A glTF file's tables of buffers, views, accessors and animations, each entry beside its JSON. */
#ifndef KT_GLTF_DOCUMENT_H
#define KT_GLTF_DOCUMENT_H

#include "base/list.h"
#include "base/table.h"
#include "gltf/byte_list.h"
#include "gltf/gltf.h"

/* ---- The most that the reader takes on. docs/limits.md tells users the same. */

/* Of a file, of a buffer, and of any offset or count in JSON. GLB can say no more. */
#define KT_GLTF_MAX_BYTES UINT32_MAX
#define KT_GLTF_MAX_BUFFERS 65536
#define KT_GLTF_MAX_JOINTS 65536
/* Numbers in one value: the morph targets of a mesh, in effect. */
#define KT_GLTF_MAX_WIDTH (1U << 20)
/* JOINTS_n and WEIGHTS_n pairs of a primitive. */
#define KT_GLTF_MAX_JOINT_SETS 16

/* Sharing, compression and accessors of zeros let a few bytes stand for much work. So each kind of
 * work has an allowance: a base, and a share for every byte of the file and its buffers. */

/* Bytes of memory for what is parsed, decoded or copied. */
#define KT_GLTF_MEMORY_BASE (256U << 20)
#define KT_GLTF_MEMORY_PER_BYTE 64
/* Numbers in all tracks, a shared one counting each time. */
#define KT_GLTF_NUMBERS_BASE 32000000
#define KT_GLTF_NUMBERS_PER_BYTE 16
/* Vertices, morph targets and joints of all that is drawn, each instance counting. */
#define KT_GLTF_DRAWN_BASE 100000000
#define KT_GLTF_DRAWN_PER_BYTE 64

/* ---- What lies around the JSON: the chunks of a GLB file, or a byte order mark */

typedef struct kt_container {
    kt_bytes whole;
    bool glb;
    kt_bytes head;    /* all before the JSON */
    kt_bytes json;    /* in a GLB, without its padding */
    kt_bytes between; /* unknown chunks before BIN */
    kt_bytes binary;  /* NULL if there is no BIN chunk */
    kt_bytes after;   /* unknown chunks after BIN, or padding after the text */
    kt_bytes surplus; /* past the length that a GLB gives for itself */
} kt_container;

/* Makes a file like `container` in the job's arena, with other JSON and BIN data. */
kt_bytes kt_container_join(kt_job *job, const kt_container *container, const kt_byte_list *json,
                           const kt_byte_list *binary);

/* ---- The tables */

/* The bytes that a JSON object picks out of a buffer, or out of a view. */
typedef struct kt_extent {
    const kt_json *json; /* holds the index of the owner, and the byteOffset */
    uint32_t owner;
    uint64_t offset;
    uint64_t length;
} kt_extent;

typedef enum kt_buffer_kind {
    KT_BUFFER_PLACEHOLDER, /* has no data: only compressed views can lie in it */
    KT_BUFFER_CHUNK,
    KT_BUFFER_EMBEDDED,
    KT_BUFFER_EXTERNAL,
    KT_BUFFER_MISSING /* has a URI that was not read, and nothing needs it */
} kt_buffer_kind;

typedef struct kt_gltf_buffer {
    const kt_json *json;
    kt_buffer_kind kind;
    const char *path;  /* if external */
    kt_bytes bytes;    /* of an external file, none past `length` but padding */
    uint64_t length;   /* byteLength, mended to cover its views and to lie within `bytes` */
    bool viewed;       /* some view lies here, be it only as a fallback */
    bool needed;       /* some view stores its bytes here */
    uint32_t original; /* the first buffer with the same path */
    bool fixed;        /* it must stay as it is */
} kt_gltf_buffer;

typedef enum kt_filter {
    KT_FILTER_NONE,
    KT_FILTER_QUATERNION,
    KT_FILTER_EXPONENTIAL,
    KT_FILTER_OTHER /* one for normals or colours, or a mode that is not for attributes */
} kt_filter;

typedef struct kt_gltf_view {
    kt_extent range;
    kt_extent stored; /* the same, unless it is compressed */
    kt_bytes bytes;   /* those stored; NULL if their buffer has no data */
    uint32_t stride;  /* 0 if tightly packed */
    /* Its extras, and other members that keytrim does not interpret: equal for equal text, and 0
     * for none. They keep things apart that are otherwise alike. */
    uint32_t notes;
    bool obsolete; /* it goes, like one that held old keys, unless something uses it */

    bool compressed;
    bool khr; /* which extension says so */
    unsigned codec_version;
    uint32_t codec_stride;
    kt_filter filter;
    /* Once needed: decompressed, and then with the filter applied. */
    const uint8_t *decompressed;
    const uint8_t *unfiltered;
} kt_gltf_view;

typedef enum kt_component {
    KT_BYTE = 5120,
    KT_UNSIGNED_BYTE = 5121,
    KT_SHORT = 5122,
    KT_UNSIGNED_SHORT = 5123,
    KT_UNSIGNED_INT = 5125,
    KT_FLOAT = 5126
} kt_component;

typedef struct kt_gltf_accessor {
    const kt_json *json;
    const char *fault;    /* why nobody can read it; that is an error only once it is needed */
    const char *obstacle; /* or else why keytrim cannot, though a player may */
    /* What it has in views: its elements if it is `dense`, then any sparse indices and values. */
    kt_extent *parts;
    const kt_track *packed; /* of a stream's values, which lie in no view: their track */

    /* Once kt_gltf_decode has run. */
    const float *floats;
    const void *stored; /* tightly packed */
    kt_storage storage;

    uint32_t part_count;
    uint32_t type; /* its place in kt_type_names */
    uint32_t count;
    uint32_t width; /* components in an element */
    kt_component component;
    uint32_t sparse_count;
    kt_component sparse_component;
    uint32_t notes; /* as for a view */
    uint32_t users; /* channels whose output it is */
    bool dense;
    bool normalized;
    bool named;
    bool empty;    /* its count is 0, which players accept, and it has no other fault */
    bool animated; /* some sampler names it */
    bool ordered;  /* its floats were found to be finite, and to increase */
} kt_gltf_accessor;

typedef struct kt_gltf_sampler {
    const kt_json *json;
    uint32_t interpolation; /* a kt_interpolation, or more if it is unknown */
    uint32_t input;         /* KT_NONE if there is no such accessor */
    uint32_t output;
    uint32_t notes;
    bool used; /* by a channel */
    bool odd;  /* it breaks a rule, so its accessors stay as they are */
} kt_gltf_sampler;

/* All are NULL for a channel that a stream implies. */
typedef struct kt_gltf_channel {
    const kt_json *json;
    const kt_json *sampler_json;
    const kt_json *target;
} kt_gltf_channel;

typedef struct kt_gltf_animation {
    const kt_json *json;
    const kt_json *samplers_json;
    const kt_json *channels_json;
    kt_gltf_accessor *accessors; /* those that its samplers index */
    kt_gltf_sampler *samplers;
    kt_gltf_channel *channels;
    uint32_t *channel_samplers; /* by channel; in a plan, KT_NONE for one that goes */
    uint32_t sampler_count;
    uint32_t channel_count;
    bool pinned; /* it has an extension, which may name channels and samplers by index */

    /* A loose animation comes from a stream or from another file. Its accessors are not this
     * file's, so the writer stores it anew. */
    bool loose;
    bool moved;        /* from another file: its tracks say what it targets, and not its JSON */
    bool renamed;      /* likewise, its clip says what it is called */
    uint32_t first_id; /* added to the index of an accessor, tells it from those of other tables */
    const kt_json *note; /* that of the other file */
} kt_gltf_animation;

/* KEYTRIM_animation, and what its stream holds. */
typedef struct kt_gltf_packed {
    kt_bytes stream;     /* NULL if the file has none */
    kt_bytes animations; /* the JSON of its clips, and of its view */
    kt_bytes view;
    const kt_clip *clips;
    size_t clip_count;
} kt_gltf_packed;

struct kt_gltf {
    kt_container container;
    const kt_json *root;
    bool spaced; /* the JSON is not minified */
    bool vrm_animation;
    uint64_t file_bytes; /* with its external buffers */
    kt_gltf_packed packed;

    kt_json_items nodes;
    kt_json_items meshes;
    kt_json_items skins;
    kt_gltf_buffer *buffers;
    kt_gltf_view *views;
    kt_gltf_accessor *accessors;
    uint32_t buffer_count;
    uint32_t view_count;
    uint32_t accessor_count;
    KT_LIST(kt_gltf_animation) animations; /* one for each clip; the loose ones come last */
};

/* ---- glTF's words. Each list ends with NULL, and is in the order of its enum if it has one. */

#define KT_PACKED_NAME "KEYTRIM_animation"
#define KT_POINTER_NAME "KHR_animation_pointer"

extern const char *const kt_meshopt_names[]; /* EXT_, then KHR_ */
extern const char *const kt_filter_names[];
extern const char *const kt_path_names[];
extern const char *const kt_interpolation_names[];
extern const char *const kt_type_names[];
extern const uint8_t kt_type_widths[];

/* The members that keytrim interprets. */
extern const char *const kt_view_members[];
extern const char *const kt_accessor_members[];
extern const char *const kt_sampler_members[];
extern const char *const kt_channel_members[];

/* ---- Questions about a file */

/* `value` if it is a whole number below `count`, else KT_NONE. */
static inline uint32_t kt_gltf_index(const kt_json *value, uint32_t count) {
    uint32_t index = KT_NONE;
    return kt_json_uint(value, &index) && index < count ? index : KT_NONE;
}

static inline const kt_json *kt_gltf_extension(const kt_json *object, const char *name) {
    return kt_json_get(kt_json_get(object, "extensions"), name);
}

static inline kt_gltf_sampler *kt_sampler_of(const kt_gltf_animation *animation, uint32_t channel) {
    return &animation->samplers[animation->channel_samplers[channel]];
}

/* The object whose extras hold keytrim's note: the asset, unless its extras are someone's text,
 * number or array; then the first buffer whose extras are not. NULL if there is none. */
const kt_json *kt_gltf_note_holder(const kt_gltf *file);

/* ---- The forms of numbers (accessor.c) */

/* In bytes; 0 if there is no such type. */
uint32_t kt_component_size(kt_component component);

/* The bytes of one element, without padding. */
static inline uint32_t kt_element_size(const kt_gltf_accessor *accessor) {
    return kt_component_size(accessor->component) * accessor->width;
}

/* The type in which an accessor holds a storage; KT_FLOAT for an opaque one. */
kt_component kt_component_of(kt_storage storage);

/* The filter that plays a storage. */
kt_filter kt_filter_of(kt_storage storage);

/* `bytes` as a player sees them after the filter. */
kt_bytes kt_unfiltered(kt_arena *arena, kt_filter filter, kt_bytes bytes);

#endif
