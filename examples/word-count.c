/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The slow program of docs/guides/slow-program.md. It counts made-up words in a hash table that has
 * too few buckets; build it with -DN_BUCKETS=65536 to fix that. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef N_BUCKETS
#define N_BUCKETS 256
#endif

#define N_WORDS 400000
#define N_DIFFERENT_WORDS 30000

typedef struct Entry
{
  struct Entry *next;
  unsigned count;
  char word[16];
} Entry;

static Entry *buckets[N_BUCKETS];

static unsigned
hash_word (const char *word)
{
  unsigned hash = 0;

  for (; *word != '\0'; word++)
    hash = hash * 31 + (unsigned char)*word;
  return hash;
}

/* Not inlined, so that every compiler gives the profile that the guides show. */
__attribute__ ((noinline)) static Entry *
find_entry (Entry *entry, const char *word)
{
  while (entry != NULL && strcmp (entry->word, word) != 0)
    entry = entry->next;
  return entry;
}

/* Returns how often the word has been seen, this time included. */
__attribute__ ((noinline)) static unsigned
count_word (const char *word)
{
  Entry **bucket = &buckets[hash_word (word) % N_BUCKETS];
  Entry *entry = find_entry (*bucket, word);

  if (entry == NULL)
    {
      entry = calloc (1, sizeof *entry);
      if (entry == NULL)
        abort ();
      snprintf (entry->word, sizeof entry->word, "%s", word);
      entry->next = *bucket;
      *bucket = entry;
    }
  return ++entry->count;
}

int
main (void)
{
  unsigned n_different = 0;

  for (int i = 0; i < N_WORDS; i++)
    {
      char word[16];

      snprintf (word, sizeof word, "word%ld", random () % N_DIFFERENT_WORDS);
      n_different += count_word (word) == 1;
    }
  printf ("%u different words\n", n_different);
  return 0;
}
