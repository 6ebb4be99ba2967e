/* ops.h - the rules for findings on the ops that ran: exposed transfers, repeated work and the costliest computation.
 */
#pragma once

#include "processing/findings/context.h"

finding_check check_exposed_communication;
finding_check check_exposed_copies;
finding_check check_rematerialization;
finding_check check_hot_op;
