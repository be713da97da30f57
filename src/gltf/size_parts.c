/* Where a file's bytes are: in which clip, in meshes, or in textures. */
#include "gltf/size.h"

#include <math.h>
#include <string.h>

/* ---- Clips */

/* What something takes of the animation's JSON, in objects, and of its data, in bytes. */
typedef struct portion {
    double text;
    double data;
} portion;

typedef struct usage {
    const kt_gltf *file;
    const kt_gltf_plan *plan; /* NULL for the input */
    size_t accessor_count;    /* old and new */
    uint32_t *users;          /* by accessor: how often samplers name it */
} usage;

static uint32_t sampler_count(const usage *self, uint32_t clip) {
    return self->plan ? self->plan->animations[clip].sampler_count
                      : self->file->animations[clip].sampler_count;
}

/* The input of sampler `slot` / 2 if `slot` is even, and else its output. */
static uint32_t accessor_at(const usage *self, uint32_t clip, size_t slot) {
    if (self->plan) {
        const kt_new_sampler *sampler = &self->plan->animations[clip].samplers[slot / 2];
        return slot % 2 ? sampler->output : sampler->input;
    }
    const kt_gltf_sampler *sampler = &self->file->animations[clip].samplers[slot / 2];
    return slot % 2 ? sampler->output : sampler->input;
}

/* What is in a compressed view is taken to shrink as that whole view does. */
static double stored_part(uint64_t length, const kt_extent *range, const kt_extent *packed) {
    const bool shrinks = packed->owner != KT_NONE && range->length;
    return (double)length * (shrinks ? (double)packed->length / (double)range->length : 1);
}

static double stored_bytes(const usage *self, uint32_t id) {
    const kt_gltf *file = self->file;
    if (self->plan && id >= file->accessor_count) {
        const kt_array *array = &self->plan->arrays[id - file->accessor_count];
        const kt_new_view *view = &self->plan->new_views[array->view];
        return array->host ? 0 : stored_part(array->bytes.size, &view->range, &view->packed);
    }
    double bytes = 0;
    for (int p = 0; !file->accessors[id].fault && p < KT_PART_COUNT; p++) {
        const kt_extent *part = &file->accessors[id].parts[p];
        if (part->owner != KT_NONE) {
            const kt_gltf_view *view = &file->views[part->owner];
            bytes += stored_part(part->length, &view->range, &view->packed);
        }
    }
    return bytes;
}

static portion portion_of(const usage *self, uint32_t clip) {
    portion own = {.text = sampler_count(self, clip)};
    for (size_t slot = 0; slot < 2 * (size_t)sampler_count(self, clip); slot++) {
        const uint32_t id = accessor_at(self, clip, slot);
        if (id < self->accessor_count) {
            own.text += 1.0 / self->users[id];
            own.data += stored_bytes(self, id) / self->users[id];
        }
    }
    return own;
}

static uint64_t part_of(uint64_t whole, double part, double all) {
    return all > 0 ? (uint64_t)round((double)whole * (part / all)) : whole;
}

bool kt_animation_size_by_clip(kt_job *job, const kt_gltf *file, const kt_gltf_plan *plan,
                               const kt_animation_size *animation, uint64_t *bytes) {
    usage self = {file, plan, (size_t)file->accessor_count + (plan ? plan->accessors.new_count : 0),
                  .users = NULL};
    self.users = kt_alloc_zeroed(job->arena, self.accessor_count, sizeof *self.users);
    portion *sums = kt_alloc(job->arena, file->animation_count, sizeof *sums);
    if (!self.users || !sums) {
        return kt_fail_memory(job->error);
    }
    for (uint32_t clip = 0; clip < file->animation_count; clip++) {
        for (size_t slot = 0; slot < 2 * (size_t)sampler_count(&self, clip); slot++) {
            const uint32_t id = accessor_at(&self, clip, slot);
            if (id < self.accessor_count) {
                self.users[id]++;
            }
        }
    }
    portion all = {0};
    for (uint32_t clip = 0; clip < file->animation_count; clip++) {
        const portion own = portion_of(&self, clip);
        sums[clip] = all = (portion){all.text + own.text, all.data + own.data};
    }
    /* Running sums are rounded, so that the clips add up to the whole. */
    uint64_t given = 0;
    for (uint32_t clip = 0; clip < file->animation_count; clip++) {
        const bool gone = plan && kt_plan_drops(plan, clip);
        const uint64_t so_far = part_of(animation->text.size, sums[clip].text, all.text) +
                                part_of(animation->data.size, sums[clip].data, all.data);
        bytes[clip] = gone ? 0 : so_far - given;
        given += bytes[clip];
    }
    kt_release(job->arena, sums);
    kt_release(job->arena, self.users);
    return true;
}

/* ---- Meshes and textures */

void kt_weigh_other_parts(const kt_gltf *file, kt_animation_size *animation) {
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
    const uint64_t rest = file->file_bytes - at_most(weight->bytes, file->file_bytes);
    weight->texture_bytes = at_most(image_views + image_uris, rest);
    weight->mesh_bytes = at_most(in_views - at_most(image_views + animation->data.size, in_views),
                                 rest - weight->texture_bytes);
}
