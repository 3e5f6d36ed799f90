#pragma once

#define CAPSYM_MAJOR_VERSION 0
#define CAPSYM_MINOR_VERSION 1
#define CAPSYM_MICRO_VERSION 0

/* Marks what the library exports, by the release that added it. */
#define CAPSYM_AVAILABLE_IN_0_1 __attribute__ ((visibility ("default")))
