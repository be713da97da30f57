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
    kt_clip *clip;
    kt_clip *twin;
} aligner;

static kt_track without_keys(const kt_track *track) {
    kt_track empty = kt_float_track(track->node, track->path, track->width, 0, NULL, NULL);
    empty.name = track->name;
    return empty;
}

/* Adds a pair of tracks without keys, and returns its number. */
static size_t add_pair(aligner *self, const kt_track *like) {
    const size_t at = self->clip->track_count;
    self->clip->tracks[at] = self->twin->tracks[at] = without_keys(like);
    return self->clip->track_count = self->twin->track_count = at + 1;
}

static size_t *slot_of(const aligner *self, const kt_track *track) {
    return &self->slots[(size_t)track->node * NODE_PATHS + track->path];
}

static void fill_slots(const aligner *self, const kt_clip *clip) {
    for (size_t t = 0; t < clip->track_count; t++) {
        if (clip->tracks[t].node != KT_NO_NODE) {
            *slot_of(self, &clip->tracks[t]) = t + 1;
        }
    }
}

static void place(aligner *self, const kt_track *track) {
    size_t *slot = slot_of(self, track);
    *slot = *slot ? *slot : add_pair(self, track);
    self->twin->tracks[*slot - 1] = *track;
}

/* The second file's rest pose goes first, and its tracks over that. */
static void align_node_tracks(aligner *self, const kt_clip *other, const float *start) {
    kt_clip *clip = self->clip;
    for (size_t t = 0; t < clip->track_count; t++) {
        const kt_track *track = &clip->tracks[t];
        const bool repeated = track->node != KT_NO_NODE && !self->map.compared[track->node];
        self->twin->tracks[t] = repeated ? *track : without_keys(track);
    }
    fill_slots(self, clip);
    for (size_t r = 0; r < self->map.rest_count; r++) {
        kt_track rest = self->map.rests[r];
        rest.times = start;
        place(self, &rest);
    }
    for (size_t t = 0; t < other->track_count; t++) {
        kt_track track = other->tracks[t];
        const uint32_t *nodes =
            track.path == KT_PATH_WEIGHTS ? self->map.morphed : self->map.placed;
        if (track.count && track.node != KT_NO_NODE && nodes[track.node] != KT_NO_MATCH) {
            track.node = nodes[track.node];
            place(self, &track);
        }
    }
    for (size_t t = 0; t < clip->track_count; t++) {
        if (clip->tracks[t].node != KT_NO_NODE) {
            *slot_of(self, &clip->tracks[t]) = 0;
        }
    }
}

static kt_match_item describe_curve(kt_arena *arena, const void *tracks, uint32_t index) {
    const kt_track *track = (const kt_track *)tracks + index;
    (void)arena;
    return (kt_match_item){track->node == KT_NO_NODE ? track->name : NULL, track->width, index};
}

/* Pairs the tracks that pose no node by what they animate. */
static bool pair_curves(kt_job *job, const kt_clip *a, const kt_clip *b, kt_pairing *pairing) {
    return kt_pair_lists(job, describe_curve, (const void *const[]){a->tracks, b->tracks},
                         (const size_t[]){a->track_count, b->track_count}, pairing);
}

static bool align_curves(aligner *self, const kt_clip *own, const kt_clip *other) {
    const kt_clip *const clips[] = {own, other};
    kt_pairing pairing;
    if (!pair_curves(self->job, own, other, &pairing)) {
        return false;
    }
    for (int s = 0; s < 2; s++) {
        for (size_t t = 0; t < clips[s]->track_count; t++) {
            const kt_track *track = &clips[s]->tracks[t];
            const uint32_t partner = pairing.partners[s][t];
            if (track->node != KT_NO_NODE) {
                continue;
            }
            if (s == 1) {
                self->twin->tracks[partner == KT_NO_MATCH ? add_pair(self, track) - 1 : partner] =
                    *track;
            }
            self->unmatched->matters |= partner == KT_NO_MATCH;
            if (partner == KT_NO_MATCH &&
                !kt_job_list(&self->unmatched->lines,
                             "channel \"%s\" of clip \"%s\" is only in the %s file", track->name,
                             own->name, kt_side_name(s))) {
                return false;
            }
        }
    }
    return true;
}

static bool align_clip(aligner *self, kt_clip *clip, const kt_clip *other, kt_clip *twin) {
    const kt_clip own = *clip;
    const size_t room = own.track_count + other->track_count + self->map.rest_count;
    kt_track *tracks = kt_alloc(self->job->arena, room, 2 * sizeof *tracks);
    float *range = kt_alloc(self->job->arena, 2, sizeof *range);
    if (!tracks || !range) {
        return kt_fail_memory(self->job->error);
    }
    for (size_t t = 0; t < own.track_count; t++) {
        tracks[t] = own.tracks[t];
    }
    clip->tracks = tracks;
    *twin = (kt_clip){other->name, tracks + room, own.track_count};
    self->clip = clip;
    self->twin = twin;
    kt_clip_range(&own, &range[0], &range[1]);
    align_node_tracks(self, other, &range[0]);
    return align_curves(self, &own, other);
}

static kt_match_item describe_clip(kt_arena *arena, const void *clips, uint32_t index) {
    (void)arena;
    return (kt_match_item){kt_given_name(((const kt_clip *)clips)[index].name, index), 0, index};
}

/* A clip without a name gets one when it is added to a model, and is then known by its place. */
static bool pair_clips(kt_job *job, const kt_scene *a, const kt_scene *b, kt_pairing *pairing) {
    if (!kt_pair_lists(job, describe_clip, (const void *const[]){a->clips, b->clips},
                       (const size_t[]){a->clip_count, b->clip_count}, pairing)) {
        return false;
    }
    for (uint32_t c = 0; c < a->clip_count && c < b->clip_count; c++) {
        if (pairing->partners[0][c] == KT_NO_MATCH && pairing->partners[1][c] == KT_NO_MATCH &&
            !*kt_given_name(a->clips[c].name, c)) {
            pairing->partners[0][c] = pairing->partners[1][c] = c;
        }
    }
    return true;
}

/* Lists the chosen clips of one side that have no partner, and unpairs the others. */
static bool choose_clips(kt_rules *rules, const kt_scene *scene, int side, uint32_t *partners,
                         kt_unmatched *unmatched) {
    for (size_t c = 0; c < scene->clip_count; c++) {
        const char *name = scene->clips[c].name;
        if (!kt_rules_choose_clip(rules, name)) {
            partners[c] = KT_NO_MATCH;
        } else if (partners[c] == KT_NO_MATCH) {
            unmatched->matters = true;
            if (!kt_job_list(&unmatched->lines, "clip \"%s\" is only in the %s file", name,
                             kt_side_name(side))) {
                return false;
            }
        }
    }
    return true;
}

bool kt_choose_pairs(kt_job *job, kt_rules *rules, const kt_scene *first, const kt_scene *second,
                     uint32_t **partners, kt_unmatched *unmatched) {
    kt_pairing pairing;
    if (!pair_clips(job, first, second, &pairing)) {
        return false;
    }
    *partners = pairing.partners[0];
    return choose_clips(rules, first, 0, pairing.partners[0], unmatched) &&
           choose_clips(rules, second, 1, pairing.partners[1], unmatched);
}

bool kt_align(kt_job *job, kt_rules *rules, kt_scene *first, const kt_scene *second,
              kt_alignment *alignment, kt_unmatched *unmatched) {
    aligner self = {
        .job = job,
        .unmatched = unmatched,
        .slots = kt_alloc_zeroed(job->arena, first->rig.node_count, NODE_PATHS * sizeof(size_t))};
    alignment->twins = kt_alloc_zeroed(job->arena, first->clip_count, sizeof(kt_clip));
    if (!self.slots || !alignment->twins) {
        return kt_fail_memory(job->error);
    }
    if (!kt_rules_allow_drops(job, rules, first->clips, first->clip_count) ||
        !kt_choose_pairs(job, rules, first, second, &alignment->partners, unmatched) ||
        !kt_map_nodes(job, first, second, &self.map, unmatched)) {
        return false;
    }
    if ((uint64_t)self.map.rest_count * first->clip_count > MOST_REST_TRACKS) {
        return kt_fail(job->error, KEYTRIM_ERROR_LIMIT,
                       "the rest poses differ in %zu values, too many to compare for %zu clips",
                       self.map.rest_count, first->clip_count);
    }
    for (size_t c = 0; c < first->clip_count; c++) {
        const uint32_t partner = alignment->partners[c];
        if (partner != KT_NO_MATCH &&
            !align_clip(&self, &first->clips[c], &second->clips[partner], &alignment->twins[c])) {
            return false;
        }
    }
    return true;
}

/* ---- A copy that another tool made */

/* Fails if a track that the copy lacks does anything. */
static bool check_omitted(kt_job *job, const kt_rig *rig, const kt_clip *clip,
                          const kt_track *track) {
    bool rests = !track->count || track->derived;
    if (!rests && track->node != KT_NO_NODE && !kt_track_varies(track)) {
        const float *rest = kt_node_value(&rig->nodes[track->node], track->path);
        rests = memcmp(rest, kt_key_value(track, 0), track->width * sizeof *rest) == 0;
    }
    return rests ||
           kt_fail(
               job->error, KEYTRIM_ERROR_NO_MATCH,
               "clip \"%s\" of the original animates \"%s\", and the file made from it does not",
               clip->name, track->node == KT_NO_NODE ? track->name : rig->nodes[track->node].name);
}

/* `source` is the original's track, or NULL. One that cannot be trimmed may not be writable either.
 */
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

static bool restore_clip(aligner *self, const kt_rig *rig, const kt_clip *original, kt_clip *copy) {
    kt_pairing pairing;
    if (!pair_curves(self->job, original, copy, &pairing)) {
        return false;
    }
    fill_slots(self, original);
    for (uint32_t t = 0; t < copy->track_count; t++) {
        kt_track *track = &copy->tracks[t];
        uint32_t source = pairing.partners[1][t];
        if (track->node != KT_NO_NODE) {
            track->node = (track->path == KT_PATH_WEIGHTS ? self->map.morphed
                                                          : self->map.placed)[track->node];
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
        if (plays && pairing.partners[0][t] == KT_NO_MATCH &&
            !check_omitted(self->job, rig, original, track)) {
            return false;
        }
        if (plays && track->node != KT_NO_NODE) {
            *slot_of(self, track) = 0;
        }
    }
    return true;
}

bool kt_restore_original(kt_job *job, const kt_scene *original, kt_scene *copy,
                         uint32_t **originals) {
    kt_unmatched unmatched = {.lines = kt_job_within(job, job->arena, 0, 0)};
    aligner self = {.job = job,
                    .slots = kt_alloc_zeroed(job->arena, original->rig.node_count,
                                             NODE_PATHS * sizeof(size_t))};
    kt_pairing pairing;
    if (!self.slots) {
        return kt_fail_memory(job->error);
    }
    if (!pair_clips(job, original, copy, &pairing) ||
        !kt_map_nodes(&unmatched.lines, original, copy, &self.map, &unmatched)) {
        return false;
    }
    kt_clip none = {0};
    bool done = true;
    for (size_t c = 0; done && c < original->clip_count; c++) {
        const uint32_t partner = pairing.partners[0][c];
        done = restore_clip(&self, &original->rig, &original->clips[c],
                            partner == KT_NO_MATCH ? &none : &copy->clips[partner]);
    }
    for (size_t c = 0; done && c < copy->clip_count; c++) {
        done = pairing.partners[1][c] != KT_NO_MATCH ||
               restore_clip(&self, &original->rig, &none, &copy->clips[c]);
    }
    copy->rig = original->rig;
    *originals = pairing.partners[1];
    return done;
}
