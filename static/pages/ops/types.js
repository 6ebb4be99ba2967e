// types.js - the replies of the views about ops and kernels. Only the type checker reads this file.

/** @import { Rows } from '../../base/types.js' */
/** @import { Cost, RoofComparison } from '../../widgets/types.js' */
/** @import { Group } from '../../widgets/within.js' */

/**
 * @typedef {Cost & {id: string, name: string, short_name: string, program_id: string | null, module: string | null, category: string | null,
 *   activity: string, scope: string | null, source: string | null, count: number, total_ns: number, self_ns: number,
 *   share: number, mean_ns: number, p50_ns: number, p99_ns: number, rematerialized_ns: number | null,
 *   forward_ns: number | null, backward_ns: number | null, owner: string | null}} Op
 */

/**
 * @typedef {RoofComparison & {id?: string, op_id?: string, within?: string, name: string, short_name?: string, type: string,
 *   self_ns?: number, direct_ns?: number, share?: number, count?: number,
 *   backward_ns?: number | null, rematerialized_ns?: number | null, flops?: number | null,
 *   bytes?: number | null, activity?: string, category?: string, program_id?: string | null,
 *   children?: OpNode[]}} OpNode
 */

/** @typedef {{id: string, host: string, device: string | null, start_ns: number, duration_ns: number}} Run */

/** @typedef {{from_ns: number, to_ns: number, count: number, event: string | null}} Bin */

/**
 * @typedef {Op & {hlo: string | null, stack: string[], fused: string[], histogram: Bin[],
 *   in_program: boolean, cost_ns: number | null, side: string, within?: Group[],
 *   sources: {id: string, source: string | null, count: number, self_ns: number}[],
 *   shapes: {shapes: string, types: string | null, count: number, total_ns: number}[],
 *   kernels: {name: string, short_name: string, count: number, total_ns: number,
 *     kernel_id: string | null, longest: string}[],
 *   runs: Rows<Run>}} OpCard
 */

/**
 * @typedef {{name: string, activity: string, count: number, total_ns: number, share: number, mean_ns: number,
 *   grid: unknown, block: unknown, grid_blocks: number | null, block_threads: number | null,
 *   tensor_core: string, op: string | null, program_id: string | null,
 *   op_count: number, owner: string | null, longest: string, id: string, op_id: string | null}} Kernel
 */

export {};
