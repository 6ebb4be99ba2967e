/* assignment.h - decodes a BufferAssignmentProto. */
#pragma once

#include "processing/read/hlo/decoder.h"

/* Call this after the last computation has ended. */
void hlo_read_assignment(struct hlo_decoder *decoder, const Hlo__Assignment *from);
