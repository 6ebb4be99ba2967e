// ceilings.js - the Ceilings page: a device's peak rates with their sources, and the results of microbenchmarks.
// URL state: chip, peak, roof, and sort and q for the measurements.

/** @import { Page, Rows } from '../../base/types.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { Measurement } from './ceiling_plots.js' */
/** @import { Ceilings, CeilingValue } from './types.js' */
import { getJson } from '../../base/api.js';
import { ceilingParams, scopeParams } from '../../base/url.js';
import { ROW_LIMIT } from '../../widgets/columns.js';
import { button, card, codeBlock, fill, h, heading, stat } from '../../widgets/dom.js';
import { plural, units } from '../../widgets/format.js';
import { Table } from '../../widgets/table.js';
import { figure, unknown } from '../../widgets/values.js';
import { areaCards, AREAS, rateOf, sizeOf } from './ceiling_plots.js';
import { CEILING_UNITS, ceilingNotes, ceilingsEditor } from './ceilings_editor.js';

/**
 * @typedef {{name: string, path: string, given: boolean, measurements: number, skipped_rows: number,
 *   error: string | null, left_out: string | null}} Report
 * @typedef {Rows<Measurement> & {host: string, device: string, model: string | null, ceilings: Ceilings,
 *   reports: Report[]}} Reply
 */

/**
 * @param {'datasheet' | 'measured'} key @param {string} title @param {string} tip @param {string} missing
 * @returns {Column<CeilingValue>}
 */
const figureColumn = (key, title, tip, missing) => ({
  key,
  title,
  tip,
  unit: units.number,
  width: 116,
  cell(row) {
    const value = figure(row[key], CEILING_UNITS[row.unit].unit, missing);
    const isUsed = (row.origin === 'measured') === (key === 'measured');
    return isUsed ? h('b', {}, value) : value;
  },
});

/**
 * @param {'datasheet_source' | 'measured_source'} key @param {string} title @param {string} tip
 * @returns {Column<CeilingValue>}
 */
const sourceColumn = (key, title, tip) => ({
  key,
  title,
  tip,
  width: 200,
  grow: 1,
  cell: (row) => h('span', { class: 'note', tip: row[key] }, row[key]),
});

/** @param {boolean} hasMeasured @returns {Column<CeilingValue>[]} */
const figureColumns = (hasMeasured) => [
  {
    key: 'title',
    title: 'Figure',
    tip: 'For one device of the capture. Links count one direction. The bold value is the one that ops are judged by.',
    width: 160,
  },
  figureColumn(
    'datasheet',
    'Datasheet',
    'Your override, else what the capture states, else the table of chips.',
    'No source gives this figure.',
  ),
  sourceColumn('datasheet_source', 'Source', 'Where the datasheet’s figure comes from.'),
  ...(hasMeasured
    ? [
        figureColumn('measured', 'Measured', 'The best result in the reports.', 'No report measures this.'),
        /** @type {Column<CeilingValue>} */ ({
          key: 'share',
          title: 'Of datasheet',
          tip: 'Measured divided by datasheet.',
          unit: units.share,
          width: 104,
          missing: 'It needs both figures.',
          value: (row) => (row.measured && row.datasheet ? row.measured / row.datasheet : null),
          bar: () => 'var(--compute)',
        }),
        sourceColumn('measured_source', 'Best run', 'The report and the benchmark that reached it.'),
      ]
    : []),
];

/** @type {Column<Measurement>[]} */
const MEASUREMENT_COLUMNS = [
  { key: 'area', title: 'Area', tip: 'What it measures.', width: 104, value: (row) => AREAS[row.area].title },
  { key: 'series', title: 'Benchmark', tip: 'Its name in the report, and its settings.', width: 200, grow: 2 },
  { key: 'shape', title: 'Shape', tip: 'The sizes of its operands.', width: 160, grow: 1 },
  {
    key: 'size',
    title: 'Size',
    tip: 'FLOPs, bytes or the length of the sequence.',
    unit: units.number,
    width: 104,
    value: sizeOf,
    cell: (row) => figure(sizeOf(row), AREAS[row.area].size),
  },
  {
    key: 'rate',
    title: 'Rate',
    tip: 'For one device of the capture, from the median run where the report has it.',
    unit: units.number,
    width: 104,
    value: rateOf,
    cell: (row) => figure(rateOf(row), AREAS[row.area].rate),
  },
  {
    key: 'left_out',
    title: 'Counts',
    tip: 'Whether it can set a ceiling of this device.',
    width: 120,
    grow: 1,
    cell: (row) => (row.left_out ? h('span', { class: 'note' }, `no: ${row.left_out}`) : 'yes'),
  },
  { key: 'report', title: 'Report', tip: 'The file that holds it.', width: 160, grow: 2 },
];

/** @param {Reply} reply */
function headline({ ceilings, host, device, model }) {
  const { flops_per_s: flops, bytes_per_s: bytes, figures } = ceilings;
  const missing = 'Nothing gives this figure. See the note below.';
  /** @param {string} key */
  const origin = (key) =>
    ({
      override: 'given by you',
      file: 'stated in the capture',
      table: 'from the datasheet',
      estimate: 'estimated',
      measured: 'measured',
    })[figures.find((each) => each.key === key)?.origin ?? ''];
  const type = ceilings.data_type.toUpperCase();
  return h(
    'div',
    { class: 'stats' },
    stat(
      'Device',
      `${device} of ${host}. The capture calls it ${model ?? 'nothing'}.`,
      ceilings.name,
      device !== ceilings.name && device,
    ),
    stat(
      `${type} peak`,
      'Dense arithmetic in the main data type.',
      figure(flops, units.flopRate, missing),
      origin(ceilings.data_type),
    ),
    stat(
      'Memory bandwidth',
      'Reads and writes of main memory together.',
      figure(bytes, units.byteRate, missing),
      origin('hbm'),
    ),
    stat(
      'Ridge point',
      'Peak divided by bandwidth. An op with fewer FLOPs for each byte is bound by memory.',
      flops && bytes ? `${units.number.short(flops / bytes)} FLOP/B` : unknown('It needs both figures.'),
    ),
  );
}

/** @param {Report} report */
function reportItem({ name, path, given, measurements, skipped_rows: skipped, error, left_out: leftOut }) {
  const details = [
    plural(measurements, 'measurement'),
    skipped > 0 && `${plural(skipped, 'row')} skipped`,
    leftOut && `not used: ${leftOut}`,
  ];
  return h(
    'li',
    { class: error && 'failed' },
    h('span', { tip: `${path}, ${given ? 'given with --ceilings' : 'found beside the profile'}` }, name),
    h('small', {}, error ?? details.filter(Boolean).join(', ')),
  );
}

const howToMeasure = () =>
  card(
    heading('Measured ceilings', null),
    h(
      'p',
      { class: 'note' },
      'There are no measurements for this capture. Put a report of Google’s accelerator microbenchmarks beside the ' +
        'profile, or name one with --ceilings. With JAX, this script from Ridgeline’s examples writes one:',
    ),
    codeBlock('python examples/measure_ceilings.py FOLDER_OF_THE_PROFILE', 'the command'),
  );

/** @param {Page} page */
export async function render({ root, signal }) {
  const params = { ...scopeParams(), ...ceilingParams(), limit: ROW_LIMIT };
  const reply = /** @type {Reply} */ (await getJson('ceilings', params, signal));
  const { ceilings, reports } = reply;
  const rows = reply.rows.filter((row) => row.other_device === null);
  const figures = new Table({
    name: 'ceilings',
    columns: figureColumns(ceilings.figures.some((each) => each.measured !== null)),
    rows: ceilings.figures,
    tools: [heading('Figures', 'Those that no source gives are left out.')],
    maxRows: 30,
    small: true,
  });
  const measurements = new Table({
    name: 'measurements',
    columns: MEASUREMENT_COLUMNS,
    rows,
    tools: [heading('Measurements', null)],
    urlPrefix: '',
    maxRows: 12,
  });
  const editor = ceilingsEditor(ceilings);
  const openEditor = () => /** @type {HTMLElement} */ (editor.lastElementChild).click();
  const lacksCeiling = ceilings.flops_per_s == null || ceilings.bytes_per_s == null;
  const invitation =
    lacksCeiling && h('p', {}, button('Choose a chip or enter figures', openEditor, { class: 'primary' }));
  fill(
    root,
    h('div', { class: 'toolbar' }, h('span', { class: 'tally' }), editor),
    h(
      'div',
      { class: 'cards' },
      card(headline(reply), ceilingNotes(ceilings), invitation),
      rows.length > 0 && h('div', { class: 'areas' }, areaCards(rows, ceilings)),
      ceilings.figures.length > 0 && card(figures.element),
      rows.length > 0 ? card(measurements.element) : howToMeasure(),
      reports.length > 0 &&
        card(
          heading('Reports', null),
          h('ul', { class: 'reports' }, reports.map(reportItem)),
          reports.some((report) => report.left_out) &&
            h(
              'p',
              { class: 'note' },
              'If such a report is of this device, put it beside the profile or give it with --ceilings.',
            ),
        ),
    ),
  );
}
