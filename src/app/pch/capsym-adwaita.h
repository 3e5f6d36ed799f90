/* Precompiled, since reading it is most of the work of compiling a file. */
#include <adwaita.h>
