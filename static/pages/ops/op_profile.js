// op_profile.js - the Op profile page: where the time goes, as a tree with an icicle chart or as a flat table.
// URL state: by (the tree) or group (the table), side, within or scope, zoom, q and sort. The chosen row is
// row, and in a tree under, or else op and program_id.

/** @import { Page, Params, Rows, State } from '../../base/types.js' */
/** @import { Child } from '../../widgets/dom.js' */
/** @import { Group } from '../../widgets/within.js' */
/** @import { Op, OpNode } from './types.js' */
import { getJson } from '../../base/api.js';
import { ceilingParams, currentState, recordState, scopeParams, updateState } from '../../base/url.js';
import { icicle } from '../../widgets/chart.js';
import { OP_LIMIT } from '../../widgets/columns.js';
import { fill, h, notes, notice, segmented } from '../../widgets/dom.js';
import { count, duration, percent } from '../../widgets/format.js';
import { groupBy } from '../../widgets/group_by.js';
import { pageLink } from '../../widgets/links.js';
import { closePanel, openPanel } from '../../widgets/panel.js';
import { Table } from '../../widgets/table.js';
import { withinChip } from '../../widgets/within.js';
import { fitsPath, PathColumns, withPath } from '../replay/later.js';
import { opCard } from './op_card.js';
import { FLAT_DISPENSABLE, flatColumns, TREE_DISPENSABLE, treeColumns } from './op_columns.js';
import { depthOf, initiallyExpanded, nodesOfOp, pathTo, timedChildren, zoomPath } from './op_tree.js';

/**
 * A tree or a table: its elements, and how to highlight the row with an id. `under` says which of an op's nodes is
 * meant.
 * @typedef {{elements: Child[], highlight: (id: string | undefined, under?: string) => void | Promise<unknown>,
 *   loadPath: (page: Page) => Promise<void> | undefined}} Body
 */

/** @typedef {Rows<Op> & {side?: string, has_host_ops?: boolean, within?: Group[]}} Listing */

const TREES = { program: 'Program', scope: 'Scope', source: 'Source' };
/** @type {Record<string, string>} */
const GROUPS = { op: 'Op', category: 'Category', module: 'Program', scope: 'Scope', source: 'Source' };
const ICICLE_ROWS = 6;

const NO_ROW = { row: null, under: null, op: null, program_id: null };
/** These changes forget what belongs to one layout. */
const NEW_LAYOUT = { zoom: null, q: null, sort: null, scope: null, within: null, under: null };

/**
 * Opens an op's card. The side is written down, since without it the card of an op that did no work on a device would
 * have the op's time on the host.
 * @param {string | undefined} id @param {string} side @param {string} [under]
 */
function openOp(id, side, under) {
  recordState({ side });
  updateState({ ...NO_ROW, row: id, under });
}

/** @param {string | undefined} within */
const listOps = (within) => updateState({ ...NEW_LAYOUT, ...NO_ROW, by: null, group: 'op', within });

/** @param {string | undefined} group */
const hasOpRows = (group) => !group || group === 'op';

/** @param {{backward_ns?: number | null, rematerialized_ns?: number | null}} row */
const hasPasses = (row) => Boolean(row.backward_ns || row.rematerialized_ns);

/** @param {State} state @param {string} side @param {boolean} hasHostOps */
function controls({ by = 'program', group }, side, hasHostOps) {
  /** @param {{by?: string, group?: string}} layout */
  const change = ({ by: nextBy, group: next }) =>
    updateState({
      ...NEW_LAYOUT,
      ...(hasOpRows(group) && hasOpRows(next) ? {} : { row: null }),
      by: nextBy,
      group: next,
    });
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
      (layout) => change(layout === 'table' ? { group: 'op' } : {}),
    ),
    h('small', {}, 'by'),
    group
      ? segmented('Group by', Object.entries(GROUPS), group, (value) => change({ group: value }))
      : segmented('Group by', Object.entries(TREES), by, (value) => change({ by: value })),
    (hasHostOps || side === 'host') &&
      segmented('Side', sides, side, (value) => updateState({ ...NO_ROW, zoom: null, side: value })),
  ];
}

/**
 * The path has a figure for each op, so it has none for a node that holds only a part of an op's runs.
 * @param {OpNode} root
 */
function treePathColumns(root) {
  /** @param {OpNode} node @returns {OpNode[]} */
  const leaves = (node) =>
    node.type === 'op' || node.type === 'others' ? [node] : (node.children ?? []).flatMap(leaves);
  const nodesById = groupBy(leaves(root), (node) => node.op_id ?? '');
  return new PathColumns('op', (/** @type {OpNode} */ node) => {
    const own = groupBy(leaves(node), (leaf) => leaf.op_id ?? '');
    const isWhole = [...own].every(([id, nodes]) => id && nodes.length === nodesById.get(id)?.length);
    return own.size > 0 && isWhole ? [...own.keys()] : null;
  });
}

/** @param {OpNode} root @param {State} state @param {string} side @param {Child[]} tools @returns {Body} */
function treeBody(root, state, side, tools) {
  const chart = h('div', { class: 'chart-slot' });
  const depth = Math.min(ICICLE_ROWS, depthOf(root));
  let path = zoomPath(root, state.zoom);
  /** @type {OpNode | undefined} */
  let chosen;
  const onPath = (state.by ?? 'program') === 'program' && fitsPath({ ...state, side }) ? treePathColumns(root) : null;
  /** @type {Table<OpNode>} */
  const table = new Table({
    name: state.by === 'scope' ? 'op tree by scope' : 'op tree',
    columns: withPath(treeColumns(state.by === 'scope', state.by === 'scope' && hasPasses(root), side), onPath),
    dispensable: TREE_DISPENSABLE,
    rows: root.children ?? [],
    children: (node) => node.children,
    sort: '-self_ns',
    urlPrefix: '',
    tools,
    onOpen: (node) => (node.type === 'op' || node.type === 'others' ? open(node) : table.toggle(node)),
  });
  /** @param {OpNode} node */
  const open = (node) => {
    if (node.type === 'op')
      return openOp(node.op_id, side, nodesOfOp(root, node.op_id).length > 1 ? node.within : undefined);
    if (node.type === 'others') return listOps(node.within);
    path = pathTo(root, (each) => each === node);
    recordState({ zoom: node === root ? null : node.id });
    table.select(node, path);
    draw();
  };
  /** @param {OpNode} node */
  const describe = ({ name, short_name: short, type, activity, self_ns: self = 0, share = 0 }) => ({
    label: type === 'root' ? `${name} · ${duration(self)}` : (short ?? name),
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
  draw();
  /** @param {string | undefined} id @param {string} [under] */
  const highlight = (id, under) => {
    const nodes = nodesOfOp(root, id).filter((node) => !under || node.within === under);
    // The card of an op with several nodes covers them all, so no single node has its figures.
    chosen = nodes.length === 1 ? nodes[0] : undefined;
    table.select(
      chosen,
      nodes.flatMap((node) => pathTo(root, (each) => each === node).slice(0, -1)),
    );
    draw();
  };
  return { elements: [table.element], highlight, loadPath: (page) => onPath?.load(page, table) };
}

/** @param {Listing} reply @param {Params} params @param {string} side @param {Child[]} tools @returns {Body} */
function tableBody(reply, params, side, tools) {
  const { rows, total } = reply;
  const group = String(params.group);
  const onPath = fitsPath({ ...params, side }) ? new PathColumns(group) : null;
  const table = new Table({
    name: group === 'op' ? 'ops' : `ops by ${group}`,
    columns: withPath(
      flatColumns(GROUPS[group], group === 'op', group === 'scope' && rows.some(hasPasses), side),
      onPath,
    ),
    dispensable: FLAT_DISPENSABLE,
    rows,
    total,
    source: { view: 'ops', params },
    sums: reply,
    sort: '-self_ns',
    urlPrefix: '',
    tools: [...tools, withinChip(reply, { scope: null })],
    searchText: (op) =>
      [op.name, op.category, op.module && `${op.module}(${op.program_id})`, op.scope, op.source].join('\n'),
    onOpen: ({ id }) => {
      if (group === 'op') return openOp(id, side);
      recordState({ row: id });
      listOps([...(reply.within ?? []).map((each) => each.id), id].join());
    },
  });
  return {
    elements: [table.element],
    highlight: (id) => table.selectKey(id),
    loadPath: (page) => onPath?.load(page, table),
  };
}

/** @param {Page} page */
export async function render(page) {
  const { root, state, signal, watch } = page;
  const { by, group } = state;
  const base = { ...scopeParams(), ...ceilingParams(), side: state.side };
  const params = { ...base, group, within: state.within, scope: state.scope, match: 'groups', limit: OP_LIMIT };
  /** @type {[Listing, {root?: OpNode, unavailable?: string} | null]} */
  const [ops, tree] = await Promise.all([
    getJson('ops', group ? params : { ...base, group: 'category', limit: 1 }, signal),
    group ? null : getJson('op_profile', { ...base, by, limit: OP_LIMIT }, signal),
  ]);
  const side = ops.side ?? state.side ?? 'device';
  const tools = controls(state, side, ops.has_host_ops ?? false);
  const unavailable = ops.unavailable ?? tree?.unavailable;
  if (unavailable) {
    return fill(
      root,
      h('div', { class: 'toolbar' }, tools),
      notice('No ops to show', h('p', {}, unavailable), pageLink({ view: 'timeline' }, 'Open the timeline')),
    );
  }
  const body = tree?.root ? treeBody(tree.root, state, side, tools) : tableBody(ops, params, side, tools);
  const isCut = tree?.root && pathTo(tree.root, (node) => node.type === 'others').length > 0;
  const cut = `The tree names the ${count(OP_LIMIT)} costliest ops. Use the table to find or download the others.`;
  const remarks = notes([...(ops.notes ?? []), ...(isCut ? [cut] : [])]);
  fill(root, body.elements, remarks.length > 0 && h('footer', {}, remarks));
  /** @param {State} now @param {AbortSignal} cardSignal */
  const loadCard = async (now, cardSignal) => {
    const named = now.op ? { op: now.op, program_id: now.program_id } : { id: now.row };
    const within = group ? ops.within?.map(({ id }) => id).join() : now.under;
    const card = await opCard({ ...base, ...named, within, side: currentState().side }, cardSignal);
    const { id } = card.op;
    // The page follows a link's op to the side on which it ran, and to the table if the tree has folded it.
    if (card.op.side !== side) updateState({ side: card.op.side }, { replace: true });
    else if (tree?.root && isCut && nodesOfOp(tree.root, id).length === 0)
      updateState({ ...NEW_LAYOUT, by: null, group: 'op', within: now.under }, { replace: true });
    else if (hasOpRows(group)) await body.highlight(id, now.under);
    return card;
  };
  await watch(Object.keys(NO_ROW), (now) => {
    if (now.op || (now.row && hasOpRows(group)))
      return openPanel(
        (cardSignal) => loadCard(now, cardSignal),
        () => updateState(NO_ROW),
      );
    closePanel();
    return body.highlight(now.row);
  });
  await body.loadPath(page);
}
