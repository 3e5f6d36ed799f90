/* Precompiled, since reading it is most of the work of compiling a file. */
#include <gio/gio.h>
