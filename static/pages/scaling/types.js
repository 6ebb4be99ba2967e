// types.js - the reply of the view `scaling`. Only the type checker reads this file.

/**
 * @typedef {number | null} OptionalNumber
 * @typedef {{name: string, sessions: string, remarks: string, device_count: number, step_ns: number,
 *   ideal_ns: OptionalNumber, gap_ns: OptionalNumber, speedup: OptionalNumber, ideal_speedup: number,
 *   efficiency_share: OptionalNumber, efficiency_low_share: OptionalNumber, efficiency_high_share: OptionalNumber,
 *   if_strong_share: OptionalNumber, if_weak_share: OptionalNumber, main_loss: string | null,
 *   main_collective: string | null} & Record<string, any>} ScalingRun
 * @typedef {{run_number: number, name: string, collective: string | null, time_ns: number, ideal_ns: number,
 *   loss_ns: number, loss_low_ns: OptionalNumber, loss_high_ns: OptionalNumber, share: number}} Loss
 * @typedef {{rows: ScalingRun[], losses: Loss[], left_out: {name: string, reason: string}[], scaling: string | null,
 *   summary: string, basis: string, notes: string[], unavailable?: string}} Scaling
 */

export {};
