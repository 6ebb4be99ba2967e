// megascale.js - the Between slices page: the stall, the slack and the bandwidth of transfers between TPU slices.
// URL state: q and sort, slice_hosts_q and slice_hosts_sort.

/** @import { Page } from '../../base/types.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { Megascale, Transfer } from './types.js' */
import { getJson } from '../../base/api.js';
import { goTo, scopeParams } from '../../base/url.js';
import { colorOf } from '../../widgets/colors.js';
import { countColumn, ROW_LIMIT, sizeColumn, timeColumn } from '../../widgets/columns.js';
import { card, fill, h, heading, notes, notice, stat } from '../../widgets/dom.js';
import { duration, plural, units } from '../../widgets/format.js';
import { Table } from '../../widgets/table.js';
import { figure } from '../../widgets/values.js';
import { hostRangeParams } from '../fleet/links.js';
import { hostsParams } from './links.js';

const NO_OPS = 'The capture holds none of the device’s ops for it.';
const NO_MESSAGES = 'The capture holds none of the network’s messages, or gives them no duration.';
const NO_SENDS = 'Only the Megascale Trace plane records what is sent.';
const NO_SIZE = 'Its type or the size of its group is not recorded.';
const TIPS = {
  stall: 'The time in the ops send, send-done, recv and recv-done, summed over devices.',
  receiving: 'What a host receives, over the time in which any of those messages is in flight.',
  sending: 'What a host sends, over the time in which it is sending any of those messages.',
  latency: 'The mean time that a received message is in flight.',
};

/** @param {string} key @param {string} title @param {string} tip @param {string} missing @returns {Column<unknown>} */
const rateColumn = (key, title, tip, missing) => ({ key, title, tip, unit: units.byteRate, missing, width: 92 });

/** @param {string} key @param {string} title @param {string} tip @returns {Column<unknown>} */
const opColumn = (key, title, tip) => ({ ...timeColumn(key, title, tip), missing: NO_OPS, width: 88 });

/** @type {Column<unknown>} */
const STALL_COLUMN = {
  ...opColumn('total_stall_ns', 'Total stall', TIPS.stall),
  width: 104,
  sums: true,
  bar: () => colorOf('communication'),
};

/** @type {Column<unknown>[]} */
const MESSAGE_COLUMNS = [
  rateColumn('received_bytes_per_s', 'Receiving', TIPS.receiving, NO_MESSAGES),
  { ...timeColumn('latency_ns', 'Latency', TIPS.latency), missing: NO_MESSAGES, width: 76 },
  { ...timeColumn('longest_latency_ns', 'Longest', 'The longest that a message was in flight.'), missing: NO_MESSAGES },
  { ...sizeColumn('received_bytes', 'Received', 'The sum of the messages that arrived.'), missing: NO_MESSAGES },
  { key: 'message_count', title: 'Messages', tip: 'How many arrived.', unit: units.count, missing: NO_MESSAGES },
  { ...sizeColumn('sent_bytes', 'Sent', 'The sum of the messages that were sent.'), missing: NO_SENDS },
  rateColumn('sent_bytes_per_s', 'Sending', TIPS.sending, NO_SENDS),
];

/** @type {Column<Transfer>[]} */
const TRANSFER_COLUMNS = [
  { key: 'name', title: 'Transfer', tip: 'Its rendezvous. Click it to see its longest stall.', width: 110, grow: 1 },
  { key: 'type', title: 'Type', tip: 'What the transfer does.', width: 100 },
  { key: 'group_size', title: 'Members', tip: 'The devices in its group.', unit: units.count, hidden: true },
  { ...countColumn('Runs', 'On all devices together.'), width: 56 },
  STALL_COLUMN,
  ...['send', 'send-done', 'recv', 'recv-done'].map((op) => ({
    ...opColumn(`${op.replace('-', '_')}_ns`, op, `The part of the total stall in ${op}.`),
    hidden: true,
  })),
  opColumn('observed_ns', 'Observed', 'The mean time from the start of send to the end of recv-done.'),
  opColumn('stall_ns', 'Mean stall', 'The mean time of a run in its four ops.'),
  opColumn('slack_ns', 'Slack', 'The mean time between send and recv-done in which the device runs no transfer’s op.'),
  { ...sizeColumn('size_bytes', 'Size', 'What a device has to send in one run.'), missing: NO_SIZE, width: 80 },
  rateColumn(
    'required_bytes_per_s',
    'Required',
    'The size over the slack: the rate for each device that would hide the transfer.',
    `${NO_SIZE} Or it has no slack.`,
  ),
  ...MESSAGE_COLUMNS.map((column, at) => ({ ...column, hidden: at > 1 })),
];

/** @param {Megascale} reply */
function headline(reply) {
  /** @param {number | null} bytes */
  const inAll = (bytes) => bytes !== null && `${units.bytes.short(bytes)} in all`;
  const longest = reply.longest_latency_ns;
  const stats = [
    stat(
      'Total stall',
      TIPS.stall,
      figure(reply.total_stall_ns, units.time, NO_OPS),
      reply.device_count > 0 && `on ${plural(reply.device_count, 'device')}`,
    ),
    stat(
      'Receiving',
      TIPS.receiving,
      figure(reply.received_bytes_per_s, units.byteRate, NO_MESSAGES),
      inAll(reply.received_bytes),
    ),
    stat('Sending', TIPS.sending, figure(reply.sent_bytes_per_s, units.byteRate, NO_SENDS), inAll(reply.sent_bytes)),
    stat(
      'Latency',
      TIPS.latency,
      figure(reply.latency_ns, units.time, NO_MESSAGES),
      longest !== null && `at most ${duration(longest)}`,
    ),
  ];
  const remarks = notes(reply.notes);
  return card(h('div', { class: 'stats' }, stats), remarks.length > 0 && h('div', { class: 'remarks' }, remarks));
}

/** @param {Page} page */
export async function render({ root, signal, timeline }) {
  const params = { ...scopeParams(), limit: ROW_LIMIT };
  const reply = /** @type {Megascale} */ (await getJson('megascale', params, signal));
  if (reply.unavailable) return fill(root, notice('No transfers between slices', h('p', {}, reply.unavailable)));
  const session = await timeline();
  const transfers = new Table({
    name: 'slice transfers',
    key: 'name',
    columns: TRANSFER_COLUMNS,
    rows: reply.rows,
    total: reply.total,
    source: { view: 'megascale', params },
    sort: '-total_stall_ns',
    urlPrefix: '',
    maxRows: 14,
    tools: [heading('Megascale transfers', 'The transfers over the data-centre network.')],
    onOpen: ({ worst_host: host, worst_start_ns: start, worst_ns: length }) =>
      host && goTo(hostRangeParams(session, start, length, [host])),
  });
  const hosts = new Table({
    name: 'slice hosts',
    key: 'name',
    columns: [
      { key: 'label', title: 'Host', tip: 'Click it to see it on the timeline.', width: 110, grow: 1 },
      STALL_COLUMN,
      ...MESSAGE_COLUMNS,
    ],
    rows: reply.hosts,
    sort: '-total_stall_ns',
    maxRows: 10,
    tools: [heading('Hosts', 'A host that receives more slowly than the others points to its link.')],
    onOpen: ({ name }) => goTo(hostsParams(session, [name])),
  });
  const cards = [headline(reply), card(transfers.element), card(hosts.element)];
  fill(root, h('div', { class: 'sheet' }, h('div', { class: 'cards' }, cards)));
}
