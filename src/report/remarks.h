/* Sentences that every kind of report draws from a file's figures. */
#ifndef KT_REPORT_REMARKS_H
#define KT_REPORT_REMARKS_H

#include "report/outcome.h"

/* The animation's share of a file, or 0 if that is empty. */
static inline double kt_animation_share(const keytrim_weight *weight) {
    return weight->file_bytes ? (double)weight->bytes / (double)weight->file_bytes : 0;
}

/* Names the tools for meshes or textures if those are most of a file, and else is NULL. */
const char *kt_size_advice(const keytrim_weight *weight);

enum { KT_MOST_FAILURES = KT_EXCESS_KINDS + 2 };

/* Why a comparison is not within its tolerance: a sentence for each cause, in `arena`. Returns how
 * many, or SIZE_MAX if memory ran out. */
size_t kt_list_failures(kt_arena *arena, const kt_outcome *outcome,
                        const char *lines[KT_MOST_FAILURES]);

#endif
