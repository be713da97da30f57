/* The steps of kt_gltf_read. None returns an error: a step that meets bad input refuses it, which
 * names the reader's place and unwinds to kt_gltf_read. */
#ifndef KT_GLTF_READ_H
#define KT_GLTF_READ_H

#include "gltf/document.h"

typedef enum kt_allowance { KT_ALLOW_MEMORY, KT_ALLOW_NUMBERS, KT_ALLOW_DRAWN } kt_allowance;

/* Such as "animations[2].samplers[7]". A name may be NULL, and an index KT_NONE. */
typedef struct kt_place {
    const char *table;
    uint32_t index;
    const char *list;
    uint32_t item;
} kt_place;

typedef struct kt_reader {
    kt_job *job;
    kt_arena *arena; /* the job's */
    const kt_gltf_source *source;
    const char *name; /* of an added file, for messages; else NULL */
    kt_place place;
    kt_gltf_content *content;
    kt_gltf *file;
    uint32_t *order;   /* of the nodes, parents first */
    kt_table *notes;   /* numbers the notes of all files whose clips meet */
    uint32_t id_count; /* of the accessors of all its animations; see `first_id` */
    uint64_t credit;   /* bytes that count for the allowances as if the file had them */
    uint64_t spent[KT_ALLOW_DRAWN + 1];
} kt_reader;

/* ---- Places, refusals and allowances (read.c) */

static inline void kt_read_at(kt_reader *r, const char *table, uint32_t index) {
    r->place = (kt_place){table, index, NULL, KT_NONE};
}

static inline void kt_read_within(kt_reader *r, const char *list, uint32_t item) {
    r->place.list = list;
    r->place.item = item;
}

_Noreturn void kt_read_refuse(const kt_reader *r, keytrim_status status, const char *format, ...)
    KT_PRINTF(3, 4);
#define kt_read_invalid(r, ...) kt_read_refuse(r, KEYTRIM_ERROR_INVALID, __VA_ARGS__)

void kt_read_warn(const kt_reader *r, const char *code, const char *format, ...) KT_PRINTF(3, 4);

/* Counts work against its allowance. */
void kt_read_spend(kt_reader *r, kt_allowance work, uint64_t amount);

/* Spends memory and allocates it, zeroed. */
void *kt_read_alloc(kt_reader *r, uint64_t count, size_t size);

/* The index below `count` that `value` must be, of something called `what`. */
uint32_t kt_read_index(const kt_reader *r, const kt_json *value, uint32_t count, const char *what);

/* The "name" of an object, or "#3" for that index. */
const char *kt_read_name(kt_arena *arena, const kt_json *object, uint32_t index);

/* A member that holds an index; NULL also for -1, which some exporters write for "none". */
static inline const kt_json *kt_gltf_link(const kt_json *object, const char *name) {
    const kt_json *value = kt_json_get(object, name);
    return value && value->length == 2 && memcmp(value->text, "-1", 2) == 0 ? NULL : value;
}

/* ---- The steps, in their order */

/* Reads the source's nodes and its own clips, which takes the steps from here to kt_read_clips. */
void kt_read_file(kt_reader *r);
void kt_read_container(kt_reader *r);
void kt_read_tables(kt_reader *r);
void kt_read_nodes(kt_reader *r);
void kt_read_packed(kt_reader *r);
void kt_read_clips(kt_reader *r);
void kt_read_added_files(kt_reader *r);
void kt_read_derived_tracks(kt_reader *r, kt_clip *clip);
void kt_read_surfaces(kt_reader *r);

/* ---- Parts of those steps */

/* Gives the buffers and the views their bytes. */
void kt_read_buffer_data(kt_reader *r);

/* Numbers the members of an object that are not among `members`; see kt_gltf_view. */
uint32_t kt_read_notes(kt_reader *r, const kt_json *object, const char *const *members);

/* Adds an animation to the file. If `packed` is not NULL, each of its tracks gives a sampler, whose
 * input and output are the accessors 2n and 2n + 1, and a channel unless the JSON lists those. */
kt_gltf_animation *kt_read_animation(kt_reader *r, const kt_json *json, kt_gltf_accessor *accessors,
                                     const kt_clip *packed);

/* Sets the accessor's `floats`, `stored` and `storage`, once; they point into the input where they
 * can. It must have no obstacle. */
void kt_gltf_decode(kt_reader *r, kt_gltf_accessor *accessor);

/* Turns whole numbers of the accessor's type, held as floats, into the values that are played. */
void kt_accessor_normalize(const kt_gltf_accessor *accessor, float *numbers, size_t count);

/* Its `min` and `max` as played, `width` floats each. False if it has none that make sense. */
bool kt_accessor_bounds(const kt_gltf_accessor *accessor, float *min, float *max);

bool kt_all_finite(const float *numbers, size_t count);

/* Makes a property track, whose name is its pointer, a node's track if it is one. */
void kt_read_pointer(const kt_rig *rig, kt_track *track);

/* What a track moves. "/nodes/1/weights/0" has a component. */
typedef struct kt_target {
    uint32_t node; /* KT_NO_NODE if it is no node's transform or weights */
    kt_path path;
    uint32_t component; /* KT_NONE for the whole */
} kt_target;

kt_target kt_target_of(const kt_rig *rig, const kt_track *track);

typedef struct kt_primitive {
    kt_place place;
    const kt_json *attributes;
    const kt_json *targets;
    const kt_json *draco;
    bool jointed;
    uint32_t mesh;        /* its latest kt_mesh, or KT_NONE */
    uint32_t joint_count; /* of the skin that this is for; 0 for none */
} kt_primitive;

/* Fills a mesh of zeros. Returns NULL, or why its box had to stand in for its vertices. */
const char *kt_read_mesh(kt_reader *r, const kt_primitive *primitive, kt_mesh *mesh);

/* The names of a mesh's morph targets, or NULL. */
const kt_json *kt_target_names(const kt_json *mesh);

/* From the 16 numbers of a glTF matrix. */
kt_matrix kt_matrix_from_gltf(const float *numbers);

/* ---- Clips that move to another file (add_clips.c) */

/* Why a clip means nothing in another file, or NULL if it moves nodes and nothing else. */
const char *kt_clip_tie(const kt_gltf_content *content, size_t clip);

/* Appends a clip of `from` that has no tie to those of `to`, with the keys of `tracks`. `nodes` has
 * the index that each node has there. Returns its animation. */
kt_gltf_animation *kt_move_clip(kt_arena *arena, const kt_gltf_content *from, size_t clip,
                                const kt_track *tracks, const uint32_t *nodes, kt_gltf_content *to);

/* A file's name without its folder and its ending; "clip" if that leaves nothing. */
const char *kt_file_stem(kt_arena *arena, const char *path);

#endif
