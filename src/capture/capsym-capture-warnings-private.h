/* What a reader must be told before trusting a capture's figures. */
#pragma once

#include "capture/capsym-capture-private.h"

/* An array of lines for the user. */
GPtrArray *capsym_capture_list_warnings (CapsymCapture *self);
