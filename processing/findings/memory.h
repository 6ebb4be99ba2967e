/* memory.h - the rules for findings on the allocators at run time, and the main program's memory plan. */
#pragma once

#include "processing/findings/context.h"

finding_check check_out_of_memory;
finding_check check_memory_leak;
finding_check check_memory_nearly_full;
finding_check check_memory_fragmented;
finding_check check_program_near_capacity;
finding_check check_padding;
finding_check check_undonated_buffers;
finding_check check_program_fragmentation;
