/* A member is in a stack of regions, of which it opened all but perhaps the outermost. The opener's
 * closing ends the region for the whole team. Waits that follow from that are told to all observers
 * as if the threads had sent them. */
#include "collect/regions.h"

#include "base/clock.h"
#include "collect/region_places.h"
#include "collect/region_rows.h"
#include "wire/regions.h"

#define DEPTH_LIMIT 1024
/* A stay is written up to now when it is this old, so that a collector that is killed loses little.
 */
#define OLDEST_STAY_NS (500 * NS_PER_MS)

struct wait {
    bool is_open;
    uint32_t stack;
    enum wait_kind kind;
};

struct stay {
    uint64_t instance;
    struct joint joint;
    struct sample row; /* the part that is not yet written */
    bool is_selected, in_body, is_nested;
    bool is_starting; /* the opener has yet to enter */
    size_t outer_interruptions;
    u32_vector workers; /* in the opener's */
};

struct interruption {
    struct wait wait;
    bool was_in_body;
};

struct member {
    const struct annotated_thread *thread;
    uint64_t own_address, runtime_address; /* for its next opening */
    uint32_t own_module;
    VECTOR(struct stay) stays;
    struct wait wait;
    VECTOR(struct interruption) interruptions; /* by the tasks that it is running */
    struct region_rows rows;
    bool has_exited;
};

struct regions {
    struct annotations *annotations;
    ROSTER(struct member) members;
    struct map openers; /* by process and instance */
    struct region_places places;
    uint32_t start_object;
    u64_vector frames;
};

static void free_member(struct member *member) {
    VECTOR_FOR_EACH (stay, &member->stays)
        vector_deinit(&stay->workers);
    vector_deinit(&member->stays);
    vector_deinit(&member->interruptions);
    vector_deinit(&member->rows.sums);
    free(member);
}

static void destroy(void *self) {
    struct regions *regions = self;
    VECTOR_FOR_EACH (member, &regions->members.list)
        free_member(*member);
    roster_deinit(&regions->members);
    vector_deinit(&regions->frames);
    map_deinit(&regions->openers);
    region_places_deinit(&regions->places);
    free(regions);
}

static struct member *find_member(const struct regions *regions, uint32_t thread) {
    return roster_find(&regions->members, thread);
}

static struct member *member_of(struct regions *regions, const struct annotated_thread *thread) {
    struct member *member = find_member(regions, thread->id);
    if (member)
        return member;
    member = memory_allocate(1, sizeof *member);
    member->thread = thread;
    roster_add(&regions->members, thread->id, member);
    return member;
}

static struct stay *innermost(const struct member *member) {
    return member && member->stays.count ? vector_last(&member->stays) : NULL;
}

static struct stay *find_stay(const struct member *member, uint64_t instance) {
    for (size_t i = member ? member->stays.count : 0; i > 0; i--)
        if (member->stays.items[i - 1].instance == instance)
            return &member->stays.items[i - 1];
    return NULL;
}

static uint64_t instance_key(const struct member *member, uint64_t instance) {
    return map_pair(member->thread->process_id, (uint32_t)instance);
}

static void begin_wait(struct regions *regions, const struct member *member, enum wait_kind kind,
                       uint32_t stack, uint64_t time_ns) {
    struct annotation event = {
        .kind = STREAM_WAIT_BEGIN, .stack = stack, .time_ns = time_ns, .operands = {0, kind}};
    OBSERVERS_CALL(&regions->annotations->observers, event, member->thread, &event);
}

static void end_wait(struct regions *regions, const struct member *member, uint64_t time_ns) {
    struct annotation event = {
        .kind = STREAM_WAIT_END, .time_ns = time_ns, .operands = {WAIT_OPENMP_DONE}};
    if (member->wait.is_open)
        OBSERVERS_CALL(&regions->annotations->observers, event, member->thread, &event);
}

static void write_stay(struct regions *regions, struct member *member, struct stay *stay,
                       uint64_t end_ns) {
    end_ns = MAX(end_ns, stay->row.time_ns);
    if (stay->is_selected && !regions->annotations->tracker->recorder->paused) {
        region_rows_add(&member->rows, regions->annotations, stay->row, end_ns - stay->row.time_ns);
        stay->row.count = 0;
    }
    stay->row.time_ns = end_ns;
}

static void end_stays(struct regions *regions, struct member *member, size_t kept,
                      uint64_t time_ns) {
    for (; member->stays.count > kept; member->stays.count--) {
        struct stay *stay = vector_last(&member->stays);
        write_stay(regions, member, stay, time_ns);
        if (stay->joint.is_opener)
            map_remove(&regions->openers, instance_key(member, stay->instance));
        member->interruptions.count = MIN(member->interruptions.count, stay->outer_interruptions);
        vector_deinit(&stay->workers);
    }
}

static void begin_stay(struct regions *regions, struct member *member, struct stay stay) {
    struct sample place = {stay.row.time_ns, .thread = member->thread->id};
    stay.is_selected = annotations_label(regions->annotations, member->thread->process_id, &place);
    stay.row.thread = place.thread;
    stay.row.task = place.task;
    stay.row.frame = place.frame;
    stay.row.stack = stay.joint.opener;
    stay.outer_interruptions = member->interruptions.count;
    vector_push(&member->stays, stay);
}

static void edit_stack(void *self, uint32_t thread, u64_vector *frames) {
    const struct regions *regions = self;
    const struct member *member = find_member(regions, thread);
    const struct stay *stay = innermost(member);
    if (stay)
        region_stacks_join(&regions->annotations->stacks, &stay->joint, stay->in_body, frames);
    else if (member)
        region_stacks_join(&regions->annotations->stacks,
                           &(struct joint){.own_module = member->own_module}, false, frames);
}

static uint32_t join_opening(struct regions *regions, const struct member *member, uint32_t stack) {
    if (!member->stays.count)
        return stack;
    regions->frames.count = 0;
    stack_table_append(&regions->annotations->stacks, stack, &regions->frames);
    edit_stack(regions, member->thread->id, &regions->frames);
    return stack_table_add(&regions->annotations->stacks,
                           (struct frame_list){regions->frames.items, regions->frames.count});
}

static void open_region(struct regions *regions, struct member *member,
                        const struct annotation *event) {
    const struct thread *thread =
        tracker_find_task(regions->annotations->tracker, member->thread->task_id);
    if (!thread || member->stays.count == DEPTH_LIMIT)
        return;
    const struct process *process = thread->process;
    member->own_module = frame_module(region_stacks_frame(process, member->own_address));
    struct joint joint = {.opener = join_opening(regions, member, event->stack),
                          .base = event->stack,
                          .code_is_caller = !event->operands[1],
                          .own_module = member->own_module,
                          .runtime_module =
                              frame_module(region_stacks_frame(process, member->runtime_address)),
                          .is_opener = true};
    struct region_place place = region_places_find(&regions->places, regions->annotations, thread,
                                                   &joint, event->operands[1]);
    joint.code = place.code;
    struct sample row = {event->time_ns, .region = place.object,
                         .object =
                             member->stays.count ? vector_last(&member->stays)->row.region : 0,
                         .count = 1, .value = 1};
    struct frame_list opener = stack_table_get(&regions->annotations->stacks, event->stack);
    /* A runtime that is linked into the program cannot be told from it. */
    if (opener.count && frame_module(opener.frames[0]) == joint.runtime_module)
        joint.runtime_module = 0;
    begin_stay(regions, member, (struct stay){event->operands[0], joint, row});
    vector_last(&member->stays)->is_starting = true;
    map_set(&regions->openers, instance_key(member, event->operands[0]), member->thread->id);
}

static void enter_region(struct regions *regions, struct member *member,
                         const struct annotation *event) {
    uint64_t instance = event->operands[0];
    end_wait(regions, member, event->time_ns);
    struct member *opener =
        find_member(regions, map_get(&regions->openers, instance_key(member, instance)));
    if (opener != member)
        end_stays(regions, member, 0, event->time_ns);
    struct stay *opened = find_stay(opener, instance);
    if (!opened)
        return;
    opened->row.value = MAX((uint32_t)event->operands[1], 1);
    if (opener == member) {
        opened->in_body = true;
        opened->is_starting = false;
        return;
    }
    vector_push(&opened->workers, member->thread->id);
    struct stay stay = {
        instance, opened->joint, {event->time_ns, .region = opened->row.region}, .in_body = true};
    stay.is_nested = opened->row.object;
    member->own_module = stay.joint.own_module;
    stay.joint.base = event->stack;
    stay.joint.is_opener = false;
    begin_stay(regions, member, stay);
}

static void leave_body(struct regions *regions, struct member *member, uint64_t time_ns) {
    struct stay *stay = innermost(member);
    if (!stay)
        return;
    stay->in_body = false;
    if (!stay->joint.is_opener || stay->row.value > 1)
        begin_wait(regions, member, WAIT_OPENMP_BARRIER, stay->joint.base, time_ns);
}

static void close_region(struct regions *regions, struct member *member,
                         const struct annotation *event) {
    const struct stay *opened = find_stay(member, event->operands[0]);
    if (!opened || !opened->joint.is_opener)
        return;
    VECTOR_FOR_EACH (thread, &opened->workers) {
        struct member *worker = find_member(regions, *thread);
        const struct stay *stay = find_stay(worker, opened->instance);
        if (!stay)
            continue;
        uint32_t base = stay->joint.base;
        end_wait(regions, worker, event->time_ns);
        end_stays(regions, worker, 0, event->time_ns);
        begin_wait(regions, worker, WAIT_OPENMP_IDLE, base, event->time_ns);
    }
    end_wait(regions, member, event->time_ns);
    end_stays(regions, member, (size_t)(opened - member->stays.items), event->time_ns);
}

static void switch_task(struct regions *regions, struct member *member,
                        const struct annotation *event) {
    struct stay *stay = innermost(member);
    if (!stay)
        return;
    if (event->operands[0]) {
        vector_push(&member->interruptions, (struct interruption){member->wait, stay->in_body});
        end_wait(regions, member, event->time_ns);
        stay->in_body = true;
    } else if (member->interruptions.count > stay->outer_interruptions) {
        struct interruption ended = member->interruptions.items[--member->interruptions.count];
        stay->in_body = ended.was_in_body;
        if (ended.wait.is_open)
            begin_wait(regions, member, ended.wait.kind, ended.wait.stack, event->time_ns);
    }
}

static void follow_waits(struct member *member, const struct annotation *event) {
    if (event->kind == STREAM_WAIT_BEGIN && event->operands[1] >= WAIT_FIRST_OPENMP &&
        event->operands[1] < WAIT_KIND_COUNT)
        member->wait = (struct wait){true, event->stack, (enum wait_kind)event->operands[1]};
    else if (event->kind == STREAM_GAP ||
             (event->kind == STREAM_WAIT_END && event->operands[0] == WAIT_OPENMP_DONE))
        member->wait.is_open = false;
}

static void take_event(void *self, const struct annotated_thread *thread,
                       const struct annotation *event) {
    struct regions *regions = self;
    bool starts = event->kind == STREAM_REGION_RUNTIME || event->kind == STREAM_REGION_ENTER;
    struct member *member = starts ? member_of(regions, thread) : find_member(regions, thread->id);
    if (!member || member->has_exited)
        return;
    follow_waits(member, event);
    switch (event->kind) {
    case STREAM_REGION_RUNTIME:
        member->own_address = event->operands[0];
        member->runtime_address = event->operands[1];
        if (!member->runtime_address)
            recorder_note(regions->annotations->tracker->recorder,
                          "OpenMP regions were not recorded, as the runtime takes one OMPT tool "
                          "and the program has its own. Run it without that tool to see them.");
        break;
    case STREAM_REGION_OPEN:
        open_region(regions, member, event);
        break;
    case STREAM_REGION_ENTER:
        enter_region(regions, member, event);
        break;
    case STREAM_REGION_LEAVE:
        leave_body(regions, member, event->time_ns);
        break;
    case STREAM_REGION_CLOSE:
        close_region(regions, member, event);
        break;
    case STREAM_REGION_TASK:
        switch_task(regions, member, event);
        break;
    case STREAM_GAP:
        end_stays(regions, member, 0, thread->last_seen_ns);
        break;
    case STREAM_EXIT:
        end_stays(regions, member, 0, event->time_ns);
        break;
    default:
        break;
    }
}

/* An opener spins until its workers are back from the last region, which is long if one has no CPU.
 * That is mostly too brief to be worth a wait of its own, so only samples show it. */
static void label(void *self, struct sample *row) {
    struct regions *regions = self;
    const struct stay *stay = innermost(find_member(regions, row->thread));
    if (!stay)
        return;
    row->region = stay->row.region;
    if (!stay->is_starting || !row->weight_ns)
        return;
    if (!regions->start_object)
        regions->start_object = recorder_add_object(
            regions->annotations->tracker->recorder,
            (struct journal_object){.role = ROLE_OTHER, .kind = "OpenMP Team Start"});
    row->object = regions->start_object;
}

static void thread_exit(void *self, uint32_t thread, uint64_t time_ns) {
    struct member *member = find_member(self, thread);
    if (!member)
        return;
    /* libgomp's nested workers end as they pass their barrier, which may be before the closing. */
    const struct stay *stay = innermost(member);
    if (stay && stay->is_nested && !stay->in_body)
        end_wait(self, member, time_ns);
    end_stays(self, member, 0, time_ns);
    member->has_exited = true;
}

static void conclude(void *self, uint64_t time_ns) {
    VECTOR_FOR_EACH (member, &((struct regions *)self)->members.list)
        end_stays(self, *member, 0, time_ns);
}

static void stream_end(void *self, const struct annotated_thread *thread) {
    struct regions *regions = self;
    struct member *member = find_member(regions, thread->id);
    if (!member)
        return;
    end_stays(regions, member, 0, thread->last_seen_ns);
    region_rows_flush(&member->rows, regions->annotations);
    roster_remove(&regions->members, thread->id);
    free_member(member);
}

static void write_up_to(struct regions *regions, uint64_t time_ns, uint64_t least_ns) {
    VECTOR_FOR_EACH (member, &regions->members.list) {
        VECTOR_FOR_EACH (stay, &(*member)->stays)
            if (stay->row.time_ns + least_ns <= time_ns)
                write_stay(regions, *member, stay, time_ns);
        region_rows_flush(&(*member)->rows, regions->annotations);
    }
}

static void pause_regions(void *self, bool paused, uint64_t time_ns) {
    (void)paused;
    write_up_to(self, time_ns, 0);
}

static void flush(void *self, uint64_t time_ns, bool final) {
    (void) final;
    write_up_to(self, time_ns, OLDEST_STAY_NS);
}

struct observing regions_create(struct collector *collector) {
    static const struct observer observer = {.destroy = destroy,
                                             .event = take_event,
                                             .label = label,
                                             .edit_stack = edit_stack,
                                             .thread_exit = thread_exit,
                                             .stream_end = stream_end,
                                             .pause = pause_regions,
                                             .conclude = conclude,
                                             .flush = flush};
    struct regions *regions = memory_allocate(1, sizeof *regions);
    regions->annotations = &collector->annotations;
    return (struct observing){&observer, regions};
}
