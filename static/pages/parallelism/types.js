// types.js - the replies of the views about pipelines, experts and slices. Only the type checker reads this file.

/** @import { Rows } from '../../base/types.js' */

/**
 * @typedef {{duration_ns: number, work_ns: number, bubble_ns: number, waiting_ns: number, communication_ns: number,
 *   idle_ns: number, work_share: number, bubble_share: number}} PipelineTimes
 * @typedef {PipelineTimes & {stage: number, worker_count: number, standing: string | null}} Stage
 * @typedef {{id: string, host: string, label: string, device: string}} DeviceRow
 * @typedef {PipelineTimes & DeviceRow & {pipeline: number, stage: number, standing: string | null}} Worker
 */

/**
 * @typedef {Rows<Worker> & PipelineTimes & {pipeline_count: number, stage_count: number, slow_stage: number | null,
 *   slow_worker: string | null, excess_ns: number | null, verdict: string, stages: Stage[]}} Pipeline
 */

/**
 * @typedef {DeviceRow & {expert_ns: number, load: number | null, waiting_ns: number | null}} ExpertDevice
 * @typedef {Rows<ExpertDevice> & {expert_ns: number, waiting_ns: number | null, exchange_count: number,
 *   imbalance: number | null, busiest: string | null, verdict: string}} Experts
 */

/**
 * @typedef {{total_stall_ns: number | null, message_count: number | null, received_bytes: number | null,
 *   received_bytes_per_s: number | null, latency_ns: number | null, longest_latency_ns: number | null,
 *   sent_bytes: number | null, sent_bytes_per_s: number | null}} Traffic
 * @typedef {Traffic & {name: string, worst_host: string | null, worst_start_ns: number, worst_ns: number}} Transfer
 * @typedef {Rows<Transfer> & Traffic & {device_count: number,
 *   hosts: (Traffic & {name: string, label: string})[]}} Megascale
 */

export {};
