#include "processing/semantics/classify/op_activity.h"

#include "processing/semantics/collective.h"
#include "processing/semantics/name_match.h"

enum activity activity_of_op(const char *name, const char *category)
{
    const char *const *copies = NAME_LIST("copy", "async-copy", "outfeed", "host send", "host recv", "slice-start",
                                          "slice-done", "dynamic-slice-start", "dynamic-slice-done",
                                          "dynamic-update-slice-start", "dynamic-update-slice-done");
    name += name[0] == '%';
    if (name_has_stem(category, copies))
        return ACTIVITY_COPY;
    if (op_is_collective(category) || op_is_collective(name))
        return ACTIVITY_COMMUNICATION;
    const char *opcode = *category ? category : name;
    /* The parts of any other asynchronous op only hand work to another unit and wait for the result. */
    if (name_has_stem(name, copies) || async_phase_from_name(opcode) != ASYNC_WHOLE)
        return ACTIVITY_COPY;
    if (name_has_stem(opcode, NAME_LIST("infeed")))
        return ACTIVITY_INPUT;
    return name_has_stem(opcode, NAME_LIST("while", "call", "conditional", "cond")) ? ACTIVITY_CONTROL
                                                                                    : ACTIVITY_COMPUTE;
}
