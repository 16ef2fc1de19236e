#include "profile/loop_keys.h"

#include "profile/loop_table.h"

#define NAME_OUTSIDE "[outside loops]"
#define NAME_UNSAVED "[code not saved]"

/* The rows for what is in no loop. */
enum remainder {
    REMAINDER_OUTSIDE,
    REMAINDER_UNSAVED,
    REMAINDER_UNATTRIBUTED,
    REMAINDER_COUNT,
};

static const struct mapped_location *place_of(const struct profile *profile,
                                              const struct subject *subject) {
    return &profile->loops->source.map.locations.items[subject->location];
}

static const struct mapped_function *owner_of(const struct profile *profile,
                                              const struct subject *subject) {
    return &profile->loops->source.map.functions.items[place_of(profile, subject)->function];
}

static enum remainder remainder_of(const struct profile *profile, const struct subject *subject) {
    const struct result *result = profile->result;
    if (place_of(profile, subject)->function)
        return REMAINDER_OUTSIDE;
    uint32_t function = result->sites.items[subject->site].function;
    return result->functions.items[function].marker == MARKER_UNATTRIBUTED ? REMAINDER_UNATTRIBUTED
                                                                           : REMAINDER_UNSAVED;
}

static union cell remainder_name(const struct profile *profile, const struct subject *subject) {
    const char *const names[REMAINDER_COUNT] = {NAME_OUTSIDE, NAME_UNSAVED,
                                                marker_name(MARKER_UNATTRIBUTED)};
    return cell_text(names[remainder_of(profile, subject)]);
}

uint32_t loop_key_loop(const struct profile *profile, const struct subject *subject) {
    return subject->outer_loop ? subject->outer_loop
                               : loop_table_at(profile->loops, subject->location);
}

bool loop_key_step_out(const struct profile *profile, struct subject *subject) {
    subject->outer_loop = loop_table_parent(profile->loops, loop_key_loop(profile, subject));
    return subject->outer_loop;
}

bool loop_key_is_remainder(const struct profile *profile, const struct key_list *keys,
                           const struct subject *subject) {
    return (key_list_has(keys, KEY_LOOP) && !loop_key_loop(profile, subject)) ||
           (key_list_has(keys, KEY_BASIC_BLOCK) && !place_of(profile, subject)->function);
}

uint64_t loop_key_id(const struct profile *profile, const struct subject *subject) {
    uint64_t loop = loop_key_loop(profile, subject);
    return loop ? REMAINDER_COUNT + loop : remainder_of(profile, subject);
}

union cell loop_key_name(const struct profile *profile, const struct subject *subject) {
    uint32_t loop = loop_key_loop(profile, subject);
    return loop ? cell_text(profile->loops->frames[loop].name) : remainder_name(profile, subject);
}

union cell loop_key_number(const struct profile *profile, const struct subject *subject) {
    return cell_nonzero(profile->loops->numbers[loop_key_loop(profile, subject)]);
}

union cell loop_key_module(const struct profile *profile, const struct subject *subject) {
    uint32_t module = profile->loops->frames[loop_key_loop(profile, subject)].module;
    return cell_text(profile->result->modules.items[module].name);
}

bool loop_key_matches(const struct profile *profile, const struct subject *subject,
                      const char *typed) {
    const struct source_loop *loop =
        &profile->loops->source.loops.items[loop_key_loop(profile, subject)];
    const struct key *line = &key_table[KEY_SOURCE_LINE];
    return line->also_matches(profile, &(struct subject){.site = loop->site}, typed) ||
           line->also_matches(profile, &(struct subject){.site = loop->written_site}, typed);
}

static uint32_t block_of(const struct profile *profile, const struct subject *subject) {
    return owner_of(profile, subject)
        ->graph.instructions.items[place_of(profile, subject)->instruction]
        .block;
}

uint64_t loop_key_block_id(const struct profile *profile, const struct subject *subject) {
    uint32_t function = place_of(profile, subject)->function;
    return map_pair(function,
                    function ? block_of(profile, subject) : remainder_of(profile, subject));
}

union cell loop_key_block(const struct profile *profile, const struct subject *subject) {
    if (!place_of(profile, subject)->function)
        return cell_number(CELL_BLANK);
    return cell_number(
        flow_block_first(&owner_of(profile, subject)->graph, block_of(profile, subject))->address);
}

union cell loop_key_block_owner(const struct profile *profile, const struct subject *subject) {
    uint32_t function = owner_of(profile, subject)->function;
    return function ? cell_text(profile->result->functions.items[function].name)
                    : remainder_name(profile, subject);
}

union cell loop_key_block_module(const struct profile *profile, const struct subject *subject) {
    uint32_t module = profile->result->functions.items[owner_of(profile, subject)->function].module;
    return cell_text(profile->result->modules.items[module].name);
}
