/* The library for trap_stacks: one frame of each shape. Every function has a single caller, so an
 * address tells what its stack must be. It needs no header, so any compiler can build it. */
#define OUTLINE __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

#ifndef LARGE_FRAME
#define LARGE_FRAME 20000
#endif

enum {
    SYS_KILL = 129,
    SYS_SIGACTION = 134,
    SYS_GETPID = 172,
    SIGNAL = 10,
    OTHER_SIGNAL = 12,
    HAS_RESTORER = 0x04000000
};

__attribute__((always_inline)) static inline long ask_kernel(long number, long a, long b) {
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = 0, x3 __asm__("x3") = 8;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
}

/* As in the vDSO. */
__asm__(".text; nop; own_restorer: mov x8, #139; svc #0");
__attribute__((visibility("hidden"))) void own_restorer(void);

/* In the manner of OpenBLAS's kernels: no unwind data, and the link register put to other use. */
__asm__(
    ".text; .globl bare_kernel; .type bare_kernel, %function; bare_kernel:\n"
    "   hint #34; sub sp, sp, #64; stp d8, d9, [sp]; stp x19, x20, [sp, #16]\n"
    "   str x29, [sp, #32]; str x30, [sp, #40]; mov x29, #0; mov x30, #3; mov x19, sp\n"
    "1: fmul d30, d29, d8; ld1 {v30.2d}, [x19], #16; subs x30, x30, #1; b.ne 1b\n"
    "   ldp x19, x20, [sp, #16]; ldr x29, [sp, #32]; ldr x30, [sp, #40]; ldp d8, d9, [sp], #64\n"
    "   ret; .size bare_kernel, . - bare_kernel");
void bare_kernel(void);

OUTLINE void in_handler(void) {
    KEEP(0);
}

OUTLINE void handler(int number) {
    in_handler();
    KEEP(number);
}

OUTLINE void other_handler(int number) {
    KEEP(number);
}

/* Its return address is only in the link register when the signals come. */
OUTLINE void interrupted_leaf(long pid) {
    ask_kernel(SYS_KILL, pid, SIGNAL);
    ask_kernel(SYS_KILL, pid, OTHER_SIGNAL);
}

OUTLINE void leaf_with_frame(void) {
    char frame[64];
    KEEP(frame);
}

OUTLINE void tail_called(void) {
    leaf_with_frame();
    interrupted_leaf(ask_kernel(SYS_GETPID, 0, 0));
    KEEP(0);
}

OUTLINE void before_tail_call(void) {
    KEEP(0);
}

OUTLINE void tail_caller(void) {
    before_tail_call();
    tail_called();
}

/* Its first path needs no frame. */
OUTLINE void late_prologue(int goes_on) {
    if (!goes_on)
        return;
    tail_caller();
    KEEP(0);
}

OUTLINE void saves_all(void) {
    __asm__ volatile("mov x19, #0; mov x28, #0"
                     :
                     :
                     : "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "d8");
    late_prologue(0);
    late_prologue(1);
    KEEP(0);
}

/* Its frame is found through a register that its callees save. */
OUTLINE void variable_frame(unsigned long size) {
    char *frame = __builtin_alloca(size);
    saves_all();
    bare_kernel();
    KEEP(frame);
}

OUTLINE void large_frame(void) {
    char frame[LARGE_FRAME];
    variable_frame(100);
    KEEP(frame);
}

void entry(void) {
    long plain[4] = {(long)handler, 0, 0, 0};
    long with_restorer[4] = {(long)other_handler, HAS_RESTORER, (long)own_restorer, 0};
    ask_kernel(SYS_SIGACTION, SIGNAL, (long)plain);
    ask_kernel(SYS_SIGACTION, OTHER_SIGNAL, (long)with_restorer);
    large_frame();
    KEEP(0);
}
