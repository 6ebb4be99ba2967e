/* probe - loads a file thousands of ways in one process, for the tests.
 *
 *   probe replay FILE...       does to each file what the fuzzers do
 *   probe cuts FILE            prints for each length the number of events and "whole" or "partial", or 0 and an error
 *   probe hashes FILE SIZE...  prints for each size of chunk a hash of the result
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "processing/io/mapping.h"
#include "tests/fuzz/harness.h"

struct probe_command {
    int count;
    char **words;
    struct pool *pool;
};

static void print_cuts(struct str file)
{
    for (size_t size = 0; size <= file.size; size++) {
        struct load_result result = harness_load((struct str){file.data, size}, 0);
        harness_hash(&result);
        if (result.host)
            printf("%zu %s\n", harness_count_events(result.host), host_is_partial(result.host) ? "partial" : "whole");
        else
            printf("0 %s\n", error_code_name(result.err.code));
        pool_free(result.pool);
    }
}

static void print_hash(struct str file, const char *chunk_bytes)
{
    struct load_result result = harness_load(file, strtoul(chunk_bytes, NULL, 10));
    printf("%016" PRIx64 "\n", harness_hash(&result));
    pool_free(result.pool);
}

static void run(void *context)
{
    struct probe_command *command = context;
    const char *verb = command->count > 2 ? command->words[1] : "";
    command->pool = pool_new(NULL);
    if (text_is(verb, "replay"))
        for (int i = 2; i < command->count; i++)
            harness_exercise(mapping_open(command->pool, command->words[i]), true, 1);
    else if (text_is(verb, "cuts"))
        print_cuts(mapping_open(command->pool, command->words[2]));
    else if (text_is(verb, "hashes"))
        for (int i = 3; i < command->count; i++)
            print_hash(mapping_open(command->pool, command->words[2]), command->words[i]);
    else
        fail(ERR_BAD_REQUEST, "usage: probe replay FILE... | cuts FILE | hashes FILE SIZE...");
}

int main(int count, char **words)
{
    struct probe_command command = {count, words, NULL};
    struct error err;
    bool done = guard_run(run, &command, &err);
    pool_free(command.pool);
    if (!done)
        fprintf(stderr, "%s\n", err.message);
    return !done;
}
