/* Usage: trap_stacks LIBRARY
 * Replaces each instruction of the library by a breakpoint, and calls its function `entry`. So it
 * stops once before every instruction that runs, and prints what Sonde's unwinder makes of that:
 * the address, "whole" or "cut", and the frames from the root on. */
#include "arch/system.h"
#include "binary/plt.h"
#include "decode/aarch64.h"
#include "unwind/unwinder.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>

#define BREAKPOINT UINT32_C(0xd4200000)

static struct module {
    struct mapped_module mapped;
    uintptr_t bias;
} modules[64];
static size_t module_count;
static const struct module *subject;
static struct address_space space;
static struct rule_cache rules;
static struct plt plt;
static uintptr_t stack_end;

static int map_module(struct dl_phdr_info *object, size_t size, void *subject_path) {
    (void)size;
    struct elf_image *image = NULL;
    error_destroy(
        elf_image_open(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", &image));
    if (!image)
        return 0;
    struct module *module = &modules[++module_count];
    *module = (struct module){{(uint32_t)module_count, image, frame_index_create(image)},
                              object->dlpi_addr};
    if (strcmp(object->dlpi_name, subject_path) == 0)
        subject = module;
    VECTOR_FOR_EACH (segment, &image->segments) {
        uint64_t begin = module->bias + segment->address;
        if (segment->executable)
            address_space_map(&space, (struct mapping){begin, begin + segment->file_size,
                                                       segment->file_offset, &module->mapped});
    }
    return 0;
}

static void print_frame(frame_code frame) {
    const struct module *module = &modules[frame_module(frame)];
    uint64_t address = 0;
    struct plt_stub stub;
    Dl_info place = {0};
    if (module->mapped.image &&
        elf_image_address_of(module->mapped.image, frame_offset(frame), &address))
        dladdr(system_pointer(module->bias + address), &place);
    if (module == subject && plt_find(&plt, address, &stub))
        printf(" %s@plt", stub.callee ? stub.callee : "");
    else
        printf(" %s", module == subject && place.dli_sname ? place.dli_sname : "-");
}

static void write_instruction(uintptr_t address, const void *word) {
    char *code = system_pointer(address);
    memcpy(code, word, AARCH64_INSTRUCTION_SIZE);
    __builtin___clear_cache(code, code + AARCH64_INSTRUCTION_SIZE);
}

/* The subject calls nothing that holds a lock, so any function may be called here. */
static void on_trap(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    uintptr_t top = context_stack_pointer(context);
    struct snapshot snapshot = {&abi_native,
                                {.known = REGISTER_BIT(ABI_REGISTER_LIMIT) - 1},
                                {.copies = {{top, {system_pointer(top), stack_end - top}}}}};
    context_read_registers(context, snapshot.registers.values);
    uint64_t address = snapshot.registers.values[abi_native.program_counter] - subject->bias;
    write_instruction(subject->bias + address,
                      elf_image_bytes_at(subject->mapped.image, address).bytes);
    CLEANUP(vector_deinit) u64_vector frames = {0};
    bool is_whole = unwind(&rules, &space, &snapshot, &frames) == UNWIND_COMPLETE;
    printf("%lx %s", address, is_whole ? "whole" : "cut");
    while (frames.count)
        print_frame(frames.items[--frames.count]);
    putchar('\n');
}

static bool set_breakpoints(const char *section_name) {
    struct elf_section section = elf_image_section(subject->mapped.image, section_name);
    uintptr_t begin = subject->bias + section.address, end = begin + section.data.size;
    uintptr_t page = begin & -system_page_size();
    if (mprotect(system_pointer(page), end - page, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    for (uintptr_t address = begin; address < end; address += AARCH64_INSTRUCTION_SIZE)
        write_instruction(address, &(uint32_t){BREAKPOINT});
    return true;
}

int main(int count, char **arguments) {
    void *library = count == 2 ? dlopen(arguments[1], RTLD_LAZY) : NULL;
    void (*entry)(void) = library ? (void (*)(void))dlsym(library, "entry") : NULL;
    if (!entry)
        return 2;
    stack_end = (uintptr_t)arguments;
    dl_iterate_phdr(map_module, arguments[1]);
    static const struct symbol_table no_symbols;
    plt_init(&plt, subject->mapped.image, &no_symbols);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    if (!set_breakpoints(".text") || !set_breakpoints(".plt"))
        return 1;
    entry();
    /* The library's destructors would be trapped too. */
    fflush(stdout);
    _Exit(0);
}
