// program/types.js - the replies of the views on compiled programs (docs/programs.md). Only the type checker reads this.

/** @typedef {{name: string, program_id: string | null, stages: string[], size_bytes: number, total_ns: number | null}} Module */
/** @typedef {{unavailable?: string, module: string, program_id: string | null, stage: string, stages: string[]}} Chosen */
/** @typedef {{size_bytes: number, padding_bytes: number, count: number}} Part */

/**
 * @typedef {Chosen & {memory_space: number, memory_spaces: {id: number, name: string, allocated_bytes: number}[],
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

/**
 * @typedef {{name: string, opcode: string, detail: string | null, shape: string, result_bytes: number, transfer_bytes: number | null,
 *   computation: string, fusion: string | null, sharding: string | null, replica_groups: string | null,
 *   scope: string | null, framework_op: string | null, source: string | null, count: number | null,
 *   self_ns: number | null, total_ns: number | null}} InstructionRow
 */

/**
 * @typedef {InstructionRow & {text: string, caller: string | null, operands: string[], users: string[],
 *   calls: string[], meanwhile: string[] | null, stack: string[]}} Instruction
 */

/**
 * @typedef {{name: string, opcode: string, detail: string | null, shape: string, self_ns: number | null,
 *   inside: number | null, can_open: boolean, is_open: boolean, hidden_operands: number, hidden_users: number,
 *   x: number, y: number, width: number, height: number}} GraphNode
 */

/**
 * @typedef {Chosen & {op: string, hottest_ns: number | null, layout_problem: string | null, nodes: GraphNode[],
 *   edges: {from: number, to: number, path: number[]}[], is_cut: boolean, instruction: Instruction}} Graph
 */

export {};
