/* Fitted keys as tracks. */
#ifndef KT_REDUCE_PIECE_H
#define KT_REDUCE_PIECE_H

#include "reduce/fitter.h"

/* Bytes in one key of the fitter's track on a lattice. */
size_t kt_quantized_key_size(const kt_track *track, const kt_quantization *quantization);

/* Writes a fit's keys as they are stored. */
void kt_candidate_store(const kt_fitter *fitter, const kt_candidate_track *fit, void *stored);

bool kt_track_from_candidate(kt_arena *arena, const kt_fitter *fitter,
                             const kt_candidate_track *fit, kt_track *piece);

/* A track that holds the lattice's nearest to `value`, at the first and last time of `track`. */
bool kt_constant_track(kt_arena *arena, const kt_track *track, const kt_quantization *quantization,
                       const float *value, kt_track *piece);

/* Joins `count` pieces of one storage, `stride` tracks apart. Where two meet in one key, the
 * later's is left out. With `realign`, rotations take the sign nearer to the key before. */
bool kt_window_tracks_join(kt_arena *arena, const kt_track *pieces, size_t count, size_t stride,
                           bool realign, kt_track *track);

#endif
