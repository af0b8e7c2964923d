/* Lets a test spell out a program's annotations as its arguments. */
#include <caliper/cali-manager.h>
#include <caliper/cali.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static cali_ConfigManager manager;

static double now_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* What follows `command` in `word`, or null. */
static const char* after(const char* word, const char* command) {
  return strncmp(word, command, strlen(command)) == 0 ? word + strlen(command) : NULL;
}

static void add_config(const char* config) {
  if (manager.addr == NULL) cali_ConfigManager_new(&manager);
  cali_ConfigManager_add(&manager, config);
  if (!cali_ConfigManager_error(&manager)) return;
  cali_SHROUD_array message;
  cali_ConfigManager_error_msg_bufferify(&manager, &message);
  printf("error: %.*s\n", (int)message.elem_len, message.addr.ccharp);
  cali_SHROUD_memory_destructor(&message.cxx);
}

/* Prints how long it really took. */
static void sleep_ms(long duration_ms) {
  const struct timespec pause = {duration_ms / 1000, duration_ms % 1000 * 1000000};
  const double began_s = now_s();
  nanosleep(&pause, NULL);
  printf("slept %f\n", now_s() - began_s);
}

/* Like hypre, it puts every name in one buffer. False if the word is not one of these. */
static bool obey_common(const char* word) {
  static char name[2048];
  const char* rest = NULL;
  if (word[0] == '+' || word[0] == '-') {
    snprintf(name, sizeof name, "%s", word + 1);
    word[0] == '+' ? CALI_MARK_BEGIN(name) : CALI_MARK_END(name);
    memset(name, '#', sizeof name - 1);
  } else if ((rest = after(word, "sleep="))) {
    sleep_ms(atol(rest));
  } else if ((rest = after(word, "add="))) {
    add_config(rest);
  } else if (strcmp(word, "cali_init") == 0) {
    cali_init();
  } else if (strcmp(word, "start") == 0) {
    cali_ConfigManager_start(&manager);
  } else if (strcmp(word, "stop") == 0) {
    cali_ConfigManager_stop(&manager);
  } else if (strcmp(word, "flush") == 0) {
    cali_ConfigManager_flush(&manager);
  } else if (strcmp(word, "delete") == 0) {
    cali_ConfigManager_delete(&manager);
  } else {
    return false;
  }
  return true;
}
