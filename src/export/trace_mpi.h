/* MPI calls as slices, and messages as flows between them. */
#pragma once

#include "export/trace_tracks.h"
#include "profile/profile.h"

MUST_USE struct error *trace_mpi_write(const struct profile *profile, struct trace_tracks *tracks);
