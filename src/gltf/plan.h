/* What a file becomes, worked out in steps before any of it is written. */
#ifndef KT_GLTF_PLAN_H
#define KT_GLTF_PLAN_H

#include "base/table.h"
#include "gltf/layout.h"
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
void kt_mark_animation(const kt_gltf *file, bool *accessors);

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
    uint32_t view_notes;          /* equal for views with equal extras; 0 if there are none */
    /* Set by kt_plan_views. */
    uint32_t stride; /* of the codec; 0 if it is stored plain */
    uint64_t rank;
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

typedef struct kt_new_sampler {
    const kt_gltf_sampler *source;
    uint32_t input; /* ids of accessors; KT_NONE where an unused sampler had none */
    uint32_t output;
    bool as_it_was; /* it is odd, or no channel uses it: the interpolation is the source's */
    kt_interpolation interpolation;
} kt_new_sampler;

/* All zero for one that is dropped. */
typedef struct kt_new_animation {
    kt_new_sampler *samplers;
    uint32_t sampler_count;
    uint32_t *channels; /* per old channel: its sampler, or KT_NONE if it goes */
} kt_new_animation;

typedef struct kt_new_view {
    const kt_gltf_view *source; /* whose name and extras it carries; may be NULL */
    kt_extent range;
    kt_extent packed;    /* its owner is KT_NONE if the view is plain */
    kt_byte_list stored; /* the bytes of `packed`, or else of `range` */
    uint32_t stride;
    kt_filter filter;
} kt_new_view;

/* What KEYTRIM_animation holds. Its stream is the only new view. */
typedef struct kt_new_stream {
    const kt_clip *clips;
    size_t clip_count;
    const char *animations; /* as JSON */
    uint64_t *clip_bytes;   /* each one's part of the stream */
} kt_new_stream;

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

    /* Set by kt_plan_samplers. */
    kt_new_animation *animations;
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
    size_t view_capacity;
    uint32_t *order;   /* the arrays, in the order of their accessors */
    uint32_t fallback; /* the buffer of the new compressed views, which may be new; or KT_NONE */
    bool khr;

    kt_new_stream stream; /* set by kt_plan_stream */
} kt_gltf_plan;

/* Decides which tracks share what, and which accessors go. */
bool kt_plan_samplers(kt_gltf_plan *plan);

/* Sets the flag of each old accessor that the planned samplers still use. */
void kt_plan_mark_kept(const kt_gltf_plan *plan, bool *accessors);

/* Takes the bytes of the freed accessors out of their views and buffers. */
bool kt_plan_removal(kt_gltf_plan *plan);

/* Orders the arrays, groups them in views, compresses those, and adds them to the buffers. */
bool kt_plan_views(kt_gltf_plan *plan);

/* In its place, for a plan that packs. */
bool kt_plan_stream(kt_gltf_plan *plan);

/* Gives each channel its sampler from `samplers`, or removes it for KT_NONE. */
void kt_edit_channels(kt_splice *splice, const kt_gltf_animation *animation,
                      const uint32_t *samplers);

/* Numbers the accessors and views, and makes every edit to the JSON but those to URIs. */
bool kt_plan_json(kt_gltf_plan *plan, kt_splice *splice);

static inline bool kt_plan_compresses(const kt_gltf_plan *plan) {
    return plan->options->meshopt || plan->content->compressed;
}

/* Whether a clip leaves the file. */
static inline bool kt_plan_loses(const kt_gltf_plan *plan, uint32_t animation) {
    return plan->options->dropped && plan->options->dropped[animation];
}

/* Whether it leaves the array of animations. */
static inline bool kt_plan_drops(const kt_gltf_plan *plan, uint32_t animation) {
    return plan->packs || kt_plan_loses(plan, animation);
}

static inline unsigned kt_plan_codec_version(const kt_gltf_plan *plan) {
    return plan->options->codec_version | plan->content->codec_version;
}

/* Whether the fallback is real data, for players without the extension, and not a placeholder. */
static inline bool kt_plan_has_fallback_data(const kt_gltf_plan *plan) {
    return plan->fallback < plan->file->buffer_count &&
           plan->file->buffers[plan->fallback].bytes.data;
}

/* Appends what a view has besides its name and storage: its other members, or its other extensions.
 * Each comes after a comma. */
void kt_view_copy_members(kt_buffer *text, const kt_gltf_view *view);
void kt_view_copy_extensions(kt_buffer *text, const kt_gltf_view *view);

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
bool kt_animation_size_of_output(kt_job *job, const kt_gltf_plan *plan, const kt_splice *splice,
                                 kt_animation_size *animation);

/* Adds all but the bytes of meshes and textures. */
void kt_weight_add(keytrim_weight *sum, const keytrim_weight *more);

/* Sets `weight.gzip_bytes`, unless it is set. Over 8 MiB it may be `sampled`. */
bool kt_animation_size_gzip(kt_job *job, bool sampled, kt_animation_size *animation);

/* The same figure from a few samples, in no time. It can be off by half; 0 if memory runs out. */
uint64_t kt_animation_size_guess_gzip(kt_arena *arena, const kt_animation_size *animation);

#endif
