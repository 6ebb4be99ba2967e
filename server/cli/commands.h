/* commands.h - the program's commands, each in the file of its name. dispatch_open() has been called when they run. */
#pragma once

#include "server/options.h"

/* Returns after SIGINT or SIGTERM. */
void command_serve(struct pool *pool, const struct options *options);

/* Writes one view to standard output. */
void command_query(struct pool *pool, const struct options *options);

/* Writes runs side by side to standard output. Fails if a run is surely slower than --fail-above allows. */
void command_compare(struct pool *pool, const struct options *options);

/* Writes the summaries that are missing, and says on standard output what it did. */
void command_index(struct pool *pool, const struct options *options);

/* Records from running jobs, and writes each session's folder to standard output. It runs without dispatch_open(). A
 * single capture fails unless every host is in it. With --every, it returns after SIGINT or SIGTERM. */
void command_capture(struct pool *pool, const struct options *options);

/* Writes a reply to standard output, and ends it with a line feed. */
void print_reply(struct request *request);
