// instances.js - the details panel of a collective: its instances, and when each member joined the selected instance.

/** @import { Rows, Timeline } from '../../base/types.js' */
/** @import { Details } from '../../widgets/panel.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { Collective, Instance, Member } from './types.js' */
import { getJson } from '../../base/api.js';
import { opParams } from '../../base/query.js';
import { goTo, pageUrl, scopeParams, updateState } from '../../base/url.js';
import { colorOf } from '../../widgets/colors.js';
import { ROW_LIMIT, startColumn, timeColumn } from '../../widgets/columns.js';
import { h, heading } from '../../widgets/dom.js';
import { duration, plural, shorten, units } from '../../widgets/format.js';
import { hostColumn, hostLabel } from '../../widgets/host_labels.js';
import { linkButton } from '../../widgets/links.js';
import { Table } from '../../widgets/table.js';
import { instanceParams } from './links.js';

export const NO_OTHER_MEMBER = 'No other member of the collective was recorded.';

const LISTED_INSTANCES = 5000;

/** @type {Column<Instance>[]} */
const INSTANCE_COLUMNS = [
  { key: 'instance', title: '#', tip: 'In time order. Click one to see its members.', unit: units.count, width: 56 },
  {
    key: 'step',
    title: 'Step',
    tip: 'The step of the member that came last.',
    width: 76,
    cell: ({ step }) => step?.replace(/^ProfilerStep/, ''),
  },
  { ...startColumn, width: 84 },
  timeColumn('duration_ns', 'Length', 'From the first member’s start to the last one’s end.'),
  {
    ...timeColumn('waiting_ns', 'Waiting', 'From the first member’s start to the last one’s.'),
    bar: () => colorOf('sync'),
    missing: NO_OTHER_MEMBER,
  },
  { ...timeColumn('moving_ns', 'Moving', 'From the last member’s start to the end.'), missing: NO_OTHER_MEMBER },
  { key: 'members', title: 'Members', tip: 'The devices that were recorded in it.', unit: units.count, hidden: true },
  {
    key: 'last_host',
    title: 'Came last',
    tip: 'The host of the last member to start.',
    grow: 1,
    width: 100,
    cell: ({ last_host: host }) => hostLabel(host),
  },
  { key: 'last_device', title: 'Its device', tip: 'The last member to start.', hidden: true },
];

/** @param {Instance} instance @returns {Column<Member>[]} */
function memberColumns({ start_ns: start, duration_ns: length }) {
  /** @param {number} ns @param {string} background */
  const part = (ns, background) => h('span', { style: { width: `${(100 * ns) / (length || 1)}%`, background } });
  return [
    { ...hostColumn([], 'Click a member to see it on the timeline.'), hidden: false, grow: 2, width: 100 },
    { key: 'device', title: 'Device', tip: 'The member.', width: 112 },
    { ...timeColumn('waiting_ns', 'Waiting', 'For the last member to start.'), missing: NO_OTHER_MEMBER },
    {
      key: 'start_ns',
      title: 'When it ran',
      tip: 'Not there yet, then waiting, then moving data.',
      grow: 2,
      graphic: true,
      cell: ({ start_ns: own, duration_ns: total, waiting_ns: wait }) =>
        h(
          'div',
          { class: 'stack', tip: `It starts ${duration(own - start)} after the first, and lasts ${duration(total)}.` },
          part(own - start, 'none'),
          part(wait ?? 0, colorOf('sync')),
          part(total - (wait ?? 0), colorOf('communication')),
        ),
    },
  ];
}

/**
 * Loads the details of instance `number`, or by default of the instance with the longest wait.
 * @param {Collective} row @param {string | undefined} number @param {Timeline} timeline @param {AbortSignal} signal
 * @returns {Promise<Details>}
 */
export async function collectiveDetails(row, number, timeline, signal) {
  const asked = { ...scopeParams(), id: row.id };
  const sort = row.waiting_ns === null ? '-duration_ns' : '-waiting_ns';
  const source = { view: 'collective', params: { ...asked, limit: LISTED_INSTANCES } };
  const all = /** @type {Rows<Instance>} */ (await getJson('collective', { ...source.params, sort }, signal));
  const chosen = /** @type {Instance & Rows<Member>} */ (
    await getJson('collective', { ...asked, instance: number ?? all.rows[0].instance, limit: ROW_LIMIT }, signal)
  );
  const instances = new Table({
    name: 'instances',
    key: 'instance',
    columns: INSTANCE_COLUMNS.filter(({ key }) => row.waiting_ns !== null || key !== 'last_host'),
    dispensable: ['start_ns', 'step'],
    rows: all.rows,
    total: all.total,
    source,
    sort,
    urlPrefix: 'instances_',
    small: true,
    tools: [heading(plural(all.total, 'instance'), 'One call of the collective, on all its members.')],
    onOpen: ({ instance }) => updateState({ instance }, { replace: true }),
  });
  const link = pageUrl(instanceParams(timeline, chosen, chosen.rows));
  const members = new Table({
    name: 'members',
    columns: memberColumns(chosen),
    rows: chosen.rows,
    sort: '-start_ns',
    small: true,
    tools: [
      heading(`Instance ${chosen.instance}: ${plural(chosen.members, 'member')}`, 'The last to start comes first.'),
      h('a', { href: link }, 'Show on the timeline →'),
    ],
    onOpen: (member) => goTo(instanceParams(timeline, chosen, chosen.rows, member)),
  });
  await instances.selectKey(chosen.instance);
  const hadFocus = document.activeElement?.closest('[data-table=instances]');
  requestAnimationFrame(() => {
    if (hadFocus) /** @type {HTMLElement} */ (instances.element.querySelector('.scroller')).focus();
  });
  const ceiling = row.ceiling_bytes_per_s && `link ceiling ${units.byteRate.short(row.ceiling_bytes_per_s)}`;
  const size = row.size_bytes && units.bytes.short(row.size_bytes);
  const about = [row.type, size, row.group_size && `group of ${row.group_size}`, ceiling].filter(Boolean).join(' · ');
  return {
    title: [shorten(row.name, 200), h('small', { tip: row.ceiling_source }, about)],
    actions: [row.program_id && linkButton(opParams(row.name, row.program_id), 'Its op and HLO')],
    body: h('div', { class: 'side-by-side' }, instances.element, members.element),
  };
}
