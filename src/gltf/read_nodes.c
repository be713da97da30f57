/* The node hierarchy, its rest pose, and what VRM says of its nodes. */
#include "gltf/read.h"

enum { TRANSLATION, ROTATION, SCALE, MATRIX, CAMERA, MESH, WEIGHTS, MEMBER_COUNT };

static const char *const member_names[] = {"translation", "rotation", "scale",   "matrix",
                                           "camera",      "mesh",     "weights", NULL};

kt_matrix kt_matrix_from_gltf(const float *numbers) {
    kt_matrix matrix;
    for (size_t column = 0; column < 4; column++) {
        memcpy(matrix.m + 3 * column, numbers + 4 * column, 3 * sizeof *numbers);
    }
    return matrix;
}

static void read_transform(kt_reader *r, const kt_json *const *members, kt_node *node) {
    static const size_t widths[] = {3, 4, 3, 16};
    float numbers[16];
    float *const targets[] = {node->translation, node->rotation, node->scale, numbers};
    for (int i = TRANSLATION; i <= MATRIX; i++) {
        if (members[i] && !kt_json_floats(members[i], targets[i], widths[i])) {
            kt_read_within(r, member_names[i], KT_NONE);
            kt_read_invalid(r, "not %zu finite numbers", widths[i]);
        }
    }
    /* Players build the identity from a quaternion of zeros. */
    const float *q = node->rotation;
    if (q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3] == 0) {
        node->rotation[3] = 1;
    }
    if (members[MATRIX]) {
        const kt_matrix matrix = kt_matrix_from_gltf(numbers);
        node->matrix = kt_copy(r->arena, &matrix, 1, sizeof matrix);
    }
}

/* Takes as many of the listed weights as there are, and as are sound; the rest are 0. */
static const float *read_weights(kt_reader *r, const kt_json *list, uint32_t count) {
    float *weights = kt_read_alloc(r, count, sizeof *weights);
    const kt_json *item = kt_json_first_item(list);
    for (uint32_t i = 0; item && i < count; i++, item = kt_json_after(item)) {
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

static void read_mesh_weights(kt_reader *r, const kt_json *json, mesh_weights *mesh) {
    for (const kt_json *item = kt_json_first_of(json, "primitives"); item;
         item = kt_json_after(item)) {
        const uint32_t count = kt_json_count(kt_json_get(item, "targets"));
        mesh->count = count > mesh->count ? count : mesh->count;
    }
    const kt_json *name = mesh->count ? kt_json_first_item(kt_target_names(json)) : NULL;
    mesh->weights = read_weights(r, kt_json_get(json, "weights"), mesh->count);
    mesh->names = name ? kt_alloc_zeroed(r->arena, mesh->count, sizeof *mesh->names) : NULL;
    for (uint32_t i = 0; name && i < mesh->count; i++, name = kt_json_after(name)) {
        mesh->names[i] = kt_json_string(r->arena, name);
    }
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

static void read_node(kt_reader *r, uint32_t index, const mesh_weights *meshes) {
    const kt_json *json = r->file->nodes.items[index];
    const kt_json *members[MEMBER_COUNT];
    kt_json_pick(json, member_names, members);
    kt_node *node = &r->content->scene.rig.nodes[index];
    *node = (kt_node){.name = kt_read_name(r->arena, json, index),
                      .parent = KT_NO_NODE,
                      .rotation = {0, 0, 0, 1},
                      .scale = {1, 1, 1},
                      .tolerance = -1,
                      .constraint = read_constraint(json, r->file->nodes.count)};
    if (members[CAMERA] || kt_gltf_extension(json, "KHR_lights_punctual")) {
        node->kind = KT_NODE_FAR_SIGHTED;
    }
    kt_read_at(r, "nodes", index);
    read_transform(r, members, node);
    if (kt_gltf_link(json, "mesh")) {
        const mesh_weights *mesh =
            &meshes[kt_read_index(r, members[MESH], r->file->meshes.count, "mesh")];
        kt_read_spend(r, KT_ALLOW_DRAWN, mesh->count);
        node->weight_count = mesh->count;
        node->weight_names = mesh->names;
        node->weights =
            members[WEIGHTS] ? read_weights(r, members[WEIGHTS], mesh->count) : mesh->weights;
    }
}

static void link_children(kt_reader *r, kt_node *nodes, uint32_t count) {
    uint32_t adopted = KT_NONE;
    for (uint32_t parent = 0; parent < count; parent++) {
        r->place = (kt_place){"nodes", parent, "children", KT_NONE};
        for (const kt_json *item = kt_json_first_of(r->file->nodes.items[parent], "children"); item;
             item = kt_json_after(item)) {
            const uint32_t child = kt_read_index(r, item, count, "node");
            if (nodes[child].parent != KT_NO_NODE && nodes[child].parent != parent) {
                adopted = child;
            }
            nodes[child].parent = parent;
        }
    }
    if (adopted != KT_NONE) {
        kt_read_at(r, "nodes", adopted);
        kt_read_warn(r, "several-parents", "has several parents, of which only the last counts");
    }
}

/* Places each node, from the end, once all its children are placed: never, if it is in a cycle. */
static void sort_nodes(kt_reader *r, const kt_node *nodes, uint32_t count) {
    uint32_t *waiting = kt_alloc_zeroed(r->arena, count, sizeof *waiting);
    r->order = kt_alloc(r->arena, count, sizeof *r->order);
    for (uint32_t i = 0; i < count; i++) {
        if (nodes[i].parent != KT_NO_NODE) {
            waiting[nodes[i].parent]++;
        }
    }
    /* A node is met once for each child, and once for itself. */
    for (uint32_t i = count, left = count; i--;) {
        for (uint32_t n = i; n != KT_NO_NODE && !waiting[n]--; n = nodes[n].parent) {
            r->order[--left] = n;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (waiting[i] != KT_NONE) {
            kt_read_at(r, "nodes", i);
            kt_read_invalid(r, "lies in a cycle of nodes");
        }
    }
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
static void read_humanoid(const kt_reader *r, kt_humanoid *humanoid) {
    const kt_json *root = r->file->root;
    const kt_json *list = bones_of(root, "VRMC_vrm_animation");
    humanoid->is_animation = list;
    list = list ? list : bones_of(root, "VRMC_vrm");
    list = list ? list : bones_of(root, "VRM");
    const bool vrm0 = humanoid->faces_back = kt_json_is_array(list);
    humanoid->bones = kt_alloc(r->arena, KT_MOST_HUMANOID_BONES, sizeof *humanoid->bones);
    for (const kt_json *item = vrm0 ? kt_json_first_item(list) : kt_json_first_name(list);
         item && humanoid->count < KT_MOST_HUMANOID_BONES; item = kt_json_after(item)) {
        const char *name = kt_json_string(r->arena, vrm0 ? kt_json_get(item, "bone") : item);
        const uint32_t node =
            kt_gltf_index(kt_json_get(vrm0 ? item : item + 1, "node"), r->file->nodes.count);
        if (node != KT_NONE) {
            humanoid->bones[humanoid->count++] =
                (kt_humanoid_bone){vrm0 ? renamed_since_vrm0(name) : name, node};
        }
    }
}

static void mark_joints(const kt_json *skin, kt_rig *rig) {
    for (const kt_json *item = kt_json_first_of(skin, "joints"); item; item = kt_json_after(item)) {
        const uint32_t node = kt_gltf_index(item, rig->node_count);
        if (node != KT_NONE) {
            rig->nodes[node].is_joint = true;
        }
    }
}

void kt_read_nodes(kt_reader *r) {
    const kt_gltf *file = r->file;
    kt_rig *rig = &r->content->scene.rig;
    kt_read_at(r, "nodes", KT_NONE);
    rig->node_count = file->nodes.count;
    rig->nodes = kt_read_alloc(r, rig->node_count, sizeof *rig->nodes);
    mesh_weights *meshes = kt_read_alloc(r, file->meshes.count, sizeof *meshes);
    for (uint32_t i = 0; i < file->meshes.count; i++) {
        kt_read_at(r, "meshes", i);
        read_mesh_weights(r, file->meshes.items[i], &meshes[i]);
    }
    for (uint32_t i = 0; i < rig->node_count; i++) {
        read_node(r, i, meshes);
    }
    for (uint32_t i = 0; i < file->skins.count; i++) {
        mark_joints(file->skins.items[i], rig);
    }
    mark_vrm_nodes(file->root, rig);
    link_children(r, rig->nodes, rig->node_count);
    sort_nodes(r, rig->nodes, rig->node_count);
    read_humanoid(r, &r->content->humanoid);
}
