/* What a file becomes, worked out in steps before any of it is written. */
#ifndef KT_GLTF_PLAN_H
#define KT_GLTF_PLAN_H

#include "gltf/document.h"
#include "gltf/splice.h"

/* ---- Where JSON outside the animations and the tables refers to accessors, views and files */

typedef enum kt_referent { KT_TO_ACCESSOR, KT_TO_VIEW, KT_TO_FILE } kt_referent;

typedef struct kt_reference {
    const kt_json *json;
    kt_referent to;
    uint32_t index; /* of the accessor or view, which exists */
} kt_reference;

typedef struct kt_references {
    kt_reference *items;
    size_t count;
    size_t capacity;
    /* Extensions or extras may hold indices that are not listed, or listed on a guess. So nothing
     * may be renumbered. */
    bool incomplete;
    /* An unknown extension names a buffer, perhaps with an offset. So no bytes may move. */
    bool addresses_buffers;
} kt_references;

bool kt_find_references(kt_job *job, const kt_gltf *file, kt_references *references);

/* Fails, naming the cause, unless the animations flagged in `dropped`, which are at least one, can
 * go. */
bool kt_check_dropped_clips(kt_job *job, const kt_gltf_content *content, const bool *dropped,
                            bool split);

static inline void kt_set_flag(bool *flags, uint32_t count, uint32_t index) {
    if (index < count) {
        flags[index] = true;
    }
}

/* Each of these sets the flags, one for each accessor or view of the file, of those in use by
 * something: the references, or the samplers. */
void kt_mark_referenced(const kt_references *references, kt_referent to, bool *flags);
void kt_mark_animation(const kt_gltf *file, const kt_gltf_animation *animations, bool *accessors);

/* ---- The buffers of the output: those of the input with ranges cut out, and bytes appended */

typedef struct kt_new_buffer {
    uint64_t kept; /* bytes left after cutting */
    bool edited;
    kt_byte_list appended; /* what follows them */
} kt_new_buffer;

typedef struct kt_layout {
    const kt_gltf *file;
    kt_new_buffer *buffers;  /* one more than the file has, for a new fallback */
    struct kt_range *ranges; /* the marks, whose places the cuts then take */
    size_t mark_count;
    size_t cut_count;
} kt_layout;

/* A layout in which nothing has changed yet. */
bool kt_layout_make(kt_job *job, const kt_gltf *file, kt_layout *layout);

/* Bytes of a buffer go if some call says that they are dead, and none that they are live. There is
 * room for two calls a view, and one for each part of an accessor. */
void kt_layout_mark(kt_layout *layout, uint32_t buffer, uint64_t start, uint64_t end, bool live);

/* Makes the cuts, once. What stays moves by multiples of `granule`, or not at all if that is 0. */
void kt_layout_cut(kt_layout *layout, uint32_t granule);

/* Where a byte of the input lies after the cuts; if it is gone, where the next one does. */
uint64_t kt_layout_moved(const kt_layout *layout, uint32_t buffer, uint64_t offset);

/* Adds bytes at the end of a buffer, at a multiple of 4. They are not copied yet. */
kt_extent kt_layout_append(kt_layout *layout, uint32_t buffer, kt_bytes bytes);

/* The size of a buffer in the output. One that lost everything keeps 4 zeros, to stay valid. */
uint64_t kt_layout_size(const kt_layout *layout, uint32_t buffer);

/* Adds that many bytes to an empty list, for a buffer that has data. */
void kt_layout_write(const kt_layout *layout, uint32_t buffer, kt_byte_list *out);

/* ---- The plan */

/* The times or the values of one or more tracks: a new accessor. */
typedef struct kt_array {
    const kt_gltf_accessor *source; /* the one that its first track had */
    const kt_track *track;          /* that track's result */
    bool is_times;
    kt_bytes bytes;
    kt_storage storage;
    uint32_t key_size;
    uint32_t buffer;              /* where it goes */
    const kt_gltf_view *old_view; /* may be NULL */
    /* Set by kt_plan_views. */
    uint32_t stride;             /* of the codec; 0 if it is stored plain */
    uint64_t group;              /* equal for the arrays of one view */
    uint64_t rank;               /* among those */
    const struct kt_array *host; /* a longer timeline that begins with this one, or NULL */
    uint32_t view;               /* among the new ones */
    uint64_t offset;
} kt_array;

typedef struct kt_text_range {
    size_t start;
    size_t end;
} kt_text_range;

/* The accessors or the views of the output. Old ones have their index as their id, and new ones
 * follow. New ones take the places that animation left, so that few others move. */
typedef struct kt_slots {
    uint32_t old_count;
    uint32_t new_count;
    bool *freed;          /* per old one */
    uint32_t *indices;    /* per id: its index in the output, or KT_NONE if its place is closed */
    kt_text_range *texts; /* per new one, in the order of the output: its JSON in the splice */
} kt_slots;

typedef struct kt_new_view {
    const kt_array *first; /* whose form it has, and whose old view's extras; NULL for a stream */
    kt_extent range;
    kt_extent packed; /* its length is 0 if the view is plain */
} kt_new_view;

typedef struct kt_gltf_plan {
    kt_job *job; /* its arena holds the plan */
    const kt_gltf_content *content;
    const kt_gltf *file;
    const kt_clip *results;
    const kt_gltf_write_options *options;
    const char *const *names; /* as for kt_write_file */
    bool packs;               /* some clip stays, and all go into a stream */
    bool shortest;            /* compress for the fewest bytes before gzip, and not after it */
    kt_references references;
    kt_splice splice;

    /* Set by kt_plan_samplers. */
    kt_gltf_animation *animations; /* with the ids of accessors; all zero for one that goes */
    kt_array *arrays;
    kt_slots accessors;
    bool keys_changed;
    uint32_t spare_buffer; /* for arrays whose own cannot take them; KT_NONE if no buffer can */

    /* Set by kt_plan_removal. */
    kt_slots views;
    kt_layout layout;
    kt_extent *repacked; /* per old view: its new compressed bytes, if their length is not 0 */

    /* Set by kt_plan_views. */
    kt_new_view *new_views;
    kt_byte_list stored; /* the bytes of those views */
    uint32_t *order;     /* the arrays, in the order of their accessors */
    uint32_t fallback;   /* the buffer of the new compressed views, which may be new; or KT_NONE */
    bool khr;

    /* Set by kt_plan_stream. The stream is the only new view. */
    kt_gltf_packed packed;
    uint64_t *clip_bytes; /* each of its clips' part of it */
} kt_gltf_plan;

/* Decides which tracks share what, and which accessors go. */
bool kt_plan_samplers(kt_gltf_plan *plan);

/* Takes the bytes of the freed accessors out of their views and buffers. */
bool kt_plan_removal(kt_gltf_plan *plan);

/* Orders the arrays, groups them in views, compresses those, and adds them to the buffers. */
bool kt_plan_views(kt_gltf_plan *plan);

/* Compresses a whole number of strides, for the fewest bytes after gzip or else before it. */
bool kt_compress(kt_job *job, kt_bytes data, uint32_t stride, unsigned version, bool shortest,
                 kt_bytes *packed);

/* In place of kt_plan_views, for a plan that packs. */
bool kt_plan_stream(kt_gltf_plan *plan);

/* Gives each channel its sampler from `channel_samplers`, or removes it for KT_NONE. */
void kt_edit_channels(kt_splice *splice, const kt_gltf_animation *animation);

/* Numbers the accessors and views, and makes every edit to the JSON but those to URIs. */
bool kt_plan_json(kt_gltf_plan *plan);

static inline bool kt_plan_compresses(const kt_gltf_plan *plan) {
    return plan->options->meshopt || plan->content->compressed;
}

/* Whether a clip leaves the file. */
static inline bool kt_plan_loses(const kt_gltf_plan *plan, uint32_t animation) {
    return plan->options->dropped && plan->options->dropped[animation];
}

static inline unsigned kt_plan_codec_version(const kt_gltf_plan *plan) {
    return plan->options->codec_version | plan->content->codec_version;
}

/* Whether the fallback is real data, for players without the extension, and not a placeholder. */
static inline bool kt_plan_has_fallback_data(const kt_gltf_plan *plan) {
    return plan->fallback < plan->file->buffer_count &&
           plan->file->buffers[plan->fallback].bytes.data;
}

/* ---- The size of a file's animation, apart from its meshes and images */

/* The channels, samplers, accessors and views of the animation as minified JSON, then its data. */
typedef struct kt_animation_size {
    keytrim_weight weight;
    kt_byte_list text;
    kt_byte_list data;
    uint64_t *clip_bytes; /* each animation's part of `weight.bytes` */
} kt_animation_size;

bool kt_animation_size_of_input(kt_job *job, const kt_gltf_content *content,
                                kt_animation_size *animation);

/* Needs a closed splice, and leaves the whole file's figures to the caller. */
bool kt_animation_size_of_output(const kt_gltf_plan *plan, kt_animation_size *animation);

/* How closely a size after gzip is found. */
typedef enum kt_gzip_effort {
    KT_GZIP_WHOLE,
    KT_GZIP_CLOSE, /* from samples over 8 MiB */
    KT_GZIP_ROUGH  /* from a few samples, in no time; it can be off by half */
} kt_gzip_effort;

bool kt_animation_gzip(kt_job *job, const kt_animation_size *animation, kt_gzip_effort effort,
                       uint64_t *size);

#endif
