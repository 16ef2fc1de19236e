#include "decode/operation.h"
#include "support.h"

#include <elf.h>

static void scalar_and_packed_work_are_told_apart(void **state) {
    (void)state;
    static const struct {
        uint8_t bytes[8];
        enum operation_kind kind;
        enum vector_isa isa;
        bool is_packed, is_floating;
        unsigned element_bits, register_bits;
    } cases[] = {
        {{0xf2, 0x0f, 0x58, 0xc1}, OPERATION_ADD, ISA_SSE2, false, true, 64, 128}, /* addsd */
        {{0x66, 0x0f, 0x58, 0xc1}, OPERATION_ADD, ISA_SSE2, true, true, 64, 128},  /* addpd */
        {{0xc4, 0xe2, 0xf1, 0xb9, 0xc2},
         OPERATION_FUSED_MULTIPLY_ADD,
         ISA_AVX2,
         false,
         true,
         64,
         128},                                                                     /* vfmadd231sd */
        {{0xc5, 0xf5, 0xfe, 0xc2}, OPERATION_ADD, ISA_AVX2, true, false, 32, 256}, /* vpaddd */
        {{0x66, 0x0f, 0x38, 0x39, 0xc1},
         OPERATION_MINIMUM_OR_MAXIMUM,
         ISA_SSE4,
         true,
         false,
         32,
         128}, /* pminsd */
        {{0x62, 0xf1, 0x74, 0x48, 0x5e, 0xc2},
         OPERATION_DIVIDE,
         ISA_AVX512,
         true,
         true,
         32,
         512},                                                         /* vdivps */
        {{0x31, 0xc0}, OPERATION_ZERO, ISA_NONE, false, false, 32, 0}, /* xor */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct operation operation;
        assert_true(operation_decode(EM_X86_64, (struct span){cases[i].bytes, 8}, &operation));
        assert_int_equal(operation.kind, cases[i].kind);
        assert_int_equal(operation.isa, cases[i].isa);
        assert_int_equal(operation.is_packed, cases[i].is_packed);
        assert_int_equal(operation.is_floating, cases[i].is_floating);
        assert_int_equal(operation.element_bits, cases[i].element_bits);
        assert_int_equal(operation.register_bits, cases[i].register_bits);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(scalar_and_packed_work_are_told_apart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
