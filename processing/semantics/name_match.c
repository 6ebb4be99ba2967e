#include "processing/semantics/name_match.h"

#include <ctype.h>
#include <strings.h>

bool name_has_any_case(const char *name, const char *const *parts)
{
    for (; *parts; parts++)
        if (strcasestr(name, *parts))
            return true;
    return false;
}

bool name_has_stem(const char *name, const char *const *stems)
{
    /* strchr() also finds the terminator, which covers a name that is the stem alone. */
    for (; *stems; stems++)
        if (text_starts(name, *stems) && strchr(".- ", name[strlen(*stems)]))
            return true;
    return false;
}

bool name_has_word(const char *identifier, const char *const *words)
{
    for (const char *at = identifier; *at;) {
        size_t size = 0;
        while (isalpha((unsigned char)at[size]) &&
               !(size > 0 && isupper((unsigned char)at[size]) && islower((unsigned char)at[size - 1])))
            size++;
        for (const char *const *word = words; size && *word; word++)
            if (strlen(*word) == size && strncasecmp(at, *word, size) == 0)
                return true;
        at += MAX(size, 1);
    }
    return false;
}

bool is_one_of_words(const char *word, const char *words)
{
    size_t size = strlen(word);
    for (const char *at = words; size && (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[size] == ' ')
            return !strchr(word, ' ');
    return false;
}

bool name_has_token(const char *name, const char *token)
{
    size_t size = strlen(token);
    for (const char *at = name; *at; at++)
        if ((at == name || !isalnum((unsigned char)at[-1])) && strncasecmp(at, token, size) == 0 &&
            !isalnum((unsigned char)at[size]))
            return true;
    return false;
}

size_t function_name_size(const char *signature)
{
    size_t size = strcspn(signature, "<(");
    while (text_starts(signature + size, "(anonymous namespace)"))
        size += 1 + strcspn(signature + size + 1, "<(");
    return size;
}
