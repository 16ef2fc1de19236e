/* The other static function called twin. Built as a library, it exports only its caller. */
#include "truth.h"

static OUTLINE void twin(unsigned long rounds) {
    SPIN(rounds + 2);
}

void call_other_twin(unsigned long rounds) {
    twin(rounds);
    __asm__ volatile("");
}
