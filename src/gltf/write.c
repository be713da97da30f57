/* Writing a file with new animation, or with the old if the new is no gain. */
#include "gltf/assemble.h"
#include "gltf/weigh.h"

typedef struct writer {
    kt_gltf_plan plan;
    kt_job *keeper; /* its arena holds what may become the output */
    kt_splice splice;
    kt_assembly assembly;
    kt_animation_size before;
    kt_animation_size after;
    bool changed;
} writer;

/* A file with nothing to trim, merge or compress is left alone, however wasteful its JSON. */
static bool has_work(const kt_gltf_plan *plan) {
    uint32_t freed = 0;
    for (uint32_t i = 0; i < plan->accessors.old_count; i++) {
        freed += plan->accessors.freed[i];
    }
    return plan->spare_buffer != KT_NONE &&
           (plan->keys_changed || plan->accessors.new_count < freed ||
            (plan->accessors.new_count && (plan->options->meshopt || plan->options->dedup)));
}

/* Sets `changed` if the output is better than the input. */
static bool decide(writer *w) {
    const kt_gltf_plan *plan = &w->plan;
    const keytrim_weight *before = &w->before.weight;
    const keytrim_weight *after = &w->after.weight;
    if (plan->options->may_grow && plan->keys_changed) {
        w->changed = true;
        return true;
    }
    w->changed =
        (int64_t)after->file_bytes - w->assembly.uri_growth <= (int64_t)before->file_bytes &&
        after->bytes <= before->bytes && (plan->keys_changed || after->bytes < before->bytes);
    if (!w->changed || (plan->fallback == KT_NONE && !plan->content->compressed)) {
        return true;
    }
    /* An estimate can be off by half. */
    if (2 * after->gzip_bytes > before->gzip_bytes &&
        (!kt_animation_size_gzip(plan->job, &w->before) ||
         !kt_animation_size_gzip(plan->job, &w->after))) {
        return false;
    }
    /* Other builds of zlib differ a little, and moved offsets disturb the rest of the JSON. A plain
     * file is spared the margin: compressing it was asked for. */
    const uint64_t margin = plan->content->compressed ? 64 + before->gzip_bytes / 200 : 0;
    w->changed = after->gzip_bytes + margin <= before->gzip_bytes;
    return true;
}

static bool rewrite(writer *w) {
    kt_gltf_plan *plan = &w->plan;
    w->splice = kt_splice_make(plan->job->arena);
    if (!kt_plan_removal(plan) || !kt_plan_views(plan) || !kt_plan_json(plan, &w->splice) ||
        !kt_assemble_buffers(w->keeper, plan, &w->splice, &w->assembly) ||
        !kt_job_progress(plan->job, 0.7) ||
        !kt_assemble_file(w->keeper, plan, &w->splice, &w->assembly) ||
        !kt_animation_size_of_output(plan->job, plan, &w->splice, &w->after)) {
        return false;
    }
    w->after.weight.file_bytes = w->assembly.size;
    return true;
}

static bool copy_input(writer *w) {
    kt_gltf_plan *plan = &w->plan;
    w->splice = kt_splice_make(plan->job->arena);
    kt_arena_clear(w->keeper->arena);
    return kt_layout_make(plan->job, plan->file, &plan->layout) &&
           kt_assemble_buffers(w->keeper, plan, &w->splice, &w->assembly) &&
           kt_assemble_file(w->keeper, plan, &w->splice, &w->assembly);
}

static bool write_output(writer *w, const kt_clip *results) {
    kt_gltf_plan *plan = &w->plan;
    if (!kt_find_references(plan->job, plan->file, &plan->references) ||
        !kt_plan_samplers(plan, results)) {
        return false;
    }
    if (!kt_animation_size_of_input(plan->job, plan->file, &w->before) ||
        (has_work(plan) && !(rewrite(w) && decide(w))) ||
        (plan->options->exact_gzip && !kt_animation_size_gzip(plan->job, &w->before))) {
        return false;
    }
    if (w->changed) {
        return !plan->options->exact_gzip || kt_animation_size_gzip(plan->job, &w->after);
    }
    w->after = w->before;
    return copy_input(w);
}

bool kt_gltf_write(kt_job *job, const kt_gltf_content *content, const kt_clip *results,
                   const kt_gltf_write_options *options, kt_gltf_output *output) {
    kt_arena scratch = kt_job_scratch(job);
    kt_arena kept = kt_job_scratch(job);
    kt_job work = *job;
    kt_job keeper = *job;
    work.arena = &scratch;
    keeper.arena = &kept;
    writer w = {
        .plan = {.job = &work, .content = content, .file = content->file, .options = options},
        .keeper = &keeper};
    const bool ok = write_output(&w, results);
    *output =
        (kt_gltf_output){.data = w.assembly.file.data,
                         .size = w.assembly.file.size,
                         .buffers = w.assembly.externals,
                         .buffer_count = w.assembly.external_count,
                         .changed = w.changed,
                         .compressed = w.changed ? w.plan.fallback != KT_NONE : content->compressed,
                         .gzip_estimated = w.before.estimated || w.after.estimated,
                         .before = w.before.weight,
                         .after = w.after.weight};
    output->after.file_bytes = w.assembly.size;
    kt_arena_clear(&scratch);
    kt_arena_adopt(job->arena, &kept);
    return ok;
}
