#pragma once
// glibc 2.34 moved these functions into libc under new versions. Asking for the first ones keeps the
// probe loadable under an older libc, where a missing version would stop every program.

#ifdef __x86_64__
#define JOBCARD_OLDEST(name) asm(".symver " #name "," #name "@GLIBC_2.2.5");
#elifdef __aarch64__
#define JOBCARD_OLDEST(name) asm(".symver " #name "," #name "@GLIBC_2.17");
#else
#define JOBCARD_OLDEST(name)
#endif

JOBCARD_OLDEST(dlerror)
JOBCARD_OLDEST(dlopen)
JOBCARD_OLDEST(dlsym)
JOBCARD_OLDEST(pthread_key_create)
JOBCARD_OLDEST(pthread_setspecific)
