/* Gathering the JSON and the data of a file's animation, to count their bytes. */
#include "gltf/plan.h"

#include <math.h>

#include "base/gzip.h"

/* Parsing the output would take a tenth of a lossless run. So it is counted as what stays of the
 * input, edited, plus what the plan adds. */
typedef struct tally {
    const kt_gltf *file;
    const kt_gltf_plan *plan; /* NULL for an input */
    const kt_splice *splice;
    kt_animation_size *size;
    bool *views;  /* those of the input that hold its keys */
    bool listing; /* the list in the text has an item already */
} tally;

/* NULL if it is not among the file's animations: in an input it is loose, or in an output gone. */
static const kt_gltf_animation *animation_at(const tally *s, size_t clip) {
    const kt_gltf_animation *found =
        s->plan ? &s->plan->animations[clip] : &s->file->animations.items[clip];
    return found->json && (s->plan || !found->loose) ? found : NULL;
}

static bool holds_keys(const tally *s, uint32_t accessor) {
    return s->plan ? s->plan->still_animated[accessor] : s->file->accessors[accessor].animated;
}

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
            const bool added = s->plan && input >= old_count;
            weight->tracks++;
            weight->keys += added ? s->plan->arrays[input - old_count].track->count
                                  : s->file->accessors[input].count;
            weight->timelines += !seen[input];
            seen[input] = true;
        }
    }
}

static void add_text(tally *s, const char *text) {
    kt_byte_list_add(&s->size->text, kt_bytes_at(text, strlen(text)));
}

/* The comma is taken from beside an item if it is there, so that neighbours are one range. */
static void add_comma(tally *s, const char *beside) {
    kt_byte_list_add(&s->size->text, kt_bytes_at(*beside == ',' ? beside : ",", s->listing));
    s->listing = true;
}

static void add_json(tally *s, const kt_json *value) {
    kt_splice_apply(s->splice, kt_json_bytes(value), &s->size->text);
}

static kt_bytes new_text(const kt_splice *splice, kt_text_range range) {
    return kt_bytes_at(splice->text.data + range.start, range.end - range.start);
}

static void add_animation(tally *s, size_t clip, const kt_gltf_animation *animation) {
    add_comma(s, ",");
    if (animation->loose) {
        add_text(s, "{");
        kt_byte_list_add(&s->size->text, new_text(s->splice, s->plan->loose_texts[clip]));
    } else {
        add_text(s, "{\"channels\":");
        add_json(s, animation->channels_json);
        add_text(s, ",\"samplers\":");
        add_json(s, animation->samplers_json);
        add_text(s, "}");
    }
}

/* Adds the accessors or the views that hold keys: the old ones, and then any new ones. */
static void add_table(tally *s, bool views) {
    const kt_gltf *file = s->file;
    add_text(s, "],[");
    s->listing = false;
    for (uint32_t i = 0; i < (views ? file->view_count : file->accessor_count); i++) {
        const kt_json *item = views ? file->views[i].range.json : file->accessors[i].json;
        if (views ? s->views[i] : holds_keys(s, i)) {
            add_comma(s, item->text - 1);
            add_json(s, item);
        }
    }
    const kt_slots *slots = !s->plan ? NULL : views ? &s->plan->views : &s->plan->accessors;
    for (uint32_t i = 0; slots && i < slots->new_count; i++) {
        const kt_bytes item = new_text(s->splice, slots->texts[i]);
        add_comma(s, (const char *)item.data - (slots->texts[i].start > 0));
        kt_byte_list_add(&s->size->text, item);
    }
}

/* Some stored bytes of a view. */
typedef struct stretch {
    uint64_t start; /* with the view in its high half; first, for sorting */
    uint64_t end;
} stretch;

/* Adds each stored byte of the accessors once, by view and offset. A compressed view counts
 * whole. */
static void gather_data(kt_arena *arena, const tally *s) {
    KT_LIST(stretch) parts = {0};
    for (uint32_t i = 0; i < s->file->accessor_count; i++) {
        const kt_gltf_accessor *accessor = &s->file->accessors[i];
        for (uint32_t p = 0; holds_keys(s, i) && !accessor->fault && p < accessor->part_count;
             p++) {
            const kt_extent *part = &accessor->parts[p];
            const kt_gltf_view *view = &s->file->views[part->owner];
            const uint64_t start =
                (uint64_t)part->owner << 32 | (view->compressed ? 0 : part->offset);
            kt_push(
                arena, &parts,
                (stretch){start, start + (view->compressed ? view->stored.length : part->length)});
            s->views[part->owner] = true;
        }
    }
    kt_sort_by_word(parts.items, parts.count, sizeof(stretch));
    uint64_t reached = 0;
    for (size_t i = 0; i < parts.count; i++) {
        const uint64_t start = parts.items[i].start > reached ? parts.items[i].start : reached;
        const uint8_t *data = s->file->views[start >> 32].bytes.data;
        if (data && parts.items[i].end > start) {
            reached = parts.items[i].end;
            kt_byte_list_add(&s->size->data, kt_bytes_at(data + (uint32_t)start, reached - start));
        }
    }
    kt_release(arena, parts.items);
}

static void gather(kt_job *job, const kt_gltf *file, const kt_gltf_plan *plan,
                   kt_animation_size *size) {
    const kt_splice no_edits = {0};
    tally s = {
        .file = file, .plan = plan, .splice = plan ? &plan->splice : &no_edits, .size = size};
    s.views = kt_alloc_zeroed(job->arena, file->view_count, sizeof *s.views);
    bool *seen = kt_alloc_zeroed(
        job->arena, (size_t)file->accessor_count + (plan ? plan->accessors.new_count : 0),
        sizeof *seen);
    bool any = false;
    for (size_t c = 0; c < file->animations.count; c++) {
        const kt_gltf_animation *animation = animation_at(&s, c);
        add_text(&s, animation && !any ? "[[" : "");
        any |= animation != NULL;
        if (animation && animation->channel_count) {
            count_tracks(&s, animation, seen);
            add_animation(&s, c, animation);
        }
    }
    if (!any) {
        return;
    }
    gather_data(job->arena, &s);
    add_table(&s, false);
    add_table(&s, true);
    add_text(&s, "]]");
    if (file->spaced) {
        char *text = (char *)kt_byte_list_join(job, &size->text);
        const size_t length = kt_json_minify(text, (size_t)size->text.size);
        size->text.size = size->text.count = 0;
        kt_byte_list_add(&size->text, kt_bytes_at(text, length));
    }
}

/* A stream stores each timeline once. */
static void gather_packed(kt_job *job, const kt_gltf_packed *packed, kt_animation_size *size) {
    kt_byte_list_add(&size->text, packed->animations);
    kt_byte_list_add(&size->text, packed->view);
    kt_byte_list_add(&size->data, packed->stream);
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
}

/* What clips take of an animation's JSON, in tracks, and of its data, in bytes before
 * compression. */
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
static void share_out(kt_job *job, const kt_gltf_content *content, const kt_gltf_plan *plan,
                      kt_animation_size *size) {
    const size_t count = content->scene.clip_count;
    portion *sums = kt_alloc(job->arena, count, sizeof *sums);
    size->clip_bytes = kt_alloc(job->arena, count, sizeof *size->clip_bytes);
    portion all = {0};
    for (uint32_t c = 0, packed = 0; c < count; sums[c++] = all) {
        if (plan && kt_plan_loses(plan, c)) {
            continue;
        }
        if (plan && plan->packs) {
            all = (portion){all.text + 1, all.data + (double)plan->clip_bytes[packed++]};
        } else {
            add_portion(&all, plan ? &plan->results[c] : &content->scene.clips[c]);
        }
    }
    uint64_t given = 0;
    for (size_t c = 0; c < count; c++) {
        size->clip_bytes[c] = part_of(size->text.size, sums[c].text, all.text) +
                              part_of(size->data.size, sums[c].data, all.data) - given;
        given += size->clip_bytes[c];
    }
    size->weight.bytes = size->text.size + size->data.size;
}

static void weigh_other_parts(const kt_gltf *file, kt_animation_size *animation) {
    keytrim_weight *weight = &animation->weight;
    uint64_t in_views = 0;
    for (uint32_t i = 0; i < file->view_count; i++) {
        in_views += file->views[i].bytes.size;
        /* Only vertices may have a stride. */
        weight->meshopt_meshes |= file->views[i].compressed && file->views[i].stride;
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
            image_views += file->views[view].bytes.size;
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

kt_animation_size kt_animation_size_of_input(kt_job *job, const kt_gltf_content *content) {
    kt_animation_size size = {.text.arena = job->arena, .data.arena = job->arena};
    for (size_t s = 0; s < content->source_count; s++) {
        const kt_gltf *file = content->sources[s];
        gather(job, file, NULL, &size);
        gather_packed(job, &file->packed, &size);
        size.weight.file_bytes += file->file_bytes;
        if (!s) {
            weigh_other_parts(file, &size);
        }
    }
    share_out(job, content, NULL, &size);
    return size;
}

kt_animation_size kt_animation_size_of_output(const kt_gltf_plan *plan) {
    kt_animation_size size = {.text.arena = plan->arena, .data.arena = plan->arena};
    if (plan->packs) {
        kt_gltf_packed packed = plan->packed;
        packed.view = new_text(&plan->splice, *plan->views.texts);
        gather_packed(plan->job, &packed, &size);
    } else {
        gather(plan->job, plan->file, plan, &size);
        kt_byte_list_add_all(&size.data, &plan->stored);
    }
    share_out(plan->job, plan->content, plan, &size);
    return size;
}

/* Slices are gzipped apart, on all threads, which adds well under 1% to the result. */
enum { GZIP_SLICE = 1 << 20, GZIP_WAVES = 4 };

typedef struct gzipper {
    kt_byte_list whole;
    size_t wave; /* which takes every so many slices, from this one on */
    size_t waves;
    uint64_t *sizes; /* of each of its slices */
} gzipper;

static void gzip_slice(kt_job *job, void *context, size_t index) {
    const gzipper *self = context;
    const uint64_t from = (uint64_t)(index * self->waves + self->wave) * GZIP_SLICE;
    const size_t size = (size_t)at_most(self->whole.size - from, GZIP_SLICE);
    uint8_t *slice = kt_alloc(job->arena, size, 1);
    kt_byte_list_copy(&self->whole, from, size, slice);
    self->sizes[index] = kt_gzip_size(job->arena, slice, size);
    kt_release(job->arena, slice);
}

/* Puts `count` samples of `size` bytes in place of a list that is over twice as long. */
static void sample(kt_byte_list *list, size_t count, size_t size) {
    const uint64_t step = list->size / count;
    if (step <= 2 * size) {
        return;
    }
    uint8_t *samples = kt_alloc(list->arena, count, size);
    for (size_t i = 0; i < count; i++) {
        /* The golden ratio keeps the samples from falling in with the pattern of the tracks. */
        const uint64_t offset = (step - size) * (uint16_t)(i * 40503 + 32768) >> 16;
        kt_byte_list_copy(list, i * step + offset, size, samples + i * size);
    }
    *list = (kt_byte_list){.arena = list->arena};
    kt_byte_list_add(list, kt_bytes_at(samples, count * size));
}

uint64_t kt_animation_gzip(kt_job *job, const kt_animation_size *animation, kt_gzip_effort effort,
                           uint64_t budget) {
    gzipper self = {.whole.arena = job->arena};
    kt_byte_list_add_all(&self.whole, &animation->text);
    kt_byte_list_add_all(&self.whole, &animation->data);
    const uint64_t all = self.whole.size;
    if (effort != KT_GZIP_WHOLE) {
        sample(&self.whole, effort == KT_GZIP_CLOSE ? 128 : 8,
               effort == KT_GZIP_CLOSE ? 32768 : 1024);
    }
    const size_t count = (size_t)((self.whole.size + GZIP_SLICE - 1) / GZIP_SLICE);
    /* Waves of only a few slices would leave threads idle. */
    self.waves = budget && count >= (size_t)GZIP_WAVES * GZIP_WAVES ? GZIP_WAVES : 1;
    self.sizes = kt_alloc_zeroed(job->arena, count, sizeof *self.sizes);
    kt_job step = kt_job_within(job, job->arena, 0.8, 0.8);
    uint64_t size = 0;
    size_t done = 0;
    for (; done < count && (!budget || size <= budget); self.wave++) {
        const size_t slices = (count - self.wave + self.waves - 1) / self.waves;
        kt_job_each(&step, slices, gzip_slice, &self);
        for (size_t i = 0; i < slices; i++, done++) {
            size += self.sizes[i] * all / self.whole.size;
        }
    }
    return done < count ? size * count / done : size;
}

void kt_gltf_weigh(kt_job *job, const kt_gltf_content *content, bool gzip, keytrim_weight *weight,
                   const uint64_t **clip_bytes) {
    const kt_animation_size size = kt_animation_size_of_input(job, content);
    *weight = size.weight;
    weight->gzip_bytes = gzip ? kt_animation_gzip(job, &size, KT_GZIP_CLOSE, 0) : 0;
    *clip_bytes = size.clip_bytes;
}

bool kt_gltf_freeze_sparse(const kt_gltf_content *content, const kt_clip *results, kt_clip *clips) {
    bool found = false;
    for (size_t c = 0; c < content->scene.clip_count; c++) {
        const kt_gltf_animation *animation = &content->file->animations.items[c];
        for (uint32_t i = 0;
             !animation->loose && i < animation->channel_count && i < clips[c].track_count; i++) {
            const kt_gltf_accessor *values =
                &animation->accessors[kt_sampler_of(animation, i)->output];
            const kt_track *result = &results[c].tracks[i];
            uint64_t stored = values->json->length;
            for (uint32_t p = 0; p < values->part_count; p++) {
                stored += values->parts[p].length;
            }
            if (!values->dense && !kt_track_unchanged(&clips[c].tracks[i], result) &&
                (uint64_t)result->count * result->key_size > stored) {
                found = clips[c].tracks[i].frozen = true;
            }
        }
    }
    return found;
}
