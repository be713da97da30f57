/* Turns candidate keys into tracks, as they are stored, and joins the tracks of windows. */
#include <assert.h>
#include <string.h>

#include "reduce/track/fit.h"

size_t kt_quantized_key_size(const kt_track *track, const kt_quantization *quantization) {
    return quantization->storage == KT_STORAGE_OPAQUE
               ? track->key_size
               : track->width * kt_storage_size(quantization->storage);
}

/* In a seamed window the ends have the quantization `seam`, and so do the keys of holds. */
static bool is_on_seam(const kt_fitter *fitter, const kt_candidate_track *fit, size_t index) {
    if (index == 0 || index + 1 == fit->count) {
        return true;
    }
    if (!kt_intent_holds(&fitter->intent, fit->at[index - 1], fit->at[index + 1])) {
        return false;
    }
    const kt_candidate_key key = kt_candidate_key_at(fitter, fit, index);
    kt_quantization_value(&fitter->seam, key.code, fitter->one_value);
    return !memcmp((const void *)fitter->one_value, (const void *)key.value,
                   fitter->width * sizeof *key.value);
}

void kt_candidate_store(const kt_fitter *fitter, const kt_candidate_track *fit, void *stored) {
    const size_t size = kt_quantized_key_size(fitter->track, &fit->quantization);
    for (size_t k = 0; k < fit->count; k++) {
        const int32_t *code = kt_candidate_key_at(fitter, fit, k).code;
        char *key = (char *)stored + k * size;
        if (fit->quantization.storage == KT_STORAGE_OPAQUE) {
            memcpy(key, (const char *)fitter->track->stored + (uint32_t)code[0] * size, size);
        } else {
            const bool seam = fitter->seamed && is_on_seam(fitter, fit, k);
            kt_quantization_store(seam ? &fitter->seam : &fit->quantization, code, key);
        }
    }
}

/* A track whose arrays are to be filled. */
typedef struct new_track {
    kt_track track;
    float *times;
    float *values;
    char *stored;
} new_track;

static new_track track_like(kt_arena *arena, const kt_track *model,
                            const kt_quantization *quantization, uint32_t count) {
    new_track made = {.track = *model};
    kt_track *track = &made.track;
    track->count = count;
    track->pinned = NULL;
    track->pinned_count = 0;
    track->key_size = (uint32_t)kt_quantized_key_size(model, quantization);
    track->storage =
        quantization->storage == KT_STORAGE_OPAQUE ? model->storage : quantization->storage;
    track->times = made.times = kt_alloc(arena, count, sizeof(float));
    track->values = made.values = kt_alloc(arena, count, kt_key_floats(model) * sizeof(float));
    track->stored = made.stored = track->storage == KT_STORAGE_FLOAT
                                      ? (char *)made.values
                                      : kt_alloc(arena, count, track->key_size);
    return made;
}

static void negate(const new_track *made, size_t key) {
    const kt_quantization quantization = {.storage = made->track.storage, .width = 4};
    float *value = made->values + 4 * key;
    int32_t code[4];
    for (int c = 0; c < 4; c++) {
        value[c] = -value[c];
    }
    kt_quantization_round(&quantization, value, code);
    kt_quantization_store(&quantization, code, made->stored + key * made->track.key_size);
}

/* Some players blend quaternions without looking at their signs, so neighbours must agree. The last
 * float keeps its bits, though. If that leaves one change of sign, which the original had too, it
 * goes in the shortest span. */
static void align_signs(const new_track *made) {
    const kt_track *track = &made->track;
    const bool signed_storage = track->storage == KT_STORAGE_FLOAT ||
                                track->storage == KT_STORAGE_SNORM8 ||
                                track->storage == KT_STORAGE_SNORM16;
    if (track->path != KT_PATH_ROTATION || track->interpolation != KT_LINEAR || !signed_storage) {
        return;
    }
    const float *times = track->times;
    bool negated = false;
    size_t shortest = 1;
    for (size_t k = 1; k < track->count; k++) {
        negated = kt_quaternion_dot(kt_key_value(track, k), kt_key_value(track, k - 1)) < 0;
        if (negated) {
            negate(made, k);
        }
        shortest = times[k] - times[k - 1] < times[shortest] - times[shortest - 1] ? k : shortest;
    }
    for (size_t k = shortest; negated && track->storage == KT_STORAGE_FLOAT && k < track->count;
         k++) {
        negate(made, k);
    }
}

kt_track kt_track_from_candidate(kt_arena *arena, const kt_fitter *fitter,
                                 const kt_candidate_track *fit) {
    const new_track made = track_like(arena, fitter->track, &fit->quantization, fit->count);
    for (size_t k = 0; k < fit->count; k++) {
        made.times[k] = fitter->metric->times[fit->at[k]];
    }
    memcpy(made.values, fit->values, fit->count * fitter->floats * sizeof(float));
    if (made.track.storage != KT_STORAGE_FLOAT) {
        kt_candidate_store(fitter, fit, made.stored);
    }
    return made.track;
}

kt_track kt_constant_track(kt_arena *arena, const kt_track *track, kt_quantization quantization,
                           const float *value) {
    const new_track made =
        track_like(arena, track, &quantization, track->count < 2 ? track->count : 2);
    int32_t *code = kt_alloc(arena, track->width, sizeof *code);
    kt_quantization_round(&quantization, value, code);
    for (size_t k = 0; k < made.track.count; k++) {
        made.times[k] = track->times[k ? track->count - 1 : 0];
        kt_quantization_value(&quantization, code, made.values + k * track->width);
        kt_quantization_store(&quantization, code, made.stored + k * made.track.key_size);
    }
    kt_release(arena, code);
    return made.track;
}

kt_track kt_tracks_join(kt_arena *arena, const kt_track *parts, size_t count, size_t stride,
                        bool realign) {
    const kt_track *model = parts;
    uint32_t most = 0;
    for (size_t i = 0; i < count; i++) {
        most += parts[i * stride].count;
        model = parts[i * stride].count ? &parts[i * stride] : model;
    }
    new_track made =
        track_like(arena, model, &(kt_quantization){.storage = KT_STORAGE_OPAQUE}, most);
    const size_t floats = kt_key_floats(model);
    size_t at = 0;
    for (size_t i = 0; i < count; i++) {
        const kt_track *part = &parts[i * stride];
        if (part->count) {
            assert(part->storage == model->storage);
            const size_t skip = at && part->times[0] == made.times[at - 1];
            const size_t taken = part->count - skip;
            memcpy(made.times + at, part->times + skip, taken * sizeof(float));
            memcpy(made.values + at * floats, part->values + skip * floats,
                   taken * floats * sizeof(float));
            if (model->storage != KT_STORAGE_FLOAT) {
                memcpy(made.stored + at * model->key_size,
                       (const char *)part->stored + skip * model->key_size,
                       taken * model->key_size);
            }
            at += taken;
        }
    }
    made.track.count = (uint32_t)at;
    if (realign) {
        align_signs(&made);
    }
    return made.track;
}
