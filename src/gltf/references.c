/* Walking the JSON for indices of accessors and views, and for URIs. */
#include "gltf/plan.h"

/* Extensions whose every index of an accessor, view or buffer is found below. Most have none. */
static const char *const known_extensions[] = {"EXT_lights_image_based",
                                               "EXT_mesh_gpu_instancing",
                                               "EXT_meshopt_compression",
                                               "EXT_texture_avif",
                                               "EXT_texture_webp",
                                               KT_PACKED_NAME,
                                               KT_POINTER_NAME,
                                               "KHR_draco_mesh_compression",
                                               "KHR_lights_punctual",
                                               "KHR_materials_anisotropy",
                                               "KHR_materials_clearcoat",
                                               "KHR_materials_diffuse_transmission",
                                               "KHR_materials_dispersion",
                                               "KHR_materials_emissive_strength",
                                               "KHR_materials_ior",
                                               "KHR_materials_iridescence",
                                               "KHR_materials_pbrSpecularGlossiness",
                                               "KHR_materials_sheen",
                                               "KHR_materials_specular",
                                               "KHR_materials_transmission",
                                               "KHR_materials_unlit",
                                               "KHR_materials_variants",
                                               "KHR_materials_volume",
                                               "KHR_mesh_quantization",
                                               "KHR_meshopt_compression",
                                               "KHR_node_hoverability",
                                               "KHR_node_selectability",
                                               "KHR_node_visibility",
                                               "KHR_texture_basisu",
                                               "KHR_texture_transform",
                                               "KHR_xmp_json_ld",
                                               "MSFT_lod",
                                               "MSFT_texture_dds",
                                               "VRM",
                                               "VRMC_materials_hdr_emissiveMultiplier",
                                               "VRMC_materials_mtoon",
                                               "VRMC_node_constraint",
                                               "VRMC_springBone",
                                               "VRMC_springBone_extended_collider",
                                               "VRMC_vrm",
                                               "VRMC_vrm_animation",
                                               NULL};

/* What a part of the JSON is, as far as references go. */
typedef enum zone {
    ZONE_CORE,       /* and the known extensions */
    ZONE_EXTENSIONS, /* an object of them */
    ZONE_UNKNOWN,    /* an extension */
    ZONE_EXTRAS
} zone;

typedef struct finder {
    kt_arena *arena;
    const kt_gltf *file;
    kt_references references;
    const kt_json *table_end; /* the walk is before it in a part that the writer edits by itself */
    bool *in_extras;          /* per index: whether extras hold that number anywhere */
    uint32_t index_count;
} finder;

static void add(finder *f, const kt_json *json, kt_referent to) {
    const uint32_t index =
        kt_gltf_index(json, to == KT_TO_VIEW ? f->file->view_count : f->file->accessor_count);
    if (to == KT_TO_FILE ? kt_json_is_string(json) : index != KT_NONE) {
        kt_push(f->arena, &f->references.list, (kt_reference){json, to, index});
    }
    if (to != KT_TO_FILE && index != KT_NONE) {
        f->references.used[to][index] = true;
    }
}

static void add_attributes(finder *f, const kt_json *object) {
    for (const kt_json *name = kt_json_first_name(object); name; name = kt_json_after(name)) {
        add(f, name + 1, KT_TO_ACCESSOR);
    }
}

static void add_mesh(finder *f, const kt_json *mesh) {
    for (const kt_json *item = kt_json_first_of(mesh, "primitives"); item;
         item = kt_json_after(item)) {
        add_attributes(f, kt_json_get(item, "attributes"));
        add(f, kt_json_get(item, "indices"), KT_TO_ACCESSOR);
        for (const kt_json *target = kt_json_first_of(item, "targets"); target;
             target = kt_json_after(target)) {
            add_attributes(f, target);
        }
    }
}

static void add_accessors(finder *f) {
    const kt_gltf *file = f->file;
    for (uint32_t i = 0; i < file->meshes.count; i++) {
        add_mesh(f, file->meshes.items[i]);
    }
    for (uint32_t i = 0; i < file->skins.count; i++) {
        add(f, kt_json_get(file->skins.items[i], "inverseBindMatrices"), KT_TO_ACCESSOR);
    }
    for (uint32_t i = 0; i < file->nodes.count; i++) {
        const kt_json *instances =
            kt_gltf_extension(file->nodes.items[i], "EXT_mesh_gpu_instancing");
        add_attributes(f, kt_json_get(instances, "attributes"));
    }
}

/* Whether a name contains a word of small letters, in any case. */
static bool mentions(const kt_json *name, const char *word) {
    const size_t length = strlen(word);
    for (size_t start = 0; start + length <= name->length; start++) {
        size_t i = 0;
        while (i < length && (name->text[start + i] | 0x20) == word[i]) {
            i++;
        }
        if (i == length) {
            return true;
        }
    }
    return false;
}

/* Where no schema is known, a member's name is the only hint. */
static void guess(finder *f, const kt_json *name, zone where) {
    const bool accessor = mentions(name, "accessor");
    if (accessor || mentions(name, "bufferview")) {
        f->references.incomplete = true;
        add(f, name + 1, accessor ? KT_TO_ACCESSOR : KT_TO_VIEW);
    }
    f->references.addresses_buffers |= where == ZONE_UNKNOWN && kt_json_equals(name, "buffer");
}

/* Looks at one member, and returns the zone of its value. */
static zone visit(finder *f, const kt_json *name, zone where) {
    enum { EXTRAS, EXTENSIONS, VIEW, URI, SCHEMA_URI };
    static const char *const names[] = {"extras", "extensions", "bufferView",
                                        "uri",    "schemaUri",  NULL};
    const bool in_table = name < f->table_end;
    if (where == ZONE_EXTENSIONS) {
        const bool known = known_extensions[kt_json_choose(name, known_extensions)];
        f->references.incomplete |= !known;
        return known ? ZONE_CORE : ZONE_UNKNOWN;
    }
    const size_t which = kt_json_choose(name, names);
    if (where >= ZONE_UNKNOWN) {
        guess(f, name, where);
    } else if (which == EXTENSIONS) {
        return ZONE_EXTENSIONS;
    } else if (which == VIEW && !in_table) {
        add(f, name + 1, KT_TO_VIEW);
    }
    if ((which == URI || which == SCHEMA_URI) && where != ZONE_EXTRAS && !in_table) {
        add(f, name + 1, KT_TO_FILE);
    }
    return which == EXTRAS ? ZONE_EXTRAS : where;
}

/* Most of a file is its tables, where only "extras" and "extensions" can matter. */
static bool is_dull(const finder *f, const kt_json *name, zone where) {
    return name < f->table_end && where == ZONE_CORE && name->text[1] != 'e' &&
           name->text[1] != '\\';
}

/* Values lie in the order of the text, so one pass with a stack of zones meets them all. */
static void walk(finder *f) {
    static const char *const tables[] = {"accessors", "animations", "bufferViews", "buffers", NULL};
    struct {
        const kt_json *end;
        zone zone;
    } stack[KT_JSON_MAX_DEPTH + 1];
    const kt_json *root = f->file->root;
    const kt_json *packed = kt_gltf_extension(root, KT_PACKED_NAME);
    size_t depth = 0;
    stack[0].end = root + root->span;
    stack[0].zone = ZONE_CORE;
    for (const kt_json *at = root + 1; at < stack[0].end; at++) {
        while (at >= stack[depth].end) {
            depth--;
        }
        if (at->span == 1) {
            if (stack[depth].zone == ZONE_EXTRAS) {
                const uint32_t index = kt_gltf_index(at, f->index_count);
                f->in_extras[index == KT_NONE ? f->index_count : index] = true;
            }
        } else if (kt_json_is_string(at) && !is_dull(f, at, stack[depth].zone)) {
            if (depth ? at + 1 == packed : tables[kt_json_choose(at, tables)] != NULL) {
                f->table_end = at + at->span;
            }
            const zone inner = visit(f, at, stack[depth].zone);
            stack[++depth].end = at + at->span;
            stack[depth].zone = inner;
        }
    }
}

/* An accessor or view that nothing uses may be there for the sake of a number in extras. */
static bool extras_name_orphan(const finder *f) {
    const kt_gltf *file = f->file;
    bool *views =
        kt_copy(f->arena, f->references.used[KT_TO_VIEW], file->view_count, sizeof *views);
    bool named = false;
    for (uint32_t i = 0; i < file->accessor_count; i++) {
        const kt_gltf_accessor *accessor = &file->accessors[i];
        named |= f->in_extras[i] && !accessor->animated && !f->references.used[KT_TO_ACCESSOR][i];
        for (uint32_t p = 0; p < accessor->part_count; p++) {
            views[accessor->parts[p].owner] = true;
        }
    }
    for (uint32_t i = 0; i < file->view_count; i++) {
        named |= f->in_extras[i] && !views[i];
    }
    return named;
}

kt_references kt_find_references(kt_arena *arena, const kt_gltf *file) {
    finder f = {.arena = arena, .file = file, .table_end = file->root};
    f.index_count =
        file->accessor_count > file->view_count ? file->accessor_count : file->view_count;
    f.in_extras = kt_alloc_zeroed(arena, (size_t)f.index_count + 1, sizeof(bool));
    f.references.used[KT_TO_ACCESSOR] = kt_alloc_zeroed(arena, file->accessor_count, sizeof(bool));
    f.references.used[KT_TO_VIEW] = kt_alloc_zeroed(arena, file->view_count, sizeof(bool));
    add_accessors(&f);
    walk(&f);
    for (const kt_json *item = kt_json_first_of(file->root, "extensionsUsed"); item;
         item = kt_json_after(item)) {
        f.references.incomplete |= !known_extensions[kt_json_choose(item, known_extensions)];
    }
    f.references.incomplete |= extras_name_orphan(&f);
    return f.references;
}
