/* The reader's numbering. Private to this folder.
 *
 * "Written" ids are those in a file; all others are the dense ids that the visitor sees. `visit`
 * takes a definition, and hands it out if it is new. `find` takes a written id, and gives a
 * [damaged] stand-in if its definition was lost. */
#pragma once

#include "base/interner.h"
#include "store/chunk_reader.h"

struct task_place {
    uint32_t parent, depth;
};

struct journal_reader {
    struct chunk_reader chunks;
    struct journal_visitor visitor;
    const struct clock_map *clock;
    struct map modules, threads, processes, tasks, objects;       /* by written id, in this part */
    uint32_t earlier_threads, earlier_processes, earlier_objects; /* of other parts */
    struct interner module_identities, task_identities;
    VECTOR(struct task_place) task_places; /* by id less one */
    struct map locations, stacks;          /* by content */
    uint32_t part, checkpoint;
    uint64_t damaged_bytes; /* in this part so far */
    bool skips_trace;
    struct map damage_told;                       /* the threads whose trace has said so */
    u32_vector written_locations, written_stacks; /* of this checkpoint; 0 where lost */
    VECTOR(struct sample) samples;
    VECTOR(struct task_run) runs;
};

static inline uint64_t journal_ids_time(const struct journal_reader *reader, uint64_t time_ns) {
    return clock_map_apply(reader->clock, time_ns);
}

uint32_t journal_ids_visit_stack(struct journal_reader *reader, uint32_t parent, uint32_t location);
uint32_t journal_ids_visit_thread(struct journal_reader *reader, struct journal_thread thread);
uint32_t journal_ids_find_location(struct journal_reader *reader, uint64_t written);
uint32_t journal_ids_find_stack(struct journal_reader *reader, uint64_t written);
uint32_t journal_ids_find_thread(struct journal_reader *reader, uint32_t written);
uint32_t journal_ids_visit_task(struct journal_reader *reader, struct journal_task task);
uint32_t journal_ids_find_task(struct journal_reader *reader, uint32_t written);
uint32_t journal_ids_visit_written_frame(struct journal_reader *reader, uint64_t written_module,
                                         uint64_t offset);
uint32_t journal_ids_visit_object(struct journal_reader *reader, struct journal_object object);
uint32_t journal_ids_find_object(struct journal_reader *reader, uint32_t written);
void journal_ids_visit_module(struct journal_reader *reader, struct journal_module module);
