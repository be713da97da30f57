/* Gathering the JSON and the data of a file's animation, to count their bytes. */
#include "gltf/plan.h"

#include <math.h>

#include "base/gzip.h"

/* Parsing the output would take a tenth of a lossless run. So it is counted as what stays of the
 * input, edited, plus what the plan adds. */
typedef struct tally {
    const kt_gltf *file;
    const kt_gltf_animation *animations;
    const kt_gltf_plan *plan; /* of the input, one that changes nothing */
    kt_animation_size *size;
    bool *accessors; /* those of the input that samplers use, and their views */
    bool *views;
    bool listing; /* the list in the text has an item already */
} tally;

static uint64_t at_most(uint64_t value, uint64_t limit) {
    return value < limit ? value : limit;
}

kt_costs kt_gltf_costs(bool compressed) {
    if (compressed) {
        return (kt_costs){.compressed = true, .channel = 6, .values = 6, .timeline = 18.0F};
    }
    return (kt_costs){.channel = 84, .values = 82, .timeline = 112.0F, .normalized = 18};
}

/* `seen` has a flag for each id of an accessor. */
static void count_tracks(const tally *s, const kt_gltf_animation *animation, bool *seen) {
    keytrim_weight *weight = &s->size->weight;
    const uint32_t old_count = s->file->accessor_count;
    for (uint32_t i = 0; i < animation->channel_count; i++) {
        if (animation->channel_samplers[i] != KT_NONE) {
            const uint32_t input = kt_sampler_of(animation, i)->input;
            const bool added = s->plan->arrays && input >= old_count;
            weight->tracks++;
            weight->keys += added ? s->plan->arrays[input - old_count].track->count
                                  : s->file->accessors[input].count;
            weight->timelines += !seen[input];
            seen[input] = true;
        }
    }
}

static void add_text(tally *s, const char *text) {
    kt_byte_list_add(&s->size->text, text, strlen(text));
}

/* The comma is taken from beside an item if it is there, so that neighbours are one range. */
static void add_comma(tally *s, const char *beside) {
    kt_byte_list_add(&s->size->text, *beside == ',' ? beside : ",", s->listing);
    s->listing = true;
}

static void add_json(tally *s, const kt_json *value) {
    kt_splice_apply(&s->plan->splice, kt_json_bytes(value), &s->size->text);
}

/* Adds the items of a table that are flagged in `used`, and the new ones. */
static void add_table(tally *s, const char *name, const bool *used, const kt_slots *slots) {
    add_text(s, "],[");
    s->listing = false;
    for (const kt_json *item = kt_json_first_of(s->file->root, name); item;
         item = kt_json_after(item)) {
        if (*used++) {
            add_comma(s, item->text - 1);
            add_json(s, item);
        }
    }
    for (uint32_t i = 0; i < slots->new_count; i++) {
        const kt_text_range *range = &slots->texts[i];
        const char *item = s->plan->splice.text.data + range->start;
        add_comma(s, range->start ? item - 1 : item);
        kt_byte_list_add(&s->size->text, item, range->end - range->start);
    }
}

static bool gather_text(kt_job *job, tally *s) {
    kt_byte_list *text = &s->size->text;
    add_text(s, "[[");
    for (uint32_t i = 0; i < s->file->animation_count; i++) {
        if (s->animations[i].channel_count) {
            add_comma(s, ",");
            add_text(s, "{\"channels\":");
            add_json(s, s->animations[i].channels_json);
            add_text(s, ",\"samplers\":");
            add_json(s, s->animations[i].samplers_json);
            add_text(s, "}");
        }
    }
    add_table(s, "accessors", s->accessors, &s->plan->accessors);
    add_table(s, "bufferViews", s->views, &s->plan->views);
    add_text(s, "]]");
    char *spaced = s->file->spaced ? (char *)kt_byte_list_join(job, text) : NULL;
    if (spaced) {
        const size_t size = kt_json_minify(spaced, (size_t)text->size);
        text->size = text->count = 0;
        kt_byte_list_add(text, spaced, size);
    }
    return spaced || !s->file->spaced;
}

/* Some stored bytes of a view. */
typedef struct stretch {
    uint64_t start; /* with the view in its high half; first, for sorting */
    uint64_t end;
} stretch;

/* Adds each stored byte of the accessors once, by view and offset. A compressed view counts whole.
 */
static void gather_data(const tally *s, stretch *parts) {
    size_t count = 0;
    for (uint32_t i = 0; i < s->file->accessor_count; i++) {
        const kt_gltf_accessor *accessor = &s->file->accessors[i];
        for (int p = 0; s->accessors[i] && !accessor->fault && p < KT_PART_COUNT; p++) {
            const kt_extent *part = &accessor->parts[p];
            if (part->owner != KT_NONE) {
                const kt_gltf_view *view = &s->file->views[part->owner];
                const bool whole = kt_view_is_packed(view);
                const uint64_t start = (uint64_t)part->owner << 32 | (whole ? 0 : part->offset);
                parts[count++] =
                    (stretch){start, start + (whole ? view->packed.length : part->length)};
                s->views[part->owner] = true;
            }
        }
    }
    kt_sort_by_word(parts, count, sizeof *parts);
    uint64_t reached = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t start = parts[i].start > reached ? parts[i].start : reached;
        const uint8_t *data = kt_view_bytes(s->file, &s->file->views[start >> 32]).data;
        if (data && parts[i].end > start) {
            kt_byte_list_add(&s->size->data, data + (uint32_t)start,
                             (size_t)(parts[i].end - start));
            reached = parts[i].end;
        }
    }
}

static bool gather(kt_job *job, tally s) {
    const kt_gltf *file = s.file;
    const size_t count = file->accessor_count;
    s.accessors = kt_alloc_zeroed(job->arena, count, sizeof *s.accessors);
    s.views = kt_alloc_zeroed(job->arena, file->view_count, sizeof *s.views);
    bool *seen = kt_alloc_zeroed(job->arena, count + s.plan->accessors.new_count, sizeof *seen);
    stretch *parts = kt_alloc(job->arena, count, KT_PART_COUNT * sizeof *parts);
    if (!s.accessors || !s.views || !seen || !parts) {
        return kt_fail_memory(job->error);
    }
    bool any = false;
    for (uint32_t a = 0; a < file->animation_count; a++) {
        any |= s.animations[a].json != NULL;
        count_tracks(&s, &s.animations[a], seen);
    }
    kt_mark_animation(file, s.animations, s.accessors);
    gather_data(&s, parts);
    kt_release(job->arena, parts);
    return !any || gather_text(job, &s);
}

/* A stream stores each timeline once. */
static bool gather_packed(kt_job *job, const kt_gltf_packed *packed, kt_animation_size *size) {
    kt_byte_list_add(&size->text, packed->animations.data, packed->animations.size);
    kt_byte_list_add(&size->text, packed->view.data, packed->view.size);
    kt_byte_list_add(&size->data, packed->stream.data, packed->stream.size);
    kt_table timelines = {.arena = job->arena};
    for (size_t c = 0; c < packed->clip_count; c++) {
        for (size_t t = 0; t < packed->clips[c].track_count; t++) {
            const kt_track *track = &packed->clips[c].tracks[t];
            const kt_table_key key = {.bytes = track->times, .size = track->count * sizeof(float)};
            kt_table_number(&timelines, &key, 0);
            size->weight.tracks++;
            size->weight.keys += track->count;
        }
    }
    size->weight.timelines += timelines.count;
    return !timelines.failed || kt_fail_memory(job->error);
}

/* What clips take of an animation's JSON, in tracks, and of its data, in bytes before compression.
 */
typedef struct portion {
    double text;
    double data;
} portion;

static void add_portion(portion *sum, const kt_clip *clip) {
    const float *times = NULL;
    for (const kt_track *track = clip->tracks; track != clip->tracks + clip->track_count; track++) {
        if (track->count && !track->derived) {
            sum->text++;
            sum->data +=
                (double)track->count * (track->key_size + (track->times != times ? 4U : 0));
            times = track->times;
        }
    }
}

static uint64_t part_of(uint64_t whole, double part, double all) {
    return all > 0 ? (uint64_t)round((double)whole * (part / all)) : 0;
}

/* Sets the bytes of the whole, and of each clip. A new stream knows its clips' parts itself.
 * Running sums are rounded, so that the clips add up to the whole. */
static bool share_out(kt_job *job, const kt_gltf_content *content, const kt_gltf_plan *plan,
                      kt_animation_size *size) {
    const size_t count = content->clip_count;
    portion *sums = kt_alloc(job->arena, count, sizeof *sums);
    size->clip_bytes = kt_alloc(job->arena, count, sizeof *size->clip_bytes);
    if (!sums || !size->clip_bytes || size->text.failed || size->data.failed) {
        return kt_fail_memory(job->error);
    }
    portion all = {0};
    for (uint32_t c = 0, packed = 0; c < count; sums[c++] = all) {
        if (plan && kt_plan_loses(plan, c)) {
            continue;
        }
        if (plan && plan->packs) {
            all = (portion){all.text + 1, all.data + (double)plan->clip_bytes[packed++]};
        } else {
            add_portion(&all, plan ? &plan->results[c] : &content->clips[c]);
        }
    }
    uint64_t given = 0;
    for (size_t c = 0; c < count; c++) {
        size->clip_bytes[c] = part_of(size->text.size, sums[c].text, all.text) +
                              part_of(size->data.size, sums[c].data, all.data) - given;
        given += size->clip_bytes[c];
    }
    size->weight.bytes = size->text.size + size->data.size;
    return true;
}

static void weigh_other_parts(const kt_gltf *file, kt_animation_size *animation) {
    keytrim_weight *weight = &animation->weight;
    uint64_t in_views = 0;
    for (uint32_t i = 0; i < file->view_count; i++) {
        in_views += kt_view_bytes(file, &file->views[i]).size;
        /* Only vertices may have a stride. */
        weight->meshopt_meshes |= kt_view_is_packed(&file->views[i]) && file->views[i].stride;
    }
    for (const kt_json *name = kt_json_first_of(file->root, "extensionsUsed"); name;
         name = kt_json_after(name)) {
        weight->draco_meshes |= kt_json_equals(name, "KHR_draco_mesh_compression");
    }
    uint64_t image_views = 0;
    uint64_t image_uris = 0;
    for (const kt_json *image = kt_json_first_of(file->root, "images"); image;
         image = kt_json_after(image)) {
        const uint32_t view = kt_gltf_index(kt_json_get(image, "bufferView"), file->view_count);
        const kt_json *uri = kt_json_get(image, "uri");
        if (view != KT_NONE) {
            image_views += kt_view_bytes(file, &file->views[view]).size;
        } else if (kt_json_is_string(uri) && uri->length > 6 && !memcmp(uri->text, "\"data:", 6)) {
            image_uris += uri->length;
        }
    }
    /* Views may overlap, and images may share one. */
    const uint64_t rest =
        file->file_bytes - at_most(animation->text.size + animation->data.size, file->file_bytes);
    weight->texture_bytes = at_most(image_views + image_uris, rest);
    weight->mesh_bytes = at_most(in_views - at_most(image_views + animation->data.size, in_views),
                                 rest - weight->texture_bytes);
}

bool kt_animation_size_of_input(kt_job *job, const kt_gltf_content *content,
                                kt_animation_size *animation) {
    const kt_gltf_plan no_plan = {0};
    *animation = (kt_animation_size){.text.arena = job->arena, .data.arena = job->arena};
    for (size_t s = 0; s < content->source_count; s++) {
        const kt_gltf *file = content->sources[s];
        if (!gather(job, (tally){file, file->animations, &no_plan, .size = animation}) ||
            !gather_packed(job, &file->packed, animation)) {
            return false;
        }
        animation->weight.file_bytes += file->file_bytes;
        if (!s) {
            weigh_other_parts(file, animation);
        }
    }
    return share_out(job, content, NULL, animation);
}

bool kt_animation_size_of_output(const kt_gltf_plan *plan, kt_animation_size *animation) {
    kt_job *job = plan->job;
    *animation = (kt_animation_size){.text.arena = job->arena, .data.arena = job->arena};
    kt_gltf_packed packed = plan->packed;
    if (plan->packs) {
        const kt_text_range *view = plan->views.texts;
        packed.view = (kt_bytes){(const uint8_t *)plan->splice.text.data + view->start,
                                 view->end - view->start};
    }
    const bool ok =
        plan->packs ? gather_packed(job, &packed, animation)
                    : gather(job, (tally){plan->file, plan->animations, plan, .size = animation});
    kt_byte_list_add_all(&animation->data, &plan->stored);
    return ok && share_out(job, plan->content, plan, animation);
}

/* Slices are gzipped apart, on all threads, which adds well under 1% to the result. */
enum { GZIP_SLICE = 1 << 20 };

typedef struct gzipper {
    kt_byte_list whole;
    uint64_t *sizes; /* of each slice */
} gzipper;

static bool gzip_slice(kt_job *job, void *context, size_t index) {
    const gzipper *self = context;
    const uint64_t from = (uint64_t)index * GZIP_SLICE;
    const size_t size = (size_t)at_most(self->whole.size - from, GZIP_SLICE);
    uint8_t *slice = kt_alloc(job->arena, size, 1);
    if (slice) {
        kt_byte_list_copy(&self->whole, from, size, slice);
        self->sizes[index] = kt_gzip_size(job->arena, slice, size);
        kt_release(job->arena, slice);
    }
    return self->sizes[index] || kt_fail_memory(job->error);
}

/* Puts `count` samples of `size` bytes in place of a list that is over twice as long. */
static void sample(kt_byte_list *list, size_t count, size_t size) {
    const uint64_t step = list->size / count;
    if (step <= 2 * size || list->failed) {
        return;
    }
    uint8_t *samples = kt_alloc(list->arena, count, size);
    for (size_t i = 0; samples && i < count; i++) {
        /* The golden ratio keeps the samples from falling in with the pattern of the tracks. */
        const uint64_t offset = (step - size) * (uint16_t)(i * 40503 + 32768) >> 16;
        kt_byte_list_copy(list, i * step + offset, size, samples + i * size);
    }
    *list = (kt_byte_list){.arena = list->arena};
    kt_byte_list_add(list, samples, count * size);
}

bool kt_animation_gzip(kt_job *job, const kt_animation_size *animation, kt_gzip_effort effort,
                       uint64_t *size) {
    gzipper self = {.whole.arena = job->arena};
    kt_byte_list_add_all(&self.whole, &animation->text);
    kt_byte_list_add_all(&self.whole, &animation->data);
    const uint64_t all = self.whole.size;
    if (effort != KT_GZIP_WHOLE) {
        sample(&self.whole, effort == KT_GZIP_CLOSE ? 128 : 8,
               effort == KT_GZIP_CLOSE ? 32768 : 1024);
    }
    const size_t count = (size_t)((self.whole.size + GZIP_SLICE - 1) / GZIP_SLICE);
    self.sizes = kt_alloc_zeroed(job->arena, count, sizeof *self.sizes);
    if (!self.sizes || self.whole.failed) {
        return kt_fail_memory(job->error);
    }
    kt_job step = kt_job_within(job, job->arena, 0.8, 0.8);
    const bool ok = kt_job_run(&step, count, gzip_slice, &self);
    *size = 0;
    for (size_t i = 0; i < count; i++) {
        *size += self.sizes[i] * all / self.whole.size;
    }
    return ok;
}

bool kt_gltf_weigh(kt_job *job, const kt_gltf_content *content, bool gzip, keytrim_weight *weight,
                   const uint64_t **clip_bytes) {
    kt_animation_size size;
    const bool ok =
        kt_animation_size_of_input(job, content, &size) &&
        (!gzip || kt_animation_gzip(job, &size, KT_GZIP_CLOSE, &size.weight.gzip_bytes));
    *weight = size.weight;
    *clip_bytes = size.clip_bytes;
    return ok;
}

bool kt_gltf_freeze_sparse(const kt_gltf_content *content, const kt_clip *results, kt_clip *clips) {
    bool found = false;
    for (uint32_t a = 0; a < content->file->animation_count; a++) {
        const kt_gltf_animation *animation = &content->file->animations[a];
        for (uint32_t i = 0; i < animation->channel_count && i < clips[a].track_count; i++) {
            const kt_gltf_accessor *values =
                &content->file->accessors[kt_sampler_of(animation, i)->output];
            const kt_track *result = &results[a].tracks[i];
            const uint64_t stored = values->json->length +
                                    values->parts[KT_PART_SPARSE_INDICES].length +
                                    values->parts[KT_PART_SPARSE_VALUES].length;
            if (values->parts[KT_PART_DENSE].owner == KT_NONE && !values->loose &&
                !kt_track_unchanged(&clips[a].tracks[i], result) &&
                (uint64_t)result->count * result->key_size > stored) {
                found = clips[a].tracks[i].frozen = true;
            }
        }
    }
    return found;
}
