/* Needs memory in known ways. Usage: use_memory MODE MIB MS [FILE]
 *   hold         holds MIB for MS
 *   spike        rests for MS, holds MIB for 100 ms, and rests again
 *   huge-spike   the same, asking for huge pages
 *   last-spike   rests for MS, takes MIB, and exits at once
 *   readers      eight forked children read its MIB for MS
 *   writers      four forked children overwrite their copy
 *   shared       four forked children each fill a quarter of a shared mapping, then all read all
 *   vfork        a vfork child lingers in its half of MIB for MS, and midway fills the other half
 *   thread       the first thread exits, and another holds MIB
 *   stream       holds MIB while it reads FILE
 *   map          holds MIB, maps and reads all FILE between two rests, then again as it exits
 *   stream-drop, map-drop   rest, read or map FILE, have the kernel drop it from the cache, and rest again */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t size;
static long duration_ms;

static void rest(long milliseconds) { usleep((useconds_t)milliseconds * 1000); }

static char* reserve(int sharing) {
  char* const memory = mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) abort();
  return memory;
}

static char* fill(char* memory, size_t bytes) {
  for (size_t at = 0; at < bytes; at += 4096) ((volatile char*)memory)[at] = 1;
  return memory;
}

static void read_through(const volatile char* memory, size_t bytes) {
  for (size_t at = 0; at < bytes; at += 4096) (void)memory[at];
}

static void spike(int advice) {
  rest(duration_ms);
  char* const memory = reserve(MAP_PRIVATE);
  madvise(memory, size, advice);
  fill(memory, size);
  rest(100);
  munmap(memory, size);
  rest(duration_ms);
}

static void fork_workers(const char* mode, size_t count, char* memory) {
  for (size_t worker = 0; worker < count; ++worker) {
    if (fork() != 0) continue;
    if (strcmp(mode, "writers") == 0) fill(memory, size);
    if (strcmp(mode, "shared") == 0) fill(memory + worker * (size / count), size / count);
    read_through(memory, size);
    rest(duration_ms);
    _exit(0);
  }
  while (wait(NULL) > 0) {
  }
}

static int linger(void* unused) {
  (void)unused;
  rest(duration_ms / 2);
  fill(reserve(MAP_PRIVATE), size);
  rest(duration_ms / 2);
  return 0;
}

static void* hold(void* unused) {
  fill(reserve(MAP_PRIVATE), size);
  rest(duration_ms);
  return unused;
}

static void stream(int file) {
  static char buffer[65536];
  while (read(file, buffer, sizeof buffer) > 0) {
  }
}

static void map_whole(int file, size_t parts_of_four) {
  if (file < 0) abort();
  const size_t bytes = (size_t)lseek(file, 0, SEEK_END) / 4 * parts_of_four;
  char* const mapped = mmap(NULL, bytes, PROT_READ, MAP_SHARED, file, 0);
  if (mapped == MAP_FAILED) abort();
  read_through(mapped, bytes);
  munmap(mapped, bytes);
}

static void use_beside_held_memory(const char* mode, const char* path) {
  static char stack[65536];
  if (strcmp(mode, "vfork") == 0) size /= 2;
  char* const memory = fill(reserve(MAP_PRIVATE), size);
  if (strcmp(mode, "readers") == 0) fork_workers(mode, 8, memory);
  if (strcmp(mode, "writers") == 0) fork_workers(mode, 4, memory);
  if (strcmp(mode, "vfork") == 0) clone(linger, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
  if (strcmp(mode, "stream") == 0) {
    stream(open(path, O_RDONLY));
    rest(duration_ms);
  }
  if (strcmp(mode, "map") == 0) {
    rest(duration_ms);
    map_whole(open(path, O_RDONLY), 3);
    rest(duration_ms);
    map_whole(open(path, O_RDONLY), 4);
  }
  if (strstr(mode, "-drop") != NULL) {
    const int file = open(path, O_RDONLY);
    if (file < 0) abort();
    rest(duration_ms);
    if (strcmp(mode, "map-drop") == 0) {
      map_whole(file, 4);
    } else {
      stream(file);
    }
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    rest(duration_ms);
  }
}

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  const char* const mode = argv[1];
  size = (size_t)strtol(argv[2], NULL, 10) << 20;
  duration_ms = strtol(argv[3], NULL, 10);
  if (strcmp(mode, "hold") == 0) {
    hold(NULL);
  } else if (strcmp(mode, "spike") == 0) {
    spike(MADV_NORMAL);
  } else if (strcmp(mode, "huge-spike") == 0) {
    spike(MADV_HUGEPAGE);
  } else if (strcmp(mode, "shared") == 0) {
    fork_workers(mode, 4, reserve(MAP_SHARED));
  } else if (strcmp(mode, "thread") == 0) {
    pthread_t thread = 0;
    pthread_create(&thread, NULL, hold, NULL);
    pthread_exit(NULL);
  } else {
    if (strcmp(mode, "last-spike") == 0) rest(duration_ms);
    use_beside_held_memory(mode, argc > 4 ? argv[4] : "");
  }
  return 0;
}
