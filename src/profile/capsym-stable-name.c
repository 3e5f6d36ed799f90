/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-stable-name-private.h"

#include "base/capsym-text-private.h"

#define UNNAMED "(no name)"

#define CLONE                                                                                      \
  "(?:\\.(?:isra|constprop|part|lto_priv|llvm|__uniq|specialized|clone)\\.\\d+"                    \
  "|\\.cold(?:\\.\\d+)?|\\.localalias(?:\\.\\d+)?)"

typedef enum
{
  PATTERN_FUNCTION,
  PATTERN_GENERATED_FUNCTION,
  PATTERN_FILE,
  PATTERN_GENERATED_FILE,
  N_PATTERNS,
} Pattern;

/* What is dropped. */
static const char *const patterns[N_PATTERNS] = {
  [PATTERN_FUNCTION]
  = "(?<=.)" CLONE "{1,8}(?= \\(|$)"               /* as in the symbol table */
    "| \\([^()]+\\.(?:[chmsCS]|cc|[ch]pp|cxx)\\)$" /* a static function's file, which it has only at
                                                      times */
    "| \\[clone \\.[\\w.]+\\]"                     /* as demangled */
    "| \\(" CLONE "{1,8}\\)$"
    "|::h[0-9a-f]{16}\\b" /* Rust */
    "|17h[0-9a-f]{16}(?=E)"
    "|(?<=^bpf_prog)_[0-9a-f]{16}",
  [PATTERN_GENERATED_FUNCTION]
  = "(?<=\\$\\$Lambda)(?:\\$\\d+)?[/.](?:0x[0-9a-f]+|\\d+)", /* the JVM */
  [PATTERN_FILE] = " \\(deleted\\)$"
                   "|(?<=\\.so)\\.\\d[\\w.]*"     /* libfoo.so.1.2 */
                   "|\\.cpython-[\\w-]+(?=\\.so)" /* Python's extensions */
                   "|(?<=.)(?:-[0-9a-f]{8,}|-\\d+|\\d+\\.\\d+)(?:\\.\\d+){0,8}(?=\\.so|$)",
  [PATTERN_GENERATED_FILE] = "(?<=^perf|^jit)-\\d+(?=\\.map$|\\.dump$)",
};

/* @text is printable. */
static char *
dup_without (const char *text, Pattern pattern)
{
  static GRegex *compiled[N_PATTERNS];

  if (g_once_init_enter (&compiled[pattern]))
    g_once_init_leave (&compiled[pattern], g_regex_new (patterns[pattern], G_REGEX_RAW, 0, NULL));

  char *rest = g_regex_replace_literal (compiled[pattern], text, -1, 0, "", 0, NULL);

  return rest != NULL ? rest : g_strdup (text);
}

char *
capsym_function_dup_stable_name (const char *name, const CapsymModule *module)
{
  if (capsym_name_is_placeholder (name))
    return g_strdup (*name == '(' ? name : UNNAMED);
  return dup_without (name, module->kind == CAPSYM_MODULE_JIT ? PATTERN_GENERATED_FUNCTION
                                                              : PATTERN_FUNCTION);
}

/* Every package has a file of such a name, so it goes by its folder. */
static gboolean
is_package_file (const char *name)
{
  return g_str_equal (name, "__init__.py") || g_str_equal (name, "index.js");
}

char *
capsym_module_dup_stable_name (const CapsymModule *module)
{
  const char *start = capsym_module_get_name (module);

  if (is_package_file (start) && start > module->path)
    for (start--; start > module->path && start[-1] != '/';)
      start--;

  g_autofree char *name = capsym_text_dup_printable (start);

  return dup_without (name,
                      module->kind == CAPSYM_MODULE_JIT ? PATTERN_GENERATED_FILE : PATTERN_FILE);
}
