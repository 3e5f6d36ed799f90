/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The server of docs/guides/slow-request.md. Its requests need a lock that another thread holds
 * during a slow operation. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

/* So that every compiler gives the profile that the guide shows. */
#define NOT_INLINED __attribute__ ((noinline))

#define N_REQUESTS 5

static pthread_mutex_t prices_lock = PTHREAD_MUTEX_INITIALIZER;
static int price;

NOT_INLINED static int
download_price (void)
{
  usleep (200 * 1000); /* stands for a slow network */
  return price + 1;
}

static void *
refresh_prices (void *unused)
{
  pthread_setname_np (pthread_self (), "refresher");
  for (;;)
    {
      pthread_mutex_lock (&prices_lock);
      price = download_price ();
      pthread_mutex_unlock (&prices_lock);
      usleep (5 * 1000);
    }
  return NULL;
}

NOT_INLINED static int
look_up_price (void)
{
  pthread_mutex_lock (&prices_lock);
  const int result = price;
  pthread_mutex_unlock (&prices_lock);
  return result;
}

static void *
serve_requests (void *unused)
{
  int sum = 0;

  pthread_setname_np (pthread_self (), "worker");
  for (int i = 0; i < N_REQUESTS; i++)
    {
      usleep (20 * 1000); /* until the next request arrives */
      sum += look_up_price ();
    }
  printf ("served %d requests, worth %d\n", N_REQUESTS, sum);
  return NULL;
}

int
main (void)
{
  pthread_t refresher, worker;

  if (pthread_create (&refresher, NULL, refresh_prices, NULL) != 0
      || pthread_create (&worker, NULL, serve_requests, NULL) != 0)
    return 1;
  return pthread_join (worker, NULL);
}
