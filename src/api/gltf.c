/* Reading glTF files as scenes, and moving a scene onto a borrowed rig. */
#include "api/gltf.h"

#include "api/call.h"
#include "compare/match.h"

enum {
    MOST_NAMED = 8,
    QUICK_KEYS = 25000 /* gzip takes little time over so many, beside that of posing them */
};

bool kt_read_scene(kt_job *job, const keytrim_options *options, kt_gltf_source source,
                   kt_gltf_content *content, kt_scene *scene) {
    source.load_buffer = options->load_buffer;
    source.user = options->user;
    if (!kt_gltf_read(job, &source, content)) {
        return false;
    }
    *scene = (kt_scene){.rig = content->rig,
                        .clips = kt_clips_copy(job, content->clips, content->clip_count),
                        .clip_count = content->clip_count};
    return scene->clips != NULL;
}

bool kt_read_whole_scene(kt_job *job, const keytrim_options *options, keytrim_source role,
                         const void *data, size_t size, kt_gltf_content *content, kt_scene *scene) {
    const kt_gltf_source source = {.data = data, .size = size, .role = role, .all_meshes = true};
    kt_job step = kt_job_within(job, job->arena, 0, 0);
    if (!kt_read_scene(&step, options, source, content, scene)) {
        return kt_blame(job->error, role);
    }
    return kt_pass_warnings(job, &step, kt_source_prefix(role));
}

kt_gzip_effort kt_gzip_effort_of(const keytrim_options *options, const kt_scene *scene, bool slow) {
    if (options->exact_gzip || options->skip_gzip) {
        return options->exact_gzip ? KT_GZIP_EXACT : KT_GZIP_NONE;
    }
    uint64_t keys = 0;
    for (size_t c = 0; c < scene->clip_count; c++) {
        keys += kt_clip_key_count(&scene->clips[c]);
    }
    return slow && keys <= QUICK_KEYS ? KT_GZIP_EXACT : KT_GZIP_ESTIMATE;
}

/* Warns of the animated nodes that have no partner, and fails if that is all of them. */
static bool check_partners(kt_job *job, const kt_scene *scene, const uint32_t *partners) {
    bool *animated = kt_scene_animated_nodes(job, scene);
    if (!animated) {
        return false;
    }
    kt_buffer names = {.arena = job->arena};
    size_t found = 0;
    size_t missing = 0;
    for (uint32_t n = 0; n < scene->rig.node_count; n++) {
        found += animated[n] && partners[n] != KT_NO_MATCH;
        if (animated[n] && partners[n] == KT_NO_MATCH && ++missing <= MOST_NAMED) {
            kt_buffer_format(&names, "%s\"%.80s\"", missing > 1 ? ", " : "",
                             scene->rig.nodes[n].name);
        }
    }
    kt_buffer_text(&names, missing > MOST_NAMED ? ", ..." : "");
    if (names.failed) {
        return kt_fail_memory(job->error);
    }
    if (missing && !found) {
        return kt_fail(job->error, KEYTRIM_ERROR_NO_MATCH,
                       "the rig has none of the animated nodes: %s", names.data);
    }
    return !missing || kt_job_warn(job,
                                   "the rig lacks %zu of the %zu animated nodes, so no vertex "
                                   "guards their tracks: %s",
                                   missing, missing + found, names.data);
}

/* Makes `joined` the lender's rig followed by those of `own` that it lacks, and completes `places`:
 * for each node of `own`, its index in there. */
static bool join_rigs(kt_job *job, const kt_rig *own, uint32_t *places, kt_rig *joined) {
    const uint32_t lent = joined->node_count;
    kt_node *nodes = kt_alloc(job->arena, (size_t)lent + own->node_count, sizeof *nodes);
    if (!nodes) {
        return kt_fail_memory(job->error);
    }
    for (uint32_t n = 0; n < lent; n++) {
        nodes[n] = joined->nodes[n];
    }
    joined->nodes = nodes;
    for (uint32_t n = 0; n < own->node_count; n++) {
        places[n] = places[n] == KT_NO_MATCH ? joined->node_count++ : places[n];
    }
    for (uint32_t n = 0; n < own->node_count; n++) {
        const kt_node *node = &own->nodes[n];
        kt_node *place = &nodes[places[n]];
        if (places[n] >= lent) {
            *place = *node;
            place->parent = node->parent == KT_NO_NODE ? KT_NO_NODE : places[node->parent];
        } else if (node->kind != KT_NODE_PLAIN) {
            place->kind = node->kind;
        }
    }
    return true;
}

/* A track may be dropped only where the file and the rig agree on the rest pose; a pin keeps it. */
static void move_tracks(kt_clip *clip, const kt_rig *own, const uint32_t *places,
                        const kt_rig *joined) {
    static const uint32_t first_key[] = {0};
    for (size_t t = 0; t < clip->track_count; t++) {
        kt_track *track = &clip->tracks[t];
        if (track->node == KT_NO_NODE) {
            continue;
        }
        const kt_node *node = &own->nodes[track->node];
        track->node = places[track->node];
        if (track->count && !kt_same_node_value(node, &joined->nodes[track->node], track->path)) {
            track->pinned = first_key;
            track->pinned_count = 1;
        }
    }
}

bool kt_borrow_rig(kt_job *job, const keytrim_options *options, kt_scene *scene, kt_clip *twins) {
    if (!options->rig_data) {
        return true;
    }
    kt_gltf_content content;
    kt_scene lender;
    kt_pairing pairing;
    if (!kt_read_whole_scene(job, options, KEYTRIM_SOURCE_RIG, options->rig_data, options->rig_size,
                             &content, &lender) ||
        !kt_match_nodes(job, scene, &lender, &pairing) ||
        !check_partners(job, scene, pairing.partners[0]) ||
        !join_rigs(job, &scene->rig, pairing.partners[0], &lender.rig)) {
        return false;
    }
    for (size_t c = 0; c < scene->clip_count; c++) {
        move_tracks(&scene->clips[c], &scene->rig, pairing.partners[0], &lender.rig);
        if (twins) {
            move_tracks(&twins[c], &scene->rig, pairing.partners[0], &lender.rig);
        }
    }
    scene->rig = lender.rig;
    return true;
}
