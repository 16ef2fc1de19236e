/* Built twice for reload.c, with the same layout but another name and another size of frame. */
#include "truth.h"

#ifndef WORK
#define WORK first_plugin_work
#define FRAME_SIZE 512
#endif

OUTLINE static void WORK(double duration) {
    char frame[FRAME_SIZE];
    SPIN_FOR(duration);
    __asm__ volatile("" : : "r"(frame) : "memory");
}

void plugin_entry(double duration) {
    WORK(duration);
    SPIN(1);
}
