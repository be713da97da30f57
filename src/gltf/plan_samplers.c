/* Which tracks share a timeline, their values or a whole sampler. */
#include "gltf/plan.h"

#include <string.h>

typedef struct sharer {
    kt_gltf_plan *plan;
    kt_table arrays;
    uint32_t *targeted; /* per node and path: how many clips animate it; may be NULL */
} sharer;

/* An array stays in its buffer, which a player may load only with its clip. */
static void find_home(const kt_gltf_plan *plan, kt_array *array) {
    const kt_gltf *file = plan->file;
    const kt_extent *parts = array->source->parts;
    const uint32_t view =
        parts[parts->owner == KT_NONE ? KT_PART_SPARSE_VALUES : KT_PART_DENSE].owner;
    array->buffer = plan->spare_buffer;
    if (view != KT_NONE) {
        array->old_view = &file->views[view];
        const uint32_t buffer = kt_view_stored(array->old_view)->owner;
        array->buffer = kt_takes_arrays(&file->buffers[buffer]) ? buffer : array->buffer;
    }
}

/* Codes that only a stream can hold become the floats that they play as. */
static kt_array array_of(const kt_track *track, bool times) {
    const bool floats = times || (kt_storage_played(track->storage) == KT_STORAGE_FLOAT &&
                                  track->storage != KT_STORAGE_EXPONENTIAL);
    const float *numbers = times ? track->times : track->values;
    const uint32_t key_size =
        floats ? (uint32_t)(sizeof *numbers * (times ? 1 : kt_key_floats(track))) : track->key_size;
    return (kt_array){
        .track = track,
        .is_times = times,
        .bytes = {floats ? (const void *)numbers : track->stored, (size_t)track->count * key_size},
        .storage = floats ? KT_STORAGE_FLOAT : track->storage,
        .key_size = key_size};
}

/* The id of the accessor that holds a track's times or values, which were in accessor `old`. */
static uint32_t add_array(sharer *s, const kt_track *track, bool times, uint32_t old) {
    kt_gltf_plan *plan = s->plan;
    kt_array array = array_of(track, times);
    const kt_gltf_accessor *source = array.source = &plan->file->accessors[old];
    /* A sparse accessor that is still right is likely smaller than its dense form. */
    const bool dense = source->parts[KT_PART_DENSE].owner != KT_NONE && !source->sparse_count;
    if (!dense && !source->loose && array.bytes.data == source->stored &&
        array.bytes.size == (size_t)source->count * source->size) {
        return old;
    }
    find_home(plan, &array);

    const bool shares = plan->options->dedup || (times && !plan->options->own_times);
    const uint32_t form =
        (uint32_t)array.storage | (uint32_t)source->type << 4 | (uint32_t)times << 8 |
        (array.storage == KT_STORAGE_OPAQUE ? (uint32_t)source->component << 9 : 0);
    const kt_table_key key = {
        {form, shares ? KT_NONE : old, source->notes, array.old_view ? array.old_view->notes : 0},
        array.bytes.data,
        array.bytes.size};
    const uint32_t next = plan->accessors.new_count;
    const bool may_repeat = shares || times || source->users > 1;
    const uint32_t number = may_repeat ? kt_table_number(&s->arrays, &key, next) : next;
    if (number == next) {
        plan->arrays[plan->accessors.new_count++] = array;
    }
    return plan->accessors.old_count + number;
}

/* `result` is NULL for a sampler that no channel uses. That, like an odd one, keeps its accessors,
 * unless they lie in no view. */
static kt_gltf_sampler sampler_for(sharer *s, kt_gltf_sampler sampler, const kt_track *result) {
    static const kt_json modes[] = {
        {"\"LINEAR\"", 8, 1}, {"\"STEP\"", 6, 1}, {"\"CUBICSPLINE\"", 13, 1}};
    const kt_gltf_accessor *accessors = s->plan->file->accessors;
    if (result && !sampler.odd) {
        /* A track that was cut to one key needs no interpolation. */
        const bool cut = result->interpolation == KT_STEP && result->count == 1 &&
                         accessors[sampler.input].count > 1;
        sampler.interpolation = &modes[cut ? KT_LINEAR : result->interpolation];
    } else if (sampler.input != KT_NONE && sampler.output != KT_NONE) {
        result = accessors[sampler.output].loose;
    }
    if (result && result->count) {
        sampler.input = add_array(s, result, true, sampler.input);
        sampler.output = add_array(s, result, false, sampler.output);
    }
    return sampler;
}

/* Channels share a sampler that is equal, and either came from the same `source` or may merge. */
static kt_table_key key_of(const kt_gltf_sampler *sampler, uint32_t source, bool merges) {
    const uint32_t identity = merges && !sampler->odd ? KT_NONE : source;
    return (kt_table_key){{identity, sampler->notes, sampler->input, sampler->output},
                          sampler->interpolation,
                          sampler->odd ? 0 : sizeof *sampler->interpolation};
}

static bool same_keys(const kt_track *original, const kt_track *result) {
    const size_t count = original->count;
    return kt_track_unchanged(original, result) ||
           (count == result->count && original->storage == result->storage &&
            memcmp(original->times, result->times, count * sizeof *result->times) == 0 &&
            memcmp(original->stored, result->stored, count * result->key_size) == 0);
}

static size_t target_of(const kt_track *track) {
    return (size_t)track->node * KT_PATH_PROPERTY + track->path;
}

static bool count_targets(sharer *s, const kt_clip *results) {
    const kt_gltf_content *content = s->plan->content;
    s->targeted = kt_alloc_zeroed(s->plan->job->arena, content->rig.node_count,
                                  KT_PATH_PROPERTY * sizeof *s->targeted);
    for (size_t c = 0; s->targeted && c < content->clip_count; c++) {
        for (size_t i = 0; i < results[c].track_count; i++) {
            const kt_track *track = &results[c].tracks[i];
            if (track->count && track->node < content->rig.node_count) {
                s->targeted[target_of(track)]++;
            }
        }
    }
    return s->targeted || kt_fail_memory(s->plan->job->error);
}

/* Lists the channels, in the low halves of `order`, in the order in which they get their samplers.
 * With the commonest targets first, channels tend to read alike in all clips, which gzip sees. */
static void order_channels(const sharer *s, const kt_track *results, uint32_t count,
                           uint64_t *order) {
    for (uint32_t i = 0; i < count; i++) {
        const bool counted = s->targeted && results[i].node < s->plan->content->rig.node_count;
        order[i] = (uint64_t) ~(counted ? s->targeted[target_of(&results[i])] : 0) << 32 | i;
    }
    kt_sort_by_word(order, count, sizeof *order);
}

static bool plan_animation(sharer *s, uint32_t clip, const kt_track *results) {
    kt_gltf_plan *plan = s->plan;
    kt_arena *arena = plan->job->arena;
    const kt_gltf_animation *old = &plan->file->animations[clip];
    kt_gltf_animation *animation = &plan->animations[clip];
    *animation = *old;
    animation->samplers = kt_alloc(arena, (size_t)old->sampler_count + old->channel_count,
                                   sizeof *animation->samplers);
    uint32_t *places = animation->channel_samplers =
        kt_alloc(arena, old->channel_count, sizeof *places);
    uint64_t *order = kt_alloc(arena, old->channel_count, sizeof *order);
    enum { UNUSED, USED, PLACED };
    uint8_t *states = kt_alloc_zeroed(arena, old->sampler_count, sizeof *states);
    if (!animation->samplers || !places || !order || !states) {
        return kt_fail_memory(plan->job->error);
    }
    uint32_t used = 0;
    for (uint32_t i = 0; i < old->channel_count; i++) {
        used += states[old->channel_samplers[i]] == UNUSED;
        states[old->channel_samplers[i]] = USED;
    }
    /* An extension may name samplers by index. Then all stay in their places, used or not. */
    const bool pinned =
        !used || old->pinned || (plan->references.incomplete && used < old->sampler_count);
    const bool merges = plan->options->dedup && !pinned;
    animation->sampler_count = pinned ? old->sampler_count : 0;
    kt_table samplers = {.arena = arena};
    order_channels(s, results, old->channel_count, order);
    for (uint32_t n = 0; n < old->channel_count; n++) {
        const uint32_t i = (uint32_t)order[n];
        const uint32_t source = old->channel_samplers[i];
        places[i] = KT_NONE;
        if (!results[i].count && !old->samplers[source].odd) {
            continue;
        }
        const kt_gltf_sampler sampler = sampler_for(s, old->samplers[source], &results[i]);
        const kt_table_key key = key_of(&sampler, source, merges);
        const uint32_t next =
            pinned && states[source] != PLACED ? source : animation->sampler_count;
        places[i] =
            merges || used < old->channel_count ? kt_table_number(&samplers, &key, next) : next;
        if (places[i] == next) {
            animation->samplers[next] = sampler;
            animation->sampler_count += next == animation->sampler_count;
            states[source] = PLACED;
        }
    }
    for (uint32_t i = 0; pinned && i < old->sampler_count; i++) {
        if (states[i] != PLACED) {
            animation->samplers[i] = sampler_for(s, old->samplers[i], NULL);
        }
    }
    return !(samplers.failed || s->arrays.failed) || kt_fail_memory(plan->job->error);
}

/* An accessor goes if animation used it, and nothing does any more. */
static bool free_accessors(kt_gltf_plan *plan) {
    const uint32_t count = plan->accessors.old_count;
    bool *freed = plan->accessors.freed = kt_alloc_zeroed(plan->job->arena, count, sizeof *freed);
    bool *kept = kt_alloc_zeroed(plan->job->arena, count, sizeof *kept);
    if (!freed || !kept) {
        return kt_fail_memory(plan->job->error);
    }
    kt_mark_animation(plan->file, plan->file->animations, freed);
    kt_mark_animation(plan->file, plan->animations, kept);
    kt_mark_referenced(&plan->references, KT_TO_ACCESSOR, kept);
    for (uint32_t i = 0; i < count; i++) {
        freed[i] = freed[i] && !kept[i];
    }
    return true;
}

bool kt_plan_samplers(kt_gltf_plan *plan) {
    const kt_clip *results = plan->results;
    kt_job *job = plan->job;
    const kt_gltf *file = plan->file;
    sharer s = {.plan = plan, .arrays.arena = job->arena};
    plan->spare_buffer = kt_spare_buffer(file);
    size_t channels = 0;
    for (uint32_t a = 0; a < file->animation_count; a++) {
        channels += (size_t)file->animations[a].channel_count + file->animations[a].sampler_count;
    }
    plan->accessors.old_count = file->accessor_count;
    plan->animations = kt_alloc_zeroed(job->arena, file->animation_count, sizeof *plan->animations);
    plan->arrays = kt_alloc(job->arena, 2 * channels, sizeof *plan->arrays);
    if (!plan->animations || !plan->arrays) {
        return kt_fail_memory(job->error);
    }
    bool ok = plan->packs || !kt_plan_compresses(plan) || count_targets(&s, results);
    for (uint32_t a = 0; ok && a < file->animation_count; a++) {
        for (uint32_t i = 0; !kt_plan_loses(plan, a) && i < file->animations[a].channel_count;
             i++) {
            assert(i < results[a].track_count);
            plan->keys_changed =
                plan->keys_changed ||
                !same_keys(&plan->content->clips[a].tracks[i], &results[a].tracks[i]);
        }
        ok = plan->packs || kt_plan_loses(plan, a) || plan_animation(&s, a, results[a].tracks);
    }
    return ok && free_accessors(plan);
}
