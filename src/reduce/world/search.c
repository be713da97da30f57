/* Preparing a file's search, and handing its clips to the rounds, group by group. */
#include "reduce/world/search.h"

#include <stdlib.h>

#include "reduce/world/rounds.h"

typedef struct weighed_group {
    kt_clip_group group;
    double work; /* in nodes times samples */
} weighed_group;

typedef struct search {
    kt_job *job; /* its arena is scratch */
    kt_file_search file;
    kt_part_search *parts; /* clip by clip */
    size_t part_count;
    weighed_group *groups;
    size_t group_count;
} search;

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
    const kt_playbacks *playbacks = &self->file.playbacks;
    for (size_t i = 0; i < playbacks->count; i++) {
        const kt_clip_pair *pair = &playbacks->pairs[i];
        kt_clip_search *clip = pair->clip == KT_NONE ? NULL : &self->file.clips[pair->clip];
        if (clip && pair->playback == KT_PLAYBACK_PLAIN) {
            kt_part_search *part = &self->parts[self->part_count++];
            *part =
                (kt_part_search){.plan = {.shared = &self->file.shared, .pair = pair},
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

typedef struct preparation {
    kt_file_search *file;
    const kt_clip *clips;
    const kt_clip *results;
} preparation;

/* The playbacks, or the points that the fit will look at. Neither needs the other. */
static bool prepare_half(kt_job *job, void *context, size_t index) {
    const preparation *self = context;
    kt_file_search *file = self->file;
    kt_search_context *shared = &file->shared;
    if (index == 0) {
        return kt_playbacks_build(job, &shared->prepared, self->clips, self->results,
                                  file->clip_count, &file->verify_options.measure,
                                  &file->playbacks);
    }
    KT_DISPATCH(kt_motions_make)(&shared->motions);
    return (!morphs_anything(self->clips, file->clip_count) ||
            kt_morph_terms_build(job, shared->prepared.rig, &shared->morph_terms)) &&
           (KT_DISPATCH(kt_hulls_build)(job->arena, &shared->prepared, &shared->hulls) ||
            kt_fail_memory(job->error));
}

static bool prepare(search *self, const kt_rig *rig, const kt_clip *clips, const kt_clip *results) {
    kt_job step = kt_job_within(self->job, self->job->arena, 0, 0);
    kt_job pairing = kt_job_within(self->job, self->job->arena, 0, 0.04);
    if (!kt_rig_prepare(&step, rig, &self->file.shared.prepared) ||
        !kt_job_run(&pairing, 2, prepare_half, &(preparation){&self->file, clips, results})) {
        return false;
    }
    self->parts = kt_alloc(step.arena, self->file.playbacks.count, sizeof *self->parts);
    if (!self->parts) {
        return kt_fail_memory(step.error);
    }
    list_parts(self);
    return true;
}

/* Sets, by clip, its group. Group 0 is of those that play together, and may be empty. */
static void number_groups(search *self, size_t *groups) {
    const kt_playbacks *playbacks = &self->file.playbacks;
    for (size_t c = 0; c < self->file.clip_count; c++) {
        groups[c] = c + 1;
    }
    for (size_t p = 0; p < playbacks->count; p++) {
        const kt_clip_pair *pair = &playbacks->pairs[p];
        for (size_t i = 0; pair->clip == KT_NONE && i < (size_t)pair->node_count * KT_NODE_PATHS;
             i++) {
            const kt_moving_node *node = &pair->nodes[i / KT_NODE_PATHS];
            if (kt_plays(node->tracks[KT_BEFORE][i % KT_NODE_PATHS])) {
                groups[node->clips[i % KT_NODE_PATHS]] = 0;
            }
        }
    }
}

/* Counts the members of each group, and lists them too if it has room for them. */
static void visit_members(const search *self, const size_t *groups) {
    const kt_file_search *file = &self->file;
    for (size_t c = 0; c < file->clip_count; c++) {
        kt_clip_group *group = &self->groups[groups[c]].group;
        if (group->clips) {
            group->clips[group->clip_count] = &file->clips[c];
        }
        group->clip_count++;
    }
    for (size_t c = 0; c < file->chunk_count; c++) {
        const kt_chunk *chunk = &file->chunks[c];
        const kt_clip_pair *pair = &file->playbacks.pairs[chunk->pair];
        weighed_group *own = &self->groups[pair->clip == KT_NONE ? 0 : groups[pair->clip]];
        if (own->group.chunks) {
            own->group.chunks[own->group.chunk_count] = chunk;
            own->work += (double)pair->node_count * (double)chunk->count;
        }
        own->group.chunk_count++;
    }
}

static int compare_work(const void *left, const void *right) {
    const weighed_group *a = left;
    const weighed_group *b = right;
    return (a->work < b->work) - (a->work > b->work);
}

/* The largest come first, so that no thread is left alone with one at the end. */
static bool make_groups(search *self) {
    kt_file_search *file = &self->file;
    kt_arena *arena = self->job->arena;
    if (!kt_chunks_make(arena, file->playbacks.pairs, file->playbacks.count, KT_MEASURE_PARTS,
                        &file->chunks, &file->chunk_count)) {
        return kt_fail_memory(self->job->error);
    }
    size_t *groups = kt_alloc(arena, file->clip_count, sizeof *groups);
    kt_clip_search **clips = kt_alloc(arena, file->clip_count, sizeof(kt_clip_search *));
    const kt_chunk **chunks = kt_alloc(arena, file->chunk_count, sizeof(const kt_chunk *));
    file->findings = kt_alloc_zeroed(arena, file->chunk_count, sizeof *file->findings);
    self->groups = kt_alloc_zeroed(arena, file->clip_count + 1, sizeof *self->groups);
    if (!groups || !clips || !chunks || !file->findings || !self->groups) {
        return kt_fail_memory(self->job->error);
    }
    number_groups(self, groups);
    visit_members(self, groups);
    for (size_t g = 0; g <= file->clip_count; g++) {
        const kt_clip_group counted = self->groups[g].group;
        self->groups[g].group = (kt_clip_group){.clips = clips, .chunks = chunks};
        clips += counted.clip_count;
        chunks += counted.chunk_count;
    }
    visit_members(self, groups);
    for (size_t g = 0; g <= file->clip_count; g++) {
        self->groups[self->group_count] = self->groups[g];
        self->group_count += self->groups[g].group.clip_count > 0;
    }
    qsort(self->groups, self->group_count, sizeof *self->groups, compare_work);
    return true;
}

static bool search_group(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return kt_rounds_run(job, &self->file, &self->groups[index].group);
}

static bool drop_excess(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return kt_rounds_drop_excess(job, &self->file, &self->groups[index].group);
}

/* A tolerance never makes a file larger than it is without. The costs are estimates, so what some
 * clips add must be saved twice over by the others. */
static bool search_groups(search *self) {
    kt_job searching = kt_job_within(self->job, self->job->arena, 0.04, 1);
    kt_job mending = kt_job_within(self->job, self->job->arena, 1, 1);
    if (!kt_job_run(&searching, self->group_count, search_group, self)) {
        return false;
    }
    double balance = 0;
    for (size_t c = 0; c < self->file.clip_count; c++) {
        const double excess = self->file.clips[c].excess;
        balance += excess > 0 ? 2 * excess : excess;
    }
    return balance <= 0 || kt_job_run(&mending, self->group_count, drop_excess, self);
}

static bool report(kt_job *job, const search *self, kt_measurement *measurements) {
    for (size_t i = 0; i < self->file.chunk_count; i++) {
        kt_findings_add(&self->file.findings[i],
                        &self->file.playbacks.pairs[self->file.chunks[i].pair], measurements);
    }
    for (size_t c = 0; c < self->file.clip_count; c++) {
        const size_t told = job->warning_count;
        if (!kt_clip_search_explain(job, &self->file.clips[c])) {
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
                   .file = {.shared = {.settings = settings},
                            .verify_options = {.measure = {.tolerance = settings->tolerance},
                                               .limited = true,
                                               .planted = settings->planted},
                            .clips = kt_alloc(&scratch, clip_count, sizeof(kt_clip_search)),
                            .clip_count = clip_count}};
    if (!self.file.clips) {
        return kt_fail_memory(job->error);
    }
    for (size_t c = 0; c < clip_count; c++) {
        self.file.clips[c] = (kt_clip_search){
            .clip = &clips[c], .result = &results[c], .arena = kt_job_scratch(job)};
    }
    const bool done = prepare(&self, rig, clips, results) && make_groups(&self) &&
                      search_groups(&self) && report(job, &self, measurements);
    for (size_t c = 0; c < clip_count; c++) {
        kt_arena_adopt(job->arena, &self.file.clips[c].arena);
    }
    kt_arena_clear(&scratch);
    return done;
}
