#include "reduce/forms.h"

static void add(kt_allowed_formats *forms, const kt_track *track, kt_storage storage,
                int precision) {
    forms->quantizations[forms->count++] = (kt_quantization){storage, track->width, precision};
}

kt_allowed_formats kt_allowed_formats_of(const kt_reduce_settings *settings, const kt_track *track,
                                         double largest) {
    const bool turns = track->path == KT_PATH_ROTATION;
    const bool compressed = settings->costs.compressed;
    const bool retypes = settings->quantize && (turns || track->path == KT_PATH_WEIGHTS);
    const bool rounds = !settings->keep_values || retypes || (settings->quantize && compressed);
    const kt_storage played = kt_storage_played(track->storage);
    kt_allowed_formats forms = {0};
    if (!rounds || track->interpolation == KT_CUBIC || played == KT_STORAGE_OPAQUE) {
        add(&forms, track, KT_STORAGE_OPAQUE, 0);
        return forms;
    }
    if (compressed && turns && (retypes || played == KT_STORAGE_SNORM16)) {
        add(&forms, track, KT_STORAGE_QUATERNION, KT_FINEST_QUATERNION);
    }
    if (compressed && (retypes || played == KT_STORAGE_FLOAT)) {
        add(&forms, track, KT_STORAGE_EXPONENTIAL,
            kt_quantization_precision(KT_STORAGE_EXPONENTIAL, 0, largest));
    }
    if (forms.count) {
        return forms;
    }
    if (retypes && played == KT_STORAGE_FLOAT && largest < 1.01) {
        if (settings->minimize == KEYTRIM_MINIMIZE_BYTES) {
            add(&forms, track, turns ? KT_STORAGE_SNORM8 : KT_STORAGE_UNORM8, 0);
        }
        add(&forms, track, KT_STORAGE_SNORM16, 0);
    }
    add(&forms, track, track->storage, 0);
    return forms;
}
