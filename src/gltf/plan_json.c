/* The edits that bring the JSON in line with a plan. What is new is as short as glTF allows. */
#include "gltf/plan.h"

#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/uri.h"

typedef struct table_writer {
    const char *name;
    void (*mend)(kt_gltf_plan *plan, uint32_t index);
    void (*write)(const kt_gltf_plan *plan, uint32_t number, kt_buffer *text);
    const char *stub;      /* the shortest valid item, to hold a place */
    const uint32_t *order; /* in which the new items come; NULL for their own */
} table_writer;

/* glTF allows no empty array, so one that has lost all its items goes too. */
static void close_table(kt_gltf_plan *plan, kt_list *list) {
    if (kt_list_close(list)) {
        kt_push(plan->arena, &plan->emptied, list->name);
    }
}

/* New items fill the freed places, and then follow the rest. Places left over are closed, unless
 * something after them must keep its index. */
static void edit_table(kt_gltf_plan *plan, kt_slots *slots, const table_writer *writer) {
    slots->indices =
        kt_alloc(plan->arena, (size_t)slots->old_count + slots->new_count, sizeof(uint32_t));
    slots->texts = kt_alloc(plan->arena, slots->new_count, sizeof *slots->texts);
    uint32_t pinned = plan->references.incomplete ? slots->old_count : 0;
    while (pinned && slots->freed[pinned - 1]) {
        pinned--;
    }
    kt_list list = kt_list_open(&plan->splice, plan->file->root, writer->name);
    uint32_t placed = 0;
    for (uint32_t i = 0, next = 0; i < slots->old_count || placed < slots->new_count; i++) {
        if (i < slots->old_count && !slots->freed[i]) {
            slots->indices[i] = next++;
            kt_list_keep(&list);
            writer->mend(plan, i);
        } else if (placed < slots->new_count) {
            const uint32_t number = writer->order ? writer->order[placed] : placed;
            kt_buffer *text = kt_list_put(&list);
            const size_t start = text->size;
            writer->write(plan, number, text);
            slots->indices[slots->old_count + number] = next++;
            slots->texts[placed++] = (kt_text_range){start, text->size};
        } else if (i < pinned) {
            next++;
            kt_buffer_text(kt_list_put(&list), writer->stub);
        } else {
            kt_list_remove(&list);
        }
    }
    close_table(plan, &list);
}

/* Appends `before`, then one of glTF's words as a string. */
static inline void write_word(kt_buffer *text, const char *before, const char *word) {
    kt_buffer_text(text, before);
    kt_buffer_text(text, "\"");
    kt_buffer_text(text, word);
    kt_buffer_text(text, "\"");
}

/* ---- Accessors and views */

/* Names tell what an exporter put where. They go when tracks are pooled to save bytes. */
static void write_name(const kt_gltf_plan *plan, const kt_json *object, kt_buffer *text) {
    if (!plan->options->caller->dedup && !plan->options->meshopt) {
        kt_json_copy(text, ",\"name\":", kt_json_get(object, "name"));
    }
}

static void mend_accessor(kt_gltf_plan *plan, uint32_t index) {
    const kt_gltf_accessor *accessor = &plan->file->accessors[index];
    for (uint32_t p = 0; p < accessor->part_count; p++) {
        const kt_extent *part = &accessor->parts[p];
        const kt_extent *view = &plan->file->views[part->owner].range;
        const uint64_t offset =
            kt_layout_moved(&plan->layout, view->owner, view->offset + part->offset) -
            kt_layout_moved(&plan->layout, view->owner, view->offset);
        if (plan->views.indices[part->owner] != part->owner) {
            kt_splice_member(&plan->splice, part->json, "bufferView",
                             plan->views.indices[part->owner]);
        }
        if (offset != part->offset && (!accessor->fault || accessor->empty)) {
            kt_splice_member(&plan->splice, part->json, "byteOffset", offset);
        }
    }
}

/* Unless they are `ordered`, times can be anything. */
static void write_bounds(kt_buffer *text, const kt_track *track, bool ordered) {
    float bounds[] = {track->times[0], track->times[track->count - 1]};
    for (uint32_t i = 0; !ordered && i < track->count; i++) {
        bounds[0] = fminf(bounds[0], track->times[i]);
        bounds[1] = fmaxf(bounds[1], track->times[i]);
    }
    for (size_t i = 0; i < 2; i++) {
        kt_buffer_text(text, i ? "],\"max\":[" : ",\"min\":[");
        kt_buffer_text(text, kt_float_text(isfinite(bounds[i]) ? bounds[i] : 0).text);
    }
    kt_buffer_text(text, "]");
}

static void write_accessor(const kt_gltf_plan *plan, uint32_t number, kt_buffer *text) {
    const kt_array *array = &plan->arrays[number];
    const kt_gltf_accessor *source = array->source;
    const kt_component component =
        array->storage == KT_STORAGE_OPAQUE ? source->component : kt_component_of(array->storage);
    const size_t start = text->size;
    if (array->bytes.size) {
        kt_buffer_number(
            text, ",\"bufferView\":", plan->views.indices[plan->views.old_count + array->view]);
    }
    kt_buffer_number(text, ",\"componentType\":", component);
    if (component != KT_FLOAT && array->storage != KT_STORAGE_OPAQUE) {
        kt_buffer_text(text, ",\"normalized\":true");
    }
    write_word(text, ",\"type\":", kt_type_names[source->type]);
    if (array->is_times && array->bytes.size) {
        write_bounds(text, array->track, source->ordered);
    }
    kt_buffer_number(
        text, ",\"count\":", array->bytes.size / kt_component_size(component) / source->width);
    if (array->offset) {
        kt_buffer_number(text, ",\"byteOffset\":", array->offset);
    }
    if (array->named) {
        write_name(plan, source->json, text);
    }
    if (source->notes) {
        kt_json_copy_others(text, source->json, kt_accessor_members);
    }
    kt_json_enclose(text, start, "{}");
}

static kt_extent moved(const kt_gltf_plan *plan, kt_extent extent) {
    const uint64_t end =
        kt_layout_moved(&plan->layout, extent.owner, extent.offset + extent.length);
    extent.offset = kt_layout_moved(&plan->layout, extent.owner, extent.offset);
    extent.length = end - extent.offset;
    return extent;
}

static void mend_extent(kt_gltf_plan *plan, const kt_extent *old, kt_extent now) {
    if (now.offset != old->offset) {
        kt_splice_member(&plan->splice, old->json, "byteOffset", now.offset);
    }
    if (now.length != old->length) {
        kt_splice_member(&plan->splice, old->json, "byteLength", now.length);
    }
}

static void mend_view(kt_gltf_plan *plan, uint32_t index) {
    const kt_gltf_view *view = &plan->file->views[index];
    const kt_extent *anew = &plan->recompressed[index];
    mend_extent(plan, &view->range, moved(plan, view->range));
    if (view->compressed) {
        mend_extent(plan, &view->stored, anew->length ? *anew : moved(plan, view->stored));
    }
}

/* Leaves the object open. */
static void write_extent(kt_buffer *text, const kt_extent *extent) {
    kt_buffer_number(text, "{\"buffer\":", extent->owner);
    if (extent->offset) {
        kt_buffer_number(text, ",\"byteOffset\":", extent->offset);
    }
    kt_buffer_number(text, ",\"byteLength\":", extent->length);
}

static void write_view(const kt_gltf_plan *plan, uint32_t number, kt_buffer *text) {
    const kt_new_view *view = &plan->new_views[number];
    const kt_json *old =
        view->first && view->first->old_view ? view->first->old_view->range.json : NULL;
    write_extent(text, &view->range);
    const size_t before = text->size;
    const size_t start = kt_json_begin(text, ",\"extensions\":");
    if (view->first && view->compressed.length) {
        const kt_filter filter = kt_filter_of(view->first->storage);
        kt_buffer_format(text, ",\"%s\":", kt_meshopt_names[plan->khr]);
        write_extent(text, &view->compressed);
        kt_buffer_format(text, ",\"count\":%" PRIu64 ",\"byteStride\":%u,\"mode\":\"ATTRIBUTES\"",
                         view->range.length / view->first->stride, view->first->stride);
        if (filter != KT_FILTER_NONE) {
            write_word(text, ",\"filter\":", kt_filter_names[filter]);
        }
        kt_buffer_text(text, "}");
    }
    kt_json_copy_others(text, kt_json_get(old, "extensions"), kt_meshopt_names);
    kt_json_enclose_any(text, before, start, "{}");
    write_name(plan, old, text);
    kt_json_copy_others(text, old, kt_view_members);
    kt_buffer_text(text, "}");
}

/* ---- Animations */

static void write_sampler(const kt_gltf_plan *plan, const kt_gltf_sampler *sampler,
                          kt_buffer *text) {
    if (sampler->input == KT_NONE || sampler->output == KT_NONE) {
        kt_json_copy(text, "", sampler->json);
        return;
    }
    kt_buffer_number(text, "{\"input\":", plan->accessors.indices[sampler->input]);
    if (sampler->interpolation > KT_CUBIC) {
        kt_json_copy(text, ",\"interpolation\":", kt_json_get(sampler->json, "interpolation"));
    } else if (sampler->interpolation != KT_LINEAR) {
        write_word(text, ",\"interpolation\":", kt_interpolation_names[sampler->interpolation]);
    }
    kt_buffer_number(text, ",\"output\":", plan->accessors.indices[sampler->output]);
    if (sampler->notes) {
        kt_json_copy_others(text, sampler->json, kt_sampler_members);
    }
    kt_buffer_text(text, "}");
}

/* `old` is the target that the track had in another file, or NULL if a stream implied it. */
static void write_target(kt_buffer *text, const kt_json *old, const kt_track *track) {
    static const char *const members[] = {"node", "path", "extensions", NULL};
    static const char *const pointer_members[] = {"pointer", NULL};
    const kt_json *extension = kt_gltf_extension(old, KT_POINTER_NAME);
    const char *path = kt_path_names[track->path];
    if (kt_json_get(extension, "pointer")) {
        kt_buffer_text(text, ",\"target\":{\"path\":\"pointer\",\"extensions\":{\"" KT_POINTER_NAME
                             "\":{\"pointer\":");
        kt_buffer_json_string(
            text, path ? kt_sprintf(text->arena, "/nodes/%u/%s", track->node, path) : track->name);
        kt_json_copy_others(text, extension, pointer_members);
        kt_buffer_text(text, "}}");
    } else {
        kt_buffer_number(text, ",\"target\":{\"node\":", track->node);
        write_word(text, ",\"path\":", path);
    }
    kt_json_copy_others(text, old, members);
    kt_buffer_text(text, "}");
}

void kt_write_channels(const kt_gltf_plan *plan, size_t clip, kt_buffer *text) {
    const kt_gltf_animation *animation = &plan->animations[clip];
    const size_t start = kt_json_begin(text, ",\"channels\":");
    for (uint32_t i = 0; i < animation->channel_count; i++) {
        const kt_gltf_channel *channel = &animation->channels[i];
        if (animation->channel_samplers[i] == KT_NONE) {
            continue;
        }
        kt_buffer_number(text, ",{\"sampler\":", animation->channel_samplers[i]);
        if (channel->target && !animation->moved) {
            kt_json_copy(text, ",\"target\":", channel->target);
        } else {
            write_target(text, channel->target, &plan->content->scene.clips[clip].tracks[i]);
        }
        kt_json_copy_others(text, channel->json, kt_channel_members);
        kt_buffer_text(text, "}");
    }
    kt_json_enclose(text, start, "[]");
}

void kt_write_animation_notes(const kt_gltf_plan *plan, size_t clip, kt_buffer *text) {
    static const char *const members[] = {"name", "channels", "samplers", NULL};
    const kt_gltf_animation *animation = &plan->animations[clip];
    if (animation->renamed) {
        kt_buffer_text(text, ",\"name\":");
        kt_buffer_json_string(text, plan->content->scene.clips[clip].name);
    }
    kt_json_copy_others(text, animation->json, members + !animation->renamed);
}

static void write_loose_animation(kt_gltf_plan *plan, size_t clip, kt_buffer *text) {
    const kt_gltf_animation *animation = &plan->animations[clip];
    const size_t start = text->size;
    kt_write_animation_notes(plan, clip, text);
    kt_json_minify_from(text, start);
    const size_t keys = text->size;
    if (animation->channel_count) {
        kt_write_channels(plan, clip, text);
        const size_t samplers = kt_json_begin(text, ",\"samplers\":");
        for (uint32_t i = 0; i < animation->sampler_count; i++) {
            kt_buffer_text(text, ",");
            write_sampler(plan, &animation->samplers[i], text);
        }
        kt_json_enclose(text, samplers, "[]");
        kt_json_minify_from(text, keys);
    }
    kt_json_enclose(text, start, "{}");
    plan->loose_texts[clip] = (kt_text_range){keys + 1, text->size};
}

static void edit_animation(kt_gltf_plan *plan, const kt_gltf_animation *animation) {
    kt_list list = kt_list_open(&plan->splice, animation->json, "channels");
    for (uint32_t i = 0; i < animation->channel_count; i++) {
        if (animation->channel_samplers[i] == KT_NONE) {
            kt_list_remove(&list);
        } else {
            kt_list_keep(&list);
            kt_splice_number(&plan->splice, animation->channels[i].sampler_json,
                             animation->channel_samplers[i]);
        }
    }
    list = kt_list_open(&plan->splice, animation->json, "samplers");
    for (uint32_t i = 0; i < animation->sampler_count; i++) {
        write_sampler(plan, &animation->samplers[i], kt_list_put(&list));
    }
    kt_list_close(&list);
}

static void edit_animations(kt_gltf_plan *plan) {
    kt_list list = kt_list_open(&plan->splice, plan->file->root, "animations");
    plan->loose_texts = kt_alloc(plan->arena, plan->file->animations.count, sizeof(kt_text_range));
    for (size_t c = 0; !plan->packs && c < plan->file->animations.count; c++) {
        const kt_gltf_animation *animation = &plan->animations[c];
        if (animation->loose) {
            write_loose_animation(plan, c, kt_list_put(&list));
        } else if (animation->json) {
            kt_list_keep(&list);
            edit_animation(plan, animation);
        } else if (list.item) {
            kt_list_remove(&list);
        }
    }
    close_table(plan, &list);
}

/* ---- The rest of the file */

/* Whether the last compressed view went, and with it all need of the last buffer, its fallback. */
static bool sheds_meshopt(const kt_gltf_plan *plan) {
    const kt_gltf *file = plan->file;
    const uint32_t last = file->buffer_count - 1;
    bool sheds = plan->fallback == KT_NONE && plan->spare_buffer < file->buffer_count &&
                 !plan->references.addresses_buffers &&
                 file->buffers[last].kind == KT_BUFFER_PLACEHOLDER && file->buffers[last].viewed;
    for (uint32_t i = 0; sheds && i < file->view_count; i++) {
        sheds = plan->views.freed[i] ||
                (!file->views[i].compressed && file->views[i].range.owner != last);
    }
    for (uint32_t i = 0; sheds && i < last; i++) {
        sheds = !kt_json_get(file->buffers[i].json, "extensions");
    }
    return sheds;
}

static void edit_buffers(kt_gltf_plan *plan, bool sheds) {
    kt_list list = kt_list_open(&plan->splice, plan->file->root, "buffers");
    for (uint32_t i = 0; i < plan->file->buffer_count - sheds; i++) {
        kt_list_keep(&list);
        if (plan->layout.buffers[i].edited) {
            kt_splice_member(&plan->splice, plan->file->buffers[i].json, "byteLength",
                             kt_layout_size(&plan->layout, i));
        }
    }
    if (plan->spare_buffer == plan->file->buffer_count) {
        kt_buffer *text = kt_list_put(&list);
        kt_buffer_number(text,
                         "{\"byteLength\":", kt_layout_size(&plan->layout, plan->spare_buffer));
        kt_buffer_text(text, ",\"uri\":\"" KT_DATA_URI);
        kt_layout_embed(plan->job, &plan->layout, plan->spare_buffer, text);
        kt_buffer_text(text, "\"}");
    }
    if (plan->fallback != KT_NONE && plan->fallback >= plan->file->buffer_count) {
        kt_buffer_format(kt_list_put(&list),
                         "{\"byteLength\":%" PRIu64 ",\"extensions\":{\"%s\":{\"fallback\":true}}}",
                         kt_layout_size(&plan->layout, plan->fallback),
                         kt_meshopt_names[plan->khr]);
    }
    kt_list_close(&list);
}
static void declare_extensions(kt_gltf_plan *plan, bool required, bool sheds) {
    const char *const names[] = {kt_meshopt_names[0], kt_meshopt_names[1], KT_PACKED_NAME,
                                 KT_POINTER_NAME, NULL};
    const bool meshopt =
        plan->fallback != KT_NONE && !(required && kt_plan_has_fallback_data(plan));
    bool missing[] = {meshopt && !plan->khr, meshopt && plan->khr, plan->packs,
                      !required && plan->gains_pointers, false};
    const bool gone[] = {sheds, sheds, !plan->packs, false, false};
    kt_list list = kt_list_open(&plan->splice, plan->file->root,
                                required ? "extensionsRequired" : "extensionsUsed");
    while (list.item) {
        const size_t which = kt_json_choose(list.item, names);
        missing[which] = false;
        (gone[which] ? kt_list_remove : kt_list_keep)(&list);
    }
    for (size_t i = 0; names[i]; i++) {
        if (missing[i]) {
            kt_buffer_format(kt_list_put(&list), "\"%s\"", names[i]);
        }
    }
    close_table(plan, &list);
}

static void edit_names(kt_gltf_plan *plan, kt_json_items objects, const char *const *names) {
    for (uint32_t i = 0; i < objects.count; i++) {
        if (names[i] && kt_json_is_object(objects.items[i])) {
            kt_buffer_json_string(kt_splice_set(&plan->splice, objects.items[i], "name"), names[i]);
        }
    }
}

static void edit_note(kt_gltf_plan *plan, const char *note) {
    const kt_json *holder = kt_gltf_note_holder(plan->file);
    const kt_json *extras = kt_json_get(holder, "extras");
    if (extras) {
        kt_buffer_text(kt_splice_set(&plan->splice, extras, "keytrim"), note);
    } else if (holder) {
        kt_buffer_format(kt_splice_set(&plan->splice, holder, "extras"), "{\"keytrim\":%s}", note);
    } else {
        kt_refuse(plan->job->error, KEYTRIM_ERROR_UNSUPPORTED,
                  "asset.extras: not an object, so the error spent cannot be noted");
    }
}

void kt_plan_json(kt_gltf_plan *plan) {
    kt_splice *splice = &plan->splice;
    /* About what an accessor and its share of a sampler take: growing would copy the text. */
    kt_buffer_reserve(&splice->text, (size_t)plan->accessors.new_count * 144);
    const char *stub_view =
        kt_sprintf(plan->arena, "{\"buffer\":%u,\"byteLength\":1}", plan->spare_buffer);
    const table_writer views = {"bufferViews", mend_view, write_view, stub_view, NULL};
    /* Bevy refuses a file in which any accessor has no view. Every view has a first byte. */
    const table_writer accessors = {
        "accessors", mend_accessor, write_accessor,
        "{\"bufferView\":0,\"componentType\":5121,\"count\":1,\"type\":\"SCALAR\"}", plan->order};
    const bool sheds = sheds_meshopt(plan);
    /* Each step needs the indices that the one before it gives. */
    edit_table(plan, &plan->views, &views);
    edit_table(plan, &plan->accessors, &accessors);
    edit_animations(plan);
    declare_extensions(plan, false, sheds);
    declare_extensions(plan, true, sheds);
    edit_buffers(plan, sheds);
    kt_edit_packed(plan);
    kt_push(plan->arena, &plan->emptied, NULL);
    kt_splice_remove(splice, plan->file->root, plan->emptied.items);
    if (plan->names) {
        edit_names(plan, plan->file->nodes, plan->names);
        edit_names(plan, plan->file->meshes, plan->names + plan->file->nodes.count);
    }
    for (size_t i = 0; i < plan->references.list.count; i++) {
        const kt_reference *reference = &plan->references.list.items[i];
        if (reference->to != KT_TO_FILE) {
            const kt_slots *slots = reference->to == KT_TO_VIEW ? &plan->views : &plan->accessors;
            kt_splice_number(splice, reference->json, slots->indices[reference->index]);
        }
    }
    if (plan->options->note) {
        edit_note(plan, plan->options->note);
    }
}
