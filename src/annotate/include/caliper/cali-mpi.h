#ifndef CALI_CALI_MPI_H
#define CALI_CALI_MPI_H

/* The library needs no mpi.h, but programs expect it from here. */
#ifdef __has_include
#if __has_include(<mpi.h>)
#include <mpi.h>
#endif
#endif

#include "common/cali_types.h"

/* Looks again for calls of MPI, which helps only after loading a library that makes some. */
CALI_FUNCTION void cali_mpi_init(void);

#endif
