/* tables.c - the tables of the parallelism feature. processing/analysis/tables/tables.def lists them. */
#include "processing/analysis/parallelism/experts.h"
#include "processing/analysis/parallelism/megascale.h"
#include "processing/analysis/parallelism/pipeline.h"
#include "processing/model/table.h"

// clang-format off
#define PIPELINE_TIME_COLUMNS \
    COLUMN("duration_ns", CELL_TIME, times.duration_ps, UNIT_NS, \
           "The time from a worker's first work to its last, which the next five parts add up to."), \
    COLUMN("work_ns", CELL_TIME, times.work_ps, UNIT_NS, "The time in kernels and ops other than collectives."), \
    COLUMN("bubble_ns", CELL_TIME, times.bubble_ps, UNIT_NS, \
           "The exposed time in transfers between stages, and in waits for another stage in other collectives."), \
    COLUMN("waiting_ns", CELL_TIME, times.waiting_ps, UNIT_NS, \
           "The exposed time in waits for other workers of the same stage."), \
    COLUMN("communication_ns", CELL_TIME, times.communication_ps, UNIT_NS, \
           "The rest of the exposed time in collectives."), \
    COLUMN("idle_ns", CELL_TIME, times.idle_ps, UNIT_NS, "The time with neither work nor a collective."), \
    COLUMN("work_share", CELL_NUMBER, times.work_share, UNIT_SHARE, "The work divided by the duration."), \
    COLUMN("bubble_share", CELL_NUMBER, times.bubble_share, UNIT_SHARE, "The bubble divided by the duration.")
#define DEVICE_COLUMNS \
    KEY_COLUMN("id", CELL_TEXT, id, UNIT_NONE, "The names of the host and the device."), \
    COLUMN("host", CELL_NAME, host, UNIT_NONE, "The device's host."), \
    COLUMN("label", CELL_SEARCHED, label, UNIT_NONE, "What sentences and pages call the host."), \
    COLUMN("device", CELL_NAME, device, UNIT_NONE, "The device's name.")
#define STALL_COLUMN \
    COLUMN("total_stall_ns", CELL_TIME, total_stall_ps, UNIT_NS, \
           "The time in the ops send, send-done, recv and recv-done, summed over devices.")
#define MESSAGE_COLUMNS \
    COLUMN("message_count", CELL_NUMBER, message_count, UNIT_NONE, "How many messages arrived over the network."), \
    COLUMN("received_bytes", CELL_NUMBER, received_bytes, UNIT_BYTES, "The sum of those messages."), \
    COLUMN("received_bytes_per_s", CELL_NUMBER, received_bytes_per_s, UNIT_BYTES_PER_S, \
           "What a host receives, divided by the time in which any of those messages is in flight."), \
    COLUMN("latency_ns", CELL_TIME, latency_ps, UNIT_NS, "The mean time that one of those messages is in flight."), \
    COLUMN("longest_latency_ns", CELL_TIME, longest_latency_ps, UNIT_NS, "The longest such time."), \
    COLUMN("sent_bytes", CELL_NUMBER, sent_bytes, UNIT_BYTES, \
           "The sum of the messages that were sent. Only the Megascale Trace plane records them."), \
    COLUMN("sent_bytes_per_s", CELL_NUMBER, sent_bytes_per_s, UNIT_BYTES_PER_S, \
           "What a host sends, divided by the time in which it is sending any of those messages.")
// clang-format on

#define ROW struct pipeline_worker_row
static const struct column pipeline_columns[] = {
    DEVICE_COLUMNS,
    COLUMN("pipeline", CELL_COUNT, pipeline, UNIT_NONE, "The number of the worker's pipeline, from 0."),
    COLUMN("stage", CELL_COUNT, stage, UNIT_NONE, "The worker's position in its pipeline, from 0."),
    COLUMN("standing", CELL_SEARCHED, standing, UNIT_NONE,
           "`slow worker` if it computes a tenth longer than its stage's median worker, `slow stage` if its stage is "
           "slow, and otherwise null."),
    PIPELINE_TIME_COLUMNS,
};
DEFINE_TABLE(pipeline, NULL, "How each worker of a pipeline spends its time, by rank.");
#undef ROW

#define ROW struct pipeline_stage_row
static const struct column pipeline_stages_columns[] = {
    COLUMN("stage", CELL_COUNT, stage, UNIT_NONE, "The stage's position, from 0."),
    COLUMN("worker_count", CELL_COUNT, worker_count, UNIT_NONE, "How many workers the means are over."),
    COLUMN(
        "standing", CELL_SEARCHED, standing, UNIT_NONE,
        "`slow stage` if its median worker computes a tenth longer than that of the median stage, and otherwise null."),
    PIPELINE_TIME_COLUMNS,
};
DEFINE_TABLE(pipeline_stages, NULL, "How each stage of the pipelines spends its time, as means over its workers.");
#undef ROW

#define ROW struct pipeline_report
static const struct column pipeline_totals_columns[] = {
    COLUMN("pipeline_count", CELL_COUNT, pipeline_count, UNIT_NONE, "How many pipelines have a recorded worker."),
    COLUMN("stage_count", CELL_COUNT, stage_count, UNIT_NONE, "How many stages the longest of them has."),
    COLUMN("source", CELL_TEXT, source, UNIT_NONE,
           "Where the stages come from: the process `groups`, or the `transfers` that end together."),
    PIPELINE_TIME_COLUMNS,
    COLUMN("slow_stage", CELL_NUMBER, slow_stage, UNIT_NONE, "The slowest of the slow stages; null if none is slow."),
    COLUMN("slow_worker", CELL_TEXT, slow_worker, UNIT_NONE,
           "The host of the slowest of the slow workers; null if none is slow."),
    COLUMN("excess_ns", CELL_TIME, excess_ps, UNIT_NS,
           "The busiest worker's work beyond the mean worker's, which is about what even work would save."),
    COLUMN("verdict", CELL_TEXT, verdict, UNIT_NONE, "Sentences on the slow stage and the slow worker."),
};
DEFINE_TABLE(pipeline_totals, NULL, "One row with the means over all workers of the pipelines, and the verdict.");
#undef ROW

#define ROW struct expert_row
static const struct column experts_columns[] = {
    DEVICE_COLUMNS,
    COLUMN("expert_ns", CELL_TIME, expert_ps, UNIT_NS, "The time in the ops of routed experts."),
    COLUMN("load", CELL_NUMBER, load, UNIT_NONE,
           "That time divided by the mean over the members of the device's exchanges; null if no other member was "
           "recorded."),
    COLUMN("busiest_share", CELL_NUMBER, busiest_share, UNIT_SHARE,
           "The share of its exchanges in which no member had more work."),
    COLUMN("waiting_ns", CELL_TIME, waiting_ps, UNIT_NS,
           "The exposed wait in exchanges, as far as the busiest member's extra work explains it."),
    COLUMN("received_bytes", CELL_NUMBER, received_bytes, UNIT_BYTES,
           "What the all-to-alls before the experts brought; null unless PyTorch recorded their sizes."),
    COLUMN("received_load", CELL_NUMBER, received_load, UNIT_NONE, "Those bytes divided by the mean over the members."),
};
DEFINE_TABLE(experts, "-load",
             "Each device's work in routed experts, against the devices with which it exchanges tokens.");
#undef ROW

#define ROW struct expert_report
static const struct column experts_totals_columns[] = {
    COLUMN("expert_ns", CELL_TIME, expert_ps, UNIT_NS,
           "The time in the ops of routed experts, as a mean over devices."),
    COLUMN("waiting_ns", CELL_TIME, waiting_ps, UNIT_NS, "The wait for busier members, as a mean over devices."),
    COLUMN("exchange_count", CELL_COUNT, exchange_count, UNIT_NONE,
           "How many instances of collectives follow work in experts and have several recorded members."),
    COLUMN("imbalance", CELL_NUMBER, imbalance, UNIT_NONE,
           "The work of the busiest member divided by that of the mean member, each summed over exchanges."),
    COLUMN("busiest", CELL_TEXT, busiest, UNIT_NONE,
           "The id of the device with the highest load; null if that is below 1.1."),
    COLUMN("verdict", CELL_TEXT, verdict, UNIT_NONE, "Sentences on the imbalance and its cause."),
};
DEFINE_TABLE(experts_totals, NULL, "One row with the imbalance among experts.");
#undef ROW

#define ROW struct megascale_row
static const struct column megascale_columns[] = {
    KEY_COLUMN("name", CELL_NAME, name, UNIT_NONE, "The transfer's rendezvous."),
    COLUMN("type", CELL_SEARCHED, type, UNIT_NONE, "What the transfer does, such as an all-reduce."),
    COLUMN("group_size", CELL_NUMBER, group_size, UNIT_NONE, "How many devices take part in one run."),
    COLUMN("count", CELL_COUNT, count, UNIT_NONE,
           "How many runs were recorded from their send to their recv-done, on all devices."),
    STALL_COLUMN,
    COLUMN("send_ns", CELL_TIME, send_ps, UNIT_NS, "The part of that time in send."),
    COLUMN("send_done_ns", CELL_TIME, send_done_ps, UNIT_NS, "The part in send-done."),
    COLUMN("recv_ns", CELL_TIME, recv_ps, UNIT_NS, "The part in recv."),
    COLUMN("recv_done_ns", CELL_TIME, recv_done_ps, UNIT_NS, "The part in recv-done."),
    COLUMN("observed_ns", CELL_TIME, observed_ps, UNIT_NS,
           "The mean time from the start of send to the end of recv-done."),
    COLUMN("stall_ns", CELL_TIME, stall_ps, UNIT_NS, "The mean time of a run in its four ops."),
    COLUMN(
        "slack_ns", CELL_TIME, slack_ps, UNIT_NS,
        "The mean time from send to recv-done that the device spends outside the ops of any transfer between slices."),
    COLUMN("size_bytes", CELL_NUMBER, bytes, UNIT_BYTES, "What a device has to send over the network in one run."),
    COLUMN("required_bytes_per_s", CELL_NUMBER, required_bytes_per_s, UNIT_BYTES_PER_S,
           "That size divided by the slack: the rate for each device at which the transfer would be hidden."),
    MESSAGE_COLUMNS,
    COLUMN("worst_host", CELL_TEXT, worst_host, UNIT_NONE, "The host of the run that stalled longest."),
    COLUMN("worst_start_ns", CELL_TIME, worst_start_ps, UNIT_NS, "When that run's send starts."),
    COLUMN("worst_ns", CELL_TIME, worst_ps, UNIT_NS, "That run's observed time."),
};
DEFINE_TABLE(megascale, "-total_stall_ns", "Each transfer between TPU slices: its stall, its slack, and its messages.");

static const struct column megascale_hosts_columns[] = {
    KEY_COLUMN("name", CELL_NAME, name, UNIT_NONE, "The host's name."),
    COLUMN("label", CELL_SEARCHED, label, UNIT_NONE, "What sentences and pages call the host."),
    STALL_COLUMN,
    MESSAGE_COLUMNS,
};
DEFINE_TABLE(megascale_hosts, "-total_stall_ns", "Each host's stalls and messages in transfers between TPU slices.");

static const struct column megascale_totals_columns[] = {
    STALL_COLUMN,
    MESSAGE_COLUMNS,
};
DEFINE_TABLE(megascale_totals, NULL, "One row with the stalls and messages of all transfers between TPU slices.");
#undef ROW
