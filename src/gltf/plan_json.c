/* The edits that bring the JSON in line with a plan. What is new is as short as glTF allows. */
#include "gltf/plan.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/number.h"

typedef struct editor {
    const kt_gltf_plan *plan;
    const kt_gltf *file;
    kt_splice *splice;
    /* Arrays of the root that lost all their items, and a NULL. glTF allows no empty one. */
    const char *emptied[6];
    size_t emptied_count;
} editor;

static void note_if_empty(editor *e, const char *name, bool any) {
    if (!any) {
        e->emptied[e->emptied_count++] = name;
    }
}

/* New items fill the freed places in `order`, or in their own if that is NULL, and then follow the
 * rest. Places left over are closed, unless something after them must keep its index. */
static bool number_slots(const kt_gltf_plan *plan, kt_slots *slots, const uint32_t *order) {
    slots->indices = kt_alloc(plan->job->arena, (size_t)slots->old_count + slots->new_count,
                              sizeof *slots->indices);
    slots->texts = kt_alloc(plan->job->arena, slots->new_count, sizeof *slots->texts);
    if (!slots->indices || !slots->texts) {
        return kt_fail_memory(plan->job->error);
    }
    uint32_t pinned = plan->references.incomplete ? slots->old_count : 0;
    while (pinned && slots->freed[pinned - 1]) {
        pinned--;
    }
    uint32_t placed = 0;
    uint32_t next = 0;
    for (uint32_t i = 0; i < slots->old_count || placed < slots->new_count; i++) {
        const bool vacant = i >= slots->old_count || slots->freed[i];
        const bool filled = vacant && placed < slots->new_count;
        const uint32_t index = !vacant || filled || i < pinned ? next++ : KT_NONE;
        if (i < slots->old_count) {
            slots->indices[i] = index;
        }
        if (filled) {
            slots->indices[slots->old_count + (order ? order[placed] : placed)] = index;
            placed++;
        }
    }
    return true;
}

typedef struct table_writer {
    const char *name;
    void (*mend)(const editor *e, uint32_t index);
    void (*write)(const editor *e, uint32_t number, kt_buffer *text);
    const char *stub; /* the shortest valid item, to hold a place */
} table_writer;

static void edit_table(editor *e, kt_slots *slots, const table_writer *writer) {
    const kt_json *array = kt_json_get(e->file->root, writer->name);
    if (!slots->old_count) {
        return;
    }
    kt_list list = kt_list_open(e->splice, array);
    uint32_t placed = 0;
    for (uint32_t i = 0; i < slots->old_count || placed < slots->new_count; i++) {
        if (i < slots->old_count && !slots->freed[i]) {
            kt_list_keep(&list);
            writer->mend(e, i);
        } else if (placed < slots->new_count) {
            kt_buffer *text = kt_list_put(&list);
            const size_t start = text->size;
            writer->write(e, placed, text);
            slots->texts[placed++] = (kt_text_range){start, text->size};
        } else if (slots->indices[i] != KT_NONE) {
            kt_buffer_text(kt_list_put(&list), writer->stub);
        } else {
            kt_list_remove(&list);
        }
    }
    note_if_empty(e, writer->name, list.any);
}

/* Names tell what an exporter put where. They go when tracks are pooled to save bytes. */
static void write_name(const editor *e, const kt_json *object, kt_buffer *text) {
    const kt_json *name = kt_json_get(object, "name");
    if (name && !e->plan->options->dedup && !e->plan->options->meshopt) {
        kt_buffer_text(text, ",\"name\":");
        kt_buffer_append(text, name->text, name->length);
    }
}

static void mend_accessor(const editor *e, uint32_t index) {
    const kt_gltf_plan *plan = e->plan;
    const kt_gltf_accessor *accessor = &e->file->accessors[index];
    for (int p = 0; p < KT_PART_COUNT; p++) {
        const kt_extent *part = &accessor->parts[p];
        if (part->owner == KT_NONE) {
            continue;
        }
        const kt_extent *view = &e->file->views[part->owner].range;
        const uint64_t offset =
            kt_layout_moved(&plan->layout, view->owner, view->offset + part->offset) -
            kt_layout_moved(&plan->layout, view->owner, view->offset);
        if (plan->views.indices[part->owner] != part->owner) {
            kt_splice_member(e->splice, part->json, "bufferView", plan->views.indices[part->owner]);
        }
        if (offset != part->offset && (!accessor->fault || accessor->empty)) {
            kt_splice_member(e->splice, part->json, "byteOffset", offset);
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

static void write_accessor(const editor *e, uint32_t number, kt_buffer *text) {
    const kt_gltf_plan *plan = e->plan;
    const kt_array *array = &plan->arrays[plan->order[number]];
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
        write_name(e, source->json, text);
    }
    if (source->annotated) {
        kt_json_copy_others(text, source->json, kt_accessor_members);
    }
    kt_buffer_text(text, "}");
}

static kt_extent moved(const editor *e, kt_extent extent) {
    const uint64_t end =
        kt_layout_moved(&e->plan->layout, extent.owner, extent.offset + extent.length);
    extent.offset = kt_layout_moved(&e->plan->layout, extent.owner, extent.offset);
    extent.length = end - extent.offset;
    return extent;
}

static void mend_extent(const editor *e, const kt_extent *old, kt_extent now) {
    if (now.offset != old->offset) {
        kt_splice_member(e->splice, old->json, "byteOffset", now.offset);
    }
    if (now.length != old->length) {
        kt_splice_member(e->splice, old->json, "byteLength", now.length);
    }
}

static void mend_view(const editor *e, uint32_t index) {
    const kt_gltf_view *view = &e->file->views[index];
    const kt_extent *repacked = &e->plan->repacked[index];
    mend_extent(e, &view->range, moved(e, view->range));
    if (kt_view_is_packed(view)) {
        mend_extent(e, &view->packed, repacked->length ? *repacked : moved(e, view->packed));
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

static void write_extensions(const editor *e, const kt_new_view *view, kt_buffer *text) {
    kt_buffer members = {.arena = text->arena};
    if (view->packed.owner != KT_NONE) {
        kt_buffer_format(&members, ",\"%s\":", kt_meshopt_names[e->plan->khr]);
        write_extent(&members, &view->packed);
        kt_buffer_number(&members, ",\"count\":", view->range.length / view->stride);
        kt_buffer_number(&members, ",\"byteStride\":", view->stride);
        kt_buffer_text(&members, ",\"mode\":\"ATTRIBUTES\"");
        if (view->filter != KT_FILTER_NONE) {
            kt_buffer_format(&members, ",\"filter\":\"%s\"", kt_filter_names[view->filter]);
        }
        kt_buffer_text(&members, "}");
    }
    if (view->source && view->source->annotated) {
        kt_view_copy_extensions(&members, view->source);
    }
    text->failed |= members.failed;
    if (members.size) {
        kt_buffer_text(text, ",\"extensions\":{");
        kt_buffer_append(text, members.data + 1, members.size - 1);
        kt_buffer_text(text, "}");
    }
}

static void write_view(const editor *e, uint32_t number, kt_buffer *text) {
    const kt_new_view *view = &e->plan->new_views[number];
    write_extent(text, &view->range);
    write_extensions(e, view, text);
    if (view->source) {
        write_name(e, view->source->range.json, text);
        kt_view_copy_members(text, view->source);
    }
    kt_buffer_text(text, "}");
}

static void write_sampler(const editor *e, const kt_new_sampler *sampler, kt_buffer *text) {
    const kt_gltf_sampler *source = sampler->source;
    if (sampler->input == KT_NONE || sampler->output == KT_NONE) {
        kt_buffer_append(text, source->json->text, source->json->length);
        return;
    }
    kt_buffer_number(text, "{\"input\":", e->plan->accessors.indices[sampler->input]);
    if (sampler->as_it_was && source->interpolation &&
        !kt_json_equals(source->interpolation, "LINEAR")) {
        kt_buffer_text(text, ",\"interpolation\":");
        kt_buffer_append(text, source->interpolation->text, source->interpolation->length);
    } else if (sampler->interpolation != KT_LINEAR) {
        kt_buffer_text(text, ",\"interpolation\":\"");
        kt_buffer_text(text, kt_interpolation_names[sampler->interpolation]);
        kt_buffer_text(text, "\"");
    }
    kt_buffer_number(text, ",\"output\":", e->plan->accessors.indices[sampler->output]);
    if (source->annotated) {
        kt_json_copy_others(text, source->json, kt_sampler_members);
    }
    kt_buffer_text(text, "}");
}

void kt_edit_channels(kt_splice *splice, const kt_gltf_animation *animation,
                      const uint32_t *samplers) {
    kt_list list = kt_list_open(splice, animation->channels_json);
    for (uint32_t i = 0; i < animation->channel_count; i++) {
        if (samplers[i] == KT_NONE) {
            kt_list_remove(&list);
        } else {
            kt_list_keep(&list);
            kt_splice_number(splice, animation->channels[i].sampler_json, samplers[i]);
        }
    }
}

static void edit_animation(const editor *e, const kt_gltf_animation *old,
                           const kt_new_animation *animation) {
    kt_edit_channels(e->splice, old, animation->channels);
    kt_list list = kt_list_open(e->splice, old->samplers_json);
    for (uint32_t i = 0; i < animation->sampler_count; i++) {
        write_sampler(e, &animation->samplers[i], kt_list_put(&list));
    }
    while (list.item) {
        kt_list_remove(&list);
    }
}

static void edit_animations(editor *e) {
    kt_list list = kt_list_open(e->splice, kt_json_get(e->file->root, "animations"));
    for (uint32_t i = 0; i < e->file->animation_count; i++) {
        if (kt_plan_drops(e->plan, i)) {
            kt_list_remove(&list);
        } else {
            kt_list_keep(&list);
            edit_animation(e, &e->file->animations[i], &e->plan->animations[i]);
        }
    }
    note_if_empty(e, "animations", list.any);
}

/* Whether the last compressed view went, and with it all need of the last buffer, its fallback. */
static bool sheds_meshopt(const editor *e) {
    const kt_gltf *file = e->file;
    const uint32_t last = file->buffer_count - 1;
    bool sheds = e->plan->fallback == KT_NONE && !e->plan->references.addresses_buffers &&
                 file->buffers[last].kind == KT_BUFFER_PLACEHOLDER && file->buffers[last].viewed;
    for (uint32_t i = 0; sheds && i < file->view_count; i++) {
        sheds = e->plan->views.freed[i] ||
                (!kt_view_is_packed(&file->views[i]) && file->views[i].range.owner != last);
    }
    for (uint32_t i = 0; sheds && i < last; i++) {
        sheds = !kt_json_get(file->buffers[i].json, "extensions");
    }
    return sheds;
}

static void edit_buffers(const editor *e, bool sheds) {
    const kt_gltf_plan *plan = e->plan;
    kt_list list = kt_list_open(e->splice, kt_json_get(e->file->root, "buffers"));
    for (uint32_t i = 0; i < e->file->buffer_count - sheds; i++) {
        kt_list_keep(&list);
        if (plan->layout.buffers[i].edited) {
            kt_splice_member(e->splice, e->file->buffers[i].json, "byteLength",
                             kt_layout_size(&plan->layout, i));
        }
    }
    if (sheds) {
        kt_list_remove(&list);
    } else if (plan->fallback == e->file->buffer_count) {
        kt_buffer_format(kt_list_put(&list),
                         "{\"byteLength\":%" PRIu64 ",\"extensions\":{\"%s\":{\"fallback\":true}}}",
                         kt_layout_size(&plan->layout, plan->fallback),
                         kt_meshopt_names[plan->khr]);
    }
}

static void declare_extensions(editor *e, bool sheds) {
    static const char *const lists[] = {"extensionsUsed", "extensionsRequired"};
    const kt_gltf_plan *plan = e->plan;
    const char *added = plan->fallback == KT_NONE ? NULL : kt_meshopt_names[plan->khr];
    added = plan->packs ? kt_packed_names[0] : added;
    for (size_t i = 0; i < 2 && (added || sheds); i++) {
        added = i && kt_plan_has_fallback_data(plan) ? NULL : added;
        note_if_empty(e, lists[i],
                      kt_splice_strings(e->splice, e->file->root, lists[i], added,
                                        sheds ? kt_meshopt_names : NULL));
    }
}

static void add_stream(const editor *e) {
    const kt_slots *views = &e->plan->views;
    const kt_json *extensions = kt_json_get(e->file->root, "extensions");
    const bool joins = kt_json_is_object(extensions);
    /* A space tells an empty object from one made here, so that unpacking can give it back. */
    if (joins && extensions->length == 2) {
        kt_buffer_text(kt_splice_replace(e->splice, extensions->text + 1, extensions->text + 1),
                       " ");
    }
    kt_buffer *text = joins ? kt_splice_set(e->splice, extensions, kt_packed_names[0])
                            : kt_splice_set(e->splice, e->file->root, "extensions");
    if (!joins) {
        kt_buffer_format(text, "{\"%s\":", kt_packed_names[0]);
    }
    kt_buffer_number(text, "{\"bufferView\":", views->indices[views->old_count]);
    kt_buffer_format(text, ",\"animations\":%s}%s", e->plan->stream.animations, joins ? "" : "}");
}

static void edit_names(const editor *e, const char *const *names) {
    static const char *const tables[] = {"nodes", "meshes"};
    for (size_t i = 0; i < 2; i++) {
        const kt_json *list = kt_json_get(e->file->root, tables[i]);
        for (const kt_json *item = kt_json_first_item(list); item;
             item = kt_json_next(list, item), names++) {
            if (*names && kt_json_is_object(item)) {
                kt_buffer_json_string(kt_splice_set(e->splice, item, "name"), *names);
            }
        }
    }
}

static bool edit_note(const editor *e, const char *note) {
    const kt_json *holder = kt_gltf_note_holder(e->file);
    const kt_json *extras = kt_json_get(holder, "extras");
    if (extras) {
        kt_buffer_text(kt_splice_set(e->splice, extras, "keytrim"), note);
    } else if (holder) {
        kt_buffer_format(kt_splice_set(e->splice, holder, "extras"), "{\"keytrim\":%s}", note);
    }
    return holder || kt_fail(e->plan->job->error, KEYTRIM_ERROR_UNSUPPORTED,
                             "asset.extras: not an object, so the error spent cannot be noted");
}

bool kt_plan_json(kt_gltf_plan *plan, kt_splice *splice) {
    if (!number_slots(plan, &plan->accessors, plan->order) ||
        !number_slots(plan, &plan->views, NULL)) {
        return false;
    }
    /* About what an accessor and its share of a sampler take: growing would copy the text. */
    kt_buffer_reserve(&splice->text, (size_t)plan->accessors.new_count * 144);
    editor e = {.plan = plan, .file = plan->file, .splice = splice};
    char stub_view[48];
    snprintf(stub_view, sizeof stub_view, "{\"buffer\":%u,\"byteLength\":1}", plan->spare_buffer);
    /* Bevy refuses a file in which any accessor has no view. Every view has a first byte. */
    static const char stub_accessor[] =
        "{\"bufferView\":0,\"componentType\":5121,\"count\":1,\"type\":\"SCALAR\"}";
    edit_table(&e, &plan->accessors,
               &(table_writer){"accessors", mend_accessor, write_accessor, stub_accessor});
    edit_table(&e, &plan->views, &(table_writer){"bufferViews", mend_view, write_view, stub_view});
    const bool sheds = sheds_meshopt(&e);
    edit_buffers(&e, sheds);
    edit_animations(&e);
    declare_extensions(&e, sheds);
    if (plan->packs) {
        add_stream(&e);
    }
    if (plan->names) {
        edit_names(&e, plan->names);
    }
    kt_splice_remove(splice, plan->file->root, e.emptied);
    for (size_t i = 0; i < plan->references.count; i++) {
        const kt_reference *reference = &plan->references.items[i];
        if (reference->to != KT_TO_FILE) {
            const kt_slots *slots = reference->to == KT_TO_VIEW ? &plan->views : &plan->accessors;
            kt_splice_number(splice, reference->json, slots->indices[reference->index]);
        }
    }
    return !plan->options->note || edit_note(&e, plan->options->note);
}
