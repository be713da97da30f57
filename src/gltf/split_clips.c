/* Writing each clip as a GLB of its own, which players bind to the model by the names of nodes. */
#include "gltf/plan.h"
#include "gltf/read.h"

/* The bytes of a clip's name that go into that of its file. */
enum { LONGEST_CLIP_NAME = 64 };

typedef struct splitter {
    kt_job *job;
    const kt_gltf_content *content;
    const kt_clip *results;
    const kt_gltf_write_options *options;
    kt_json_items nodes;
    kt_json_items meshes;
    uint32_t *leaving; /* the clips that get a file */
    size_t count;
    /* Nodes, then meshes: */
    bool *bound;             /* some file needs a player to find it by its name */
    const char **names;      /* its new name, or NULL */
    kt_table taken;          /* numbers those two by their names, as three.js spells them */
    kt_gltf_output *outputs; /* by file */
} splitter;

/* ---- Names by which a player finds the right node */

/* Numbers a name. three.js drops some characters, and turns white space into underscores. */
static uint32_t claim(splitter *s, const char *name, uint32_t number) {
    char *plain = kt_alloc(s->job->arena, strlen(name), 1);
    size_t length = 0;
    for (; *name; name++) {
        plain[length] = (char)(strchr(" \t\n\v\f\r", *name) ? '_' : *name);
        length += !strchr("[].:/", *name);
    }
    return kt_table_number(&s->taken, &(kt_table_key){.bytes = plain, .size = length}, number);
}

static const char *name_of(splitter *s, const kt_json *object) {
    return kt_json_string(s->job->arena, kt_json_get(object, "name"));
}

static const kt_json *object_at(const splitter *s, uint32_t index) {
    return index < s->nodes.count ? s->nodes.items[index] : s->meshes.items[index - s->nodes.count];
}

/* three.js may name scenes, cameras and lights before the nodes that have the same names. */
static void reserve_names(splitter *s) {
    const kt_json *root = s->content->file->root;
    const kt_json_items cameras = kt_json_list(s->job->arena, kt_json_get(root, "cameras"));
    const kt_json_items lights = kt_json_list(
        s->job->arena, kt_json_get(kt_gltf_extension(root, "KHR_lights_punctual"), "lights"));
    claim(s, "", KT_NONE);
    for (const kt_json *item = kt_json_first_of(root, "scenes"); item; item = kt_json_after(item)) {
        claim(s, name_of(s, item), KT_NONE);
    }
    for (uint32_t n = 0; n < s->nodes.count; n++) {
        const kt_json *node = s->nodes.items[n];
        const uint32_t camera = kt_gltf_index(kt_json_get(node, "camera"), cameras.count);
        const uint32_t light = kt_gltf_index(
            kt_json_get(kt_gltf_extension(node, "KHR_lights_punctual"), "light"), lights.count);
        const kt_json *held = light == KT_NONE ? NULL : lights.items[light];
        held = camera == KT_NONE ? held : cameras.items[camera];
        if (held && !kt_json_same(kt_json_get(held, "name"), kt_json_get(node, "name"))) {
            claim(s, name_of(s, held), KT_NONE);
        }
    }
}

/* three.js numbers namesakes as "Arm_1" itself, so new names take another form. */
static void rename_object(splitter *s, uint32_t index) {
    const bool is_node = index < s->nodes.count;
    const char *old = name_of(s, object_at(s, index));
    const char *name =
        kt_sprintf(s->job->arena, "%s%s%s%u", old, *old ? "_" : "", is_node ? "node" : "mesh",
                   is_node ? index : index - s->nodes.count);
    while (claim(s, name, index) != index) {
        name = kt_sprintf(s->job->arena, "%s_", name);
    }
    s->names[index] = name;
}

/* A bound node keeps its name if it is the first bound one with it, and its namesakes give way. A
 * mesh's name is shared with nothing only if three.js names its parts alike in every file. */
static void choose_names(splitter *s) {
    const uint32_t total = s->nodes.count + s->meshes.count;
    bool *clashes = kt_alloc_zeroed(s->job->arena, total, sizeof *clashes);
    reserve_names(s);
    for (uint32_t n = 0; n < s->nodes.count; n++) {
        clashes[n] = s->bound[n] && claim(s, name_of(s, s->nodes.items[n]), n) != n;
    }
    for (uint32_t i = 0; i < total; i++) {
        const uint32_t first = claim(s, name_of(s, object_at(s, i)), i);
        const bool met = first != i && first != KT_NONE && s->bound[first];
        if (i < s->nodes.count) {
            clashes[i] |= met;
        } else {
            clashes[i] = first != i && s->bound[i];
            if (met && first >= s->nodes.count) {
                clashes[first] = true;
            }
        }
    }
    uint32_t renamed = 0;
    const char *example = NULL;
    for (uint32_t i = 0; i < total; i++) {
        if (clashes[i]) {
            rename_object(s, i);
            example = renamed++ ? example : s->names[i];
        }
    }
    if (renamed) {
        kt_job_warn(s->job, "renamed",
                    "clip files find nodes by name, so %u with a missing or repeated name got "
                    "a new one, such as \"%.200s\"",
                    renamed, example);
    }
}

/* ---- A clip's file */

typedef struct clip_file {
    const splitter *splitter;
    uint32_t *places; /* by node and then mesh of the model: its index here, or KT_NONE */
    bool *morphed;    /* by node of the model */
    kt_buffer text;
} clip_file;

static uint32_t mesh_of(const splitter *s, uint32_t node) {
    return kt_gltf_index(kt_json_get(s->nodes.items[node], "mesh"), s->meshes.count);
}

/* Flags the nodes that a clip's result animates, and among them those with morph tracks. */
static void mark_targets(const splitter *s, uint32_t clip, bool *nodes, bool *morphed) {
    const kt_scene *scene = &s->content->scene;
    for (uint32_t i = 0; i < s->content->file->animations.items[clip].channel_count; i++) {
        const kt_target target = kt_target_of(&scene->rig, &scene->clips[clip].tracks[i]);
        if (kt_keys_to_write(s->content, s->results, clip, i)) {
            nodes[target.node] = true;
            morphed[target.node] |=
                target.path == KT_PATH_WEIGHTS && mesh_of(s, target.node) != KT_NONE;
        }
    }
}

static void copy_member(kt_buffer *text, const kt_json *object, const char *name) {
    const kt_json *value = kt_json_get(object, name);
    if (value) {
        kt_buffer_format(text, ",\"%s\":%.*s", name, (int)value->length, value->text);
    }
}

static void write_name(clip_file *f, uint32_t index) {
    if (f->splitter->names[index]) {
        kt_buffer_text(&f->text, ",\"name\":");
        kt_buffer_json_string(&f->text, f->splitter->names[index]);
    } else {
        copy_member(&f->text, object_at(f->splitter, index), "name");
    }
}

static void write_node(clip_file *f, uint32_t index) {
    static const char *const kept[] = {"translation", "rotation", "scale", "matrix"};
    const splitter *s = f->splitter;
    const kt_json *json = s->nodes.items[index];
    kt_buffer *text = &f->text;
    const size_t start = kt_json_begin(text, ",");
    write_name(f, index);
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++) {
        copy_member(text, json, kept[i]);
    }
    if (f->morphed[index]) {
        kt_buffer_number(text, ",\"mesh\":", f->places[s->nodes.count + mesh_of(s, index)]);
        copy_member(text, json, "weights");
    }
    const size_t before = text->size;
    const size_t children = kt_json_begin(text, ",\"children\":");
    for (const kt_json *item = kt_json_first_of(json, "children"); item;
         item = kt_json_after(item)) {
        const uint32_t child = kt_gltf_index(item, s->nodes.count);
        if (f->places[child] != KT_NONE && s->content->scene.rig.nodes[child].parent == index) {
            kt_buffer_number(text, ",", f->places[child]);
        }
    }
    kt_json_enclose_any(text, before, children, "[]");
    kt_json_enclose(text, start, "{}");
}

/* Players make no morph track for a node without morph targets. So it gets a stand-in: for each
 * primitive one point, with as many targets, which move nothing. */
static void write_mesh(clip_file *f, uint32_t index) {
    const kt_json *json = object_at(f->splitter, index);
    const kt_json *names = kt_target_names(json);
    kt_buffer *text = &f->text;
    const size_t start = kt_json_begin(text, ",{\"primitives\":");
    for (const kt_json *item = kt_json_first_of(json, "primitives"); item;
         item = kt_json_after(item)) {
        const uint32_t count = kt_json_count(kt_json_get(item, "targets"));
        kt_buffer_text(text, ",{\"mode\":0,\"attributes\":{\"POSITION\":0}");
        for (uint32_t i = 0; i < count; i++) {
            kt_buffer_text(text, i ? ",{\"POSITION\":0}" : ",\"targets\":[{\"POSITION\":0}");
        }
        kt_buffer_text(text, count ? "]}" : "}");
    }
    kt_json_enclose(text, start, "[]");
    write_name(f, index);
    copy_member(text, json, "weights");
    kt_json_copy(text, ",\"extras\":{\"targetNames\":", names);
    kt_buffer_text(text, names ? "}}" : "}");
}

static void write_root(clip_file *f, uint32_t index) {
    if (f->splitter->content->scene.rig.nodes[index].parent == KT_NO_NODE) {
        kt_buffer_number(&f->text, ",", f->places[index]);
    }
}

/* Writes an array of those that have a place, and returns whether there were any. */
static bool write_list(clip_file *f, const char *name, uint32_t first, uint32_t count,
                       void (*write)(clip_file *, uint32_t)) {
    const size_t before = f->text.size;
    const size_t start = kt_json_begin(&f->text, name);
    for (uint32_t i = first; i < first + count; i++) {
        if (f->places[i] != KT_NONE) {
            write(f, i);
        }
    }
    return kt_json_enclose_any(&f->text, before, start, "[]");
}

static void write_skeleton(clip_file *f) {
    const splitter *s = f->splitter;
    const kt_json *note = s->content->note;
    kt_buffer *text = &f->text;
    kt_buffer_text(text, "{\"asset\":{\"version\":\"2.0\"");
    copy_member(text, kt_json_get(s->content->file->root, "asset"), "copyright");
    kt_json_copy(text, ",\"extras\":{\"keytrim\":", note);
    kt_buffer_format(text, "%s,\"scene\":0,\"scenes\":[{", note ? "}}" : "}");
    write_list(f, "\"nodes\":", 0, s->nodes.count, write_root);
    kt_buffer_text(text, "}]");
    write_list(f, ",\"nodes\":", 0, s->nodes.count, write_node);
    if (write_list(f, ",\"meshes\":", s->nodes.count, s->meshes.count, write_mesh)) {
        kt_buffer_text(text, ",\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":1,"
                             "\"type\":\"VEC3\",\"min\":[0,0,0],\"max\":[0,0,0]}]");
    }
    kt_buffer_text(text, ",\"bufferViews\":[{\"buffer\":0,\"byteLength\":12}],"
                         "\"buffers\":[{\"byteLength\":12}]}");
    kt_json_minify_from(text, 0);
}

/* The file has the nodes that its clip animates, and those above them. */
static void make_skeleton(kt_job *job, uint32_t clip, clip_file *f) {
    const splitter *s = f->splitter;
    const uint32_t total = s->nodes.count + s->meshes.count;
    bool *needed = kt_alloc_zeroed(job->arena, total, sizeof *needed);
    f->morphed = kt_alloc_zeroed(job->arena, s->nodes.count, sizeof *f->morphed);
    f->places = kt_alloc(job->arena, total, sizeof *f->places);
    mark_targets(s, clip, needed, f->morphed);
    const kt_node *nodes = s->content->scene.rig.nodes;
    for (uint32_t n = 0; n < s->nodes.count; n++) {
        for (uint32_t up = nodes[n].parent; needed[n] && up != KT_NO_NODE && !needed[up];
             up = nodes[up].parent) {
            needed[up] = true;
        }
        if (f->morphed[n]) {
            needed[s->nodes.count + mesh_of(s, n)] = true;
        }
    }
    for (uint32_t i = 0, next[2] = {0}; i < total; i++) {
        f->places[i] = needed[i] ? next[i >= s->nodes.count]++ : KT_NONE;
    }
    write_skeleton(f);
}

/* Reads the skeleton as a file, and moves the clip into it. */
static void make_content(kt_job *job, const splitter *s, uint32_t clip, kt_gltf_content *content) {
    static const uint8_t point[12]; /* of the stand-ins */
    const kt_container frame = {.glb = true,
                                .head = kt_bytes_at("glTF\2\0\0\0sizesizeJSON", 20),
                                .binary = {point, sizeof point}};
    clip_file f = {.splitter = s, .text.arena = job->arena};
    kt_byte_list json = {.arena = job->arena};
    kt_byte_list binary = json;
    make_skeleton(job, clip, &f);
    kt_byte_list_add(&json, kt_bytes_at(f.text.data, f.text.size));
    kt_byte_list_add(&binary, frame.binary);
    const kt_bytes glb = kt_container_join(job, &frame, &json, &binary);
    const kt_gltf_source source = {glb.data, glb.size, .options = &(keytrim_options){0}};
    kt_require(job, kt_gltf_read(job, &source, content));
    content->file->views->obsolete = true;
    content->packs = s->content->packs;
    content->compressed = s->content->compressed;
    content->codec_version = s->content->codec_version;
    kt_move_clip(job->arena, s->content, clip, s->results[clip].tracks, f.places, content);
}

/* A player that changes times in place breaks such a clip already, so its times may be pooled. */
static bool shares_times(const kt_gltf_animation *animation) {
    bool shares = false;
    for (uint32_t i = 1; i < animation->sampler_count; i++) {
        shares |= animation->samplers[i].input == animation->samplers[i - 1].input;
    }
    return shares;
}

static void write_clip(kt_job *job, void *context, size_t index) {
    const splitter *s = context;
    kt_gltf_write_options options = *s->options;
    options.own_times &= !shares_times(&s->content->file->animations.items[s->leaving[index]]);
    options.must_rewrite = true;
    options.dropped = NULL;
    kt_job reading = kt_job_within(job, kt_scratch(job->arena), 0, 0);
    kt_gltf_content content;
    make_content(&reading, s, s->leaving[index], &content);
    kt_write_file(job, &content, content.scene.clips, &options, NULL, &s->outputs[index]);
    kt_scratch_free(reading.arena);
}

/* ---- The files' names */

/* Letters of other scripts, but no marks, controls or signs that could hide or compose. */
static bool suits_file_name(uint32_t c) {
    return (c >= '0' && c <= '9') || (c < 0x80 && (c | 0x20) >= 'a' && (c | 0x20) <= 'z') ||
           c == '-' || (c >= 0xc0 && c < 0x2b0) || (c >= 0x370 && c < 0x530) ||
           (c >= 0x3041 && c < 0x3099) || (c >= 0x30a1 && c < 0x3100) ||
           (c >= 0x4e00 && c < 0xa000) || (c >= 0xac00 && c < 0xd7a4);
}

/* Appends a clip's name to `name`, and to `key` what a file system that ignores case may see. */
static void spell_clip(const char *clip, kt_buffer *name, kt_buffer *key) {
    const size_t length = strlen(clip);
    for (size_t at = 0, size = 0; at < length && at < LONGEST_CLIP_NAME; at += size) {
        uint32_t c = 0;
        size = kt_utf8_decode(clip + at, length - at, &c);
        const bool stays = size && suits_file_name(c);
        const char *piece = stays ? clip + at : "_";
        const char small = (char)(!stays || c < 0x80 ? kt_small_letter(*piece) : '?');
        const bool caseless = stays && c >= 0x3000;
        size += !size;
        kt_buffer_append(name, piece, stays ? size : 1);
        kt_buffer_append(key, caseless ? piece : &small, caseless ? size : 1);
    }
}

/* "hero.Walk.glb", and then "hero.Walk.2.glb": no clip's part of a name has a dot. */
static const keytrim_clip_file *name_files(const splitter *s) {
    kt_arena *arena = s->job->arena;
    const char *stem = kt_file_stem(arena, s->options->caller->split_clips);
    keytrim_clip_file *files = kt_alloc(arena, s->count, sizeof *files);
    kt_table keys = {.arena = arena};
    uint32_t *uses = kt_alloc_zeroed(arena, s->count, sizeof *uses);
    for (uint32_t i = 0; i < s->count; i++) {
        const char *clip = s->content->scene.clips[s->leaving[i]].name;
        kt_buffer name = {.arena = arena};
        kt_buffer key = {.arena = arena};
        kt_buffer_format(&name, "%s.", stem);
        spell_clip(clip, &name, &key);
        const uint32_t use =
            ++uses[kt_table_number(&keys, &(kt_table_key){.bytes = key.data, .size = key.size}, i)];
        kt_buffer_format(&name, use > 1 ? ".%u.glb" : ".glb", use);
        files[i] = (keytrim_clip_file){kt_copy_string(arena, clip), name.data, s->outputs[i].data,
                                       s->outputs[i].size};
    }
    return files;
}

/* ---- The model, and all its files */

static void choose_clips(splitter *s, bool *dropped) {
    bool *morphed = kt_alloc_zeroed(s->job->arena, s->nodes.count, sizeof *morphed);
    for (uint32_t c = 0; c < s->content->scene.clip_count; c++) {
        const bool lost = s->options->dropped && s->options->dropped[c];
        const char *tie = lost ? NULL : kt_clip_tie(s->content, c);
        dropped[c] = !tie;
        if (tie) {
            kt_job_warn(s->job, "not-split", "clip \"%.200s\" stays in the model: %s",
                        s->content->scene.clips[c].name, tie);
        } else if (!lost) {
            s->leaving[s->count++] = c;
            mark_targets(s, c, s->bound, morphed);
        }
    }
    /* three.js calls the parts of a mesh by its name, if it has several. */
    for (uint32_t n = 0; n < s->nodes.count; n++) {
        if (morphed[n]) {
            const kt_json *parts = kt_json_get(s->meshes.items[mesh_of(s, n)], "primitives");
            s->bound[s->nodes.count + mesh_of(s, n)] = kt_json_count(parts) > 1;
        }
    }
}

static void hand_over(const splitter *s, kt_gltf_output *output) {
    uint64_t *bytes = kt_copy(s->job->arena, output->clip_bytes[KT_AFTER],
                              s->content->scene.clip_count, sizeof *bytes);
    for (size_t i = 0; i < s->count; i++) {
        const keytrim_weight *more = &s->outputs[i].after;
        output->after.keys += more->keys;
        output->after.tracks += more->tracks;
        output->after.timelines += more->timelines;
        output->after.bytes += more->bytes;
        output->after.gzip_bytes += more->gzip_bytes;
        output->after.file_bytes += more->file_bytes;
        bytes[s->leaving[i]] = s->outputs[i].after.bytes;
        output->compressed |= s->outputs[i].compressed;
        output->packed |= s->outputs[i].packed;
    }
    output->clip_bytes[KT_AFTER] = bytes;
    output->clip_files = name_files(s);
    output->clip_file_count = s->count;
}

void kt_split_clips(kt_job *job, const kt_gltf_content *content, const kt_clip *results,
                    const kt_gltf_write_options *options, kt_gltf_output *output) {
    splitter s = {job, content, results, options, .taken.arena = job->arena};
    s.nodes = content->file->nodes;
    s.meshes = content->file->meshes;
    const size_t total = (size_t)s.nodes.count + s.meshes.count;
    bool *dropped = kt_alloc(job->arena, content->scene.clip_count, sizeof *dropped);
    s.leaving = kt_alloc(job->arena, content->scene.clip_count, sizeof *s.leaving);
    s.outputs = kt_alloc(job->arena, content->scene.clip_count, sizeof *s.outputs);
    s.bound = kt_alloc_zeroed(job->arena, total, sizeof *s.bound);
    s.names = kt_alloc_zeroed(job->arena, total, sizeof *s.names);
    choose_clips(&s, dropped);
    choose_names(&s);
    kt_gltf_write_options rest = *options;
    rest.dropped = s.count ? dropped : options->dropped;
    kt_job model = kt_job_within(job, job->arena, 0, 0.3);
    kt_job clips = kt_job_within(job, job->arena, 0.3, 1);
    kt_write_file(&model, content, results, &rest, s.names, output);
    kt_job_each(&clips, s.count, write_clip, &s);
    hand_over(&s, output);
}
