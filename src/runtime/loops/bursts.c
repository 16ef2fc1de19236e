/* A burst logs one entry of a watched loop, until the loop is left or the burst is too long. Bursts
 * come at entries 1, 3, 7, 15 and so on, so that they meet the later phases of a run too. */
#include "runtime/loops/shared.h"

enum {
    GREEDIEST_WATCH_CHUNKS = 4096,
};

static struct loops_chunk *chunk_at(uint64_t number) {
    return &SHARED_TABLE(chunks, struct loops_chunk)[(number - 1) % shared->chunk_limit];
}

/* Half of the chunks are shared out evenly, and the other half go to the first that ask. */
static uint32_t take_chunk(uint32_t watch_number) {
    struct loops_watch *watch = &SHARED_TABLE(watches, struct loops_watch)[watch_number];
    uint32_t half = shared->chunk_limit / 2;
    bool has_claim = watch->chunks_taken < half / shared->watch_count;
    if (watch->chunks_taken >= GREEDIEST_WATCH_CHUNKS ||
        shared->chunks_taken >= (has_claim ? shared->chunk_limit : half))
        return 0;
    watch->chunks_taken++;
    uint32_t number = ++shared->chunks_taken;
    return number <= shared->chunk_limit ? number : 0;
}

static bool append(struct loops_thread *thread, uint64_t word) {
    struct loops_chunk *chunk = chunk_at(thread->chunk), *first = chunk_at(thread->first_chunk);
    uint32_t used = chunk->used;
    if (used >= LOOPS_CHUNK_WORDS) {
        thread->chunk =
            first->chunk_count < shared->burst_chunk_limit ? take_chunk(first->watch) : 0;
        if (!thread->chunk)
            return false;
        first->chunk_count++;
        chunk->next = (uint32_t)thread->chunk;
        chunk = chunk_at(thread->chunk);
        used = 0;
    }
    chunk->words[used] = word;
    chunk->used = used + 1;
    return true;
}

__attribute__((used)) static uint64_t begin(uint32_t watch, uint64_t stack_pointer) {
    struct loops_thread *thread = threads_own_block();
    uint64_t *countdown = &thread->words[loops_countdown_word(watch)];
    countdown[0] = countdown[1] = 2 * countdown[1] + 1;
    thread->chunk = thread->first_chunk = take_chunk(watch);
    if (!thread->chunk)
        return false;
    struct loops_chunk *first = chunk_at(thread->chunk);
    first->watch = watch;
    first->stack_pointer = stack_pointer;
    return true;
}
TRANSPARENT_CALL_DEFINE(loops_hook_begin, begin);

__attribute__((used)) static uint64_t step(uint32_t stretch, uint64_t stack_pointer) {
    struct loops_thread *thread = threads_own_block();
    if (!thread->chunk)
        return false;
    struct loops_chunk *first = chunk_at(thread->first_chunk);
    uint64_t depth =
        first->stack_pointer > stack_pointer ? first->stack_pointer - stack_pointer : 0;
    if (!loops_has_left(SHARED_TABLE(watches, struct loops_watch), first->watch,
                        first->stack_pointer,
                        &SHARED_TABLE(stretches, struct loops_stretch)[stretch], stack_pointer))
        return append(thread,
                      LOOPS_STEP_BIT | (depth & LOOPS_DEPTH_MASK) << LOOPS_DEPTH_SHIFT | stretch);
    first->is_whole = true;
    thread->chunk = 0;
    return false;
}
TRANSPARENT_CALL_DEFINE(loops_hook_step, step);

__attribute__((used)) static uint64_t touch(uint64_t address) {
    struct loops_thread *thread = threads_own_block();
    return thread->chunk && append(thread, address & ~LOOPS_STEP_BIT);
}
TRANSPARENT_CALL_DEFINE(loops_hook_access, touch);
