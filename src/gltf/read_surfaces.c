/* What each node draws: its primitives, with their skin or their instances. */
#include "gltf/read.h"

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
    primitive_list *primitives; /* per mesh of the file */
    KT_LIST(kt_mesh) meshes;
    KT_LIST(kt_surface) surfaces;
    bool boxed;           /* some mesh was replaced by its box */
    const char *unplaced; /* why some bind or instance matrices could not be read */
} surface_reader;

/* Decodes the accessor that places a skin or its instances. Returns NULL if `json` is, or if it has
 * an obstacle, which is then remembered. */
static const kt_gltf_accessor *read_placement(surface_reader *s, const kt_json *json,
                                              uint32_t width, uint32_t count) {
    kt_reader *r = s->reader;
    if (!json) {
        return NULL;
    }
    const uint32_t index = kt_gltf_index(json, r->file->accessor_count);
    kt_gltf_accessor *accessor = index == KT_NONE ? NULL : &r->file->accessors[index];
    if (accessor && accessor->obstacle) {
        s->unplaced = accessor->obstacle;
        return NULL;
    }
    if (accessor) {
        kt_gltf_decode(r, accessor);
    }
    if (!accessor || accessor->width != width || accessor->count < count) {
        /* A member's name lies just before its value. */
        kt_read_invalid(r, "%.*s: %s", (int)json[-1].length, json[-1].text,
                        accessor ? "its accessor is too short, or of the wrong type"
                                 : "no such accessor");
    }
    return accessor;
}

/* What a matrix of NaN carries is not drawn, so any other will do. */
static kt_matrix finite_or_identity(kt_matrix matrix) {
    return kt_all_finite(matrix.m, 12) ? matrix : KT_IDENTITY;
}

static void read_joints(surface_reader *s, uint32_t index) {
    kt_reader *r = s->reader;
    skeleton *skin = &s->skins[index];
    const kt_json *list = kt_json_get(r->file->skins.items[index], "joints");
    kt_read_at(r, "skins", index);
    if (kt_json_count(list) > KT_GLTF_MAX_JOINTS) {
        kt_read_refuse(r, KEYTRIM_ERROR_LIMIT, "more than %d joints", KT_GLTF_MAX_JOINTS);
    }
    kt_read_within(r, "joints", KT_NONE);
    uint32_t *joints = kt_read_alloc(r, kt_json_count(list), sizeof *joints);
    for (const kt_json *item = kt_json_first_item(list); item; item = kt_json_after(item)) {
        joints[skin->joint_count] = kt_read_index(r, item, r->file->nodes.count, "node");
        skin->moves |= s->moves[joints[skin->joint_count++]];
    }
    skin->joints = joints;
}

static const kt_matrix *read_binds(surface_reader *s, uint32_t index) {
    kt_reader *r = s->reader;
    const uint32_t count = s->skins[index].joint_count;
    const kt_json *json = kt_gltf_link(r->file->skins.items[index], "inverseBindMatrices");
    kt_read_at(r, "skins", index);
    const kt_gltf_accessor *given = read_placement(s, json, 16, count);
    kt_matrix *binds = kt_read_alloc(r, count, sizeof *binds);
    for (size_t i = 0; i < count; i++) {
        binds[i] =
            given ? finite_or_identity(kt_matrix_from_gltf(given->floats + 16 * i)) : KT_IDENTITY;
    }
    return binds;
}

/* The transform of each instance of a node; the identity if it has none. */
static const kt_matrix *read_instances(surface_reader *s, uint32_t node, uint32_t *count) {
    static const char *const names[] = {"TRANSLATION", "ROTATION", "SCALE", NULL};
    static const uint32_t widths[] = {3, 4, 3};
    static const float rest[][4] = {{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}};
    kt_reader *r = s->reader;
    const kt_json *extension =
        kt_gltf_extension(r->file->nodes.items[node], "EXT_mesh_gpu_instancing");
    const kt_json *members[3];
    const kt_gltf_accessor *parts[3];
    kt_json_pick(kt_json_get(extension, "attributes"), names, members);
    kt_read_at(r, "nodes", node);
    for (int i = 0; i < 3; i++) {
        parts[i] = read_placement(s, members[i], widths[i], *count);
        *count = *count || !parts[i] ? *count : parts[i]->count;
    }
    *count = *count ? *count : 1;
    kt_matrix *binds = kt_read_alloc(r, *count, sizeof *binds);
    for (size_t n = 0; n < *count; n++) {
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
static void list_primitives(kt_reader *r, uint32_t mesh, primitive_list *list) {
    const kt_json *array = kt_json_get(r->file->meshes.items[mesh], "primitives");
    kt_read_at(r, "meshes", mesh);
    list->items = kt_read_alloc(r, kt_json_count(array), sizeof *list->items);
    const kt_json *item = kt_json_first_item(array);
    for (uint32_t i = 0; item; i++, item = kt_json_after(item)) {
        kt_primitive next = {.place = {"meshes", mesh, "primitives", i},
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
        if (!repeats && has_vertices(r->file, next.attributes)) {
            list->items[list->count++] = next;
        }
    }
}

static void add_mesh(surface_reader *s, kt_primitive *primitive, uint32_t joint_count) {
    kt_reader *r = s->reader;
    r->place = primitive->place;
    /* Reading it again takes a pass over its JSON, too. */
    kt_read_spend(r, KT_ALLOW_MEMORY,
                  sizeof(kt_mesh) + primitive->attributes->length +
                      (primitive->targets ? primitive->targets->length : 0));
    primitive->mesh = (uint32_t)s->meshes.count;
    primitive->joint_count = joint_count;
    kt_push(r->arena, &s->meshes, (kt_mesh){0});
    const char *obstacle = kt_read_mesh(r, primitive, &s->meshes.items[primitive->mesh]);
    if (obstacle && !s->boxed) {
        s->boxed = true;
        kt_read_warn(r, "vertices-unread",
                     "%s, so bounding boxes stand in for the vertices of such meshes", obstacle);
    }
    kt_job_progress(r->job, 0.7);
}

/* Adds `count` copies of a surface, each with the next bind matrix. */
static void add_surfaces(surface_reader *s, kt_primitive *primitive, kt_surface surface,
                         uint32_t count) {
    kt_reader *r = s->reader;
    const uint32_t joint_count = surface.skinned ? surface.joint_count : 0;
    if (primitive->mesh == KT_NONE || joint_count != primitive->joint_count) {
        add_mesh(s, primitive, joint_count);
    }
    assert(s->meshes.items);
    surface.mesh = primitive->mesh;
    const kt_mesh *mesh = &s->meshes.items[surface.mesh];
    const uint64_t drawn = (uint64_t)mesh->vertex_count + mesh->morph_count + surface.joint_count;
    kt_read_at(r, "nodes", surface.node);
    /* Thrice the size, since the array is copied as it doubles. */
    kt_read_spend(r, KT_ALLOW_MEMORY, 3ULL * count * sizeof surface);
    kt_read_spend(r, KT_ALLOW_DRAWN, drawn * count);
    for (uint32_t i = 0; i < count && mesh->vertex_count; i++, surface.binds++) {
        kt_push(r->arena, &s->surfaces, surface);
    }
}

static void draw_primitives(surface_reader *s, uint32_t node, const primitive_list *list,
                            skeleton *skin) {
    kt_surface rigid = {.node = node, .joint_count = 1, .joints = &s->indices[node]};
    uint32_t instances = 0;
    kt_read_spend(s->reader, KT_ALLOW_DRAWN, list->count);
    for (kt_primitive *primitive = list->items; primitive != list->items + list->count;
         primitive++) {
        const bool skinned = skin && skin->joint_count && primitive->jointed;
        if (skinned &&
            (skin->moves || (s->moves[node] && kt_json_first_item(primitive->targets)))) {
            skin->binds = skin->binds ? skin->binds : read_binds(s, (uint32_t)(skin - s->skins));
            const kt_surface surface = {.node = node,
                                        .skinned = true,
                                        .joint_count = skin->joint_count,
                                        .joints = skin->joints,
                                        .binds = skin->binds};
            add_surfaces(s, primitive, surface, 1);
        } else if (!skinned && s->moves[node]) {
            rigid.binds = rigid.binds ? rigid.binds : read_instances(s, node, &instances);
            add_surfaces(s, primitive, rigid, instances);
        }
    }
}

static void draw_node(surface_reader *s, uint32_t node) {
    kt_reader *r = s->reader;
    const kt_json *json = r->file->nodes.items[node];
    const uint32_t mesh = kt_gltf_index(kt_json_get(json, "mesh"), r->file->meshes.count);
    const kt_json *skin_json = mesh == KT_NONE ? NULL : kt_gltf_link(json, "skin");
    kt_read_at(r, "nodes", node);
    skeleton *skin =
        skin_json ? &s->skins[kt_read_index(r, skin_json, r->file->skins.count, "skin")] : NULL;
    if (skin && !skin->joints) {
        read_joints(s, (uint32_t)(skin - s->skins));
    }
    if (mesh != KT_NONE && (s->moves[node] || (skin && skin->moves))) {
        if (!s->primitives[mesh].items) {
            list_primitives(r, mesh, &s->primitives[mesh]);
        }
        draw_primitives(s, node, &s->primitives[mesh], skin);
    }
}

/* With no way to tell where the vertices are, no change can be shown to be small. */
static void freeze_all(kt_reader *r, const char *cause) {
    kt_gltf_content *content = r->content;
    content->unreadable = cause;
    for (size_t c = 0; c < content->scene.clip_count; c++) {
        for (size_t t = 0; t < content->scene.clips[c].track_count; t++) {
            content->scene.clips[c].tracks[t].frozen = true;
        }
    }
    kt_read_at(r, "animations", KT_NONE);
    kt_read_warn(r, "left-alone", "left as they are, since a skin or instance cannot be read: %s",
                 cause);
}

void kt_read_surfaces(kt_reader *r) {
    kt_rig *rig = &r->content->scene.rig;
    surface_reader s = {.reader = r,
                        .moves = kt_scene_animated_nodes(r->job, &r->content->scene),
                        .indices = kt_alloc(r->arena, rig->node_count, sizeof *s.indices),
                        .skins = kt_alloc_zeroed(r->arena, r->file->skins.count, sizeof *s.skins),
                        .primitives =
                            kt_alloc_zeroed(r->arena, r->file->meshes.count, sizeof *s.primitives)};
    if (r->source->all_meshes) {
        memset(s.moves, true, rig->node_count);
    }
    kt_spread_motion(rig, r->order, s.moves);
    for (uint32_t node = 0; node < rig->node_count; node++) {
        s.indices[node] = node;
        draw_node(&s, node);
    }
    rig->meshes = s.meshes.items;
    rig->mesh_count = (uint32_t)s.meshes.count;
    rig->surfaces = s.surfaces.items;
    rig->surface_count = s.surfaces.count;
    if (s.unplaced) {
        freeze_all(r, s.unplaced);
    }
}
