#include "processing/loader/capture_series.h"

#include "processing/base/sort.h"

/* Several captures in one folder are named "FOLDER (capture N)", so this mark counts as a separator. */
#define CAPTURE_MARK " (capture "

static int compare_sessions(const void *a, const void *b)
{
    const struct catalog_session *x = *(const struct catalog_session *const *)a;
    const struct catalog_session *y = *(const struct catalog_session *const *)b;
    int order = text_compare_natural(x->name, y->name);
    return order ? order : strcmp(x->id, y->id);
}

session_list sessions_by_name(struct pool *pool, const struct catalog *catalog)
{
    session_list sessions = {0};
    VEC_EACH (session, catalog->sessions)
        if (!(*session)->hosts.items[0].file->is_program)
            VEC_PUSH(pool, sessions, *session);
    VEC_SORT(sessions, compare_sessions);
    return sessions;
}

/* Returns the length of the name of the folder that holds the first `size` bytes of `name`; 0 at the top. */
static size_t folder_size(const char *name, size_t size)
{
    while (size && name[size - 1] != '/' && !text_starts(name + size - 1, CAPTURE_MARK))
        size--;
    return size ? size - 1 : 0;
}

static bool is_under(const char *name, const char *series)
{
    if (text_is(series, WHOLE_SERIES))
        return true;
    return text_starts(name, series) &&
           (name[strlen(series)] == '/' || text_starts(name + strlen(series), CAPTURE_MARK));
}

struct placed_session {
    const struct catalog_session *session;
    size_t shared_size;   /* of the name of the folder that it shares with the centre */
    uint64_t newer_count; /* of the captures in the same subfolder of that folder */
};

static int compare_placed_sessions(const void *a, const void *b)
{
    const struct placed_session *x = a, *y = b;
    if (x->shared_size != y->shared_size)
        return COMPARE(y->shared_size, x->shared_size);
    if (x->newer_count != y->newer_count)
        return COMPARE(x->newer_count, y->newer_count);
    int64_t x_s = x->session->modified_s, y_s = y->session->modified_s;
    return x_s != y_s ? COMPARE(y_s, x_s) : compare_sessions(&y->session, &x->session);
}

session_rings sessions_around(struct pool *pool, const struct catalog *catalog, const struct catalog_session *centre)
{
    session_list sessions = sessions_by_name(pool, catalog);
    VEC(struct placed_session) placed = {0};
    VEC_EACH (session, sessions) {
        const char *name = (*session)->name;
        size_t size = centre ? folder_size(name, strlen(name)) : 0;
        while (size && !is_under(centre->name, text_copy(pool, (struct str){name, size})))
            size = folder_size(name, size);
        if (!centre || !text_is(centre->id, (*session)->id))
            VEC_PUSH(pool, placed, (struct placed_session){*session, size, 0});
    }
    VEC_SORT(placed, compare_placed_sessions);
    struct map counts = {0};
    VEC_EACH (each, placed) {
        const char *name = each->session->name, *below = name + each->shared_size + (each->shared_size > 0);
        uint64_t key = hash_bytes(name, (size_t)(below - name) + strcspn(below, "/"), 0);
        each->newer_count = map_claim(pool, &counts, key)->value++;
    }
    VEC_SORT(placed, compare_placed_sessions);
    session_rings rings = {0};
    VEC_EACH (each, placed) {
        if (each == placed.items || each->shared_size != each[-1].shared_size)
            VEC_PUSH(pool, rings, (session_list){0});
        VEC_PUSH(pool, VEC_LAST(rings), each->session);
    }
    return rings;
}

static int compare_members(const void *a, const void *b)
{
    const struct series_member *x = a, *y = b;
    int order = text_compare_natural(x->name, y->name);
    order = order ? order : strcmp(x->name, y->name);
    return order ? order : COMPARE(!x->session, !y->session);
}

static int compare_choices(const void *a, const void *b)
{
    const struct series_choice *x = a, *y = b;
    int order = text_compare_natural(x->name, y->name);
    return order ? order : strcmp(x->name, y->name);
}

/* A folder is left out if one of its subfolders holds all of its captures. */
static void list_choices(struct pool *pool, struct series_index *index)
{
    struct map counts = {0}, listed = {0};
    VEC_EACH (member, index->members)
        for (size_t size = strlen(member->name); size;) {
            size = folder_size(member->name, size);
            map_claim(pool, &counts, hash_bytes(member->name, size, 0))->value++;
        }
    VEC_EACH (member, index->members)
        for (size_t size = strlen(member->name), inner = 1; size;) {
            size = folder_size(member->name, size);
            uint64_t key = hash_bytes(member->name, size, 0), count = map_get(&counts, key);
            if (count > inner && map_number(pool, &listed, key) == index->choices.count)
                VEC_PUSH(pool, index->choices,
                         (struct series_choice){size ? text_copy(pool, (struct str){member->name, size}) : WHOLE_SERIES,
                                                (int64_t)count});
            inner = count;
        }
    VEC_SORT(index->choices, compare_choices);
}

struct series_index series_list(struct pool *pool, const struct catalog *catalog)
{
    struct series_index index = {0};
    VEC_EACH (session, catalog->sessions)
        if (!(*session)->hosts.items[0].file->is_program)
            VEC_PUSH(pool, index.members,
                     (struct series_member){(*session)->name, *session, NULL, (*session)->modified_s});
    VEC_EACH (loss, catalog->losses)
        VEC_PUSH(pool, index.members, (struct series_member){loss->name, NULL, loss->reason, loss->modified_s});
    VEC_SORT(index.members, compare_members);
    list_choices(pool, &index);
    return index;
}

/* Returns the nearest folder in which the session `name` is not alone. */
static const char *series_around(const struct series_index *index, const char *name)
{
    const char *nearest = WHOLE_SERIES;
    size_t size = 0;
    VEC_EACH (choice, index->choices)
        if (!text_is(choice->name, WHOLE_SERIES) && is_under(name, choice->name) && strlen(choice->name) > size) {
            nearest = choice->name;
            size = strlen(nearest);
        }
    return nearest;
}

const char *series_resolve(struct pool *pool, const struct catalog *catalog, const struct series_index *index,
                           const char *key)
{
    if (!key) {
        VEC_EACH (session, catalog->sessions)
            if (!(*session)->hosts.items[0].file->is_program)
                return series_around(index, (*session)->name);
        return WHOLE_SERIES;
    }
    size_t size = strlen(key);
    const char *folder = text_copy(pool, (struct str){key, size - (size && key[size - 1] == '/')});
    if (text_is(folder, WHOLE_SERIES) || series_members(pool, index, folder).count)
        return folder;
    const struct catalog_session *session = catalog_find(pool, catalog, key);
    if (!session)
        fail(ERR_NOT_FOUND,
             "series: there is no session or folder of sessions \"%s\". Without it, `choices` lists the folders",
             text_shorten(pool, key, 200));
    /* A file that was opened on its own has another name than the session that holds it. */
    VEC_EACH (member, index->members)
        for (size_t i = 0; member->session && i < member->session->hosts.count; i++)
            if (member->session->hosts.items[i].file == session->hosts.items[0].file)
                return series_around(index, member->name);
    return series_around(index, session->name);
}

series_member_list series_members(struct pool *pool, const struct series_index *index, const char *series)
{
    series_member_list members = {0};
    VEC_EACH (member, index->members)
        if (is_under(member->name, series))
            VEC_PUSH(pool, members, *member);
    return members;
}

static bool is_newer(const void *members, uint32_t a, uint32_t b)
{
    int64_t a_s = ((const struct series_member *)members)[a].modified_s;
    int64_t b_s = ((const struct series_member *)members)[b].modified_s;
    return a_s != b_s ? a_s > b_s : a > b;
}

series_member_list series_keep_newest(struct pool *pool, series_member_list members, size_t count)
{
    const uint32_t *order = sorted_order(pool, members.count, is_newer, members.items);
    series_member_list kept = {0};
    for (uint32_t i = 0; i < members.count; i++)
        if (count >= members.count || is_newer(members.items, i, order[count]))
            VEC_PUSH(pool, kept, members.items[i]);
    return kept;
}
