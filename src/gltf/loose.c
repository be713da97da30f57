/* Taking clips out of a file's tables, and putting them into those of another. */
#include "gltf/clips.h"

#include <math.h>
#include <stdio.h>

static const char *const animation_members[] = {"channels", "samplers", NULL};
static const char *const pointer_names[] = {"KHR_animation_pointer", NULL};

/* The type of a track's output, unless its JSON says otherwise. */
static uint32_t usual_type(const kt_track *track) {
    enum { SCALAR = 0, VEC3 = 2, VEC4 = 3 };
    if (track->path == KT_PATH_ROTATION) {
        return VEC4;
    }
    return track->path < KT_PATH_WEIGHTS ? VEC3 : SCALAR;
}

kt_bytes kt_file_stem(const char *path) {
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\') {
        name--;
    }
    const char *dot = strrchr(name, '.');
    const size_t size = dot ? (size_t)(dot - name) : strlen(name);
    return (kt_bytes){(const uint8_t *)(size ? name : "clip"), size ? size : strlen("clip")};
}

/* ---- Out of a file */

static bool has_other_extensions(const kt_json *json) {
    bool found = false;
    for (const kt_json *at = json; at != json + json->span; at++) {
        const kt_json *pointer = NULL;
        found |= at->span > 1 && kt_json_equals(at, "extensions") &&
                 kt_json_pick(at + 1, pointer_names, &pointer);
    }
    return found;
}

const char *kt_clip_tie(const kt_gltf_content *content, uint32_t index) {
    const kt_gltf *file = content->file;
    const kt_gltf_animation *animation = &file->animations[index];
    bool extended = has_other_extensions(animation->json);
    for (uint32_t i = 0; i < animation->channel_count; i++) {
        const kt_gltf_sampler *sampler = kt_sampler_of(animation, i);
        if (kt_target_of(&content->rig, &content->clips[index].tracks[i]).node == KT_NO_NODE) {
            return "it animates more than nodes' transforms and morph weights";
        }
        extended |= has_other_extensions(file->accessors[sampler->input].json) ||
                    has_other_extensions(file->accessors[sampler->output].json);
    }
    if (kt_gltf_extension(file->root, "VRMC_vrm_animation")) {
        return "it is a VRM animation";
    }
    return extended ? "it has an extension that may refer to the rest of its file" : NULL;
}

typedef struct loosener {
    kt_job *job;
    const kt_leaving_clip *from;
    const kt_gltf_animation *animation;
    kt_clip clip;
    uint32_t *sources; /* by track: the sampler that it had */
    uint32_t *places;  /* by channel: its track, or KT_NONE if it goes */
    bool listed;       /* the tracks do not say all that the channels do */
} loosener;

static bool is_plain(const kt_gltf_channel *channel) {
    static const char *const target_members[] = {"node", "path", NULL};
    const kt_json *members[2];
    return !kt_json_pick(channel->json, kt_channel_members, members) &&
           !kt_json_pick(channel->target, target_members, members);
}

/* The keys come from the result, and the target from the file: a result may lie on another rig. */
static kt_track loose_track(const loosener *l, const kt_track *original, const kt_track *result) {
    kt_track track = *result;
    const bool moves = l->from->nodes && original->node != KT_NO_NODE;
    track.node = moves ? l->from->nodes[original->node] : original->node;
    track.path = original->path;
    track.width = track.count ? track.width : usual_type(&track) + 1;
    return track;
}

/* The samplers of a pinned animation stay in their places. */
static void place_tracks(loosener *l) {
    const kt_gltf_animation *animation = l->animation;
    const bool pinned = animation->pinned;
    l->clip.track_count = pinned ? animation->sampler_count : 0;
    memset(l->sources, 0xff, l->clip.track_count * sizeof *l->sources);
    for (uint32_t i = 0, kept = 0; i < animation->channel_count; i++) {
        const kt_track *original = &l->from->content->clips[l->from->index].tracks[i];
        const kt_track *result = &l->from->tracks[i];
        const uint32_t source = animation->channel_samplers[i];
        l->places[i] = KT_NONE;
        if (result->count || !original->count || pinned) {
            const bool vacant = pinned && l->sources[source] == KT_NONE;
            const uint32_t place = l->places[i] = vacant ? source : (uint32_t)l->clip.track_count++;
            l->sources[place] = source;
            l->clip.tracks[place] = loose_track(l, original, result->count ? result : original);
            l->listed |= place != kept++ || original->node == KT_NO_NODE ||
                         !is_plain(&animation->channels[i]);
        }
    }
}

/* Why a track's sampler cannot be stored without its accessors, or NULL. */
static const char *find_obstacle(const kt_gltf *file, const kt_gltf_sampler *sampler) {
    const char *cause = kt_accessor_obstacle(file, sampler->input);
    cause = cause ? cause : kt_accessor_obstacle(file, sampler->output);
    const bool inexact =
        sampler->odd && file->accessors[sampler->output].component == KT_UNSIGNED_INT;
    return !cause && inexact ? "its integers may be too large for floats" : cause;
}

static void retarget(const loosener *l, uint32_t index, kt_splice *splice) {
    const kt_gltf_content *content = l->from->content;
    const kt_gltf_channel *channel = &l->animation->channels[index];
    const kt_target target =
        kt_target_of(&content->rig, &content->clips[l->from->index].tracks[index]);
    const kt_json *pointer =
        kt_json_get(kt_gltf_extension(channel->target, pointer_names[0]), "pointer");
    if (!pointer) {
        kt_splice_number(splice, kt_json_get(channel->target, "node"), l->from->nodes[target.node]);
        return;
    }
    kt_buffer *text = kt_splice_replace(splice, pointer->text + 1, kt_json_end(pointer) - 1);
    kt_buffer_format(text, "/nodes/%u/%s", l->from->nodes[target.node], kt_path_names[target.path]);
    if (target.component != KT_NONE) {
        kt_buffer_number(text, "/", target.component);
    }
}

static void describe_channels(const loosener *l, kt_buffer *text) {
    kt_splice splice = kt_splice_make(l->job->arena);
    kt_gltf_animation placed = *l->animation;
    placed.channel_samplers = l->places;
    kt_edit_channels(&splice, &placed);
    for (uint32_t i = 0; l->from->nodes && i < l->animation->channel_count; i++) {
        if (l->places[i] != KT_NONE) {
            retarget(l, i, &splice);
        }
    }
    kt_buffer_text(text, ",\"channels\":");
    kt_splice_append(&splice, kt_json_bytes(l->animation->channels_json), text);
}

static void describe_sampler(const loosener *l, uint32_t index, kt_buffer *text) {
    const kt_track *track = &l->clip.tracks[index];
    const kt_gltf_sampler *sampler = &l->animation->samplers[l->sources[index]];
    const kt_gltf_accessor *input = &l->from->content->file->accessors[sampler->input];
    const kt_gltf_accessor *output = &l->from->content->file->accessors[sampler->output];
    const bool typed = track->count && output->type != usual_type(track);
    kt_json_copy(text, ",\"interpolation\":", sampler->odd ? sampler->interpolation : NULL);
    kt_json_copy_others(text, sampler->json, kt_sampler_members);
    if (input->notes) {
        const size_t start = kt_json_begin(text, ",\"input\":");
        kt_json_copy_others(text, input->json, kt_accessor_members);
        kt_json_enclose(text, start, "{}");
    }
    if (output->notes || typed || track->storage == KT_STORAGE_OPAQUE) {
        const size_t start = kt_json_begin(text, ",\"output\":");
        if (typed) {
            kt_buffer_format(text, ",\"type\":\"%s\"", kt_type_names[output->type]);
        }
        if (track->storage == KT_STORAGE_OPAQUE) {
            kt_buffer_number(text, ",\"componentType\":", output->component);
        }
        kt_json_copy_others(text, output->json, kt_accessor_members);
        kt_json_enclose(text, start, "{}");
    }
}

static void describe_samplers(const loosener *l, kt_buffer *text) {
    const size_t before = text->size;
    const size_t start = kt_json_begin(text, ",\"samplers\":");
    for (uint32_t t = 0; t < l->clip.track_count; t++) {
        const size_t item = kt_json_begin(text, ",");
        describe_sampler(l, t, text);
        kt_json_enclose(text, item, "{}");
    }
    if (text->size - start == strlen(",{}") * l->clip.track_count) {
        text->size = before;
    } else {
        kt_json_enclose(text, start, "[]");
    }
}

static void describe(const loosener *l, kt_buffer *text) {
    static const char *const renamed_members[] = {"name", "channels", "samplers", NULL};
    const char *name = l->from->name;
    /* The item takes the place of the array's closing bracket. */
    text->size -= text->size != 0;
    const size_t start = kt_json_begin(text, text->size ? "," : "[");
    if (name) {
        kt_buffer_text(text, ",\"name\":");
        kt_buffer_json_string(text, name);
    }
    kt_json_copy_others(text, l->animation->json, name ? renamed_members : animation_members);
    if (l->listed) {
        describe_channels(l, text);
    }
    describe_samplers(l, text);
    kt_json_enclose(text, start, "{}");
    if (!text->failed) {
        text->size = start + kt_json_minify(text->data + start, text->size - start);
    }
    kt_buffer_text(text, "]");
}

bool kt_loosen(kt_job *job, const kt_leaving_clip *clip, kt_loose_clips *loose) {
    const kt_gltf_animation *animation = &clip->content->file->animations[clip->index];
    const size_t most = (size_t)animation->sampler_count + animation->channel_count;
    loosener l = {.job = job,
                  .from = clip,
                  .animation = animation,
                  .clip = {clip->name ? clip->name : clip->content->clips[clip->index].name,
                           kt_alloc(job->arena, most, sizeof *l.clip.tracks), 0},
                  .sources = kt_alloc(job->arena, most, sizeof *l.sources),
                  .places = kt_alloc(job->arena, animation->channel_count, sizeof *l.places)};
    loose->clips =
        kt_grow(job->arena, loose->clips, &loose->capacity, loose->count + 1, sizeof *loose->clips);
    if (!l.clip.tracks || !l.sources || !l.places || !loose->clips) {
        return kt_fail_memory(job->error);
    }
    place_tracks(&l);
    for (uint32_t t = 0; t < l.clip.track_count; t++) {
        const bool used = l.sources[t] != KT_NONE;
        const char *cause =
            used ? find_obstacle(clip->content->file, &animation->samplers[l.sources[t]])
                 : "only an extension can be using it";
        if (cause) {
            return kt_fail(job->error, KEYTRIM_ERROR_UNSUPPORTED,
                           "animations[%u].samplers[%u]: cannot be packed or moved: %s",
                           clip->index, used ? l.sources[t] : t, cause);
        }
    }
    describe(&l, &loose->text);
    loose->clips[loose->count++] = l.clip;
    return !loose->text.failed || kt_fail_memory(job->error);
}

/* ---- Into a file */

/* About what a track takes in JSON, and in the tables that are parsed from it. */
enum { TRACK_MEMORY = 1024 };

typedef struct attached_array {
    const kt_track *track;
    bool is_times;
} attached_array;

typedef struct attacher {
    kt_job *job;
    const kt_gltf *old;
    kt_buffer animations; /* the new items, each after a comma */
    kt_buffer accessors;
    attached_array *arrays; /* by new accessor */
    uint32_t array_count;
    kt_table timelines;
    bool own_times;
    bool has_pointers;
} attacher;

static uint32_t attach_times(attacher *a, const kt_track *track, const kt_json *notes) {
    const kt_table_key key = {{track->count}, &track->times, sizeof track->times};
    const uint32_t next = a->array_count;
    const uint32_t number =
        notes || a->own_times ? next : kt_table_number(&a->timelines, &key, next);
    if (number == next) {
        a->arrays[a->array_count++] = (attached_array){track, true};
        kt_buffer_number(&a->accessors,
                         ",{\"componentType\":5126,\"type\":\"SCALAR\",\"count\":", track->count);
        kt_json_copy_others(&a->accessors, notes, kt_accessor_members);
        kt_buffer_text(&a->accessors, "}");
    }
    return a->old->accessor_count + number;
}

static uint32_t attach_values(attacher *a, const kt_track *track, const kt_json *notes) {
    const kt_json *named = kt_json_get(notes, "type");
    const size_t type = named ? kt_json_choose(named, kt_type_names) : usual_type(track);
    const uint64_t floats = (uint64_t)track->count * kt_key_floats(track);
    uint32_t component = kt_component_of(track->storage);
    const bool integers = kt_json_uint(kt_json_get(notes, "componentType"), &component);
    kt_buffer *text = &a->accessors;
    kt_buffer_number(text, ",{\"componentType\":", component);
    kt_buffer_text(text, integers || component == KT_FLOAT ? "" : ",\"normalized\":true");
    /* An accessor without a type is faulty, which the reader then says. */
    if (kt_type_names[type] && track->width % kt_type_widths[type] == 0) {
        kt_buffer_text(text, ",\"type\":\"");
        kt_buffer_text(text, kt_type_names[type]);
        kt_buffer_number(text, "\",\"count\":", floats / kt_type_widths[type]);
    }
    kt_json_copy_others(text, notes, kt_accessor_members);
    kt_buffer_text(text, "}");
    a->arrays[a->array_count] = (attached_array){track, false};
    return a->old->accessor_count + a->array_count++;
}

static void attach_samplers(attacher *a, const kt_clip *clip, const kt_json *list) {
    kt_buffer *text = &a->animations;
    const size_t start = kt_json_begin(text, ",\"samplers\":");
    const kt_json *notes = kt_json_first_item(list);
    for (const kt_track *track = clip->tracks; track != clip->tracks + clip->track_count; track++) {
        const kt_json *interpolation = kt_json_get(notes, "interpolation");
        kt_buffer_number(text, ",{\"input\":", attach_times(a, track, kt_json_get(notes, "input")));
        kt_buffer_number(text,
                         ",\"output\":", attach_values(a, track, kt_json_get(notes, "output")));
        kt_json_copy(text, ",\"interpolation\":", interpolation);
        if (!interpolation && track->interpolation != KT_LINEAR) {
            kt_buffer_format(text, ",\"interpolation\":\"%s\"",
                             kt_interpolation_names[track->interpolation]);
        }
        kt_json_copy_others(text, notes, kt_sampler_members);
        kt_buffer_text(text, "}");
        notes = notes ? kt_json_after(notes) : NULL;
    }
    kt_json_enclose(text, start, "[]");
}

static void attach_channels(attacher *a, const kt_clip *clip, const kt_json *list) {
    kt_buffer *text = &a->animations;
    const size_t start = kt_json_begin(text, ",\"channels\":");
    if (list) {
        kt_buffer_append(text, list->text, list->length);
        for (const kt_json *at = list; at != list + list->span; at++) {
            a->has_pointers |= kt_json_equals(at, pointer_names[0]);
        }
        return;
    }
    for (size_t t = 0; t < clip->track_count; t++) {
        const kt_track *track = &clip->tracks[t];
        kt_buffer_number(text, ",{\"sampler\":", t);
        kt_buffer_number(text, ",\"target\":{\"node\":", track->node);
        kt_buffer_text(text, ",\"path\":\"");
        kt_buffer_text(text, track->path == KT_PATH_PROPERTY ? "" : kt_path_names[track->path]);
        kt_buffer_text(text, "\"}}");
    }
    kt_json_enclose(text, start, "[]");
}

static bool attach_animations(attacher *a, const kt_loose_clips *loose) {
    const kt_json *list = NULL;
    bool spaced = false;
    if (!kt_json_parse(a->job, loose->text.data, loose->text.size, &list, &spaced)) {
        return false;
    }
    const kt_json *item = kt_json_first_item(list);
    for (size_t c = 0; c < loose->count; c++, item = kt_json_after(item)) {
        const size_t start = kt_json_begin(&a->animations, ",");
        kt_json_copy_others(&a->animations, item, animation_members);
        if (loose->clips[c].track_count) {
            attach_channels(a, &loose->clips[c], kt_json_get(item, "channels"));
            attach_samplers(a, &loose->clips[c], kt_json_get(item, "samplers"));
        }
        kt_json_enclose(&a->animations, start, "{}");
    }
    return !(a->animations.failed || a->accessors.failed || a->timelines.failed) ||
           kt_fail_memory(a->job->error);
}

static void edit_tables(const attacher *a, kt_splice *splice) {
    const kt_json *root = a->old->root;
    if (a->animations.size) {
        kt_splice_push(splice, root, "animations", a->animations.data + 1);
    }
    if (a->accessors.size) {
        kt_splice_push(splice, root, "accessors", a->accessors.data + 1);
    }
    if (a->has_pointers && !a->old->packed.stream.data) {
        kt_splice_strings(splice, root, "extensionsUsed", pointer_names[0], NULL);
    }
    /* The keys need a buffer, and the writer takes only one that has a view. */
    if (kt_spare_buffer(a->old) == KT_NONE) {
        char view[48];
        snprintf(view, sizeof view, "{\"buffer\":%u,\"byteLength\":4}", a->old->buffer_count);
        kt_splice_push(splice, root, "bufferViews", view);
        kt_splice_push(
            splice, root, "buffers",
            "{\"byteLength\":4,\"uri\":\"data:application/octet-stream;base64,AAAAAA==\"}");
    }
}

/* Gives an accessor a track's numbers. A stream holds those of an integer type as floats. */
static bool fill_accessor(kt_job *job, kt_gltf *file, uint32_t index, attached_array array) {
    kt_gltf_accessor *accessor = &file->accessors[index];
    const kt_track *track = accessor->loose = array.track;
    if (accessor->fault) {
        return true;
    }
    accessor->floats = array.is_times ? track->times : track->values;
    accessor->stored = array.is_times ? track->times : track->stored;
    accessor->storage = array.is_times ? KT_STORAGE_FLOAT : track->storage;
    const bool integers = accessor->component != KT_FLOAT && !accessor->normalized;
    if (!integers || track->storage == KT_STORAGE_OPAQUE) {
        return true;
    }
    const size_t count = (size_t)accessor->count * accessor->width;
    const size_t size = kt_component_size(accessor->component);
    uint8_t *stored = kt_gltf_alloc(job, file, count, size, "accessors", index);
    for (size_t i = 0; stored && i < count; i++) {
        const int32_t whole = fabsf(track->values[i]) <= 0x1p24F ? (int32_t)track->values[i] : 0;
        memcpy(stored + i * size, &whole, size);
    }
    accessor->stored = stored;
    accessor->storage = KT_STORAGE_OPAQUE;
    return stored;
}

/* Passes on what was known of the old entries, beside their new JSON. */
static bool fill_tables(const attacher *a, kt_gltf *file) {
    static const uint8_t zeros[4];
    const kt_gltf *old = a->old;
    for (uint32_t i = 0; i < file->buffer_count; i++) {
        const kt_gltf_buffer spare = {.kind = KT_BUFFER_EMBEDDED,
                                      .bytes = {zeros, sizeof zeros},
                                      .length = sizeof zeros,
                                      .needed = true,
                                      .original = i};
        const kt_json *json = file->buffers[i].json;
        file->buffers[i] = i < old->buffer_count ? old->buffers[i] : spare;
        file->buffers[i].json = json;
    }
    for (uint32_t i = 0; i < file->view_count; i++) {
        file->views[i].obsolete = i >= old->view_count || old->views[i].obsolete;
    }
    for (uint32_t i = 0; i < old->accessor_count; i++) {
        file->accessors[i].loose = old->accessors[i].loose;
        file->accessors[i].floats = old->accessors[i].floats;
        file->accessors[i].stored = old->accessors[i].stored;
        file->accessors[i].storage = old->accessors[i].storage;
    }
    bool ok = true;
    for (uint32_t i = 0; ok && i < a->array_count; i++) {
        ok = fill_accessor(a->job, file, old->accessor_count + i, a->arrays[i]);
    }
    return ok;
}

bool kt_attach(kt_job *job, const kt_loose_clips *loose, kt_splice *splice, kt_gltf **file) {
    kt_gltf *old = *file;
    uint64_t tracks = 0;
    for (size_t c = 0; c < loose->count; c++) {
        tracks += loose->clips[c].track_count;
    }
    if (!kt_gltf_spend(job, old, KT_ALLOW_MEMORY, tracks * TRACK_MEMORY, "animations", 0)) {
        return false;
    }
    attacher a = {.job = job,
                  .old = old,
                  .own_times = loose->own_times,
                  .animations.arena = job->arena,
                  .accessors.arena = job->arena,
                  .arrays = kt_alloc(job->arena, (size_t)tracks, 2 * sizeof *a.arrays),
                  .timelines.arena = job->arena};
    *file = kt_copy(job->arena, old, 1, sizeof *old);
    if (!a.arrays || !*file) {
        return kt_fail_memory(job->error);
    }
    if (!attach_animations(&a, loose)) {
        return false;
    }
    edit_tables(&a, splice);
    kt_buffer text = {.arena = job->arena};
    kt_splice_append(splice, old->text, &text);
    kt_release(job->arena, a.animations.data);
    kt_release(job->arena, a.accessors.data);
    (*file)->text = (kt_bytes){(const uint8_t *)text.data, text.size};
    (*file)->packed = (kt_gltf_packed){0};
    return text.failed ? kt_fail_memory(job->error)
                       : kt_gltf_read_tables(job, *file) && fill_tables(&a, *file);
}
