/* tables.c - the tables of the fleet feature. processing/analysis/tables/tables.def lists them. */
#include "processing/analysis/fleet/communication.h"
#include "processing/analysis/fleet/host_rows.h"

#include "processing/analysis/fleet/instance_rows.h"
#include "processing/analysis/fleet/missing_hosts.h"
#include "processing/model/table.h"

/* How the total of a struct communication_times divides. */
// clang-format off
#define COMMUNICATION_PART_COLUMNS \
    COLUMN("hidden_ns", CELL_TIME, times.hidden_ps, UNIT_NS, "The total less the exposed time."), \
    COLUMN("exposed_ns", CELL_TIME, times.exposed_ps, UNIT_NS, \
           "The part of the total in which no other kernel or op runs on that device. A memcpy hides nothing."), \
    COLUMN("waiting_ns", CELL_TIME, times.waiting_ps, UNIT_NS, \
           "The time from each call's start to the start of the last member; null if no other member was recorded."), \
    COLUMN("moving_ns", CELL_TIME, times.moving_ps, UNIT_NS, \
           "The time in the calls after the last member has started; null if no other member was recorded.")
#define COMMUNICATION_BOUND_COLUMNS \
    COLUMN("at_least", CELL_NAMES, times.at_least, UNIT_NONE, \
           "The figures that may be higher, because members were not recorded or the real link may be slower."), \
    COLUMN("at_most", CELL_NAMES, times.at_most, UNIT_NONE, \
           "The figures that may be lower, because members were not recorded.")
// clang-format on

#define ROW struct collective_row
static const struct column communication_columns[] = {
    KEY_COLUMN("id", CELL_TEXT, id, UNIT_NONE, "The collective's id, which the view `collective` takes."),
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "The name of the collective's op or kernel."),
    COLUMN("type", CELL_SEARCHED, type, UNIT_NONE, "What the collective does, such as an all-reduce."),
    COLUMN("program_id", CELL_TEXT, program_id, UNIT_NONE, "The id of the collective's compiled program."),
    COLUMN("group", CELL_SEARCHED, group, UNIT_NONE, "The process group or replica groups that take part."),
    COLUMN("axis", CELL_SEARCHED, axis, UNIT_NONE,
           "The mesh axes along which the collective runs, or the description of its process group; null if the "
           "capture records no name."),
    COLUMN("group_shape", CELL_SEARCHED, group_shape, UNIT_NONE,
           "How many members the group has, and how far apart their numbers are: `4 devices, stride 2`."),
    COLUMN("group_size", CELL_NUMBER, group_size, UNIT_NONE, "How many members take part in one instance."),
    COLUMN("size_bytes", CELL_NUMBER, bytes, UNIT_BYTES,
           "The larger of a member's input and output, as a mean over calls."),
    COLUMN("count", CELL_COUNT, count, UNIT_NONE, "How many calls there are on all devices."),
    COLUMN("total_ns", CELL_TIME, times.total_ps, UNIT_NS, "The sum of the calls."),
    COMMUNICATION_PART_COLUMNS,
    COLUMN("p50_ns", CELL_TIME, p50_ps, UNIT_NS, "The median length of a call."),
    COLUMN("p99_ns", CELL_TIME, p99_ps, UNIT_NS, "The 99th percentile of the length of a call."),
    COLUMN("longest_wait_ns", CELL_TIME, longest_wait_ps, UNIT_NS, "The longest that any member waited."),
    COLUMN("bus_bytes_per_s", CELL_NUMBER, bus_bytes_per_s, UNIT_BYTES_PER_S,
           "What a member sends, divided by the time spent moving data."),
    COLUMN("link", CELL_TEXT, link, UNIT_NONE,
           "What the data crosses: `interconnect`, or `dcn` between slices or nodes; null if the capture does not show "
           "where the members are."),
    COLUMN("ceiling_bytes_per_s", CELL_NUMBER, ceiling_bytes_per_s, UNIT_BYTES_PER_S,
           "The device's ceiling for that link."),
    COLUMN("ceiling_share", CELL_NUMBER, ceiling_share, UNIT_SHARE, "The bus rate divided by that ceiling."),
    COLUMN("ceiling_source", CELL_TEXT, ceiling_source, UNIT_NONE, "Where that ceiling comes from."),
    COMMUNICATION_BOUND_COLUMNS,
};
DEFINE_TABLE(communication, "-exposed_ns", "Each collective's time, summed over its calls on all devices.");
#undef ROW

#define ROW struct axis_row
static const struct column communication_axes_columns[] = {
    KEY_COLUMN("name", CELL_NAME, name, UNIT_NONE, "The axis or, if it has no name, the shape of its groups."),
    COLUMN("axis", CELL_TEXT, axis, UNIT_NONE,
           "The mesh axes, or the description of the process group; null if the capture records no name."),
    COLUMN("group_shape", CELL_SEARCHED, group_shape, UNIT_NONE,
           "The shape of the groups; null if it is unknown, or varies."),
    COLUMN("types", CELL_NAMES, types, UNIT_NONE, "What the collectives do."),
    COLUMN("collective_count", CELL_COUNT, collective_count, UNIT_NONE, "How many rows of `communication` are summed."),
    COLUMN("count", CELL_COUNT, count, UNIT_NONE, "How many calls there are on all devices."),
    COLUMN("total_ns", CELL_TIME, times.total_ps, UNIT_NS, "The sum of the calls."),
    COMMUNICATION_PART_COLUMNS,
    COMMUNICATION_BOUND_COLUMNS,
};
DEFINE_TABLE(communication_axes, "-exposed_ns",
             "The time in collectives by mesh axis or process group, summed over devices.");
#undef ROW

#define ROW struct communication
static const struct column communication_totals_columns[] = {
    COLUMN("total_ns", CELL_TIME, times.total_ps, UNIT_NS, "The union of each device's collectives."),
    COMMUNICATION_PART_COLUMNS,
    COLUMN("device_count", CELL_COUNT, device_count, UNIT_NONE, "How many devices ran any collective."),
    COMMUNICATION_BOUND_COLUMNS,
};
DEFINE_TABLE(communication_totals, NULL, "One row with the time in all collectives, summed over devices.");
#undef ROW

#define ROW struct communication_step
static const struct column communication_steps_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "The step's name or number."),
    COLUMN("start_ns", CELL_TIME, start_ps, UNIT_NS, "When the step starts."),
    COLUMN("duration_ns", CELL_TIME, duration_ps, UNIT_NS, "The step's length."),
    COLUMN("total_ns", CELL_TIME, times.total_ps, UNIT_NS, "The union of a device's collectives in the step."),
    COMMUNICATION_PART_COLUMNS,
    COLUMN("device_count", CELL_COUNT, device_count, UNIT_NONE, "How many devices the means are over."),
    COMMUNICATION_BOUND_COLUMNS,
    COLUMN("id", CELL_TEXT, id, UNIT_NONE, "The id by which `step` selects the step."),
};
DEFINE_TABLE(communication_steps, NULL, "The time in collectives in each step, as means over devices.");
#undef ROW

#define ROW struct instance_row
static const struct column collective_columns[] = {
    KEY_COLUMN("instance", CELL_COUNT, number, UNIT_NONE, "The instance's number, from 1, whatever is selected."),
    COLUMN("step", CELL_SEARCHED, step, UNIT_NONE, "The name of the step in which the instance lies."),
    COLUMN("start_ns", CELL_TIME, start_ps, UNIT_NS, "When the first member starts."),
    COLUMN("duration_ns", CELL_TIME, duration_ps, UNIT_NS,
           "The time from the first member's start to the last member's end."),
    COLUMN("waiting_ns", CELL_TIME, wait_ps, UNIT_NS,
           "The time from the first member's start to the last member's start."),
    COLUMN("moving_ns", CELL_TIME, moving_ps, UNIT_NS,
           "The time from the last member's start to the last member's end."),
    COLUMN("members", CELL_COUNT, members, UNIT_NONE, "How many members were recorded."),
    COLUMN("first_host", CELL_TEXT, first_host, UNIT_NONE, "The host of the member that started first."),
    COLUMN("last_host", CELL_NAME, last_host, UNIT_NONE, "The host of the member that started last."),
    COLUMN("last_device", CELL_TEXT, last_device, UNIT_NONE, "The device of the member that started last."),
};
DEFINE_TABLE(collective, NULL,
             "The instances of one collective, in time order. An instance is the matching calls of all its members.");
#undef ROW

#define ROW struct participant_row
static const struct column collective_members_columns[] = {
    COLUMN("host", CELL_NAME, host, UNIT_NONE, "The member's host."),
    COLUMN("device", CELL_NAME, device, UNIT_NONE, "The member's device."),
    COLUMN("start_ns", CELL_TIME, start_ps, UNIT_NS, "When the member's call starts."),
    COLUMN("duration_ns", CELL_TIME, duration_ps, UNIT_NS, "The length of the call."),
    COLUMN("waiting_ns", CELL_TIME, wait_ps, UNIT_NS,
           "The time from the call's start to the start of the last member."),
    COLUMN("exposed_ns", CELL_TIME, exposed_ps, UNIT_NS,
           "The part of the call in which no other kernel or op runs on the device."),
    COLUMN("track", CELL_TEXT, track, UNIT_NONE, "The id of the track on which the call begins."),
};
DEFINE_TABLE(collective_members, NULL, "The members of one instance of a collective, by host and device.");
#undef ROW

#define ROW struct host_row
static const struct column hosts_columns[] = {
    KEY_COLUMN("name", CELL_NAME, name, UNIT_NONE, "The host's name, from its file's name."),
    COLUMN("label", CELL_SEARCHED, label, UNIT_NONE,
           "What sentences and pages call the host: `rank 1` if its file states a rank, and otherwise its name."),
    COLUMN("number", CELL_COUNT, number, UNIT_NONE,
           "The host's position in the session, which changes when other hosts arrive."),
    COLUMN("rank", CELL_NUMBER, rank, UNIT_NONE, "The host's rank in the job, if its file states one."),
    COLUMN("device_count", CELL_COUNT, device_count, UNIT_NONE, "How many of the host's devices the means are over."),
    COLUMN("standing", CELL_SEARCHED, standing, UNIT_NONE,
           "`straggler` for the host that the others wait for, `late` for another that stands out, "
           "`suspect` for the latest host where the evidence is too weak to name it, and otherwise null."),
    COLUMN("late_ns", CELL_TIME, late_ps, UNIT_NS,
           "The time from the median member's start to that of this host's last device, as far as the median member "
           "had nothing else to run, summed over instances. Instances in flight together count once."),
    COLUMN("last_share", CELL_NUMBER, last_share, UNIT_SHARE,
           "The share of the host's instances to which it came last."),
    COLUMN("waiting_ns", CELL_TIME, means_ps[MEASURE_WAITING], UNIT_NS,
           "The time spent waiting for other members of collectives, as a mean over the host's devices."),
    COLUMN("work_ns", CELL_TIME, means_ps[MEASURE_WORK], UNIT_NS,
           "The time in kernels and ops other than collectives, as a mean over the host's devices."),
    COLUMN("communication_ns", CELL_TIME, means_ps[MEASURE_TOTAL], UNIT_NS,
           "The time in collectives, as a mean over the host's devices."),
    COLUMN("exposed_ns", CELL_TIME, means_ps[MEASURE_EXPOSED], UNIT_NS,
           "The time in collectives that nothing hides, as a mean over the host's devices."),
    COLUMN("step_ns", CELL_TIME, means_ps[MEASURE_STEP], UNIT_NS,
           "A step's length on the timeline's clock, as a mean over the host's devices."),
    COLUMN("clock_offset_ns", CELL_TIME, offset_ps, UNIT_NS,
           "What is added to the host's times, in the middle of the session."),
    COLUMN(
        "clock_drift_ppm", CELL_NUMBER, drift_ppm, UNIT_NONE,
        "How much the estimated offset grows, in microseconds each second. It is 0 unless the clock clearly drifts."),
    COLUMN(
        "clock_estimate_ns", CELL_TIME, estimate_ps, UNIT_NS,
        "The offset that the matched ends of collectives suggest, measured from the median host. It needs 3 matches."),
    COLUMN("clock_uncertainty_ns", CELL_TIME, uncertainty_ps, UNIT_NS, "How far that estimate may be off."),
    COLUMN("clock_matches", CELL_COUNT, clock_matches, UNIT_NONE, "How many collectives the estimate rests on."),
};
DEFINE_TABLE(hosts, NULL, "Each host's lateness, time and clock.");
#undef ROW

#define ROW struct missing_host
static const struct column missing_hosts_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "The name of the host, or of several hosts."),
    COLUMN("label", CELL_SEARCHED, label, UNIT_NONE, "What sentences and pages call the host."),
    COLUMN("state", CELL_TEXT, state, UNIT_NONE, "`failed`, `partial`, `empty` or `absent`."),
    COLUMN("reason", CELL_TEXT, reason, UNIT_NONE, "A sentence on what is missing."),
};
DEFINE_TABLE(missing_hosts, NULL, "The hosts that the session lacks, wholly or in part.");
#undef ROW
