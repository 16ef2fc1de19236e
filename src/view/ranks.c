/* A page of ranks in time: the share of each kind of MPI call in bins, and single calls. */
#include "base/map.h"
#include "profile/lookup.h"
#include "store/trace.h"
#include "view/rank_tracks.h"

#include <string.h>

#define USUAL_BINS 1000
#define BIN_LIMIT 2000
#define SITE_LIMIT 300 /* calls from further lines show only their function */

struct call_sites {
    struct profile profile;
    struct map places; /* by function and site: its index in `pairs`, plus 1 */
    u64_vector pairs;
};

static void call_sites_deinit(struct call_sites *sites) {
    profile_deinit(&sites->profile);
    map_deinit(&sites->places);
    vector_deinit(&sites->pairs);
}

static uint32_t site_of(struct call_sites *sites, const struct rank_call *call) {
    uint64_t pair = map_pair(call->function, call->site);
    if (sites->pairs.count >= SITE_LIMIT && !map_get(&sites->places, pair))
        pair = map_pair(call->function, 0);
    uint32_t place = map_intern(&sites->places, pair, (uint32_t)sites->pairs.count + 1);
    if (place > sites->pairs.count)
        vector_push(&sites->pairs, pair);
    return place - 1;
}

static void put_caller(struct buffer *json, const struct result *result,
                       const struct result_site *site) {
    json_put_cut_text(json, "caller", result->functions.items[site->function].name,
                      2 * (size_t)RANK_TEXT_LIMIT);
    if (!site->line)
        return;
    json_put_key(json, "source_object");
    buffer_format(json, "\"function=%c%u\"", LOOKUP_ID_SIGN, site->function);
    json_put_key(json, "place");
    buffer_format(json, "\"%u:%u\"", site->file, site->line);
    const char *path = result->files.items[site->file].path, *slash = strrchr(path, '/');
    json_put_cut_text(json, "file", slash ? slash + 1 : path, RANK_TEXT_LIMIT);
    json_put_integer(json, "line", site->line);
}

static void put_sites(struct buffer *json, const struct call_sites *sites) {
    const struct result *result = sites->profile.result;
    json_open(json, "sites", '[');
    VECTOR_FOR_EACH (pair, &sites->pairs) {
        const struct result_object *function = &result->objects.items[*pair >> 32];
        json_open(json, NULL, '{');
        json_put_cut_text(json, "name", function->name, RANK_TEXT_LIMIT);
        json_put_text(json, "kind", rank_kind_keys[mpi_kind_of(function)]);
        if ((uint32_t)*pair)
            put_caller(json, result, &result->sites.items[(uint32_t)*pair]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_calls(struct buffer *json, const struct rank_track *track,
                      struct call_sites *sites) {
    static const char *const keys[] = {"begin_s", "end_s", "site", "peer", "bytes"};
    json_open(json, "calls", '{');
    for (size_t key = 0; key < COUNT_OF(keys); key++) {
        json_open(json, keys[key], '[');
        VECTOR_FOR_EACH (call, &track->calls) {
            int64_t numbers[] = {site_of(sites, call), (int32_t)call->peer, (int64_t)call->bytes};
            if (key < 2)
                json_put_seconds(json, NULL, key ? call->end_ns : call->begin_ns);
            else
                json_put_integer(json, NULL, numbers[key - 2]);
        }
        json_close(json, ']');
    }
    json_close(json, '}');
}

static void put_shares(struct buffer *json, const struct rank_tracks *tracks,
                       const struct rank_track *track, size_t kind) {
    size_t first = 0;
    while (first < tracks->bin_count && track->bins[first].kind_ns[kind] <= 0)
        first++;
    if (first == tracks->bin_count)
        return;
    json_open(json, rank_kind_keys[kind], '"');
    uint8_t *out = buffer_reserve(json, tracks->bin_count);
    for (size_t bin = 0; bin < tracks->bin_count; bin++)
        out[bin] =
            json_share_character(track->bins[bin].kind_ns[kind] / rank_tracks_bin_ns(tracks));
    json->size += tracks->bin_count;
    json_close(json, '"');
}

static void put_track(struct buffer *json, const struct rank_tracks *tracks, size_t index,
                      struct call_sites *sites) {
    const struct result *result = tracks->page.result;
    const struct rank_track *track = &tracks->tracks[index];
    const struct result_part *part = &result->parts.items[tracks->page.ranks[index].part];
    /* A rank without wrappers gets no extent, lest all its time pass for computing. */
    bool is_wrapped = tracks->page.ranks[index].process;
    uint64_t begin_ns = UINT64_MAX, end_ns = 0;
    for (size_t id = 1; is_wrapped && id < result->threads.count; id++) {
        const struct result_thread *thread = &result->threads.items[id];
        if (tracks->page.tracks[id] != index + 1 || !thread->tid)
            continue;
        begin_ns = MIN(begin_ns, thread->begin_ns);
        end_ns = MAX(end_ns, thread->end_ns ? thread->end_ns : part->end_ns);
    }
    json_open(json, NULL, '{');
    json_put_integer(json, "rank", tracks->page.ranks[index].number);
    json_put_cut_text(json, "host", part->host, RANK_TEXT_LIMIT);
    json_put_seconds(json, "begin_s", MIN(begin_ns, end_ns));
    json_put_seconds(json, "end_s", end_ns);
    json_open(json, "shares", '{');
    for (size_t kind = 0; kind < MPI_KIND_COUNT; kind++)
        put_shares(json, tracks, track, kind);
    json_close(json, '}');
    json_put_flag(json, "has_all_calls", !tracks->from_totals && !track->thinned);
    put_calls(json, track, sites);
    json_close(json, '}');
}

struct error *ranks_view(struct query *query, struct buffer *json) {
    CLEANUP(rank_tracks_deinit) struct rank_tracks tracks = {.bin_count = USUAL_BINS};
    TRY(rank_page_init(&tracks.page, query));
    TRY(query_count(query, "bins", 1, BIN_LIMIT, &tracks.bin_count));
    struct selection everything = {0};
    CLEANUP(call_sites_deinit) struct call_sites sites = {0};
    TRY(profile_init(&sites.profile, query->result, &everything));
    TRY(rank_tracks_fill(&tracks, &sites.profile));
    json_open(json, NULL, '{');
    json_put_seconds(json, "from_s", tracks.page.from_ns);
    json_put_seconds(json, "to_s", tracks.page.to_ns);
    json_put_integer(json, "bins", (int64_t)tracks.bin_count);
    json_put_integer(json, "track_count", (int64_t)query->result->ranks.count - 1);
    json_put_integer(json, "offset", (int64_t)tracks.page.offset);
    json_put_flag(json, "from_totals", tracks.from_totals);
    json_open(json, "tracks", '[');
    for (size_t i = 0; i < tracks.page.count; i++)
        put_track(json, &tracks, i, &sites);
    json_close(json, ']');
    put_sites(json, &sites);
    json_close(json, '}');
    return NULL;
}
