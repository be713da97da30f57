/* The node hierarchy, its rest pose, and what VRM says of its nodes. */
#include "gltf/read.h"

#include <string.h>

enum { TRANSLATION, ROTATION, SCALE, MATRIX, CAMERA, MESH, WEIGHTS, MEMBER_COUNT };

static const char *const member_names[] = {"translation", "rotation", "scale",   "matrix",
                                           "camera",      "mesh",     "weights", NULL};

static bool read_transform(kt_reader *reader, uint32_t index, const kt_json *const *members) {
    static const size_t widths[] = {3, 4, 3, 16};
    kt_node *node = &reader->content->rig.nodes[index];
    float numbers[16];
    float *const targets[] = {node->translation, node->rotation, node->scale, numbers};
    for (int i = TRANSLATION; i <= MATRIX; i++) {
        if (members[i] && !kt_json_floats(members[i], targets[i], widths[i])) {
            return kt_fail(reader->job->error, KEYTRIM_ERROR_INVALID,
                           "nodes[%u].%s: not %zu finite numbers", index, member_names[i],
                           widths[i]);
        }
    }
    /* Players build the identity from a quaternion of zeros. */
    const float *q = node->rotation;
    if (q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3] == 0) {
        node->rotation[3] = 1;
    }
    if (!members[MATRIX]) {
        return true;
    }
    const kt_matrix matrix = kt_matrix_from_gltf(numbers);
    node->matrix = kt_copy(reader->job->arena, &matrix, 1, sizeof matrix);
    return node->matrix || kt_fail_memory(reader->job->error);
}

/* Takes as many of the listed weights as there are, and as are sound; the rest are 0. */
static const float *read_weights(kt_reader *reader, const kt_json *list, uint32_t count,
                                 const char *table, uint32_t index) {
    float *weights = kt_gltf_alloc(reader->job, reader->file, count, sizeof *weights, table, index);
    const kt_json *item = kt_json_first_item(list);
    for (uint32_t i = 0; weights && item && i < count; i++, item = kt_json_after(item)) {
        kt_json_float(item, &weights[i]);
    }
    return weights;
}

/* The morph weights of each mesh, which its nodes share unless they have their own. */
typedef struct mesh_weights {
    const float *weights;
    const char **names;
    uint32_t count;
} mesh_weights;

/* Exporters put the names in the extras of the mesh, or of its first primitive. */
const kt_json *kt_target_names(const kt_json *mesh) {
    const kt_json *primitive = kt_json_first_of(mesh, "primitives");
    const kt_json *list = kt_json_get(kt_json_get(mesh, "extras"), "targetNames");
    return list ? list : kt_json_get(kt_json_get(primitive, "extras"), "targetNames");
}

static bool read_mesh_weights(kt_reader *reader, uint32_t index, mesh_weights *mesh) {
    const kt_json *json = reader->meshes.items[index];
    for (const kt_json *item = kt_json_first_of(json, "primitives"); item;
         item = kt_json_after(item)) {
        const uint32_t count = kt_json_count(kt_json_get(item, "targets"));
        mesh->count = count > mesh->count ? count : mesh->count;
    }
    if (!mesh->count) {
        return true;
    }
    const kt_json *name = kt_json_first_item(kt_target_names(json));
    mesh->weights =
        read_weights(reader, kt_json_get(json, "weights"), mesh->count, "meshes", index);
    mesh->names =
        name ? kt_alloc_zeroed(reader->job->arena, mesh->count, sizeof *mesh->names) : NULL;
    bool ok = !name || mesh->names;
    for (uint32_t i = 0; ok && name && i < mesh->count; i++, name = kt_json_after(name)) {
        mesh->names[i] = kt_json_string(reader->job->arena, name);
        ok = mesh->names[i];
    }
    return mesh->weights && (ok || kt_fail_memory(reader->job->error));
}

/* One that names no node as its source does nothing. */
static kt_constraint read_constraint(const kt_json *node, uint32_t node_count) {
    static const char *const kinds[] = {"rotation", "roll", "aim", NULL};
    static const char *const axes[] = {"X",         "Y",         "Z",         "PositiveX",
                                       "PositiveY", "PositiveZ", "NegativeX", "NegativeY",
                                       "NegativeZ", NULL};
    const kt_json *holder =
        kt_json_get(kt_gltf_extension(node, "VRMC_node_constraint"), "constraint");
    for (const kt_json *name = kt_json_first_name(holder); name; name = kt_json_after(name)) {
        const kt_json *json = name + 1;
        kt_constraint made = {
            .kind = (kt_constraint_kind)(KT_CONSTRAINT_ROTATION + kt_json_choose(name, kinds)),
            .source = kt_gltf_index(kt_json_get(json, "source"), node_count),
            .weight = 1};
        const size_t axis = kt_json_choose(
            kt_json_get(json, made.kind == KT_CONSTRAINT_AIM ? "aimAxis" : "rollAxis"), axes);
        made.axis[axis % 3] = axis < 6 ? 1 : -1;
        kt_json_float(kt_json_get(json, "weight"), &made.weight);
        if ((made.kind != KT_CONSTRAINT_ROTATION && !axes[axis]) || made.weight < 0 ||
            made.weight > 1) {
            made.kind = KT_CONSTRAINT_UNKNOWN;
        }
        if (made.source != KT_NONE) {
            return made;
        }
    }
    return (kt_constraint){0};
}

static bool read_node(kt_reader *reader, uint32_t index, const mesh_weights *meshes) {
    const kt_json *json = reader->nodes.items[index];
    const kt_json *members[MEMBER_COUNT];
    kt_json_pick(json, member_names, members);
    kt_node *node = &reader->content->rig.nodes[index];
    *node = (kt_node){.name = kt_read_name(reader->job, json, index),
                      .parent = KT_NO_NODE,
                      .rotation = {0, 0, 0, 1},
                      .scale = {1, 1, 1},
                      .tolerance = -1,
                      .constraint = read_constraint(json, reader->nodes.count)};
    if (members[CAMERA] || kt_gltf_extension(json, "KHR_lights_punctual")) {
        node->kind = KT_NODE_FAR_SIGHTED;
    }
    if (!node->name || !read_transform(reader, index, members)) {
        return false;
    }
    if (!kt_gltf_link(json, "mesh")) {
        return true;
    }
    const uint32_t mesh = kt_gltf_index(members[MESH], reader->meshes.count);
    if (mesh == KT_NONE) {
        return kt_fail(reader->job->error, KEYTRIM_ERROR_INVALID, "nodes[%u]: no such mesh", index);
    }
    node->weight_count = meshes[mesh].count;
    node->weight_names = meshes[mesh].names;
    node->weights = members[WEIGHTS]
                        ? read_weights(reader, members[WEIGHTS], node->weight_count, "nodes", index)
                        : meshes[mesh].weights;
    return (!members[WEIGHTS] || node->weights) &&
           kt_gltf_spend(reader->job, reader->file, KT_ALLOW_DRAWN, node->weight_count, "nodes",
                         index);
}

static bool link_children(kt_reader *reader) {
    kt_node *nodes = reader->content->rig.nodes;
    uint32_t adopted = KT_NONE;
    for (uint32_t parent = 0; parent < reader->nodes.count; parent++) {
        for (const kt_json *item = kt_json_first_of(reader->nodes.items[parent], "children"); item;
             item = kt_json_after(item)) {
            const uint32_t child = kt_gltf_index(item, reader->nodes.count);
            if (child == KT_NONE) {
                return kt_fail(reader->job->error, KEYTRIM_ERROR_INVALID,
                               "nodes[%u].children: no such node", parent);
            }
            if (nodes[child].parent != KT_NO_NODE && nodes[child].parent != parent) {
                adopted = child;
            }
            nodes[child].parent = parent;
        }
    }
    return adopted == KT_NONE ||
           kt_job_warn(reader->job, "several-parents",
                       "nodes[%u]: has several parents, of which only the last counts", adopted);
}

/* Places each node, from the end, once all its children are placed: never, if it is in a cycle. */
static bool sort_nodes(kt_reader *reader) {
    const kt_node *nodes = reader->content->rig.nodes;
    const uint32_t count = reader->nodes.count;
    uint32_t *waiting = kt_alloc_zeroed(reader->job->arena, count, sizeof *waiting);
    reader->order = kt_alloc(reader->job->arena, count, sizeof *reader->order);
    if (!waiting || !reader->order) {
        return kt_fail_memory(reader->job->error);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (nodes[i].parent != KT_NO_NODE) {
            waiting[nodes[i].parent]++;
        }
    }
    /* A node is met once for each child, and once for itself. */
    for (uint32_t i = count, left = count; i--;) {
        for (uint32_t n = i; n != KT_NO_NODE && !waiting[n]--; n = nodes[n].parent) {
            reader->order[--left] = n;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (waiting[i] != KT_NONE) {
            return kt_fail(reader->job->error, KEYTRIM_ERROR_INVALID,
                           "nodes[%u]: lies in a cycle of nodes", i);
        }
    }
    return true;
}

static void mark_node(kt_rig *rig, const kt_json *holder, kt_node_kind kind) {
    const uint32_t node = kt_gltf_index(kt_json_get(holder, "node"), rig->node_count);
    if (node != KT_NONE) {
        rig->nodes[node].kind = kind;
    }
}

static void mark_vrm_nodes(const kt_json *root, kt_rig *rig) {
    static const char *const group_names[] = {"preset", "custom", NULL};
    const kt_json *vrm = kt_gltf_extension(root, "VRMC_vrm_animation");
    const kt_json *groups[2];
    kt_json_pick(kt_json_get(vrm, "expressions"), group_names, groups);
    for (int i = 0; i < 2; i++) {
        for (const kt_json *name = kt_json_first_name(groups[i]); name;
             name = kt_json_after(name)) {
            mark_node(rig, name + 1, KT_NODE_EXPRESSION);
        }
    }
    mark_node(rig, kt_json_get(vrm, "lookAt"), KT_NODE_FAR_SIGHTED);
}

/* VRM 0 calls each of the thumb's first two bones by the name of the next in VRM 1. */
static const char *renamed_since_vrm0(const char *name) {
    static const char *const names[][2] = {{"leftThumbProximal", "leftThumbMetacarpal"},
                                           {"leftThumbIntermediate", "leftThumbProximal"},
                                           {"rightThumbProximal", "rightThumbMetacarpal"},
                                           {"rightThumbIntermediate", "rightThumbProximal"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(name, names[i][0]) == 0) {
            return names[i][1];
        }
    }
    return name;
}

static const kt_json *bones_of(const kt_json *root, const char *extension) {
    return kt_json_get(kt_json_get(kt_gltf_extension(root, extension), "humanoid"), "humanBones");
}

/* VRM 1 has an object of bones by name, and VRM 0 an array. */
static bool read_humanoid(kt_reader *reader) {
    const kt_json *root = reader->file->root;
    kt_humanoid *humanoid = &reader->content->humanoid;
    const kt_json *list = bones_of(root, "VRMC_vrm_animation");
    humanoid->is_animation = list;
    list = list ? list : bones_of(root, "VRMC_vrm");
    list = list ? list : bones_of(root, "VRM");
    if (!list) {
        return true;
    }
    const bool vrm0 = humanoid->faces_back = kt_json_is_array(list);
    kt_arena *arena = reader->job->arena;
    humanoid->bones = kt_alloc(arena, KT_MOST_HUMANOID_BONES, sizeof *humanoid->bones);
    bool ok = humanoid->bones;
    for (const kt_json *item = vrm0 ? kt_json_first_item(list) : kt_json_first_name(list);
         ok && item && humanoid->count < KT_MOST_HUMANOID_BONES; item = kt_json_after(item)) {
        const char *name = kt_json_string(arena, vrm0 ? kt_json_get(item, "bone") : item);
        const uint32_t node =
            kt_gltf_index(kt_json_get(vrm0 ? item : item + 1, "node"), reader->nodes.count);
        ok = name;
        if (name && node != KT_NONE) {
            humanoid->bones[humanoid->count++] =
                (kt_humanoid_bone){vrm0 ? renamed_since_vrm0(name) : name, node};
        }
    }
    return ok || kt_fail_memory(reader->job->error);
}

static void mark_joints(const kt_reader *reader, kt_rig *rig) {
    for (uint32_t skin = 0; skin < reader->skins.count; skin++) {
        for (const kt_json *item = kt_json_first_of(reader->skins.items[skin], "joints"); item;
             item = kt_json_after(item)) {
            const uint32_t node = kt_gltf_index(item, rig->node_count);
            if (node != KT_NONE) {
                rig->nodes[node].is_joint = true;
            }
        }
    }
}

bool kt_read_nodes(kt_reader *reader) {
    kt_job *job = reader->job;
    kt_rig *rig = &reader->content->rig;
    const kt_json *root = reader->file->root;
    if (!kt_read_table(job, root, "nodes", &reader->nodes) ||
        !kt_read_table(job, root, "meshes", &reader->meshes) ||
        !kt_read_table(job, root, "skins", &reader->skins)) {
        return false;
    }
    rig->node_count = reader->nodes.count;
    rig->nodes = kt_gltf_alloc(job, reader->file, rig->node_count, sizeof *rig->nodes, "nodes", 0);
    mesh_weights *meshes =
        kt_gltf_alloc(job, reader->file, reader->meshes.count, sizeof *meshes, "meshes", 0);
    bool ok = rig->nodes && meshes;
    for (uint32_t i = 0; ok && i < reader->meshes.count; i++) {
        ok = read_mesh_weights(reader, i, &meshes[i]);
    }
    for (uint32_t i = 0; ok && i < rig->node_count; i++) {
        ok = read_node(reader, i, meshes);
    }
    if (ok) {
        mark_vrm_nodes(root, rig);
        mark_joints(reader, rig);
    }
    return ok && link_children(reader) && sort_nodes(reader) && read_humanoid(reader);
}
