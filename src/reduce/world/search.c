/* The rounds of the search, over all the clips at once. Each clip is fitted as it plays alone, and
 * verified in every way that it may be played. */
#include "reduce/world/search.h"

#include <string.h>

#include "measure/playbacks.h"
#include "reduce/world/clip_search.h"

/* A part that still has violations after this many rounds stays lossless. */
enum { MOST_ROUNDS = 12 };

/* The parts whose tracks play in a pair. */
typedef struct part_list {
    kt_part_search **parts;
    size_t count;
} part_list;

/* A violation as one part is to see it. */
typedef struct cause {
    kt_part_search *part;
    kt_violation violation;
} cause;

typedef struct search {
    kt_job *job; /* its arena is scratch */
    kt_search_context shared;
    kt_verify_options verify_options;
    kt_playbacks playbacks;
    part_list *players; /* by pair */
    kt_clip_search *clips;
    size_t clip_count;
    kt_part_search *parts; /* clip by clip */
    size_t part_count;
    kt_chunk *chunks;
    kt_findings *findings; /* by chunk */
    size_t chunk_count;
    void **tasks; /* the windows or chunks of the step at hand */
    /* For the violation at hand: */
    cause *causes;
    size_t cause_count;
    size_t cause_capacity;
    bool *moves_it; /* by moving node */
} search;

static bool start_clip(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return kt_clip_search_start(job, &self->clips[index]);
}

static bool solve_window(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return kt_window_solve(job, self->tasks[index]);
}

static bool assemble_clip(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return kt_clip_search_assemble(job, &self->clips[index]);
}

static bool verify_chunk(kt_job *job, void *context, size_t index) {
    const search *self = context;
    const kt_chunk *chunk = self->tasks[index];
    return kt_verify_chunk(job, &self->playbacks.pairs[chunk->pair], chunk, &self->verify_options,
                           &self->findings[chunk - self->chunks]);
}

/* Runs a step that stands for the progress between two shares of the search. */
static bool run(search *self, size_t count, kt_task_fn task, double from, double to) {
    kt_job step = kt_job_within(self->job, self->job->arena, from, to);
    return kt_job_run(&step, count, task, self);
}

/* Lists the stale windows that are pilots of long clips, or those that are not. */
static size_t list_windows(const search *self, bool pilots) {
    size_t count = 0;
    for (const kt_part_search *part = self->parts; part != self->parts + self->part_count; part++) {
        for (size_t w = 0; w < part->plan.window_count; w++) {
            const kt_window *window = &part->windows[w];
            if (part->stale[w] && pilots == (window->pilot && part->plan.window_count > 1)) {
                self->tasks[count++] = &part->windows[w];
            }
        }
    }
    return count;
}

static size_t list_chunks(const search *self) {
    size_t count = 0;
    for (size_t c = 0; c < self->chunk_count; c++) {
        kt_chunk *chunk = &self->chunks[c];
        const float *times = chunk->samples.times + chunk->first;
        const part_list *players = &self->players[chunk->pair];
        bool stale = false;
        for (size_t p = 0; p < players->count && !stale; p++) {
            stale = kt_part_search_is_stale(players->parts[p], times[0], times[chunk->count - 1]);
        }
        self->tasks[count] = chunk;
        count += stale;
    }
    return count;
}

/* ---- From a violation to the parts that caused it */

/* Adds each part of a pair that moves the violation's node. */
static bool add_causes(search *self, size_t pair, kt_violation violation) {
    const uint32_t node = self->playbacks.pairs[pair].nodes[violation.moving_node].node;
    for (size_t p = 0; p < self->players[pair].count; p++) {
        kt_part_search *part = self->players[pair].parts[p];
        violation.moving_node = kt_clip_pair_find(part->plan.pair, node);
        if (violation.moving_node == KT_NONE) {
            continue;
        }
        self->causes = kt_grow(self->job->arena, self->causes, &self->cause_capacity,
                               self->cause_count + 1, sizeof *self->causes);
        if (!self->causes) {
            return false;
        }
        self->causes[self->cause_count++] = (cause){part, violation};
    }
    return true;
}

/* Adds the sources of the constraints at and above the violation's node, and theirs in turn. */
static bool add_sources(search *self, size_t index, kt_violation violation) {
    const kt_clip_pair *pair = &self->playbacks.pairs[index];
    memset(self->moves_it, 0, pair->node_count * sizeof *self->moves_it);
    self->moves_it[violation.moving_node] = true;
    violation.kind = violation.kind == KT_VIOLATION_NLERP ? violation.kind : KT_VIOLATION_POINT;
    for (int level = KT_CONSTRAINT_LEVELS; level >= 0; level--) {
        for (uint32_t n = pair->node_count; n-- > 0;) {
            const kt_prepared_node *own = &pair->prepared->nodes[pair->nodes[n].node];
            if (!self->moves_it[n] || own->level != level) {
                continue;
            }
            if (pair->nodes[n].parent != KT_NONE) {
                self->moves_it[pair->nodes[n].parent] = true;
            }
            violation.moving_node =
                own->constrained ? kt_clip_pair_find(pair, kt_rig_node(pair, n)->constraint.source)
                                 : KT_NONE;
            if (violation.moving_node != KT_NONE) {
                self->moves_it[violation.moving_node] = true;
                if (!add_causes(self, index, violation)) {
                    return false;
                }
            }
        }
    }
    return true;
}

/* Tightens the parts that caused a violation. Where that cannot help, they give up step by step. */
static bool apply_violation(search *self, size_t pair, kt_violation violation, int round) {
    self->cause_count = 0;
    if (!add_causes(self, pair, violation) ||
        (self->playbacks.pairs[pair].playback == KT_PLAYBACK_CONSTRAINED &&
         !add_sources(self, pair, violation))) {
        return false;
    }
    bool hopeful = false;
    for (size_t i = 0; i < self->cause_count; i++) {
        hopeful |= self->causes[i].part->plan.window_count || self->causes[i].part->changed;
    }
    for (size_t i = 0; i < self->cause_count; i++) {
        kt_part_search *part = self->causes[i].part;
        if (part->plan.window_count && round + 1 < MOST_ROUNDS) {
            if (!kt_part_search_tighten(self->job->arena, part, self->causes[i].violation, round)) {
                return false;
            }
        } else if (part->plan.window_count ||
                   (!hopeful && !part->changed && part->given_up != KT_LOSSLESS_UNTOUCHED)) {
            kt_part_search_give_up(part,
                                   part->given_up ? KT_LOSSLESS_UNTOUCHED : KT_LOSSLESS_NOT_HELD);
        }
    }
    return true;
}

/* Hands on the violations of the chunks just verified. Sets `*again` if any part has changed. */
static bool apply_violations(search *self, size_t verified, int round, bool *again) {
    for (kt_part_search *part = self->parts; part != self->parts + self->part_count; part++) {
        part->changed = false;
        for (size_t w = 0; w < part->plan.window_count; w++) {
            part->stale[w] = false;
        }
    }
    for (size_t i = 0; i < verified; i++) {
        const kt_chunk *chunk = self->tasks[i];
        const kt_findings *found = &self->findings[chunk - self->chunks];
        for (size_t v = 0; v < found->violation_count; v++) {
            if (!apply_violation(self, chunk->pair, found->violations[v], round)) {
                return kt_fail_memory(self->job->error);
            }
        }
    }
    *again = false;
    for (size_t p = 0; p < self->part_count; p++) {
        *again |= self->parts[p].changed;
    }
    return true;
}

/* ---- The whole search */

static bool run_rounds(search *self) {
    bool again = true;
    for (int round = 0; again; round++) {
        /* Each round is taken to be a quarter of the one before. */
        const double span = ldexp(0.7, -2 * round);
        const double from = 1 - span * 4 / 3;
        if (!run(self, list_windows(self, true), solve_window, from, from + 0.05 * span) ||
            !run(self, list_windows(self, false), solve_window, from + 0.05 * span,
                 from + 0.7 * span) ||
            !run(self, self->clip_count, assemble_clip, from + 0.7 * span, from + 0.7 * span)) {
            return false;
        }
        const size_t verified = list_chunks(self);
        if (!run(self, verified, verify_chunk, from + 0.7 * span, from + span) ||
            !apply_violations(self, verified, round, &again)) {
            return false;
        }
    }
    return true;
}

static bool morphs_anything(const kt_clip *clips, size_t clip_count) {
    bool morphs = false;
    for (size_t c = 0; c < clip_count; c++) {
        for (size_t t = 0; t < clips[c].track_count; t++) {
            morphs |= clips[c].tracks[t].path == KT_PATH_WEIGHTS;
        }
    }
    return morphs;
}

/* A clip that cannot be measured in some way in which it may be played is not searched. */
static void list_parts(search *self) {
    const kt_playbacks *playbacks = &self->playbacks;
    for (size_t i = 0; i < playbacks->count; i++) {
        const kt_clip_pair *pair = &playbacks->pairs[i];
        kt_clip_search *clip = pair->clip == KT_NONE ? NULL : &self->clips[pair->clip];
        if (clip && pair->playback == KT_PLAYBACK_PLAIN) {
            kt_part_search *part = &self->parts[self->part_count++];
            *part =
                (kt_part_search){.plan = {.shared = &self->shared, .pair = pair},
                                 .given_up = pair->too_large ? KT_LOSSLESS_TOO_LARGE : KT_SEARCHED};
            clip->parts = clip->part_count++ ? clip->parts : part;
        } else if (pair->too_large) {
            for (size_t p = clip ? self->part_count - clip->part_count : 0; p < self->part_count;
                 p++) {
                self->parts[p].given_up = KT_LOSSLESS_TOO_LARGE;
            }
        }
    }
}

static bool prepare(search *self, const kt_rig *rig, const kt_clip *clips, const kt_clip *results) {
    kt_job step = kt_job_within(self->job, self->job->arena, 0, 0);
    kt_job pairing = kt_job_within(self->job, self->job->arena, 0, 0.04);
    kt_search_context *shared = &self->shared;
    if (!kt_rig_prepare(&step, rig, &shared->prepared) ||
        (morphs_anything(clips, self->clip_count) &&
         !kt_morph_terms_build(&step, rig, &shared->morph_terms)) ||
        !kt_playbacks_build(&pairing, &shared->prepared, clips, results, self->clip_count,
                            &self->verify_options.measure, &self->playbacks)) {
        return false;
    }
    self->parts = kt_alloc(step.arena, self->playbacks.count, sizeof *self->parts);
    if (!self->parts || !kt_hulls_build(step.arena, &shared->prepared, &shared->hulls)) {
        return kt_fail_memory(step.error);
    }
    kt_motions_make(&shared->motions);
    list_parts(self);
    return true;
}

/* `seen` tells by part the last pair, from 1, that listed it. */
static bool list_players(search *self, size_t index, size_t *seen) {
    const kt_clip_pair *pair = &self->playbacks.pairs[index];
    part_list *list = &self->players[index];
    size_t capacity = 0;
    for (size_t i = 0; i < (size_t)pair->node_count * KT_NODE_PATHS; i++) {
        const kt_moving_node *node = &pair->nodes[i / KT_NODE_PATHS];
        const kt_track *track = node->tracks[KT_BEFORE][i % KT_NODE_PATHS];
        /* A pair in which no track can change needs no verifying. */
        if (!kt_plays(track) || track->frozen) {
            continue;
        }
        const kt_clip_search *clip = &self->clips[node->clips[i % KT_NODE_PATHS]];
        const uint32_t owner = clip->owners[track - clip->clip->tracks];
        if (owner == KT_NONE || seen[clip->parts + owner - self->parts] == index + 1) {
            continue;
        }
        seen[clip->parts + owner - self->parts] = index + 1;
        list->parts = kt_grow(self->job->arena, (void *)list->parts, &capacity, list->count + 1,
                              sizeof(kt_part_search *));
        if (!list->parts) {
            return false;
        }
        list->parts[list->count++] = clip->parts + owner;
    }
    return true;
}

static bool list_work(search *self) {
    kt_arena *arena = self->job->arena;
    size_t *seen = kt_alloc_zeroed(arena, self->part_count, sizeof *seen);
    self->players = kt_alloc_zeroed(arena, self->playbacks.count, sizeof *self->players);
    self->moves_it = kt_alloc(arena, self->shared.prepared.rig->node_count, sizeof(bool));
    bool listed = seen && self->players && self->moves_it &&
                  kt_chunks_make(arena, self->playbacks.pairs, self->playbacks.count,
                                 KT_MEASURE_PARTS, &self->chunks, &self->chunk_count);
    for (size_t p = 0; listed && p < self->playbacks.count; p++) {
        listed = list_players(self, p, seen);
    }
    size_t count = self->chunk_count;
    for (size_t p = 0; p < self->part_count; p++) {
        count += self->parts[p].plan.window_count;
    }
    self->findings = kt_alloc_zeroed(arena, self->chunk_count, sizeof *self->findings);
    self->tasks = kt_alloc(arena, count, sizeof(void *));
    return (listed && self->findings && self->tasks) || kt_fail_memory(self->job->error);
}

static bool report(kt_job *job, const search *self, kt_measurement *measurements) {
    for (size_t i = 0; i < self->chunk_count; i++) {
        kt_findings_add(&self->findings[i], &self->playbacks.pairs[self->chunks[i].pair],
                        measurements);
    }
    for (size_t c = 0; c < self->clip_count; c++) {
        const size_t told = job->warning_count;
        if (!kt_clip_search_explain(job, &self->clips[c])) {
            return false;
        }
        measurements[c].lossless_note = job->warning_count > told ? job->warnings[told].text : NULL;
    }
    return true;
}

bool kt_search(kt_job *job, const kt_rig *rig, const kt_clip *clips, size_t clip_count,
               const kt_reduce_settings *settings, kt_clip *results, kt_measurement *measurements) {
    kt_arena scratch = kt_job_scratch(job);
    kt_job inner = kt_job_within(job, &scratch, 0, 1);
    search self = {.job = &inner,
                   .shared = {.settings = settings, .threads = job->threads},
                   .verify_options = {.measure = {.tolerance = settings->tolerance},
                                      .limited = true,
                                      .planted = settings->planted},
                   .clips = kt_alloc(&scratch, clip_count, sizeof(kt_clip_search)),
                   .clip_count = clip_count};
    if (!self.clips) {
        return kt_fail_memory(job->error);
    }
    for (size_t c = 0; c < clip_count; c++) {
        self.clips[c] = (kt_clip_search){
            .clip = &clips[c], .result = &results[c], .arena = kt_job_scratch(job)};
    }
    const bool done = prepare(&self, rig, clips, results) &&
                      run(&self, clip_count, start_clip, 0.04, 0.06) && list_work(&self) &&
                      run_rounds(&self) && report(job, &self, measurements);
    for (size_t c = 0; c < clip_count; c++) {
        kt_arena_adopt(job->arena, &self.clips[c].arena);
    }
    kt_arena_clear(&scratch);
    return done;
}
