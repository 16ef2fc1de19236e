#include "collect/access_sites.h"
#include "support.h"

#include <elf.h>
#include <sys/auxv.h>

#define CODE_ADDRESS 0x1000
#define BIAS 0x550000000000

/* Register N holds N + 1 in its sixth digit. */
enum {
    RAX = 0x100000,
    RDX = 0x200000,
    RCX = 0x300000,
    RSI = 0x500000,
    RDI = 0x600000,
};

struct example {
    const char *text, *bytes;
    uint16_t size, sampled;
    enum recipe_kind kind;
    uint64_t address;
    bool in_kernel;
};
#define CODE(bytes) bytes "\xc3", sizeof(bytes)

static const struct example examples[] = {
    {"mov 8(%rdi,%rcx,4),%eax", CODE("\x8b\x44\x8f\x08"), 4, RECIPE_ADDRESS, RDI + 4 * RCX + 8},
    {"the one before, not the next", CODE("\x8b\x07\x8b\x16"), 2, RECIPE_ADDRESS, RDI},
    {"addsd (%rsi),%xmm0", CODE("\xf2\x0f\x58\x06"), 4, RECIPE_ADDRESS, RSI},
    {"a store", CODE("\x89\x07"), 2, RECIPE_ADDRESS, RDI},
    {"mov (%rdi,%rcx,4),%ecx", CODE("\x8b\x0c\x8f"), 3, RECIPE_ADDRESS, RDI},
    {"mov -8(%rdi,%rcx,8),%rcx", CODE("\x48\x8b\x4c\xcf\xf8"), 5, RECIPE_ADDRESS, RDI},
    {"mov (%rax,%rdi),%eax", CODE("\x8b\x04\x38"), 3, RECIPE_ADDRESS, RDI},
    {"mov table(,%rax,4),%eax", CODE("\x8b\x04\x85\x00\x40\x40\x00"), 7, RECIPE_ADDRESS, 0x404000},
    {"mov 16(%rip),%eax", CODE("\x8b\x05\x10\0\0\0"), 6, RECIPE_ADDRESS, BIAS + CODE_ADDRESS + 22},
    {"vpgatherdd", CODE("\xc4\xe2\x6d\x90\x04\x8f"), 6, RECIPE_ADDRESS, RDI},
    {"skid past add $4,%rdi; cmp", CODE("\x8b\x07\x48\x83\xc7\x04\x48\x39\xf7"), 9, RECIPE_ADDRESS,
     RDI - 4},
    {"skid around a loop", CODE("\x90\x03\x07\x75\xfb"), 0, RECIPE_ADDRESS, RDI},
    {"skid past a first use", CODE("\x8b\x07\x0f\xaf\xd0"), 5, RECIPE_ADDRESS, RDI},
    {"an unrelated imul", CODE("\x8b\x07\x0f\xaf\xd1"), 5, RECIPE_NO_ACCESS},
    {"a division", CODE("\x8b\x0f\xf7\xf1"), 4, RECIPE_NO_ACCESS},
    {"too far", CODE("\x8b\x07\xff\xc1\xff\xc1\xff\xc1"), 8, RECIPE_NO_ACCESS},
    {"lea and nopl", CODE("\x48\x8d\x07\x0f\x1f\x00"), 6, RECIPE_NO_ACCESS},
    {"after a call", CODE("\x8b\x07\xff\xd0"), 4, RECIPE_NO_ACCESS},
    {"a chase", CODE("\x48\x8b\x40\x08\xff\xc9\x75\xf8"), 4, RECIPE_ADDRESS, RAX},
    {"two different links", CODE("\x48\x8b\x40\x08\x48\x8b\x00"), 7, RECIPE_UNKNOWN},
    {"lea (%rdi,%rdx,8),%rax; mov (%rax),%eax", CODE("\x48\x8d\x04\xd7\x8b\x00"), 6, RECIPE_ADDRESS,
     RDI + 8 * RDX},
    {"lea 16(%rip),%rax; mov (%rax,%rdx),%eax", CODE("\x48\x8d\x05\x10\0\0\0\x8b\x04\x10"), 10,
     RECIPE_ADDRESS, BIAS + CODE_ADDRESS + 23 + RDX},
    {"push", CODE("\x53"), 1, RECIPE_STACK},
    {"mov %fs:(%rax),%edx", CODE("\x64\x8b\x10"), 3, RECIPE_THREAD_LOCAL},
    {"within rep movsb", CODE("\xf3\xa4"), 0, RECIPE_ADDRESS, RDI},
    {"after rep stosb", CODE("\xf3\xaa"), 2, RECIPE_ADDRESS, RDI - 1},
    {"reached by an indirect jump", CODE("\x8b\x07\xff\xe0"), 4, RECIPE_UNKNOWN},
    {"inside an instruction", CODE("\x8b\x07"), 1, RECIPE_UNKNOWN},
    {"a fault of mov (%rax),%eax", CODE("\x8b\x07\x8b\x00"), 2, RECIPE_ADDRESS, RAX, true},
    {"a system call", CODE("\x0f\x05\x8b\x07"), 2, RECIPE_KERNEL, 0, true},
};

static struct registers sampled_registers(void) {
    struct registers registers = {.known = UINT32_MAX};
    for (uint64_t i = 0; i < ABI_REGISTER_LIMIT; i++)
        registers.values[i] = (i + 1) * RAX;
    return registers;
}

static void code_and_registers_give_the_address(void **state) {
    (void)state;
    struct registers registers = sampled_registers();
    for (const struct example *example = examples; example < examples + COUNT_OF(examples);
         example++) {
        struct access_function function;
        access_function_init(&function, EM_X86_64,
                             (struct span){(const uint8_t *)example->bytes, example->size},
                             CODE_ADDRESS);
        struct access_recipe recipe =
            access_recipe_make(&function, CODE_ADDRESS + example->sampled, example->in_kernel);
        access_function_deinit(&function);
        uint64_t address = access_recipe_apply(&recipe, &registers, BIAS);
        if (recipe.kind != example->kind || address != example->address)
            fail_msg("%s: kind %d at %#lx", example->text, recipe.kind, address);
    }
}

/* Whatever the bytes are, a recipe names only registers that a sample has. */
static void any_bytes_give_a_sound_recipe(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        uint8_t bytes[48];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)random_below(&seed, 256);
        struct access_function function;
        access_function_init(&function, round % 2 ? EM_X86_64 : EM_386,
                             (struct span){bytes, sizeof bytes}, CODE_ADDRESS);
        for (size_t at = 0; at <= sizeof bytes; at++) {
            struct access_recipe recipe = access_recipe_make(&function, CODE_ADDRESS + at, at % 2);
            assert_in_range(recipe.term_count, 0, RECIPE_TERM_LIMIT);
            for (size_t i = 0; i < recipe.term_count; i++)
                assert_in_range(recipe.terms[i].number, 0, round % 2 ? 15 : 7);
        }
        access_function_deinit(&function);
    }
}

/* Functions with unwind data, in this very program. They never run. */
extern const char lost_load[], after_lost_load[], after_kept_load[];
__asm__(".pushsection .text\n"
        ".cfi_startproc\n"
        "lost_load: mov (%rax), %eax\n"
        "after_lost_load: mov (%rsi), %eax\n"
        "after_kept_load: ret\n"
        ".cfi_endproc\n"
        ".popsection");

static void the_pmu_tells_what_the_registers_have_lost(void **state) {
    (void)state;
    struct elf_image *image = NULL;
    assert_succeeds(elf_image_open("/proc/self/exe", &image));
    struct mapped_module module = {1, image, frame_index_create(image)};
    uint64_t bias = getauxval(AT_ENTRY) - image->entry_address;
    CLEANUP(address_space_deinit) struct address_space space = {0};
    VECTOR_FOR_EACH (part, &image->segments)
        address_space_map(&space, (struct mapping){bias + part->address,
                                                   bias + part->address + part->file_size,
                                                   part->file_offset, &module});
    frame_code first =
        mapping_frame(address_space_find(&space, (uintptr_t)lost_load), (uintptr_t)lost_load);
    CLEANUP(access_sites_deinit) struct access_sites sites = {0};
    struct access_sample lost = {&abi_native, sampled_registers()}, kept = lost;
    lost.registers.values[abi_native.program_counter] = (uintptr_t)after_lost_load;
    kept.registers.values[abi_native.program_counter] = (uintptr_t)after_kept_load;

    assert_int_equal(access_sites_find(&sites, &space, &lost).kind, RECIPE_UNKNOWN);
    assert_int_equal(access_sites_find(&sites, &space, &lost).witnessed, 0);
    access_sites_witness(&sites, first, 7);
    access_sites_witness(&sites, first + 2, 8);
    assert_int_equal(access_sites_find(&sites, &space, &lost).witnessed, 7);
    assert_int_equal(access_sites_find(&sites, &space, &kept).witnessed, 0);
    assert_int_equal(access_sites_find(&sites, &space, &kept).address, RSI);
    frame_index_destroy(module.frames);
    elf_image_destroy(image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_and_registers_give_the_address),
        cmocka_unit_test(any_bytes_give_a_sound_recipe),
        cmocka_unit_test(the_pmu_tells_what_the_registers_have_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
