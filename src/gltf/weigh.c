#include "gltf/weigh.h"

#include <stdlib.h>

#include "gltf/gzip.h"

/* Animation up to this size is gzipped whole, in about the time that sampling would take. */
enum { SMALL_CARGO = 16384 };

/* Room for this much JSON is made at once, which spares most files any copying. */
enum { ROOMY_TEXT = 4 << 20 };

/* Parsing the output would take a tenth of a lossless run. So it is weighed as what stays of the
 * input, edited, plus what the plan adds. */
typedef struct scales {
    kt_job *job;
    const kt_gltf *file;
    const kt_splice *splice;
    const kt_plan *plan; /* NULL for the input, like the next */
    const kt_assembly *assembly;
    kt_cargo *cargo;
    bool *accessors; /* those of the input that samplers use, and their views */
    bool *views;
    bool *inputs; /* per id of an accessor: it is a timeline, and has been counted */
    kt_buffer text;
} scales;

kt_prices kt_gltf_prices(bool compressed) {
    if (compressed) {
        return (kt_prices){.compressed = true, .channel = 6, .values = 6, .timeline = 10};
    }
    return (kt_prices){.channel = 84, .values = 82, .timeline = 112, .normalized = 18};
}

static void add_piece(kt_cargo *cargo, const uint8_t *data, uint64_t size) {
    cargo->pieces[cargo->piece_count++] = (kt_bytes){data, (size_t)size};
    cargo->weight.bytes += size;
}

static void count_track(scales *s, uint32_t input) {
    const uint32_t old_count = s->file->accessor_count;
    const bool added = s->plan && input >= old_count;
    keytrim_weight *weight = &s->cargo->weight;
    weight->tracks++;
    weight->keys +=
        added ? s->plan->arrays[input - old_count].track->count : s->file->accessors[input].count;
    weight->timelines += !s->inputs[input];
    s->inputs[input] = true;
}

static void count_tracks(scales *s) {
    for (uint32_t a = 0; a < s->file->animation_count; a++) {
        const kt_gltf_animation *old = &s->file->animations[a];
        const kt_new_animation *planned = s->plan ? &s->plan->animations[a] : NULL;
        for (uint32_t i = 0; i < old->channel_count; i++) {
            if (!planned) {
                count_track(s, old->samplers[old->channels[i].sampler].input);
            } else if (planned->channels[i] != KT_NONE) {
                count_track(s, planned->samplers[planned->channels[i]].input);
            }
        }
    }
}

static void add_json(scales *s, const char *before, const kt_json *value) {
    const kt_bytes original = {(const uint8_t *)value->text, value->length};
    kt_buffer_text(&s->text, before);
    uint8_t *room =
        (uint8_t *)kt_buffer_extend(&s->text, (size_t)kt_splice_apply(s->splice, original, NULL));
    if (room) {
        kt_splice_apply(s->splice, original, room);
    }
}

/* Ends a list whose items each came after a comma, and starts the next. */
static void end_list(scales *s, size_t start, const kt_slots *slots) {
    if (slots) {
        kt_buffer_append(&s->text, slots->text.data, slots->text.size);
    }
    kt_buffer_text(&s->text, s->text.size > start ? "]," : "[],");
    if (!s->text.failed) {
        s->text.data[start] = '[';
    }
}

static bool gather_text(scales *s) {
    const kt_gltf *file = s->file;
    kt_buffer_reserve(&s->text, file->root->length < ROOMY_TEXT ? file->root->length : ROOMY_TEXT);
    kt_buffer_text(&s->text, "[");
    for (uint32_t i = 0; i < file->animation_count; i++) {
        add_json(s, ",{\"channels\":", file->animations[i].channels_json);
        add_json(s, ",\"samplers\":", file->animations[i].samplers_json);
        kt_buffer_text(&s->text, "}");
    }
    end_list(s, 1, NULL);
    size_t start = s->text.size;
    for (uint32_t i = 0; i < file->accessor_count; i++) {
        if (s->accessors[i]) {
            add_json(s, ",", file->accessors[i].json);
        }
    }
    end_list(s, start, s->plan ? &s->plan->accessors : NULL);
    start = s->text.size;
    for (uint32_t i = 0; i < file->view_count; i++) {
        if (s->views[i]) {
            add_json(s, ",", file->views[i].range.json);
        }
    }
    end_list(s, start, s->plan ? &s->plan->views : NULL);
    if (s->text.failed) {
        return kt_fail_memory(s->job->error);
    }
    s->text.data[s->text.size - 1] = ']';
    const size_t size = file->spaced ? kt_json_minify(s->text.data, s->text.size) : s->text.size;
    add_piece(s->cargo, (const uint8_t *)s->text.data, size);
    return true;
}

static int compare_parts(const void *left, const void *right) {
    const kt_extent *a = left;
    const kt_extent *b = right;
    if (a->owner != b->owner) {
        return a->owner < b->owner ? -1 : 1;
    }
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* The stored bytes of the accessors, by view and offset. A compressed view counts whole. */
static size_t list_parts(scales *s, kt_extent *parts) {
    size_t count = 0;
    bool sorted = true;
    for (uint32_t i = 0; i < s->file->accessor_count; i++) {
        const kt_gltf_accessor *accessor = &s->file->accessors[i];
        for (int p = 0; s->accessors[i] && !accessor->fault && p < KT_PART_COUNT; p++) {
            kt_extent part = accessor->parts[p];
            if (part.owner == KT_NONE) {
                continue;
            }
            const kt_gltf_view *view = &s->file->views[part.owner];
            if (kt_view_is_packed(view)) {
                part = (kt_extent){.owner = part.owner, .length = view->packed.length};
            }
            s->views[part.owner] = true;
            sorted = sorted && (!count || compare_parts(&parts[count - 1], &part) <= 0);
            parts[count++] = part;
        }
    }
    if (!sorted) {
        qsort(parts, count, sizeof *parts, compare_parts);
    }
    return count;
}

/* Adds each byte of a view once, however many accessors cover it. */
static void gather_data(const kt_gltf *file, const kt_extent *parts, size_t count,
                        kt_cargo *cargo) {
    uint64_t reached = 0;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *data = kt_view_bytes(file, &file->views[parts[i].owner]).data;
        reached = i && parts[i].owner == parts[i - 1].owner ? reached : 0;
        const uint64_t start = parts[i].offset > reached ? parts[i].offset : reached;
        const uint64_t end = parts[i].offset + parts[i].length;
        if (data && end > start) {
            add_piece(cargo, data + start, end - start);
            reached = end;
        }
    }
}

static void gather_new_views(scales *s) {
    for (uint32_t i = 0; i < s->plan->views.new_count; i++) {
        const kt_new_view *view = &s->plan->new_views[i];
        const kt_extent *stored = view->packed.owner == KT_NONE ? &view->range : &view->packed;
        add_piece(s->cargo, s->assembly->buffers[stored->owner].data + stored->offset,
                  stored->length);
    }
}

static bool estimate_gzip(kt_job *job, kt_cargo *cargo) {
    /* JSON is uniform, and seldom a tenth of the result. */
    enum { TEXT_SAMPLES = 2, DATA_SAMPLES = 7 };
    uint64_t text = 0;
    uint64_t data = 0;
    cargo->estimated = true;
    if (cargo->weight.bytes <= SMALL_CARGO) {
        return kt_cargo_gzip(job, cargo);
    }
    const bool ok =
        kt_gzip_estimate(job, cargo->pieces, 1, TEXT_SAMPLES, &text) &&
        kt_gzip_estimate(job, cargo->pieces + 1, cargo->piece_count - 1, DATA_SAMPLES, &data);
    cargo->weight.gzip_bytes = text + data;
    return ok;
}

static bool gather(scales s, uint64_t file_bytes) {
    const kt_gltf *file = s.file;
    kt_arena *arena = s.text.arena = s.job->arena;
    *s.cargo = (kt_cargo){.weight.file_bytes = file_bytes};
    if (!file->animation_count) {
        return true;
    }
    const size_t added = s.plan ? s.plan->accessors.new_count : 0;
    s.accessors = kt_alloc_zeroed(arena, file->accessor_count, sizeof *s.accessors);
    s.views = kt_alloc_zeroed(arena, file->view_count, sizeof *s.views);
    s.inputs = kt_alloc_zeroed(arena, file->accessor_count + added, sizeof *s.inputs);
    if (!s.accessors || !s.views || !s.inputs) {
        return kt_fail_memory(s.job->error);
    }
    if (s.plan) {
        kt_plan_mark_kept(s.plan, s.accessors);
    } else {
        kt_mark_animation(file, s.accessors);
    }
    size_t most_parts = 0;
    for (uint32_t i = 0; i < file->accessor_count; i++) {
        most_parts += s.accessors[i] ? KT_PART_COUNT : 0;
    }
    kt_extent *parts = kt_alloc(arena, most_parts, sizeof *parts);
    s.cargo->pieces = kt_alloc(arena, 1 + most_parts + added, sizeof *s.cargo->pieces);
    if (!parts || !s.cargo->pieces) {
        return kt_fail_memory(s.job->error);
    }
    const size_t part_count = list_parts(&s, parts);
    count_tracks(&s);
    if (!gather_text(&s)) {
        return false;
    }
    gather_data(file, parts, part_count, s.cargo);
    if (s.plan) {
        gather_new_views(&s);
    }
    return estimate_gzip(s.job, s.cargo);
}

bool kt_cargo_of_input(kt_job *job, const kt_gltf *file, kt_cargo *cargo) {
    const kt_splice no_edits = kt_splice_make(job->arena);
    return gather((scales){.job = job, .file = file, .splice = &no_edits, .cargo = cargo},
                  file->file_bytes);
}

bool kt_cargo_of_output(const kt_plan *plan, const kt_splice *splice, const kt_assembly *assembly,
                        kt_cargo *cargo) {
    const scales s = {.job = plan->job,
                      .file = plan->file,
                      .plan = plan,
                      .splice = splice,
                      .assembly = assembly,
                      .cargo = cargo};
    return gather(s, assembly->size);
}

bool kt_cargo_gzip(kt_job *job, kt_cargo *cargo) {
    const bool known = !cargo->estimated;
    cargo->estimated = false;
    return known || kt_gzip_size(job, cargo->pieces, cargo->piece_count, &cargo->weight.gzip_bytes);
}

bool kt_gltf_weigh(kt_job *job, const kt_gltf_content *content, bool exact_gzip,
                   keytrim_weight *weight, bool *estimated) {
    kt_arena scratch = kt_job_scratch(job);
    kt_job work = *job;
    work.arena = &scratch;
    kt_cargo cargo;
    const bool ok = kt_cargo_of_input(&work, content->file, &cargo) &&
                    (!exact_gzip || kt_cargo_gzip(&work, &cargo));
    *weight = cargo.weight;
    *estimated |= cargo.estimated;
    kt_arena_clear(&scratch);
    return ok;
}
