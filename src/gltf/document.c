/* Reading and checking a file's tables, and finding the bytes of its buffers. */
#include "gltf/document.h"

#include <string.h>

#include "base/uri.h"

/* ---- The tables */

const char *const kt_filter_names[] = {"NONE", "QUATERNION", "EXPONENTIAL", NULL};
const char *const kt_meshopt_names[] = {"EXT_meshopt_compression", "KHR_meshopt_compression", NULL};

const char *const kt_view_members[] = {"name",       "buffer", "byteOffset", "byteLength",
                                       "byteStride", "target", "extensions", NULL};
enum { V_NAME, V_BUFFER, V_OFFSET, V_LENGTH, V_STRIDE, V_TARGET, V_EXTENSIONS, V_MEMBERS };

const char *const kt_accessor_members[] = {
    "name", "bufferView", "componentType", "count",  "type", "byteOffset",
    "min",  "max",        "normalized",    "sparse", NULL};
enum { A_NAME, A_VIEW, A_COMPONENT, A_COUNT, A_TYPE, A_OFFSET, A_MIN, A_MAX, A_NORMAL, A_SPARSE };

const char *const kt_sampler_members[] = {"input", "output", "interpolation", NULL};
const char *const kt_channel_members[] = {"sampler", "target", NULL};
const char *const kt_type_names[] = {"SCALAR", "VEC2", "VEC3", "VEC4",
                                     "MAT2",   "MAT3", "MAT4", NULL};
const uint8_t kt_type_widths[] = {1, 2, 3, 4, 4, 9, 16, 0};
const char *const kt_interpolation_names[] = {"LINEAR", "STEP", "CUBICSPLINE", NULL};

uint32_t kt_component_size(kt_component component) {
    static const uint8_t sizes[] = {1, 1, 2, 2, 0, 4, 4};
    return component >= KT_BYTE && component <= KT_FLOAT ? sizes[component - KT_BYTE] : 0;
}

kt_component kt_component_of(kt_storage storage) {
    static const kt_component normalized[] = {KT_BYTE, KT_UNSIGNED_BYTE, KT_SHORT,
                                              KT_UNSIGNED_SHORT};
    const kt_storage played = kt_storage_played(storage);
    return played >= KT_STORAGE_SNORM8 && played <= KT_STORAGE_UNORM16
               ? normalized[played - KT_STORAGE_SNORM8]
               : KT_FLOAT;
}

uint32_t kt_spare_buffer(const kt_gltf *file) {
    for (uint32_t i = 0; i < file->buffer_count; i++) {
        if (kt_takes_arrays(&file->buffers[i])) {
            return i;
        }
    }
    return KT_NONE;
}

bool kt_gltf_spend(kt_job *job, kt_gltf *file, kt_allowance work, uint64_t amount,
                   const char *table, size_t index) {
    static const struct {
        uint64_t base;
        uint64_t per_byte;
        const char *what;
    } allowances[] = {
        {KT_GLTF_MEMORY_BASE, KT_GLTF_MEMORY_PER_BYTE, "decoded data"},
        {KT_GLTF_NUMBERS_BASE, KT_GLTF_NUMBERS_PER_BYTE, "keys"},
        {KT_GLTF_DRAWN_BASE, KT_GLTF_DRAWN_PER_BYTE, "geometry"},
    };
    const uint64_t most =
        allowances[work].base + allowances[work].per_byte * (file->file_bytes + file->credit);
    if (amount > most - file->spent[work]) {
        return kt_fail(job->error, KEYTRIM_ERROR_LIMIT,
                       "%s[%zu]: more %s than the limit for a file of this size", table, index,
                       allowances[work].what);
    }
    file->spent[work] += amount;
    return true;
}

void *kt_gltf_alloc(kt_job *job, kt_gltf *file, uint64_t count, size_t size, const char *table,
                    size_t index) {
    if (!kt_gltf_spend(job, file, KT_ALLOW_MEMORY, count * size, table, index)) {
        return NULL;
    }
    void *items = count == (size_t)count ? kt_alloc_zeroed(job->arena, (size_t)count, size) : NULL;
    if (!items) {
        kt_fail_memory(job->error);
    }
    return items;
}

/* Numbers the members of an object that are not among `members`, and a view's other extensions. */
static uint32_t number_notes(kt_gltf *file, const kt_json *object, const char *const *members,
                             const kt_json *extensions) {
    kt_buffer text = {.arena = file->notes.arena};
    kt_json_copy_others(&text, object, members);
    kt_buffer_text(&text, ";");
    kt_json_copy_others(&text, extensions, kt_meshopt_names);
    file->notes.failed |= text.failed;
    return kt_table_number(&file->notes, &(kt_table_key){.bytes = text.data, .size = text.size},
                           file->notes.count + 1);
}

/* Reads a member that may be absent, and is then 0. */
static bool read_optional(const kt_json *value, uint32_t *number) {
    *number = 0;
    return !value || kt_json_uint(value, number);
}

/* Reads the members of a view, or those of its compressed form. Returns what is wrong, or NULL. */
static const char *read_range(const kt_gltf *file, const kt_json *json,
                              const kt_json *const *members, kt_extent *range, uint32_t *stride) {
    const uint32_t buffer = kt_gltf_index(members[V_BUFFER], file->buffer_count);
    uint32_t offset = 0;
    uint32_t length = 0;
    if (buffer == KT_NONE) {
        return "no such buffer";
    }
    if (!read_optional(members[V_OFFSET], &offset) || !kt_json_uint(members[V_LENGTH], &length) ||
        !read_optional(members[V_STRIDE], stride)) {
        return "byteOffset, byteLength or byteStride is not a whole number below 4 GiB";
    }
    *range = (kt_extent){json, buffer, offset, length};
    return NULL;
}

static const char *read_compression(const kt_gltf *file, const kt_json *json, kt_gltf_view *view) {
    const kt_json *members[V_MEMBERS];
    kt_json_pick(json, kt_view_members, members);
    const char *fault = read_range(file, json, members, &view->packed, &view->packed_stride);
    if (fault) {
        return fault;
    }
    uint32_t count = 0;
    if (!kt_json_uint(kt_json_get(json, "count"), &count)) {
        return "the compressed data has no count";
    }
    /* Players go by these two, whatever the view says. */
    view->range.length = (uint64_t)count * view->packed_stride;
    if (view->range.length > KT_GLTF_MAX_BYTES) {
        return "the compressed data claims more than 4 GiB";
    }
    const kt_json *filter = kt_json_get(json, "filter");
    view->filter = filter ? (kt_filter)kt_json_choose(filter, kt_filter_names) : KT_FILTER_NONE;
    if (!kt_json_equals(kt_json_get(json, "mode"), "ATTRIBUTES")) {
        view->filter = KT_FILTER_OTHER;
    }
    return NULL;
}

static const char *read_view(kt_gltf *file, const kt_json *json, kt_gltf_view *view) {
    const kt_json *members[V_MEMBERS];
    const kt_json *packed[2];
    const bool others = kt_json_pick(json, kt_view_members, members);
    if (kt_json_pick(members[V_EXTENSIONS], kt_meshopt_names, packed) || others) {
        view->notes = number_notes(file, json, kt_view_members, members[V_EXTENSIONS]);
    }
    view->packed.owner = KT_NONE;
    view->khr = !packed[0] && packed[1];
    const char *fault = read_range(file, json, members, &view->range, &view->stride);
    return !fault && packed[view->khr] ? read_compression(file, packed[view->khr], view) : fault;
}

/* Places `count` elements of `size` bytes in a view. Returns what is wrong, or NULL. */
static const char *read_part(const kt_gltf *file, const kt_json *view, const kt_json *offset,
                             uint32_t count, uint32_t size, bool strided, kt_extent *part) {
    uint32_t start = 0;
    part->owner = kt_gltf_index(view, file->view_count);
    if (part->owner == KT_NONE) {
        return "no such bufferView";
    }
    if (!read_optional(offset, &start)) {
        return "byteOffset is not a whole number below 4 GiB";
    }
    const kt_gltf_view *owner = &file->views[part->owner];
    const uint32_t stride = strided && owner->stride ? owner->stride : size;
    part->offset = start;
    part->length = count ? (uint64_t)(count - 1) * stride + size : 0;
    return start + part->length > owner->range.length ? "its data runs past the end of its view"
                                                      : NULL;
}

static const char *read_sparse(const kt_gltf *file, const kt_json *json,
                               kt_gltf_accessor *accessor) {
    const kt_json *parts[] = {kt_json_get(json, "indices"), kt_json_get(json, "values")};
    uint32_t component = 0;
    kt_json_uint(kt_json_get(parts[0], "componentType"), &component);
    accessor->sparse_component = (kt_component)component;
    const uint32_t sizes[] = {kt_component_size(accessor->sparse_component), accessor->size};
    const char *fault = NULL;
    if (!kt_json_uint(kt_json_get(json, "count"), &accessor->sparse_count) || !sizes[0] ||
        component == KT_FLOAT) {
        fault = "its sparse count or index type is invalid";
    }
    for (int i = 0; i < 2; i++) {
        kt_extent *part = &accessor->parts[KT_PART_SPARSE_INDICES + i];
        part->json = parts[i];
        const char *found = read_part(file, kt_json_get(parts[i], "bufferView"),
                                      kt_json_get(parts[i], "byteOffset"), accessor->sparse_count,
                                      sizes[i], false, part);
        fault = fault ? fault : found;
    }
    return fault;
}

/* Even a faulty accessor gets its views, since the writer must spare them. */
static void read_accessor(kt_gltf *file, const kt_json *json, kt_gltf_accessor *accessor) {
    static const uint8_t columns[] = {1, 1, 1, 1, 2, 3, 4, 1};
    const kt_json *members[A_SPARSE + 1];
    uint32_t component = 0;
    accessor->json = json;
    if (kt_json_pick(json, kt_accessor_members, members)) {
        accessor->notes = number_notes(file, json, kt_accessor_members, NULL);
    }
    accessor->named = members[A_NAME];
    accessor->normalized = kt_json_is_true(members[A_NORMAL]);
    kt_json_uint(members[A_COMPONENT], &component);
    const bool counted = kt_json_uint(members[A_COUNT], &accessor->count);
    accessor->component = (kt_component)component;
    const size_t type = kt_json_choose(members[A_TYPE], kt_type_names);
    accessor->type = (uint32_t)type;
    accessor->width = kt_type_widths[type];
    for (int part = 0; part < KT_PART_COUNT; part++) {
        accessor->parts[part] = (kt_extent){.json = json, .owner = KT_NONE};
    }

    accessor->size = kt_component_size(accessor->component) * accessor->width;
    /* The columns of small matrices are padded to 4 bytes. */
    const uint32_t size = columns[type] > 1
                              ? (accessor->size / columns[type] + 3) / 4 * 4 * columns[type]
                              : accessor->size;
    accessor->padded = size != accessor->size;
    if (members[A_VIEW]) {
        accessor->fault = read_part(file, members[A_VIEW], members[A_OFFSET], accessor->count, size,
                                    true, &accessor->parts[KT_PART_DENSE]);
    }
    const char *fault = members[A_SPARSE] ? read_sparse(file, members[A_SPARSE], accessor) : NULL;
    if (!size) {
        accessor->fault = "unknown type or componentType";
    } else if (!accessor->count) {
        accessor->empty = counted && !accessor->fault && !fault;
        accessor->fault = "count is not a whole number from 1 to 4,294,967,295";
    } else if (fault) {
        accessor->fault = fault;
    }
}

/* Room for the items of a list. On failure returns NULL, with the error set. */
static void *table_for(kt_job *job, kt_gltf *file, const char *name, size_t size, uint32_t *count) {
    *count = kt_json_count(kt_json_get(file->root, name));
    return kt_gltf_alloc(job, file, *count, size, name, 0);
}

static bool read_buffers(kt_job *job, kt_gltf *file) {
    file->buffers = table_for(job, file, "buffers", sizeof *file->buffers, &file->buffer_count);
    if (file->buffer_count > KT_GLTF_MAX_BUFFERS) {
        return kt_fail(job->error, KEYTRIM_ERROR_LIMIT, "buffers: more than %d",
                       KT_GLTF_MAX_BUFFERS);
    }
    const kt_json *item = kt_json_first_of(file->root, "buffers");
    for (uint32_t i = 0; file->buffers && item; i++, item = kt_json_after(item)) {
        uint32_t length = 0;
        if (!kt_json_uint(kt_json_get(item, "byteLength"), &length)) {
            return kt_fail(job->error, KEYTRIM_ERROR_INVALID,
                           "buffers[%u]: byteLength is not a whole number below 4 GiB", i);
        }
        file->buffers[i] = (kt_gltf_buffer){.json = item, .length = length, .original = i};
    }
    return file->buffers;
}

static bool read_views(kt_job *job, kt_gltf *file) {
    file->views = table_for(job, file, "bufferViews", sizeof *file->views, &file->view_count);
    const kt_json *item = kt_json_first_of(file->root, "bufferViews");
    for (uint32_t i = 0; file->views && item; i++, item = kt_json_after(item)) {
        const char *fault = read_view(file, item, &file->views[i]);
        if (fault) {
            return kt_fail(job->error, KEYTRIM_ERROR_INVALID, "bufferViews[%u]: %s", i, fault);
        }
    }
    return file->views;
}

static bool read_accessors(kt_job *job, kt_gltf *file) {
    file->accessors =
        table_for(job, file, "accessors", sizeof *file->accessors, &file->accessor_count);
    const kt_json *item = kt_json_first_of(file->root, "accessors");
    for (uint32_t i = 0; file->accessors && item; i++, item = kt_json_after(item)) {
        read_accessor(file, item, &file->accessors[i]);
    }
    return file->accessors;
}

static void fill_animation(kt_gltf *file, const kt_gltf_animation *animation) {
    const kt_json *members[3];
    const kt_json *item = kt_json_first_item(animation->samplers_json);
    for (uint32_t i = 0; item; i++, item = kt_json_after(item)) {
        const bool others = kt_json_pick(item, kt_sampler_members, members);
        animation->samplers[i] = (kt_gltf_sampler){
            .json = item,
            .input = kt_gltf_index(members[0], file->accessor_count),
            .output = kt_gltf_index(members[1], file->accessor_count),
            .interpolation = members[2],
            .notes = others ? number_notes(file, item, kt_sampler_members, NULL) : 0};
    }
    item = kt_json_first_item(animation->channels_json);
    for (uint32_t i = 0; item; i++, item = kt_json_after(item)) {
        kt_json_pick(item, kt_channel_members, members);
        animation->channels[i] = (kt_gltf_channel){item, members[0], members[1]};
        animation->channel_samplers[i] = kt_gltf_index(members[0], animation->sampler_count);
        if (animation->channel_samplers[i] != KT_NONE &&
            kt_sampler_of(animation, i)->output != KT_NONE) {
            file->accessors[kt_sampler_of(animation, i)->output].users++;
        }
    }
}

static bool read_animations(kt_job *job, kt_gltf *file) {
    const kt_json *list = kt_json_get(file->root, "animations");
    if (list && !kt_json_is_array(list)) {
        return kt_fail(job->error, KEYTRIM_ERROR_INVALID, "animations: not an array");
    }
    file->animations =
        table_for(job, file, "animations", sizeof *file->animations, &file->animation_count);
    const kt_json *item = kt_json_first_item(list);
    for (uint32_t i = 0; file->animations && item; i++, item = kt_json_after(item)) {
        kt_gltf_animation *a = &file->animations[i];
        a->json = item;
        a->pinned = kt_json_first_name(kt_json_get(item, "extensions"));
        a->samplers_json = kt_json_get(item, "samplers");
        a->channels_json = kt_json_get(item, "channels");
        /* Some exporters write a clip without keys as only its name. */
        if (!kt_json_is_object(item) || (a->samplers_json && !kt_json_is_array(a->samplers_json)) ||
            (a->channels_json && !kt_json_is_array(a->channels_json))) {
            return kt_fail(job->error, KEYTRIM_ERROR_INVALID,
                           "animations[%u]: no array of channels and of samplers", i);
        }
        a->sampler_count = kt_json_count(a->samplers_json);
        a->channel_count = kt_json_count(a->channels_json);
        a->samplers =
            kt_gltf_alloc(job, file, a->sampler_count, sizeof *a->samplers, "animations", i);
        a->channels =
            kt_gltf_alloc(job, file, a->channel_count, sizeof *a->channels, "animations", i);
        a->channel_samplers =
            kt_gltf_alloc(job, file, a->channel_count, sizeof(uint32_t), "animations", i);
        if (!a->samplers || !a->channels || !a->channel_samplers) {
            return false;
        }
        fill_animation(file, a);
    }
    return file->animations;
}

static bool check_version(kt_job *job, const kt_json *root) {
    const kt_json *version = kt_json_get(kt_json_get(root, "asset"), "version");
    /* In glTF 1.0 the version was optional, and tables were objects. */
    if (!version && !kt_json_is_object(kt_json_get(root, "nodes"))) {
        return kt_fail(job->error, KEYTRIM_ERROR_INVALID,
                       "asset.version: missing, so this JSON is not glTF");
    }
    const char *major = version ? version->text + kt_json_is_string(version) : "1";
    if (major[0] != '2' || (uint8_t)(major[1] - '0') <= 9) {
        return kt_fail(job->error, KEYTRIM_ERROR_UNSUPPORTED, "asset.version: %s",
                       major[0] == '1' ? "this is glTF 1.0; convert it to glTF 2.0 first"
                                       : "only glTF 2 can be trimmed");
    }
    return true;
}

bool kt_gltf_read_tables(kt_job *job, kt_gltf *file) {
    file->notes = (kt_table){.arena = job->arena};
    return kt_json_parse(job, (const char *)file->text.data, file->text.size, &file->root,
                         &file->spaced) &&
           check_version(job, file->root) && read_buffers(job, file) && read_views(job, file) &&
           read_accessors(job, file) && read_animations(job, file) &&
           (!file->notes.failed || kt_fail_memory(job->error));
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

/* ---- Finding the bytes of each buffer */

typedef struct loader {
    kt_job *job;
    kt_gltf *file;
    const kt_gltf_source *source;
    kt_table paths;
} loader;

/* A player does without a buffer that is only a fallback. */
static bool give_up(loader *l, uint32_t index, keytrim_status status, const char *path,
                    const char *cause) {
    l->file->buffers[index].kind = KT_BUFFER_MISSING;
    return l->file->buffers[index].needed
               ? kt_fail(l->job->error, status, "buffers[%u]: cannot read \"%.300s\": %s", index,
                         path, cause)
               : kt_job_warn(l->job, "buffer-missing",
                             "buffers[%u]: cannot read \"%.300s\", and did without: %s", index,
                             path, cause);
}

/* A model can name any file, whose bytes would then be copied to the output. */
static bool is_evidently_buffer(const char *path, uint64_t size, uint64_t length) {
    return (size >= length && size - length < 4) || kt_ends_with(path, ".bin") ||
           kt_ends_with(path, ".glbin") || kt_ends_with(path, ".glbuf");
}

static bool load_external(loader *l, uint32_t index, char *path) {
    kt_gltf_buffer *buffer = &l->file->buffers[index];
    if (!buffer->viewed) {
        buffer->kind = KT_BUFFER_MISSING;
        return true;
    }
    const size_t length = kt_uri_to_path(path);
    if (!length) {
        return give_up(l, index, KEYTRIM_ERROR_INVALID, path, "only relative paths are followed");
    }
    buffer->kind = KT_BUFFER_EXTERNAL;
    buffer->path = path;

    /* One file cannot take the changes of two buffers. */
    const uint32_t first =
        kt_table_number(&l->paths, &(kt_table_key){.bytes = path, .size = length}, index);
    if (l->paths.failed) {
        return kt_fail_memory(l->job->error);
    }
    if (l->file->buffers[first].bytes.data) {
        buffer->original = first;
        buffer->bytes = l->file->buffers[first].bytes;
        buffer->fixed = l->file->buffers[first].fixed = true;
        return true;
    }
    buffer->fixed = first != index;

    const kt_gltf_source *source = l->source;
    const void *data = NULL;
    size_t size = 0;
    const char *cause = source->load_buffer
                            ? source->load_buffer(source->user, source->role, path, &data, &size)
                            : "no way to load external buffers was given";
    if (cause) {
        return give_up(l, index, KEYTRIM_ERROR_IO, path, cause);
    }
    if (!is_evidently_buffer(path, size, buffer->length)) {
        return give_up(l, index, KEYTRIM_ERROR_INVALID, path,
                       "it is no .bin file, and its size is not the buffer's byteLength");
    }
    buffer->bytes = data ? (kt_bytes){data, size} : (kt_bytes){(const uint8_t *)"", 0};
    l->file->file_bytes += buffer->bytes.size;
    return true;
}

static bool load_buffer(loader *l, uint32_t index) {
    kt_gltf_buffer *buffer = &l->file->buffers[index];
    const kt_container *container = &l->file->container;
    const kt_json *json = kt_json_get(buffer->json, "uri");
    if (!kt_json_is_string(json)) {
        if (index == 0 && container->binary.data) {
            buffer->kind = KT_BUFFER_CHUNK;
            buffer->bytes = container->binary;
        }
        return true;
    }
    char *uri = kt_json_string(l->job->arena, json);
    if (!uri) {
        return kt_fail_memory(l->job->error);
    }
    if (!kt_uri_is_data(uri)) {
        return load_external(l, index, uri);
    }
    buffer->kind = KT_BUFFER_EMBEDDED;
    buffer->bytes.data = (const uint8_t *)uri;
    return kt_uri_decode_data(uri, &buffer->bytes.size) ||
           kt_fail(l->job->error, KEYTRIM_ERROR_INVALID, "buffers[%u]: malformed data URI", index);
}

/* Exporters misstate byteLength, and players go by the bytes that they get. */
static bool cover(kt_job *job, kt_gltf *file, uint32_t view, const kt_extent *extent) {
    kt_gltf_buffer *buffer = &file->buffers[extent->owner];
    const uint64_t end = extent->offset + extent->length;
    if (buffer->bytes.data && end > buffer->bytes.size) {
        return kt_fail(job->error, KEYTRIM_ERROR_INVALID,
                       "bufferViews[%u]: runs past the end of buffers[%u], which has %zu bytes",
                       view, extent->owner, buffer->bytes.size);
    }
    buffer->length = end > buffer->length ? end : buffer->length;
    return true;
}

/* A view with an extension may have its bytes elsewhere, as meshopt's have. */
static bool check_view(kt_job *job, kt_gltf *file, uint32_t index) {
    const kt_gltf_view *view = &file->views[index];
    const bool packed = kt_view_is_packed(view);
    if (!kt_view_bytes(file, view).data &&
        (packed || !kt_json_get(view->range.json, "extensions"))) {
        return kt_fail(job->error, KEYTRIM_ERROR_INVALID,
                       "bufferViews[%u]: buffers[%u] has no uri, and is no BIN chunk", index,
                       kt_view_stored(view)->owner);
    }
    return cover(job, file, index, &view->range) &&
           (!packed || cover(job, file, index, &view->packed));
}

/* What a file holds past its buffer is not the model's. Buffers with one path count as the longest.
 */
static void shed_surplus(kt_gltf *file) {
    for (uint32_t i = file->buffer_count; i--;) {
        kt_gltf_buffer *buffer = &file->buffers[i];
        kt_gltf_buffer *original = &file->buffers[buffer->original];
        original->length = buffer->length > original->length ? buffer->length : original->length;
        if (buffer == original && buffer->kind == KT_BUFFER_EXTERNAL &&
            buffer->bytes.size - buffer->length > 3) {
            file->file_bytes -= buffer->bytes.size - buffer->length;
            buffer->bytes.size = (size_t)buffer->length;
        }
    }
}

bool kt_gltf_load_buffers(kt_job *job, kt_gltf *file, const kt_gltf_source *source) {
    loader l = {job, file, source, {.arena = job->arena}};
    for (uint32_t i = 0; i < file->view_count; i++) {
        file->buffers[kt_view_stored(&file->views[i])->owner].needed = true;
        file->buffers[kt_view_stored(&file->views[i])->owner].viewed = true;
        file->buffers[file->views[i].range.owner].viewed = true;
    }
    for (uint32_t i = 0; i < file->buffer_count; i++) {
        kt_gltf_buffer *buffer = &file->buffers[i];
        if (!load_buffer(&l, i)) {
            return false;
        }
        if (buffer->bytes.data && buffer->length > buffer->bytes.size) {
            buffer->length = buffer->bytes.size;
        }
        buffer->fixed = buffer->fixed || buffer->kind == KT_BUFFER_MISSING;
    }
    for (uint32_t i = 0; i < file->view_count; i++) {
        if (!check_view(job, file, i)) {
            return false;
        }
    }
    shed_surplus(file);
    return true;
}
