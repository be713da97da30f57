#include "gltf/weigh.h"

#include <stdlib.h>

#include "gltf/gzip.h"
#include "gltf/references.h"

/* Animation up to this size is gzipped whole, in about the time that sampling would take. */
enum { SMALL_CARGO = 16384 };

typedef struct scales {
    const kt_gltf *file;
    bool *accessors; /* those that samplers use, and their views */
    bool *views;
    bool *inputs;
    kt_buffer text;
} scales;

kt_prices kt_gltf_prices(bool compressed) {
    if (compressed) {
        return (kt_prices){.compressed = true, .channel = 6, .values = 6, .timeline = 10};
    }
    return (kt_prices){.channel = 84, .values = 82, .timeline = 112, .normalized = 18};
}

static void count_keys(scales *s, keytrim_weight *weight) {
    for (uint32_t a = 0; a < s->file->animation_count; a++) {
        const kt_gltf_animation *animation = &s->file->animations[a];
        weight->tracks += animation->channel_count;
        for (uint32_t i = 0; i < animation->channel_count; i++) {
            const uint32_t input = animation->samplers[animation->channels[i].sampler].input;
            weight->keys += s->file->accessors[input].count;
            weight->timelines += !s->inputs[input];
            s->inputs[input] = true;
        }
    }
}

static void add_json(scales *s, const char *before, const kt_json *value) {
    kt_buffer_text(&s->text, before);
    if (s->file->spaced) {
        kt_json_minify(&s->text, value);
    } else {
        kt_buffer_append(&s->text, value->text, value->length);
    }
}

static void gather_text(scales *s) {
    const kt_gltf *file = s->file;
    kt_buffer_reserve(&s->text, file->spaced ? 0 : file->root->length);
    kt_buffer_text(&s->text, "[[");
    for (uint32_t i = 0; i < file->animation_count; i++) {
        add_json(s, i ? ",{\"channels\":" : "{\"channels\":", file->animations[i].channels_json);
        add_json(s, ",\"samplers\":", file->animations[i].samplers_json);
        kt_buffer_text(&s->text, "}");
    }
    kt_buffer_text(&s->text, "],[");
    const char *before = "";
    for (uint32_t i = 0; i < file->accessor_count; i++) {
        if (s->accessors[i]) {
            add_json(s, before, file->accessors[i].json);
            before = ",";
        }
    }
    kt_buffer_text(&s->text, "],[");
    before = "";
    for (uint32_t i = 0; i < file->view_count; i++) {
        if (s->views[i]) {
            add_json(s, before, file->views[i].range.json);
            before = ",";
        }
    }
    kt_buffer_text(&s->text, "]]");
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
            cargo->pieces[cargo->piece_count++] = (kt_bytes){data + start, (size_t)(end - start)};
            cargo->weight.bytes += end - start;
            reached = end;
        }
    }
}

static bool estimate_gzip(kt_job *job, kt_cargo *cargo) {
    uint64_t text = 0;
    uint64_t data = 0;
    cargo->estimated = true;
    if (cargo->weight.bytes <= SMALL_CARGO) {
        return kt_cargo_gzip(job, cargo);
    }
    const bool ok = kt_gzip_estimate(job, cargo->pieces, 1, &text) &&
                    kt_gzip_estimate(job, cargo->pieces + 1, cargo->piece_count - 1, &data);
    cargo->weight.gzip_bytes = text + data;
    return ok;
}

bool kt_cargo_gather(kt_job *job, const kt_gltf *file, kt_cargo *cargo) {
    *cargo = (kt_cargo){.weight.file_bytes = file->file_bytes};
    if (!file->animation_count) {
        return true;
    }
    const size_t most_parts = (size_t)file->accessor_count * KT_PART_COUNT;
    scales s = {.file = file,
                .accessors = kt_alloc_zeroed(job->arena, file->accessor_count, sizeof *s.accessors),
                .views = kt_alloc_zeroed(job->arena, file->view_count, sizeof *s.views),
                .inputs = kt_alloc_zeroed(job->arena, file->accessor_count, sizeof *s.inputs),
                .text = {.arena = job->arena}};
    kt_extent *parts = kt_alloc(job->arena, most_parts, sizeof *parts);
    cargo->pieces = kt_alloc(job->arena, most_parts + 1, sizeof *cargo->pieces);
    if (!s.accessors || !s.views || !s.inputs || !parts || !cargo->pieces) {
        return kt_fail_memory(job->error);
    }
    kt_mark_animation(file, s.accessors);
    count_keys(&s, &cargo->weight);
    const size_t part_count = list_parts(&s, parts);
    gather_text(&s);
    if (s.text.failed) {
        return kt_fail_memory(job->error);
    }
    cargo->pieces[cargo->piece_count++] = (kt_bytes){(const uint8_t *)s.text.data, s.text.size};
    cargo->weight.bytes = s.text.size;
    gather_data(file, parts, part_count, cargo);
    kt_release(job->arena, parts);
    return estimate_gzip(job, cargo);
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
    const bool ok = kt_cargo_gather(&work, content->file, &cargo) &&
                    (!exact_gzip || kt_cargo_gzip(&work, &cargo));
    *weight = cargo.weight;
    *estimated |= cargo.estimated;
    kt_arena_clear(&scratch);
    return ok;
}
