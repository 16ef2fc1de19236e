#include "profile/job_keys.h"

#include "base/ranges.h"
#include "base/text.h"

static const struct result_process *process_of(const struct profile *profile,
                                               const struct subject *subject) {
    const struct result *result = profile->result;
    return &result->processes.items[result->threads.items[subject->columns[SAMPLE_THREAD]].process];
}

/* A run outside a job is the one rank that its summary counts. */
uint64_t job_key_rank_id(const struct profile *profile, const struct subject *subject) {
    if (profile->result->ranks.count <= 1)
        return 1;
    uint32_t rank = process_of(profile, subject)->rank;
    return rank ? (uint64_t)profile->result->ranks.items[rank].number + 1 : 0;
}

union cell job_key_rank(const struct profile *profile, const struct subject *subject) {
    uint64_t id = job_key_rank_id(profile, subject);
    return cell_number(id ? id - 1 : CELL_BLANK);
}

bool job_key_rank_matches(const struct profile *profile, const struct subject *subject,
                          const char *typed) {
    uint64_t id = job_key_rank_id(profile, subject);
    return id && ranges_are_valid(typed) && ranges_contain(typed, (uint32_t)(id - 1));
}

union cell job_key_host(const struct profile *profile, const struct subject *subject) {
    uint32_t part = process_of(profile, subject)->part;
    return cell_text(part ? profile->result->parts.items[part].host
                          : result_fact(profile->result, FACT_HOST));
}

uint64_t job_key_host_id(const struct profile *profile, const struct subject *subject) {
    return text_hash(job_key_host(profile, subject).text);
}
