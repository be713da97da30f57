/* What a report remembers of each file. */
#ifndef KT_REPORT_REPORT_H
#define KT_REPORT_REPORT_H

#include "report/outcome.h"

typedef enum kt_entry_status {
    KT_ENTRY_CHANGED, /* or would be, in a simulation */
    KT_ENTRY_UNCHANGED,
    KT_ENTRY_COMPARED,
    KT_ENTRY_SKIPPED,
    KT_ENTRY_FAILED,
    KT_ENTRY_STATUSES
} kt_entry_status;

typedef struct kt_entry {
    size_t index;
    kt_entry_status status;
    const char *input;
    const char *output; /* may be NULL */
    const char *cause;  /* NULL unless it was skipped or failed */
    kt_outcome outcome; /* without its details; with a cause, only warnings are set */
    const char *const *notes;
    size_t note_count;
    const char *failures[KT_EXCESS_KINDS + 1];
    size_t failure_count;
    bool has_percentile;
    char *details;    /* the verbose text until it is rendered, or NULL */
    const char *page; /* its object in the HTML page if that has charts, or NULL */
} kt_entry;

typedef struct kt_totals {
    size_t files;
    size_t statuses[KT_ENTRY_STATUSES];
    size_t gltf_files;
    size_t unity_files;
    keytrim_weight before;
    keytrim_weight after;
} kt_totals;

struct keytrim_report {
    kt_arena arena; /* owns the report itself, and its entries */
    keytrim_report_options options;
    kt_entry **entries; /* `options.file_count` of them, NULL until added */
    size_t rendered;    /* the details of the entries before this one have been rendered */
    bool legend_rendered;
    kt_buffer text; /* the last rendering */
};

/* A copy of a file. `outcome` is NULL if it has a cause instead. */
kt_entry *kt_entry_make(kt_arena *arena, const keytrim_report_file *file,
                        const kt_outcome *outcome);

kt_totals kt_report_totals(const keytrim_report *report);

static inline bool kt_is_gltf(const kt_outcome *outcome) {
    return outcome->summary.format == KEYTRIM_FORMAT_GLB ||
           outcome->summary.format == KEYTRIM_FORMAT_GLTF;
}

/* A Unity clip has a size only on a rig. */
static inline bool kt_has_size(const kt_outcome *outcome) {
    return kt_is_gltf(outcome) || outcome->summary.size > 0;
}

/* The animation's share of a file, or 0 if that is empty. */
static inline double kt_animation_share(const keytrim_weight *weight) {
    return weight->file_bytes ? (double)weight->bytes / (double)weight->file_bytes : 0;
}

/* Names the tools for meshes or textures if those are most of a file, and else is NULL. */
const char *kt_size_advice(const keytrim_weight *weight);

#endif
