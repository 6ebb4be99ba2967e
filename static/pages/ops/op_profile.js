// op_profile.js - the Op profile page: where the time goes, as a tree with an icicle chart or as a flat table.
// URL state: by (the tree) or group (the table), side, scope, zoom, q, sort, and op and program_id for the open card.

/** @import { Page, Params, Rows, State } from '../../base/types.js' */
/** @import { Child } from '../../widgets/dom.js' */
/** @import { Op, OpNode } from './types.js' */
import { getJson } from '../../base/api.js';
import { ceilingParams, recordState, scopeParams, updateState } from '../../base/url.js';
import { icicle } from '../../widgets/chart.js';
import { OP_LIMIT } from '../../widgets/columns.js';
import { fill, h, notes, notice, segmented } from '../../widgets/dom.js';
import { count, duration, percent, shorten } from '../../widgets/format.js';
import { pageLink } from '../../widgets/links.js';
import { closePanel, openPanel } from '../../widgets/panel.js';
import { Table } from '../../widgets/table.js';
import { opCard } from './op_card.js';
import { flatColumns, treeColumns } from './op_columns.js';
import { depthOf, initiallyExpanded, pathTo, timedChildren } from './op_tree.js';

/**
 * A tree or a table: its elements, and how to highlight the op whose card is open.
 * @typedef {{elements: Child[], highlight: (state: State) => void}} Body
 */

const TREES = { program: 'Program', scope: 'Scope', source: 'Source' };
/** @type {Record<string, string>} */
const GROUPS = { op: 'Op', category: 'Category', module: 'Program', scope: 'Scope', source: 'Source' };
const ICICLE_ROWS = 6;

/** @param {{name: string, program_id?: string | null}} op @param {State} state */
const isOpen = (op, state) => op.name === state.op && (op.program_id ?? undefined) === state.program_id;

/** @param {{name: string, program_id?: string | null}} op */
const openOp = (op) => updateState({ op: op.name, program_id: op.program_id });

/** @param {{backward_ns?: number | null, rematerialized_ns?: number | null}} row */
const hasPasses = (row) => Boolean(row.backward_ns || row.rematerialized_ns);

/** @param {State} state @param {string} side @param {boolean} hasHostOps */
function controls({ by = 'program', group, scope }, side, hasHostOps) {
  /** @param {Params} changes */
  const change = (changes) => updateState({ zoom: null, q: null, sort: null, scope: null, ...changes });
  /** @type {[string, string, string][]} */
  const sides = [
    ['device', 'Device', 'The work on devices.'],
    ['host', 'Host', 'The operators’ time on the host.'],
  ];
  return [
    segmented(
      'Layout',
      [
        ['tree', 'Tree'],
        ['table', 'Table'],
      ],
      group ? 'table' : 'tree',
      (layout) => change({ by: null, group: layout === 'table' ? 'op' : null }),
    ),
    h('small', {}, 'by'),
    group
      ? segmented('Group by', Object.entries(GROUPS), group, (value) => change({ group: value }))
      : segmented('Group by', Object.entries(TREES), by, (value) => change({ by: value })),
    (hasHostOps || side === 'host') &&
      segmented('Side', sides, side, (value) => change({ side: value, op: null, program_id: null })),
    group &&
      scope &&
      h('button', { tip: 'Show the ops of all scopes.', onclick: () => change({}) }, `In ${shorten(scope, 60)} ×`),
  ];
}

/** @param {OpNode} root @param {State} state @param {Child[]} tools @returns {Body} */
function treeBody(root, state, tools) {
  const chart = h('div', { class: 'chart-slot' });
  const depth = Math.min(ICICLE_ROWS, depthOf(root));
  let path = [root];
  for (const position of state.zoom?.split('.') ?? []) {
    const child = timedChildren(path[path.length - 1])[Number(position)];
    if (child) path.push(child);
  }
  /** @type {OpNode | undefined} */
  let chosen;
  /** @type {Table<OpNode>} */
  const table = new Table({
    name: state.by === 'scope' ? 'op tree by scope' : 'op tree',
    columns: treeColumns(state.by === 'scope' && hasPasses(root)),
    rows: root.children ?? [],
    children: (node) => node.children,
    sort: '-self_ns',
    urlPrefix: '',
    tools,
    onOpen: (node) => (node.type === 'op' || node.type === 'others' ? open(node) : table.toggle(node)),
  });
  /** @param {OpNode} node */
  const open = (node) => {
    if (node.type === 'op') return openOp(node);
    if (node.type === 'others') return updateState({ by: null, zoom: null, q: null, sort: null, group: 'op' });
    path = pathTo(root, (each) => each === node);
    recordState({
      zoom: path
        .slice(1)
        .map((each, at) => timedChildren(path[at]).indexOf(each))
        .join('.'),
    });
    table.select(node, path);
    draw();
  };
  /** @param {OpNode} node */
  const describe = ({ name, type, activity, self_ns: self = 0, share = 0 }) => ({
    label: type === 'root' ? `${name} · ${duration(self)}` : name,
    color: type === 'root' ? 'idle' : activity,
    tip: `${name.slice(0, 400)}\n${duration(self)} · ${percent(share)}`,
  });
  const draw = () =>
    fill(
      chart,
      icicle({ path, depth, children: timedChildren, value: (node) => node.self_ns ?? 0, chosen, describe, open }),
    );
  table.select(undefined, initiallyExpanded(root));
  table.element.firstElementChild?.after(chart);
  /** @param {State} now */
  const highlight = (now) => {
    const found = pathTo(root, (node) => node.type === 'op' && isOpen(node, now));
    chosen = found.at(-1);
    table.select(chosen, found.slice(0, -1));
    draw();
  };
  return { elements: [table.element], highlight };
}

/** @param {Rows<Op>} reply @param {Params} params @param {Child[]} tools @returns {Body} */
function tableBody({ rows, total }, params, tools) {
  const group = String(params.group);
  const table = new Table({
    name: group === 'op' ? 'ops' : `ops by ${group}`,
    columns: flatColumns(GROUPS[group], group === 'op', group === 'scope' && rows.some(hasPasses)),
    rows,
    total,
    source: { view: 'ops', params },
    sort: '-self_ns',
    urlPrefix: '',
    tools,
    searchText: (op) =>
      [op.name, op.category, op.module && `${op.module}(${op.program_id})`, op.scope, op.source].join('\n'),
    onOpen: (row) => {
      if (group === 'op') return openOp(row);
      const filter = group === 'scope' ? { scope: row.name, q: null } : { q: row.name.slice(0, 200) };
      updateState({ group: 'op', sort: null, ...filter });
    },
  });
  return {
    elements: [table.element],
    highlight: (now) => table.select(rows.find((op) => group === 'op' && isOpen(op, now))),
  };
}

/** @param {Page} page */
export async function render({ root, state, signal, watch }) {
  const { by, group } = state;
  const base = { ...scopeParams(), ...ceilingParams(), side: state.side };
  const params = { ...base, group, scope: state.scope, match: 'groups', limit: OP_LIMIT };
  /** @type {[Rows<Op> & {side?: string, has_host_ops?: boolean}, {root?: OpNode, unavailable?: string} | null]} */
  const [ops, tree] = await Promise.all([
    getJson('ops', group ? params : { ...base, group: 'category', limit: 1 }, signal),
    group ? null : getJson('op_profile', { ...base, by, limit: OP_LIMIT }, signal),
  ]);
  const tools = controls(state, ops.side ?? state.side ?? 'device', ops.has_host_ops ?? false);
  const unavailable = ops.unavailable ?? tree?.unavailable;
  if (unavailable) {
    return fill(
      root,
      h('div', { class: 'toolbar' }, tools),
      notice('No ops to show', h('p', {}, unavailable), pageLink({ view: 'timeline' }, 'Open the timeline')),
    );
  }
  const body = tree?.root ? treeBody(tree.root, state, tools) : tableBody(ops, params, tools);
  const isCut = tree?.root && pathTo(tree.root, (node) => node.type === 'others').length > 0;
  const cut = `The tree names the ${count(OP_LIMIT)} costliest ops. Use the table to find or download the others.`;
  const remarks = notes([...(ops.notes ?? []), ...(isCut ? [cut] : [])]);
  fill(root, body.elements, remarks.length > 0 && h('footer', {}, remarks));
  await watch(['op', 'program_id'], (now) => {
    const load = (/** @type {AbortSignal} */ cardSignal) =>
      opCard({ ...base, op: now.op, program_id: now.program_id }, cardSignal);
    const opened = now.op ? openPanel(load, () => updateState({ op: null, program_id: null })) : closePanel();
    body.highlight(now);
    return opened;
  });
}
