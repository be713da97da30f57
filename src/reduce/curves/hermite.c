/* Knot removal for splines (Lyche and Morken, 1987): a key goes, the keys around it are refitted by
 * Newton's method, and the result stays if every error is within its limit. */
#include "reduce/curves/hermite.h"

#include <string.h>

#include "anim/math.h"

/* These trade keys for time. A window that misses its limits is fitted again so many times, unless
 * it passed one by more than the root of `hopeless`. */
static const int newton_steps = 5;
static const float hopeless = 4;
/* As multiples of the price: the fitted costs under which a window's keys are moved and under which
 * it is measured, and the gain for which one that loses no key is. */
static const double worth_moving = 3;
static const double worth_measuring = 1.5;
static const double worth_improving = 0.02;
/* A window that costs less is tried before its keys move, which takes most of the time. */
static const double negligible = 2;
/* A key's first step is its room over this. */
static const size_t first_steps = 6;

/* A curve is rewritten only if it loses more than one key in so many. */
static const uint32_t worth_rewriting = 12;

/* Seconds. Keys are not moved closer than this. */
static const float least_gap = 0.002F;

typedef struct fitter {
    const kt_key_search *search;
    kt_hermite_curve *curve;
    kt_spline trial;
    kt_span_cost sums[KT_SPLINE_SPANS][2]; /* those that a span has, and a spare for a move */
} fitter;

static bool is_end(const kt_listed_key *key) {
    return key->previous == KT_NONE || key->next == KT_NONE;
}

static bool is_fixed(const kt_listed_key *key) {
    return is_end(key) || key->key.flags & (KT_KEY_PINNED | KT_KEY_FIXED);
}

/* ---- Playing */

void kt_hermite_play(const kt_key_search *search, kt_hermite_curve *curve) {
    uint32_t sample = 0;
    for (uint32_t place = 0; place != KT_NONE; place = curve->keys[place].next) {
        kt_listed_key *key = &curve->keys[place];
        const kt_key *next = key->next == KT_NONE ? NULL : &curve->keys[key->next].key;
        const uint32_t first = sample;
        while (sample < search->count && search->times[sample] < key->key.time) {
            sample++;
        }
        key->sample = sample;
        while (sample < search->count && (!next || search->times[sample] < next->time)) {
            sample++;
        }
        KT_DISPATCH(kt_span_play)(search, &curve->shape, &key->key, next, first, sample);
    }
}

/* Makes what was last measured the present state of some samples. */
static void adopt_samples(const kt_key_search *search, size_t first, size_t end) {
    search->expand(search, first, end, search->quadratics[0]);
    memcpy(search->kept_costs + first, search->costs + first, (end - first) * sizeof(float));
}

static void survey(const kt_key_search *search, kt_hermite_curve *curve) {
    kt_hermite_play(search, curve);
    (void)search->measure(search, 0, search->count);
    adopt_samples(search, 0, search->count);
}

/* ---- Fitting a window */

/* The shape's first key at or after one of a window's. */
static uint32_t original_after(const kt_shape *shape, const kt_spline *trial, uint32_t key) {
    const uint32_t before = trial->originals[key];
    return before + (shape->curve.times[before] < trial->keys[key].time);
}

/* Sums the costs of one span. A key that a hold now reaches takes the hold's value. */
static void sum_span(fitter *self, const kt_components *quadratics, uint32_t span) {
    const kt_shape *shape = &self->curve->shape;
    kt_spline *trial = &self->trial;
    kt_key *keys = trial->keys + span;
    kt_span_cost *sum = &self->sums[span][trial->spans[span] == self->sums[span]];
    KT_DISPATCH(kt_span_cost_sum)
    (self->search, quadratics, trial->samples[span], trial->samples[span + 1], keys, sum);
    trial->spans[span] = sum;
    sum->held = 0;
    const uint32_t end = original_after(shape, trial, span + 1);
    for (uint32_t i = trial->originals[span]; i < end; i++) {
        const unsigned fresh = shape->segments[i] & shape->components & ~sum->held;
        for (uint32_t c = 0; fresh && c < shape->curve.width; c++) {
            if (fresh >> c & 1) {
                const float value = kt_shape_value(shape, i, c);
                keys[0].value[c] = span ? value : keys[0].value[c];
                keys[1].value[c] = span + 1 < trial->span_count ? value : keys[1].value[c];
            }
        }
        sum->held |= fresh;
    }
}

static double fit(fitter *self, bool applies) {
    return KT_DISPATCH(kt_spline_fit)(self->search->rows, self->curve->shape.components,
                                      &self->trial, applies);
}

/* Sums the spans from `first` to before `end` anew, and finds what a fit of all would cost. */
static void refit(fitter *self, const kt_components *quadratics, uint32_t first, uint32_t end) {
    kt_spline *trial = &self->trial;
    for (uint32_t span = first; span < end; span++) {
        sum_span(self, quadratics, span);
    }
    trial->cost = fit(self, false);
}

/* Fits the keys, corrects them where that keeps the curve's shape, and tells whether they then
 * do. */
static bool fit_to_shape(fitter *self) {
    const kt_shape *shape = &self->curve->shape;
    const bool fitted = !self->curve->deletes_only;
    kt_spline *trial = &self->trial;
    if (fitted) {
        (void)fit(self, true);
    }
    for (uint32_t i = 1; fitted && self->curve->alone && i < trial->span_count; i++) {
        kt_shape_clamp(shape, &trial->keys[i]);
    }
    bool keeps = true;
    for (uint32_t i = 0; keeps && i < trial->span_count; i++) {
        const uint32_t to = original_after(shape, trial, i + 1);
        if (fitted) {
            kt_shape_correct(shape, trial->originals[i], to, trial->keys + i);
        }
        keeps = kt_shape_allows(shape, trial->originals[i], to, trial->keys + i);
    }
    for (uint32_t i = 0; keeps && fitted && i <= trial->span_count; i++) {
        keeps = !(trial->smooth[i] & kt_shape_corners(shape, &trial->keys[i]));
    }
    return keeps;
}

static uint8_t smooth_bits(const fitter *self, uint32_t key) {
    const kt_spline *trial = &self->trial;
    return self->curve->keys[trial->places[key]].smooth
               ? kt_shape_smooth(&self->curve->shape, trial->originals[key], trial->keys[key].time)
               : 0;
}

/* Moves an inner key to one of the key times, if that costs less. */
static bool move_key(fitter *self, const kt_components *quadratics, uint32_t key, size_t index) {
    const kt_key_search *search = self->search;
    kt_spline *trial = &self->trial;
    const float time = index < search->key_times.count ? search->key_times.times[index] : NAN;
    if (!(time - trial->keys[key - 1].time > least_gap &&
          trial->keys[key + 1].time - time > least_gap)) {
        return false;
    }
    const kt_spline was = *trial;
    trial->keys[key].time = time;
    uint32_t sample = trial->samples[key - 1];
    uint32_t original = trial->originals[key - 1];
    while (search->times[sample] < time) {
        sample++;
    }
    while (self->curve->shape.curve.times[original + 1] <= time) {
        original++;
    }
    trial->samples[key] = sample;
    trial->originals[key] = original;
    trial->smooth[key] = smooth_bits(self, key);
    refit(self, quadratics, key - 1, key + 1);
    const bool better = trial->cost < was.cost;
    if (!better) {
        *trial = was;
    }
    return better;
}

/* Moves a key downhill, by steps that start at a share of the room that it has, and halve. */
static void place_key(fitter *self, const kt_components *quadratics, uint32_t key) {
    const kt_sample_times times = self->search->key_times;
    const kt_key *keys = self->trial.keys;
    const size_t room = kt_sample_times_find(times, keys[key + 1].time) -
                        kt_sample_times_find(times, keys[key - 1].time);
    size_t index = kt_sample_times_find(times, keys[key].time - least_gap / 2);
    for (size_t steps = room / first_steps + 1; steps; steps /= 2) {
        if (move_key(self, quadratics, key, index + steps)) {
            index += steps;
        } else if (move_key(self, quadratics, key, index - steps)) {
            index -= steps;
        }
    }
}

/* ---- Trials */

static void add_key(fitter *self, uint32_t place) {
    const kt_listed_key *key = &self->curve->keys[place];
    kt_spline *trial = &self->trial;
    const uint32_t i = ++trial->span_count;
    trial->keys[i] = key->key;
    trial->places[i] = place;
    trial->originals[i] = key->original;
    trial->samples[i] = key->sample;
    trial->smooth[i] = smooth_bits(self, i);
}

/* Fits the keys from `before` places before one to `after` places after it, as far as fixed ones
 * allow. Returns where it lies among them, or would if it is `left_out`. */
static uint32_t open_window(fitter *self, uint32_t center, int before, int after, bool left_out) {
    const kt_listed_key *keys = self->curve->keys;
    uint32_t place = center;
    int offset = 0;
    for (; offset > -before && !(offset && is_fixed(&keys[place])); offset--) {
        place = keys[place].previous;
    }
    const uint32_t index = (uint32_t)-offset;
    self->trial.span_count = UINT32_MAX;
    for (;; offset++, place = keys[place].next) {
        if (offset || !left_out) {
            add_key(self, place);
        }
        if (offset == after || (offset > 0 && is_fixed(&keys[place]))) {
            break;
        }
    }
    self->trial.cost = 0;
    if (!self->curve->deletes_only) {
        refit(self, self->search->quadratics[0], 0, self->trial.span_count);
    }
    return index;
}

static void commit(const fitter *self) {
    const kt_spline *trial = &self->trial;
    for (uint32_t i = 0; i <= trial->span_count; i++) {
        kt_listed_key *key = &self->curve->keys[trial->places[i]];
        key->key = trial->keys[i];
        key->key.flags |= self->curve->deletes_only ? 0 : KT_KEY_REFITTED;
        key->original = trial->originals[i];
        key->sample = trial->samples[i];
        key->previous = i ? trial->places[i - 1] : key->previous;
        key->next = i < trial->span_count ? trial->places[i + 1] : key->next;
    }
}

/* Plays the trial, up to and at its last key, and returns the largest squared share of a limit. */
static float measure_trial(const fitter *self) {
    const kt_spline *trial = &self->trial;
    const uint32_t *samples = trial->samples;
    const uint32_t last = trial->span_count;
    for (uint32_t i = 0; i < last; i++) {
        KT_DISPATCH(kt_span_play)
        (self->search, &self->curve->shape, &trial->keys[i], &trial->keys[i + 1], samples[i],
         samples[i + 1]);
    }
    const size_t end = samples[last] + (samples[last] < self->search->count);
    KT_DISPATCH(kt_span_play)
    (self->search, &self->curve->shape, &trial->keys[last], NULL, samples[last], end);
    return self->search->measure(self->search, samples[0], end);
}

static double added_cost(const kt_key_search *search, size_t first, size_t end) {
    kt_quad sums = {0};
    for (; first + 4 <= end; first += 4) {
        sums += kt_quad_load(search->costs + first) - kt_quad_load(search->kept_costs + first);
    }
    for (; first < end; first++) {
        sums[0] += search->costs[first] - search->kept_costs[first];
    }
    return kt_quad_dot(sums, (kt_quad){1, 1, 1, 1});
}

/* Keeps the trial if it holds the limits and adds at most `price` to the cost. A near miss is
 * fitted again around what it plays, up to `steps` times. */
static bool try_window(fitter *self, double price, int steps) {
    const kt_key_search *search = self->search;
    const size_t first = self->trial.samples[0];
    const size_t end = self->trial.samples[self->trial.span_count];
    for (; isfinite(self->trial.cost) && fit_to_shape(self); steps--) {
        const float largest = measure_trial(self);
        const double added = added_cost(search, first, end);
        if (largest <= 1 && added <= price && search->accepts(search, first, end)) {
            adopt_samples(search, first, end);
            commit(self);
            return true;
        }
        if (!steps || !(largest <= hopeless)) {
            break;
        }
        search->expand(search, first, end, search->quadratics[1]);
        refit(self, search->quadratics[1], 0, self->trial.span_count);
        if (added + 2 * self->trial.cost > price) {
            break;
        }
    }
    return false;
}

static bool remove_key(fitter *self, uint32_t place, double price) {
    const kt_spline *trial = &self->trial;
    /* Smooth keys have less freedom, so more of them must share the change. */
    const int reach = self->curve->deletes_only ? 1 : 2 + self->curve->smooth;
    const uint32_t gap = open_window(self, place, reach, reach, true);
    if (self->curve->deletes_only) {
        return try_window(self, self->curve->alone ? INFINITY : price, 0);
    }
    price *= self->curve->alone ? trial->samples[trial->span_count] - trial->samples[0] : 1;
    if (trial->cost < negligible && try_window(self, price, 0)) {
        return true;
    }
    for (uint32_t key = gap - 1; key <= gap && trial->cost < worth_moving * price; key++) {
        if (key > 0 && key < trial->span_count) {
            place_key(self, self->search->quadratics[0], key);
        }
    }
    return trial->cost < worth_measuring * price && try_window(self, price, newton_steps);
}

/* Refits the spans on either side of a key, and moves it. */
static void improve_key(fitter *self, uint32_t place, double price) {
    place_key(self, self->search->quadratics[0], open_window(self, place, 1, 1, false));
    if (self->trial.cost < -worth_improving * price) {
        (void)try_window(self, 0, 0);
    }
}

/* Holds the first value throughout. The lossless rules then drop the last key, if they may. */
static bool flatten(fitter *self, double price) {
    const kt_key_search *search = self->search;
    kt_hermite_curve *curve = self->curve;
    uint32_t last = 0;
    for (uint32_t place = 0; place != KT_NONE; place = curve->keys[last = place].next) {
        if (curve->keys[place].key.flags & (KT_KEY_PINNED | KT_KEY_FIXED)) {
            return false;
        }
    }
    KT_DISPATCH(kt_span_play)(search, &curve->shape, &curve->keys->key, NULL, 0, search->count);
    if (!(search->measure(search, 0, search->count) <= 1) ||
        (!curve->alone && added_cost(search, 0, search->count) > price * (curve->count - 1)) ||
        !search->accepts(search, 0, search->count - 1)) {
        return false;
    }
    kt_spline *trial = &self->trial;
    trial->span_count = UINT32_MAX;
    add_key(self, 0);
    add_key(self, last);
    for (uint32_t c = 0; c < curve->shape.curve.width; c++) {
        trial->keys[1].value[c] = trial->keys[0].value[c];
        trial->keys[0].out_slope[c] = trial->keys[1].in_slope[c] = 0;
    }
    commit(self);
    curve->count = 1;
    return true;
}

/* Passes over the key after each that goes, so that spans grow evenly. Returns how many went. */
static uint32_t sweep(fitter *self, double price) {
    kt_listed_key *keys = self->curve->keys;
    uint32_t removed = 0;
    for (uint32_t place = 0; place != KT_NONE; place = keys[place].next) {
        kt_listed_key *key = &keys[place];
        if (is_fixed(key) || key->failed) {
            continue;
        }
        key->failed = !remove_key(self, place, price);
        if (!key->failed) {
            keys[key->previous].failed = keys[key->next].failed = false;
            place = key->next;
            removed++;
        }
    }
    self->curve->count -= removed;
    return removed;
}

void kt_hermite_reduce(const kt_key_search *search, kt_hermite_curve *curve, double price) {
    fitter self = {.search = search, .curve = curve};
    assert(curve->count > 1);
    survey(search, curve);
    if (!curve->deletes_only && !search->keeps_last_keys && flatten(&self, price)) {
        return;
    }
    for (uint32_t place = 0; place != KT_NONE; place = curve->keys[place].next) {
        curve->keys[place].failed = false;
    }
    while (sweep(&self, price)) {
    }
    for (uint32_t place = 0;
         !curve->alone && !curve->deletes_only && curve->keys[place].next != KT_NONE;
         place = curve->keys[place].next) {
        if (!is_fixed(&curve->keys[place])) {
            improve_key(&self, place, price);
        }
    }
}

void kt_hermite_smooth(const kt_key_search *search, kt_hermite_curve *curve) {
    fitter self = {.search = search, .curve = curve};
    survey(search, curve);
    for (uint32_t place = 0; place != KT_NONE; place = curve->keys[place].next) {
        kt_listed_key *key = &curve->keys[place];
        if (key->smooth || !(key->key.flags & KT_KEY_REFITTED)) {
            key->smooth = true;
            continue;
        }
        key->smooth = true;
        (void)open_window(&self, place, key->previous == KT_NONE ? 0 : 2,
                          key->next == KT_NONE ? 0 : 2, false);
        key->smooth = try_window(&self, INFINITY, newton_steps);
    }
}

/* ---- Mending */

/* Lists again the key that the search began with at `index`, if it lies within the span after
 * `place`. Returns the place that it gets, or else that one. */
static uint32_t restore_key(const fitter *self, uint32_t place, uint32_t index) {
    const kt_hermite_curve *curve = self->curve;
    kt_listed_key *keys = curve->keys;
    const uint32_t next = keys[place].next;
    const kt_key key = kt_edit_key(&curve->start, index);
    if (next == place + 1 || key.time - keys[place].key.time <= least_gap ||
        keys[next].key.time - key.time <= least_gap) {
        return place;
    }
    const uint32_t later = index > place ? index : place + 1;
    const uint32_t unused = later < next ? later : next - 1;
    keys[unused] = (kt_listed_key){key,
                                   place,
                                   next,
                                   kt_curve_find(&curve->shape.curve, key.time),
                                   keys[place].sample,
                                   .smooth = curve->smooth};
    while (self->search->times[keys[unused].sample] < key.time) {
        keys[unused].sample++;
    }
    return keys[place].next = keys[next].previous = unused;
}

/* Tries the span after `place` with none, either and both of the first keys on each side of
 * `time`. */
static void mend_span(fitter *self, uint32_t place, float time) {
    kt_hermite_curve *curve = self->curve;
    const uint32_t next = curve->keys[place].next;
    const uint32_t before = kt_curve_find(&curve->start.curve, time);
    for (unsigned sides = 0; sides < 4; sides++) {
        const uint32_t first = sides & 1 ? restore_key(self, place, before) : place;
        const uint32_t second = sides & 2 ? restore_key(self, first, before + 1) : first;
        const int added = (first != place) + (second != first);
        (void)open_window(self, place, !is_fixed(&curve->keys[place]), 2 + added, false);
        if (try_window(self, INFINITY, newton_steps)) {
            curve->count += (uint32_t)added + (curve->count == 1);
            return;
        }
        curve->keys[place].next = next;
        curve->keys[next].previous = place;
    }
}

void kt_hermite_mend(const kt_key_search *search, kt_hermite_curve *curve, kt_sample_times times) {
    fitter self = {.search = search, .curve = curve};
    survey(search, curve);
    size_t i = kt_sample_times_find(times, curve->keys->key.time);
    for (uint32_t place = 0; curve->keys[place].next != KT_NONE;) {
        const kt_listed_key *key = &curve->keys[place];
        const kt_listed_key *next = &curve->keys[key->next];
        if (i == times.count || times.times[i] >= next->key.time) {
            place = key->next;
            continue;
        }
        const bool kept = is_fixed(key) && is_fixed(next) && key->next == place + 1;
        KT_DISPATCH(kt_span_play)
        (search, &curve->shape, &key->key, &next->key, key->sample, next->sample);
        if (!kept && search->measure(search, key->sample, next->sample) > 1) {
            mend_span(&self, place, times.times[i]);
        }
        i++;
    }
}

/* ---- Starting and finishing */

void kt_key_search_start(kt_key_search *search, kt_arena *arena) {
    const size_t size = search->rows + 2;
    search->values = kt_alloc_zeroed(arena, search->count, sizeof *search->values);
    search->costs = kt_alloc(arena, search->count, 2 * sizeof(float));
    search->quadratics[0] = kt_alloc(arena, search->count, 2 * size * sizeof(kt_components));
    search->kept_costs = search->costs + search->count;
    search->quadratics[1] = search->quadratics[0] + search->count * size;
}

/* The outer slopes of a curve's ends do not play. In the list they are the speeds that it had
 * there, which a smooth end then keeps. */
void kt_hermite_start(kt_hermite_curve *curve, kt_arena *arena) {
    const uint32_t count = curve->count = curve->start.curve.count;
    kt_listed_key *keys = curve->keys =
        curve->keys ? curve->keys : kt_alloc(arena, count, sizeof *keys);
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = (kt_listed_key){
            .key = kt_edit_key(&curve->start, i),
            .previous = i ? i - 1 : KT_NONE,
            .next = i + 1 < count ? i + 1 : KT_NONE,
            .original = kt_curve_find(&curve->shape.curve, curve->start.curve.times[i])};
        keys[i].smooth = curve->smooth || (is_fixed(&keys[i]) && !is_end(&keys[i]));
    }
    memcpy(keys[0].key.in_slope, keys[0].key.out_slope, sizeof keys->key.in_slope);
    memcpy(keys[count - 1].key.out_slope, keys[count - 1].key.in_slope, sizeof keys->key.in_slope);
}

bool kt_hermite_is_worth_rewriting(const kt_hermite_curve *curve) {
    const uint32_t before = curve->shape.curve.count;
    return (before - curve->count) * worth_rewriting > before;
}

kt_curve_edit kt_hermite_finish(const kt_hermite_curve *curve, kt_arena *arena) {
    kt_curve_edit edit = curve->start;
    kt_key *keys = kt_alloc(arena, curve->count + 1, sizeof *keys);
    uint32_t count = 0;
    for (uint32_t place = 0; place != KT_NONE; place = curve->keys[place].next, count++) {
        keys[count] = curve->keys[place].key;
        keys[count].source = edit.sources[kt_curve_find(&edit.curve, keys[count].time)];
    }
    const kt_key ends[] = {kt_edit_key(&edit, 0), kt_edit_key(&edit, edit.curve.count - 1)};
    memcpy(keys[0].in_slope, ends[0].in_slope, sizeof ends->in_slope);
    memcpy(keys[count - 1].out_slope, ends[1].out_slope, sizeof ends->out_slope);
    kt_edit_set_keys(&edit, keys, count, arena);
    kt_release(arena, keys);
    return edit;
}
