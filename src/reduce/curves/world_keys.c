/* Knot removal for splines (Lyche and Morken, 1987), with the error taken in the world: a key goes,
 * the keys around it are refitted by Newton's method, and the result stays if every point is within
 * its limit. The fit sees the error that all the other curves make, and so cancels it. */
#include "reduce/curves/world_keys.h"

#include <assert.h>
#include <string.h>

#include "anim/math.h"

/* These trade keys for time. A window that misses its limits is fitted again so many times, unless
 * it passed one by more than the root of `hopeless`. */
static const int newton_steps = 3;
static const float hopeless = 2.5F;
/* As multiples of the price: the fitted costs between which a window's keys are moved, the cost
 * under which it is posed, and the gain for which one that loses no key is. */
static const double cheap_enough = 0.5;
static const double worth_moving = 30;
static const double worth_posing = 1.5;
static const double least_gain = 0.02;
/* A key's first step is its room over this, where a neighbour has gone and where none has. */
static const size_t wide_steps = 6;
static const size_t fine_steps = 16;

/* Keeps a fit from running off along a change that moves nothing, as at a gimbal lock. */
static const double damping = 1e-5;

/* How much a quaternion's length may change. It does not show in one clip, but weighs in a blend.
 */
static const double length_limit = 0.02;

/* Seconds. Keys are not moved closer than this. */
static const float least_gap = 0.002F;

/* Neighbouring keys on trial. The first and last keep their times and values. */
typedef struct window {
    kt_key keys[KT_SPLINE_SPANS + 1];
    uint32_t places[KT_SPLINE_SPANS + 1]; /* in the curve's list */
    uint32_t span_count;
    size_t first; /* its samples */
    size_t end;
} window;

static size_t sample_at(const kt_key_search *search, float time) {
    return kt_sample_times_find(search->error.samples, time);
}

static size_t played_width(const kt_world_curve *curve) {
    return curve->shape.curve.width + (curve->shape.curve.kind == KEYTRIM_CURVE_EULER);
}

static bool is_fixed(const kt_listed_key *key) {
    return key->previous == KT_NONE || key->next == KT_NONE ||
           key->flags & (KT_KEY_PINNED | KT_KEY_FIXED);
}

/* ---- Playing and pricing */

/* Plays a span at the samples from `first` to before `end`, into the values and the channel. */
static void play_span(const kt_key_search *search, const kt_world_curve *curve, const kt_key *keys,
                      size_t first, size_t end) {
    const kt_curve *original = &curve->shape.curve;
    const kt_rows rows = curve->channel.rows[KT_AFTER];
    kt_segment segment;
    kt_segment_between(&segment, keys, keys + 1, original->width);
    for (size_t s = first; s < end; s++) {
        double turn[4];
        const double *played = search->values[s];
        kt_segment_sample(&segment, search->error.samples.times[s], search->values[s]);
        if (original->kind == KEYTRIM_CURVE_EULER) {
            kt_euler_to_quaternion(search->values[s], original->euler_order, turn);
            played = turn;
        }
        for (size_t c = 0; c < played_width(curve); c++) {
            rows.floats[c * rows.stride + s] = (float)played[c];
        }
    }
}

static double length_at(kt_rows rows, size_t s) {
    double sum = 0;
    for (size_t c = 0; c < 4; c++) {
        sum += (double)rows.floats[c * rows.stride + s] * rows.floats[c * rows.stride + s];
    }
    return sqrt(sum);
}

/* What a change of 1 in each component does along the three axes of the error's terms. */
static void find_effects(const kt_curve *curve, const double *value, double (*effects)[3]) {
    if (curve->kind == KEYTRIM_CURVE_EULER) {
        kt_euler_rates(value, curve->euler_order, effects);
        return;
    }
    for (uint32_t c = 0; c < curve->width; c++) {
        const double unit[4] = {c == 0, c == 1, c == 2, c == 3};
        if (curve->kind == KEYTRIM_CURVE_QUATERNION) {
            kt_quaternion_turn(value, unit, effects[c]);
        } else {
            memcpy(effects[c], unit, sizeof effects[c]);
        }
    }
}

/* Turns the error's terms at a sample into the cost of other values, above that of the present. */
static kt_quadratic cost_at(const kt_key_search *search, const kt_world_curve *curve, size_t s) {
    const kt_rows terms = search->error.terms;
    const uint32_t width = curve->shape.curve.width;
    const double *value = search->values[s];
    double effects[KT_CURVE_WIDTH][3];
    double hessian[3][3];
    double gradient[KT_CURVE_WIDTH] = {0};
    kt_quadratic cost = {0};
    find_effects(&curve->shape.curve, value, effects);
    for (size_t i = 0, at = KT_TERM_HESSIAN; i < 3; i++) {
        for (size_t j = 0; j <= i; j++) {
            hessian[i][j] = hessian[j][i] = terms.floats[at++ * terms.stride + s];
        }
    }
    double trace = 0;
    for (uint32_t c = 0; c < width; c++) {
        for (size_t i = 0; i < 3; i++) {
            const double pull = hessian[i][0] * effects[c][0] + hessian[i][1] * effects[c][1] +
                                hessian[i][2] * effects[c][2];
            gradient[c] += effects[c][i] * terms.floats[(KT_TERM_GRADIENT + i) * terms.stride + s];
            for (uint32_t d = 0; d < width; d++) {
                cost.h[c][d] += pull * effects[d][i];
            }
        }
        trace += cost.h[c][c];
    }
    if (width == 4) {
        const double length = length_at(curve->channel.rows[KT_AFTER], s);
        const double excess = length - length_at(curve->channel.rows[KT_BEFORE], s);
        const double weight = 1 / (length_limit * length_limit * length * length);
        for (uint32_t c = 0; c < 4; c++) {
            gradient[c] += weight * excess * length * value[c];
            for (uint32_t d = 0; d < 4; d++) {
                cost.h[c][d] += weight * value[c] * value[d];
            }
        }
    }
    for (uint32_t c = 0; c < width; c++) {
        cost.h[c][c] += damping * trace;
        cost.b[c] = -gradient[c];
        for (uint32_t d = 0; d < width; d++) {
            cost.b[c] += cost.h[c][d] * value[d];
        }
        cost.c += value[c] * (cost.b[c] - gradient[c]);
    }
    return cost;
}

/* Makes what was last played and measured the present state of some samples. */
static void adopt_samples(const kt_key_search *search, const kt_world_curve *curve, size_t first,
                          size_t end) {
    for (size_t s = first; s < end; s++) {
        search->costs[0][s] = cost_at(search, curve, s);
        search->totals[s] = search->error.terms.floats[s];
    }
}

static double added_cost(const kt_key_search *search, size_t first, size_t end) {
    double sum = 0;
    for (size_t s = first; s < end; s++) {
        sum += (double)search->error.terms.floats[s] - search->totals[s];
    }
    return sum;
}

static void copy_rows(kt_rows to, kt_rows from, size_t width, size_t first, size_t end) {
    for (size_t c = 0; c < width; c++) {
        memcpy(to.floats + c * to.stride + first, from.floats + c * from.stride + first,
               (end - first) * sizeof(float));
    }
}

/* The largest squared share of a limit, as the channel plays some samples now. */
static float measure(const kt_key_search *search, const kt_world_curve *curve, size_t first,
                     size_t end, float enough) {
    float largest = KT_DISPATCH(kt_world_error_measure)(&search->error, first, end, enough);
    for (size_t s = first; curve->shape.curve.width == 4 && s < end && largest <= enough; s++) {
        const double share = (length_at(curve->channel.rows[KT_AFTER], s) -
                              length_at(curve->channel.rows[KT_BEFORE], s)) /
                             length_limit;
        largest = share * share > largest ? (float)(share * share) : largest;
    }
    return largest;
}

/* ---- Fitting a window */

/* Sums the costs of one span. A key that a hold now reaches takes the hold's value. */
static void sum_span(const kt_key_search *search, const kt_world_curve *curve,
                     const kt_quadratic *costs, window *trial, uint32_t span, kt_span_cost *sum) {
    const kt_shape *shape = &curve->shape;
    kt_key *keys = trial->keys + span;
    const size_t first = sample_at(search, keys[0].time);
    kt_span_cost_sum(costs + first, search->error.samples.times + first,
                     sample_at(search, keys[1].time) - first, keys[0].time, keys[1].time, sum);
    uint32_t from = 0;
    uint32_t to = 0;
    for (kt_shape_locate(shape, keys, &from, &to); from < to; from++) {
        const unsigned fresh = shape->segments[from] & ~sum->held;
        for (uint32_t c = 0; fresh && c < shape->curve.width; c++) {
            const float value = shape->curve.values[(size_t)from * shape->curve.width + c];
            if (fresh >> c & 1) {
                keys[0].value[c] = span ? value : keys[0].value[c];
                keys[1].value[c] = span + 1 < trial->span_count ? value : keys[1].value[c];
            }
        }
        sum->held |= fresh;
    }
}

static bool keeps_shape(const kt_world_curve *curve, window *trial, bool fitted) {
    for (kt_key *keys = trial->keys; keys != trial->keys + trial->span_count; keys++) {
        uint32_t from = 0;
        uint32_t to = 0;
        kt_shape_locate(&curve->shape, keys, &from, &to);
        if (fitted) {
            kt_shape_correct(&curve->shape, from, to, keys, keys + 1);
        }
        if (!kt_shape_allows(&curve->shape, from, to, keys, keys + 1)) {
            return false;
        }
    }
    return true;
}

/* A window with the costs of its spans, and their least sum. */
typedef struct fit {
    window trial;
    kt_span_cost spans[KT_SPLINE_SPANS];
    double cost;
} fit;

/* Sums the spans from `first` to before `end` anew, and fits all. */
static void refit(const kt_key_search *search, const kt_world_curve *curve,
                  const kt_quadratic *costs, uint32_t first, uint32_t end, fit *self) {
    window *trial = &self->trial;
    for (uint32_t span = first; span < end; span++) {
        sum_span(search, curve, costs, trial, span, &self->spans[span]);
    }
    self->cost =
        kt_spline_fit(self->spans, trial->span_count, curve->shape.curve.width, trial->keys);
    if (!keeps_shape(curve, trial, true) || isnan(self->cost)) {
        self->cost = INFINITY;
    }
}

/* Moves an inner key by some of the clip's key times, if that costs less. */
static bool move_key(const kt_key_search *search, const kt_world_curve *curve, uint32_t key,
                     ptrdiff_t steps, fit *best) {
    const kt_key *keys = best->trial.keys;
    const size_t index =
        kt_sample_times_find(search->key_times, keys[key].time - least_gap / 2) + (size_t)steps;
    const float time = index < search->key_times.count ? search->key_times.times[index] : NAN;
    if (!(time - keys[key - 1].time > least_gap && keys[key + 1].time - time > least_gap)) {
        return false;
    }
    fit moved = *best;
    moved.trial.keys[key].time = time;
    refit(search, curve, search->costs[0], key - 1, key + 1, &moved);
    if (!(moved.cost < best->cost)) {
        return false;
    }
    *best = moved;
    return true;
}

/* Moves a key downhill, by steps that start at a share of the room that it has, and halve. */
static void place_key(const kt_key_search *search, const kt_world_curve *curve, uint32_t key,
                      size_t parts, fit *best) {
    const kt_key *keys = best->trial.keys;
    const size_t room = kt_sample_times_find(search->key_times, keys[key + 1].time) -
                        kt_sample_times_find(search->key_times, keys[key - 1].time);
    for (ptrdiff_t steps = (ptrdiff_t)(room / parts) + 1; steps; steps /= 2) {
        if (!move_key(search, curve, key, steps, best)) {
            (void)move_key(search, curve, key, -steps, best);
        }
    }
}

/* ---- Trials */

static void commit(kt_world_curve *curve, const window *trial, bool fitted) {
    for (uint32_t i = 0; i <= trial->span_count; i++) {
        kt_listed_key *key = &curve->keys[trial->places[i]];
        key->key = trial->keys[i];
        key->flags |= fitted ? KT_KEY_REFITTED : 0;
        key->previous = i ? trial->places[i - 1] : key->previous;
        key->next = i < trial->span_count ? trial->places[i + 1] : key->next;
    }
}

static void play_window(const kt_key_search *search, const kt_world_curve *curve,
                        const window *trial) {
    for (size_t span = 0, first = trial->first, end = 0; span < trial->span_count;
         span++, first = end) {
        end = span + 1 < trial->span_count ? sample_at(search, trial->keys[span + 1].time)
                                           : trial->end;
        play_span(search, curve, trial->keys + span, first, end);
    }
}

/* Keeps a window's keys if they hold the limits and add at most `price` to the cost. A near miss is
 * fitted again around what it plays, up to `steps` times. */
static bool try_window(const kt_key_search *search, kt_world_curve *curve, fit *self, double price,
                       int steps) {
    const window *trial = &self->trial;
    const kt_rows played = curve->channel.rows[KT_AFTER];
    copy_rows(search->saved, played, played_width(curve), trial->first, trial->end);
    for (; self->cost < INFINITY; steps--) {
        play_window(search, curve, trial);
        const float enough = steps ? hopeless : 1;
        const float largest = measure(search, curve, trial->first, trial->end, enough);
        if (largest > enough) {
            break;
        }
        const double added = added_cost(search, trial->first, trial->end);
        if (largest <= 1 && added <= price) {
            adopt_samples(search, curve, trial->first, trial->end);
            commit(curve, trial, !search->options->keep_values);
            return true;
        }
        if (!steps) {
            break;
        }
        for (size_t s = trial->first; s < trial->end; s++) {
            search->costs[1][s] = cost_at(search, curve, s);
        }
        refit(search, curve, search->costs[1], 0, trial->span_count, self);
        if (added + 2 * self->cost > price) {
            break;
        }
    }
    copy_rows(played, search->saved, played_width(curve), trial->first, trial->end);
    return false;
}

/* The keys up to `reach` places from one, as far as fixed ones allow. Returns where it lies among
 * them, or would if it is `left_out`. */
static uint32_t open_window(const kt_key_search *search, const kt_world_curve *curve,
                            uint32_t center, int reach, bool left_out, window *trial) {
    const kt_listed_key *keys = curve->keys;
    uint32_t place = keys[center].previous;
    uint32_t before = 1;
    for (; before < (uint32_t)reach && !is_fixed(&keys[place]); before++) {
        place = keys[place].previous;
    }
    uint32_t count = 0;
    for (int offset = -(int)before;; offset++, place = keys[place].next) {
        if (offset || !left_out) {
            trial->places[count] = place;
            trial->keys[count++] = keys[place].key;
        }
        if (offset == reach || (offset > 0 && is_fixed(&keys[place]))) {
            break;
        }
    }
    trial->span_count = count - 1;
    trial->first = sample_at(search, trial->keys[0].time);
    trial->end = sample_at(search, trial->keys[count - 1].time);
    return before;
}

static bool remove_key(const kt_key_search *search, kt_world_curve *curve, uint32_t place,
                       double price) {
    fit self = {0};
    if (search->options->keep_values) {
        (void)open_window(search, curve, place, 1, true, &self.trial);
        return keeps_shape(curve, &self.trial, false) && try_window(search, curve, &self, price, 0);
    }
    (void)open_window(search, curve, place, 2, true, &self.trial);
    refit(search, curve, search->costs[0], 0, self.trial.span_count, &self);
    for (uint32_t key = 1; key < self.trial.span_count && self.cost > cheap_enough * price &&
                           self.cost < worth_moving * price;
         key++) {
        place_key(search, curve, key, wide_steps, &self);
    }
    return self.cost < worth_posing * price &&
           try_window(search, curve, &self, price, newton_steps);
}

/* Refits the spans on either side of a key, and moves it. */
static void improve_key(const kt_key_search *search, kt_world_curve *curve, uint32_t place,
                        double price) {
    fit self;
    const uint32_t key = open_window(search, curve, place, 1, false, &self.trial);
    refit(search, curve, search->costs[0], 0, self.trial.span_count, &self);
    place_key(search, curve, key, fine_steps, &self);
    if (self.cost < -least_gain * price) {
        (void)try_window(search, curve, &self, 0, 0);
    }
}

/* Refits a span between two fixed keys. */
static void improve_span(const kt_key_search *search, kt_world_curve *curve, uint32_t place,
                         double price) {
    const uint32_t next = curve->keys[place].next;
    fit self = {
        .trial = {{curve->keys[place].key, curve->keys[next].key}, {place, next}, .span_count = 1}};
    self.trial.first = sample_at(search, self.trial.keys[0].time);
    self.trial.end = sample_at(search, self.trial.keys[1].time);
    refit(search, curve, search->costs[0], 0, 1, &self);
    if (self.cost < -least_gain * price) {
        (void)try_window(search, curve, &self, 0, 0);
    }
}

/* Holds the first value throughout. The lossless rules then drop the last key, if they may. */
static bool flatten(const kt_key_search *search, kt_world_curve *curve, double price) {
    const uint32_t last = curve->shape.curve.count - 1;
    for (uint32_t place = 0; place != KT_NONE; place = curve->keys[place].next) {
        if (curve->keys[place].flags & (KT_KEY_PINNED | KT_KEY_FIXED)) {
            return false;
        }
    }
    fit self = {.trial = {{curve->keys[0].key, curve->keys[last].key}, {0, last}, .span_count = 1}};
    kt_key *keys = self.trial.keys;
    for (uint32_t c = 0; c < curve->shape.curve.width; c++) {
        keys[1].value[c] = keys[0].value[c];
        keys[0].out_slope[c] = keys[1].in_slope[c] = 0;
    }
    self.trial.first = sample_at(search, keys[0].time);
    self.trial.end = search->error.samples.count;
    return try_window(search, curve, &self, price * (curve->count - 1), 0);
}

static bool is_fixed_span(const kt_world_curve *curve, uint32_t place) {
    const uint32_t original = kt_curve_find(&curve->shape.curve, curve->keys[place].key.time);
    return curve->shape.segments[original] & KT_SEGMENT_FIXED;
}

/* Finds what the curve costs as it is, and what other values would. */
static void survey(const kt_key_search *search, const kt_world_curve *curve) {
    const size_t count = search->error.samples.count;
    (void)KT_DISPATCH(kt_world_error_measure)(&search->error, 0, count, INFINITY);
    memcpy(search->totals, search->error.terms.floats, count * sizeof *search->totals);
    for (uint32_t place = 0; curve->keys[place].next != KT_NONE; place = curve->keys[place].next) {
        const kt_key keys[2] = {curve->keys[place].key, curve->keys[curve->keys[place].next].key};
        const size_t first = sample_at(search, keys[0].time);
        const size_t end = sample_at(search, keys[1].time);
        if (!is_fixed_span(curve, place)) {
            play_span(search, curve, keys, first, end);
            adopt_samples(search, curve, first, end);
        }
    }
}

/* Passes over the key after each that goes, so that spans grow evenly. Returns how many went. */
static uint32_t sweep(const kt_key_search *search, kt_world_curve *curve, double price) {
    uint32_t removed = 0;
    for (uint32_t place = 0; place != KT_NONE; place = curve->keys[place].next) {
        kt_listed_key *key = &curve->keys[place];
        if (is_fixed(key) || key->failed) {
            continue;
        }
        key->failed = !remove_key(search, curve, place, price);
        if (!key->failed) {
            curve->keys[key->previous].failed = curve->keys[key->next].failed = false;
            place = key->next;
            removed++;
        }
    }
    curve->count -= removed;
    return removed;
}

void kt_world_curve_reduce(kt_key_search *search, kt_world_curve *curve, double price) {
    const keytrim_options *options = search->options;
    assert(curve->count > 1);
    survey(search, curve);
    if (!options->keep_values && !options->keep_last_keys && flatten(search, curve, price)) {
        curve->count = 1;
        return;
    }
    for (uint32_t place = 0; place != KT_NONE; place = curve->keys[place].next) {
        curve->keys[place].failed = false;
    }
    while (sweep(search, curve, price)) {
    }
    for (uint32_t place = 0; !options->keep_values && curve->keys[place].next != KT_NONE;
         place = curve->keys[place].next) {
        if (!is_fixed(&curve->keys[place])) {
            improve_key(search, curve, place, price);
        } else if (is_fixed(&curve->keys[curve->keys[place].next]) &&
                   !is_fixed_span(curve, place)) {
            improve_span(search, curve, place, price);
        }
    }
}

bool kt_world_curve_restore(kt_key_search *search, const kt_world_curve *curve) {
    const kt_rows *rows = curve->channel.rows;
    const size_t count = search->error.samples.count;
    copy_rows(search->saved, rows[KT_AFTER], played_width(curve), 0, count);
    copy_rows(rows[KT_AFTER], rows[KT_BEFORE], played_width(curve), 0, count);
    if (measure(search, curve, 0, count, 1) <= 1) {
        return true;
    }
    copy_rows(rows[KT_AFTER], search->saved, played_width(curve), 0, count);
    return false;
}

/* ---- Starting and finishing */

bool kt_key_search_start(kt_key_search *search, kt_arena *arena) {
    const size_t count = kt_padded(search->error.samples.count);
    float *rows = kt_alloc_zeroed(arena, count, (KT_TERM_ROWS + 4 + 1) * sizeof *rows);
    search->values = kt_alloc_zeroed(arena, count, sizeof *search->values);
    search->costs[0] = kt_alloc(arena, count, 2 * sizeof(kt_quadratic));
    if (!rows || !search->values || !search->costs[0]) {
        return false;
    }
    search->costs[1] = search->costs[0] + count;
    search->error.terms = (kt_rows){rows, count};
    search->saved = (kt_rows){rows + KT_TERM_ROWS * count, count};
    search->totals = rows + (KT_TERM_ROWS + 4) * count;
    return true;
}

bool kt_world_curve_start(kt_world_curve *curve, const kt_curve_edit *edit, kt_arena *arena) {
    const uint32_t count = edit->curve.count;
    *curve = (kt_world_curve){.keys = kt_alloc(arena, count, sizeof *curve->keys), .count = count};
    if (!curve->keys || !kt_shape_find(edit, arena, &curve->shape)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        curve->keys[i] = (kt_listed_key){.key = kt_curve_key(&edit->curve, i),
                                         .previous = i ? i - 1 : KT_NONE,
                                         .next = i + 1 < count ? i + 1 : KT_NONE,
                                         .flags = edit->flags[i]};
    }
    return true;
}

bool kt_world_curve_finish(const kt_world_curve *curve, kt_curve_edit *edit, kt_arena *arena) {
    kt_key *keys = kt_alloc(arena, edit->curve.count, sizeof *keys);
    uint32_t *places = kt_alloc(arena, edit->curve.count, sizeof *places);
    uint32_t count = 0;
    for (uint32_t place = 0; keys && places && place != KT_NONE; place = curve->keys[place].next) {
        edit->flags[place] = curve->keys[place].flags;
        keys[count] = curve->keys[place].key;
        places[count++] = place;
    }
    const bool done = count && kt_curve_edit_keep(edit, places, count, arena) &&
                      kt_curve_set_keys(&edit->curve, keys, count, arena);
    kt_release(arena, keys);
    kt_release(arena, places);
    return done;
}
