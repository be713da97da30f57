/* glTF bytes to rigs and clips, and back. */
#ifndef KT_GLTF_GLTF_H
#define KT_GLTF_GLTF_H

#include "anim/cost.h"
#include "anim/retarget.h"
#include "anim/scene.h"
#include "base/json.h"

/* A parsed file. It lies in the job's arena, and refers to the input's bytes and buffers. */
typedef struct kt_gltf kt_gltf;

typedef struct kt_gltf_source {
    const void *data;
    size_t size;
    keytrim_source role;
    const keytrim_options *options; /* how to load buffers; for the input, the files to add */
    bool all_meshes;                /* also read the meshes that no clip of this file moves */
    keytrim_pack pack;              /* what is to become of it */
} kt_gltf_source;

typedef struct kt_gltf_content {
    kt_gltf *file;
    /* Nodes keep their indices, and the rig's `size` and `shell` are not set. There is a clip for
     * each animation, with a track for each channel, then any derived ones. */
    kt_scene scene;
    kt_humanoid humanoid;
    size_t own_clip_count;      /* those of the added files follow */
    const kt_json *note;        /* asset.extras.keytrim, or NULL */
    const kt_json **clip_notes; /* by clip: the note of the file that it came from */
    const kt_gltf **sources;    /* the input and the added files, as they are stored */
    size_t source_count;
    bool packed;     /* the input has KEYTRIM_animation */
    bool packs;      /* the output is to have it; only then can tracks have KT_STORAGE_GRID */
    bool compressed; /* some of its animation is meshopt-compressed, and so stays */
    unsigned codec_version; /* the highest in which it is */
    /* Why some keys could not be decoded, or NULL. Their whole clip is then frozen, and their
     * tracks pose nothing, so no measurement of it can be trusted. */
    const char *unreadable;
} kt_gltf_content;

/* What a player can play but keytrim cannot trim becomes a frozen track, with a warning. */
bool kt_gltf_read(kt_job *job, const kt_gltf_source *source, kt_gltf_content *content);

kt_costs kt_gltf_costs(bool compressed);

typedef struct kt_gltf_write_options {
    /* For `dedup`, `minimize`, `meshopt_version`, `split_clips` and the names of files. */
    const keytrim_options *caller;
    bool meshopt;        /* unless the content packs */
    bool must_rewrite;   /* the input's animation may not stay, even if it is smaller */
    const bool *dropped; /* by clip: it leaves the file, whatever its result; NULL if none does */
    bool own_times;      /* tracks share their times only if they did before */
    const char *note; /* JSON to store as the content's `note` if the file changes; may be NULL */
    bool gzip;        /* set the weights' `gzip_bytes`, which are 0 otherwise */
    bool skip_before; /* those of the input are not needed */
    uint64_t gzip_budget; /* if not 0, those of the output are only estimated once they pass it */
} kt_gltf_write_options;

/* Nothing here refers to the input. */
typedef struct kt_gltf_output {
    const void *data;
    size_t size;
    keytrim_buffer *buffers;
    size_t buffer_count;
    const keytrim_clip_file *clip_files; /* `after` counts these too */
    size_t clip_file_count;
    bool packed;
    bool changed;    /* false if the input's animation stayed, and `results` went unused */
    bool compressed; /* false if a few keys were smaller plain, even with `meshopt` */
    keytrim_weight before;
    keytrim_weight after;
    const uint64_t *clip_bytes[2]; /* by kt_side: each clip's part of the weight's `bytes` */
} kt_gltf_output;

/* Writes the file with `results`, as kt_reduce makes them, in place of the content's clips. May
 * warn. */
void kt_gltf_write(kt_job *job, const kt_gltf_content *content, const kt_clip *results,
                   const kt_gltf_write_options *options, kt_gltf_output *output);

/* Freezes those of `clips` whose values the file stores sparsely, in fewer bytes than their
 * `results` would take. Returns whether there were any. */
bool kt_gltf_freeze_sparse(const kt_gltf_content *content, const kt_clip *results, kt_clip *clips);

/* The size of a file's animation as it is, and each clip's part of that, in the job's arena. */
void kt_gltf_weigh(kt_job *job, const kt_gltf_content *content, bool gzip, keytrim_weight *weight,
                   const uint64_t **clip_bytes);

#endif
