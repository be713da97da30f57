/* The steps of kt_gltf_read, in their order. */
#ifndef KT_GLTF_READ_H
#define KT_GLTF_READ_H

#include "gltf/document.h"

/* The items of a top-level array, by index. */
typedef struct kt_json_items {
    const kt_json **items;
    uint32_t count;
} kt_json_items;

typedef struct kt_reader {
    kt_job *job;
    kt_gltf *file;
    kt_gltf_content *content;
    kt_json_items nodes;
    kt_json_items meshes;
    kt_json_items skins;
    uint32_t *order;      /* of the nodes, parents first; set by kt_read_nodes */
    bool boxed;           /* some mesh was replaced by its box */
    const char *unplaced; /* why some bind or instance matrices could not be read */
} kt_reader;

/* Starts the content from a source, without its added files, and reads the nodes. */
bool kt_read_file(kt_reader *reader, const kt_gltf_source *source);
bool kt_read_nodes(kt_reader *reader);
bool kt_read_clips(kt_reader *reader);
bool kt_read_surfaces(kt_reader *reader, bool all_meshes);

/* If `*file` has KEYTRIM_animation, makes it one that has those clips as animations. */
bool kt_unpack_file(kt_job *job, kt_gltf **file);

/* Gives the file the clips of the source's added files, between reading its nodes and its clips. */
bool kt_add_clips(kt_reader *reader, const kt_gltf_source *source);

/* In the order of kt_path, and ending with NULL. */
extern const char *const kt_path_names[];

/* What a track moves. "/nodes/1/weights/0" has a component. */
typedef struct kt_target {
    uint32_t node; /* KT_NO_NODE if it is no node's transform or weights */
    kt_path path;
    uint32_t component; /* KT_NONE for the whole */
} kt_target;

kt_target kt_target_of(const kt_rig *rig, const kt_track *track);

/* Makes a property track, whose name is its pointer, a node's track if it is one. */
void kt_read_pointer(const kt_rig *rig, kt_track *track);

/* Appends a clip's derived tracks, once those of its channels are read. */
bool kt_derive_tracks(kt_reader *reader, uint32_t animation);

typedef struct kt_primitive {
    uint32_t mesh_index; /* its place in the file */
    uint32_t index;
    const kt_json *attributes;
    const kt_json *targets;
    const kt_json *draco;
    bool jointed;
    uint32_t mesh;        /* its latest kt_mesh, or KT_NONE */
    uint32_t joint_count; /* of the skin that this is for; 0 for none */
} kt_primitive;

bool kt_read_mesh(kt_reader *reader, const kt_primitive *primitive, kt_mesh *mesh);

/* Lists the items of an object's array. */
bool kt_read_table(kt_job *job, const kt_json *object, const char *name, kt_json_items *table);

/* The names of a mesh's morph targets, or NULL. */
const kt_json *kt_target_names(const kt_json *mesh);

/* The "name" of an object, or "#3" for that index. On failure returns NULL, with the error set. */
const char *kt_read_name(kt_job *job, const kt_json *object, uint32_t index);

/* From the 16 numbers of a glTF matrix. */
kt_matrix kt_matrix_from_gltf(const float *numbers);

#endif
