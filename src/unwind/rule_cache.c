#include "unwind/rule_cache.h"

#include "unwind/code_walk.h"
#include "unwind/frame_edges.h"
#include "unwind/signal_frame.h"

enum {
    ADDRESS_LIMIT = 390000, /* past these the cache starts afresh, which bounds its memory */
    ROW_LIMIT = 8192,
    ENTRY_CODE_SIZE = 96, /* the dynamic linker's entry has no unwind data */
};

void rule_cache_deinit(struct rule_cache *cache) {
    map_deinit(&cache->sampled);
    map_deinit(&cache->returned_to);
    map_deinit(&cache->walked);
    map_deinit(&cache->by_content);
    vector_deinit(&cache->rules);
    vector_deinit(&cache->rows);
}

static uint32_t intern_rule(struct rule_cache *cache, struct rule rule) {
    uint64_t words[sizeof rule / 8], key = 0;
    memcpy(words, &rule, sizeof words);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        key = (key ^ key >> 31 ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    for (uint32_t fresh = (uint32_t)cache->rules.count + 1;; key++) {
        uint32_t id = map_intern(&cache->by_content, key, fresh);
        if (id == fresh)
            vector_push(&cache->rules, rule);
        if (memcmp(&cache->rules.items[id - 1], &rule, sizeof rule) == 0)
            return id;
    }
}

static bool is_link_register(const struct recovery *recovery) {
    return ABI_LINK_REGISTER && recovery->kind == RECOVER_REGISTER &&
           recovery->source == ABI_LINK_REGISTER && !recovery->offset;
}

static bool simplify(const struct abi *abi, const struct frame_row *row, struct rule *rule) {
    bool is_linked = is_link_register(&row->registers[abi->program_counter]);
    if (row->signal_frame || row->cfa.kind != RECOVER_REGISTER ||
        row->cfa.source >= abi->program_counter || row->cfa.offset != (int32_t)row->cfa.offset ||
        (row->registers[abi->program_counter].kind != RECOVER_AT_OFFSET && !is_linked))
        return false;
    rule->cfa_register = (uint8_t)row->cfa.source;
    rule->cfa_offset = (int32_t)row->cfa.offset;
    for (uint8_t number = 0; number <= abi->program_counter - is_linked; number++) {
        const struct recovery *recovery = &row->registers[number];
        if (recovery->kind == RECOVER_UNCHANGED)
            continue;
        if (recovery->kind != RECOVER_AT_OFFSET || number == abi->stack_pointer ||
            rule->saved_count == ABI_SAVED_LIMIT || recovery->offset >= 0 ||
            recovery->offset < -UINT8_MAX * (int64_t)abi->word_size ||
            recovery->offset % abi->word_size)
            return false;
        rule->saved[rule->saved_count].number = number;
        rule->saved[rule->saved_count++].words_below =
            (uint8_t)(-recovery->offset / abi->word_size);
    }
    return true;
}

static uint32_t intern_row(struct rule_cache *cache, const struct abi *abi,
                           const struct frame_row *row, bool walked) {
    struct rule rule = {.kind = RULE_SIMPLE, .walked = walked};
    if (row->registers[abi->program_counter].kind == RECOVER_UNDEFINED) {
        rule.kind = RULE_ROOT;
    } else if (!simplify(abi, row, &rule)) {
        rule = (struct rule){RULE_GENERAL, walked, .cfa_offset = (int32_t)cache->rows.count};
        vector_push(&cache->rows, *row);
    }
    return intern_rule(cache, rule);
}

static uint32_t intern_kind(struct rule_cache *cache, enum rule_kind kind) {
    return intern_rule(cache, (struct rule){.kind = (uint8_t)kind});
}

static uint32_t compile_by_walking(struct rule_cache *cache, const struct walkable_code *code,
                                   uint32_t module, uint64_t address) {
    address = code_walk_skip_plain(code, address);
    uint32_t id = map_get(&cache->walked, frame_make(module, address));
    if (!id) {
        struct frame_row row;
        id = code_walk(code, address, &row) ? intern_row(cache, code->abi, &row, true)
                                            : intern_kind(cache, RULE_UNKNOWN);
        map_set(&cache->walked, frame_make(module, address), id);
    }
    return id;
}

/* Older linkers give every library an entry address, which is merely its first code. Libraries have
 * an .init section, and the dynamic linker and freestanding programs have none. */
static bool is_bare_entry(const struct mapped_module *module, uint64_t address) {
    uint64_t entry_address = module->image->entry_address;
    struct frame_entry entry;
    return entry_address && address - entry_address < ENTRY_CODE_SIZE &&
           !frame_index_find(module->frames, entry_address, &entry) &&
           !elf_image_section(module->image, ".init").data.size;
}

static uint32_t compile(struct rule_cache *cache, const struct abi *abi,
                        const struct mapped_module *module, frame_code frame, bool is_caller) {
    uint64_t address;
    if (!module->image || module->image->machine != abi->machine ||
        !elf_image_address_of(module->image, frame_offset(frame), &address))
        return intern_kind(cache, RULE_UNKNOWN);

    struct walkable_code code = {abi, module->image, module->frames};
    struct frame_row row;
    if (signal_frame_returns_at(module->image, address + is_caller)) {
        signal_frame_describe(&row);
        return intern_row(cache, abi, &row, false);
    }
    struct frame_entry entry;
    bool described = frame_index_find(module->frames, address, &entry);
    if (is_caller && !(described && entry.signal_frame) && !code_follows_call(&code, address + 1)) {
        bool starts_function = frame_index_find(module->frames, address + 1, &entry) &&
                               entry.begin_address == address + 1;
        if (!starts_function || !entry.signal_frame)
            return intern_kind(cache, starts_function ? RULE_FIBER_EXIT : RULE_FALSE_RETURN);
        /* Unlike glibc's, the 32-bit vDSO's signal return is not described from a byte before. */
        described = true;
        address++;
    }
    if (described) {
        bool valid = frame_row_compute(&entry, address, &row) &&
                     frame_row_place_return(&row, abi, entry.return_register);
        if (ABI_LINK_REGISTER && valid && !is_caller)
            frame_edges_correct(&code, &entry, address, &row);
        return valid ? intern_row(cache, abi, &row, false) : intern_kind(cache, RULE_UNKNOWN);
    }
    if (is_bare_entry(module, address))
        return intern_kind(cache, RULE_ROOT);
    return compile_by_walking(cache, &code, module->id, address + is_caller);
}

const struct rule *rule_cache_find(struct rule_cache *cache, const struct abi *abi,
                                   const struct mapped_module *module, frame_code frame,
                                   bool is_caller) {
    struct map *known = is_caller ? &cache->returned_to : &cache->sampled;
    uint32_t id = map_get(known, frame);
    if (!id) {
        if (known->count >= ADDRESS_LIMIT || cache->rows.count >= ROW_LIMIT)
            rule_cache_deinit(cache);
        id = compile(cache, abi, module, frame, is_caller);
        map_set(known, frame, id);
    }
    return &cache->rules.items[id - 1];
}
