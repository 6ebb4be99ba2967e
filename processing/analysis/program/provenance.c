#include "processing/analysis/program/provenance.h"

#include <stdlib.h>

#include "processing/semantics/ops/op_scope.h"

enum { MOST_STEPS_TO_A_USER = 4 };

struct provenance instruction_provenance(struct pool *pool, const struct instruction *instruction)
{
    bool has_inside = instruction->called.count && (instruction->wrapped || instruction->op == HLO_FUSION);
    const struct instruction *inside = has_inside ? instruction->called.items[0]->root : instruction;
    const char *op_name = *instruction->op_name ? instruction->op_name : inside->op_name;
    const char *name = text_copy(pool, (struct str){op_name, strcspn(op_name, "#;")}), *rest = name;
    struct str last = {name, 0};
    for (struct str part; (part = scope_take_name(&rest)).size;)
        last = part;
    return (struct provenance){text_copy(pool, (struct str){name, (size_t)MAX(last.data - name - 1, 0)}),
                               text_copy(pool, last), *instruction->source ? instruction->source : inside->source,
                               NULL};
}

struct provenance value_provenance(struct pool *pool, const struct buffer_value *value)
{
    const struct instruction *producer = value->instruction;
    if (*value->index && producer->called.count && producer->op == HLO_FUSION) {
        const struct instruction *root = producer->called.items[0]->root;
        size_t part = strtoul(value->index + 1, NULL, 10);
        if (root->op == HLO_TUPLE && part < root->operands.count && *root->operands.items[part]->op_name)
            producer = root->operands.items[part];
    }
    struct provenance from = instruction_provenance(pool, producer);
    const struct instruction *user = value->instruction;
    bool is_named = *from.framework_op || user->op == HLO_PARAMETER;
    for (int step = 0; !is_named && step < MOST_STEPS_TO_A_USER && user->users.count; step++) {
        user = user->users.items[0];
        struct provenance borrowed = instruction_provenance(pool, user);
        if (*borrowed.framework_op)
            return (struct provenance){borrowed.scope, borrowed.framework_op, borrowed.source, user->name};
        if (user->shape->is_tuple && user->users.count > 1)
            break; /* It is not known which of the tuple's users takes this value. */
    }
    return from;
}
