/* The release of Caliper whose interface and reports jobcard's annotation library follows. */
#ifndef CALIPER_CONFIG_H
#define CALIPER_CONFIG_H

#define CALIPER_MAJOR_VERSION 2
#define CALIPER_MINOR_VERSION 14
#define CALIPER_PATCH_VERSION 0
#define CALIPER_VERSION "2.14.0"

/* Defined here, and not by Caliper itself. */
#define CALIPER_BY_JOBCARD 1

#endif
