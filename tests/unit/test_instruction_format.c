#include "decode/instruction.h"
#include "support.h"

#include <elf.h>

#define CODE(bytes)                                                                                \
    { (const uint8_t *)(bytes), sizeof(bytes) - 1 }

/* Each text is objdump's, for the address 0x1000. */
static void instructions_read_as_in_objdump(void **state) {
    (void)state;
    static const struct {
        struct span code;
        const char *text;
    } cases[] = {
        {CODE("\x48\x63\x44\x24\x10"), "movslq 0x10(%rsp),%rax"},
        {CODE("\x0f\xb6\x06"), "movzbl (%rsi),%eax"},
        {CODE("\x0f\x1f\x00"), "nopl (%rax)"},
        {CODE("\x90"), "nop"},
        {CODE("\xc3"), "ret"},
        {CODE("\x48\x98"), "cltq"},
        {CODE("\x75\x10"), "jne 0x1012"},
        {CODE("\x0f\x4f\xc1"), "cmovg %ecx,%eax"},
        {CODE("\xff\xd0"), "call *%rax"},
        {CODE("\x3e\xff\xe0"), "notrack jmp *%rax"},
        {CODE("\xff\x50\x08"), "call *0x8(%rax)"},
        {CODE("\xf0\x83\x07\x01"), "lock addl $0x1,(%rdi)"},
        {CODE("\xb9\xfd\xff\xff\xff"), "mov $0xfffffffd,%ecx"},
        {CODE("\xf2\x0f\x10\x05\x08\x00\x00\x00"), "movsd 0x8(%rip),%xmm0 # 0x1010"},
        {CODE("\xf2\x0f\x2a\x07"), "cvtsi2sdl (%rdi),%xmm0"},
        {CODE("\xf2\x0f\xc2\xc1\x01"), "cmpltsd %xmm1,%xmm0"},
        {CODE("\x62\xf1\x7c\x49\x11\x16"), "vmovups %zmm2,(%rsi){%k1}"},
        {CODE("\xdb\x2f"), "fldt (%rdi)"},
        {CODE("\xdd\xd9"), "fstp %st(1)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[128];
        assert_true(instruction_format(EM_X86_64, cases[i].code, 0x1000, text, sizeof(text)));
        assert_string_equal(text, cases[i].text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(instructions_read_as_in_objdump)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
