/* What each node draws: its primitives, with their skin or their instances. */
#include "gltf/read.h"

#include "anim/math.h"
#include "anim/scene.h"

/* Skins and meshes are read when a node first needs them. */
typedef struct skeleton {
    const uint32_t *joints;
    const kt_matrix *binds;
    uint32_t joint_count;
    bool moves;
} skeleton;

typedef struct primitive_list {
    kt_primitive *items;
    uint32_t count;
} primitive_list;

typedef struct surface_reader {
    kt_reader *reader;
    bool *moves;       /* per node */
    uint32_t *indices; /* of each node: the one joint of its rigid surfaces */
    skeleton *skins;
    primitive_list *meshes;
    size_t mesh_capacity;
    size_t surface_capacity;
} surface_reader;

/* Finds the accessor that places a skin or its instances, and decodes it. It is NULL if `json` is,
 * or if it has an obstacle, which the reader then remembers. */
static bool read_placement(kt_reader *reader, const kt_json *json, uint32_t width, uint32_t count,
                           const char *table, uint32_t owner, const kt_gltf_accessor **found) {
    kt_gltf *file = reader->file;
    const uint32_t index = kt_gltf_index(json, file->accessor_count);
    const char *obstacle = index == KT_NONE ? NULL : kt_accessor_obstacle(file, index);
    reader->unplaced = obstacle ? obstacle : reader->unplaced;
    *found = index == KT_NONE || obstacle ? NULL : &file->accessors[index];
    if (*found && !kt_gltf_decode(reader->job, file, index)) {
        return false;
    }
    /* A member's name lies just before its value. */
    return !json || obstacle || (*found && (*found)->width == width && (*found)->count >= count) ||
           kt_fail(reader->job->error, KEYTRIM_ERROR_INVALID, "%s[%u]: %.*s: %s", table, owner,
                   (int)json[-1].length, json[-1].text,
                   *found ? "its accessor is too short, or of the wrong type" : "no such accessor");
}

/* What a matrix of NaN carries is not drawn, so any other will do. */
static kt_matrix finite_or_identity(kt_matrix matrix) {
    return kt_all_finite(matrix.m, 12) ? matrix : KT_IDENTITY;
}

static bool read_joints(surface_reader *s, uint32_t index) {
    kt_reader *reader = s->reader;
    skeleton *skin = &s->skins[index];
    const kt_json *list = kt_json_get(reader->skins.items[index], "joints");
    if (kt_json_count(list) > KT_GLTF_MAX_JOINTS) {
        return kt_fail(reader->job->error, KEYTRIM_ERROR_LIMIT, "skins[%u]: more than %d joints",
                       index, KT_GLTF_MAX_JOINTS);
    }
    uint32_t *joints = kt_gltf_alloc(reader->job, reader->file, kt_json_count(list), sizeof *joints,
                                     "skins", index);
    for (const kt_json *item = kt_json_first_item(list); joints && item;
         item = kt_json_after(item)) {
        const uint32_t node = kt_gltf_index(item, reader->nodes.count);
        if (node == KT_NONE) {
            return kt_fail(reader->job->error, KEYTRIM_ERROR_INVALID,
                           "skins[%u].joints: no such node", index);
        }
        joints[skin->joint_count++] = node;
        skin->moves |= s->moves[node];
    }
    skin->joints = joints;
    return joints;
}

static bool read_binds(kt_reader *reader, uint32_t index, skeleton *skin) {
    const kt_json *json = kt_gltf_link(reader->skins.items[index], "inverseBindMatrices");
    const kt_gltf_accessor *given = NULL;
    if (!read_placement(reader, json, 16, skin->joint_count, "skins", index, &given)) {
        return false;
    }
    kt_matrix *binds =
        kt_gltf_alloc(reader->job, reader->file, skin->joint_count, sizeof *binds, "skins", index);
    for (size_t i = 0; binds && i < skin->joint_count; i++) {
        binds[i] =
            given ? finite_or_identity(kt_matrix_from_gltf(given->floats + 16 * i)) : KT_IDENTITY;
    }
    skin->binds = binds;
    return binds;
}

/* The transform of each instance of a node; the identity if it has none. NULL on failure. */
static const kt_matrix *read_instances(kt_reader *reader, uint32_t node, uint32_t *count) {
    static const char *const names[] = {"TRANSLATION", "ROTATION", "SCALE", NULL};
    static const uint32_t widths[] = {3, 4, 3};
    static const float rest[][4] = {{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}};
    const kt_json *extension =
        kt_gltf_extension(reader->nodes.items[node], "EXT_mesh_gpu_instancing");
    const kt_json *members[3];
    const kt_gltf_accessor *parts[3];
    kt_json_pick(kt_json_get(extension, "attributes"), names, members);
    *count = 0;
    for (int i = 0; i < 3; i++) {
        if (!read_placement(reader, members[i], widths[i], *count, "nodes", node, &parts[i])) {
            return NULL;
        }
        *count = *count || !parts[i] ? *count : parts[i]->count;
    }
    *count = *count ? *count : 1;
    kt_matrix *binds =
        kt_gltf_alloc(reader->job, reader->file, *count, sizeof *binds, "nodes", node);
    for (size_t n = 0; binds && n < *count; n++) {
        const float *at[3];
        for (int i = 0; i < 3; i++) {
            at[i] = parts[i] ? parts[i]->floats + n * widths[i] : rest[i];
        }
        binds[n] = finite_or_identity(kt_matrix_compose(at[0], at[1], at[2]));
    }
    return binds;
}

static bool has_vertices(const kt_gltf *file, const kt_json *attributes) {
    const kt_json *positions = kt_gltf_link(attributes, "POSITION");
    const uint32_t index = kt_gltf_index(positions, file->accessor_count);
    return positions && (index == KT_NONE || !file->accessors[index].empty);
}

/* Lists the primitives that have vertices of their own; many exporters give all the same ones. */
static bool list_primitives(kt_reader *reader, uint32_t mesh, primitive_list *list) {
    const kt_json *array = kt_json_get(reader->meshes.items[mesh], "primitives");
    list->items = kt_gltf_alloc(reader->job, reader->file, kt_json_count(array),
                                sizeof *list->items, "meshes", mesh);
    const kt_json *item = kt_json_first_item(array);
    for (uint32_t i = 0; list->items && item; i++, item = kt_json_after(item)) {
        kt_primitive next = {.mesh_index = mesh,
                             .index = i,
                             .attributes = kt_json_get(item, "attributes"),
                             .targets = kt_json_get(item, "targets"),
                             .draco = kt_gltf_extension(item, "KHR_draco_mesh_compression"),
                             .mesh = KT_NONE};
        next.jointed =
            kt_gltf_link(next.attributes, "JOINTS_0") && kt_gltf_link(next.attributes, "WEIGHTS_0");
        const kt_primitive *last = list->count ? &list->items[list->count - 1] : NULL;
        const bool repeats = last && kt_json_same(last->attributes, next.attributes) &&
                             kt_json_same(last->targets, next.targets) &&
                             kt_json_same(last->draco, next.draco);
        if (!repeats && has_vertices(reader->file, next.attributes)) {
            list->items[list->count++] = next;
        }
    }
    return list->items;
}

static bool find_mesh(surface_reader *s, kt_primitive *primitive, uint32_t joint_count) {
    if (primitive->mesh != KT_NONE && joint_count == primitive->joint_count) {
        return true;
    }
    kt_reader *reader = s->reader;
    kt_rig *rig = &reader->content->rig;
    /* Reading it again takes a pass over its JSON, too. */
    const uint64_t cost = sizeof(kt_mesh) + primitive->attributes->length +
                          (primitive->targets ? primitive->targets->length : 0);
    if (!kt_gltf_spend(reader->job, reader->file, KT_ALLOW_MEMORY, cost, "meshes",
                       primitive->mesh_index)) {
        return false;
    }
    kt_mesh *meshes = kt_grow(reader->job->arena, rig->meshes, &s->mesh_capacity,
                              (size_t)rig->mesh_count + 1, sizeof *meshes);
    if (!meshes) {
        return kt_fail_memory(reader->job->error);
    }
    rig->meshes = meshes;
    primitive->mesh = rig->mesh_count++;
    primitive->joint_count = joint_count;
    return kt_read_mesh(reader, primitive, &meshes[primitive->mesh]) &&
           kt_job_progress(reader->job, 0.7);
}

/* Adds `count` copies of a surface, each with the next bind matrix. */
static bool add_surfaces(surface_reader *s, kt_primitive *primitive, kt_surface surface,
                         uint32_t count) {
    kt_job *job = s->reader->job;
    kt_gltf *file = s->reader->file;
    kt_rig *rig = &s->reader->content->rig;
    if (!find_mesh(s, primitive, surface.skinned ? surface.joint_count : 0)) {
        return false;
    }
    const kt_mesh *mesh = &rig->meshes[primitive->mesh];
    const uint64_t drawn = (uint64_t)mesh->vertex_count + mesh->morph_count + surface.joint_count;
    /* Thrice the size, since the array is copied as it doubles. */
    if (!kt_gltf_spend(job, file, KT_ALLOW_MEMORY, 3ULL * count * sizeof surface, "nodes",
                       surface.node) ||
        !kt_gltf_spend(job, file, KT_ALLOW_DRAWN, drawn * count, "nodes", surface.node)) {
        return false;
    }
    kt_surface *surfaces = kt_grow(job->arena, rig->surfaces, &s->surface_capacity,
                                   rig->surface_count + count, sizeof surface);
    if (!surfaces) {
        return kt_fail_memory(job->error);
    }
    rig->surfaces = surfaces;
    surface.mesh = primitive->mesh;
    for (uint32_t i = 0; i < count && mesh->vertex_count; i++, surface.binds++) {
        surfaces[rig->surface_count++] = surface;
    }
    return true;
}

static bool draw_primitives(surface_reader *s, uint32_t node, const primitive_list *list,
                            uint32_t skin_index) {
    kt_reader *reader = s->reader;
    skeleton *skin = skin_index == KT_NONE ? NULL : &s->skins[skin_index];
    kt_surface rigid = {.node = node, .joint_count = 1};
    uint32_t instances = 0;
    bool ok = kt_gltf_spend(reader->job, reader->file, KT_ALLOW_DRAWN, list->count, "nodes", node);
    for (uint32_t i = 0; ok && i < list->count; i++) {
        kt_primitive *primitive = &list->items[i];
        if (skin && skin->joint_count && primitive->jointed) {
            if (skin->moves || (s->moves[node] && kt_json_first_item(primitive->targets))) {
                ok = (skin->binds || read_binds(reader, skin_index, skin)) &&
                     add_surfaces(s, primitive,
                                  (kt_surface){.node = node,
                                               .skinned = true,
                                               .joint_count = skin->joint_count,
                                               .joints = skin->joints,
                                               .binds = skin->binds},
                                  1);
            }
        } else if (s->moves[node]) {
            if (!rigid.binds) {
                rigid.joints = &s->indices[node];
                rigid.binds = read_instances(reader, node, &instances);
            }
            ok = rigid.binds && add_surfaces(s, primitive, rigid, instances);
        }
    }
    return ok;
}

static bool draw_node(surface_reader *s, uint32_t node) {
    kt_reader *reader = s->reader;
    const kt_json *json = reader->nodes.items[node];
    const uint32_t mesh = kt_gltf_index(kt_json_get(json, "mesh"), reader->meshes.count);
    if (mesh == KT_NONE) {
        return true;
    }
    const kt_json *skin_json = kt_gltf_link(json, "skin");
    const uint32_t skin = kt_gltf_index(skin_json, reader->skins.count);
    if (skin_json && skin == KT_NONE) {
        return kt_fail(reader->job->error, KEYTRIM_ERROR_INVALID, "nodes[%u]: no such skin", node);
    }
    if (skin_json && !s->skins[skin].joints && !read_joints(s, skin)) {
        return false;
    }
    if (!s->moves[node] && !(skin_json && s->skins[skin].moves)) {
        return true;
    }
    return (s->meshes[mesh].items || list_primitives(reader, mesh, &s->meshes[mesh])) &&
           draw_primitives(s, node, &s->meshes[mesh], skin);
}

/* With no way to tell where the vertices are, no change can be shown to be small. */
static bool freeze_all(kt_reader *reader) {
    kt_gltf_content *content = reader->content;
    content->unreadable = reader->unplaced;
    for (size_t c = 0; c < content->clip_count; c++) {
        for (size_t t = 0; t < content->clips[c].track_count; t++) {
            content->clips[c].tracks[t].frozen = true;
        }
    }
    return kt_job_warn(reader->job, "left-alone",
                       "animations: left as they are, since a skin or instance cannot be read: %s",
                       reader->unplaced);
}

bool kt_read_surfaces(kt_reader *reader, bool all_meshes) {
    kt_arena *arena = reader->job->arena;
    const kt_gltf_content *content = reader->content;
    const kt_scene scene = {content->rig, content->clips, .clip_count = content->clip_count};
    surface_reader s = {.reader = reader,
                        .moves = kt_scene_animated_nodes(reader->job, &scene),
                        .indices = kt_alloc(arena, reader->nodes.count, sizeof *s.indices),
                        .skins = kt_alloc_zeroed(arena, reader->skins.count, sizeof *s.skins),
                        .meshes = kt_alloc_zeroed(arena, reader->meshes.count, sizeof *s.meshes)};
    if (!s.moves || !s.indices || !s.skins || !s.meshes) {
        return kt_fail_memory(reader->job->error);
    }
    if (all_meshes) {
        memset(s.moves, true, reader->nodes.count);
    }
    kt_spread_motion(&content->rig, reader->order, s.moves);
    for (uint32_t node = 0; node < reader->nodes.count; node++) {
        s.indices[node] = node;
        if (!draw_node(&s, node)) {
            return false;
        }
    }
    return !reader->unplaced || freeze_all(reader);
}
