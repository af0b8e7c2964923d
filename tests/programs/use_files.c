/* Uses FILE in known ways, for MS. Usage: use_files MODE BYTES MS FILE
 *   write        writes records of BYTES, each with a call of its own
 *   buffered     the same through a buffer of 1 MiB
 *   read         reads it again and again, BYTES at a time
 *   fetch        the same past the page cache, where the file system can
 *   background   fetches in a thread while it computes
 *   chatter      writes 64 KiB to it after each thousand messages of BYTES through a pipe
 *   map          maps it, and reads pages all over it
 *   map-once     maps it, and reads no page twice
 *   vfork        waits for a child of vfork, which blocks it as storage would */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { page_bytes = 4096, buffer_bytes = 1 << 20 };

static _Alignas(page_bytes) char buffer[buffer_bytes];
static size_t bytes;
static double end_s;
static const char* path;

static double now_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void write_records(bool buffered) {
  static char stream_buffer[buffer_bytes];
  FILE* const file = fopen(path, "w");
  if (file == NULL || setvbuf(file, stream_buffer, buffered ? _IOFBF : _IONBF, sizeof stream_buffer) != 0)
    abort();
  while (now_s() < end_s) {
    if (fwrite(buffer, bytes, 1, file) != 1) abort();
    for (volatile int step = 0; step < 100; ++step) {  // The work behind a record.
    }
  }
  if (fclose(file) != 0) abort();
}

static void read_again_and_again(int flags) {
  int file = open(path, O_RDONLY | flags);
  if (file < 0) file = open(path, O_RDONLY);
  if (file < 0) abort();
  while (now_s() < end_s) {
    if (read(file, buffer, bytes) <= 0) lseek(file, 0, SEEK_SET);
  }
}

static void* fetch(void* unused) {
  read_again_and_again(O_DIRECT);
  return unused;
}

static void compute_beside_fetching(void) {
  pthread_t thread = 0;
  pthread_create(&thread, NULL, fetch, NULL);
  while (now_s() < end_s) {
  }
}

static void chatter(void) {
  int ends[2];
  const int file = open(path, O_WRONLY | O_CREAT, 0600);
  if (file < 0 || pipe(ends) != 0) abort();
  for (long count = 0; now_s() < end_s; ++count) {
    if (write(ends[1], buffer, bytes) < 0 || read(ends[0], buffer, bytes) < 0) abort();
    if (count % 1000 == 0 && write(file, buffer, 65536) < 0) abort();
  }
}

static void read_mapped(bool once) {
  const int file = open(path, O_RDONLY);
  if (file < 0) abort();
  const size_t pages = (size_t)lseek(file, 0, SEEK_END) / page_bytes;
  char* const mapped = mmap(NULL, pages * page_bytes, PROT_READ, MAP_SHARED, file, 0);
  if (mapped == MAP_FAILED) abort();
  madvise(mapped, pages * page_bytes, MADV_RANDOM);
  for (size_t count = 0; now_s() < end_s && !(once && count == pages); ++count)
    (void)((volatile char*)mapped)[count * 1009 % pages * page_bytes];
}

static int linger(void* unused) {
  (void)unused;
  while (now_s() < end_s) usleep(10000);
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  const char* const mode = argv[1];
  bytes = (size_t)strtol(argv[2], NULL, 10);
  end_s = now_s() + strtod(argv[3], NULL) / 1000;
  path = argv[4];
  if (bytes > buffer_bytes) return 2;
  if (strcmp(mode, "write") == 0) write_records(false);
  if (strcmp(mode, "buffered") == 0) write_records(true);
  if (strcmp(mode, "read") == 0) read_again_and_again(0);
  if (strcmp(mode, "fetch") == 0) fetch(NULL);
  if (strcmp(mode, "background") == 0) compute_beside_fetching();
  if (strcmp(mode, "chatter") == 0) chatter();
  if (strcmp(mode, "map") == 0) read_mapped(false);
  if (strcmp(mode, "map-once") == 0) read_mapped(true);
  if (strcmp(mode, "vfork") == 0)
    clone(linger, buffer + sizeof buffer, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
  return 0;
}
