#include "processing/analysis/timeline/result_keeper.h"

#include "processing/derive/derived_tracks.h"

const char *keeper_copy(struct result_keeper *keeper, const char *text)
{
    if (!text)
        return NULL;
    struct map_slot *slot = map_claim(keeper->pool, &keeper->texts, hash_text(text, 0));
    if (!slot->pointer)
        slot->pointer = (void *)text_copy(keeper->pool, str_of(text));
    return slot->pointer;
}

const char *keeper_text(struct result_keeper *keeper, const struct session_host *member, const char *text)
{
    return member_may_be_released(member) ? keeper_copy(keeper, text) : text;
}

const char **keeper_copy_list(struct result_keeper *keeper, const char **texts)
{
    if (!texts)
        return NULL;
    uint64_t key = 0;
    size_t count = 0;
    while (texts[count])
        key = hash_text(texts[count++], key);
    struct map_slot *slot = map_claim(keeper->pool, &keeper->text_lists, key);
    if (!slot->pointer) {
        const char **copies = slot->pointer = pool_small(keeper->pool, (count + 1) * sizeof *copies);
        for (size_t i = 0; i < count; i++)
            copies[i] = keeper_copy(keeper, texts[i]);
    }
    return slot->pointer;
}

const char **keeper_texts(struct result_keeper *keeper, const struct session_host *member, const char **texts)
{
    return member_may_be_released(member) ? keeper_copy_list(keeper, texts) : texts;
}

struct session_event keeper_event(struct result_keeper *keeper, struct session_event event)
{
    const struct track *track = event.event.track;
    if (!track || !member_may_be_released(event.member))
        return event;
    bool is_computed = track_is_computed(event.member->host, track);
    struct map_slot *slot =
        map_claim(keeper->pool, &keeper->tracks, hash_pair(track->number, 2U * track->role + is_computed));
    if (!slot->pointer) {
        struct track *stand_in = slot->pointer = NEW(keeper->pool, struct track);
        *stand_in = (struct track){.number = track->number, .role = track->role, .derived = is_computed};
    }
    event.event.track = slot->pointer;
    return event;
}
