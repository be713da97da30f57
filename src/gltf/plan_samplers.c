/* Which tracks share a timeline, their values or a whole sampler. */
#include "gltf/plan.h"

#include <stdlib.h>
#include <string.h>

typedef struct sharer {
    kt_gltf_plan *plan;
    kt_table arrays;
    /* Extras and extensions keep things apart that are otherwise equal, so they get numbers. */
    kt_table notes;
    uint32_t *accessor_notes; /* 0 until known */
    uint32_t *view_notes;
    uint32_t *targeted; /* per node and path: how many clips animate it; may be NULL */
    bool failed;
} sharer;

void kt_view_copy_members(kt_buffer *text, const kt_gltf_view *view) {
    kt_json_copy_others(text, view->range.json, kt_view_members);
}

void kt_view_copy_extensions(kt_buffer *text, const kt_gltf_view *view) {
    kt_json_copy_others(text, kt_json_get(view->range.json, "extensions"), kt_meshopt_names);
}

static uint32_t number_notes(sharer *s, const kt_buffer *text) {
    s->failed |= text->failed;
    return kt_table_number(&s->notes, &(kt_table_key){.bytes = text->data, .size = text->size},
                           s->notes.count + 1);
}

static uint32_t notes_of_object(sharer *s, const kt_json *object, const char *const *members) {
    kt_buffer text = {.arena = s->plan->job->arena};
    kt_json_copy_others(&text, object, members);
    return number_notes(s, &text);
}

static uint32_t notes_of_accessor(sharer *s, uint32_t index) {
    const kt_gltf_accessor *accessor = &s->plan->file->accessors[index];
    if (accessor->annotated && !s->accessor_notes[index]) {
        s->accessor_notes[index] = notes_of_object(s, accessor->json, kt_accessor_members);
    }
    return s->accessor_notes[index];
}

static uint32_t notes_of_view(sharer *s, uint32_t index) {
    const kt_gltf_view *view = &s->plan->file->views[index];
    if (view->annotated && !s->view_notes[index]) {
        kt_buffer text = {.arena = s->plan->job->arena};
        kt_view_copy_members(&text, view);
        kt_buffer_text(&text, ";");
        kt_view_copy_extensions(&text, view);
        s->view_notes[index] = number_notes(s, &text);
    }
    return s->view_notes[index];
}

/* An array stays in its buffer, which a player may load only with its clip. */
static void find_home(sharer *s, kt_array *array) {
    const kt_gltf *file = s->plan->file;
    const kt_extent *parts = array->source->parts;
    const uint32_t view =
        parts[parts->owner == KT_NONE ? KT_PART_SPARSE_VALUES : KT_PART_DENSE].owner;
    array->buffer = s->plan->spare_buffer;
    if (view != KT_NONE) {
        array->old_view = &file->views[view];
        array->view_notes = notes_of_view(s, view);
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
        array.bytes.size ==
            (size_t)source->count * source->width * kt_component_size(source->component)) {
        return old;
    }
    find_home(s, &array);

    const bool shares = plan->options->dedup || (times && !plan->options->own_times);
    const uint32_t form =
        (uint32_t)array.storage | (uint32_t)source->type << 4 | (uint32_t)times << 8 |
        (array.storage == KT_STORAGE_OPAQUE ? (uint32_t)source->component << 9 : 0);
    const kt_table_key key = {
        {form, shares ? KT_NONE : old, notes_of_accessor(s, old), array.view_notes},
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

static uint32_t mark_used(const kt_gltf_animation *animation, bool *used) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < animation->channel_count; i++) {
        count += !used[animation->channels[i].sampler];
        used[animation->channels[i].sampler] = true;
    }
    return count;
}

/* An extension may name samplers by index. Then all stay in their places, used or not. */
static bool pins_samplers(const kt_gltf_plan *plan, const kt_gltf_animation *animation,
                          uint32_t used_count) {
    return !used_count || kt_json_get(animation->json, "extensions") ||
           (plan->references.incomplete && used_count < animation->sampler_count);
}

static kt_table_key sampler_key(sharer *s, uint32_t clip, const kt_new_sampler *sampler,
                                bool merge) {
    const kt_gltf_sampler *source = sampler->source;
    uint32_t identity = (uint32_t)(source - s->plan->file->animations[clip].samplers) << 2 | 3;
    if (merge && !source->odd) {
        const uint32_t notes =
            source->annotated ? notes_of_object(s, source->json, kt_sampler_members) : 0;
        identity = notes << 2 | sampler->interpolation;
    }
    return (kt_table_key){.tags = {identity, sampler->input, sampler->output}};
}

/* `result` is NULL for a sampler that no channel uses. */
static kt_new_sampler sampler_for(sharer *s, const kt_gltf_sampler *old, const kt_track *result) {
    const kt_gltf_accessor *accessors = s->plan->file->accessors;
    kt_new_sampler sampler = {old, old->input, old->output, old->odd || !result, KT_LINEAR};
    if (sampler.as_it_was) {
        result =
            old->input == KT_NONE || old->output == KT_NONE ? NULL : accessors[old->output].loose;
    }
    if (result && result->count) {
        /* A track that was cut to one key needs no interpolation. */
        if (result->interpolation != KT_STEP || result->count > 1 ||
            accessors[old->input].count == 1) {
            sampler.interpolation = result->interpolation;
        }
        sampler.input = add_array(s, result, true, old->input);
        sampler.output = add_array(s, result, false, old->output);
    }
    return sampler;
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

static int compare_words(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Lists the channels, in the low halves of `order`, in the order in which they get their samplers.
 * With the commonest targets first, channels tend to read alike in all clips, which gzip sees. */
static void order_channels(const sharer *s, const kt_track *results, uint32_t count,
                           uint64_t *order) {
    for (uint32_t i = 0; i < count; i++) {
        const bool counted = s->targeted && results[i].node < s->plan->content->rig.node_count;
        order[i] = (uint64_t) ~(counted ? s->targeted[target_of(&results[i])] : 0) << 32 | i;
    }
    if (s->targeted) {
        qsort(order, count, sizeof *order, compare_words);
    }
}

static bool plan_animation(sharer *s, uint32_t clip, const kt_track *results) {
    kt_gltf_plan *plan = s->plan;
    kt_arena *arena = plan->job->arena;
    const kt_gltf_animation *old = &plan->file->animations[clip];
    kt_new_animation *animation = &plan->animations[clip];
    animation->samplers = kt_alloc(arena, (size_t)old->sampler_count + old->channel_count,
                                   sizeof *animation->samplers);
    animation->channels = kt_alloc(arena, old->channel_count, sizeof *animation->channels);
    uint64_t *order = kt_alloc(arena, old->channel_count, sizeof *order);
    bool *vacant = kt_alloc_zeroed(arena, old->sampler_count, sizeof *vacant);
    if (!animation->samplers || !animation->channels || !order || !vacant) {
        return kt_fail_memory(plan->job->error);
    }
    const uint32_t used_count = mark_used(old, vacant);
    const bool pinned = pins_samplers(plan, old, used_count);
    const bool merges = plan->options->dedup && !pinned;
    for (uint32_t i = 0; pinned && i < old->sampler_count; i++) {
        const kt_gltf_sampler *sampler = &old->samplers[i];
        animation->samplers[animation->sampler_count++] =
            vacant[i] ? (kt_new_sampler){sampler, sampler->input, sampler->output, true, KT_LINEAR}
                      : sampler_for(s, sampler, NULL);
    }
    kt_arena scratch = kt_job_scratch(plan->job);
    kt_table samplers = {.arena = &scratch};
    order_channels(s, results, old->channel_count, order);
    for (uint32_t n = 0; n < old->channel_count; n++) {
        const uint32_t i = (uint32_t)order[n];
        const uint32_t source = old->channels[i].sampler;
        animation->channels[i] = KT_NONE;
        if (!results[i].count && !old->samplers[source].odd) {
            if (pinned && vacant[source]) {
                animation->samplers[source] = sampler_for(s, &old->samplers[source], NULL);
            }
            continue;
        }
        const kt_new_sampler sampler = sampler_for(s, &old->samplers[source], &results[i]);
        const kt_table_key key = sampler_key(s, clip, &sampler, merges);
        const uint32_t next = pinned && vacant[source] ? source : animation->sampler_count;
        const bool shares = merges || used_count < old->channel_count;
        animation->channels[i] = shares ? kt_table_number(&samplers, &key, next) : next;
        if (animation->channels[i] == next) {
            animation->samplers[next] = sampler;
            animation->sampler_count += next == animation->sampler_count;
            vacant[source] = false;
        }
    }
    kt_arena_clear(&scratch);
    kt_release(arena, order);
    return !(s->failed || samplers.failed || s->arrays.failed || s->notes.failed) ||
           kt_fail_memory(plan->job->error);
}

void kt_plan_mark_kept(const kt_gltf_plan *plan, bool *accessors) {
    for (uint32_t a = 0; a < plan->file->animation_count; a++) {
        for (uint32_t i = 0; i < plan->animations[a].sampler_count; i++) {
            const kt_new_sampler *sampler = &plan->animations[a].samplers[i];
            kt_set_flag(accessors, plan->accessors.old_count, sampler->input);
            kt_set_flag(accessors, plan->accessors.old_count, sampler->output);
        }
    }
}

/* An accessor goes if animation used it, and nothing does any more. */
static bool free_accessors(kt_gltf_plan *plan) {
    const uint32_t count = plan->accessors.old_count;
    bool *freed = plan->accessors.freed = kt_alloc_zeroed(plan->job->arena, count, sizeof *freed);
    bool *kept = kt_alloc_zeroed(plan->job->arena, count, sizeof *kept);
    if (!freed || !kept) {
        return kt_fail_memory(plan->job->error);
    }
    kt_mark_animation(plan->file, freed);
    kt_plan_mark_kept(plan, kept);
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
    sharer s = {.plan = plan, .arrays.arena = job->arena, .notes.arena = job->arena};
    plan->spare_buffer = kt_spare_buffer(file);
    size_t channels = 0;
    for (uint32_t a = 0; a < file->animation_count; a++) {
        channels += (size_t)file->animations[a].channel_count + file->animations[a].sampler_count;
    }
    plan->accessors.old_count = file->accessor_count;
    plan->animations = kt_alloc_zeroed(job->arena, file->animation_count, sizeof *plan->animations);
    plan->arrays = kt_alloc(job->arena, 2 * channels, sizeof *plan->arrays);
    s.accessor_notes = kt_alloc_zeroed(job->arena, file->accessor_count, sizeof *s.accessor_notes);
    s.view_notes = kt_alloc_zeroed(job->arena, file->view_count, sizeof *s.view_notes);
    if (!plan->animations || !plan->arrays || !s.accessor_notes || !s.view_notes) {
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
        ok = kt_plan_drops(plan, a) || plan_animation(&s, a, results[a].tracks);
    }
    return ok && free_accessors(plan);
}
