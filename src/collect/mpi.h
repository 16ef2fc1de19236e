/* The observer of MPI's wrappers. */
#pragma once

#include "collect/collector.h"

struct observing mpi_create(struct collector *collector);
