/* Waits for memory: follows a chain all over 64 MiB. Usage: chase_pointers CPU_MS */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

int main(int argc, char** argv) {
  enum { count = 1 << 24 };
  if (argc != 2) return 2;
  uint32_t* const next =
      mmap(NULL, count * sizeof *next, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (next == MAP_FAILED) return 1;
  madvise(next, count * sizeof *next, MADV_NOHUGEPAGE);
  for (uint32_t at = 0; at < count; ++at)
    next[at] = (at * 40005U + 12345U) % count; /* One cycle through all. */
  const clock_t end = clock() + strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000);
  volatile uint32_t at = 0;
  while (clock() < end) {
    for (int step = 0; step < 100000; ++step) at = next[at];
  }
  return 0;
}
