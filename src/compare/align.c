/* Pairing the clips of two files, and giving each pair the same list of tracks. */
#include "compare/compare.h"

#include <string.h>

enum {
    NODE_PATHS = KT_PATH_WEIGHTS + 1,
    MOST_REST_TRACKS = 2000000 /* every clip repeats them, so small files could ask for many */
};

typedef struct aligner {
    kt_job *job;
    kt_unmatched *unmatched;
    kt_node_map map;
    /* By node and path: the number, from 1, of the track that plays there in the current clip. */
    size_t *slots;
} aligner;

static aligner start_aligner(kt_job *job, const kt_scene *first, const kt_scene *second,
                             kt_unmatched *unmatched) {
    return (aligner){
        job, unmatched, kt_map_nodes(job, first, second, unmatched),
        kt_alloc_zeroed(job->arena, first->rig.node_count, NODE_PATHS * sizeof(size_t))};
}

static size_t *slot_of(const aligner *self, const kt_track *track) {
    return &self->slots[(size_t)track->node * NODE_PATHS + track->path];
}

/* Makes a clip the current one, or clears its slots again. */
static void set_slots(const aligner *self, const kt_clip *clip, bool current) {
    for (size_t t = 0; t < clip->track_count; t++) {
        if (clip->tracks[t].node != KT_NO_NODE) {
            *slot_of(self, &clip->tracks[t]) = current ? t + 1 : 0;
        }
    }
}

/* The node of the first file that a track of the second drives, or KT_NO_MATCH. */
static uint32_t driven_node(const aligner *self, const kt_track *track) {
    return (track->path == KT_PATH_WEIGHTS ? self->map.morphed : self->map.placed)[track->node];
}

static kt_match_item describe_curve(kt_arena *arena, const void *tracks, uint32_t index) {
    const kt_track *track = (const kt_track *)tracks + index;
    (void)arena;
    return (kt_match_item){track->node == KT_NO_NODE ? track->name : NULL, track->width, index};
}

/* Pairs the tracks that pose no node by what they animate. */
static kt_pairing pair_curves(kt_job *job, const kt_clip *a, const kt_clip *b) {
    return kt_pair_lists(job, describe_curve, (const void *const[]){a->tracks, b->tracks},
                         (const size_t[]){a->track_count, b->track_count});
}

static kt_match_item describe_clip(kt_arena *arena, const void *clips, uint32_t index) {
    (void)arena;
    return (kt_match_item){kt_given_name(((const kt_clip *)clips)[index].name, index), 0, index};
}

/* A clip without a name gets one when it is added to a model, and is then known by its place. */
static kt_pairing pair_clips(kt_job *job, const kt_scene *a, const kt_scene *b) {
    const kt_pairing pairing =
        kt_pair_lists(job, describe_clip, (const void *const[]){a->clips, b->clips},
                      (const size_t[]){a->clip_count, b->clip_count});
    for (uint32_t c = 0; c < a->clip_count && c < b->clip_count; c++) {
        if (pairing.partners[0][c] == KT_NO_MATCH && pairing.partners[1][c] == KT_NO_MATCH &&
            !*kt_given_name(a->clips[c].name, c)) {
            pairing.partners[0][c] = pairing.partners[1][c] = c;
        }
    }
    return pairing;
}

/* ---- Two files that are compared */

static kt_track without_keys(const kt_track *track) {
    kt_track empty = kt_float_track(track->node, track->path, track->width, 0, NULL, NULL);
    empty.name = track->name;
    return empty;
}

/* Puts a track of the second file opposite the first's of that number, or for 0 opposite a new one
 * without keys. Returns the number. */
static size_t oppose(kt_clip *clip, kt_clip *twin, size_t number, const kt_track *track) {
    if (!number) {
        number = twin->track_count = ++clip->track_count;
        clip->tracks[number - 1] = without_keys(track);
    }
    twin->tracks[number - 1] = *track;
    return number;
}

/* The second file's rest pose goes first, and its tracks over that. */
static void align_node_tracks(const aligner *self, kt_clip *clip, const kt_clip *other,
                              kt_clip *twin) {
    float *range = kt_alloc(self->job->arena, 2, sizeof *range);
    kt_clip_range(clip, &range[0], &range[1]);
    set_slots(self, clip, true);
    for (size_t r = 0; r < self->map.rests.count; r++) {
        kt_track rest = self->map.rests.items[r];
        rest.times = range;
        *slot_of(self, &rest) = oppose(clip, twin, *slot_of(self, &rest), &rest);
    }
    for (size_t t = 0; t < other->track_count; t++) {
        kt_track track = other->tracks[t];
        if (track.count && track.node != KT_NO_NODE && driven_node(self, &track) != KT_NO_MATCH) {
            track.node = driven_node(self, &track);
            *slot_of(self, &track) = oppose(clip, twin, *slot_of(self, &track), &track);
        }
    }
    set_slots(self, clip, false);
}

static kt_clip align_clip(const aligner *self, kt_clip *clip, const kt_clip *other) {
    const kt_clip own = *clip;
    const size_t room = own.track_count + other->track_count + self->map.rests.count;
    clip->tracks = kt_alloc(self->job->arena, room, 2 * sizeof(kt_track));
    kt_clip twin = {other->name, clip->tracks + room, own.track_count};
    for (size_t t = 0; t < own.track_count; t++) {
        const kt_track *track = &own.tracks[t];
        const bool repeated = track->node != KT_NO_NODE && !self->map.compared[track->node];
        clip->tracks[t] = *track;
        twin.tracks[t] = repeated ? *track : without_keys(track);
    }
    align_node_tracks(self, clip, other, &twin);
    const kt_pairing pairing = pair_curves(self->job, &own, other);
    for (int s = 0; s < 2; s++) {
        for (size_t t = 0; t < (s ? other : &own)->track_count; t++) {
            const kt_track *track = &(s ? other : &own)->tracks[t];
            const uint32_t partner = pairing.partners[s][t];
            if (track->node == KT_NO_NODE && s) {
                oppose(clip, &twin, partner == KT_NO_MATCH ? 0 : partner + 1, track);
            }
            if (track->node == KT_NO_NODE && partner == KT_NO_MATCH) {
                kt_unmatched_add(self->unmatched, true,
                                 "channel \"%s\" of clip \"%s\" is only in the %s file",
                                 track->name, own.name, kt_side_name(s));
            }
        }
    }
    return twin;
}

uint32_t *kt_choose_pairs(kt_job *job, kt_rules *rules, const kt_scene *first,
                          const kt_scene *second, kt_unmatched *unmatched) {
    const kt_pairing pairing = pair_clips(job, first, second);
    for (int s = 0; s < 2; s++) {
        const kt_scene *scene = s ? second : first;
        for (size_t c = 0; c < scene->clip_count; c++) {
            if (!kt_rules_choose_clip(rules, scene->clips[c].name)) {
                pairing.partners[s][c] = KT_NO_MATCH;
            } else if (pairing.partners[s][c] == KT_NO_MATCH) {
                kt_unmatched_add(unmatched, true, "clip \"%s\" is only in the %s file",
                                 scene->clips[c].name, kt_side_name(s));
            }
        }
    }
    return pairing.partners[0];
}

kt_alignment kt_align(kt_job *job, kt_rules *rules, kt_scene *first, const kt_scene *second,
                      kt_unmatched *unmatched) {
    kt_rules_allow_drops(job, rules, first->clips, first->clip_count);
    uint32_t *partners = kt_choose_pairs(job, rules, first, second, unmatched);
    const aligner self = start_aligner(job, first, second, unmatched);
    if ((uint64_t)self.map.rests.count * first->clip_count > MOST_REST_TRACKS) {
        kt_refuse(job->error, KEYTRIM_ERROR_LIMIT,
                  "the rest poses differ in %zu values, too many to compare for %zu clips",
                  self.map.rests.count, first->clip_count);
    }
    kt_clip *twins = kt_alloc_zeroed(job->arena, first->clip_count, sizeof *twins);
    for (size_t c = 0; c < first->clip_count; c++) {
        if (partners[c] != KT_NO_MATCH) {
            twins[c] = align_clip(&self, &first->clips[c], &second->clips[partners[c]]);
        }
    }
    return (kt_alignment){partners, twins};
}

/* ---- A copy that another tool made */

/* Refuses if a track that the copy lacks does anything. */
static void check_omitted(kt_job *job, const kt_rig *rig, const kt_clip *clip,
                          const kt_track *track) {
    bool rests = !track->count || track->derived;
    if (!rests && track->node != KT_NO_NODE && !kt_track_varies(track)) {
        const float *rest = kt_node_value(&rig->nodes[track->node], track->path);
        rests = memcmp(rest, kt_key_value(track, 0), track->width * sizeof *rest) == 0;
    }
    if (!rests) {
        kt_refuse(job->error, KEYTRIM_ERROR_NO_MATCH,
                  "clip \"%s\" of the original animates \"%s\", and the file made from it does not",
                  clip->name,
                  track->node == KT_NO_NODE ? track->name : rig->nodes[track->node].name);
    }
}

/* `source` is the original's track, or NULL. One that cannot be trimmed may not be writable
 * either. */
static void restore_track(const kt_track *source, kt_track *track) {
    if (source) {
        *track = source->frozen ? *track : *source;
        track->sharers = 0;
    } else if (track->node == KT_NO_NODE || track->path == KT_PATH_WEIGHTS) {
        /* Nothing of the original's rig answers to it. */
        track->node = KT_NO_NODE;
        track->name = track->name ? track->name : "";
        track->frozen = true;
    }
}

static void restore_clip(const aligner *self, const kt_rig *rig, const kt_clip *original,
                         kt_clip *copy) {
    const kt_pairing pairing = pair_curves(self->job, original, copy);
    set_slots(self, original, true);
    for (uint32_t t = 0; t < copy->track_count; t++) {
        kt_track *track = &copy->tracks[t];
        uint32_t source = pairing.partners[1][t];
        if (track->node != KT_NO_NODE) {
            track->node = driven_node(self, track);
            source =
                track->node == KT_NO_MATCH ? KT_NO_MATCH : (uint32_t)(*slot_of(self, track) - 1);
        }
        const bool found =
            source < original->track_count && original->tracks[source].width == track->width;
        if (found) {
            pairing.partners[0][source] = t;
        }
        restore_track(found ? &original->tracks[source] : NULL, track);
    }
    for (size_t t = 0; t < original->track_count; t++) {
        const kt_track *track = &original->tracks[t];
        const bool plays = track->node == KT_NO_NODE || *slot_of(self, track) == t + 1;
        if (plays && pairing.partners[0][t] == KT_NO_MATCH) {
            check_omitted(self->job, rig, original, track);
        }
    }
    set_slots(self, original, false);
}

uint32_t *kt_restore_original(kt_job *job, const kt_scene *original, kt_scene *copy) {
    kt_job quiet = *job;
    quiet.warnings = NULL;
    kt_unmatched unmatched = {.lines = {.arena = job->arena}};
    const aligner self = start_aligner(&quiet, original, copy, &unmatched);
    const kt_pairing pairing = pair_clips(job, original, copy);
    kt_clip none = {0};
    for (size_t c = 0; c < original->clip_count; c++) {
        const uint32_t partner = pairing.partners[0][c];
        restore_clip(&self, &original->rig, &original->clips[c],
                     partner == KT_NO_MATCH ? &none : &copy->clips[partner]);
    }
    for (size_t c = 0; c < copy->clip_count; c++) {
        if (pairing.partners[1][c] == KT_NO_MATCH) {
            restore_clip(&self, &original->rig, &none, &copy->clips[c]);
        }
    }
    copy->rig = original->rig;
    return pairing.partners[1];
}
