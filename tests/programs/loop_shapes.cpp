/* Loops whose machine code is hard to read. A comment after a loop's head marks it for the tests.
 */
#include "truth.h"
#include <algorithm>

#ifdef __clang__
#define KERNEL extern "C" __attribute__((noinline))
#else
#define KERNEL extern "C" __attribute__((noipa))
#endif

#define SCALE_THEN_ADD(n, a, b)                                                                    \
    for (int i = 0; i < (n); i++)                                                                  \
        (a)[i] *= 0.5;                                                                             \
    for (int i = 0; i < (n); i++)                                                                  \
    (b)[i] += 1.5

struct point {
    double x, y, z;
};

KERNEL void overlapping(int n, double *a, const double *b) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] * 0.5 + 1;
}
KERNEL void apart(int n, double *__restrict a, const double *__restrict b) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] * 0.5 + 1;
}
KERNEL void from_macro(int n, double *a, double *b) {
    SCALE_THEN_ADD(n, a, b);
}
KERNEL void from_header(int n, double *a) {
    std::transform(a, a + n, a, [](double value) { return value * 0.5 + 1; }); /* header */
}
KERNEL void unswitched(int n, double *__restrict a, const double *__restrict b, int adds) {
    for (int i = 0; i < n; i++)
        a[i] = adds ? b[i] + 2 : b[i] / 3;
}
KERNEL void nested(int n, int rows, double *a) {
    for (long row = 0; row < rows; row++) /* outer */
        for (int i = 0; i < n; i++)       /* inner */
            a[row * n + i] *= 0.5;
}
KERNEL void packed_fields(int n, point *__restrict points, const int *__restrict neighbors) {
    for (int i = 0; i < n; i++) {
        point *near = &points[neighbors[i]];
        *near = {near->x * 0.5 + 1, near->y * 0.5 + 2, near->z * 0.5 + 3};
    }
}
KERNEL void switches(int n, volatile int *a) {
    for (int i = 0; i < n; i++) {
        switch (a[i] & 7) {
        case 0:
            a[i] = a[i] + 1;
            break;
        case 1:
            a[i] = a[i] ^ 3;
            break;
        case 2:
            a[i] = a[i] | 1;
            break;
        case 3:
            a[i] = 4;
            break;
        case 4:
            a[i] = 20 / a[i];
            break;
        default:
            a[i] = 0;
        }
    }
}
KERNEL __attribute__((cold)) void complain(volatile int *value) {
    *value = 0;
}
KERNEL void has_cold_part(int n, volatile int *a) {
    for (int i = 0; i < n; i++)
        if (a[i] < 0)
            complain(a + i);
}

#define ASSEMBLY(name, body)                                                                       \
    extern "C" void name(int n);                                                                   \
    __asm__(".pushsection .text\n.type " #name ", @function\n" #name ": .cfi_startproc\n" body     \
            "\n.cfi_endproc\n.size " #name ", . - " #name "\n.popsection")

ASSEMBLY(irreducible, "test $1, %edi; jnz 2f; 1: dec %edi; 2: dec %edi; jg 1b; ret");
ASSEMBLY(undecodable, "1: test %edi, %edi; jns 2f; .byte 0x06; 2: dec %edi; jg 1b; ret");
ASSEMBLY(unknown_jump, "lea 2f(%rip), %rax; 1: test $1, %edi; jz 2f; jmp *%rax;"
                       "2: dec %edi; jg 1b; ret");

/* NOLINTBEGIN(cert-flp30-c): the clock ends these loops */
#define RUN(call)                                                                                  \
    for (double end = cpu_now() + 0.015, rounds = 0; rounds < 20 || cpu_now() < end; rounds++)     \
        for (volatile int repeat = 0; repeat < 50; repeat = repeat + 1)                            \
    call

int main() {
    static double a[4096], b[4096];
    static point points[1];
    static int zeros[1024], states[1024];
    const volatile int n = 1003;
    const volatile int rows = 3;
    RUN(overlapping(n, a + 1, a));
    RUN(apart(n, a, b));
    RUN(from_macro(n, b, a));
    RUN(from_header(n, a));
    RUN(unswitched(n, a, b, rows));
    RUN(nested(n, rows, b));
    RUN(packed_fields(n, points, zeros));
    RUN(switches(n, states));
    RUN(has_cold_part(n, zeros));
    RUN(irreducible(n));
    RUN(undecodable(n));
    RUN(unknown_jump(n));
}
/* NOLINTEND(cert-flp30-c) */
