/* Tries each allowed storage format with the fewest keys and with each timeline on offer, and keeps
 * the candidate of least cost. */
#include "reduce/track/choose.h"

#include <string.h>

/* The share of a new regular timeline's cost that its first user is charged. Later tracks are
 * likely to want it too, and in a long clip, where no other can be shared, very likely. */
#define REGULAR_SHARE 0.2
#define LONG_SHARE 0.05

/* Quantization steps, as shares of the tolerance: the coarsest worth the time to try, since
 * sensitivities are upper bounds, and one so fine that a finer format would hardly save a key. */
#define COARSEST_STEP 2.0
#define FINE_STEP 0.15
/* On a grid each bit of a seam is paid for, so it is only this fine, for a planted joint. */
#define SEAM_STEP 0.03

/* ---- Timelines */

static const uint32_t STRIDES[] = {1, 2, 4, 8, 16};
#define STRIDE_COUNT (sizeof STRIDES / sizeof *STRIDES)

/* Once so many shared timelines have failed a track, the shorter ones hardly ever pass. */
enum { MOST_MISSES = 4 };

/* Two keys count as shared: most tracks that have two have the same. */
static bool is_shared(const kt_shared_timelines *shared, const uint32_t *at, uint32_t count) {
    bool found = count < 3;
    for (size_t i = 0; i < shared->count && !found; i++) {
        found =
            shared->lines[i].count == count && !memcmp(shared->lines[i].at, at, count * sizeof *at);
    }
    return found;
}

/* The sample of each of a track's keys. */
static uint32_t *locate(kt_arena *arena, const kt_error_metric *samples, const kt_track *track) {
    uint32_t *at = kt_alloc(arena, track->count, sizeof *at);
    for (uint32_t k = 0, s = 0; k < track->count; k++) {
        while (s + 1 < samples->count && samples->times[s] < track->times[k]) {
            s++;
        }
        at[k] = s;
    }
    return at;
}

/* Adds a timeline, if it is new and there is room. */
static void share_timeline(kt_shared_timelines *shared, const uint32_t *at, uint32_t count) {
    if (shared->count == KT_MOST_SHARED_TIMELINES || is_shared(shared, at, count)) {
        return;
    }
    size_t place = shared->count++;
    for (; place > 0 && shared->lines[place - 1].count > count; place--) {
        shared->lines[place] = shared->lines[place - 1];
    }
    shared->lines[place] = (kt_timeline){kt_copy(shared->arena, at, count, sizeof *at), count};
}

/* Whether the samples start and end with the original, are no more, and hold its pinned keys. */
static bool suits(const kt_fitter *fitter, const kt_candidate_track *fit) {
    const uint32_t *keys = fitter->key_samples;
    if (fit->count > fitter->key_count || fit->at[0] != keys[0] ||
        fit->at[fit->count - 1] != keys[fitter->key_count - 1]) {
        return false;
    }
    for (uint32_t pin = 0, k = 0; pin < fitter->track->pinned_count; pin++) {
        const uint32_t key = fitter->track->pinned[pin] - fitter->first_key;
        while (key < fitter->key_count && fit->at[k] < keys[key]) {
            k++;
        }
        if (key < fitter->key_count && fit->at[k] != keys[key]) {
            return false;
        }
    }
    return true;
}

/* Gives `fit` the samples of one option: all the keys, then every second, fourth and so on, then
 * the shared timelines. Tells whether the track can use them, as it always can the first. */
static bool take_option(const kt_shared_timelines *shared, const kt_fitter *fitter, size_t option,
                        kt_candidate_track *fit) {
    /* A sparse timeline that passes in one window of a long clip would fail in another. */
    if (option > 0 && fitter->seamed) {
        return false;
    }
    if (option >= STRIDE_COUNT) {
        const kt_timeline *line = &shared->lines[option - STRIDE_COUNT];
        fit->count = line->count;
        memcpy(fit->at, line->at, line->count * sizeof *line->at);
        return suits(fitter, fit) && fit->count < fitter->key_count;
    }
    fit->count = 0;
    for (uint32_t key = 0; key + 1 < fitter->key_count; key += STRIDES[option]) {
        fit->at[fit->count++] = fitter->key_samples[key];
    }
    fit->at[fit->count++] = fitter->key_samples[fitter->key_count - 1];
    return option == 0 || (!is_shared(shared, fit->at, fit->count) && suits(fitter, fit));
}

/* ---- Candidates */

typedef struct chooser {
    const kt_fitter *fitter;
    const kt_choice *choice;
    const kt_costs *costs;
    kt_decimator decimator;
    kt_candidate_track trial;
    kt_candidate_track best; /* of no keys until something passes */
    double best_cost;
    float *times; /* room to store a fit */
    void *bytes;
} chooser;

/* A fit as far as its cost depends on it. */
static kt_track priced(const chooser *self, const kt_candidate_track *fit, bool values) {
    kt_track track = *self->fitter->track;
    track.count = fit->count;
    track.key_size = (uint32_t)kt_quantized_key_size(&track, &fit->quantization);
    track.storage =
        fit->quantization.storage == KT_STORAGE_OPAQUE ? track.storage : fit->quantization.storage;
    track.times = self->times;
    track.stored = self->bytes;
    for (uint32_t k = 0; self->costs->compressed && k < fit->count; k++) {
        self->times[k] = self->fitter->metric->times[fit->at[k]];
    }
    if (self->costs->compressed && values) {
        kt_candidate_store(self->fitter, fit, self->bytes);
    }
    return track;
}

static double timeline_cost(const chooser *self, const kt_candidate_track *fit, double share) {
    /* A packed stream lists all of a clip's times anyway. */
    if (is_shared(self->choice->timelines, fit->at, fit->count) ||
        (self->costs->packed && fit->count == self->fitter->key_count)) {
        return 0;
    }
    return share * kt_cost_times(self->costs, priced(self, fit, false).times, fit->count);
}

static double regular_share(const chooser *self) {
    return self->fitter->seamed ? LONG_SHARE : REGULAR_SHARE;
}

/* Takes the trial, which passed, if it is the cheapest so far. */
static void consider(chooser *self, double timeline_share) {
    const kt_candidate_track *fit = &self->trial;
    const kt_track *track = self->fitter->track;
    for (size_t k = 0; !self->costs->compressed && k < fit->count; k++) {
        if (!kt_quantization_plays_well(self->choice->settings, &fit->quantization, track,
                                        kt_candidate_key_at(self->fitter, fit, k).value,
                                        self->choice->sensitivity)) {
            return;
        }
    }
    const kt_track stored = priced(self, fit, true);
    const double values = kt_cost_values(self->costs, &stored);
    const double cost = values + timeline_cost(self, fit, timeline_share) +
                        self->fitter->objective->key_cost * fit->count;
    if (cost < self->best_cost) {
        self->best_cost = cost;
        kt_candidate_copy(self->fitter, fit, &self->best);
    }
}

static bool is_dense(const chooser *self) {
    const kt_choice *choice = self->choice;
    /* Keys that even a lossless run removes would count against the clip, and the density of
     * weights is only an upper bound. */
    return choice->density > self->fitter->objective->dense &&
           (self->costs->compressed || (choice->exact->count == self->fitter->track->count &&
                                        self->fitter->track->path != KT_PATH_WEIGHTS));
}

static int coarsest_precision(const chooser *self, const kt_quantization *quantization) {
    const int whole = kt_quantization_usable_precision(quantization, self->fitter->track->path,
                                                       COARSEST_STEP / self->choice->sensitivity,
                                                       self->choice->largest);
    /* A grid has steps between that and the next coarser, and the nearer half often pass. */
    return whole - kt_quantization_octave(quantization) / 2;
}

/* Finds about the coarsest precision, from the trial's up to `finest`, at which all the keys pass.
 * A fit that fails ends early, so it is quicker to climb than to halve the range. On a grid, trying
 * every step would save under 2%. */
static bool refine_precision(chooser *self, int finest) {
    kt_quantization *quantization = &self->trial.quantization;
    take_option(self->choice->timelines, self->fitter, 0, &self->trial);
    while (quantization->precision <= finest && !kt_refit_values(self->fitter, &self->trial)) {
        const int half_octave = (kt_quantization_octave(quantization) + 1) / 2;
        quantization->precision += quantization->precision + half_octave > finest ? 1 : half_octave;
    }
    return quantization->precision <= finest;
}

/* Uncompressed keys cost the same whatever their values, so most timelines need no fitting. */
static bool may_be_cheapest(const chooser *self) {
    const kt_track sized = priced(self, &self->trial, false);
    return self->costs->compressed ||
           kt_cost_values(self->costs, &sized) +
                   timeline_cost(self, &self->trial, regular_share(self)) <
               self->best_cost;
}

/* Tries all the keys, the fewest, and each timeline on offer. Sparser keys need finer values, since
 * both spend the same tolerance: where there is a choice, one bit more is best. */
static void choose_keys(chooser *self, kt_quantization finest) {
    kt_candidate_track *trial = &self->trial;
    const bool filtered = kt_quantization_is_filtered(&finest);
    trial->quantization = finest;
    trial->quantization.precision = filtered ? coarsest_precision(self, &finest) : 0;
    const bool all_pass = (filtered || is_dense(self)) && refine_precision(self, finest.precision);
    if (all_pass) {
        consider(self, regular_share(self));
    }
    if (all_pass ? is_dense(self) : filtered) {
        return;
    }
    const int coarse = filtered ? trial->quantization.precision : 0;
    const int octave = kt_quantization_octave(&finest);
    const int finer = coarse + (self->fitter->objective->key_cost > 0 ? 4 : 1) * octave;
    const int fine = finer < finest.precision ? finer : finest.precision;
    trial->quantization.precision = fine;
    if (!kt_decimate(self->fitter, &self->decimator, false, trial)) {
        return;
    }
    const uint32_t fewest = trial->count;
    consider(self, 1);
    const kt_shared_timelines *shared = self->choice->timelines;
    const size_t options = self->fitter->objective->key_cost > 0 ? 0 : STRIDE_COUNT + shared->count;
    for (size_t option = options, misses = 0; option-- > all_pass;) {
        /* Once a timeline has beaten the fewest keys, a longer one does not beat it. */
        const bool beaten = self->costs->compressed && self->best.count > fewest;
        const bool hopeful =
            (option < STRIDE_COUNT || misses < MOST_MISSES) &&
            take_option(shared, self->fitter, option, trial) && trial->count >= fewest &&
            !(beaten && trial->count > self->best.count) &&
            trial->count <= self->fitter->objective->spare * fewest && may_be_cheapest(self);
        for (trial->quantization.precision = fine;
             hopeful && trial->quantization.precision >= coarse &&
             kt_refit_values(self->fitter, trial);
             trial->quantization.precision -= octave) {
            consider(self, regular_share(self));
        }
        misses += hopeful && trial->quantization.precision == fine;
    }
}

static void choose_format(chooser *self) {
    const kt_choice *choice = self->choice;
    const kt_allowed_formats formats =
        self->fitter->seamed || self->costs->packed
            ? (kt_allowed_formats){{self->fitter->seam}, 1}
            : kt_allowed_formats_of(choice->settings, self->fitter->track, choice->largest);
    for (const kt_quantization *quantization = formats.quantizations;
         quantization != formats.quantizations + formats.count; quantization++) {
        const double step = kt_quantization_step(quantization) * choice->sensitivity;
        choose_keys(self, *quantization);
        /* With very few keys, floats can still win by their shorter description. */
        if (self->costs->compressed ? self->best.count > 0
                                    : self->best.count > 4 && step < FINE_STEP) {
            break;
        }
    }
}

/* Keeps all the window's keys, as near the original as the quantization has them. */
static void keep_all(const kt_fitter *fitter, kt_quantization quantization,
                     kt_candidate_track *fit) {
    fit->quantization = quantization;
    fit->count = fitter->key_count;
    for (uint32_t k = 0; k < fit->count; k++) {
        fit->at[k] = fitter->key_samples[k];
        kt_candidate_key_keep(fitter, &quantization, fit->at[k],
                              kt_candidate_key_at(fitter, fit, k));
    }
}

/* The kind of storage is fixed for all windows, so this always ends with a fit. */
static void follow_format(chooser *self, kt_track_format format) {
    kt_candidate_track *trial = &self->trial;
    const kt_quantization *finest = &self->fitter->seam;
    trial->quantization = format.quantization;
    if (format.all_keys) {
        trial->quantization.precision -=
            kt_quantization_is_filtered(finest) &&
            format.quantization.precision > coarsest_precision(self, finest);
        if (!refine_precision(self, finest->precision)) {
            keep_all(self->fitter, *finest, trial);
        }
    } else {
        while (!kt_decimate(self->fitter, &self->decimator,
                            trial->quantization.precision >= finest->precision, trial)) {
            trial->quantization.precision++;
        }
    }
    kt_candidate_copy(self->fitter, trial, &self->best);
}

static bool still_passes(const kt_fitter *fitter, const kt_track *track, const uint32_t *at) {
    const uint32_t last = track->count - 1;
    bool passes = fitter->seamed ||
                  (kt_fitter_constant_error2(fitter, kt_key_value(track, 0), 0, at[0] + 1) <= 1 &&
                   kt_fitter_constant_error2(fitter, kt_key_value(track, last), at[last],
                                             fitter->metric->count) <= 1);
    for (size_t k = 1; k <= last && passes; k++) {
        const float *key = track->values + k * fitter->floats;
        passes =
            kt_fitter_span_error(fitter, at[k - 1], key - fitter->floats, at[k], key, 1).error2 <=
            1;
    }
    return passes;
}

/* What a track's first `count` keys cost as they are. */
static double exact_cost(const chooser *self, const kt_track *track, uint32_t count) {
    kt_track part = *track;
    part.count = count;
    return kt_cost_values(self->costs, &part) / (track->sharers + 1.0) +
           self->fitter->objective->key_cost * count;
}

/* The original or its lossless form, if no fit is cheaper. Other tracks may share their values. */
static const kt_track *exact_if_cheaper(chooser *self) {
    const kt_track *const tracks[] = {self->fitter->track, self->choice->exact};
    const kt_track *chosen = NULL;
    for (size_t i = 0; i < 2; i++) {
        const kt_track *track = tracks[i];
        /* A part of the keys is usually enough to tell. */
        if ((i && kt_track_unchanged(tracks[0], track)) ||
            exact_cost(self, track, track->count / 3) >= self->best_cost) {
            continue;
        }
        const kt_candidate_track keys = {
            .count = track->count, .at = locate(self->fitter->arena, self->fitter->metric, track)};
        const double cost = exact_cost(self, track, track->count) +
                            timeline_cost(self, &keys, i ? 1 : REGULAR_SHARE);
        if (cost < self->best_cost &&
            (!self->best.count || still_passes(self->fitter, track, keys.at))) {
            self->best_cost = cost;
            chosen = track;
        }
    }
    return chosen;
}

/* Sets the best fit, or returns a track to take as it is. */
static const kt_track *choose(chooser *self) {
    const kt_fitter *fitter = self->fitter;
    if (fitter->key_count < 2) {
        keep_all(fitter, fitter->seam, &self->best);
        return fitter->seamed ? NULL : fitter->track;
    }
    if (!self->choice->format) {
        choose_format(self);
    }
    if (!fitter->seamed) {
        /* Where the tracks above have left no room, the original would do no better. */
        self->trial.quantization = fitter->seam;
        if (!self->best.count && kt_decimate(fitter, &self->decimator, true, &self->trial)) {
            consider(self, 1);
        }
        return exact_if_cheaper(self);
    }
    if (!self->best.count) {
        follow_format(self, self->choice->format ? *self->choice->format
                                                 : (kt_track_format){fitter->seam, false});
    }
    return NULL;
}

kt_track kt_choose(kt_arena *arena, const kt_fitter *fitter, const kt_choice *choice,
                   kt_track_format *format) {
    kt_track constant;
    if (kt_choose_constant(arena, fitter, choice, &constant)) {
        return constant;
    }
    const size_t count = fitter->metric->count;
    kt_fitter gridded = *fitter;
    gridded.gridded = true;
    kt_quantization_center(&gridded.seam, choice->rest);
    if (fitter->seamed && fitter->seam.storage == KT_STORAGE_GRID) {
        gridded.seam.precision = kt_quantization_usable_precision(
            &fitter->seam, fitter->track->path,
            SEAM_STEP * choice->settings->planted / choice->sensitivity, choice->largest);
    }
    gridded.sensitivity = (float)choice->sensitivity;
    chooser self = {.fitter = &gridded,
                    .choice = choice,
                    .costs = &choice->settings->costs,
                    .decimator = kt_decimator_make(fitter),
                    .trial = kt_candidate_make(fitter, count),
                    .best = kt_candidate_make(fitter, count),
                    .best_cost = INFINITY,
                    .times = kt_alloc(fitter->arena, count, sizeof(float)),
                    .bytes = kt_alloc(fitter->arena, count,
                                      fitter->track->key_size +
                                          fitter->width * kt_storage_size(KT_STORAGE_GRID))};
    const kt_track *exact = choose(&self);
    if (exact) {
        share_timeline(choice->timelines, locate(fitter->arena, fitter->metric, exact),
                       exact->count);
        return *exact;
    }
    if (format) {
        *format = (kt_track_format){self.best.quantization, self.best.count == fitter->key_count &&
                                                                self.best.count > 2 &&
                                                                fitter->objective->key_cost == 0};
    }
    if (self.costs->compressed) {
        kt_refit_flatten(&gridded, &self.best);
    }
    share_timeline(choice->timelines, self.best.at, self.best.count);
    return kt_track_from_candidate(arena, &gridded, &self.best);
}

bool kt_choose_again(const kt_fitter *fitter, kt_shared_timelines *timelines,
                     const kt_track *result) {
    const uint32_t *at = locate(fitter->arena, fitter->metric, result);
    const bool passes = still_passes(fitter, result, at);
    if (passes) {
        share_timeline(timelines, at, result->count);
    }
    return passes;
}
