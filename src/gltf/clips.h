/* Clips on their way into or out of a file: packed, added from other files, or split off. */
#ifndef KT_GLTF_CLIPS_H
#define KT_GLTF_CLIPS_H

#include "gltf/plan.h"
#include "gltf/read.h"

/* Clips that lie in no accessors, in the form that KEYTRIM_animation gives them: each track is a
 * sampler, and JSON says whatever the tracks do not. docs/packed-format.md describes that JSON.
 * Start with `kt_loose_clips loose = {.text.arena = arena}`. */
typedef struct kt_loose_clips {
    kt_clip *clips;
    size_t count;
    size_t capacity;
    kt_buffer text; /* an array, with an object for each clip */
    bool own_times; /* tracks get an input accessor each, even if they share their times here */
} kt_loose_clips;

typedef struct kt_leaving_clip {
    const kt_gltf_content *content;
    uint32_t index;
    const kt_track *tracks; /* the keys that it leaves with, by channel */
    const uint32_t *nodes;  /* the new index of each node, if it is portable; or NULL */
    const char *name;       /* NULL to keep its own */
} kt_leaving_clip;

/* Adds a file's clip to the loose ones. Fails if some of its keys cannot be decoded. */
bool kt_loosen(kt_job *job, const kt_leaving_clip *clip, kt_loose_clips *loose);

/* Why a clip means nothing in another file, or NULL if it moves nodes and nothing else. */
const char *kt_clip_tie(const kt_gltf_content *content, uint32_t index);

/* Makes `*file` one that has the loose clips after its own, and the edits of `splice`, which is
 * open. Their accessors have no views, so the writer must store them anew. */
bool kt_attach(kt_job *job, const kt_loose_clips *loose, kt_splice *splice, kt_gltf **file);

/* kt_gltf_write, with `split` set. */
bool kt_split_clips(kt_job *job, const kt_gltf_content *content, const kt_clip *results,
                    const kt_gltf_write_options *options, kt_gltf_output *output);

/* kt_gltf_write, for one file. `names` is NULL, or has for each node and then for each mesh its new
 * name or NULL. */
bool kt_write_file(kt_job *job, const kt_gltf_content *content, const kt_clip *results,
                   const kt_gltf_write_options *options, const char *const *names,
                   kt_gltf_output *output);

/* A file's name without its folder and its ending; "clip" if that leaves nothing. */
kt_bytes kt_file_stem(const char *path);

#endif
