/* What a file becomes, worked out in steps before any of it is written. A step that cannot be done
 * refuses, which unwinds to kt_write_file. */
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
    KT_LIST(kt_reference) list;
    bool *used[2]; /* for accessors and for views, by index: whether the list has it */
    /* Extensions or extras may hold indices that are not listed, or listed on a guess. So nothing
     * may be renumbered. */
    bool incomplete;
    /* An unknown extension names a buffer, perhaps with an offset. So no bytes may move. */
    bool addresses_buffers;
} kt_references;

kt_references kt_find_references(kt_arena *arena, const kt_gltf *file);

/* ---- The buffers of the output: those of the input with ranges cut out, and bytes appended */

typedef struct kt_new_buffer {
    const kt_gltf_buffer *old; /* an empty one, if it is new */
    uint64_t kept;             /* bytes left after cutting */
    bool edited;
    kt_byte_list appended; /* what follows them */
} kt_new_buffer;

typedef struct kt_layout {
    kt_arena *arena;
    kt_new_buffer *buffers; /* two more than the file has: one for keys, and a fallback */
    KT_LIST(struct kt_range) marks;
    KT_LIST(struct kt_range) cuts;
} kt_layout;

/* A layout in which nothing has changed yet. */
kt_layout kt_layout_make(kt_arena *arena, const kt_gltf *file);

/* Bytes of a buffer go if some call says that they are dead, and none that they are live. */
void kt_layout_mark(kt_layout *layout, uint32_t buffer, uint64_t start, uint64_t end, bool live);

/* Makes the cuts, once. What stays moves by multiples of `granule`, or not at all if that is 0. */
void kt_layout_cut(kt_layout *layout, uint32_t granule);

/* Where a byte of the input lies after the cuts; if it is gone, where the next one does. */
uint64_t kt_layout_moved(const kt_layout *layout, uint32_t buffer, uint64_t offset);

/* Adds bytes at the end of a buffer, at a multiple of 4. They are not copied yet. */
kt_extent kt_layout_append(kt_layout *layout, uint32_t buffer, kt_bytes bytes);

/* The size of a buffer in the output. One that lost everything keeps 4 zeros, to stay valid. */
uint64_t kt_layout_size(const kt_layout *layout, uint32_t buffer);

/* Those bytes, for a buffer that has data. */
kt_byte_list kt_layout_write(const kt_layout *layout, uint32_t buffer);

/* Appends them in base 64. */
void kt_layout_embed(const kt_job *job, const kt_layout *layout, uint32_t buffer, kt_buffer *text);

/* ---- The plan */

/* The times or the values of one or more tracks: a new accessor. */
typedef struct kt_array {
    const kt_gltf_accessor *source; /* the one that its first track had */
    const kt_track *track;          /* that track's result */
    bool is_times;
    bool named; /* it keeps the name of that accessor */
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
    kt_extent compressed; /* its length is 0 if the view is plain */
} kt_new_view;

typedef struct kt_gltf_plan {
    kt_job *job;
    kt_arena *arena; /* the job's, which holds the plan */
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
    kt_gltf_animation *animations; /* all zero for one that goes; with ids, unless it packs */
    kt_array *arrays;
    kt_slots accessors;
    bool *still_animated; /* per old accessor */
    bool keys_changed;
    bool gains_pointers; /* a channel that was moved here has KHR_animation_pointer */
    /* For arrays whose own buffer cannot take them. It may be new, or KT_NONE if there is none. */
    uint32_t spare_buffer;

    /* Set by kt_plan_removal. */
    kt_slots views;
    kt_layout layout;
    kt_extent *recompressed; /* per old view: its new compressed bytes, if their length is not 0 */

    /* Set by kt_plan_views. */
    kt_new_view *new_views;
    kt_byte_list stored; /* the bytes of those views */
    uint32_t *order;     /* the arrays, in the order of their accessors */
    uint32_t fallback;   /* the buffer of the new compressed views, which may be new; or KT_NONE */
    bool khr;

    /* Set by kt_plan_stream. The stream is the only new view. */
    kt_gltf_packed packed;
    uint64_t *clip_bytes; /* each of its clips' part of it */

    /* Set by kt_plan_json. */
    kt_text_range *loose_texts;    /* by loose clip: its channels and samplers in the splice */
    KT_LIST(const char *) emptied; /* the members of the root that go */
} kt_gltf_plan;

/* Refuses, naming the cause, unless the dropped clips, which are at least one, can go. */
void kt_check_dropped_clips(const kt_gltf_plan *plan);

/* Decides which tracks share what, and which accessors go. */
void kt_plan_samplers(kt_gltf_plan *plan);

/* Takes the bytes of the freed accessors out of their views and buffers. */
void kt_plan_removal(kt_gltf_plan *plan);

/* Orders the arrays, groups them in views, compresses those, and adds them to the buffers. */
void kt_plan_views(kt_gltf_plan *plan);

/* Compresses a whole number of strides, for the fewest bytes after gzip or else before it. */
kt_bytes kt_compress(kt_arena *arena, kt_bytes data, uint32_t stride, unsigned version,
                     bool shortest);

/* In place of kt_plan_views, for a plan that packs. */
void kt_plan_stream(kt_gltf_plan *plan);

/* Each of these appends members of a planned animation, each after a comma: all but its channels
 * and samplers, and its channels. */
void kt_write_animation_notes(const kt_gltf_plan *plan, size_t clip, kt_buffer *text);
void kt_write_channels(const kt_gltf_plan *plan, size_t clip, kt_buffer *text);

/* Gives the root's "extensions" the new stream, or takes the old one out. */
void kt_edit_packed(kt_gltf_plan *plan);

/* Numbers the accessors and views, and makes every edit to the JSON but those to URIs. */
void kt_plan_json(kt_gltf_plan *plan);

static inline bool kt_plan_compresses(const kt_gltf_plan *plan) {
    return plan->options->meshopt || plan->content->compressed;
}

/* Whether a clip leaves the file. */
static inline bool kt_plan_loses(const kt_gltf_plan *plan, size_t clip) {
    return plan->options->dropped && plan->options->dropped[clip];
}

/* The keys with which a channel is written, or NULL if it goes. */
static inline const kt_track *kt_keys_to_write(const kt_gltf_content *content,
                                               const kt_clip *results, size_t clip,
                                               uint32_t channel) {
    const kt_gltf_animation *animation = &content->file->animations.items[clip];
    if (results[clip].tracks[channel].count) {
        return &results[clip].tracks[channel];
    }
    const bool stays = animation->pinned || kt_sampler_of(animation, channel)->odd;
    return stays ? &content->scene.clips[clip].tracks[channel] : NULL;
}

static inline unsigned kt_plan_codec_version(const kt_gltf_plan *plan) {
    return plan->options->caller->meshopt_version | plan->content->codec_version;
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

kt_animation_size kt_animation_size_of_input(kt_job *job, const kt_gltf_content *content);

/* Needs a closed splice, and leaves the whole file's figures to the caller. */
kt_animation_size kt_animation_size_of_output(const kt_gltf_plan *plan);

/* How closely a size after gzip is found. */
typedef enum kt_gzip_effort {
    KT_GZIP_WHOLE,
    KT_GZIP_CLOSE, /* from samples over 8 MiB */
    KT_GZIP_ROUGH  /* from a few samples, in no time; it can be off by half */
} kt_gzip_effort;

/* A size that is found to be over `budget`, unless that is 0, may be estimated from a part. */
uint64_t kt_animation_gzip(kt_job *job, const kt_animation_size *animation, kt_gzip_effort effort,
                           uint64_t budget);

/* ---- Writing */

/* kt_gltf_write, for one file. `names` is NULL, or has for each node and then for each mesh its new
 * name or NULL. */
void kt_write_file(kt_job *job, const kt_gltf_content *content, const kt_clip *results,
                   const kt_gltf_write_options *options, const char *const *names,
                   kt_gltf_output *output);

/* kt_gltf_write, with a file for each clip. */
void kt_split_clips(kt_job *job, const kt_gltf_content *content, const kt_clip *results,
                    const kt_gltf_write_options *options, kt_gltf_output *output);

#endif
