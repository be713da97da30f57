/* Which tracks share a timeline, their values or a whole sampler. */
#include "gltf/plan.h"

typedef struct sharer {
    kt_gltf_plan *plan;
    const kt_gltf_animation *animation; /* the old one that is being planned */
    kt_table arrays;
    uint32_t *targeted; /* per node and path: how many clips animate it; may be NULL */
} sharer;

/* ---- Arrays */

static bool takes_arrays(const kt_gltf_buffer *buffer) {
    return buffer->bytes.data && buffer->needed && !buffer->fixed;
}

/* Loose clips must go somewhere, so they get a new buffer if need be. */
static uint32_t find_spare_buffer(const kt_gltf *file) {
    for (uint32_t i = 0; i < file->buffer_count; i++) {
        if (takes_arrays(&file->buffers[i])) {
            return i;
        }
    }
    const size_t count = file->animations.count;
    return count && file->animations.items[count - 1].loose ? file->buffer_count : KT_NONE;
}

/* An array stays in its buffer, which a player may load only with its clip. */
static void find_home(const kt_gltf *file, kt_array *array) {
    const kt_gltf_accessor *source = array->source;
    if (source->part_count) {
        array->old_view = &file->views[source->parts[source->dense ? 0 : 1].owner];
        const uint32_t buffer = array->old_view->stored.owner;
        array->buffer = takes_arrays(&file->buffers[buffer]) ? buffer : array->buffer;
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
        .bytes = kt_bytes_at(floats ? numbers : track->stored, (size_t)track->count * key_size),
        .storage = floats ? KT_STORAGE_FLOAT : track->storage,
        .key_size = key_size};
}

/* The id of the accessor that holds a track's times or values, which were in accessor `old`. */
static uint32_t add_array(sharer *s, const kt_track *track, bool times, uint32_t old) {
    kt_gltf_plan *plan = s->plan;
    kt_array array = array_of(track, times);
    const kt_gltf_accessor *source = array.source = &s->animation->accessors[old];
    array.buffer = plan->spare_buffer;
    if (!s->animation->loose) {
        /* A sparse accessor that is still right is likely smaller than its dense form. */
        if ((!source->dense || source->sparse_count) && array.bytes.data == source->stored &&
            array.bytes.size == (size_t)source->count * kt_element_size(source)) {
            return old;
        }
        array.named = source->named;
        find_home(plan->file, &array);
    }
    const bool shares = plan->options->caller->dedup || (times && !plan->options->own_times);
    const uint32_t form =
        (uint32_t)array.storage | (uint32_t)source->type << 4 | (uint32_t)times << 8 |
        (array.storage == KT_STORAGE_OPAQUE ? (uint32_t)source->component << 9 : 0);
    const kt_table_key key = {{form, shares ? KT_NONE : s->animation->first_id + old, source->notes,
                               array.old_view ? array.old_view->notes : 0},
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

/* ---- Samplers */

/* `keys` is NULL for a sampler that no channel uses. That, like an odd one, keeps its accessors,
 * unless they are loose. */
static kt_gltf_sampler sampler_for(sharer *s, kt_gltf_sampler sampler, const kt_track *keys) {
    const kt_gltf_accessor *accessors = s->animation->accessors;
    if (keys && !sampler.odd) {
        /* A track that was cut to one key needs no interpolation. */
        const bool cut = keys->interpolation == KT_STEP && keys->count == 1 &&
                         accessors[sampler.input].count > 1;
        sampler.interpolation = cut ? KT_LINEAR : keys->interpolation;
    }
    if (keys && (!sampler.odd || s->animation->loose)) {
        /* Without keys, the output was not checked, and may have no type. */
        const uint32_t output = accessors[sampler.output].width ? sampler.output : sampler.input;
        sampler.input = add_array(s, keys, true, sampler.input);
        sampler.output = add_array(s, keys, false, output);
    }
    for (int side = 0; side < 2; side++) {
        const uint32_t id = side ? sampler.output : sampler.input;
        if (id < s->plan->accessors.old_count) {
            s->plan->still_animated[id] = true;
        }
    }
    return sampler;
}

/* Channels share a sampler that is equal, and either came from the same `source` or may merge. */
static kt_table_key key_of(const kt_gltf_sampler *sampler, uint32_t source, bool merges) {
    const char *mode = sampler->odd ? "" : kt_interpolation_names[sampler->interpolation];
    const uint32_t identity = merges && !sampler->odd ? KT_NONE : source;
    return (kt_table_key){
        {identity, sampler->notes, sampler->input, sampler->output}, mode, strlen(mode)};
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

static uint32_t *count_targets(const kt_gltf_plan *plan) {
    const kt_scene *scene = &plan->content->scene;
    uint32_t *counts =
        kt_alloc_zeroed(plan->arena, scene->rig.node_count, KT_PATH_PROPERTY * sizeof *counts);
    for (size_t c = 0; c < scene->clip_count; c++) {
        for (size_t i = 0; i < plan->results[c].track_count; i++) {
            const kt_track *track = &plan->results[c].tracks[i];
            if (track->count && track->node < scene->rig.node_count) {
                counts[target_of(track)]++;
            }
        }
    }
    return counts;
}

/* Lists the channels, in the low halves of words, in the order in which they get their samplers.
 * With the commonest targets first, channels tend to read alike in all clips, which gzip sees. */
static const uint64_t *order_channels(const sharer *s, const kt_track *results, uint32_t count) {
    uint64_t *order = kt_alloc(s->plan->arena, count, sizeof *order);
    for (uint32_t i = 0; i < count; i++) {
        const bool counted =
            s->targeted && results[i].node < s->plan->content->scene.rig.node_count;
        order[i] = (uint64_t) ~(counted ? s->targeted[target_of(&results[i])] : 0) << 32 | i;
    }
    kt_sort_by_word(order, count, sizeof *order);
    return order;
}

static uint32_t count_used(const kt_gltf_animation *animation) {
    uint32_t used = 0;
    for (uint32_t i = 0; i < animation->sampler_count; i++) {
        used += animation->samplers[i].used;
    }
    return used;
}

/* In a stream, each channel has a sampler of its own. */
static kt_gltf_animation plan_animation(sharer *s, size_t clip) {
    kt_gltf_plan *plan = s->plan;
    const kt_gltf_animation *old = s->animation;
    const uint32_t used = count_used(old);
    /* An extension may name samplers by index. Then all stay in their places, used or not. */
    const bool spares = used < old->sampler_count && (!used || plan->references.incomplete);
    const bool pinned = old->pinned || (spares && !old->loose && !plan->packs);
    const bool merges = plan->options->caller->dedup && !pinned;
    const bool shares = !plan->packs && (merges || used < old->channel_count);
    kt_gltf_animation made = *old;
    made.samplers = kt_alloc(plan->arena, (size_t)old->sampler_count + old->channel_count,
                             sizeof *made.samplers);
    made.channel_samplers = kt_alloc(plan->arena, old->channel_count, sizeof(uint32_t));
    made.sampler_count = pinned ? old->sampler_count : 0;
    bool *placed = kt_alloc_zeroed(plan->arena, old->sampler_count, sizeof *placed);
    kt_table samplers = {.arena = plan->arena};
    const uint64_t *order = order_channels(s, plan->results[clip].tracks, old->channel_count);
    for (uint32_t n = 0; n < old->channel_count; n++) {
        const uint32_t i = (uint32_t)order[n];
        const uint32_t source = old->channel_samplers[i];
        const kt_track *keys = kt_keys_to_write(plan->content, plan->results, clip, i);
        made.channel_samplers[i] = KT_NONE;
        if (!keys) {
            continue;
        }
        const kt_gltf_sampler sampler =
            plan->packs ? old->samplers[source] : sampler_for(s, old->samplers[source], keys);
        plan->gains_pointers |=
            old->moved && kt_gltf_extension(old->channels[i].target, KT_POINTER_NAME);
        const kt_table_key key = key_of(&sampler, source, merges);
        const uint32_t next = pinned && !placed[source] ? source : made.sampler_count;
        made.channel_samplers[i] = shares ? kt_table_number(&samplers, &key, next) : next;
        if (made.channel_samplers[i] == next) {
            made.samplers[next] = sampler;
            made.sampler_count += next == made.sampler_count;
            placed[source] = true;
        }
    }
    for (uint32_t i = 0; pinned && i < old->sampler_count; i++) {
        if (!placed[i]) {
            made.samplers[i] = sampler_for(s, old->samplers[i], NULL);
        }
    }
    return made;
}

/* Why a sampler cannot be stored without its accessors, or NULL. */
static const char *find_obstacle(const kt_gltf_animation *animation,
                                 const kt_gltf_sampler *sampler) {
    if (!sampler->used) {
        return animation->pinned ? "only an extension can be using it" : NULL;
    }
    const kt_gltf_accessor *input = &animation->accessors[sampler->input];
    const kt_gltf_accessor *output = &animation->accessors[sampler->output];
    if (input->obstacle || output->obstacle) {
        return input->obstacle ? input->obstacle : output->obstacle;
    }
    return sampler->odd && output->component == KT_UNSIGNED_INT
               ? "its integers may be too large for floats"
               : NULL;
}

static void plan_clip(sharer *s, size_t clip) {
    kt_gltf_plan *plan = s->plan;
    const kt_gltf_animation *old = s->animation = &plan->file->animations.items[clip];
    for (uint32_t i = 0; (plan->packs || old->loose) && i < old->sampler_count; i++) {
        const char *cause = find_obstacle(old, &old->samplers[i]);
        if (cause) {
            kt_refuse(plan->job->error, KEYTRIM_ERROR_UNSUPPORTED,
                      "animations[%zu].samplers[%u]: cannot be packed or moved: %s", clip, i,
                      cause);
        }
    }
    assert(old->channel_count <= plan->results[clip].track_count);
    for (uint32_t i = 0; !plan->keys_changed && i < old->channel_count; i++) {
        plan->keys_changed =
            !same_keys(&plan->content->scene.clips[clip].tracks[i], &plan->results[clip].tracks[i]);
    }
    plan->animations[clip] = plan_animation(s, clip);
}

void kt_plan_samplers(kt_gltf_plan *plan) {
    const kt_gltf *file = plan->file;
    const uint32_t count = plan->accessors.old_count = file->accessor_count;
    sharer s = {.plan = plan,
                .arrays.arena = plan->arena,
                .targeted = !plan->packs && kt_plan_compresses(plan) ? count_targets(plan) : NULL};
    size_t channels = 0;
    for (size_t c = 0; c < file->animations.count; c++) {
        channels += file->animations.items[c].channel_count;
    }
    plan->spare_buffer = find_spare_buffer(file);
    plan->animations =
        kt_alloc_zeroed(plan->arena, file->animations.count, sizeof *plan->animations);
    plan->arrays = kt_alloc(plan->arena, 2 * channels, sizeof *plan->arrays);
    plan->still_animated = kt_alloc_zeroed(plan->arena, count, sizeof(bool));
    for (size_t c = 0; c < file->animations.count; c++) {
        if (!kt_plan_loses(plan, c)) {
            plan_clip(&s, c);
        }
    }
    /* An accessor goes if animation used it, and nothing does any more. */
    plan->accessors.freed = kt_alloc(plan->arena, count, sizeof(bool));
    for (uint32_t i = 0; i < count; i++) {
        plan->accessors.freed[i] = file->accessors[i].animated && !plan->still_animated[i] &&
                                   !plan->references.used[KT_TO_ACCESSOR][i];
    }
}
