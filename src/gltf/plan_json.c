/* The edits that bring the JSON in line with a plan. What is new is as short as glTF allows. */
#include "gltf/plan.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/number.h"

typedef struct table_writer {
    const char *name;
    void (*mend)(kt_gltf_plan *plan, uint32_t index);
    void (*write)(const kt_gltf_plan *plan, uint32_t number, kt_buffer *text);
    const char *stub;      /* the shortest valid item, to hold a place */
    const uint32_t *order; /* in which the new items come; NULL for their own */
} table_writer;

/* New items fill the freed places, and then follow the rest. Places left over are closed, unless
 * something after them must keep its index. Returns whether any item is left. */
static bool edit_table(kt_gltf_plan *plan, kt_slots *slots, const table_writer *writer) {
    uint32_t pinned = plan->references.incomplete ? slots->old_count : 0;
    while (pinned && slots->freed[pinned - 1]) {
        pinned--;
    }
    kt_list list = kt_list_open(&plan->splice, kt_json_get(plan->file->root, writer->name));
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
    return list.any || !slots->old_count;
}

/* Names tell what an exporter put where. They go when tracks are pooled to save bytes. */
static void write_name(const kt_gltf_plan *plan, const kt_json *object, kt_buffer *text) {
    if (!plan->options->dedup && !plan->options->meshopt) {
        kt_json_copy(text, ",\"name\":", kt_json_get(object, "name"));
    }
}

static void mend_accessor(kt_gltf_plan *plan, uint32_t index) {
    const kt_gltf_accessor *accessor = &plan->file->accessors[index];
    for (int p = 0; p < KT_PART_COUNT; p++) {
        const kt_extent *part = &accessor->parts[p];
        if (part->owner == KT_NONE) {
            continue;
        }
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

/* Times that may be `odd` can be out of order, or not finite. */
static void write_bounds(kt_buffer *text, const kt_track *track, bool odd) {
    float bounds[] = {track->times[0], track->times[track->count - 1]};
    for (uint32_t i = 0; odd && i < track->count; i++) {
        bounds[0] = fminf(bounds[0], track->times[i]);
        bounds[1] = fmaxf(bounds[1], track->times[i]);
    }
    for (size_t i = 0; i < 2; i++) {
        char number[KT_NUMBER_SIZE];
        kt_buffer_text(text, i ? "],\"max\":[" : ",\"min\":[");
        kt_buffer_text(text, kt_format_float(number, isfinite(bounds[i]) ? bounds[i] : 0));
    }
    kt_buffer_text(text, "]");
}

static void write_accessor(const kt_gltf_plan *plan, uint32_t number, kt_buffer *text) {
    const kt_array *array = &plan->arrays[number];
    const kt_gltf_accessor *source = array->source;
    const kt_component component =
        array->storage == KT_STORAGE_OPAQUE ? source->component : kt_component_of(array->storage);
    kt_buffer_number(text,
                     "{\"bufferView\":", plan->views.indices[plan->views.old_count + array->view]);
    kt_buffer_number(text, ",\"componentType\":", component);
    if (component != KT_FLOAT && array->storage != KT_STORAGE_OPAQUE) {
        kt_buffer_text(text, ",\"normalized\":true");
    }
    kt_buffer_text(text, ",\"type\":\"");
    kt_buffer_text(text, kt_type_names[source->type]);
    kt_buffer_text(text, "\"");
    if (array->is_times) {
        write_bounds(text, array->track, source->loose);
    }
    kt_buffer_number(
        text, ",\"count\":", array->bytes.size / kt_component_size(component) / source->width);
    if (array->offset) {
        kt_buffer_number(text, ",\"byteOffset\":", array->offset);
    }
    if (source->named) {
        write_name(plan, source->json, text);
    }
    if (source->notes) {
        kt_json_copy_others(text, source->json, kt_accessor_members);
    }
    kt_buffer_text(text, "}");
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
    const kt_extent *repacked = &plan->repacked[index];
    mend_extent(plan, &view->range, moved(plan, view->range));
    if (kt_view_is_packed(view)) {
        mend_extent(plan, &view->packed, repacked->length ? *repacked : moved(plan, view->packed));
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
    if (view->first && view->packed.length) {
        const kt_filter filter = kt_filter_of(view->first->storage);
        kt_buffer_format(text, ",\"%s\":", kt_meshopt_names[plan->khr]);
        write_extent(text, &view->packed);
        kt_buffer_number(text, ",\"count\":", view->range.length / view->first->stride);
        kt_buffer_number(text, ",\"byteStride\":", view->first->stride);
        kt_buffer_text(text, ",\"mode\":\"ATTRIBUTES\"");
        if (filter != KT_FILTER_NONE) {
            kt_buffer_format(text, ",\"filter\":\"%s\"", kt_filter_names[filter]);
        }
        kt_buffer_text(text, "}");
    }
    kt_json_copy_others(text, kt_json_get(old, "extensions"), kt_meshopt_names);
    kt_json_enclose_any(text, before, start, "{}");
    write_name(plan, old, text);
    kt_json_copy_others(text, old, kt_view_members);
    kt_buffer_text(text, "}");
}

static void write_sampler(const kt_gltf_plan *plan, const kt_gltf_sampler *sampler,
                          kt_buffer *text) {
    if (sampler->input == KT_NONE || sampler->output == KT_NONE) {
        kt_json_copy(text, "", sampler->json);
        return;
    }
    kt_buffer_number(text, "{\"input\":", plan->accessors.indices[sampler->input]);
    if (!kt_json_equals(sampler->interpolation, "LINEAR")) {
        kt_json_copy(text, ",\"interpolation\":", sampler->interpolation);
    }
    kt_buffer_number(text, ",\"output\":", plan->accessors.indices[sampler->output]);
    if (sampler->notes) {
        kt_json_copy_others(text, sampler->json, kt_sampler_members);
    }
    kt_buffer_text(text, "}");
}

void kt_edit_channels(kt_splice *splice, const kt_gltf_animation *animation) {
    kt_list list = kt_list_open(splice, animation->channels_json);
    for (uint32_t i = 0; i < animation->channel_count; i++) {
        const uint32_t sampler = animation->channel_samplers[i];
        if (sampler == KT_NONE) {
            kt_list_remove(&list);
        } else {
            kt_list_keep(&list);
            kt_splice_number(splice, animation->channels[i].sampler_json, sampler);
        }
    }
}

/* Returns whether any is left. */
static bool edit_animations(kt_gltf_plan *plan) {
    kt_list list = kt_list_open(&plan->splice, kt_json_get(plan->file->root, "animations"));
    for (const kt_gltf_animation *animation = plan->animations; list.item; animation++) {
        if (!animation->json) {
            kt_list_remove(&list);
            continue;
        }
        kt_list_keep(&list);
        kt_edit_channels(&plan->splice, animation);
        kt_list samplers = kt_list_open(&plan->splice, animation->samplers_json);
        for (uint32_t i = 0; i < animation->sampler_count; i++) {
            write_sampler(plan, &animation->samplers[i], kt_list_put(&samplers));
        }
        while (samplers.item) {
            kt_list_remove(&samplers);
        }
    }
    return list.any;
}

/* Whether the last compressed view went, and with it all need of the last buffer, its fallback. */
static bool sheds_meshopt(const kt_gltf_plan *plan) {
    const kt_gltf *file = plan->file;
    const uint32_t last = file->buffer_count - 1;
    bool sheds = plan->fallback == KT_NONE && !plan->references.addresses_buffers &&
                 file->buffers[last].kind == KT_BUFFER_PLACEHOLDER && file->buffers[last].viewed;
    for (uint32_t i = 0; sheds && i < file->view_count; i++) {
        sheds = plan->views.freed[i] ||
                (!kt_view_is_packed(&file->views[i]) && file->views[i].range.owner != last);
    }
    for (uint32_t i = 0; sheds && i < last; i++) {
        sheds = !kt_json_get(file->buffers[i].json, "extensions");
    }
    return sheds;
}

static void edit_buffers(kt_gltf_plan *plan, bool sheds) {
    kt_list list = kt_list_open(&plan->splice, kt_json_get(plan->file->root, "buffers"));
    for (uint32_t i = 0; i < plan->file->buffer_count - sheds; i++) {
        kt_list_keep(&list);
        if (plan->layout.buffers[i].edited) {
            kt_splice_member(&plan->splice, plan->file->buffers[i].json, "byteLength",
                             kt_layout_size(&plan->layout, i));
        }
    }
    if (sheds) {
        kt_list_remove(&list);
    } else if (plan->fallback == plan->file->buffer_count) {
        kt_buffer_format(kt_list_put(&list),
                         "{\"byteLength\":%" PRIu64 ",\"extensions\":{\"%s\":{\"fallback\":true}}}",
                         kt_layout_size(&plan->layout, plan->fallback),
                         kt_meshopt_names[plan->khr]);
    }
}

/* Edits "extensionsUsed" or "extensionsRequired". Returns whether any name is left. */
static bool declare_extension(kt_gltf_plan *plan, const char *list, bool needed, bool sheds) {
    const char *added = needed && plan->fallback != KT_NONE ? kt_meshopt_names[plan->khr] : NULL;
    added = plan->packs ? kt_packed_names[0] : added;
    return !(added || sheds) || kt_splice_strings(&plan->splice, plan->file->root, list, added,
                                                  sheds ? kt_meshopt_names : NULL);
}

static void add_stream(kt_gltf_plan *plan) {
    const kt_slots *views = &plan->views;
    const kt_json *extensions = kt_json_get(plan->file->root, "extensions");
    const bool joins = kt_json_is_object(extensions);
    /* A space tells an empty object from one made here, so that unpacking can give it back. */
    if (joins && extensions->length == 2) {
        kt_buffer_text(kt_splice_replace(&plan->splice, extensions->text + 1, extensions->text + 1),
                       " ");
    }
    kt_buffer *text = joins ? kt_splice_set(&plan->splice, extensions, kt_packed_names[0])
                            : kt_splice_set(&plan->splice, plan->file->root, "extensions");
    if (!joins) {
        kt_buffer_format(text, "{\"%s\":", kt_packed_names[0]);
    }
    kt_buffer_number(text, "{\"bufferView\":", views->indices[views->old_count]);
    kt_buffer_format(text, ",\"animations\":%s}%s", (const char *)plan->packed.animations.data,
                     joins ? "" : "}");
}

static void edit_names(kt_gltf_plan *plan, const char *const *names) {
    static const char *const tables[] = {"nodes", "meshes"};
    for (size_t i = 0; i < 2; i++) {
        for (const kt_json *item = kt_json_first_of(plan->file->root, tables[i]); item;
             item = kt_json_after(item), names++) {
            if (*names && kt_json_is_object(item)) {
                kt_buffer_json_string(kt_splice_set(&plan->splice, item, "name"), *names);
            }
        }
    }
}

static bool edit_note(kt_gltf_plan *plan, const char *note) {
    const kt_json *holder = kt_gltf_note_holder(plan->file);
    const kt_json *extras = kt_json_get(holder, "extras");
    if (extras) {
        kt_buffer_text(kt_splice_set(&plan->splice, extras, "keytrim"), note);
    } else if (holder) {
        kt_buffer_format(kt_splice_set(&plan->splice, holder, "extras"), "{\"keytrim\":%s}", note);
    }
    return holder || kt_fail(plan->job->error, KEYTRIM_ERROR_UNSUPPORTED,
                             "asset.extras: not an object, so the error spent cannot be noted");
}

static bool make_room(kt_arena *arena, kt_slots *slots) {
    slots->indices = kt_alloc(arena, (size_t)slots->old_count + slots->new_count, sizeof(uint32_t));
    slots->texts = kt_alloc(arena, slots->new_count, sizeof *slots->texts);
    return slots->indices && slots->texts;
}

bool kt_plan_json(kt_gltf_plan *plan) {
    kt_splice *splice = &plan->splice;
    if (!make_room(plan->job->arena, &plan->accessors) ||
        !make_room(plan->job->arena, &plan->views)) {
        return kt_fail_memory(plan->job->error);
    }
    /* About what an accessor and its share of a sampler take: growing would copy the text. */
    kt_buffer_reserve(&splice->text, (size_t)plan->accessors.new_count * 144);
    char stub_view[48];
    snprintf(stub_view, sizeof stub_view, "{\"buffer\":%u,\"byteLength\":1}", plan->spare_buffer);
    const table_writer views = {"bufferViews", mend_view, write_view, stub_view, NULL};
    /* Bevy refuses a file in which any accessor has no view. Every view has a first byte. */
    const table_writer accessors = {
        "accessors", mend_accessor, write_accessor,
        "{\"bufferView\":0,\"componentType\":5121,\"count\":1,\"type\":\"SCALAR\"}", plan->order};
    const bool sheds = sheds_meshopt(plan);
    /* glTF allows no empty array. Each step needs the indices that the one before it gives. */
    const char *emptied[6] = {NULL};
    size_t count = 0;
    if (!edit_table(plan, &plan->views, &views)) {
        emptied[count++] = views.name;
    }
    if (!edit_table(plan, &plan->accessors, &accessors)) {
        emptied[count++] = accessors.name;
    }
    if (!edit_animations(plan)) {
        emptied[count++] = "animations";
    }
    for (size_t required = 0; required < 2; required++) {
        const char *list = required ? "extensionsRequired" : "extensionsUsed";
        if (!declare_extension(plan, list, !required || !kt_plan_has_fallback_data(plan), sheds)) {
            emptied[count++] = list;
        }
    }
    edit_buffers(plan, sheds);
    if (plan->packs) {
        add_stream(plan);
    }
    if (plan->names) {
        edit_names(plan, plan->names);
    }
    kt_splice_remove(splice, plan->file->root, emptied);
    for (size_t i = 0; i < plan->references.count; i++) {
        const kt_reference *reference = &plan->references.items[i];
        if (reference->to != KT_TO_FILE) {
            const kt_slots *slots = reference->to == KT_TO_VIEW ? &plan->views : &plan->accessors;
            kt_splice_number(splice, reference->json, slots->indices[reference->index]);
        }
    }
    return !plan->options->note || edit_note(plan, plan->options->note);
}
