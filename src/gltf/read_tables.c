/* Reading and checking a file's tables. */
#include "gltf/read.h"

const char *const kt_meshopt_names[] = {"EXT_meshopt_compression", "KHR_meshopt_compression", NULL};
const char *const kt_filter_names[] = {"NONE", "QUATERNION", "EXPONENTIAL", NULL};
const char *const kt_path_names[] = {"translation", "rotation", "scale", "weights", NULL};
const char *const kt_interpolation_names[] = {"LINEAR", "STEP", "CUBICSPLINE", NULL};
const char *const kt_type_names[] = {"SCALAR", "VEC2", "VEC3", "VEC4",
                                     "MAT2",   "MAT3", "MAT4", NULL};
const uint8_t kt_type_widths[] = {1, 2, 3, 4, 4, 9, 16, 0};

const char *const kt_view_members[] = {"name",       "buffer", "byteOffset", "byteLength",
                                       "byteStride", "target", "extensions", NULL};
enum { V_NAME, V_BUFFER, V_OFFSET, V_LENGTH, V_STRIDE, V_TARGET, V_EXTENSIONS, V_MEMBERS };

const char *const kt_accessor_members[] = {
    "name", "bufferView", "componentType", "count",  "type", "byteOffset",
    "min",  "max",        "normalized",    "sparse", NULL};
enum { A_NAME, A_VIEW, A_COMPONENT, A_COUNT, A_TYPE, A_OFFSET, A_MIN, A_MAX, A_NORMAL, A_SPARSE };

const char *const kt_sampler_members[] = {"input", "output", "interpolation", NULL};
const char *const kt_channel_members[] = {"sampler", "target", NULL};

uint32_t kt_read_notes(kt_reader *r, const kt_json *object, const char *const *members) {
    kt_buffer text = {.arena = r->arena};
    kt_json_copy_others(&text, object, members);
    if (members == kt_view_members) {
        kt_json_copy_others(&text, kt_json_get(object, "extensions"), kt_meshopt_names);
    }
    const kt_table_key key = {.bytes = text.data, .size = text.size};
    return text.size ? kt_table_number(r->notes, &key, r->notes->count + 1) : 0;
}

/* Reads a member that may be absent, and is then 0. */
static bool read_optional(const kt_json *value, uint32_t *number) {
    *number = 0;
    return !value || kt_json_uint(value, number);
}

/* ---- Buffers and views */

static void read_buffer(const kt_reader *r, const kt_json *json, kt_gltf_buffer *buffer) {
    uint32_t length = 0;
    if (!kt_json_uint(kt_json_get(json, "byteLength"), &length)) {
        kt_read_invalid(r, "byteLength is not a whole number below 4 GiB");
    }
    *buffer = (kt_gltf_buffer){.json = json, .length = length, .original = r->place.index};
}

/* Reads the members of a view, or those of its compressed form. */
static kt_extent read_range(const kt_reader *r, const kt_json *json, const kt_json *const *members,
                            uint32_t *stride) {
    const uint32_t buffer = kt_read_index(r, members[V_BUFFER], r->file->buffer_count, "buffer");
    uint32_t offset = 0;
    uint32_t length = 0;
    if (!read_optional(members[V_OFFSET], &offset) || !kt_json_uint(members[V_LENGTH], &length) ||
        !read_optional(members[V_STRIDE], stride)) {
        kt_read_invalid(r,
                        "byteOffset, byteLength or byteStride is not a whole number below 4 GiB");
    }
    return (kt_extent){json, buffer, offset, length};
}

static void read_compression(const kt_reader *r, const kt_json *json, kt_gltf_view *view) {
    const kt_json *members[V_MEMBERS];
    kt_json_pick(json, kt_view_members, members);
    view->compressed = true;
    view->stored = read_range(r, json, members, &view->codec_stride);
    uint32_t count = 0;
    if (!kt_json_uint(kt_json_get(json, "count"), &count)) {
        kt_read_invalid(r, "the compressed data has no count");
    }
    /* Players go by these two, whatever the view says. */
    view->range.length = (uint64_t)count * view->codec_stride;
    if (view->range.length > KT_GLTF_MAX_BYTES) {
        kt_read_invalid(r, "the compressed data claims more than 4 GiB");
    }
    const kt_json *filter = kt_json_get(json, "filter");
    view->filter = filter ? (kt_filter)kt_json_choose(filter, kt_filter_names) : KT_FILTER_NONE;
    if (!kt_json_equals(kt_json_get(json, "mode"), "ATTRIBUTES")) {
        view->filter = KT_FILTER_OTHER;
    }
}

static void read_view(kt_reader *r, const kt_json *json, kt_gltf_view *view) {
    const kt_json *members[V_MEMBERS];
    const kt_json *codecs[2];
    const bool others = kt_json_pick(json, kt_view_members, members);
    if (kt_json_pick(members[V_EXTENSIONS], kt_meshopt_names, codecs) || others) {
        view->notes = kt_read_notes(r, json, kt_view_members);
    }
    view->stored = view->range = read_range(r, json, members, &view->stride);
    view->khr = !codecs[0] && codecs[1];
    if (codecs[view->khr]) {
        read_compression(r, codecs[view->khr], view);
    }
}

/* ---- Accessors */

/* The first one counts. */
static void find_fault(kt_gltf_accessor *accessor, bool found, const char *fault) {
    accessor->fault = found && !accessor->fault ? fault : accessor->fault;
}

/* Adds `count` elements of `size` bytes in the view that `json` names. Even a faulty accessor gets
 * its views, since the writer must spare them. */
static void read_part(const kt_gltf *file, kt_gltf_accessor *accessor, const kt_json *json,
                      uint32_t count, uint32_t size) {
    static const char *const names[] = {"bufferView", "byteOffset", NULL};
    const kt_json *members[2];
    kt_json_pick(json, names, members);
    const uint32_t owner = kt_gltf_index(members[0], file->view_count);
    find_fault(accessor, owner == KT_NONE, "no such bufferView");
    if (owner == KT_NONE) {
        return;
    }
    const kt_gltf_view *view = &file->views[owner];
    const uint32_t stride = json == accessor->json && view->stride ? view->stride : size;
    const uint64_t length = count ? (uint64_t)(count - 1) * stride + size : 0;
    uint32_t offset = 0;
    find_fault(accessor, !read_optional(members[1], &offset),
               "byteOffset is not a whole number below 4 GiB");
    find_fault(accessor, offset + length > view->range.length,
               "its data runs past the end of its view");
    accessor->parts[accessor->part_count++] = (kt_extent){json, owner, offset, length};
    if (!view->bytes.data) {
        accessor->obstacle = "an unknown extension holds its data";
    } else if (view->filter == KT_FILTER_OTHER) {
        accessor->obstacle = "it is compressed with a mode or filter that keytrim does not decode";
    }
}

static void read_sparse(const kt_gltf *file, kt_gltf_accessor *accessor, const kt_json *json) {
    const kt_json *indices = kt_json_get(json, "indices");
    uint32_t component = 0;
    kt_json_uint(kt_json_get(indices, "componentType"), &component);
    accessor->sparse_component = (kt_component)component;
    const uint32_t size = kt_component_size(accessor->sparse_component);
    const bool counted = kt_json_uint(kt_json_get(json, "count"), &accessor->sparse_count);
    find_fault(accessor, !counted || !size || component == KT_FLOAT,
               "its sparse count or index type is invalid");
    read_part(file, accessor, indices, accessor->sparse_count, size);
    read_part(file, accessor, kt_json_get(json, "values"), accessor->sparse_count,
              kt_element_size(accessor));
}

/* `parts` has room for three. */
static void read_accessor(kt_reader *r, const kt_json *json, kt_gltf_accessor *accessor,
                          kt_extent *parts) {
    static const uint8_t columns[] = {1, 1, 1, 1, 2, 3, 4, 1};
    const kt_json *members[A_SPARSE + 1];
    const bool others = kt_json_pick(json, kt_accessor_members, members);
    const uint32_t type = (uint32_t)kt_json_choose(members[A_TYPE], kt_type_names);
    uint32_t component = 0;
    kt_json_uint(members[A_COMPONENT], &component);
    *accessor =
        (kt_gltf_accessor){.json = json,
                           .parts = parts,
                           .type = type,
                           .width = kt_type_widths[type],
                           .component = (kt_component)component,
                           .notes = others ? kt_read_notes(r, json, kt_accessor_members) : 0,
                           .dense = members[A_VIEW],
                           .normalized = kt_json_is_true(members[A_NORMAL]),
                           .named = members[A_NAME]};
    const bool counted = kt_json_uint(members[A_COUNT], &accessor->count);
    /* The columns of small matrices are padded to 4 bytes. */
    const uint32_t tight = kt_element_size(accessor);
    const uint32_t size =
        columns[type] > 1 ? (tight / columns[type] + 3) / 4 * 4 * columns[type] : tight;
    find_fault(accessor, !size, "unknown type or componentType");
    if (accessor->dense) {
        read_part(r->file, accessor, json, accessor->count, size);
    }
    if (members[A_SPARSE]) {
        read_sparse(r->file, accessor, members[A_SPARSE]);
    }
    accessor->empty = counted && !accessor->count && !accessor->fault;
    find_fault(accessor, !accessor->count, "count is not a whole number from 1 to 4,294,967,295");
    if (accessor->fault || size != tight) {
        accessor->obstacle = accessor->fault ? NULL : "it holds matrices of small integers";
    }
}

/* ---- Animations */

static void read_samplers(kt_reader *r, kt_gltf_animation *animation, const kt_clip *packed) {
    const kt_json *item = kt_json_first_item(animation->samplers_json);
    for (uint32_t i = 0; i < animation->sampler_count;
         i++, item = item ? kt_json_after(item) : NULL) {
        const kt_json *members[3];
        const bool others = kt_json_pick(item, kt_sampler_members, members);
        const kt_interpolation usual = packed ? packed->tracks[i].interpolation : KT_LINEAR;
        const kt_gltf_sampler sampler = animation->samplers[i] = (kt_gltf_sampler){
            .json = item,
            .input = packed ? 2 * i : kt_gltf_index(members[0], r->file->accessor_count),
            .output = packed ? 2 * i + 1 : kt_gltf_index(members[1], r->file->accessor_count),
            .interpolation =
                members[2] ? (uint32_t)kt_json_choose(members[2], kt_interpolation_names) : usual,
            .notes = others ? kt_read_notes(r, item, kt_sampler_members) : 0};
        if (sampler.input != KT_NONE) {
            animation->accessors[sampler.input].animated = true;
        }
        if (sampler.output != KT_NONE) {
            animation->accessors[sampler.output].animated = true;
        }
    }
}

static void read_channels(kt_reader *r, kt_gltf_animation *animation) {
    const kt_json *item = kt_json_first_item(animation->channels_json);
    for (uint32_t i = 0; i < animation->channel_count;
         i++, item = item ? kt_json_after(item) : NULL) {
        const kt_json *members[2];
        kt_json_pick(item, kt_channel_members, members);
        kt_read_within(r, "channels", i);
        animation->channels[i] = (kt_gltf_channel){item, members[0], members[1]};
        animation->channel_samplers[i] =
            item ? kt_read_index(r, members[0], animation->sampler_count, "sampler") : i;
        kt_gltf_sampler *sampler = kt_sampler_of(animation, i);
        kt_read_within(r, "samplers", animation->channel_samplers[i]);
        if (sampler->input == KT_NONE || sampler->output == KT_NONE) {
            kt_read_invalid(r, "no such %s accessor",
                            sampler->input == KT_NONE ? "input" : "output");
        }
        sampler->used = true;
        animation->accessors[sampler->output].users++;
    }
}

kt_gltf_animation *kt_read_animation(kt_reader *r, const kt_json *json, kt_gltf_accessor *accessors,
                                     const kt_clip *packed) {
    const kt_json *samplers = kt_json_get(json, "samplers");
    const kt_json *channels = kt_json_get(json, "channels");
    kt_read_at(r, "animations", (uint32_t)r->file->animations.count);
    /* Some exporters write a clip without keys as only its name. */
    if (!kt_json_is_object(json) || (samplers && !kt_json_is_array(samplers)) ||
        (channels && !kt_json_is_array(channels))) {
        kt_read_invalid(r, "no array of channels and of samplers");
    }
    kt_gltf_animation a = {.json = json,
                           .samplers_json = samplers,
                           .channels_json = channels,
                           .accessors = accessors,
                           .sampler_count =
                               packed ? (uint32_t)packed->track_count : kt_json_count(samplers),
                           .pinned = kt_json_first_name(kt_json_get(json, "extensions")),
                           .loose = packed,
                           .first_id = packed ? r->id_count : 0};
    a.channel_count = packed && !channels ? a.sampler_count : kt_json_count(channels);
    a.samplers = kt_read_alloc(r, a.sampler_count, sizeof *a.samplers);
    a.channels = kt_read_alloc(r, a.channel_count, sizeof *a.channels);
    a.channel_samplers = kt_read_alloc(r, a.channel_count, sizeof *a.channel_samplers);
    kt_read_spend(r, KT_ALLOW_MEMORY, sizeof a);
    read_samplers(r, &a, packed);
    read_channels(r, &a);
    kt_push(r->arena, &r->file->animations, a);
    return &r->file->animations.items[r->file->animations.count - 1];
}

/* ---- The whole */

static void check_version(kt_reader *r, const kt_json *root) {
    const kt_json *version = kt_json_get(kt_json_get(root, "asset"), "version");
    kt_read_at(r, "asset.version", KT_NONE);
    /* In glTF 1.0 the version was optional, and tables were objects. */
    if (!version && !kt_json_is_object(kt_json_get(root, "nodes"))) {
        kt_read_invalid(r, "missing, so this JSON is not glTF");
    }
    const char *major = version ? version->text + kt_json_is_string(version) : "1";
    if (major[0] != '2' || (uint8_t)(major[1] - '0') <= 9) {
        kt_read_refuse(r, KEYTRIM_ERROR_UNSUPPORTED, "%s",
                       major[0] == '1' ? "this is glTF 1.0; convert it to glTF 2.0 first"
                                       : "only glTF 2 can be trimmed");
    }
}

/* Goes to an array of the root, and lists its items. */
static kt_json_items enter_table(kt_reader *r, const char *name) {
    kt_read_at(r, name, KT_NONE);
    return kt_json_list(r->arena, kt_json_get(r->file->root, name));
}

static void read_data_tables(kt_reader *r) {
    kt_gltf *file = r->file;
    const kt_json_items buffers = enter_table(r, "buffers");
    if (buffers.count > KT_GLTF_MAX_BUFFERS) {
        kt_read_refuse(r, KEYTRIM_ERROR_LIMIT, "more than %d", KT_GLTF_MAX_BUFFERS);
    }
    file->buffers = kt_read_alloc(r, file->buffer_count = buffers.count, sizeof *file->buffers);
    for (uint32_t i = 0; i < buffers.count; i++) {
        kt_read_at(r, "buffers", i);
        read_buffer(r, buffers.items[i], &file->buffers[i]);
    }
    const kt_json_items views = enter_table(r, "bufferViews");
    file->views = kt_read_alloc(r, file->view_count = views.count, sizeof *file->views);
    for (uint32_t i = 0; i < views.count; i++) {
        kt_read_at(r, "bufferViews", i);
        read_view(r, views.items[i], &file->views[i]);
    }
    kt_read_buffer_data(r);
    const kt_json_items accessors = enter_table(r, "accessors");
    r->id_count = file->accessor_count = accessors.count;
    file->accessors = kt_read_alloc(r, accessors.count, sizeof *file->accessors);
    kt_extent *parts = kt_alloc(r->arena, accessors.count, 3 * sizeof *parts);
    for (uint32_t i = 0; i < accessors.count; parts += file->accessors[i++].part_count) {
        read_accessor(r, accessors.items[i], &file->accessors[i], parts);
    }
}

void kt_read_tables(kt_reader *r) {
    kt_gltf *file = r->file;
    const kt_bytes text = file->container.json;
    if (!kt_json_parse(r->job, (const char *)text.data, text.size, &file->root, &file->spaced)) {
        kt_read_refuse(r, r->job->error->status, "%s", r->job->error->message);
    }
    check_version(r, file->root);
    read_data_tables(r);
    file->vrm_animation = kt_gltf_extension(file->root, "VRMC_vrm_animation");
    file->nodes = enter_table(r, "nodes");
    file->meshes = enter_table(r, "meshes");
    file->skins = enter_table(r, "skins");
    const kt_json_items animations = enter_table(r, "animations");
    const kt_json *list = kt_json_get(file->root, "animations");
    if (list && !kt_json_is_array(list)) {
        kt_read_invalid(r, "not an array");
    }
    for (uint32_t i = 0; i < animations.count; i++) {
        kt_read_animation(r, animations.items[i], file->accessors, NULL);
    }
}

const kt_json *kt_gltf_note_holder(const kt_gltf *file) {
    for (uint32_t i = 0; i <= file->buffer_count; i++) {
        const kt_json *holder = i ? file->buffers[i - 1].json : kt_json_get(file->root, "asset");
        const kt_json *extras = kt_json_get(holder, "extras");
        if (!extras || kt_json_is_object(extras)) {
            return holder;
        }
    }
    return NULL;
}
