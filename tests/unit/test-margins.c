/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The statistics of a comparison, on simulated runs whose truth is known. */
#include "profile/capsym-margins-private.h"

#include <math.h>

/* docs/comparing.md has the figures of `-m thorough`. */
#define MAX_FUNCTIONS 1000
#define N_FUNCTIONS (g_test_thorough () ? MAX_FUNCTIONS : 100U)
#define N_TRIES 300

/* This function has a tenth of the old cost. The others fall off as 1 / rank. */
#define GROWING 0

typedef struct
{
  const char *path;
  guint n_runs[CAPSYM_N_SIDES];
  double n_samples[CAPSYM_N_SIDES]; /* in a run of the old program */
  double run_spread;                /* standard deviations, relative */
  double function_spread;
  double erratic_spread; /* of every tenth function */
  gboolean are_shares;
  double min_found;
} Scenario;

static const Scenario scenarios[] = {
  { "/margins/steady", { 3, 3 }, { 1000, 1000 }, .min_found = 0.95 },
  { "/margins/noisy-runs", { 3, 3 }, { 2000, 2000 }, 0.1, .min_found = 0.95 },
  { "/margins/noisy-long-runs", { 3, 3 }, { 100000, 100000 }, 0.1, 0.03, .min_found = 0.95 },
  { "/margins/noisy-functions", { 3, 3 }, { 20000, 20000 }, 0, 0.1, .min_found = 0.9 },
  { "/margins/erratic-functions", { 3, 3 }, { 20000, 20000 }, 0.05, 0.02, 0.4, .min_found = 0.95 },
  { "/margins/one-run", { 1, 1 }, { 3000, 3000 }, .min_found = 0.95 },
  { "/margins/one-against-five", { 5, 1 }, { 3000, 3000 }, 0.05, .min_found = 0.9 },
  { "/margins/other-rates", { 1, 1 }, { 2000, 100000 }, .min_found = 0.95 },
  { "/margins/shares", { 3, 3 }, { 2000, 2000 }, 0.3, .are_shares = TRUE, .min_found = 0.95 },
};

static double
draw_normal (GRand *random)
{
  const double radius = sqrt (-2 * log (1 - g_rand_double (random)));

  return radius * cos (2 * G_PI * g_rand_double (random));
}

static double
draw_poisson (GRand *random, double mean)
{
  guint count = 0;

  if (mean > 30)
    return MAX (round (mean + sqrt (mean) * draw_normal (random)), 0);
  for (double left = exp (mean) * g_rand_double (random); left > 1; count++)
    left *= g_rand_double (random);
  return count;
}

static CapsymRun
draw_run (const Scenario *scenario, GRand *random, guint side, double growth)
{
  const double speed = exp (scenario->run_spread * draw_normal (random));
  const double harmonic = log (N_FUNCTIONS - 1) + 0.5772;
  CapsymRun run = { g_array_new (FALSE, FALSE, sizeof (CapsymCost)) };
  double counts[MAX_FUNCTIONS], n_samples = 0;

  for (guint i = 0; i < N_FUNCTIONS; i++)
    {
      const double share = i == GROWING ? 0.1 * growth : 0.9 / harmonic / i;
      const double spread = i % 10 == 9 ? MAX (scenario->erratic_spread, scenario->function_spread)
                                        : scenario->function_spread;
      const double own_speed = spread > 0 ? exp (spread * draw_normal (random)) : 1;

      n_samples += counts[i]
          = draw_poisson (random, scenario->n_samples[side] * share * speed * own_speed);
    }

  const double weight = 1 / (scenario->are_shares ? n_samples : scenario->n_samples[side]);

  for (guint i = 0; i < N_FUNCTIONS; i++)
    g_array_append_vals (run.costs,
                         &(CapsymCost){ counts[i] * weight, counts[i] * weight * weight,
                                        counts[i] * weight * weight },
                         1);
  run.total = (CapsymCost){ n_samples * weight, n_samples * weight * weight,
                            n_samples * weight * weight };
  return run;
}

/* The function with the largest significant change, or -1. */
static int
try_once (const Scenario *scenario, GRand *random, double growth)
{
  GArray *runs[CAPSYM_N_SIDES];
  double largest = 0;
  int first = -1;

  for (guint side = 0; side < CAPSYM_N_SIDES; side++)
    {
      runs[side] = g_array_new (FALSE, FALSE, sizeof (CapsymRun));
      for (guint i = 0; i < scenario->n_runs[side]; i++)
        {
          const CapsymRun run = draw_run (scenario, random, side, side == 0 ? 1 : growth);

          g_array_append_val (runs[side], run);
        }
    }

  g_autofree CapsymEstimate *estimates
      = capsym_margins_estimate (runs, N_FUNCTIONS, scenario->are_shares);

  for (int i = 0; i < (int)N_FUNCTIONS; i++)
    {
      const double size = fabs (estimates[i].means[1] - estimates[i].means[0]);

      if (size > MAX (estimates[i].margin, largest))
        {
          largest = size;
          first = i;
        }
    }
  for (guint side = 0; side < CAPSYM_N_SIDES; side++)
    {
      for (guint i = 0; i < runs[side]->len; i++)
        g_array_unref (g_array_index (runs[side], CapsymRun, i).costs);
      g_array_unref (runs[side]);
    }
  return first;
}

static void
test_scenario (gconstpointer data)
{
  const Scenario *scenario = data;
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  double n_alarms = 0, n_found = 0;

  for (guint i = 0; i < N_TRIES; i++)
    {
      n_alarms += try_once (scenario, random, 1) >= 0;
      n_found += try_once (scenario, random, 2) == GROWING;
    }
  g_test_message ("%.1f%% false alarms, %.1f%% found", 100 * n_alarms / N_TRIES,
                  100 * n_found / N_TRIES);
  if (n_alarms / N_TRIES >= 0.05 || n_found / N_TRIES < scenario->min_found)
    g_test_fail ();
}

static void
test_critical_values (void)
{
  const double tabled[][3]
      = { { 0.05, 0, 1.960 },  { 0.001, 0, 3.291 }, { 0.05, 1, 12.706 }, { 0.05, 4, 2.776 },
          { 0.001, 4, 8.610 }, { 0.01, 12, 3.055 }, { 0.05, 60, 2.000 } };

  for (gsize i = 0; i < G_N_ELEMENTS (tabled); i++)
    g_assert_cmpfloat_with_epsilon (capsym_critical_value (tabled[i][0], tabled[i][1]),
                                    tabled[i][2], 0.001);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/margins/critical-values", test_critical_values);
  for (gsize i = 0; i < G_N_ELEMENTS (scenarios); i++)
    g_test_add_data_func (scenarios[i].path, &scenarios[i], test_scenario);
  return g_test_run ();
}
