/* Animations as clips, with a track for each channel. */
#include "gltf/read.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* A file with thousands of odd channels gets this many warnings about them, and a count. */
enum { MOST_WARNINGS = 20 };

typedef struct clip_reader {
    kt_reader *reader;
    uint32_t animation;
    uint32_t channel;
    uint32_t sampler;
    kt_track *track;
    const char *oddity; /* why the track is frozen, or NULL */
    size_t odd_count;
    bool steps_ramp; /* three-vrm plays a VRM animation's STEP tracks as LINEAR */
    bool unreadable; /* some track of this clip is */
} clip_reader;

static bool fail_channel(const clip_reader *c, const char *cause) {
    return kt_fail(c->reader->job->error, KEYTRIM_ERROR_INVALID, "animations[%u].channels[%u]: %s",
                   c->animation, c->channel, cause);
}

static bool fail_sampler(const clip_reader *c, keytrim_status status, const char *cause) {
    return kt_fail(c->reader->job->error, status, "animations[%u].samplers[%u]: %s", c->animation,
                   c->sampler, cause);
}

/* Puts the sampler before the place that the error already names. */
static bool blame_sampler(const clip_reader *c) {
    const keytrim_error inner = *c->reader->job->error;
    return inner.status != KEYTRIM_ERROR_MEMORY && fail_sampler(c, inner.status, inner.message);
}

static bool read_target(clip_reader *c, const kt_json *target) {
    static const char *const names[] = {"node", "path", "extensions", NULL};
    const kt_json *members[3];
    kt_json_pick(target, names, members);
    if (!kt_json_is_string(members[1])) {
        return fail_channel(c, "no target path");
    }
    kt_job *job = c->reader->job;
    const uint32_t node_count = c->reader->nodes.count;
    const kt_json *pointer =
        kt_json_get(kt_json_get(members[2], "KHR_animation_pointer"), "pointer");
    const kt_path path = (kt_path)kt_json_choose(members[1], kt_path_names);
    if (!pointer && members[0] && path != KT_PATH_PROPERTY) {
        c->track->node = kt_gltf_index(members[0], node_count);
        c->track->path = path;
        return c->track->node != KT_NONE || fail_channel(c, "no such node");
    }
    c->track->name = kt_json_string(job->arena, pointer ? pointer : members[1]);
    if (!c->track->name) {
        return kt_fail_memory(job->error);
    }
    if (pointer) {
        kt_read_pointer(&c->reader->content->rig, c->track);
    } else {
        c->oddity = "its channel has no target that keytrim knows";
    }
    return true;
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

static const char *find_oddity(const clip_reader *c, kt_gltf_accessor *input,
                               const kt_gltf_accessor *output) {
    const kt_track *track = c->track;
    const size_t count = (size_t)output->count * output->width;
    if (input->component != KT_FLOAT) {
        return "its key times are not floats";
    }
    const bool ordered = is_ordered(input);
    if (!kt_all_finite(track->values, count) ||
        (!ordered && !kt_all_finite(track->times, track->count))) {
        return "a time or value is NaN or infinite";
    }
    if (!ordered) {
        return "its key times repeat or decrease";
    }
    if (track->count * (uint64_t)kt_key_floats(track) != count) {
        return "it has more values than key times";
    }
    if (track->path == KT_PATH_ROTATION &&
        !(track->interpolation == KT_CUBIC ? all_rotate(track->values + 4, track->count, 12)
                                           : all_rotate(track->values, track->count, 4))) {
        return "a rotation has zero length, or far too much";
    }
    if (track->path == KT_PATH_WEIGHTS) {
        const uint32_t targets = c->reader->content->rig.nodes[track->node].weight_count;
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

/* Sets the width. Weights, and pointers to arrays, take several elements a key. */
static bool measure_keys(clip_reader *c, const kt_gltf_accessor *input,
                         const kt_gltf_accessor *output) {
    kt_track *track = c->track;
    const uint32_t per_key =
        output->count / input->count / (track->interpolation == KT_CUBIC ? 3 : 1);
    if (input->width != 1) {
        return fail_sampler(c, KEYTRIM_ERROR_INVALID, "its input is not SCALAR");
    }
    if (!per_key) {
        return fail_sampler(c, KEYTRIM_ERROR_INVALID,
                            "it has fewer values than its key times need");
    }
    const bool transform = track->path < KT_PATH_WEIGHTS;
    if (transform && output->width != (track->path == KT_PATH_ROTATION ? 4 : 3)) {
        return fail_sampler(c, KEYTRIM_ERROR_INVALID,
                            "the type of its output does not suit its path");
    }
    const uint64_t width = (uint64_t)output->width * (transform ? 1 : per_key);
    if (width > KT_GLTF_MAX_WIDTH) {
        return fail_sampler(c, KEYTRIM_ERROR_LIMIT, "too many numbers in one key");
    }
    track->width = (uint32_t)width;
    return true;
}

/* Stands in for keys that cannot be decoded: it spans their time, and poses nothing. */
static bool make_placeholder(clip_reader *c, const kt_gltf_accessor *input, const char *obstacle) {
    static const float zeros[2];
    kt_job *job = c->reader->job;
    float *times = kt_alloc_zeroed(job->arena, 2, sizeof *times);
    if (!times) {
        return kt_fail_memory(job->error);
    }
    if (input->width == 1) {
        kt_accessor_bounds(input, &times[0], &times[1]);
    }
    const kt_track *track = c->track;
    /* A property poses nothing, so the rest of its clip can still be trimmed. */
    if (track->path != KT_PATH_PROPERTY) {
        c->unreadable = true;
        c->reader->content->unreadable = obstacle;
    }
    c->oddity = obstacle;
    *c->track = (kt_track){.node = KT_NO_NODE,
                           .path = KT_PATH_PROPERTY,
                           .name = track->name ? track->name : kt_path_names[track->path],
                           .width = 1,
                           .count = times[1] > times[0] ? 2 : 1,
                           .times = times,
                           .values = zeros,
                           .key_size = sizeof *zeros,
                           .stored = zeros};
    return true;
}

static void note_compression(kt_reader *reader, const kt_gltf_accessor *accessor) {
    const uint32_t index = accessor->parts[KT_PART_DENSE].owner;
    if (index != KT_NONE) {
        const kt_gltf_view *view = &reader->file->views[index];
        reader->content->compressed |= kt_view_is_packed(view);
        reader->content->codec_version |= kt_codec_version(reader->file, view);
    }
}

static bool read_keys(clip_reader *c, const kt_gltf_sampler *sampler) {
    kt_job *job = c->reader->job;
    kt_gltf *file = c->reader->file;
    kt_gltf_accessor *input = &file->accessors[sampler->input];
    kt_gltf_accessor *output = &file->accessors[sampler->output];
    if (input->empty) {
        c->oddity = "it has no keys";
        c->track->width = 1;
        return true;
    }
    const char *obstacle = kt_accessor_obstacle(file, sampler->input);
    obstacle = obstacle ? obstacle : kt_accessor_obstacle(file, sampler->output);
    /* Names and extras may be copied for each track, so JSON counts as work too. */
    const uint64_t notes =
        ((uint64_t)input->json->length + output->json->length + sampler->json->length) / 4;
    const uint64_t numbers = (input->fault ? 0 : input->count) +
                             (output->fault ? 0 : (uint64_t)output->count * output->width);
    if (!kt_gltf_spend(job, file, KT_ALLOW_NUMBERS, numbers + notes, "accessors",
                       sampler->output)) {
        return blame_sampler(c);
    }
    note_compression(c->reader, input);
    note_compression(c->reader, output);
    if (obstacle) {
        return make_placeholder(c, input, obstacle);
    }
    if (!kt_gltf_decode(job, file, sampler->input) || !kt_gltf_decode(job, file, sampler->output)) {
        return blame_sampler(c);
    }
    if (!measure_keys(c, input, output)) {
        return false;
    }
    kt_track *track = c->track;
    track->count = input->count;
    track->times = input->floats;
    track->values = output->floats;
    track->storage = output->storage;
    track->stored = output->stored;
    track->key_size = (uint32_t)kt_key_floats(track) * kt_component_size(output->component);
    const kt_track *loose = output->loose;
    if (loose && (loose->path != track->path || loose->width != track->width ||
                  loose->count != track->count)) {
        return fail_channel(c, "it does not suit its packed keys");
    }
    if (track->storage == KT_STORAGE_GRID && !c->reader->content->packs) {
        track->storage = KT_STORAGE_FLOAT;
        track->stored = track->values;
    } else if (loose && loose->storage == track->storage) {
        track->key_size = loose->key_size;
    }
    track->sharers = output->users - 1;
    c->oddity = c->oddity ? c->oddity : find_oddity(c, input, output);
    return true;
}

static bool read_track(clip_reader *c, kt_gltf_animation *animation) {
    c->sampler = animation->channel_samplers[c->channel];
    if (c->sampler == KT_NONE) {
        return fail_channel(c, "no such sampler");
    }
    kt_gltf_sampler *sampler = &animation->samplers[c->sampler];
    if (sampler->input == KT_NONE || sampler->output == KT_NONE) {
        return fail_sampler(c, KEYTRIM_ERROR_INVALID,
                            sampler->input == KT_NONE ? "no such input accessor"
                                                      : "no such output accessor");
    }
    const size_t mode =
        sampler->interpolation ? kt_json_choose(sampler->interpolation, kt_interpolation_names) : 0;
    c->oddity = mode > KT_CUBIC ? "its interpolation is unknown" : NULL;
    *c->track = (kt_track){.node = KT_NO_NODE,
                           .path = KT_PATH_PROPERTY,
                           .interpolation = c->oddity ? KT_LINEAR : (kt_interpolation)mode};
    if (!read_target(c, animation->channels[c->channel].target) || !read_keys(c, sampler)) {
        return false;
    }
    if (!c->oddity || sampler->odd) {
        return true;
    }
    sampler->odd = true;
    return c->odd_count++ >= MOST_WARNINGS ||
           kt_job_warn(c->reader->job, "left-alone",
                       "animations[%u].samplers[%u]: left as it is: %s", c->animation, c->sampler,
                       c->oddity);
}

static bool read_clip(clip_reader *c, kt_clip *clip) {
    kt_reader *reader = c->reader;
    kt_gltf_animation *animation = &reader->file->animations[c->animation];
    clip->name = kt_read_name(reader->job, animation->json, c->animation);
    clip->track_count = animation->channel_count;
    clip->tracks = kt_gltf_alloc(reader->job, reader->file, clip->track_count, sizeof *clip->tracks,
                                 "animations", c->animation);
    if (!clip->name || !clip->tracks) {
        return false;
    }
    c->unreadable = false;
    for (c->channel = 0; c->channel < animation->channel_count; c->channel++) {
        c->track = &clip->tracks[c->channel];
        if (!read_track(c, animation)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < animation->channel_count; i++) {
        clip->tracks[i].frozen = c->unreadable || kt_sampler_of(animation, i)->odd;
        clip->tracks[i].steps_ramp = c->steps_ramp;
        if (animation->pinned && clip->tracks[i].count) {
            kt_track_keep(&clip->tracks[i]);
        }
    }
    return kt_derive_tracks(reader, c->animation) && kt_job_progress(reader->job, 0.4);
}

bool kt_read_clips(kt_reader *reader) {
    kt_gltf_content *content = reader->content;
    content->file = reader->file;
    content->clip_count = reader->file->animation_count;
    content->clips = kt_alloc(reader->job->arena, content->clip_count, sizeof *content->clips);
    if (!content->clips) {
        return kt_fail_memory(reader->job->error);
    }
    clip_reader c = {.reader = reader,
                     .steps_ramp = kt_gltf_extension(reader->file->root, "VRMC_vrm_animation")};
    for (; c.animation < content->clip_count; c.animation++) {
        if (!read_clip(&c, &content->clips[c.animation])) {
            return false;
        }
    }
    return c.odd_count <= MOST_WARNINGS ||
           kt_job_warn(reader->job, "left-alone",
                       "animations: %zu more samplers were left as they are",
                       c.odd_count - MOST_WARNINGS);
}
