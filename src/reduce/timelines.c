#include "reduce/timelines.h"

#include "base/hash.h"
#include "reduce/price.h"

typedef struct timeline {
    const float *times;
    uint32_t count;
    uint32_t users;
    double price;
    /* For one round: */
    double saving;   /* if all that wait for this timeline came to it */
    uint32_t heir;   /* where the first of its users wants to go */
    uint32_t agreed; /* how many of them want to go there */
} timeline;

typedef struct table {
    timeline *slots;
    size_t mask;
} table;

typedef struct move {
    uint32_t from;
    uint32_t to;
    double saving;
} move;

static uint32_t find(table *lines, const kt_costs *costs, const kt_track *track) {
    const size_t size = track->count * sizeof(float);
    /* Hashing the ends and the middle spares reading a long shared timeline for every track. */
    const size_t part = size < 64 ? size : 64;
    const char *bytes = (const char *)track->times;
    uint64_t hash = kt_hash(track->count, bytes, part);
    hash = kt_hash(kt_hash(hash, bytes + (size - part) / 2, part), bytes + size - part, part);
    for (size_t at = (size_t)hash & lines->mask;; at = (at + 1) & lines->mask) {
        timeline *line = &lines->slots[at];
        if (!line->times) {
            *line = (timeline){.times = track->times,
                               .count = track->count,
                               .price = kt_cost_times(costs, track->times, track->count)};
        }
        if (line->count == track->count &&
            (line->times == track->times || !memcmp(line->times, track->times, size))) {
            return (uint32_t)at;
        }
    }
}

static void tally(timeline *lines, const move *moves, size_t count) {
    for (const move *m = moves; m != moves + count; m++) {
        lines[m->to].saving = lines[m->to].users ? 0 : -lines[m->to].price;
        lines[m->from].agreed = 0;
    }
    for (const move *m = moves; m != moves + count; m++) {
        timeline *from = &lines[m->from];
        if (m->from == m->to) {
            continue;
        }
        from->heir = from->agreed ? from->heir : m->to;
        from->agreed += from->heir == m->to;
        lines[m->to].saving += m->saving + (from->agreed == from->users ? from->price : 0);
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

static double price_of_values(const kt_costs *costs, const kt_track *track) {
    return kt_cost_values(costs, track->storage, track->stored, track->count, track->key_size);
}

bool kt_timelines_keep_shared(kt_arena *scratch, const kt_costs *costs, const kt_clip *clip,
                              const bool *settled, kt_track *results) {
    enum { MOST_ROUNDS = 16 };
    table lines = {.mask = 3};
    while (lines.mask < 4 * clip->track_count) {
        lines.mask = 2 * lines.mask + 1;
    }
    /* One slot past the table stands for the tracks that have no timeline to share. */
    const uint32_t none = (uint32_t)lines.mask + 1;
    lines.slots = kt_alloc_zeroed(scratch, (size_t)none + 1, sizeof *lines.slots);
    move *moves = kt_alloc(scratch, clip->track_count, sizeof *moves);
    if (!lines.slots || !moves) {
        return false;
    }
    for (size_t t = 0; t < clip->track_count; t++) {
        const kt_track *track = &clip->tracks[t];
        move *m = &moves[t];
        m->to = results[t].count && results[t].times ? find(&lines, costs, &results[t]) : none;
        const bool free_to_stay =
            m->to != none && results[t].count < track->count && !(settled && settled[t]);
        m->from = free_to_stay ? find(&lines, costs, track) : m->to;
        m->saving =
            free_to_stay ? price_of_values(costs, track) - price_of_values(costs, &results[t]) : 0;
        lines.slots[m->from].users++;
    }
    for (int round = 0; round < MOST_ROUNDS && move_some(lines.slots, moves, clip->track_count);) {
        round++;
    }
    for (size_t t = 0; t < clip->track_count; t++) {
        if (moves[t].from != moves[t].to) {
            results[t] = clip->tracks[t];
        }
    }
    return true;
}
