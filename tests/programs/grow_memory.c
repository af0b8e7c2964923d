/* Takes up to MIB over MS, in a shape. Usage: grow_memory SHAPE MIB MS
 *   leak       steadily
 *   start-up   all in the first third
 *   step       half at once, and half after three fifths of the time
 *   saw        steadily, but it frees all three times on the way
 *   fill       ever more slowly, as a cache does */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double share_held(const char* shape, double progress) {
  const double left = 1 - progress;
  if (strcmp(shape, "start-up") == 0) return progress < 1.0 / 3 ? 3 * progress : 1;
  if (strcmp(shape, "step") == 0) return progress < 0.6 ? 0.5 : 1;
  if (strcmp(shape, "saw") == 0) return 4 * progress - (int)(4 * progress);
  if (strcmp(shape, "fill") == 0) return 1 - left * left * left;
  return progress;
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const size_t size = (size_t)strtol(argv[2], NULL, 10) << 20;
  const double duration_ms = strtod(argv[3], NULL);
  char* const memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return 1;
  const double start_ms = now_ms();
  for (size_t held = 0;; usleep(20000)) {
    const double progress = (now_ms() - start_ms) / duration_ms;
    if (progress >= 1) return 0;
    const size_t wanted = (size_t)(share_held(argv[1], progress) * (double)size);
    if (wanted + 4096 < held) {
      madvise(memory, size, MADV_DONTNEED);
      held = 0;
    }
    for (; held < wanted; held += 4096) ((volatile char*)memory)[held] = 1;
  }
}
