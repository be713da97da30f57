/* --copy-images: putting the images that models refer to into the folder of -o, each once. */
#ifndef KT_CLI_IMAGES_H
#define KT_CLI_IMAGES_H

#include "cli/io/files.h"
#include "cli/naming.h"

/* Fill the first group of fields, and pass it to kt_images_start. */
typedef struct kt_images {
    kt_sharing *sharing;
    kt_folders *folders; /* that the command makes */
    const char *root;    /* the folder that must hold all copies */
    const char *confine; /* resolved; or NULL */

    bool one_source; /* the inputs lie as their outputs do, so images can keep their names */
    kt_arena arena;
    kt_table copies; /* a kt_image_copy, by resolved place */
    struct kt_image_copy *last;
} kt_images;

/* The images of one model. Fill the first group of fields, and leave the rest zero. */
typedef struct kt_image_set {
    kt_images *images;
    kt_arena *arena;
    const char *input;
    const char *output; /* as it is shown: `root`, and then `relative` */
    const char *relative;

    kt_texts sources;
    kt_texts places;     /* one for each source; resolved */
    keytrim_error error; /* why kt_images_name returned NULL */
} kt_image_set;

void kt_images_start(kt_images *images);

/* As a keytrim_name_fn. It notes the image in `set`. */
const char *kt_images_name(kt_image_set *set, const char *path);

/* Copies a model's images under hidden names, unless another model has. One thread calls it
 * at a time. */
bool kt_images_stage(const kt_image_set *set, keytrim_error *error);

/* Puts them in place. */
bool kt_images_commit(const kt_image_set *set, keytrim_error *error);

/* Removes the copies that no model came to need. Accepts all zero. */
void kt_images_end(kt_images *images);

#endif
