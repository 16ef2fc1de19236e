/* Works out, from a function's code alone, how the registers of a sample give the address of the
 * data that the sample waited for. docs/memory-access.md describes the method and its limits. */
#pragma once

#include "base/vector.h"
#include "decode/access.h"
#include "unwind/snapshot.h"

enum recipe_kind {
    RECIPE_UNKNOWN,
    RECIPE_NO_ACCESS,
    RECIPE_KERNEL, /* a system call, or an interrupt */
    RECIPE_STACK,
    RECIPE_THREAD_LOCAL,
    RECIPE_ADDRESS,
};

#define RECIPE_TERM_LIMIT 3

/* The address is the sum of the terms, `displacement` and `module_address`. */
struct access_recipe {
    enum recipe_kind kind;
    uint8_t term_count;
    struct {
        uint8_t number, scale;
    } terms[RECIPE_TERM_LIMIT];
    bool is_partial;         /* a term was overwritten, so the sum is only near the data */
    uint64_t displacement;   /* modulo 2^64 */
    uint64_t module_address; /* as the module counts them, or 0 */
    uint64_t instruction;    /* likewise, the one that made the access, or 0 */
};

struct access_step {
    uint64_t address;
    uint32_t jumper; /* the step that most likely jumps here, counted from 1; or 0 */
};

/* Where the instructions of a function begin, which x86 tells only when read from the start. */
struct access_function {
    uint16_t machine;
    struct span code;
    VECTOR(struct access_step) steps;
};

/* The code must outlive the function. Reading stops at bytes that do not decode. */
void access_function_init(struct access_function *function, uint16_t machine, struct span code,
                          uint64_t address);
void access_function_deinit(struct access_function *function);

/* For a sample whose next instruction is at `address`. With `in_kernel`, its registers are those
 * with which the thread left the program's code. */
struct access_recipe access_recipe_make(const struct access_function *function, uint64_t address,
                                        bool in_kernel);

/* Of a RECIPE_ADDRESS. `bias` is what loading added to the module's addresses. 0 if the sample
 * lacks a register. */
uint64_t access_recipe_apply(const struct access_recipe *recipe, const struct registers *registers,
                             uint64_t bias);
