#include "processing/read/power/columns.h"

#include <stdlib.h>

#define NVIDIA "nvidia-smi"
#define ROCM "rocm-smi"
#define AMD "amd-smi"
#define XPU "xpu-smi"

/* The known headings, spelled as keys without their units and separated by spaces. For each meaning, an earlier heading
 * is preferred to a later one. */
static const struct power_heading {
    const char *keys, *tool;
    int meaning;
    unsigned throttle;
} headings[] = {
    {"powerdraw powerdrawaverage pwr", NVIDIA, GAUGE_POWER, 0},
    {"currentsocketgraphicspackagepower averagegraphicspackagepower", ROCM, GAUGE_POWER, 0},
    {"socketpower currentsocketpower averagesocketpower", AMD, GAUGE_POWER, 0},
    {"gpupower powerusage dcgmfidevpowerusage gpupowerusage gpupowerdraw tpupower chippower devicepower boardpower "
     "power watts watt powerconsumption totalpower averagepower avgpower meanpower activepower",
     NULL, GAUGE_POWER, 0},
    {"powerdrawinstant", NVIDIA, MEANS_INSTANT_POWER, 0},
    {"dcgmfidevpowerusageinstant powerusageinstant", NULL, MEANS_INSTANT_POWER, 0},
    {"value w mean average", NULL, MEANS_VALUE, 0},
    {"enforcedpowerlimit powerlimit maxgraphicspackagepower maxpower powercap dcgmfidevenforcedpowerlimit "
     "dcgmfidevpowermgmtlimit",
     NULL, GAUGE_POWER_LIMIT, 0},
    {"temperaturegpu gtemp temperaturesensorjunction hotspottemperature temperaturehotspot hotspot "
     "temperaturesensoredge temperatureedge edge gpucoretemperature dcgmfidevgputemp gputemperature gputemp "
     "chiptemperature computediefwmaxtemperature temperature temp",
     NULL, GAUGE_TEMPERATURE, 0},
    {"temperaturememory mtemp temperaturesensormemory memorytemperature temperaturemem gpumemorytemperature "
     "dcgmfidevmemorytemp hbmfwmaxtemperature hbmtemperature",
     NULL, GAUGE_MEMORY_TEMPERATURE, 0},
    {"gpufrequency", XPU, GAUGE_CLOCK, 0},
    {"clockscurrentsm clockssm clockscurrentgraphics clocksgr pclk sclkclockspeed sclk gfxclk gfxclock gfx0clk "
     "clockgfx0clk dcgmfidevsmclock smclock gpuclock clock",
     NULL, GAUGE_CLOCK, 0},
    {"clockscurrentmemory clocksmem mclk mclkclockspeed memclock mem0clk clockmem0clk gpumemoryfrequency "
     "dcgmfidevmemclock memoryclock",
     NULL, GAUGE_MEMORY_CLOCK, 0},
    {"utilizationgpu sm gpuuse gfxactivity gfx gpuutilization dcgmfidevgpuutil", NULL, GAUGE_BUSY, 0},
    {"reasonsactive", NVIDIA, GAUGE_THROTTLE, THROTTLE_MASK},
    {"dcgmfidevclockthrottlereasons dcgmfidevclockseventreasons clockthrottlereasons currentclockthrottlereasons "
     "currentclockseventreasons",
     NULL, GAUGE_THROTTLE, THROTTLE_MASK},
    {"reasonsswpowercap reasonshwpowerbrakeslowdown pviol pptviolationstatus", NULL, GAUGE_THROTTLE, THROTTLE_POWER},
    {"reasonshwthermalslowdown reasonsswthermalslowdown tviol tviolactive phottviol vrtviol hbmtviol "
     "prochotviolationstatus socketthermalviolationstatus vrthermalviolationstatus hbmthermalviolationstatus",
     NULL, GAUGE_THROTTLE, THROTTLE_THERMAL},
    {"reasonshwslowdown", NVIDIA, GAUGE_THROTTLE, THROTTLE_HARDWARE},
    {"throttlestatus throttlereason throttled throttle vddcorefwthrottle hbmfwthrottle", NULL, GAUGE_THROTTLE,
     THROTTLE_UNSTATED},
    {"timestamp datetime time timeseriestime timestampunix unixtime unixtimestamp epoch ts elapsed elapsedtime t "
     "seconds",
     NULL, MEANS_TIME, 0},
    {"date", NULL, MEANS_DATE, 0},
    {"gpuindex gpu device card deviceid index idx gpuid chip", NULL, MEANS_INDEX, 0},
    {"pcibusid gpubusid pcibus uuid gpuuuid uniqueid serial", NULL, MEANS_IDENTITY, 0},
    {"tileid xcp", NULL, MEANS_PART, 0},
    {"hostname host node instance instancename instanceid", NULL, MEANS_MACHINE, 0},
    {"name gpuname cardseries devicename modelname", NULL, MEANS_MODEL, 0},
};

static int unit_family(int meaning)
{
    switch (meaning) {
    case MEANS_INSTANT_POWER:
    case MEANS_VALUE:
    case GAUGE_POWER_LIMIT:
        return GAUGE_POWER;
    case GAUGE_MEMORY_TEMPERATURE:
        return GAUGE_TEMPERATURE;
    case GAUGE_MEMORY_CLOCK:
        return GAUGE_CLOCK;
    default:
        return meaning;
    }
}

/* The position of `word` in a list of words separated by spaces, or -1. */
static int find_word(const char *words, const char *word, size_t size)
{
    for (int position = 0; *words; position++) {
        size_t length = strcspn(words, " ");
        if (length == size && memcmp(words, word, size) == 0)
            return position;
        words += length + (words[length] == ' ');
    }
    return -1;
}

bool power_convert(int meaning, const char *unit, double *value)
{
    static const struct {
        int kind;
        const char *keys;
        double times, over;
    } units[] = {
        {GAUGE_POWER, "w watt watts", 1, 1},
        {GAUGE_POWER, "mw milliwatts", 1, 1e3},
        {GAUGE_POWER, "uw microwatts", 1, 1e6},
        {GAUGE_POWER, "kw kilowatts", 1e3, 1},
        {GAUGE_TEMPERATURE, "c degc celsius celsiusdegree", 1, 1},
        {GAUGE_CLOCK, "mhz", 1, 1},
        {GAUGE_CLOCK, "ghz", 1e3, 1},
        {GAUGE_CLOCK, "hz", 1, 1e6},
        {GAUGE_BUSY, "pct percent", 1, 1},
        {MEANS_TIME, "s sec seconds", 1e9, 1},
        {MEANS_TIME, "ms", 1e6, 1},
        {MEANS_TIME, "us", 1e3, 1},
        {MEANS_TIME, "ns utc", 1, 1},
    };
    for (size_t i = 0; i < COUNT_OF(units) && *unit; i++)
        if (units[i].kind == unit_family(meaning) && find_word(units[i].keys, unit, strlen(unit)) >= 0) {
            *value = *value * units[i].times / units[i].over;
            return true;
        }
    return !*unit;
}

/* Removes "gpu3" or the like from the start or the end of a key, and returns the number, or -1 if there is none. */
static int take_index(struct str *key)
{
    static const char *const kinds[] = {"gpu", "tpu", "card", "device"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *at = strstr(key->data, kinds[i]);
        size_t size = strlen(kinds[i]), digits = at ? strspn(at + size, "0123456789") : 0;
        if (digits < 1 || digits > 4 || (at != key->data && at[size + digits]))
            continue;
        *key = at == key->data ? str_of(at + size + digits) : str_between(key->data, at);
        return (int)strtol(at + size, NULL, 10);
    }
    return -1;
}

struct power_column power_column_of(const char *key)
{
    enum { LONGEST_UNIT = 15, ROW_RANKS = 100 };
    struct str name = str_of(key);
    struct power_column column = {.meaning = MEANS_NOTHING, .index = take_index(&name), .unit = ""};
    if (text_starts(key, "clockseventreasons") || text_starts(key, "clocksthrottlereasons"))
        name = str_of(strstr(key, "reasons"));
    if (column.index >= 0 && !name.size)
        name = str_of("value");
    for (size_t cut = 0; cut < MIN(name.size, LONGEST_UNIT); cut++) {
        char unit[LONGEST_UNIT + 1] = {0};
        memcpy(unit, name.data + name.size - cut, cut);
        for (const struct power_heading *each = headings; each < headings + COUNT_OF(headings); each++) {
            bool takes_unit = power_convert(each->meaning, unit, &(double){0});
            int position = takes_unit ? find_word(each->keys, name.data, name.size - cut) : -1;
            if (position < 0)
                continue;
            column.meaning = each->meaning;
            column.rank = (int)(each - headings) * ROW_RANKS + position;
            column.throttle = each->throttle;
            column.tool = each->tool;
            memcpy(column.unit, unit, sizeof unit);
            return column;
        }
    }
    return column;
}

bool power_column_is_known(const char *key)
{
    return power_column_of(key).meaning != MEANS_NOTHING;
}
