#include "anim/audit.h"

#include "anim/scan.h"

/* To tell whether a node is at rest, up to this many instants around a chunk are posed too. Beyond
 * them it is taken to stay still. */
enum { MOST_MARGIN = 256 };

/* Players that use nlerp are promised twice the tolerance, or this share of the size. */
#define NLERP_SHARE 1e-4

typedef struct auditor {
    kt_job *job;
    kt_arena scratch;
    const kt_cast *cast;
    const kt_chunk *chunk;
    const kt_audit_options *options;
    kt_audit *audit;
    size_t fault_capacity;
    kt_scan scan;
    float *limits;
    /* The chunk with its margins, and four rows for each actor: its origin, and that one's error.
     */
    size_t first;
    size_t count;
    kt_rows origins;
} auditor;

double kt_audit_limit(const kt_cast *cast, double tolerance) {
    const double rounding = KT_ROUNDING * cast->extent;
    return fmax(0.9999 * tolerance - rounding / 8, 0.75 * rounding);
}

static bool add_fault(auditor *self, kt_fault fault) {
    kt_audit *audit = self->audit;
    audit->faults = kt_grow(self->job->arena, audit->faults, &self->fault_capacity,
                            audit->fault_count + 1, sizeof fault);
    if (audit->faults) {
        audit->faults[audit->fault_count++] = fault;
    }
    return audit->faults != NULL;
}

/* Turns an actor's excess over one block into a fault, and clears it. */
static bool collect(auditor *self, kt_lanes *excess, uint32_t actor, kt_fault_kind kind) {
    kt_fault fault = {kind, actor, INFINITY, -INFINITY, 0};
    for (size_t lane = 0; lane < KT_LANES; lane++) {
        if (excess[actor][lane] > 1) {
            fault.start = fminf(fault.start, self->scan.times[lane]);
            fault.end = self->scan.times[lane];
            fault.excess = fmaxf(fault.excess, excess[actor][lane]);
        }
    }
    excess[actor] = kt_splat(0);
    return fault.excess == 0 || add_fault(self, fault);
}

static bool scan_strip(auditor *self, size_t first, size_t count) {
    kt_scan *scan = &self->scan;
    for (size_t s = 0; s < count; s += KT_LANES) {
        scan->times = kt_load(self->chunk->instants.times + first + s);
        scan->exceeded = false;
        KT_DISPATCH(kt_scan_block)(scan, s / KT_LANES, count - s);
        if (scan->actor_peaks) {
            kt_store(self->audit->errors + (first + s - self->chunk->first), scan->errors);
        }
        for (uint32_t a = 0; scan->exceeded && a < self->cast->actor_count; a++) {
            if (!collect(self, scan->excess, a,
                         scan->pose.nlerp ? KT_FAULT_NLERP : KT_FAULT_POINT) ||
                !collect(self, scan->morph_excess, a, KT_FAULT_MORPH)) {
                return false;
            }
        }
    }
    return true;
}

static kt_rows origins_of(const auditor *self, size_t actor) {
    return (kt_rows){self->origins.floats + 4 * actor * self->origins.stride, self->origins.stride};
}

static void keep_origins(const auditor *self, size_t first, size_t count) {
    for (uint32_t a = 0; a < self->cast->actor_count; a++) {
        const kt_actor_pose *pose = &self->scan.pose.actors[a];
        for (size_t s = 0; s < count; s += KT_LANES) {
            const kt_lanes *origin = pose->world[s / KT_LANES].m + 9;
            const kt_lanes *shift = pose->gap[s / KT_LANES].m + 9;
            const kt_lanes rows[4] = {origin[0], origin[1], origin[2], kt_dot3(shift, shift)};
            kt_rows_store(origins_of(self, a), first + s - self->first, 4, rows);
        }
    }
}

/* Poses the instants from `first` to `end`, and looks at those within the chunk. */
static bool play(auditor *self, size_t first, size_t end, bool nlerp) {
    const kt_chunk *chunk = self->chunk;
    const size_t chunk_end = chunk->first + chunk->count;
    kt_arena arena = kt_job_scratch(self->job);
    self->scan.pose = (kt_pose){.cast = self->cast, .both = true, .nlerp = nlerp};
    bool played = kt_pose_start(&arena, &self->scan.pose, chunk->instants.times[first]);
    for (size_t s = first, count = 0; played && s < end; s += count) {
        const size_t stop = s < chunk->first ? chunk->first : s < chunk_end ? chunk_end : end;
        count = stop - s < KT_STRIP ? stop - s : KT_STRIP;
        KT_DISPATCH(kt_pose_strip)(&self->scan.pose, chunk->instants.times + s, count);
        if (!nlerp) {
            keep_origins(self, s, count);
        }
        played = s < chunk->first || s >= chunk_end || scan_strip(self, s, count);
    }
    kt_arena_clear(&arena);
    return played;
}

static bool strays(kt_rows origins, size_t a, size_t b, double radius) {
    double distance2 = 0;
    for (const float *row = origins.floats; row != origins.floats + 3 * origins.stride;
         row += origins.stride) {
        distance2 += ((double)row[a] - row[b]) * ((double)row[a] - row[b]);
    }
    return distance2 > radius * radius;
}

/* `s` counts from the start of the margin. */
static bool is_at_rest(const auditor *self, kt_rows origins, size_t s, double radius) {
    const kt_instants *all = &self->chunk->instants;
    const float *times = all->times + self->first;
    if (times[s] - KT_REST_SECONDS < all->times[0] ||
        times[s] + KT_REST_SECONDS > all->times[all->count - 1]) {
        return false;
    }
    /* Times are floats, so an instant a hair short of the span's end stands for it. */
    const double span = 0.999 * KT_REST_SECONDS;
    for (size_t r = s; r > 0 && (double)times[s] - times[r] < span;) {
        if (strays(origins, --r, s, radius)) {
            return false;
        }
    }
    for (size_t r = s; r + 1 < self->count && (double)times[r] - times[s] < span;) {
        if (strays(origins, ++r, s, radius)) {
            return false;
        }
    }
    return true;
}

static bool audit_rest(auditor *self, uint32_t actor) {
    const kt_audit_options *options = self->options;
    const kt_rows origins = origins_of(self, actor);
    const double tolerance = kt_actor_tolerance(self->cast, actor, options->tolerance);
    const double own = kt_actor_node(self->cast, actor)->tolerance;
    const double radius = options->limited ? tolerance / 2 + KT_ROUNDING / 16 * self->cast->extent
                          : own > 0        ? own / 2
                                           : options->measure.rest_radius;
    const double limit = options->limited && options->planted < 1
                             ? kt_audit_limit(self->cast, tolerance * options->planted)
                             : INFINITY;
    kt_peak *slides = self->audit->actor_slides;
    kt_peak *peak = slides ? &slides[actor] : &self->audit->planted;
    for (size_t i = 0, s = self->chunk->first - self->first; i < self->chunk->count; i++, s++) {
        const double error2 = origins.floats[3 * origins.stride + s];
        const double bar = peak->error < limit ? peak->error : limit;
        if (!(error2 > bar * bar) || !is_at_rest(self, origins, s, radius)) {
            continue;
        }
        const double error = sqrt(error2);
        const float time = self->chunk->instants.times[self->first + s];
        if (error > peak->error) {
            *peak = (kt_peak){error, time, self->cast->actors[actor].node};
        }
        if (error > limit && !add_fault(self, (kt_fault){KT_FAULT_PLANTED, actor, time, time,
                                                         (float)(error / limit)})) {
            return false;
        }
    }
    kt_peak_raise(&self->audit->planted, peak);
    return true;
}

static void set_limits(auditor *self, bool nlerp) {
    const kt_cast *cast = self->cast;
    for (uint32_t a = 0; a <= cast->actor_count; a++) {
        const double general = self->options->tolerance;
        const double own = a < cast->actor_count ? kt_actor_tolerance(cast, a, general) : general;
        const double tolerance = nlerp ? fmax(2 * own, NLERP_SHARE * cast->stage->rig->size) : own;
        self->limits[a] =
            self->options->limited ? (float)kt_audit_limit(cast, tolerance) : INFINITY;
    }
    self->scan.limits = self->limits;
    self->scan.find_peak = !nlerp;
}

static void find_margins(auditor *self) {
    const kt_chunk *chunk = self->chunk;
    const float *times = chunk->instants.times;
    const size_t last = chunk->first + chunk->count - 1;
    size_t first = chunk->first;
    size_t end = last + 1;
    while (first > 0 && chunk->first - first < MOST_MARGIN &&
           times[chunk->first] - times[first] < KT_REST_SECONDS) {
        first--;
    }
    while (end < chunk->instants.count && end - last < MOST_MARGIN &&
           times[end - 1] - times[last] < KT_REST_SECONDS) {
        end++;
    }
    self->first = first;
    self->count = end - first;
}

static bool allocate(auditor *self) {
    const kt_cast *cast = self->cast;
    size_t slots = 0;
    size_t morphs = 0;
    for (const kt_cast_surface *surface = cast->surfaces;
         surface != cast->surfaces + cast->surface_count; surface++) {
        slots = surface->body->slot_count > slots ? surface->body->slot_count : slots;
        morphs = surface->mesh->morph_count > morphs ? surface->mesh->morph_count : morphs;
    }
    kt_scan *scan = &self->scan;
    const size_t stride = kt_padded(self->count);
    self->origins =
        (kt_rows){kt_alloc(&self->scratch, cast->actor_count, 4 * stride * sizeof(float)), stride};
    self->limits = kt_alloc(&self->scratch, (size_t)cast->actor_count + 1, sizeof *self->limits);
    scan->excess = kt_alloc_zeroed(&self->scratch, cast->actor_count, sizeof(kt_lanes));
    scan->morph_excess = kt_alloc_zeroed(&self->scratch, cast->actor_count, sizeof(kt_lanes));
    scan->slots = kt_alloc(&self->scratch, slots, sizeof *scan->slots);
    scan->morphs = kt_alloc(&self->scratch, morphs, sizeof *scan->morphs);
    if (self->options->measure.detail) {
        self->audit->errors =
            kt_alloc(self->job->arena, kt_padded(self->chunk->count), sizeof(float));
        self->audit->actor_peaks = scan->actor_peaks =
            kt_alloc_zeroed(self->job->arena, cast->actor_count, sizeof(kt_peak));
        self->audit->actor_slides =
            kt_alloc_zeroed(self->job->arena, cast->actor_count, sizeof(kt_peak));
        if (!self->audit->errors || !scan->actor_peaks || !self->audit->actor_slides) {
            return false;
        }
    }
    return self->origins.floats && self->limits && scan->excess && scan->morph_excess &&
           scan->slots && scan->morphs;
}

static bool run(auditor *self) {
    find_margins(self);
    if (!allocate(self)) {
        return false;
    }
    set_limits(self, false);
    if (!play(self, self->first, self->first + self->count, false)) {
        return false;
    }
    self->audit->world = self->scan.peak;
    self->audit->weight_error = self->scan.weight_error;
    for (uint32_t a = 0; a < self->cast->actor_count; a++) {
        if (!audit_rest(self, a)) {
            return false;
        }
    }
    set_limits(self, true);
    return !self->options->limited ||
           play(self, self->chunk->first, self->chunk->first + self->chunk->count, true);
}

bool kt_audit_chunk(kt_job *job, const kt_cast *cast, const kt_chunk *chunk,
                    const kt_audit_options *options, kt_audit *audit) {
    auditor self = {.job = job,
                    .scratch = kt_job_scratch(job),
                    .cast = cast,
                    .chunk = chunk,
                    .options = options,
                    .audit = audit};
    *audit = (kt_audit){0};
    const bool done = run(&self);
    kt_arena_clear(&self.scratch);
    return done || kt_fail_memory(job->error);
}

void kt_audit_add(const kt_audit *audit, kt_measurement *measurement) {
    kt_peak_raise(&measurement->world, &audit->world);
    kt_peak_raise(&measurement->planted, &audit->planted);
    measurement->weight_error = fmax(measurement->weight_error, audit->weight_error);
}
