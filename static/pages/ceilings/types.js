// types.js - the reply of the view `ceilings`. Only the type checker reads this file.

/**
 * @typedef {{key: string, title: string, unit: 'flops_per_s' | 'bytes_per_s' | 'bytes'}} CeilingKind
 * @typedef {CeilingKind & {value: number, origin: string, datasheet: number | null, datasheet_source: string | null,
 *   measured: number | null, measured_source: string | null}} CeilingValue
 * @typedef {{flops_per_s: number | null, bytes_per_s: number | null}} Roof
 * @typedef {Roof & {source: string | null, data_type: string, name: string, chip: string | null,
 *   datasheet: Roof | null, measured: Roof | null, figures: CeilingValue[], notes: string[]}} Ceilings
 * @typedef {{ceilings: Ceilings, chips: {key: string, name: string}[], known_figures: CeilingKind[]}} CeilingChoices
 */

export {};
