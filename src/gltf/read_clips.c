/* Animations as clips, with a track for each channel. */
#include "gltf/read.h"

#include <float.h>
#include <math.h>

/* A file with thousands of odd channels gets this many warnings about them, and a count. */
enum { MOST_WARNINGS = 20 };

/* Returns why the track is to be frozen, or NULL. */
static const char *read_target(kt_reader *r, const kt_json *target, kt_track *track) {
    static const char *const names[] = {"node", "path", "extensions", NULL};
    const kt_json *members[3];
    kt_json_pick(target, names, members);
    if (!kt_json_is_string(members[1])) {
        kt_read_invalid(r, "no target path");
    }
    const kt_json *pointer = kt_json_get(kt_json_get(members[2], KT_POINTER_NAME), "pointer");
    const kt_path path = (kt_path)kt_json_choose(members[1], kt_path_names);
    if (!pointer && members[0] && path != KT_PATH_PROPERTY) {
        track->node = kt_read_index(r, members[0], r->file->nodes.count, "node");
        track->path = path;
        return NULL;
    }
    track->name = kt_json_string(r->arena, pointer ? pointer : members[1]);
    if (pointer) {
        kt_read_pointer(&r->content->scene.rig, track);
    }
    return pointer ? NULL : "its channel has no target that keytrim knows";
}

/* Timelines are shared by many tracks, and checked once. */
static bool is_ordered(kt_gltf_accessor *input) {
    const float *times = input->floats;
    int ordered = isfinite(times[0]) && isfinite(times[input->count - 1]);
    for (size_t i = input->ordered ? input->count : 1; i < input->count; i++) {
        ordered &= times[i] > times[i - 1];
    }
    input->ordered = ordered;
    return ordered;
}

/* With no early exit, the loop vectorizes. */
static bool all_rotate(const float *values, size_t count, size_t step) {
    int rotate = 1;
    for (size_t i = 0; i < count; i++) {
        const float *q = values + i * step;
        const float squared = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3];
        rotate &= (squared >= FLT_MIN) & (squared <= FLT_MAX);
    }
    return rotate;
}

static const char *find_oddity(const kt_rig *rig, const kt_track *track, kt_gltf_accessor *input,
                               const kt_gltf_accessor *output) {
    const size_t count = (size_t)output->count * output->width;
    if (input->component != KT_FLOAT) {
        return "its key times are not floats";
    }
    const bool ordered = is_ordered(input);
    const bool cubic = track->interpolation == KT_CUBIC;
    const bool whole = track->count * (uint64_t)kt_key_floats(track) == count;
    const bool rotates = whole && track->path == KT_PATH_ROTATION &&
                         all_rotate(track->values + (cubic ? 4 : 0), track->count, cubic ? 12 : 4);
    if (!((rotates && !cubic) || kt_all_finite(track->values, count)) ||
        (!ordered && !kt_all_finite(track->times, track->count))) {
        return "a time or value is NaN or infinite";
    }
    if (!ordered) {
        return "its key times repeat or decrease";
    }
    if (!whole) {
        return "it has more values than key times";
    }
    if (track->path == KT_PATH_ROTATION && !rotates) {
        return "a rotation has zero length, or far too much";
    }
    if (track->path == KT_PATH_WEIGHTS) {
        const uint32_t targets = rig->nodes[track->node].weight_count;
        if (targets && targets != track->width) {
            return "it has not one weight for each morph target";
        }
    }
    /* Past 2^24, different integers can be one float. */
    for (size_t i = 0; output->component == KT_UNSIGNED_INT && i < count; i++) {
        if (track->values[i] >= 0x1p24F) {
            return "its integers are too large for floats";
        }
    }
    return NULL;
}

/* Weights, and pointers to arrays, take several elements a key. */
static uint32_t read_width(const kt_reader *r, const kt_track *track, const kt_gltf_accessor *input,
                           const kt_gltf_accessor *output) {
    const uint32_t per_key =
        output->count / input->count / (track->interpolation == KT_CUBIC ? 3 : 1);
    const bool transform = track->path < KT_PATH_WEIGHTS;
    const uint64_t width = (uint64_t)output->width * (transform ? 1 : per_key);
    if (input->width != 1) {
        kt_read_invalid(r, "its input is not SCALAR");
    }
    if (!per_key) {
        kt_read_invalid(r, "it has fewer values than its key times need");
    }
    if (transform && width != (track->path == KT_PATH_ROTATION ? 4 : 3)) {
        kt_read_invalid(r, "the type of its output does not suit its path");
    }
    if (width > KT_GLTF_MAX_WIDTH) {
        kt_read_refuse(r, KEYTRIM_ERROR_LIMIT, "too many numbers in one key");
    }
    const kt_track *packed = output->packed;
    if (packed && (packed->path != track->path || packed->width != width ||
                   (packed->interpolation == KT_CUBIC) != (track->interpolation == KT_CUBIC))) {
        kt_read_invalid(r, "its channel does not suit its packed keys");
    }
    return (uint32_t)width;
}

/* Stands in for keys that cannot be decoded: it spans their time, and poses nothing. */
static kt_track placeholder_for(kt_arena *arena, const kt_track *track,
                                const kt_gltf_accessor *input) {
    static const float zeros[2];
    float *times = kt_alloc_zeroed(arena, 2, sizeof *times);
    if (input->width == 1) {
        kt_accessor_bounds(input, &times[0], &times[1]);
    }
    kt_track made =
        kt_float_track(KT_NO_NODE, KT_PATH_PROPERTY, 1, times[1] > times[0] ? 2 : 1, times, zeros);
    made.name = track->name ? track->name : kt_path_names[track->path];
    return made;
}

/* Counts the work that an accessor gives a track, and notes if it is compressed. Names and extras
 * may be copied for each track, so JSON counts as work too. */
static void take_accessor(kt_reader *r, const kt_gltf_accessor *accessor) {
    const uint64_t numbers = accessor->fault ? 0 : (uint64_t)accessor->count * accessor->width;
    kt_read_spend(r, KT_ALLOW_NUMBERS, numbers + (accessor->json ? accessor->json->length / 4 : 0));
    if (accessor->dense && !accessor->fault) {
        const kt_gltf_view *view = &r->file->views[accessor->parts->owner];
        r->content->compressed |= view->compressed;
        r->content->codec_version |= view->codec_version;
    }
}

typedef struct clip_reader {
    kt_reader *reader;
    const kt_gltf_animation *animation;
    size_t odd_count;
    bool unreadable; /* some track of this clip is */
} clip_reader;

/* Returns why the track is to be frozen, or NULL. */
static const char *read_keys(clip_reader *c, const kt_gltf_sampler *sampler, kt_track *track) {
    kt_reader *r = c->reader;
    kt_gltf_accessor *input = &c->animation->accessors[sampler->input];
    kt_gltf_accessor *output = &c->animation->accessors[sampler->output];
    if (input->empty) {
        track->width = 1;
        return "it has no keys";
    }
    kt_read_spend(r, KT_ALLOW_NUMBERS, sampler->json ? sampler->json->length / 4 : 0);
    take_accessor(r, input);
    take_accessor(r, output);
    const char *obstacle = input->obstacle ? input->obstacle : output->obstacle;
    if (obstacle) {
        /* A property poses nothing, so the rest of its clip can still be trimmed. */
        if (track->path != KT_PATH_PROPERTY) {
            c->unreadable = true;
            r->content->unreadable = obstacle;
        }
        *track = placeholder_for(r->arena, track, input);
        return obstacle;
    }
    kt_gltf_decode(r, input);
    kt_gltf_decode(r, output);
    const size_t size = output->storage == KT_STORAGE_OPAQUE ? kt_component_size(output->component)
                                                             : kt_storage_size(output->storage);
    track->width = read_width(r, track, input, output);
    track->count = input->count;
    track->times = input->floats;
    track->values = output->floats;
    track->storage = output->storage;
    track->stored = output->stored;
    track->key_size = (uint32_t)(kt_key_floats(track) * size);
    track->sharers = output->users - 1;
    return find_oddity(&r->content->scene.rig, track, input, output);
}

static kt_track read_track(clip_reader *c, uint32_t channel) {
    kt_reader *r = c->reader;
    kt_gltf_sampler *sampler = kt_sampler_of(c->animation, channel);
    const kt_track *packed = c->animation->accessors[sampler->output].packed;
    const char *oddity = sampler->interpolation > KT_CUBIC ? "its interpolation is unknown" : NULL;
    kt_track track = {.node = KT_NO_NODE,
                      .path = KT_PATH_PROPERTY,
                      .interpolation =
                          oddity ? KT_LINEAR : (kt_interpolation)sampler->interpolation};
    kt_read_within(r, "channels", channel);
    if (!c->animation->channels[channel].json && packed->node != KT_NO_NODE &&
        packed->path != KT_PATH_PROPERTY) {
        track.node = packed->node;
        track.path = packed->path;
    } else {
        const char *aimless = read_target(r, c->animation->channels[channel].target, &track);
        oddity = aimless ? aimless : oddity;
    }
    kt_read_within(r, "samplers", c->animation->channel_samplers[channel]);
    const char *unsound = read_keys(c, sampler, &track);
    oddity = oddity ? oddity : unsound;
    if (oddity && !sampler->odd && c->odd_count++ < MOST_WARNINGS) {
        kt_read_warn(r, "left-alone", "left as it is: %s", oddity);
    }
    sampler->odd |= oddity != NULL;
    return track;
}

static kt_clip read_clip(clip_reader *c, uint32_t index) {
    kt_reader *r = c->reader;
    const kt_gltf_animation *animation = c->animation = &r->file->animations.items[index];
    kt_read_at(r, "animations", index);
    kt_track *tracks = kt_read_alloc(r, animation->channel_count, sizeof *tracks);
    c->unreadable = false;
    for (uint32_t i = 0; i < animation->channel_count; i++) {
        tracks[i] = read_track(c, i);
    }
    for (uint32_t i = 0; i < animation->channel_count; i++) {
        tracks[i].frozen = c->unreadable || kt_sampler_of(animation, i)->odd;
        tracks[i].steps_ramp = r->file->vrm_animation; /* three-vrm plays STEP as LINEAR */
        if (animation->pinned && tracks[i].count) {
            kt_track_keep(&tracks[i]);
        }
    }
    kt_job_progress(r->job, 0.4);
    return (kt_clip){kt_read_name(r->arena, animation->json, index), tracks,
                     animation->channel_count};
}

void kt_read_clips(kt_reader *r) {
    kt_gltf_content *content = r->content;
    clip_reader c = {.reader = r};
    content->own_clip_count = content->scene.clip_count = r->file->animations.count;
    content->scene.clips =
        kt_alloc(r->arena, r->file->animations.capacity, sizeof *content->scene.clips);
    for (uint32_t i = 0; i < content->scene.clip_count; i++) {
        content->scene.clips[i] = read_clip(&c, i);
    }
    if (c.odd_count > MOST_WARNINGS) {
        kt_read_at(r, "animations", KT_NONE);
        kt_read_warn(r, "left-alone", "%zu more samplers were left as they are",
                     c.odd_count - MOST_WARNINGS);
    }
}
