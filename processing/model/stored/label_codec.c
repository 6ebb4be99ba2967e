#include "processing/model/stored/label_codec.h"

_Static_assert(FACT_COUNT <= 64, "the facts of a label are bits of one word");

struct text_coder {
    struct archive *archive;
    VEC(const char *) texts; /* those that have been coded */
    struct map numbers;      /* by address, when writing */
};

/* A text is coded where it is first met. */
static void code_shared_text(struct text_coder *coder, const char **place)
{
    struct codec *codec = &coder->archive->codec;
    size_t number = codec->out ? map_number(coder->archive->scratch, &coder->numbers, (uintptr_t)*place) : 0;
    number = codec_pass_below(codec, number, coder->texts.count + 1);
    if (number == coder->texts.count) {
        code_text(codec, place);
        VEC_PUSH(coder->archive->scratch, coder->texts, *place);
    } else if (!codec->out) {
        *place = coder->texts.items[number];
    }
}

static void code_facts(struct text_coder *coder, struct label *label)
{
    struct codec *codec = &coder->archive->codec;
    uint64_t present = 0;
    for (unsigned fact = 0; codec->out && fact < FACT_COUNT; fact++)
        present |= (uint64_t)(*label->facts[fact] != '\0') << fact;
    present = codec_pass(codec, present);
    if (!codec->out) {
        size_t size = sizeof label_no_facts;
        label->facts = present ? memcpy(pool_small(codec->pool, size), label_no_facts, size) : label_no_facts;
    }
    for (unsigned fact = 0; fact < FACT_COUNT; fact++)
        if (present >> fact & 1)
            code_shared_text(coder, (const char **)&label->facts[fact]);
}

void label_table_code(struct archive *archive, struct label_table *table)
{
    struct codec *codec = &archive->codec;
    struct text_coder coder = {.archive = archive};
    CODE_EACH (codec, place, table->all) {
        struct label *label = (struct label *)*place;
        if (!codec->out) {
            *place = label = NEW(codec->pool, struct label);
            label->id = (uint32_t)(place - table->all.items);
        }
        code_shared_text(&coder, &label->name);
        code_shared_text(&coder, &label->category);
        code_facts(&coder, label);
        CODE_VALUE(archive, label->traits);
        CODE_BELOW(codec, label->kind, KIND_COUNT);
        CODE_BELOW(codec, label->activity, ACTIVITY_COUNT);
        CODE_VALUE(archive, label->flags);
    }
}
