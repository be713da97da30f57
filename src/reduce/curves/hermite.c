/* Chooses the keys of a Hermite curve. With broken tangents each span between two kept keys can be
 * fitted alone, so the fewest keys are a shortest path over the spans that meet the bound. A beam
 * search finds it, in time linear in the keys and nearly as well as trying every span. */
#include "reduce/curves/hermite.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "reduce/curves/shape.h"

/* Raising the first three saves a few keys, and costs time in proportion. */
enum {
    BEAM = 3,              /* keys that the next span may start from */
    LOOK_AHEAD = 2,        /* keys past the furthest reached that are tried too */
    RESTARTS = 4,          /* times that such a key may set the search going again */
    LONGEST_MERGE = 32,    /* segments of one component that may become one cubic */
    LONGEST_RUN = 1 << 16, /* segments; bounds the memory, and the time between polls */
};

#define UNREACHED UINT32_MAX

/* The span by which the search reached a key. */
typedef struct arrival {
    uint32_t from;
    bool fitted; /* if not, it has the slopes and weights that its keys had */
    float out_slope[KT_CURVE_WIDTH];
    float in_slope[KT_CURVE_WIDTH];
    float value[KT_CURVE_WIDTH];
} arrival;

typedef struct search {
    const kt_curve *curve;
    kt_shape shape;
    kt_hermite_mode mode;
    float low[KT_CURVE_WIDTH]; /* of the curve's values */
    float high[KT_CURVE_WIDTH];
    /* The current run of smooth segments, by whose numbering the keys below go. */
    kt_sampled_curve source;
    uint32_t first; /* its key 0 in the curve */
    uint32_t last;
    arrival *arrivals;
} search;

/* The keys that some number of spans reaches, the furthest first. */
typedef struct frontier {
    uint32_t keys[BEAM];
    uint32_t count;
} frontier;

/* A key as it was, but with the value at which the search arrived there. */
static kt_key key_at(const search *state, uint32_t index) {
    kt_key key = kt_curve_key(state->curve, state->first + index);
    if (index && state->arrivals[index].from != UNREACHED) {
        for (uint32_t c = 0; c < state->curve->width; c++) {
            key.value[c] = state->arrivals[index].value[c];
        }
    }
    return key;
}

/* A bit for each component of the key `to` that a span from `from` may move. A value that repeats
 * is a pose, and a moved scale could take the next segment across 0. */
static unsigned movable(const search *state, uint32_t from, uint32_t to) {
    const kt_curve *curve = state->curve;
    const uint32_t key = state->first + to;
    if (to == state->last || curve->kind == KEYTRIM_CURVE_SCALE ||
        kt_curve_repeats(curve, key - 1, key) || kt_curve_repeats(curve, key, key + 1)) {
        return 0;
    }
    return ((1U << curve->width) - 1) &
           ~kt_shape_between(&state->shape, state->first + from, key + 1);
}

static bool in_range(const search *state, const kt_key *key) {
    for (uint32_t c = 0; c < state->curve->width; c++) {
        if (key->value[c] < state->low[c] || key->value[c] > state->high[c]) {
            return false;
        }
    }
    return true;
}

static bool accepts(const search *state, uint32_t from, uint32_t to, const kt_key *start,
                    const kt_key *end) {
    return kt_shape_allows(&state->shape, state->first + from, state->first + to, start, end) &&
           kt_span_within_bound(&state->source, from, to, start, end);
}

static bool fit_span(const search *state, uint32_t from, uint32_t to, unsigned free_end,
                     kt_key *start, kt_key *end) {
    if (!kt_span_fit(&state->source, from, to, free_end, start, end)) {
        return false;
    }
    kt_shape_correct(&state->shape, state->first + from, state->first + to, start, end);
    return in_range(state, end) && accepts(state, from, to, start, end);
}

/* Reaches the key `to` by one span, if that meets the bound. A single old segment always does:
 * moving one end of it moves no point by more than that end, which was within the bound. */
static bool try_span(search *state, uint32_t from, uint32_t to) {
    kt_key start = key_at(state, from);
    kt_key end = key_at(state, to);
    const bool fitted = to > from + 1 && state->mode != KT_HERMITE_KEEP_VALUES;
    if (fitted && !fit_span(state, from, to, 0, &start, &end)) {
        const unsigned free_end = movable(state, from, to);
        if (!free_end || !fit_span(state, from, to, free_end, &start, &end)) {
            return false;
        }
    }
    if (!fitted && to > from + 1 && !accepts(state, from, to, &start, &end)) {
        return false;
    }
    arrival *reached = &state->arrivals[to];
    *reached = (arrival){.from = from, .fitted = fitted};
    for (uint32_t c = 0; c < state->curve->width; c++) {
        reached->out_slope[c] = start.out_slope[c];
        reached->in_slope[c] = end.in_slope[c];
        reached->value[c] = end.value[c];
    }
    return true;
}

static bool try_frontier(search *state, const frontier *starts, uint32_t to) {
    for (uint32_t i = 0; i < starts->count; i++) {
        if (try_span(state, starts->keys[i], to)) {
            return true;
        }
    }
    return false;
}

/* Lengthens the span that reached the key `good`, by doubling steps and then by halving ones. The
 * halving stops at a 64th of the span, so that its cost stays in proportion to the span. */
static uint32_t gallop(search *state, uint32_t good) {
    const uint32_t from = state->arrivals[good].from;
    uint32_t bad = state->last + 1;
    for (uint32_t step = 1 + (good - from) / 32; bad - good > 1; step *= 2) {
        const bool halving = bad <= state->last;
        if (halving && bad - good <= (good - from) / 64) {
            break;
        }
        const uint32_t stride = halving ? (bad - good) / 2 : step;
        const uint32_t to = stride < bad - good ? good + stride : bad - 1;
        if (try_span(state, from, to)) {
            good = to;
        } else {
            bad = to;
        }
    }
    return good;
}

/* The furthest key that one more span reaches. A longer span may fit where a shorter one did not,
 * and one from an earlier key where one from a later did not. */
static uint32_t furthest_key(search *state, const frontier *starts) {
    uint32_t best = starts->keys[0] + 1;
    (void)try_span(state, starts->keys[0], best);
    for (uint32_t round = 0; round <= RESTARTS; round++) {
        best = gallop(state, best);
        const uint32_t end = state->last - best > LOOK_AHEAD ? best + LOOK_AHEAD : state->last;
        uint32_t to = best + 1;
        while (to <= end && !try_frontier(state, starts, to)) {
            to++;
        }
        if (to > end) {
            break;
        }
        best = to;
    }
    return best;
}

static void find_path(search *state) {
    for (uint32_t i = 0; i <= state->last; i++) {
        state->arrivals[i].from = UNREACHED;
    }
    for (frontier starts = {.count = 1}; starts.keys[0] < state->last;) {
        const uint32_t best = furthest_key(state, &starts);
        frontier next = {.keys = {best}, .count = 1};
        for (uint32_t to = best - 1; best < state->last && to > starts.keys[0] && best - to < BEAM;
             to--) {
            if (state->arrivals[to].from != UNREACHED || try_frontier(state, &starts, to)) {
                next.keys[next.count++] = to;
            }
        }
        starts = next;
    }
}

/* ---- Collecting the keys */

typedef struct output {
    kt_key *keys;
    uint32_t *indices; /* in the edit */
    uint8_t *flags;    /* the edit's, by those indices */
    uint32_t count;
    bool merged;
} output;

/* Gives two keys the span between them. Slopes that were good enough stay, for a smaller diff. */
static void shape_span(const search *state, uint32_t to, kt_key *start, kt_key *end) {
    const arrival *span = &state->arrivals[to];
    if (!span->fitted || accepts(state, span->from, to, start, end)) {
        return;
    }
    for (uint32_t c = 0; c < state->curve->width; c++) {
        start->out_slope[c] = span->out_slope[c];
        end->in_slope[c] = span->in_slope[c];
        start->out_weight[c] = end->in_weight[c] = KT_PLAIN_WEIGHT;
    }
}

static bool has_moved(const search *state, uint32_t index, const kt_key *key) {
    const kt_key old = kt_curve_key(state->curve, state->first + index);
    for (uint32_t c = 0; c < state->curve->width; c++) {
        if (key->value[c] != old.value[c]) {
            return true;
        }
    }
    return false;
}

/* Appends the keys of the path but the first, which is the last of `out` already. */
static void collect_path(const search *state, output *out) {
    uint32_t count = 0;
    for (uint32_t key = state->last; key; key = state->arrivals[key].from) {
        count++;
    }
    for (uint32_t key = state->last, i = count; key; key = state->arrivals[key].from) {
        out->indices[out->count + --i] = state->first + key;
    }
    for (; count; count--, out->count++) {
        const uint32_t to = out->indices[out->count] - state->first;
        const arrival *span = &state->arrivals[to];
        kt_key *end = &out->keys[out->count];
        *end = key_at(state, to);
        shape_span(state, to, end - 1, end);
        if (span->fitted || has_moved(state, span->from, end - 1)) {
            out->flags[state->first + span->from] |= KT_KEY_REFITTED;
            out->flags[state->first + to] |= KT_KEY_REFITTED;
        }
    }
}

/* ---- Merging the segments of one component */

/* Puts component `c` of the kept keys `from` to `to` on one cubic, in `keys`, if that is within
 * the bound. */
static bool try_merge(const search *state, const output *out, uint32_t c, uint32_t from,
                      uint32_t to, kt_key *keys) {
    const uint32_t *indices = out->indices + from;
    const uint32_t count = to - from;
    kt_sampled_curve source = state->source;
    source.values[0] = source.values[c];
    source.width = 1;
    memcpy(keys, out->keys + from, (count + 1) * sizeof *keys);
    kt_key ends[2] = {{.time = keys[0].time, .value = {keys[0].value[c]}},
                      {.time = keys[count].time, .value = {keys[count].value[c]}}};
    if (!kt_span_fit(&source, indices[0] - state->first, indices[count] - state->first, 0, &ends[0],
                     &ends[1])) {
        return false;
    }
    kt_segment cubic;
    kt_segment_between(&cubic, &ends[0], &ends[1], 1);
    for (uint32_t i = 0; i < count; i++) {
        kt_key part[2] = {ends[0], ends[1]};
        double value = 0;
        kt_keys_cut(part, keys[i].time, keys[i + 1].time);
        kt_segment_sample(&cubic, keys[i + 1].time, &value);
        keys[i].out_slope[c] = part[0].out_slope[0];
        keys[i + 1].in_slope[c] = part[1].in_slope[0];
        keys[i].out_weight[c] = keys[i + 1].in_weight[c] = KT_PLAIN_WEIGHT;
        keys[i + 1].value[c] = i + 1 < count ? (float)value : ends[1].value[0];
        if (!in_range(state, &keys[i + 1]) ||
            !accepts(state, indices[i] - state->first, indices[i + 1] - state->first, &keys[i],
                     &keys[i + 1])) {
            return false;
        }
    }
    return true;
}

/* Merges what it can between the kept key `first` and the last of `out`. */
static void merge_component(const search *state, output *out, uint32_t first, uint32_t c) {
    kt_key keys[LONGEST_MERGE + 1];
    for (uint32_t from = first, best = 0; from + 2 < out->count; from = best) {
        best = from + 1;
        for (uint32_t to = from + 2;
             to < out->count && to - from <= LONGEST_MERGE && to - best <= LOOK_AHEAD; to++) {
            best = try_merge(state, out, c, from, to, keys) ? to : best;
        }
        if (best > from + 1 && try_merge(state, out, c, from, best, keys)) {
            for (uint32_t i = from; i <= best; i++) {
                out->keys[i] = keys[i - from];
                out->flags[out->indices[i]] |= KT_KEY_REFITTED;
            }
            out->merged = true;
        }
    }
}

/* ---- Runs */

/* How many segments from key `first` on are reduced together. */
static uint32_t run_length(const kt_curve_edit *edit, uint32_t first) {
    uint32_t length = 1;
    while (first + length + 1 < edit->curve.count && length < LONGEST_RUN &&
           !(edit->flags[first + length] & (KT_KEY_PINNED | KT_KEY_FIXED))) {
        length++;
    }
    return length;
}

static bool reduce_run(kt_job *job, search *state, kt_curve_bound bound, output *out) {
    if (state->last == 1) {
        out->indices[out->count] = state->first + 1;
        out->keys[out->count++] = kt_curve_key(state->curve, state->first + 1);
        return true;
    }
    kt_arena scratch = kt_job_scratch(job);
    state->arrivals = kt_alloc(&scratch, (size_t)state->last + 1, sizeof *state->arrivals);
    const bool ready =
        state->arrivals && kt_sampled_curve_make(&state->source, state->curve, state->first,
                                                 state->last, bound, &scratch);
    if (ready) {
        const uint32_t first = out->count - 1;
        find_path(state);
        collect_path(state, out);
        for (uint32_t c = 0; state->mode == KT_HERMITE_MERGE && c < state->curve->width; c++) {
            merge_component(state, out, first, c);
        }
    }
    kt_arena_clear(&scratch);
    return ready ? kt_job_progress(job, (double)(state->first + state->last) / state->curve->count)
                 : kt_fail_memory(job->error);
}

static void find_range(search *state) {
    const kt_curve *curve = state->curve;
    for (uint32_t c = 0; c < curve->width; c++) {
        state->low[c] = INFINITY;
        state->high[c] = -INFINITY;
        for (size_t i = 0; i < curve->count; i++) {
            state->low[c] = fminf(state->low[c], curve->values[i * curve->width + c]);
            state->high[c] = fmaxf(state->high[c], curve->values[i * curve->width + c]);
        }
    }
}

static bool reduce_runs(kt_job *job, kt_curve_edit *edit, search state, kt_curve_bound bound,
                        output *out) {
    find_range(&state);
    out->indices[0] = 0;
    out->keys[out->count++] = kt_curve_key(&edit->curve, 0);
    for (; state.first + 1 < edit->curve.count; state.first += state.last) {
        state.last = run_length(edit, state.first);
        if (!reduce_run(job, &state, bound, out)) {
            return false;
        }
    }
    return (out->count == edit->curve.count && !out->merged) ||
           (kt_curve_edit_keep(edit, out->indices, out->count, job->arena) &&
            kt_curve_set_keys(&edit->curve, out->keys, out->count, job->arena)) ||
           kt_fail_memory(job->error);
}

bool kt_hermite_reduce(kt_job *job, kt_curve_edit *edit, kt_curve_bound bound,
                       kt_hermite_mode mode) {
    assert(kt_curve_is_ordered(&edit->curve));
    if (edit->curve.count < 3) {
        return true;
    }
    kt_arena scratch = kt_job_scratch(job);
    output out = {.keys = kt_alloc(&scratch, edit->curve.count, sizeof *out.keys),
                  .indices = kt_alloc(&scratch, edit->curve.count, sizeof *out.indices),
                  .flags = edit->flags};
    search state = {.curve = &edit->curve, .mode = mode};
    const bool done = out.keys && out.indices && kt_shape_find(edit, &scratch, &state.shape)
                          ? reduce_runs(job, edit, state, bound, &out)
                          : kt_fail_memory(job->error);
    kt_arena_clear(&scratch);
    return done;
}
