/* The rules of advice on MPI. */
#pragma once

#include "analysis/advice.h"

advice_rule mpi_advise_on_hang, mpi_advise_on_waits, mpi_advise_on_imbalance, mpi_advise_on_time,
    mpi_advise_on_samples;
