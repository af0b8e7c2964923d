#pragma once
// Parameter and argument lists of a given length, for functions whose arguments we pass on unread.

#include "inside/mpi_library.hpp"

#define JOBCARD_WORDS_1(Type) Type w0
#define JOBCARD_WORDS_2(Type) JOBCARD_WORDS_1(Type), Type w1
#define JOBCARD_WORDS_3(Type) JOBCARD_WORDS_2(Type), Type w2
#define JOBCARD_WORDS_4(Type) JOBCARD_WORDS_3(Type), Type w3
#define JOBCARD_WORDS_5(Type) JOBCARD_WORDS_4(Type), Type w4
#define JOBCARD_WORDS_6(Type) JOBCARD_WORDS_5(Type), Type w5
#define JOBCARD_WORDS_7(Type) JOBCARD_WORDS_6(Type), Type w6
#define JOBCARD_WORDS_8(Type) JOBCARD_WORDS_7(Type), Type w7
#define JOBCARD_WORDS_9(Type) JOBCARD_WORDS_8(Type), Type w8
#define JOBCARD_WORDS_10(Type) JOBCARD_WORDS_9(Type), Type w9
#define JOBCARD_WORDS_11(Type) JOBCARD_WORDS_10(Type), Type w10
#define JOBCARD_WORDS_12(Type) JOBCARD_WORDS_11(Type), Type w11
#define JOBCARD_WORDS_13(Type) JOBCARD_WORDS_12(Type), Type w12
