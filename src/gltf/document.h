/* A glTF file's tables of buffers, views, accessors and animations, each entry beside its JSON. */
#ifndef KT_GLTF_DOCUMENT_H
#define KT_GLTF_DOCUMENT_H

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

/* ---- What lies around the JSON: the chunks of a GLB file, or a byte order mark (container.c) */

typedef struct kt_container {
    kt_bytes whole;
    bool glb;
    kt_bytes json;    /* in a GLB, without its padding */
    kt_bytes between; /* unknown chunks before BIN */
    kt_bytes binary;  /* NULL if there is no BIN chunk */
    kt_bytes after;   /* unknown chunks after BIN, or padding after the text */
    kt_bytes surplus; /* past the length that a GLB gives for itself */
} kt_container;

bool kt_container_split(kt_job *job, kt_bytes file, kt_container *container);

/* Makes a file like `container` in the job's arena, with other JSON and BIN data. */
bool kt_container_join(kt_job *job, const kt_container *container, const kt_byte_list *json,
                       const kt_byte_list *binary, kt_bytes *file);

/* ---- The tables (document.c) */

/* The bytes that a JSON object picks out of a buffer, or out of a view. */
typedef struct kt_extent {
    const kt_json *json; /* holds the index of the owner, and the byteOffset */
    uint32_t owner;      /* KT_NONE if there is no such extent */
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

/* The names of the filters, and of EXT_ and KHR_meshopt_compression. Both lists end with NULL. */
extern const char *const kt_filter_names[];
extern const char *const kt_meshopt_names[];
extern const char *const kt_packed_names[]; /* only KEYTRIM_animation */

typedef struct kt_gltf_view {
    kt_extent range;
    uint32_t stride; /* 0 if tightly packed */
    /* Its extras, and other members that keytrim does not interpret: equal for equal text, and 0
     * for none. They keep things apart that are otherwise alike. */
    uint32_t notes;
    bool obsolete; /* it goes, like one that held old keys, unless something uses it */

    kt_extent packed; /* the compressed bytes */
    bool khr;         /* which extension describes them */
    uint32_t packed_stride;
    kt_filter filter;
    /* Once needed: decompressed, and then with the filter applied. */
    const uint8_t *unpacked;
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

enum { KT_PART_DENSE, KT_PART_SPARSE_INDICES, KT_PART_SPARSE_VALUES, KT_PART_COUNT };

typedef struct kt_gltf_accessor {
    const kt_json *json;
    const char *fault; /* why it cannot be read, or NULL; that is an error only once it is needed */
    uint32_t type;     /* its place in kt_type_names */
    uint32_t count;
    uint32_t width; /* components in an element */
    uint32_t size;  /* bytes in one, without padding */
    kt_component component;
    bool normalized;
    bool empty;  /* its count is 0, which players accept, and it has no other fault */
    bool padded; /* a matrix of bytes or shorts, with gaps that keytrim does not read */
    bool named;
    uint32_t notes; /* as for a view */
    kt_extent parts[KT_PART_COUNT];
    uint32_t sparse_count;
    kt_component sparse_component;

    const kt_track *loose; /* if set, its numbers are that track's, and lie in no view */

    /* Once kt_gltf_decode has run. */
    const float *floats;
    const void *stored; /* tightly packed */
    kt_storage storage;

    uint32_t users; /* channels whose output it is */
    bool ordered;   /* its floats were found to be finite, and to increase */
} kt_gltf_accessor;

typedef struct kt_gltf_sampler {
    const kt_json *json;
    const kt_json *interpolation;
    uint32_t input;
    uint32_t output;
    uint32_t notes;
    bool odd; /* it breaks a rule, so its accessors stay as they are */
} kt_gltf_sampler;

typedef struct kt_gltf_channel {
    const kt_json *json;
    const kt_json *sampler_json;
    const kt_json *target;
} kt_gltf_channel;

typedef struct kt_gltf_animation {
    const kt_json *json;
    const kt_json *samplers_json;
    const kt_json *channels_json;
    kt_gltf_sampler *samplers;
    kt_gltf_channel *channels;
    uint32_t *channel_samplers; /* by channel; KT_NONE if it has none */
    uint32_t sampler_count;
    uint32_t channel_count;
    bool pinned; /* it has an extension, which may name channels and samplers by index */
} kt_gltf_animation;

typedef enum kt_allowance {
    KT_ALLOW_MEMORY,
    KT_ALLOW_NUMBERS,
    KT_ALLOW_DRAWN,
    KT_ALLOWANCE_COUNT
} kt_allowance;

/* KEYTRIM_animation, and what its stream holds. */
typedef struct kt_gltf_packed {
    kt_bytes stream;     /* NULL if the file has none */
    kt_bytes animations; /* the JSON of its clips, and of its view */
    kt_bytes view;
    kt_clip *clips;
    size_t clip_count;
} kt_gltf_packed;

struct kt_gltf {
    kt_container container;
    kt_bytes text; /* the container's JSON, until clips are attached */
    kt_gltf_packed packed;
    const kt_json *root;
    bool spaced;         /* the JSON is not minified */
    uint64_t file_bytes; /* with its external buffers */
    uint64_t credit;     /* bytes that count for the allowances as if the file had them */
    uint64_t spent[KT_ALLOWANCE_COUNT];
    kt_table notes; /* while the tables are read */

    kt_gltf_buffer *buffers;
    kt_gltf_view *views;
    kt_gltf_accessor *accessors;
    kt_gltf_animation *animations;
    uint32_t buffer_count;
    uint32_t view_count;
    uint32_t accessor_count;
    uint32_t animation_count;
};

/* The members that keytrim interprets, each list ending with NULL. The first is "name" for views
 * and accessors. */
extern const char *const kt_view_members[];
extern const char *const kt_accessor_members[];
extern const char *const kt_sampler_members[];
extern const char *const kt_channel_members[];

/* These end with NULL too. The second is in the order of kt_interpolation. */
extern const char *const kt_type_names[];
extern const char *const kt_interpolation_names[];
extern const uint8_t kt_type_widths[];

/* Parses a file's text and fills its tables. The buffers have no bytes yet. */
bool kt_gltf_read_tables(kt_job *job, kt_gltf *file);

/* Gives the buffers their bytes, and checks that the views lie within them. */
bool kt_gltf_load_buffers(kt_job *job, kt_gltf *file, const kt_gltf_source *source);

/* The object whose extras hold keytrim's note: the asset, unless its extras are someone's text,
 * number or array; then the first buffer whose extras are not. NULL if there is none. */
const kt_json *kt_gltf_note_holder(const kt_gltf *file);

/* Counts work against the allowances. The error names `table`[`index`]. */
bool kt_gltf_spend(kt_job *job, kt_gltf *file, kt_allowance work, uint64_t amount,
                   const char *table, size_t index);

/* Spends memory and allocates it, zeroed. On failure returns NULL, with the error set. */
void *kt_gltf_alloc(kt_job *job, kt_gltf *file, uint64_t count, size_t size, const char *table,
                    size_t index);

/* `value` if it is a whole number below `count`, else KT_NONE. */
static inline uint32_t kt_gltf_index(const kt_json *value, uint32_t count) {
    uint32_t index = KT_NONE;
    return kt_json_uint(value, &index) && index < count ? index : KT_NONE;
}

/* A member that holds an index; NULL also for -1, which some exporters write for "none". */
static inline const kt_json *kt_gltf_link(const kt_json *object, const char *name) {
    const kt_json *value = kt_json_get(object, name);
    return value && value->length == 2 && value->text[0] == '-' && value->text[1] == '1' ? NULL
                                                                                         : value;
}

static inline const kt_json *kt_gltf_extension(const kt_json *object, const char *name) {
    return kt_json_get(kt_json_get(object, "extensions"), name);
}

static inline bool kt_has_name(const kt_json *object) {
    const kt_json *name = kt_json_get(object, "name");
    return kt_json_is_string(name) && name->length > 2;
}

static inline kt_gltf_sampler *kt_sampler_of(const kt_gltf_animation *animation, uint32_t channel) {
    return &animation->samplers[animation->channel_samplers[channel]];
}

static inline bool kt_takes_arrays(const kt_gltf_buffer *buffer) {
    return buffer->bytes.data && buffer->needed && !buffer->fixed;
}

/* The first buffer that does, or KT_NONE. */
uint32_t kt_spare_buffer(const kt_gltf *file);

/* The type in which an accessor holds a storage; KT_FLOAT for an opaque one. */
kt_component kt_component_of(kt_storage storage);

/* In bytes; 0 if there is no such type. */
uint32_t kt_component_size(kt_component component);

static inline bool kt_view_is_packed(const kt_gltf_view *view) {
    return view->packed.owner != KT_NONE;
}

/* Where a view's bytes lie in the file, compressed or not. */
static inline const kt_extent *kt_view_stored(const kt_gltf_view *view) {
    return kt_view_is_packed(view) ? &view->packed : &view->range;
}

/* Those bytes; NULL if their buffer has no data. */
static inline kt_bytes kt_view_bytes(const kt_gltf *file, const kt_gltf_view *view) {
    const kt_extent *stored = kt_view_stored(view);
    const uint8_t *data = file->buffers[stored->owner].bytes.data;
    return data ? (kt_bytes){data + stored->offset, (size_t)stored->length} : (kt_bytes){0};
}

/* ---- The numbers that accessors hold (accessor.c) */

/* Why keytrim cannot read an accessor that a player may be able to, or NULL. */
const char *kt_accessor_obstacle(const kt_gltf *file, uint32_t index);

/* Sets the accessor's `floats`, `stored` and `storage`, once; they point into the input where they
 * can. It must have no obstacle. Fails if it is faulty. */
bool kt_gltf_decode(kt_job *job, kt_gltf *file, uint32_t index);

/* Turns whole numbers of the accessor's type, held as floats, into the values that are played. */
void kt_accessor_normalize(const kt_gltf_accessor *accessor, float *numbers, size_t count);

/* Its `min` and `max` as played, `width` floats each. False if it has none that make sense. */
bool kt_accessor_bounds(const kt_gltf_accessor *accessor, float *min, float *max);

bool kt_all_finite(const float *numbers, size_t count);

/* 1 for a view that is compressed in version 1 of the codec, and else 0. */
unsigned kt_codec_version(const kt_gltf *file, const kt_gltf_view *view);

/* The filter that plays a storage. */
kt_filter kt_filter_of(kt_storage storage);

/* `bytes` as a player sees them after the filter; its data is NULL if memory runs out. */
kt_bytes kt_unfiltered(kt_arena *arena, kt_filter filter, kt_bytes bytes);

#endif
