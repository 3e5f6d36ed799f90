/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Writes the JVM's code to a jitdump, without the instructions. Its options are `+` or `-`, for
 * whether the JVM has run with DebugNonSafepoints, and the path of an empty file. The recorder
 * keeps that file locked; once it no longer does, the agent stops. */
#include "resolve/jit/capsym-jitdump-format-private.h"

#include "runtimes/jvm/agent/capsym-agent-private.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

/* Never freed, since another thread may still be in one of its events. */
typedef struct
{
  bool is_old_code_exact;
  pthread_t attacher; /* the thread that lists the code that was there before */

  /* Never held during a call to the JVM, which may wait for a thread that waits for it. */
  pthread_mutex_t mutex;
  int fd; /* -1 once it has stopped */
  uint64_t n_loads;
  uint64_t last_unload_time;
} Recording;

static Recording *
get_recording (jvmtiEnv *jvmti)
{
  void *recording = NULL;

  (*jvmti)->GetEnvironmentLocalStorage (jvmti, &recording);
  return recording;
}

/* Returns whether this call stopped it. Needs the mutex. */
static bool
write_or_stop (Recording *self, const AgentBuffer *buffer)
{
  if (self->fd < 0 || buffer->has_failed
      || (flock (self->fd, LOCK_SH | LOCK_NB) != 0
          && write (self->fd, buffer->data, buffer->size) == (ssize_t)buffer->size))
    return false;
  close (self->fd);
  self->fd = -1;
  return true;
}

/* The JVM tells of code some time after it has begun to run, but in order with the unloads. No
 * other code has been at these addresses since the last of those, so the record gets that time.
 * Frees @records, which go before it. */
static void
write_load (jvmtiEnv *jvmti, Recording *self, AgentBuffer *records, const void *address, jint size,
            const char *name)
{
  pthread_mutex_lock (&self->mutex);
  const size_t start = agent_begin_record (records, CAPSYM_JITDUMP_LOAD, self->last_unload_time);
  agent_put_u32 (records, getpid ());
  agent_put_u32 (records, 0);
  agent_put_u64 (records, (uintptr_t)address);
  agent_put_u64 (records, (uintptr_t)address);
  agent_put_u64 (records, size);
  agent_put_u64 (records, self->n_loads++);
  agent_put_string (records, name);
  agent_end_record (records, start);
  const bool has_stopped = write_or_stop (self, records);
  pthread_mutex_unlock (&self->mutex);

  free (records->data);
  if (has_stopped)
    (*jvmti)->DisposeEnvironment (jvmti);
}

static void JNICALL
on_method_load (jvmtiEnv *jvmti, jmethodID method, jint size, const void *address, jint map_length,
                const jvmtiAddrLocationMap *map, const void *compile_info)
{
  Recording *self = get_recording (jvmti);
  AgentBuffer records = { 0 }, name = { 0 };
  if (self == NULL)
    return;

  /* While an agent listens, the JVM describes every instruction that it compiles. */
  agent_put_inlines (&records, jvmti, address, compile_info,
                     self->is_old_code_exact || !pthread_equal (pthread_self (), self->attacher));
  agent_put_method_name (&name, jvmti, method);
  write_load (jvmti, self, &records, address, size, name.has_failed ? "" : name.data);
  free (name.data);
}

static void JNICALL
on_stub_load (jvmtiEnv *jvmti, const char *name, const void *address, jint size)
{
  Recording *self = get_recording (jvmti);

  if (self != NULL)
    write_load (jvmti, self, &(AgentBuffer){ 0 }, address, size, name);
}

static void JNICALL
on_method_unload (jvmtiEnv *jvmti, jmethodID method, const void *address)
{
  Recording *self = get_recording (jvmti);
  struct timespec now;
  if (self == NULL)
    return;

  clock_gettime (CLOCK_MONOTONIC, &now);
  pthread_mutex_lock (&self->mutex);
  self->last_unload_time = now.tv_sec * UINT64_C (1000000000) + now.tv_nsec;
  pthread_mutex_unlock (&self->mutex);
}

static bool
write_header (int fd)
{
  const uint32_t header[CAPSYM_JITDUMP_HEADER_SIZE / 4]
      = { CAPSYM_JITDUMP_MAGIC, 1, CAPSYM_JITDUMP_HEADER_SIZE, 0, 0, getpid () };

  return write (fd, header, sizeof header) == sizeof header;
}

static bool
set_up (jvmtiEnv *jvmti, Recording *self)
{
  const jvmtiCapabilities capabilities = { .can_generate_compiled_method_load_events = 1,
                                           .can_get_line_numbers = 1,
                                           .can_get_source_file_name = 1 };
  const jvmtiEventCallbacks callbacks = { .CompiledMethodLoad = on_method_load,
                                          .CompiledMethodUnload = on_method_unload,
                                          .DynamicCodeGenerated = on_stub_load };
  jvmtiPhase phase;

  return (*jvmti)->GetPhase (jvmti, &phase) == JVMTI_ERROR_NONE && phase == JVMTI_PHASE_LIVE
         && (*jvmti)->AddCapabilities (jvmti, &capabilities) == JVMTI_ERROR_NONE
         && (*jvmti)->SetEnvironmentLocalStorage (jvmti, self) == JVMTI_ERROR_NONE
         && (*jvmti)->SetEventCallbacks (jvmti, &callbacks, sizeof callbacks) == JVMTI_ERROR_NONE
         && write_header (self->fd);
}

/* The JVM unloads an agent that fails, so nothing fails once events may come. */
JNIEXPORT jint JNICALL
Agent_OnAttach (JavaVM *vm, char *options, void *reserved)
{
  Recording *self = malloc (sizeof *self);
  jvmtiEnv *jvmti;

  if (self == NULL || options == NULL || *options == '\0'
      || (*vm)->GetEnv (vm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK)
    {
      free (self);
      return JNI_ERR;
    }
  *self = (Recording){ *options == '+', pthread_self (), PTHREAD_MUTEX_INITIALIZER,
                       open (options + 1, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC) };
  if (self->fd < 0 || !set_up (jvmti, self))
    {
      (*jvmti)->DisposeEnvironment (jvmti);
      if (self->fd >= 0)
        close (self->fd);
      free (self);
      return JNI_ERR;
    }

  (*jvmti)->SetEventNotificationMode (jvmti, JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_UNLOAD,
                                      NULL);
  (*jvmti)->SetEventNotificationMode (jvmti, JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD, NULL);
  (*jvmti)->SetEventNotificationMode (jvmti, JVMTI_ENABLE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
                                      NULL);
  (*jvmti)->GenerateEvents (jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
  (*jvmti)->GenerateEvents (jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
  return JNI_OK;
}
