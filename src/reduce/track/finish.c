/* Cuts constant tracks to one key or none, and undoes removals that save less than the new timeline
 * costs. Each affects the other. */
#include "reduce/track/finish.h"

#include "anim/scene.h"
#include "base/table.h"
#include "reduce/track/lossless.h"

const float *kt_rest_value(const kt_rig *rig, const kt_track *track) {
    if (track->node >= rig->node_count || rig->nodes[track->node].matrix ||
        rig->nodes[track->node].kind == KT_NODE_EXPRESSION) {
        return NULL;
    }
    const kt_node *node = &rig->nodes[track->node];
    const bool whole =
        track->path != KT_PATH_PROPERTY && kt_node_width(node, track->path) == track->width;
    return whole ? kt_node_value(node, track->path) : NULL;
}

/* How many keys the track needs if nothing else is considered. `settings` have `noises` only if it
 * is lossless. */
static uint32_t keys_needed(const kt_rig *rig, const kt_reduce_settings *settings,
                            const kt_track *original, const kt_track *track) {
    if (track->frozen || !track->count || track->count > 2 ||
        !kt_rounding_holds(kt_rounding_of(settings, track), kt_key_value(track, 0))) {
        return track->count;
    }
    const float *rest =
        settings->constants == KEYTRIM_CONSTANTS_DROP ? kt_rest_value(rig, track) : NULL;
    /* The key that would stay decides, as it would in a second run. */
    kt_track first = *track;
    first.count = 1;
    if (rest && !original->pinned_count &&
        kt_rounding_holds(kt_rounding_of(settings, &first), rest)) {
        return 0;
    }
    const bool pins_last =
        original->pinned_count && original->pinned[original->pinned_count - 1] > 0;
    return track->interpolation == KT_CUBIC || pins_last ? track->count : 1;
}

/* Dropping the later of two tracks on one target would bring the earlier to life. */
static bool has_duplicate_targets(kt_arena *scratch, const kt_clip *clip) {
    kt_table targets = {.arena = scratch};
    bool found = false;
    for (uint32_t t = 0; t < clip->track_count && !found; t++) {
        const kt_table_key key = {{clip->tracks[t].node, clip->tracks[t].path}, "", 0};
        found = clip->tracks[t].node != KT_NO_NODE && kt_table_number(&targets, &key, t) != t;
    }
    return found;
}

/* Leaves one track whole if no other that keeps its keys reaches `time`. Some players ignore the
 * time of a lone key, so those do not count. */
static void keep_time(const kt_clip *clip, uint32_t *needed, float time) {
    size_t keeper = SIZE_MAX;
    for (size_t t = 0; t < clip->track_count; t++) {
        const kt_track *track = &clip->tracks[t];
        if (!track->count || !track->times ||
            (track->times[0] != time && track->times[track->count - 1] != time)) {
            continue;
        }
        if (needed[t] == track->count) {
            return;
        }
        keeper = keeper == SIZE_MAX || needed[t] > needed[keeper] ? t : keeper;
    }
    if (keeper != SIZE_MAX) {
        needed[keeper] = clip->tracks[keeper].count;
    }
}

/* Cuts the constant tracks of `results` to one key, or drops those at rest, as the settings allow.
 * Whatever it takes to keep the clip's start and end, and the originals' pinned keys, stays. */
static void shrink_constants(kt_arena *scratch, const kt_rig *rig,
                             const kt_reduce_settings *settings, const kt_clip *originals,
                             const bool *settled, kt_clip *results) {
    keytrim_constants mode = settings->constants;
    if (mode == KEYTRIM_CONSTANTS_TWO) {
        return;
    }
    uint32_t *needed = kt_alloc(scratch, results->track_count, sizeof *needed);
    if (mode == KEYTRIM_CONSTANTS_DROP && has_duplicate_targets(scratch, results)) {
        mode = KEYTRIM_CONSTANTS_ONE;
    }
    for (size_t t = 0; t < results->track_count; t++) {
        const kt_track *original = &originals->tracks[t];
        kt_track *track = &results->tracks[t];
        const kt_reduce_settings own = {.constants = mode,
                                        .noises = settled && settled[t] ? NULL : settings->noises};
        needed[t] = keys_needed(rig, &own, original, track);
        /* If this rounding and the trim's are too much together, a second run would add it. */
        if (own.noises && needed[t] < track->count &&
            !kt_lossless_replaces(&own, original,
                                  needed[t] ? kt_key_value(track, 0) : kt_rest_value(rig, track))) {
            *track = *original;
            needed[t] = track->count;
        }
    }
    float start = 0;
    float end = 0;
    kt_clip_range(results, &start, &end);
    keep_time(results, needed, end);
    keep_time(results, needed, start);
    for (size_t t = 0; t < results->track_count; t++) {
        results->tracks[t].count = needed[t];
    }
}

typedef struct timeline {
    uint32_t users;
    double cost;
    /* For one round: */
    double saving;        /* if all that wait for this timeline came to it */
    uint32_t destination; /* where the first of its users wants to go */
    uint32_t agreed;      /* how many of them want to go there */
} timeline;

/* The different timelines of a clip. The first stands for tracks that have none. */
typedef struct timeline_set {
    kt_table numbers;
    timeline *slots;
    uint32_t count;
    kt_table_key last; /* most tracks have the same array, which need not be read again */
    uint32_t last_number;
} timeline_set;

typedef struct move {
    uint32_t from;
    uint32_t to;
    double saving;
} move;

/* Makes room for the timelines of two versions of so many tracks. */
static timeline_set make_set(kt_arena *arena, size_t track_count) {
    return (timeline_set){.numbers = {.arena = arena},
                          .slots = kt_alloc_zeroed(arena, 2 * track_count + 1, sizeof(timeline)),
                          .count = 1};
}

static uint32_t find(timeline_set *lines, const kt_costs *costs, const kt_track *track) {
    const kt_table_key key = {.bytes = track->times, .size = track->count * sizeof(float)};
    if (key.bytes == lines->last.bytes && key.size == lines->last.size) {
        return lines->last_number;
    }
    const uint32_t number = kt_table_number(&lines->numbers, &key, lines->count);
    if (track->count > 2) {
        lines->last = key;
        lines->last_number = number;
    }
    if (number == lines->count) {
        lines->slots[lines->count++].cost = kt_cost_times(costs, track->times, track->count);
    }
    return number;
}

static void tally(timeline *lines, const move *moves, size_t count) {
    for (const move *m = moves; m != moves + count; m++) {
        lines[m->to].saving = lines[m->to].users ? 0 : -lines[m->to].cost;
        lines[m->from].agreed = 0;
    }
    for (const move *m = moves; m != moves + count; m++) {
        timeline *from = &lines[m->from];
        if (m->from == m->to) {
            continue;
        }
        from->destination = from->agreed ? from->destination : m->to;
        from->agreed += from->destination == m->to;
        lines[m->to].saving += m->saving + (from->agreed == from->users ? from->cost : 0);
    }
}

/* Moves every group of tracks whose move pays. That can free a timeline, and make another pay. */
static bool move_some(timeline *lines, move *moves, size_t count) {
    bool moved = false;
    tally(lines, moves, count);
    for (move *m = moves; m != moves + count; m++) {
        if (m->from != m->to && lines[m->to].saving > 0) {
            lines[m->from].users--;
            lines[m->to].users++;
            m->from = m->to;
            moved = true;
        }
    }
    return moved;
}

/* `results[t]` is `clip->tracks[t]` with fewer keys. Puts the original back wherever the keys that
 * went are worth less than the new timeline costs. Tracks marked in `settled`, which may be NULL,
 * stay as they are. The outcome is stable: a second run on it decides the same. */
static void keep_shared_timelines(kt_arena *scratch, const kt_costs *costs, const kt_clip *clip,
                                  const bool *settled, kt_track *results) {
    enum { MOST_MOVES = 16 }; /* rounds of them; this bounds the time */
    timeline_set lines = make_set(scratch, clip->track_count);
    move *moves = kt_alloc(scratch, clip->track_count, sizeof *moves);
    for (size_t t = 0; t < clip->track_count; t++) {
        const kt_track *track = &clip->tracks[t];
        move *m = &moves[t];
        m->to = results[t].count && results[t].times ? find(&lines, costs, &results[t]) : 0;
        const bool free_to_stay =
            m->to && results[t].count < track->count && !(settled && settled[t]);
        m->from = free_to_stay ? find(&lines, costs, track) : m->to;
        m->saving =
            free_to_stay ? kt_cost_values(costs, track) - kt_cost_values(costs, &results[t]) : 0;
        lines.slots[m->from].users++;
    }
    for (int round = 0; round < MOST_MOVES && move_some(lines.slots, moves, clip->track_count);) {
        round++;
    }
    for (size_t t = 0; t < clip->track_count; t++) {
        if (moves[t].from != moves[t].to) {
            results[t] = clip->tracks[t];
        }
    }
}

enum { MOST_ROUNDS = 4 };

/* Shrinking constants and keeping timelines each change what the other would do. A second run must
 * find nothing, so both are repeated as that run would repeat them. */
void kt_finish_clip(kt_arena *arena, const kt_rig *rig, const kt_reduce_settings *settings,
                    const kt_clip *clip, const bool *settled, kt_clip *result) {
    kt_arena *scratch = kt_scratch(arena);
    const size_t count = clip->track_count;
    const kt_track *trimmed = kt_copy(scratch, result->tracks, count, sizeof *trimmed);
    const kt_clip file = {clip->name, kt_copy(scratch, clip->tracks, count, sizeof(kt_track)),
                          count};
    for (int round = 1;; round++) {
        shrink_constants(scratch, rig, settings, clip, settled, result);
        if (settings->minimize != KEYTRIM_MINIMIZE_KEYS) {
            keep_shared_timelines(scratch, &settings->costs, &file, settled, result->tracks);
        }
        bool changed = false;
        for (size_t t = 0; t < count; t++) {
            changed |= file.tracks[t].count != result->tracks[t].count;
            file.tracks[t] = result->tracks[t];
        }
        if (!changed || settled || settings->constants == KEYTRIM_CONSTANTS_TWO ||
            round == MOST_ROUNDS) {
            break;
        }
        for (size_t t = 0; t < count; t++) {
            result->tracks[t] =
                trimmed[t].count < file.tracks[t].count ? trimmed[t] : file.tracks[t];
        }
    }
    kt_scratch_free(scratch);
}

double kt_clip_cost(kt_arena *arena, const kt_costs *costs, const kt_clip *clip) {
    kt_arena *scratch = kt_scratch(arena);
    timeline_set lines = make_set(scratch, clip->track_count);
    double cost = 0;
    for (size_t t = 0; t < clip->track_count; t++) {
        const kt_track *track = &clip->tracks[t];
        if (track->count && track->times) {
            timeline *line = &lines.slots[find(&lines, costs, track)];
            cost += costs->channel + kt_cost_values(costs, track) / (track->sharers + 1.0) +
                    (line->users++ ? 0 : line->cost);
        }
    }
    kt_scratch_free(scratch);
    return cost;
}
