/* capture_button.h - runs the captures that a page asks for, one at a time, on a thread of their own. */
#pragma once

#include "handlers/request.h"
#include "server/options.h"

struct capture_button;

/* Makes the folder, and adds it to `paths` unless it lies under one of them. Call it while there is one thread. */
void capture_button_prepare(struct pool *pool, const struct capture_plan *plan, text_list *paths);

/* Returns NULL if the plan has no targets. */
struct capture_button *capture_button_new(struct pool *pool, const struct capture_plan *plan);

/* Stops a capture that is running and waits for it. Call it when no request is left. Accepts NULL. */
void capture_button_close(struct capture_button *button);

/* Writes as JSON which targets may be recorded, and the state of the latest capture. Accepts NULL. */
void capture_button_describe(struct capture_button *button, struct buffer *out);

/* Returns false if a capture is already running. Fails with ERR_BAD_REQUEST for a parameter or a target that is not
 * allowed. */
bool capture_button_start(struct capture_button *button, const struct request *request);

void capture_button_stop(struct capture_button *button);
