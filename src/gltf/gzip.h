/* How small gzip makes data: what a web server would send. */
#ifndef KT_GLTF_GZIP_H
#define KT_GLTF_GZIP_H

#include "gltf/byte_list.h"

/* The size of the ranges, one after another, after gzip -9. */
bool kt_gzip_size(kt_job *job, const kt_bytes *ranges, size_t count, uint64_t *size);

/* A little more than that, sooner: enough to tell which of two forms of up to 1 MB is smaller. */
bool kt_gzip_quick_size(kt_job *job, kt_bytes data, uint64_t *size);

/* Guesses that size from samples of 1 KB; it is typically a sixth off. For data of one kind. */
bool kt_gzip_estimate(kt_job *job, const kt_byte_list *ranges, uint32_t samples, uint64_t *size);

#endif
