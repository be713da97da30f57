/* Gathering the JSON and the data of a file's animation, to count their bytes. */
#include "gltf/plan.h"

#include <math.h>
#include <stdlib.h>

#include "base/gzip.h"

/* Parsing the output would take a tenth of a lossless run. So it is counted as what stays of the
 * input, edited, plus what the plan adds. */
typedef struct tally {
    kt_job *job;
    const kt_gltf *file;
    const kt_splice *splice;
    const kt_gltf_plan *plan; /* NULL for the input */
    kt_animation_size *animation;
    bool *accessors; /* those of the input that samplers use, and their views */
    bool *views;
    bool *inputs; /* per id of an accessor: it is a timeline, and has been counted */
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

static uint32_t old_input(const kt_gltf_animation *animation, uint32_t channel) {
    const uint32_t sampler = animation->channels[channel].sampler;
    return sampler == KT_NONE ? KT_NONE : animation->samplers[sampler].input;
}

static void count_track(tally *s, uint32_t input) {
    if (input == KT_NONE) {
        return;
    }
    const uint32_t old_count = s->file->accessor_count;
    const bool added = s->plan && input >= old_count;
    keytrim_weight *weight = &s->animation->weight;
    weight->tracks++;
    weight->keys +=
        added ? s->plan->arrays[input - old_count].track->count : s->file->accessors[input].count;
    weight->timelines += !s->inputs[input];
    s->inputs[input] = true;
}

static void count_tracks(tally *s) {
    for (uint32_t a = 0; a < s->file->animation_count; a++) {
        const kt_gltf_animation *old = &s->file->animations[a];
        const kt_new_animation *planned = s->plan ? &s->plan->animations[a] : NULL;
        for (uint32_t i = 0; i < old->channel_count; i++) {
            if (!planned) {
                count_track(s, old_input(old, i));
            } else if (planned->channels && planned->channels[i] != KT_NONE) {
                count_track(s, planned->samplers[planned->channels[i]].input);
            }
        }
    }
}

/* The comma is taken from beside an item if it is there, so that neighbours are one range. */
static void add_comma(tally *s, const char *beside) {
    kt_byte_list_add(&s->animation->text, *beside == ',' ? beside : ",", s->listing);
    s->listing = true;
}

static void add_json(tally *s, const kt_json *value) {
    kt_splice_apply(s->splice, kt_json_bytes(value), &s->animation->text);
}

/* Adds the new items of a list, which may be NULL, and what follows it. */
static void end_list(tally *s, const kt_slots *slots, const char *after) {
    for (uint32_t i = 0; slots && i < slots->new_count; i++) {
        const kt_text_range *range = &slots->texts[i];
        const char *item = s->splice->text.data + range->start;
        add_comma(s, range->start ? item - 1 : item);
        kt_byte_list_add(&s->animation->text, item, range->end - range->start);
    }
    kt_byte_list_add_text(&s->animation->text, after);
    s->listing = false;
}

static bool minify(kt_job *job, kt_byte_list *text) {
    char *whole = text->size < SIZE_MAX ? kt_alloc(job->arena, (size_t)text->size, 1) : NULL;
    if (!whole) {
        return kt_fail_memory(job->error);
    }
    if (!kt_byte_list_join(job, text, (uint8_t *)whole)) {
        return false;
    }
    const size_t size = kt_json_minify(whole, (size_t)text->size);
    text->size = text->count = 0;
    kt_byte_list_add(text, whole, size);
    return true;
}

static bool gather_text(tally *s) {
    const kt_gltf *file = s->file;
    kt_byte_list *text = &s->animation->text;
    kt_byte_list_add_text(text, "[[");
    for (uint32_t i = 0; i < file->animation_count; i++) {
        if ((s->plan && kt_plan_drops(s->plan, i)) || !file->animations[i].channel_count) {
            continue;
        }
        add_comma(s, ",");
        kt_byte_list_add_text(text, "{\"channels\":");
        add_json(s, file->animations[i].channels_json);
        kt_byte_list_add_text(text, ",\"samplers\":");
        add_json(s, file->animations[i].samplers_json);
        kt_byte_list_add_text(text, "}");
    }
    end_list(s, NULL, "],[");
    for (uint32_t i = 0; i < file->accessor_count; i++) {
        if (s->accessors[i]) {
            add_comma(s, file->accessors[i].json->text - 1);
            add_json(s, file->accessors[i].json);
        }
    }
    end_list(s, s->plan ? &s->plan->accessors : NULL, "],[");
    for (uint32_t i = 0; i < file->view_count; i++) {
        if (s->views[i]) {
            add_comma(s, file->views[i].range.json->text - 1);
            add_json(s, file->views[i].range.json);
        }
    }
    end_list(s, s->plan ? &s->plan->views : NULL, "]]");
    return !file->spaced || minify(s->job, text);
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
static size_t list_parts(tally *s, kt_extent *parts) {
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
                        kt_byte_list *out) {
    uint64_t reached = 0;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *data = kt_view_bytes(file, &file->views[parts[i].owner]).data;
        reached = i && parts[i].owner == parts[i - 1].owner ? reached : 0;
        const uint64_t start = parts[i].offset > reached ? parts[i].offset : reached;
        const uint64_t end = parts[i].offset + parts[i].length;
        if (data && end > start) {
            kt_byte_list_add(out, data + start, (size_t)(end - start));
            reached = end;
        }
    }
}

static void gather_new_views(tally *s) {
    for (uint32_t i = 0; i < s->plan->views.new_count; i++) {
        kt_byte_list_add_all(&s->animation->data, &s->plan->new_views[i].stored);
    }
}

static bool gather(tally s) {
    const kt_gltf *file = s.file;
    kt_arena *arena = s.job->arena;
    kt_animation_size *animation = s.animation;
    bool any = false;
    for (uint32_t a = 0; a < file->animation_count; a++) {
        any |= !s.plan || !kt_plan_drops(s.plan, a);
    }
    if (!any) {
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
        for (int p = 0; s.accessors[i] && p < KT_PART_COUNT; p++) {
            most_parts += file->accessors[i].parts[p].owner != KT_NONE;
        }
    }
    kt_extent *parts = kt_alloc(arena, most_parts, sizeof *parts);
    if (!parts) {
        return kt_fail_memory(s.job->error);
    }
    const size_t part_count = list_parts(&s, parts);
    count_tracks(&s);
    if (!gather_text(&s)) {
        return false;
    }
    gather_data(file, parts, part_count, &animation->data);
    kt_release(arena, parts);
    if (s.plan) {
        gather_new_views(&s);
    }
    return true;
}

/* Counts the clips of a stream, which stores each timeline once. */
static bool count_packed(kt_job *job, const kt_clip *clips, size_t count, keytrim_weight *weight) {
    kt_table timelines = {.arena = job->arena};
    for (const kt_clip *clip = clips; clip != clips + count; clip++) {
        for (const kt_track *track = clip->tracks; track != clip->tracks + clip->track_count;
             track++) {
            const kt_table_key key = {.bytes = track->times, .size = track->count * sizeof(float)};
            kt_table_number(&timelines, &key, 0);
            weight->tracks++;
            weight->keys += track->count;
        }
    }
    weight->timelines += timelines.count;
    return !timelines.failed || kt_fail_memory(job->error);
}

static bool gather_packed(kt_job *job, const kt_gltf *file, kt_animation_size *animation) {
    const kt_gltf_packed *packed = &file->packed;
    const kt_json *list = kt_json_get(packed->json, "animations");
    const kt_bytes stream = kt_view_bytes(file, packed->view);
    kt_byte_list_add(&animation->text, list->text, list->length);
    kt_byte_list_add(&animation->text, packed->view->range.json->text,
                     packed->view->range.json->length);
    kt_byte_list_add(&animation->data, stream.data, stream.size);
    return count_packed(job, packed->clips, packed->clip_count, &animation->weight);
}

static bool gather_stream(const kt_gltf_plan *plan, const kt_splice *splice,
                          kt_animation_size *animation) {
    const kt_text_range *view = plan->views.texts;
    kt_byte_list_add_text(&animation->text, plan->stream.animations);
    kt_byte_list_add(&animation->text, splice->text.data + view->start, view->end - view->start);
    kt_byte_list_add_all(&animation->data, &plan->new_views->stored);
    return count_packed(plan->job, plan->stream.clips, plan->stream.clip_count, &animation->weight);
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
            all = (portion){all.text + 1, all.data + (double)plan->stream.clip_bytes[packed++]};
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
    uint64_t in_views = 0;
    for (uint32_t i = 0; i < file->view_count; i++) {
        in_views += kt_view_bytes(file, &file->views[i]).size;
    }
    uint64_t image_views = 0;
    uint64_t image_uris = 0;
    const kt_json *images = kt_json_get(file->root, "images");
    for (const kt_json *image = kt_json_first_item(images); image;
         image = kt_json_next(images, image)) {
        const uint32_t view = kt_gltf_index(kt_json_get(image, "bufferView"), file->view_count);
        const kt_json *uri = kt_json_get(image, "uri");
        if (view != KT_NONE) {
            image_views += kt_view_bytes(file, &file->views[view]).size;
        } else if (kt_json_is_string(uri) && uri->length > 6 && !memcmp(uri->text, "\"data:", 6)) {
            image_uris += uri->length;
        }
    }
    /* Views may overlap, and images may share one. */
    keytrim_weight *weight = &animation->weight;
    const uint64_t rest =
        file->file_bytes - at_most(animation->text.size + animation->data.size, file->file_bytes);
    weight->texture_bytes = at_most(image_views + image_uris, rest);
    weight->mesh_bytes = at_most(in_views - at_most(image_views + animation->data.size, in_views),
                                 rest - weight->texture_bytes);
}

bool kt_animation_size_of_input(kt_job *job, const kt_gltf_content *content,
                                kt_animation_size *animation) {
    const kt_splice no_edits = kt_splice_make(job->arena);
    *animation = (kt_animation_size){.text.arena = job->arena, .data.arena = job->arena};
    for (size_t s = 0; s < content->source_count; s++) {
        const kt_gltf *file = content->sources[s];
        if (!gather(
                (tally){.job = job, .file = file, .splice = &no_edits, .animation = animation}) ||
            (file->packed.json && !gather_packed(job, file, animation))) {
            return false;
        }
        animation->weight.file_bytes += file->file_bytes;
        if (!s) {
            weigh_other_parts(file, animation);
        }
    }
    return share_out(job, content, NULL, animation);
}

bool kt_animation_size_of_output(kt_job *job, const kt_gltf_plan *plan, const kt_splice *splice,
                                 kt_animation_size *animation) {
    const tally s = {
        .job = job, .file = plan->file, .plan = plan, .splice = splice, .animation = animation};
    *animation = (kt_animation_size){.text.arena = job->arena, .data.arena = job->arena};
    return (plan->packs ? gather_stream(plan, splice, animation) : gather(s)) &&
           share_out(job, plan->content, plan, animation);
}

void kt_weight_add(keytrim_weight *sum, const keytrim_weight *more) {
    sum->keys += more->keys;
    sum->tracks += more->tracks;
    sum->timelines += more->timelines;
    sum->bytes += more->bytes;
    sum->gzip_bytes += more->gzip_bytes;
    sum->file_bytes += more->file_bytes;
}

/* Slices are gzipped apart, on all threads, which adds well under 1% to the result. Where samples
 * will do, more than twice their bytes are not gzipped whole. */
enum { GZIP_SLICE = 1 << 20, GZIP_SAMPLE = 32 << 10, GZIP_SAMPLES = 128 };

typedef struct gzipper {
    kt_byte_list whole;
    uint64_t step;   /* from one slice to the next */
    size_t length;   /* of each */
    uint64_t *sizes; /* what each step takes after gzip */
} gzipper;

static bool gzip_slice(kt_job *job, void *context, size_t index) {
    const gzipper *self = context;
    const uint64_t rest = at_most(self->whole.size - index * self->step, self->step);
    const size_t size = (size_t)at_most(rest, self->length);
    /* Steps of the golden ratio keep the samples from falling in with the pattern of the tracks. */
    const uint64_t offset = (rest - size) * (uint16_t)(index * 40503) >> 16;
    uint8_t *slice = kt_alloc(job->arena, size, 1);
    if (slice) {
        kt_byte_list_copy(&self->whole, index * self->step + offset, size, slice);
        self->sizes[index] = kt_gzip_size(job->arena, slice, size) * rest / size;
        kt_release(job->arena, slice);
    }
    return self->sizes[index] || kt_fail_memory(job->error);
}

bool kt_animation_size_gzip(kt_job *job, bool sampled, kt_animation_size *animation) {
    if (animation->weight.gzip_bytes) {
        return true;
    }
    gzipper self = {.whole.arena = job->arena, .step = GZIP_SLICE, .length = GZIP_SLICE};
    kt_byte_list_add_all(&self.whole, &animation->text);
    kt_byte_list_add_all(&self.whole, &animation->data);
    if (sampled && self.whole.size / 2 / GZIP_SAMPLES > GZIP_SAMPLE) {
        self.step = self.whole.size / GZIP_SAMPLES + 1;
        self.length = GZIP_SAMPLE;
    }
    const size_t count = (size_t)((self.whole.size + self.step - 1) / self.step);
    self.sizes = kt_alloc_zeroed(job->arena, count, sizeof *self.sizes);
    if (!self.sizes || self.whole.failed) {
        return kt_fail_memory(job->error);
    }
    kt_job step = kt_job_within(job, job->arena, 0.8, 0.8);
    const bool ok = kt_job_run(&step, count, gzip_slice, &self);
    for (size_t i = 0; i < count; i++) {
        animation->weight.gzip_bytes += self.sizes[i];
    }
    return ok;
}

static uint64_t guess_gzip(kt_arena *arena, const kt_byte_list *list) {
    enum { SAMPLES = 4, SAMPLE = 2048 };
    uint8_t samples[SAMPLES * SAMPLE];
    const size_t size = (size_t)at_most(list->size / SAMPLES, SAMPLE);
    for (size_t i = 0; i < SAMPLES; i++) {
        kt_byte_list_copy(list, list->size * i / SAMPLES, size, samples + i * size);
    }
    return size ? list->size * kt_gzip_size(arena, samples, SAMPLES * size) / SAMPLES / size : 0;
}

uint64_t kt_animation_size_guess_gzip(kt_arena *arena, const kt_animation_size *animation) {
    return guess_gzip(arena, &animation->text) + guess_gzip(arena, &animation->data);
}

bool kt_gltf_weigh(kt_job *job, const kt_gltf_content *content, bool gzip, keytrim_weight *weight,
                   const uint64_t **clip_bytes) {
    kt_arena scratch = kt_job_scratch(job);
    kt_job work = *job;
    work.arena = &scratch;
    kt_animation_size animation;
    const bool ok = kt_animation_size_of_input(&work, content, &animation) &&
                    (!gzip || kt_animation_size_gzip(&work, true, &animation));
    *weight = animation.weight;
    *clip_bytes =
        ok ? kt_copy(job->arena, animation.clip_bytes, content->clip_count, sizeof(uint64_t))
           : NULL;
    kt_arena_clear(&scratch);
    return ok && (*clip_bytes || kt_fail_memory(job->error));
}

bool kt_gltf_freeze_sparse(const kt_gltf_content *content, const kt_clip *results, kt_clip *clips) {
    bool found = false;
    for (uint32_t a = 0; a < content->file->animation_count; a++) {
        const kt_gltf_animation *animation = &content->file->animations[a];
        for (uint32_t i = 0; i < animation->channel_count && i < clips[a].track_count; i++) {
            const kt_gltf_accessor *values =
                &content->file
                     ->accessors[animation->samplers[animation->channels[i].sampler].output];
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
