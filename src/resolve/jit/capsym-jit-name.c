/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/jit/capsym-jit-name-private.h"

#include "base/capsym-text-private.h"

/* The JVM's interpreter is one body of code for all methods. */
#define INTERPRETED_JAVA "(interpreted Java method)"

#define V8_PATH "[v8]"

static gboolean
skip_prefix (const char **text, const char *prefix)
{
  const gboolean has_it = g_str_has_prefix (*text, prefix);

  *text += has_it ? strlen (prefix) : 0;
  return has_it;
}

/* If the text from @start to @end ends in @separator and digits, returns where that begins. */
static const char *
drop_number (const char *start, const char *end, char separator)
{
  const char *digits = end;

  while (digits > start && g_ascii_isdigit (digits[-1]))
    digits--;
  return digits < end && digits > start && digits[-1] == separator ? digits - 1 : end;
}

/* Both a function's name and a path may have spaces. */
static const char *
find_space_before_script (const char *text)
{
  for (const char *at = text; (at = strchr (at, ' ')) != NULL; at++)
    if (at[1] == '/' || g_str_has_prefix (at + 1, "file:"))
      return at;
  return strrchr (text, ' ');
}

/* `work-3-turbofan`, after the prefix. */
static gboolean
parse_wasm (CapsymJitName *self, const char *text)
{
  const char *tier = strrchr (text, '-');
  if (tier == NULL || !(g_str_equal (tier, "-turbofan") || g_str_equal (tier, "-liftoff")))
    return FALSE;

  self->name = g_strndup (text, drop_number (text, tier, '-') - text);
  self->module = g_strdup ("[wasm]");
  return TRUE;
}

/* `*work /srv/app.js:12:14`, after the prefix. The tier is one of `~^+*`, perhaps between an `o`
 * and a quote. */
static void
parse_javascript (CapsymJitName *self, const char *text)
{
  const char *tier = text + (*text == 'o');

  if (*tier != '\0' && strchr ("~^+*", *tier) != NULL)
    {
      self->is_optimised = *tier == '+' || *tier == '*';
      text = tier + 1 + (tier[1] == '\'');
    }

  const char *space = find_space_before_script (text), *end = text + strlen (text);
  const char *script = space != NULL ? space + 1 : end;
  skip_prefix (&script, "file://");

  const char *position = drop_number (script, drop_number (script, end, ':'), ':');
  self->module = position > script ? g_strndup (script, position - script) : g_strdup ("[eval]");
  self->name
      = space == text || *text == '\0'
            ? g_strdup_printf ("(anonymous %s%s)", capsym_path_get_name (self->module), position)
            : g_strndup (text, (space != NULL ? space : end) - text);
}

static gboolean
parse_v8 (CapsymJitName *self, const char *text)
{
  static const char *const functions[]
      = { "JS:", "LazyCompile:", "Function:", "Script:", "Eval:", "InterpretedFunction:" };
  static const char *const stubs[]
      = { "Builtin:", "BytecodeHandler:", "RegExp:", "RegExp.", "Stub:" };

  for (gsize i = 0; i < G_N_ELEMENTS (functions); i++)
    if (skip_prefix (&text, functions[i]))
      {
        if (!parse_wasm (self, text))
          parse_javascript (self, text);
        return self->is_from_v8 = TRUE;
      }
  for (gsize i = 0; i < G_N_ELEMENTS (stubs); i++)
    if (g_str_has_prefix (text, stubs[i]))
      {
        *self = (CapsymJitName){ g_strdup (text), g_strdup (V8_PATH), TRUE };
        return TRUE;
      }
  return FALSE;
}

/* `py::Class.method:/srv/app.py` */
static gboolean
parse_python (CapsymJitName *self, const char *text)
{
  const char *colon = skip_prefix (&text, "py::") ? strchr (text, ':') : NULL;
  if (colon == NULL || colon == text || colon[1] == '\0')
    return FALSE;

  *self = (CapsymJitName){ g_strndup (text, colon - text), g_strdup (colon + 1) };
  return TRUE;
}

/* Appends a .NET name without its type arguments: List`1[System.__Canon]+Enumerator becomes
 * List.Enumerator. */
static void
append_plain (GString *name, const char *text, const char *end)
{
  for (guint depth = 0; text < end; text++)
    {
      if (*text == '[' || *text == ']')
        depth += *text == '[' ? 1 : -(depth > 0);
      else if (depth == 0 && *text == '`')
        text += strspn (text + 1, "0123456789");
      else if (depth == 0)
        g_string_append_c (name, *text == '+' ? '.' : *text);
    }
}

/* `instance void [Shop] Shop.Cart::Add(int32)[OptimizedTier1]`, or `stub Allocate<Precode>` */
static gboolean
parse_dotnet (CapsymJitName *self, const char *text)
{
  if (g_str_has_prefix (text, "stub") && g_str_has_suffix (text, ">"))
    {
      *self = (CapsymJitName){ g_strdup (text), g_strdup ("[clr]") };
      return TRUE;
    }

  const char *method = strstr (text, "::");
  const char *type = method != NULL ? g_strrstr_len (text, method - text, "] ") : NULL;
  const char *assembly = type != NULL ? g_strrstr_len (text, type - text, " [") : NULL;
  const char *parameters = assembly != NULL ? strchr (method, '(') : NULL;
  if (parameters == NULL)
    return FALSE;

  GString *name = g_string_new (NULL);
  append_plain (name, type + 2, method);
  g_string_append_c (name, '.');
  append_plain (name, method + 2, parameters);
  self->name = g_string_free (name, FALSE);
  self->module = g_strdup_printf ("%.*s.dll", (int)(type - assembly - 2), assembly + 2);
  return TRUE;
}

/* `int java.lang.String.indexOf(int, int)`. A hidden class ends in `/0x` and an address. */
static gboolean
parse_java (CapsymJitName *self, const char *text)
{
  if (g_str_equal (text, "Interpreter"))
    {
      *self = (CapsymJitName){ g_strdup (INTERPRETED_JAVA), g_strdup (CAPSYM_JVM_PATH) };
      return TRUE;
    }

  const char *class = text + strcspn (text, " (:");
  const char *end = *class == ' ' ? class + 1 + strcspn (class + 1, " (:") : class;
  const char *method = *end == '(' ? memrchr (class, '.', end - class) : NULL;
  if (method == NULL || !g_str_has_suffix (end, ")"))
    return FALSE;

  const char *address = g_strstr_len (class, method - class, "/0x");
  self->name = g_strdup_printf ("%.*s%.*s", (int)((address != NULL ? address : method) - class - 1),
                                class + 1, (int)(end - method), method);
  self->module = g_strdup (CAPSYM_JVM_PATH);
  return TRUE;
}

CapsymJitName
capsym_jit_name_parse (const char *text)
{
  CapsymJitName name = { 0 };

  if (!parse_v8 (&name, text) && !parse_python (&name, text) && !parse_dotnet (&name, text))
    parse_java (&name, text);
  if (name.name == NULL || *name.name == '\0')
    {
      g_free (name.name);
      name.name = g_strdup (text);
    }
  return name;
}

void
capsym_jit_name_clear (CapsymJitName *self)
{
  g_clear_pointer (&self->name, g_free);
  g_clear_pointer (&self->module, g_free);
}
