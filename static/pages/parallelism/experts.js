// experts.js - the Experts page: how evenly the work of routed experts is spread over the devices.
// URL state: q and sort.

/** @import { Page } from '../../base/types.js' */
/** @import { Unit } from '../../widgets/format.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { ExpertDevice, Experts } from './types.js' */
import { getJson } from '../../base/api.js';
import { goTo, scopeParams } from '../../base/url.js';
import { colorOf } from '../../widgets/colors.js';
import { ROW_LIMIT, sizeColumn, timeColumn } from '../../widgets/columns.js';
import { card, fill, h, heading, notice, stat } from '../../widgets/dom.js';
import { plural, units } from '../../widgets/format.js';
import { Table } from '../../widgets/table.js';
import { figure } from '../../widgets/values.js';
import { hostsParams } from './links.js';

/** @type {Unit} */
const RATIO = { short: (ratio) => `${ratio.toFixed(2)}×`, exact: (ratio) => `${ratio.toFixed(6)}×` };
const ALONE = 'No other member of its exchanges was recorded.';
const NO_SIZES = 'The capture does not record what the all-to-alls bring.';
const WAITING_TIP = 'The exposed wait in exchanges, as far as the busiest member’s extra work explains it.';

/** @type {Column<ExpertDevice>[]} */
const COLUMNS = [
  {
    key: 'label',
    title: 'Host',
    tip: 'Click it to see it beside the busiest one on the timeline.',
    width: 110,
    grow: 1,
  },
  { key: 'device', title: 'Device', tip: 'The device’s name.', width: 110, grow: 1 },
  {
    ...timeColumn('expert_ns', 'In experts', 'The time in the ops of routed experts.'),
    width: 160,
    bar: () => colorOf('compute'),
  },
  {
    key: 'load',
    title: 'Load',
    tip: 'That time over the mean among the members of its exchanges.',
    unit: RATIO,
    missing: ALONE,
  },
  {
    key: 'busiest_share',
    title: 'Busiest in',
    tip: 'The share of its exchanges in which no member had more work.',
    unit: units.share,
    missing: ALONE,
    width: 96,
  },
  { ...timeColumn('waiting_ns', 'Waiting', WAITING_TIP), missing: ALONE, width: 120, bar: () => colorOf('sync') },
  {
    ...sizeColumn('received_bytes', 'Received', 'What the all-to-alls before its experts brought.'),
    missing: NO_SIZES,
  },
  {
    key: 'received_load',
    title: 'Of the mean',
    tip: 'Those bytes over the mean among the members.',
    unit: RATIO,
    missing: NO_SIZES,
    width: 104,
  },
];

/** @param {Page} page */
export async function render({ root, signal, timeline }) {
  const params = { ...scopeParams(), limit: ROW_LIMIT };
  const reply = /** @type {Experts} */ (await getJson('experts', params, signal));
  if (reply.unavailable) return fill(root, notice('No experts were found', h('p', {}, reply.unavailable)));
  const session = await timeline();
  const busiest = reply.rows.filter(({ id }) => id === reply.busiest).map(({ host }) => host);
  const table = new Table({
    name: 'experts',
    columns: COLUMNS,
    rows: reply.rows,
    total: reply.total,
    source: { view: 'experts', params },
    sort: reply.imbalance === null ? '-expert_ns' : '-load',
    urlPrefix: '',
    maxRows: 16,
    tools: [heading('Devices', 'An exchange is the collective that follows work in experts, and waits for all of it.')],
    onOpen: ({ host }) => goTo(hostsParams(session, [host, ...busiest])),
  });
  const stats = [
    stat(
      'Imbalance',
      'The work of an exchange’s busiest member over that of its mean one. At 1, the work is even.',
      figure(reply.imbalance, RATIO, ALONE),
      reply.exchange_count > 0 && `over ${plural(reply.exchange_count, 'exchange')}`,
    ),
    stat(
      'In experts',
      'The time in the ops of routed experts, as a mean over devices.',
      figure(reply.expert_ns, units.time),
      `on ${plural(reply.total, 'device')}`,
    ),
    stat(
      'Waiting for busier devices',
      `${WAITING_TIP} The mean over devices.`,
      figure(reply.waiting_ns, units.time, ALONE),
    ),
  ];
  const headline = card(h('div', { class: 'stats' }, stats), h('p', { class: 'remarks' }, reply.verdict));
  fill(root, h('div', { class: 'sheet' }, h('div', { class: 'cards' }, headline, card(table.element))));
  await table.selectKey(reply.busiest);
}
