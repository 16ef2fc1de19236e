#include "runtime/calls/table.h"

#include "runtime/probe.h"
#include "runtime/tick.h"

#include <sys/mman.h>

enum {
    HEADS_IN_BLOCK = STREAM_BLOCK_SIZE / sizeof(void *),
    HEAD_GROWTH = 4,
    REMEMBERED_UNLOADS = 64,
    EAGER_RETRIES = 16,
    CALLS_BETWEEN_RETRIES = 4096,
};

THREAD_LOCAL struct call_thread call_thread;
_Alignas(CALL_HOOK_PAGE_SIZE) _Atomic uint64_t call_epoch[CALL_HOOK_PAGE_SIZE / sizeof(uint64_t)];

static struct call_arc *no_heads[1];
static const _Atomic uint32_t no_order;

static struct { _Atomic uintptr_t begin_address, end_address; } unloads[REMEMBERED_UNLOADS];
static _Atomic uint64_t unloads_begun, unloads_done;

void call_table_unload(uintptr_t begin_address, uintptr_t end_address) {
    size_t slot = unloads_begun++ % REMEMBERED_UNLOADS;
    unloads[slot].begin_address = begin_address;
    unloads[slot].end_address = end_address;
    unloads_done++;
    call_epoch[0]++;
}

/* While the tables change, no handler of the program's may count in them, or jump out. */
static uint64_t block_signals(void) {
    uint64_t blocked = ~(UINT64_C(1) << (TICK_SIGNAL - 1)), before = 0;
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &before, sizeof before);
    return before;
}

static void restore_signals(uint64_t before) {
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
}

static uint64_t read_epoch(void) {
    uint64_t epoch = call_epoch[0];
    while (!(epoch >> 32)) {
        system_call(SYS_madvise, call_epoch, sizeof call_epoch, MADV_WIPEONFORK);
        atomic_compare_exchange_strong(call_epoch, &epoch, (uint64_t)system_call(SYS_getpid) << 32);
        epoch = call_epoch[0];
    }
    return epoch;
}

static bool was_unloaded(const struct call_arc *arc, uint64_t first, uint64_t end) {
    if (end - first > REMEMBERED_UNLOADS)
        return true;
    for (uint64_t i = first; i < end; i++) {
        uintptr_t begin = unloads[i % REMEMBERED_UNLOADS].begin_address;
        uintptr_t size = unloads[i % REMEMBERED_UNLOADS].end_address - begin;
        if (arc->place - begin < size || arc->caller - begin < size)
            return true;
    }
    return false;
}

static void forget_unloaded(struct call_thread *thread) {
    uint64_t done = unloads_done, begun = unloads_begun;
    for (size_t i = 0; i <= thread->mask; i++)
        for (struct call_arc **link = &thread->heads[i]; *link;) {
            if (was_unloaded(*link, thread->unloads_seen, begun)) {
                *link = (*link)->next;
                thread->arc_count--;
            } else {
                link = &(*link)->next;
            }
        }
    if (done == begun)
        thread->unloads_seen = done;
}

/* The epoch and order are stored last. If a handler has stored newer ones meanwhile, the old ones
 * bring the next call here again. */
static void catch_up(struct call_thread *thread, const struct channel *channel) {
    uint64_t epoch = read_epoch();
    uint32_t pid = (uint32_t)(epoch >> 32);
    if (thread->pid != pid || thread->unloads_seen != unloads_done) {
        uint64_t signals = block_signals();
        if (thread->pid != pid)
            *thread =
                (struct call_thread){.order_word = channel ? &channel->pause_order : &no_order,
                                     .heads = no_heads,
                                     .is_off = !channel,
                                     .pid = pid};
        forget_unloaded(thread);
        restore_signals(signals);
    }
    uint32_t order = *thread->order_word;
    thread->step = !sonde_runtime_is_paused();
    atomic_signal_fence(memory_order_seq_cst);
    thread->order = order;
    thread->epoch = epoch + 1;
}

static struct call_arc **head_of(const struct call_thread *thread, const struct call_arc *arc) {
    uint32_t index = call_hook_hash(arc->place, arc->caller) & thread->mask;
    atomic_signal_fence(memory_order_seq_cst);
    return &thread->heads[index];
}

static struct call_arc *find(const struct call_thread *thread, const struct call_arc *wanted) {
    struct call_arc *arc = *head_of(thread, wanted);
    while (arc && (arc->place != wanted->place || arc->caller != wanted->caller ||
                   arc->function != wanted->function))
        arc = arc->next;
    return arc;
}

static void link_arc(const struct call_thread *thread, struct call_arc *arc) {
    struct call_arc **head = head_of(thread, arc);
    arc->next = *head;
    *head = arc;
}

/* A hook that this has interrupted goes on in the old heads, or along a new chain. Then it finds
 * its arc or nothing, and in that case looks again. */
static void grow_heads(struct call_thread *thread) {
    size_t count = (size_t)thread->mask + 1;
    size_t blocks = count < HEADS_IN_BLOCK ? 1 : count / HEADS_IN_BLOCK * HEAD_GROWTH;
    struct call_arc **old = thread->heads;
    struct call_arc **heads =
        blocks <= POOL_WORD_UNITS ? sonde_runtime_share_many(STREAM_CALL_INDEX, blocks) : NULL;
    if (!heads)
        return;
    thread->heads = heads;
    thread->mask = (uint32_t)(blocks * HEADS_IN_BLOCK - 1);
    for (size_t i = 0; i < count; i++)
        for (struct call_arc *arc = old[i], *next; arc; arc = next) {
            next = arc->next;
            link_arc(thread, arc);
        }
}

static bool make_room(struct call_thread *thread) {
    if (thread->table && thread->table_used < CALL_TABLE_ARCS)
        return true;
    struct call_table *table = sonde_runtime_share(STREAM_CALL_TABLE);
    if (!table)
        return false;
    if (!thread->table) {
        system_fill(table->heads, 0, sizeof table->heads);
        thread->heads = table->heads;
        thread->mask = CALL_FIRST_HEADS - 1;
    }
    thread->table = table;
    thread->table_used = 0;
    return true;
}

static struct call_arc *add(struct call_thread *thread, const struct call_arc *wanted) {
    struct call_arc *arc = find(thread, wanted);
    if (arc || !make_room(thread))
        return arc;
    arc = &thread->table->arcs[thread->table_used];
    *arc = *wanted;
    if (!sonde_runtime_event(STREAM_CALL_ARC, SITE_NONE, thread->table_used, 0))
        return NULL;
    thread->table_used++;
    link_arc(thread, arc);
    if (++thread->arc_count > thread->mask / 2)
        grow_heads(thread);
    return arc;
}

/* A library's resolver of an indirect function may run before this library has been relocated. */
static bool is_relocated(void) {
    static const void *volatile self = (const void *)&self;
    return self == &self;
}

void call_table_enter(uint64_t place, uint64_t caller, uint64_t function) {
    if (!is_relocated())
        return;
    struct call_thread *thread = &call_thread;
    struct channel *channel = sonde_runtime_watch_pauses(call_epoch);
    catch_up(thread, channel);
    if (!channel)
        return;
    struct call_arc wanted = {NULL, place, caller, function}, *arc = find(thread, &wanted);
    if (!arc && (thread->failures < EAGER_RETRIES || !(thread->failures % CALLS_BETWEEN_RETRIES))) {
        uint64_t signals = block_signals();
        arc = add(thread, &wanted);
        thread->failures = arc ? 0 : thread->failures;
        restore_signals(signals);
    }
    if (arc) {
        __atomic_fetch_add(&arc->count, thread->step, __ATOMIC_RELAXED);
        return;
    }
    thread->failures++;
    thread->is_off = channel->state == CHANNEL_CLOSED;
    channel->lost_calls += thread->step;
}
