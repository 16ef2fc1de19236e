/* Tells the program's own code from that of its system libraries and language runtimes. */
#pragma once

#include "store/result.h"

/* By the name of a module: one of Sonde's libraries, an OpenMP runtime, or a part of MPI. */
bool own_code_is_sonde(const char *module_name);
bool own_code_is_openmp(const char *module_name);
bool own_code_is_mpi(const char *module_name);

bool own_function(const struct result *result, uint32_t function);

/* The innermost site of a stack that is in the program's own code. If none is, the outermost in
 * an OpenMP runtime, so that a worker's waiting and spinning are in one place; or else the
 * innermost that is code at all, or a marker's. 0 for stack 0. */
uint32_t own_site(const struct result *result, uint32_t stack);
