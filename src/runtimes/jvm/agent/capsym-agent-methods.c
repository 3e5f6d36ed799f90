/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Names, source files and lines of methods, and which were inlined where. */
#include "resolve/jit/capsym-jitdump-format-private.h"

#include "runtimes/jvm/agent/capsym-agent-private.h"

#include <jvmticmlr.h>
#include <stdlib.h>
#include <string.h>

typedef struct
{
  jmethodID id;
  jint n_lines;
  jvmtiLineNumberEntry *lines;
} Method;

static void
release (jvmtiEnv *jvmti, void *memory)
{
  if (memory != NULL)
    (*jvmti)->Deallocate (jvmti, memory);
}

/* The JVM gives `Ljava/lang/String;`, or `LMain$$Lambda.0x0000000800c01000;` for a hidden class,
 * whose address would differ in each run; before Java 15, a slash comes first. Returns the length
 * of the name after the `L`. */
static size_t
get_class_length (const char *signature)
{
  const char *lambda = strstr (signature, "$$Lambda");

  return lambda != NULL ? (size_t)(lambda - signature - 1) + strcspn (lambda, "/.;")
                        : strcspn (signature + 1, ".;");
}

static char *
dup_class_signature (jvmtiEnv *jvmti, jmethodID method, jclass *class)
{
  char *signature = NULL;

  if ((*jvmti)->GetMethodDeclaringClass (jvmti, method, class) == JVMTI_ERROR_NONE)
    (*jvmti)->GetClassSignature (jvmti, *class, &signature, NULL);
  return signature;
}

static void
put_name (AgentBuffer *self, jvmtiEnv *jvmti, jmethodID method, char *signature)
{
  char *name = NULL;

  if (signature != NULL
      && (*jvmti)->GetMethodName (jvmti, method, &name, NULL, NULL) == JVMTI_ERROR_NONE)
    {
      for (size_t i = 1, length = get_class_length (signature); i <= length; i++)
        agent_put (self, signature[i] == '/' ? "." : &signature[i], 1);
      agent_put (self, ".", 1);
    }
  agent_put_string (self, name != NULL ? name : "");
  release (jvmti, name);
}

void
agent_put_method_name (AgentBuffer *self, jvmtiEnv *jvmti, jmethodID method)
{
  jclass class;
  char *signature = dup_class_signature (jvmti, method, &class);

  put_name (self, jvmti, method, signature);
  release (jvmti, signature);
}

/* A class knows only its file's name. By convention the file lies in its package's folder. */
static void
put_name_and_file (AgentBuffer *self, jvmtiEnv *jvmti, jmethodID method)
{
  jclass class;
  char *signature = dup_class_signature (jvmti, method, &class), *file = NULL;

  put_name (self, jvmti, method, signature);
  if (signature != NULL && (*jvmti)->GetSourceFileName (jvmti, class, &file) == JVMTI_ERROR_NONE)
    {
      const char *slash = strrchr (signature, '/');
      agent_put (self, signature + 1, slash != NULL ? slash - signature : 0);
    }
  agent_put_string (self, file != NULL ? file : "");
  release (jvmti, file);
  release (jvmti, signature);
}

/* Returns the index of @id among @methods, an array of Method, to which it is added if need be. */
static uint32_t
find_method (AgentBuffer *methods, jvmtiEnv *jvmti, jmethodID id)
{
  const uint32_t count = methods->size / sizeof (Method);
  Method method = { id };

  for (uint32_t i = count; i-- > 0;)
    if (((const Method *)methods->data)[i].id == id)
      return i;
  (*jvmti)->GetLineNumberTable (jvmti, id, &method.n_lines, &method.lines);
  agent_put (methods, &method, sizeof method);
  if (methods->has_failed)
    release (jvmti, method.lines);
  return count;
}

/* The table is in no order. A method's entry has a negative @bytecode_index. */
static uint32_t
find_line (const Method *method, jint bytecode_index)
{
  const jvmtiLineNumberEntry *best = NULL;

  for (jint i = 0; method->lines != NULL && i < method->n_lines; i++)
    if (method->lines[i].start_location <= (bytecode_index > 0 ? bytecode_index : 0)
        && (best == NULL || method->lines[i].start_location > best->start_location))
      best = &method->lines[i];
  return best != NULL ? best->line_number : 0;
}

/* Each of the JVM's positions describes the instructions that end there. */
static void
put_ranges (AgentBuffer *ranges, AgentBuffer *methods, jvmtiEnv *jvmti, const char *address,
            const jvmtiCompiledMethodLoadInlineRecord *record, bool is_exact)
{
  const char *start = address;

  for (const PCStackInfo *position = record->pcinfo; position < record->pcinfo + record->numpcs;
       position++)
    {
      const char *end = position->pc;
      if (end <= start)
        continue;

      agent_put_u32 (ranges, (is_exact ? start : end - 1) - address);
      agent_put_u32 (ranges, end - address);
      agent_put_u32 (ranges, position->numstackframes);
      for (jint i = 0; i < position->numstackframes; i++)
        {
          const uint32_t index = find_method (methods, jvmti, position->methods[i]);
          if (methods->has_failed)
            return;
          agent_put_u32 (ranges, index);
          agent_put_u32 (ranges,
                         find_line ((const Method *)methods->data + index, position->bcis[i]));
        }
      start = end;
    }
}

void
agent_put_inlines (AgentBuffer *self, jvmtiEnv *jvmti, const void *address,
                   const void *compile_info, bool is_exact)
{
  const jvmtiCompiledMethodLoadRecordHeader *header = compile_info;
  AgentBuffer ranges = { 0 }, methods = { 0 };

  while (header != NULL && header->kind != JVMTI_CMLR_INLINE_INFO)
    header = header->next;
  if (header == NULL)
    return;

  put_ranges (&ranges, &methods, jvmti, address,
              (const jvmtiCompiledMethodLoadInlineRecord *)header, is_exact);

  const size_t start = agent_begin_record (self, CAPSYM_JITDUMP_INLINES, 0);
  const uint32_t n_methods = methods.size / sizeof (Method);
  agent_put_u64 (self, (uintptr_t)address);
  agent_put_u32 (self, n_methods);
  for (uint32_t i = 0; i < n_methods; i++)
    {
      const Method *method = (const Method *)methods.data + i;
      put_name_and_file (self, jvmti, method->id);
      release (jvmti, method->lines);
    }
  agent_put (self, ranges.data, ranges.size);
  agent_end_record (self, start);
  self->has_failed |= ranges.has_failed || methods.has_failed;
  free (ranges.data);
  free (methods.data);
}
