/* The rounds of the search. Each clip is fitted as it plays alone, and verified in every way that
 * it may be played. */
#include "reduce/world/rounds.h"

#include <string.h>

/* A part that still has violations after this many rounds stays lossless. */
enum { MOST_ROUNDS = 12 };

/* Where the errors of several parts add up, none need be near its own limit, and a little
 * tightening would change nothing. */
#define SHARED_MARGIN 1.2F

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
    kt_job *job;
    const kt_file_search *file;
    const kt_clip_group *group;
    part_list parts;
    part_list *players;  /* by chunk of the group */
    bool *stale;         /* likewise: it is yet to be verified */
    kt_window **windows; /* those to solve in the step at hand */
    size_t *verified;    /* likewise the chunks, as the group numbers them */
    /* For the violation at hand: */
    cause *causes;
    size_t cause_count;
    size_t cause_capacity;
    bool *moves_it; /* by moving node */
} search;

static const kt_clip_pair *pair_of(const search *self, size_t chunk) {
    return &self->file->playbacks.pairs[self->group->chunks[chunk]->pair];
}

static kt_findings *findings_of(const search *self, size_t chunk) {
    return &self->file->findings[self->group->chunks[chunk] - self->file->chunks];
}

static bool start_clip(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return kt_clip_search_start(job, self->group->clips[index]);
}

static bool solve_window(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return kt_window_solve(job, self->windows[index]);
}

static bool assemble_clip(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return kt_clip_search_assemble(job, self->group->clips[index]);
}

static bool verify_chunk(kt_job *job, void *context, size_t index) {
    const search *self = context;
    const size_t chunk = self->verified[index];
    return kt_verify_chunk(job, pair_of(self, chunk), self->group->chunks[chunk],
                           &self->file->verify_options, findings_of(self, chunk));
}

/* Runs a step that stands for the progress between two shares of the search. */
static bool run(search *self, size_t count, kt_task_fn task, double from, double to) {
    kt_job step = kt_job_within(self->job, self->job->arena, from, to);
    return kt_job_run(&step, count, task, self);
}

/* Lists the stale windows that are pilots of long clips, or those that are not. */
static size_t list_windows(const search *self, bool pilots) {
    size_t count = 0;
    for (size_t p = 0; p < self->parts.count; p++) {
        const kt_part_search *part = self->parts.parts[p];
        for (size_t w = 0; w < part->plan.window_count; w++) {
            const kt_window *window = &part->windows[w];
            if (part->stale[w] && pilots == (window->pilot && part->plan.window_count > 1)) {
                self->windows[count++] = &part->windows[w];
            }
        }
    }
    return count;
}

static void mark_stale_chunks(const search *self) {
    for (size_t c = 0; c < self->group->chunk_count; c++) {
        const kt_chunk *chunk = self->group->chunks[c];
        const float *times = chunk->samples.times + chunk->first;
        const part_list *players = &self->players[c];
        for (size_t p = 0; p < players->count && !self->stale[c]; p++) {
            self->stale[c] =
                kt_part_search_is_stale(players->parts[p], times[0], times[chunk->count - 1]);
        }
    }
}

/* Takes the stale chunks in which clips play together, or the others. */
static size_t list_chunks(const search *self, bool together) {
    size_t count = 0;
    for (size_t c = 0; c < self->group->chunk_count; c++) {
        if (self->stale[c] && together == (pair_of(self, c)->clip == KT_NONE)) {
            self->stale[c] = false;
            self->verified[count++] = c;
        }
    }
    return count;
}

/* ---- From a violation to the parts that caused it */

/* Adds each part that plays in a chunk and moves the violation's node. */
static bool add_causes(search *self, size_t chunk, kt_violation violation) {
    const uint32_t node = pair_of(self, chunk)->nodes[violation.moving_node].node;
    for (size_t p = 0; p < self->players[chunk].count; p++) {
        kt_part_search *part = self->players[chunk].parts[p];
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
static bool add_sources(search *self, size_t chunk, kt_violation violation) {
    const kt_clip_pair *pair = pair_of(self, chunk);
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
                if (!add_causes(self, chunk, violation)) {
                    return false;
                }
            }
        }
    }
    return true;
}

/* Tightens the parts that caused a violation. Where that cannot help, they give up step by step. */
static bool apply_violation(search *self, size_t chunk, kt_violation violation, int round) {
    self->cause_count = 0;
    if (!add_causes(self, chunk, violation) ||
        (pair_of(self, chunk)->playback == KT_PLAYBACK_CONSTRAINED &&
         !add_sources(self, chunk, violation))) {
        return false;
    }
    bool hopeful = false;
    for (size_t i = 0; i < self->cause_count; i++) {
        hopeful |= self->causes[i].part->plan.window_count || self->causes[i].part->changed;
    }
    for (size_t i = 0; i < self->cause_count; i++) {
        kt_part_search *part = self->causes[i].part;
        self->causes[i].violation.excess *= self->cause_count > 1 ? SHARED_MARGIN : 1;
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
    for (size_t p = 0; p < self->parts.count; p++) {
        kt_part_search *part = self->parts.parts[p];
        part->changed = false;
        for (size_t w = 0; w < part->plan.window_count; w++) {
            part->stale[w] = false;
        }
    }
    for (size_t i = 0; i < verified; i++) {
        const kt_findings *found = findings_of(self, self->verified[i]);
        for (size_t v = 0; v < found->violation_count; v++) {
            if (!apply_violation(self, self->verified[i], found->violations[v], round)) {
                return kt_fail_memory(self->job->error);
            }
        }
    }
    *again = false;
    for (size_t p = 0; p < self->parts.count; p++) {
        *again |= self->parts.parts[p]->changed;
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
            !run(self, self->group->clip_count, assemble_clip, from + 0.7 * span,
                 from + 0.7 * span)) {
            return false;
        }
        mark_stale_chunks(self);
        again = false;
        /* Clips stray more together than alone, so there is no need to try them alone until then.
         */
        for (int alone = 0; alone < 2 && !again; alone++) {
            const size_t verified = list_chunks(self, !alone);
            if (!run(self, verified, verify_chunk, from + 0.7 * span,
                     from + (alone ? 1 : 0.7) * span) ||
                !apply_violations(self, verified, round, &again)) {
                return false;
            }
        }
    }
    return true;
}

static bool add_part(const search *self, part_list *list, size_t *capacity, kt_part_search *part) {
    list->parts = kt_grow(self->job->arena, (void *)list->parts, capacity, list->count + 1,
                          sizeof(kt_part_search *));
    if (list->parts) {
        list->parts[list->count++] = part;
    }
    return list->parts != NULL;
}

static bool list_players(const search *self, const kt_clip_pair *pair, part_list *list) {
    size_t capacity = 0;
    *list = (part_list){0};
    for (size_t i = 0; i < (size_t)pair->node_count * KT_NODE_PATHS; i++) {
        const kt_moving_node *node = &pair->nodes[i / KT_NODE_PATHS];
        const kt_track *track = node->tracks[KT_BEFORE][i % KT_NODE_PATHS];
        /* A pair in which no track can change needs no verifying. */
        if (!kt_plays(track) || track->frozen) {
            continue;
        }
        const kt_clip_search *clip = &self->file->clips[node->clips[i % KT_NODE_PATHS]];
        const uint32_t owner = clip->owners[track - clip->clip->tracks];
        if (owner == KT_NONE || clip->parts[owner].listed == pair) {
            continue;
        }
        clip->parts[owner].listed = pair;
        if (!add_part(self, list, &capacity, &clip->parts[owner])) {
            return false;
        }
    }
    return true;
}

static bool list_work(search *self) {
    kt_arena *arena = self->job->arena;
    const kt_clip_group *group = self->group;
    size_t capacity = 0;
    size_t window_count = 0;
    uint32_t most_nodes = 0;
    self->players = kt_alloc(arena, group->chunk_count, sizeof *self->players);
    bool listed = self->players != NULL;
    for (size_t c = 0; c < group->clip_count; c++) {
        for (size_t p = 0; listed && p < group->clips[c]->part_count; p++) {
            group->clips[c]->parts[p].listed = NULL;
            window_count += group->clips[c]->parts[p].plan.window_count;
            listed = add_part(self, &self->parts, &capacity, &group->clips[c]->parts[p]);
        }
    }
    for (size_t c = 0; listed && c < group->chunk_count; c++) {
        const kt_clip_pair *pair = pair_of(self, c);
        most_nodes = pair->node_count > most_nodes ? pair->node_count : most_nodes;
        if (c > 0 && pair == pair_of(self, c - 1)) {
            self->players[c] = self->players[c - 1];
        } else {
            listed = list_players(self, pair, &self->players[c]);
        }
    }
    self->moves_it = kt_alloc(arena, most_nodes, sizeof *self->moves_it);
    self->windows = kt_alloc(arena, window_count, sizeof(kt_window *));
    self->verified = kt_alloc(arena, group->chunk_count, sizeof *self->verified);
    self->stale = kt_alloc_zeroed(arena, group->chunk_count, sizeof *self->stale);
    return (listed && self->stale && self->moves_it && self->windows && self->verified) ||
           kt_fail_memory(self->job->error);
}

bool kt_rounds_run(kt_job *job, const kt_file_search *file, const kt_clip_group *group) {
    search self = {.job = job, .file = file, .group = group};
    return run(&self, group->clip_count, start_clip, 0, 0.02) && list_work(&self) &&
           run_rounds(&self);
}

bool kt_rounds_drop_excess(kt_job *job, const kt_file_search *file, const kt_clip_group *group) {
    bool any = false;
    for (size_t c = 0; c < group->clip_count; c++) {
        kt_clip_search *clip = group->clips[c];
        clip->strict = true;
        clip->parts[0].changed = clip->excess > 0;
        any |= clip->excess > 0;
    }
    search self = {.job = job, .file = file, .group = group};
    return !any || (list_work(&self) && run_rounds(&self));
}
