#include "instrument/bursts.h"

#include "instrument/probes.h"

void burst_deinit(struct burst *burst) {
    vector_deinit(&burst->words);
}

bool burst_next(const struct instrument_exchange *exchange, uint32_t *position,
                struct burst *burst) {
    const struct loops_header *layout = &exchange->layout, *live = exchange->segment;
    const struct loops_chunk *chunks =
        LOOPS_TABLE(layout, exchange->segment, chunks, struct loops_chunk);
    uint32_t count = MIN(live->chunks_taken, layout->chunk_limit), watch = 0;
    while (*position < count && (!watch || watch >= layout->watch_count))
        watch = chunks[(*position)++].watch;
    if (!watch || watch >= layout->watch_count)
        return false;
    const struct loops_chunk *first = &chunks[*position - 1];
    *burst =
        (struct burst){exchange->plan->watched.items[watch], first->is_whole,
                       first->stack_pointer + PROBES_STACK_DEPTH, burst->words, exchange->plan};
    burst->words.count = 0;
    /* A later chunk has a higher number. */
    for (uint32_t number = *position, before = 0; number > before && number <= count;) {
        const struct loops_chunk *chunk = &chunks[number - 1];
        for (uint32_t i = 0; i < MIN(chunk->used, LOOPS_CHUNK_WORDS); i++)
            vector_push(&burst->words, chunk->words[i]);
        before = number;
        number = chunk->next;
    }
    return true;
}

static const struct instrument_subject *find_subject(const struct instrument_plan *plan,
                                                     uint32_t stretch) {
    size_t low = 0, high = plan->subjects.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(plan->subjects.items[middle].first_stretch <= stretch ? &low : &high) = middle;
    }
    return &plan->subjects.items[low];
}

/* A signal's handler can break into a stretch, and then the burst is read no further. */
static bool open_stretch(struct burst *burst) {
    uint64_t word = burst->word < burst->words.count ? burst->words.items[burst->word] : 0;
    if (!(word & LOOPS_STEP_BIT) || (uint32_t)word >= burst->plan->stretches.count)
        return false;
    burst->word++;
    burst->subject = find_subject(burst->plan, (uint32_t)word);
    const struct stretch *stretch =
        &burst->subject->stretches.items[(uint32_t)word - burst->subject->first_stretch];
    burst->instruction = stretch->first;
    burst->end = stretch->first + stretch->count;
    return true;
}

bool burst_step(struct burst *burst, struct burst_step *step) {
    if (burst->instruction == burst->end && !open_stretch(burst))
        return false;
    *step = (struct burst_step){
        burst->subject->index, burst->instruction,
        burst->subject->instructions.items[burst->instruction].mobility.has_plain_access};
    if (step->has_address) {
        if (burst->word == burst->words.count || burst->words.items[burst->word] & LOOPS_STEP_BIT)
            return false;
        step->address = burst->words.items[burst->word++];
    }
    burst->instruction++;
    return true;
}

/* NULL for an address. */
static const struct loops_stretch *stretch_of(const struct instrument_plan *plan, uint64_t word) {
    return word & LOOPS_STEP_BIT && (uint32_t)word < plan->stretches.count
               ? &plan->stretches.items[(uint32_t)word]
               : NULL;
}

static uint64_t stack_pointer_at(const struct burst *burst, size_t word) {
    return burst->stack_pointer -
           (burst->words.items[word] >> LOOPS_DEPTH_SHIFT & LOOPS_DEPTH_MASK);
}

static bool is_header(const struct instrument_plan *plan, uint32_t stretch) {
    const struct instrument_subject *subject = find_subject(plan, stretch);
    return subject->stretches.items[stretch - subject->first_stretch].heads;
}

static size_t find_end(const struct burst *outer, uint32_t watch, size_t begin) {
    size_t end = begin;
    for (; end < outer->words.count; end++) {
        const struct loops_stretch *place = stretch_of(outer->plan, outer->words.items[end]);
        if (place &&
            loops_has_left(outer->plan->watches.items, watch, stack_pointer_at(outer, begin), place,
                           stack_pointer_at(outer, end)))
            break;
    }
    return end;
}

bool burst_next_within(const struct burst *outer, size_t *position, struct inner_entries *entries,
                       struct burst *inner) {
    const struct instrument_plan *plan = outer->plan;
    for (size_t watch = 0; !*position && watch < plan->watches.count; watch++)
        entries[watch].end = 0;
    while (*position < outer->words.count) {
        size_t begin = (*position)++;
        const struct loops_stretch *place = stretch_of(plan, outer->words.items[begin]);
        struct inner_entries *own = &entries[place ? place->watch : 0];
        if (!place || !own->is_wanted || begin < own->end ||
            !is_header(plan, (uint32_t)outer->words.items[begin]))
            continue;
        own->end = find_end(outer, place->watch, begin);
        own->count++;
        if (own->count & (own->count + 1))
            continue;
        *inner = (struct burst){plan->watched.items[place->watch],
                                own->end < outer->words.count || outer->is_whole,
                                stack_pointer_at(outer, begin), inner->words, plan};
        inner->words.count = 0;
        for (size_t i = begin; i < own->end; i++)
            vector_push(&inner->words, outer->words.items[i]);
        return true;
    }
    return false;
}
