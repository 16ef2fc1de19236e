/* What the parts of the library of loops share. It calls nothing of the C library, which it starts
 * before, and whose own functions may be among those that it counts. */
#pragma once

#include "arch/system.h"
#include "arch/x86_64/transparent_call.h"
#include "wire/loops.h"

#define PAGE_BYTES 4096UL

extern struct loops_header *shared;
#define SHARED_TABLE(name, type) LOOPS_TABLE(shared, shared, name, type)

/* A private page that a fork clears; `address` is NULL for any. Gives NULL on failure. */
void *threads_forgetful_page(void *address);
/* Gives the calling thread, which must be the only one, its block. */
enum loops_fate threads_start(void);

static inline struct loops_thread *threads_own_block(void) {
    uint64_t index = transparent_read_gs(offsetof(struct loops_thread, index));
    return loops_thread_at(shared, shared, (uint32_t)(index % shared->thread_limit));
}

/* The entries of enum loops_hook. */
void loops_hook_adopt(void), loops_hook_begin(void), loops_hook_step(void), loops_hook_access(void);

/* Installs a module's copies, unless what is loaded at `base` is another one, or has them. */
void install_module(uint32_t index, uintptr_t base);
/* Overwrites code. False if that is forbidden. */
bool install_jump(uintptr_t address, uintptr_t target);
void install_note_fate(struct loops_module *module, enum loops_fate fate);
