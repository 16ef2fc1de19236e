/* Fills a result's tables of modules, files, functions and sites, so that each has one row. */
#pragma once

#include "base/interner.h"
#include "finalize/finalize.h"
#include "finalize/kernel_symbols.h"
#include "finalize/module.h"

struct namer {
    struct result *result;
    const struct finalize_options *options;
    struct arena arena;
    VECTOR(struct module) modules; /* by id */
    u32_vector file_modules;       /* by file: the first module that was built from it */

    struct interner paths;        /* its ids are those of the files */
    struct interner identities;   /* its ids are those of the functions */
    VECTOR(uint8_t) name_origins; /* by function: where its name came from */
    struct map site_ids;          /* by a hash of the row */

    /* What has been looked up before. */
    struct map path_files, described_functions, scope_hosts; /* by the address of the object */
    struct map piece_functions;                              /* by module and address */
    struct map frameless_sites;                              /* by module, or marker */

    struct kernel_symbols kernel;
    bool kernel_loaded;

    bool collector_lives; /* that of the part which is being read */
};

/* The result and the options must outlive the namer, which alone adds to those four tables. */
void namer_init(struct namer *namer, struct result *result, const struct finalize_options *options);
void namer_deinit(struct namer *namer);

void namer_add_module(struct namer *namer, const struct journal_module *record);

/* NULL if its file cannot be read. */
const struct binary *namer_open_module(struct namer *namer, uint32_t id);

struct result_location namer_locate(struct namer *namer, frame_code frame);
/* The site of an address in an open module. It holds at least up to `*end_address`, within the
 * piece of code that the address is in. */
uint32_t namer_site(struct namer *namer, uint32_t module, uint64_t address, uint64_t *end_address);
/* The function that owns the code of a site. */
uint32_t namer_owner(const struct namer *namer, uint32_t site);
/* The site of a function in generated code. */
uint32_t namer_generated_site(struct namer *namer, uint32_t module, const char *name);

/* Whether the frame is in one of Sonde's own libraries. */
bool namer_is_sonde(const struct namer *namer, frame_code frame);
