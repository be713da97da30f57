/* Reading the glTF files of a call as scenes. */
#include "api/gltf.h"

#include "api/call.h"

/* gzip takes little time over so many keys, beside that of posing them. */
enum { QUICK_KEYS = 25000 };

bool kt_read_scene(kt_job *job, const keytrim_options *options, kt_gltf_source source,
                   kt_gltf_content *content, kt_scene *scene) {
    source.load_buffer = options->load_buffer;
    source.user = options->user;
    if (!kt_gltf_read(job, &source, content)) {
        return false;
    }
    *scene = (kt_scene){.rig = content->rig,
                        .clips = kt_clips_copy(job, content->clips, content->clip_count),
                        .clip_count = content->clip_count};
    return scene->clips != NULL;
}

bool kt_read_whole_scene(kt_job *job, const keytrim_options *options, keytrim_source role,
                         const void *data, size_t size, kt_gltf_content *content, kt_scene *scene) {
    const kt_gltf_source source = {.data = data, .size = size, .role = role, .all_meshes = true};
    kt_job step = kt_job_within(job, job->arena, 0, 0);
    if (!kt_read_scene(&step, options, source, content, scene)) {
        return kt_blame(job->error, role);
    }
    return kt_pass_warnings(job, &step, kt_source_prefix(role));
}

kt_gzip_effort kt_gzip_effort_of(const keytrim_options *options, const kt_scene *scene, bool slow) {
    if (options->exact_gzip || options->max_gzip) {
        return KT_GZIP_EXACT;
    }
    if (options->skip_gzip) {
        return KT_GZIP_NONE;
    }
    uint64_t keys = 0;
    for (size_t c = 0; c < scene->clip_count; c++) {
        keys += kt_clip_key_count(&scene->clips[c]);
    }
    return slow && keys <= QUICK_KEYS ? KT_GZIP_EXACT : KT_GZIP_ESTIMATE;
}
