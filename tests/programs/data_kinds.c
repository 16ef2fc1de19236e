/* Each function spends its time on one kind of data, and on nothing else. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define COUNT (1U << 15)
#define BYTES (COUNT * sizeof(uint64_t))
#define PHASE_CLOCKS (CLOCKS_PER_SEC / 8)
#define REPEAT for (clock_t end = clock() + PHASE_CLOCKS; clock() < end;)
#define SEPARATE __attribute__((noinline)) static

uint64_t lookup_table[COUNT];
static volatile uint64_t sink;

static inline __attribute__((always_inline)) void follow(volatile uint64_t *items) {
    for (uint64_t i = 0; i < COUNT; i++)
        items[i] = (i * 1664525 + 12345) % COUNT;
    uint64_t at = 0;
    for (int i = 0; i < 400000; i++)
        at = items[at];
    sink = at;
}

SEPARATE void in_global(void) {
    follow(lookup_table);
}

SEPARATE void in_stack(void) {
    uint64_t items[COUNT];
    follow(items);
}

SEPARATE void in_file(uint64_t *items) {
    follow(items);
}

SEPARATE void in_first(uint64_t *items) {
    follow(items);
}

SEPARATE void in_mapping(uint64_t *items) {
    follow(items);
}

SEPARATE void in_list(void **nodes) {
    for (uint64_t i = 0; i < COUNT; i++)
        nodes[i] = &nodes[(i * 1664525 + 12345) % COUNT];
    void **node = nodes;
    for (int i = 0; i < 400000; i++)
        node = *node;
    sink = (uintptr_t)node;
}

SEPARATE void in_registers(void) {
    uint64_t state = sink;
    for (int i = 0; i < 400000; i++)
        state = state * state + 1;
    sink = state;
}

SEPARATE void *allocate(void) {
    void *block = malloc(BYTES);
    if (!block)
        abort();
    return block;
}

int main(void) {
    uint64_t *first = allocate(); /* first block */
    void **nodes = allocate();    /* second block */
    int file = open("table.bin", O_RDWR | O_CREAT, 0600);
    if (file < 0 || ftruncate(file, BYTES) != 0)
        abort();
    int access = PROT_READ | PROT_WRITE;
    uint64_t *mapped = mmap(NULL, BYTES, access, MAP_PRIVATE, file, 0);
    uint64_t *anonymous = mmap(NULL, BYTES, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED || anonymous == MAP_FAILED)
        abort();
    /* The collector learns of a file while the program lives, so that comes first. */
    REPEAT in_file(mapped);
    REPEAT in_global();
    REPEAT in_stack();
    REPEAT in_first(first);
    REPEAT in_mapping(anonymous);
    REPEAT in_list(nodes);
    REPEAT in_registers();
    free(first);
    free(nodes);
    return 0;
}
