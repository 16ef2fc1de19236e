/* For gmon.out: a shared callee, plain recursion, two cycles, a clone and an unused function. */
#include <stdio.h>

#define KEPT __attribute__((noinline))

static volatile unsigned long sink;

KEPT void work(unsigned rounds) {
    for (unsigned i = 0; i < rounds; i++)
        sink += i;
}

#ifdef CLONE
static void light(void) __asm__("light.part.0");
#endif

KEPT static void light(void) {
    work(20000);
}

KEPT void heavy(void) {
    work(180000);
}

KEPT static unsigned fibonacci(unsigned n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

void odd(unsigned n);

KEPT void even(unsigned n) {
    for (unsigned i = 0; i < 30000; i++)
        sink += i;
    if (n)
        odd(n - 1);
}

KEPT void odd(unsigned n) {
    work(10000);
    if (n == 5)
        odd(3);
    if (n)
        even(n - 1);
}

void pong(unsigned n);

KEPT void ping(unsigned n) {
    if (n)
        pong(n - 1);
}

KEPT void pong(unsigned n) {
    even(2);
    ping(n);
}

KEPT static void scale(unsigned factor, unsigned rounds) {
    for (unsigned i = 0; i < rounds; i++)
        sink += (unsigned long)i * factor;
}

KEPT void unused(void) {
    work(1);
}

int main(void) {
    for (unsigned i = 0; i < 30; i++) {
        light();
        heavy();
        even(10);
        scale(3, 100000 + i);
    }
    odd(7);
    ping(6);
    printf("%u\n", fibonacci(25));
    return 0;
}
