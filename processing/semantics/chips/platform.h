/* platform.h - the platform on which a microbenchmark says that it ran. */
#pragma once

enum platform { PLATFORM_UNSTATED, PLATFORM_CPU, PLATFORM_GPU, PLATFORM_TPU, PLATFORM_OTHER };

/* `name` is "cpu", "gpu" or "tpu", as JAX spells them, or "" if the report states no platform. */
enum platform platform_from_name(const char *name);
