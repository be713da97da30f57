/* Reading the glTF files of a call as scenes, and moving one onto the rig that another file lends:
 * by node names, or by humanoid bones. */
#include "api/scene.h"
#include "unity/detect.h"

kt_gltf_scene *kt_read_scene(kt_job *job, const keytrim_options *options, keytrim_source role,
                             bool several, const void *data, size_t size) {
    /* Keys that are only measured, or move to another file, are read as plain floats. */
    const kt_gltf_source source = {.data = data,
                                   .size = size,
                                   .role = role,
                                   .options = options,
                                   .all_meshes = several || options->original_data,
                                   .pack = several ? KEYTRIM_PACK_NO : options->pack};
    kt_gltf_scene *file = kt_alloc(job->arena, 1, sizeof *file);
    kt_job step = kt_job_within(job, job->arena, 0, !several);
    if (several) {
        kt_blame(job, role);
    }
    if (!kt_gltf_read(&step, &source, &file->content)) {
        if (job->error->status == KEYTRIM_ERROR_INVALID &&
            keytrim_detect(data, size) == KEYTRIM_FORMAT_GLTF) {
            /* Merge conflict markers explain more than the syntax error that they cause. */
            (void)kt_unity_explain(data, size, job->error);
        }
        kt_unwind(job->error->status);
    }
    kt_blame_none(job);
    file->scene = file->content.scene;
    file->scene.clips = kt_clips_copy(job, file->scene.clips, file->scene.clip_count);
    return file;
}

enum { MOST_NAMED = 8 };

/* Warns of the animated nodes that have no partner, and refuses if that is all of them. */
static void check_partners(kt_job *job, const kt_scene *scene, const uint32_t *partners) {
    const bool *animated = kt_scene_animated_nodes(job, scene);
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
    if (missing && !found) {
        kt_refuse(job->error, KEYTRIM_ERROR_NO_MATCH, "the rig has none of the animated nodes: %s",
                  names.data);
    }
    if (missing) {
        kt_job_warn(job, "rig-incomplete",
                    "the rig lacks %zu of the %zu animated nodes, so no vertex guards their "
                    "tracks: %s",
                    missing, missing + found, names.data);
    }
}

/* The lender's rig, followed by the scene's nodes that it lacks. */
static kt_retargeting join_by_names(kt_job *job, const kt_scene *scene, const kt_scene *lender) {
    kt_pairing pairing;
    kt_file_nodes files[2];
    kt_match_nodes(job, scene, lender, files, &pairing);
    uint32_t *places = pairing.partners[0];
    check_partners(job, scene, places);

    const kt_rig *own = &scene->rig;
    const uint32_t lent = lender->rig.node_count;
    kt_retargeting joined = {.rig = lender->rig, .turned = places, .moved = places};
    kt_node *nodes = joined.rig.nodes =
        kt_alloc(job->arena, (size_t)lent + own->node_count, sizeof *nodes);
    for (uint32_t n = 0; n < lent; n++) {
        nodes[n] = lender->rig.nodes[n];
    }
    for (uint32_t n = 0; n < own->node_count; n++) {
        places[n] = places[n] == KT_NO_MATCH ? joined.rig.node_count++ : places[n];
    }
    for (uint32_t n = 0; n < own->node_count; n++) {
        const kt_node *node = &own->nodes[n];
        kt_node *place = &nodes[places[n]];
        if (places[n] >= lent) {
            *place = *node;
            place->parent = node->parent == KT_NO_NODE ? KT_NO_NODE : places[node->parent];
            place->constraint.source = places[node->constraint.source];
        } else if (node->kind != KT_NODE_PLAIN) {
            place->kind = node->kind;
        }
    }
    return joined;
}

/* A track may be dropped only where the file and the rig agree on the rest pose; a pin keeps it. */
static void move_tracks(kt_clip *clip, const kt_rig *own, const kt_retargeting *joined) {
    for (size_t t = 0; t < clip->track_count; t++) {
        kt_track *track = &clip->tracks[t];
        if (track->node == KT_NO_NODE) {
            continue;
        }
        const kt_node *node = &own->nodes[track->node];
        track->node =
            (track->path == KT_PATH_ROTATION ? joined->turned : joined->moved)[track->node];
        if (track->count &&
            !kt_same_node_value(node, &joined->rig.nodes[track->node], track->path)) {
            kt_track_keep(track);
        }
    }
}

void kt_borrow_rig(kt_job *job, const keytrim_options *options, kt_gltf_scene *file,
                   kt_clip *twins) {
    if (!options->rig_data) {
        return;
    }
    kt_scene *scene = &file->scene;
    const kt_gltf_scene *lender =
        kt_read_scene(job, options, KEYTRIM_SOURCE_RIG, true, options->rig_data, options->rig_size);
    const kt_humanoid *humanoid = &file->content.humanoid;
    kt_retargeting joined;
    if (humanoid->is_animation && lender->content.humanoid.count) {
        kt_retarget(job->arena, &file->content.scene.rig, humanoid, &lender->content.scene.rig,
                    &lender->content.humanoid, &joined);
        if (!joined.matched) {
            kt_refuse(job->error, KEYTRIM_ERROR_NO_MATCH,
                      "the rig has none of the animation's humanoid bones");
        }
    } else {
        joined = join_by_names(job, scene, &lender->scene);
    }
    for (size_t c = 0; c < scene->clip_count; c++) {
        move_tracks(&scene->clips[c], &scene->rig, &joined);
        if (twins) {
            move_tracks(&twins[c], &scene->rig, &joined);
        }
    }
    scene->rig = joined.rig;
}
