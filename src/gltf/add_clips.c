/* Moving clips between files, and taking those of others, whose skeletons must be the model's. */
#include "gltf/read.h"

#include <math.h>

#include "anim/match.h"

/* ---- Moving a clip */

static bool has_other_extensions(const kt_json *json) {
    static const char *const names[] = {KT_POINTER_NAME, NULL};
    bool found = false;
    for (uint32_t i = 0; json && i < json->span; i++) {
        const kt_json *pointer = NULL;
        found |= json[i].span > 1 && kt_json_equals(json + i, "extensions") &&
                 kt_json_pick(json + i + 1, names, &pointer);
    }
    return found;
}

const char *kt_clip_tie(const kt_gltf_content *content, size_t clip) {
    const kt_gltf_animation *animation = &content->file->animations.items[clip];
    bool extended = animation->pinned || has_other_extensions(animation->json);
    for (uint32_t i = 0; i < animation->channel_count; i++) {
        const kt_gltf_sampler *sampler = kt_sampler_of(animation, i);
        if (kt_target_of(&content->scene.rig, &content->scene.clips[clip].tracks[i]).node ==
            KT_NO_NODE) {
            return "it animates more than nodes' transforms and morph weights";
        }
        extended |= has_other_extensions(animation->accessors[sampler->input].json) ||
                    has_other_extensions(animation->accessors[sampler->output].json);
    }
    if (content->file->vrm_animation) {
        return "it is a VRM animation";
    }
    return extended ? "it has an extension that may refer to the rest of its file" : NULL;
}

kt_gltf_animation *kt_move_clip(kt_arena *arena, const kt_gltf_content *from, size_t clip,
                                const kt_track *tracks, const uint32_t *nodes,
                                kt_gltf_content *to) {
    kt_gltf *file = to->file;
    kt_gltf_animation animation = from->file->animations.items[clip];
    animation.loose = animation.moved = true;
    kt_track *moved = kt_copy(arena, tracks, animation.channel_count, sizeof *moved);
    for (uint32_t i = 0; i < animation.channel_count; i++) {
        /* The target comes from the file: the keys may lie on another rig. */
        const kt_track *original = &from->scene.clips[clip].tracks[i];
        const kt_target target = kt_target_of(&from->scene.rig, original);
        moved[i].node = original->name ? KT_NO_NODE : nodes[target.node];
        moved[i].path = original->path;
        moved[i].name = original->name ? kt_sprintf(arena, "/nodes/%u/%s/%u", nodes[target.node],
                                                    kt_path_names[target.path], target.component)
                                       : NULL;
        moved[i].steps_ramp = file->vrm_animation;
    }
    /* The clips have as much room as the animations. */
    size_t room = file->animations.capacity;
    kt_push(arena, &file->animations, animation);
    to->scene.clips =
        kt_grow(arena, to->scene.clips, &room, file->animations.capacity, sizeof(kt_clip));
    to->scene.clips[to->scene.clip_count] =
        (kt_clip){from->scene.clips[clip].name, moved, animation.channel_count};
    return &file->animations.items[to->scene.clip_count++];
}

const char *kt_file_stem(kt_arena *arena, const char *path) {
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\') {
        name--;
    }
    const char *dot = strrchr(name, '.');
    return *name && dot != name
               ? kt_copy_text(arena, name, dot ? (size_t)(dot - name) : strlen(name))
               : "clip";
}

/* ---- Whether a clip would play on the model as it does in its own file */

/* Exporters round transforms to about a tenth of this share of an axis, or of the skeleton. */
#define MOST_MISMATCH 0.001F

typedef struct joint {
    uint32_t skin; /* the first that has it and bind matrices, or KT_NONE */
    kt_matrix inverse_bind;
    /* While one clip is checked: */
    unsigned paths;   /* a bit for each that the clip animates */
    uint32_t carrier; /* the nearest node above that it animates, or KT_NO_NODE */
    kt_matrix world;  /* its transform with those paths at the model's rest */
} joint;

typedef struct skeleton {
    const kt_reader *reader;
    const kt_rig *rig;
    joint *joints; /* by node */
} skeleton;

typedef struct adder {
    skeleton model;
    skeleton other;
    uint32_t *twins; /* by node of the other file: the model's, or KT_NO_MATCH */
    float size;      /* of the model's skeleton */
} adder;

static void read_binds(kt_reader *r, uint32_t skin, joint *joints) {
    const kt_json *json = r->file->skins.items[skin];
    const uint32_t index =
        kt_gltf_index(kt_json_get(json, "inverseBindMatrices"), r->file->accessor_count);
    kt_gltf_accessor *binds = index == KT_NONE ? NULL : &r->file->accessors[index];
    if (!binds || binds->fault || binds->obstacle || binds->width != 16) {
        return;
    }
    kt_read_at(r, "skins", skin);
    kt_gltf_decode(r, binds);
    const kt_json *item = kt_json_first_of(json, "joints");
    for (size_t i = 0; item && i < binds->count; i++, item = kt_json_after(item)) {
        const uint32_t node = kt_gltf_index(item, r->file->nodes.count);
        if (node != KT_NONE && joints[node].skin == KT_NONE) {
            joints[node].skin = skin;
            joints[node].inverse_bind = kt_matrix_from_gltf(binds->floats + 16 * i);
        }
    }
}

static skeleton read_skeleton(kt_reader *r) {
    const kt_rig *rig = &r->content->scene.rig;
    joint *joints = kt_alloc(r->arena, rig->node_count, sizeof *joints);
    for (uint32_t n = 0; n < rig->node_count; n++) {
        joints[n] = (joint){.skin = KT_NONE};
    }
    for (uint32_t skin = 0; skin < r->file->skins.count; skin++) {
        read_binds(r, skin, joints);
    }
    kt_read_at(r, NULL, KT_NONE);
    return (skeleton){r, rig, joints};
}

static _Noreturn void refuse(const adder *a, const kt_clip *clip, uint32_t node,
                             const char *cause) {
    kt_read_refuse(a->other.reader, KEYTRIM_ERROR_UNSUPPORTED,
                   "clip \"%.200s\" would play wrongly: node \"%.200s\" %s", clip->name,
                   a->other.rig->nodes[node].name, cause);
}

static bool same_targets(const kt_node *a, const kt_node *b) {
    bool same = a->weight_count == b->weight_count;
    for (uint32_t i = 0; same && a->weight_names && b->weight_names && i < a->weight_count; i++) {
        same = !a->weight_names[i] || !b->weight_names[i] ||
               strcmp(a->weight_names[i], b->weight_names[i]) == 0;
    }
    return same;
}

static void mark_targets(adder *a, const kt_clip *clip) {
    for (uint32_t n = 0; n < a->model.rig->node_count; n++) {
        a->model.joints[n].paths = 0;
    }
    for (uint32_t n = 0; n < a->other.rig->node_count; n++) {
        a->other.joints[n].paths = 0;
    }
    for (const kt_track *track = clip->tracks; track != clip->tracks + clip->track_count; track++) {
        const kt_target target = kt_target_of(a->other.rig, track);
        const uint32_t twin = a->twins[target.node];
        if (twin == KT_NO_MATCH) {
            refuse(a, clip, target.node, "is not in the model");
        }
        const kt_node *node = &a->model.rig->nodes[twin];
        if (target.path == KT_PATH_WEIGHTS) {
            if (!same_targets(&a->other.rig->nodes[target.node], node)) {
                refuse(a, clip, target.node, "has other morph targets in the model");
            }
        } else if (node->matrix) {
            refuse(a, clip, target.node, "has a matrix in the model, so it cannot move");
        } else {
            a->model.joints[twin].paths = a->other.joints[target.node].paths |= 1U << target.path;
        }
    }
}

/* Poses a skeleton at rest, but with what the clip animates as the model has it. */
static void stand(adder *a, skeleton *s) {
    for (uint32_t i = 0; i < s->rig->node_count; i++) {
        const uint32_t n = s->reader->order[i];
        const kt_node *node = &s->rig->nodes[n];
        joint *own = &s->joints[n];
        own->world = kt_node_rest(node);
        if (own->paths && s == &a->other) {
            const float *values[3];
            for (kt_path path = 0; path < KT_PATH_WEIGHTS; path++) {
                const bool animated = own->paths >> path & 1;
                values[path] =
                    kt_node_value(animated ? &a->model.rig->nodes[a->twins[n]] : node, path);
            }
            own->world = kt_matrix_compose(values[0], values[1], values[2]);
        }
        own->carrier = KT_NO_NODE;
        if (node->parent != KT_NO_NODE) {
            const joint *above = &s->joints[node->parent];
            own->world = kt_matrix_multiply(&above->world, &own->world);
            own->carrier = above->paths ? node->parent : above->carrier;
        }
    }
}

/* How two transforms in the world differ, or NULL. */
static const char *mismatch(const adder *a, const kt_matrix *own, const kt_matrix *other) {
    const float scale = kt_matrix_scale(own);
    const float most = MOST_MISMATCH * scale;
    if (fabsf(kt_matrix_scale(other) - scale) > most) {
        return "has other units in the model";
    }
    bool same = kt_distance(own->m + 9, other->m + 9) <= MOST_MISMATCH * a->size;
    for (size_t axis = 0; axis < 9; axis += 3) {
        same = same && kt_distance(own->m + axis, other->m + axis) <= most;
    }
    return same ? NULL : "has another rest pose in the model";
}

/* A joint's transform in its parent's space as its skin was bound, if that skin has both. */
static bool find_bind(const skeleton *s, uint32_t node, kt_matrix *local) {
    const uint32_t parent = s->rig->nodes[node].parent;
    kt_matrix bind;
    if (parent == KT_NO_NODE || s->joints[parent].skin != s->joints[node].skin ||
        !kt_matrix_invert(&s->joints[node].inverse_bind, &bind)) {
        return false;
    }
    *local = kt_matrix_multiply(&s->joints[parent].inverse_bind, &bind);
    return true;
}

/* Keys mean the same only on a joint with the same axes and length. Skins tell those best: a node
 * may rest in whatever pose its file was saved in. */
static const char *build_mismatch(const adder *a, uint32_t node) {
    const skeleton *sides[] = {&a->model, &a->other};
    const uint32_t nodes[] = {a->twins[node], node};
    const bool skinned =
        a->model.joints[nodes[0]].skin != KT_NONE && a->other.joints[node].skin != KT_NONE;
    kt_matrix worlds[2];
    for (size_t s = 0; s < 2; s++) {
        const kt_node *own = &sides[s]->rig->nodes[nodes[s]];
        worlds[s] = kt_node_rest(own);
        if (skinned && !find_bind(sides[s], nodes[s], &worlds[s])) {
            return NULL;
        }
        if (own->parent != KT_NO_NODE) {
            worlds[s] = kt_matrix_multiply(&sides[s]->joints[own->parent].world, &worlds[s]);
        }
    }
    return mismatch(a, &worlds[0], &worlds[1]);
}

static void check_clip(adder *a, const kt_clip *clip) {
    mark_targets(a, clip);
    stand(a, &a->model);
    stand(a, &a->other);
    kt_bounds box = KT_NO_BOUNDS;
    kt_bounds_grow(&box, (const float[3]){0});
    for (uint32_t n = 0; n < a->model.rig->node_count; n++) {
        if (a->model.joints[n].paths || a->model.joints[n].carrier != KT_NO_NODE) {
            kt_bounds_grow(&box, a->model.joints[n].world.m + 9);
        }
    }
    a->size = kt_distance(box.low, box.high);
    for (uint32_t i = 0; i < a->other.rig->node_count; i++) {
        const uint32_t n = a->other.reader->order[i];
        const joint *other = &a->other.joints[n];
        if (a->twins[n] == KT_NO_MATCH ||
            !(other->paths || a->model.rig->nodes[a->twins[n]].is_joint)) {
            continue;
        }
        const joint *own = &a->model.joints[a->twins[n]];
        const uint32_t carrier =
            other->carrier == KT_NO_NODE ? KT_NO_NODE : a->twins[other->carrier];
        const char *cause = own->carrier != carrier ? "has another parent in the model" : NULL;
        if (!cause && (other->paths || carrier != KT_NO_NODE)) {
            cause = mismatch(a, &own->world, &other->world);
        }
        cause = cause || !other->paths ? cause : build_mismatch(a, n);
        if (cause) {
            refuse(a, clip, n, cause);
        }
    }
}

/* ---- Naming the clips, and adding them */

static void claim_names(const kt_scene *scene, kt_table *names) {
    for (size_t c = 0; c < scene->clip_count; c++) {
        /* A name belongs to its clip's own copy of it, or if several have it to the table. */
        const char *name = scene->clips[c].name;
        kt_table_put(names, name, kt_table_get(names, name) ? (const void *)names : name);
    }
}

/* The file's name without its folder and ending, numbered if need be. */
static const char *name_after_file(const kt_reader *from, kt_table *names, uint32_t *used) {
    const char *stem = kt_file_stem(from->arena, from->name);
    const char *name = NULL;
    do {
        name = ++*used > 1 ? kt_sprintf(from->arena, "%s-%u", stem, *used) : stem;
    } while (kt_table_get(names, name));
    kt_table_put(names, name, names);
    return name;
}

static void add_file(kt_reader *r, adder *a, kt_reader *from, kt_table *names) {
    const kt_scene *scene = &from->content->scene;
    a->other = read_skeleton(from);
    if (!scene->clip_count) {
        kt_read_refuse(from, KEYTRIM_ERROR_UNSUPPORTED, "it has no clip to add");
    }
    /* What the clips move says nothing here: the two files have different ones. */
    kt_file_nodes files[2];
    kt_pairing pairing;
    kt_match_nodes(r->job, &(kt_scene){.rig = scene->rig}, &(kt_scene){.rig = *a->model.rig}, files,
                   &pairing);
    a->twins = pairing.partners[0];
    for (uint32_t c = 0, used = 0; c < scene->clip_count; c++) {
        const kt_clip *clip = &scene->clips[c];
        const char *tie = kt_clip_tie(from->content, c);
        if (tie) {
            kt_read_refuse(from, KEYTRIM_ERROR_UNSUPPORTED, "clip \"%.200s\" cannot be added: %s",
                           clip->name, tie);
        }
        check_clip(a, clip);
        kt_gltf_animation *added =
            kt_move_clip(r->arena, from->content, c, clip->tracks, a->twins, r->content);
        added->first_id += r->id_count;
        added->note = from->content->note;
        added->renamed =
            !*kt_given_name(clip->name, c) || kt_table_get(names, clip->name) != clip->name;
        if (added->renamed) {
            r->content->scene.clips[r->content->scene.clip_count - 1].name =
                name_after_file(from, names, &used);
        }
        kt_job_progress(r->job, 0.4);
    }
    r->content->sources[r->content->source_count++] = from->file;
    r->id_count += from->id_count;
    r->credit += from->file->file_bytes + from->credit;
}

void kt_read_added_files(kt_reader *r) {
    const keytrim_options *options = r->source->options;
    kt_reader *readers = kt_alloc(r->arena, options->added_file_count, sizeof *readers);
    kt_table names = {.arena = r->arena};
    claim_names(&r->content->scene, &names);
    for (size_t i = 0; i < options->added_file_count; i++) {
        const kt_gltf_source source = {.data = options->added_files[i].data,
                                       .size = options->added_files[i].size,
                                       .role = (keytrim_source)(KEYTRIM_SOURCE_ADDED + i),
                                       .options = options,
                                       .pack =
                                           r->content->packs ? KEYTRIM_PACK_YES : KEYTRIM_PACK_NO};
        readers[i] = (kt_reader){.job = r->job,
                                 .arena = r->arena,
                                 .source = kt_copy(r->arena, &source, 1, sizeof source),
                                 .name = options->added_files[i].name,
                                 .content = kt_alloc(r->arena, 1, sizeof(kt_gltf_content)),
                                 .notes = r->notes};
        kt_read_file(&readers[i]);
        claim_names(&readers[i].content->scene, &names);
    }
    adder a = {.model = read_skeleton(r)};
    for (size_t i = 0; i < options->added_file_count; i++) {
        add_file(r, &a, &readers[i], &names);
    }
}
