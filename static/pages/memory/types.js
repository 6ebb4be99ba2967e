// types.js - the replies of the views about the compiler's memory plan and memory at run time. Only the type checker
// reads this file.

/** @import { Buckets, Values } from '../../widgets/curves.js' */
/** @import { ModuleChoice } from '../program/types.js' */

/**
 * @typedef {{time_ns: number, event: string | null, in_use_bytes: number, allocated_bytes: number,
 *   reserved_bytes: number | null, fragmentation: number | null}} Moment
 */

/**
 * @typedef {Moment & {action: 'allocate' | 'free' | 'fail', size_bytes: number | null, name: string | null,
 *   device_free_bytes?: number | null}} Change
 */

/** @typedef {{address: string, fill: string, event: string}} Segment */

/** @typedef {{size_bytes: number, unused_bytes: number, stranded_bytes: number, largest_free_bytes: number}} SegmentTotals */

/**
 * @typedef {{trend: 'unknown' | 'steady' | 'released' | 'growing', step_count: number, total_bytes: number | null,
 *   per_step_bytes: number | null, steps_left: number | null}} Growth
 */

/**
 * @typedef {{id: string, name: string, host: string, device: string | null, runtime: string, relative: boolean,
 *   event_count: number, has_segments: boolean, first_ns: number, last_ns: number,
 *   peak_bytes: number, peak_is_lower_bound: boolean, end_bytes: number, lifetime_peak_bytes: number | null,
 *   capacity_bytes: number | null, device_bytes: number | null, peak: Moment, growth: Growth, failures: Change[],
 *   failure_count: number, notes: string[]}} Allocator
 */

/**
 * @typedef {Buckets & {in_use_bytes: Values, allocated_bytes: Values, reserved_bytes: Values | null,
 *   fragmentation: Values | null, events: Change[] | null}} Curve
 */

/**
 * @typedef {{id: string, name: string, kind: string, count: number | null, size_bytes: number, start_ns: number | null,
 *   end_ns: number | null, op: string | null, program_id: string | null, module: string | null,
 *   scope: string | null, source: string | null, event: string | null}} Allocation
 */

/**
 * @typedef {{name: string, start_ns: number, duration_ns: number, least_bytes: number, peak_bytes: number,
 *   end_bytes: number}} StepMemory
 */

/** @typedef {{size_bytes: number, padding_bytes: number, count: number}} Part */

/**
 * @typedef {ModuleChoice & {memory_space: number, memory_spaces: {id: number, name: string, allocated_bytes: number}[],
 *   peak_bytes: number, allocated_bytes: number, fragmentation_bytes: number, padding_bytes: number,
 *   aliased_bytes: number, capacity_bytes: number | null, parts: Record<string, Part>, peak_point: number,
 *   peak_op: string, op_point: number | null, points: {ops: string[], used_bytes: number[]}}} Plan
 */

/**
 * @typedef {{name: string, kind: string, count: number, size_bytes: number, unpadded_bytes: number,
 *   padding_bytes: number, id: number, shape: string | null, op: string | null, opcode: string | null,
 *   scope: string | null, framework_op: string | null, source: string | null, source_op: string | null,
 *   offset_bytes: number, first_point: number, last_point: number, note: string | null}} Buffer
 */

export {};
