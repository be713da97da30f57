/* Taking the clips of other files, whose skeletons must be the model's own. */
#include "gltf/clips.h"

#include <math.h>

#include "anim/match.h"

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
    kt_job *job;
    skeleton model;
    skeleton other;
    uint32_t *twins; /* by node of the other file: the model's, or KT_NO_MATCH */
    float size;      /* of the model's skeleton */
} adder;

static bool read_binds(const kt_reader *reader, uint32_t skin, joint *joints) {
    kt_gltf *file = reader->file;
    const kt_json *json = reader->skins.items[skin];
    const uint32_t index =
        kt_gltf_index(kt_json_get(json, "inverseBindMatrices"), file->accessor_count);
    if (index == KT_NONE || file->accessors[index].fault || file->accessors[index].width != 16 ||
        kt_accessor_obstacle(file, index)) {
        return true;
    }
    if (!kt_gltf_decode(reader->job, file, index)) {
        return false;
    }
    const kt_json *item = kt_json_first_of(json, "joints");
    for (size_t i = 0; item && i < file->accessors[index].count; i++, item = kt_json_after(item)) {
        const uint32_t node = kt_gltf_index(item, reader->nodes.count);
        if (node != KT_NONE && joints[node].skin == KT_NONE) {
            joints[node].skin = skin;
            joints[node].inverse_bind = kt_matrix_from_gltf(file->accessors[index].floats + 16 * i);
        }
    }
    return true;
}

static bool read_skeleton(const kt_reader *reader, skeleton *s) {
    kt_job *job = reader->job;
    const kt_rig *rig = &reader->content->rig;
    *s = (skeleton){reader, rig, kt_alloc(job->arena, rig->node_count, sizeof *s->joints)};
    if (!s->joints) {
        return kt_fail_memory(job->error);
    }
    for (uint32_t n = 0; n < rig->node_count; n++) {
        s->joints[n] = (joint){.skin = KT_NONE};
    }
    bool ok = true;
    for (uint32_t skin = 0; ok && skin < reader->skins.count; skin++) {
        ok = read_binds(reader, skin, s->joints);
    }
    return ok;
}

/* What the clips move says nothing here: the two files have different ones. */
static bool match_nodes(adder *a) {
    kt_file_nodes files[2];
    kt_pairing pairing = {0};
    const bool ok = kt_match_nodes(a->job, &(kt_scene){.rig = *a->other.rig},
                                   &(kt_scene){.rig = *a->model.rig}, files, &pairing);
    a->twins = pairing.partners[0];
    return ok;
}

/* ---- Whether a clip would play on the model as it does in its own file */

static bool refuse(const adder *a, const kt_clip *clip, uint32_t node, const char *cause) {
    return kt_fail(a->job->error, KEYTRIM_ERROR_UNSUPPORTED,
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

static bool mark_targets(adder *a, const kt_clip *clip) {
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
            return refuse(a, clip, target.node, "is not in the model");
        }
        const kt_node *node = &a->model.rig->nodes[twin];
        if (target.path == KT_PATH_WEIGHTS) {
            if (!same_targets(&a->other.rig->nodes[target.node], node)) {
                return refuse(a, clip, target.node, "has other morph targets in the model");
            }
        } else if (node->matrix) {
            return refuse(a, clip, target.node, "has a matrix in the model, so it cannot move");
        } else {
            a->model.joints[twin].paths = a->other.joints[target.node].paths |= 1U << target.path;
        }
    }
    return true;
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

static bool check_clip(adder *a, const kt_clip *clip) {
    if (!mark_targets(a, clip)) {
        return false;
    }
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
            return refuse(a, clip, n, cause);
        }
    }
    return kt_job_progress(a->job, 0.4);
}

/* ---- Naming the clips, and attaching them */

typedef struct added_file {
    kt_gltf_content content;
    kt_reader reader;
} added_file;

static bool claim_names(kt_job *job, const kt_gltf *file, kt_table *names) {
    for (uint32_t c = 0; c < file->animation_count; c++) {
        const kt_json *json = file->animations[c].json;
        const char *name = kt_read_name(job, json, c);
        /* A name that several clips have belongs to the table itself. */
        if (!name ||
            !kt_table_put(names, name, kt_table_get(names, name) ? (const void *)names : json)) {
            return kt_fail_memory(job->error);
        }
    }
    return true;
}

/* The file's name without its folder and ending, numbered if need be. NULL if memory runs out. */
static const char *name_after_file(kt_job *job, kt_table *names, const char *path, uint32_t *used) {
    const kt_bytes stem = kt_file_stem(path);
    kt_buffer name = {.arena = job->arena};
    do {
        name.size = 0;
        kt_buffer_append(&name, stem.data, stem.size);
        if (++*used > 1) {
            kt_buffer_number(&name, "-", *used);
        }
    } while (!name.failed && kt_table_get(names, name.data));
    return !name.failed && kt_table_put(names, name.data, names) ? name.data : NULL;
}

static bool loosen_file(adder *a, const added_file *from, const char *path, kt_table *names,
                        kt_loose_clips *loose) {
    const kt_gltf_content *content = &from->content;
    if (!content->clip_count) {
        return kt_fail(a->job->error, KEYTRIM_ERROR_UNSUPPORTED, "it has no clip to add");
    }
    bool ok = read_skeleton(&from->reader, &a->other) && match_nodes(a);
    for (uint32_t c = 0, used = 0; ok && c < content->clip_count; c++) {
        const kt_clip *clip = &content->clips[c];
        const kt_json *json = content->file->animations[c].json;
        const char *tie = kt_clip_tie(content, c);
        if (tie) {
            return kt_fail(a->job->error, KEYTRIM_ERROR_UNSUPPORTED,
                           "clip \"%.200s\" cannot be added: %s", clip->name, tie);
        }
        kt_leaving_clip leaving = {content, c, clip->tracks, a->twins, NULL};
        if (!kt_has_name(json) || kt_table_get(names, clip->name) != json) {
            leaving.name = name_after_file(a->job, names, path, &used);
            ok = leaving.name || kt_fail_memory(a->job->error);
        }
        ok = ok && check_clip(a, clip) && kt_loosen(a->job, &leaving, loose);
    }
    return ok;
}

static bool blame_file(kt_job *job, const char *name) {
    const keytrim_error inner = *job->error;
    return inner.status != KEYTRIM_ERROR_MEMORY && inner.status != KEYTRIM_ERROR_CANCELLED &&
           kt_fail(job->error, inner.status, "%.200s: %s", name, inner.message);
}

bool kt_add_clips(kt_reader *reader, const kt_gltf_source *source) {
    kt_job *job = reader->job;
    /* What is odd in the other files' clips is told once they are the model's. */
    kt_job quiet = kt_job_within(job, job->arena, 0.4, 0.4);
    kt_gltf_content *content = reader->content;
    kt_table names = {.arena = job->arena};
    adder a = {.job = job};
    added_file *files = kt_alloc(job->arena, source->added_count, sizeof *files);
    bool ok = (files || kt_fail_memory(job->error)) && read_skeleton(reader, &a.model) &&
              claim_names(job, reader->file, &names);
    for (size_t i = 0; ok && i < source->added_count; i++) {
        const kt_gltf_source other = {.data = source->added[i].data,
                                      .size = source->added[i].size,
                                      .role = (keytrim_source)(KEYTRIM_SOURCE_ADDED + i),
                                      .load_buffer = source->load_buffer,
                                      .user = source->user,
                                      .pack = KEYTRIM_PACK_YES};
        files[i].reader = (kt_reader){.job = &quiet, .content = &files[i].content};
        ok = (kt_read_file(&files[i].reader, &other) && kt_read_clips(&files[i].reader) &&
              claim_names(job, files[i].content.file, &names)) ||
             blame_file(job, source->added[i].name);
    }
    kt_loose_clips loose = {.text.arena = job->arena};
    for (size_t i = 0; ok && i < source->added_count; i++) {
        const kt_gltf_content *other = &files[i].content;
        ok = loosen_file(&a, &files[i], source->added[i].name, &names, &loose) ||
             blame_file(job, source->added[i].name);
        content->sources[content->source_count++] = other->sources[0];
        reader->file->credit += other->file->file_bytes + other->file->credit;
    }
    kt_splice splice = kt_splice_make(job->arena);
    return ok && kt_attach(job, &loose, &splice, &reader->file);
}
