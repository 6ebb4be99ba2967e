// layout.js - the order, grouping and height of tracks. This module does not use the DOM.
//
// Steps come first, then devices, then the hosts' processes. In a process, leading and busy threads come first. Idle
// threads are folded into pools of threads whose names differ only in their numbers.

/** @import { Timeline, Track } from '../../base/types.js' */
import { plural } from '../../widgets/format.js';
import { groupBy } from '../../widgets/group_by.js';
import { hostLabel } from '../../widgets/host_labels.js';

export const LANE_PX = 18;
export const RULER_PX = 22;
const HEADER_PX = 22;
const COUNTER_PX = 42;
const PADDING_PX = 3;
const FOLDED_LANES = 9;
const DEEP_LANES = 12;
const BUSY_SHARE = 0.05;
const BUSY_THREADS = 8;
const FEW_TRACKS = 4;

/**
 * @typedef {object} TrackNode
 * @property {string} key Identifies the node in the URL.
 * @property {'group' | 'pool' | 'track'} kind
 * @property {string} title
 * @property {string} detail
 * @property {boolean} folded Whether the node starts folded.
 * @property {TrackNode[]} children
 * @property {Track} [track]
 */

/**
 * A node on screen. `top` counts from the first pinned row, or from the first row that scrolls.
 * @typedef {{item: TrackNode, depth: number, open: boolean, pinned: boolean, top: number, height: number,
 *   lanes: number,
 *   laneHeight: number}} Row
 */

/**
 * @typedef {{folds: Map<string, boolean>, pins: Set<string>, filter: string, host?: string,
 *   device?: string}} LayoutOptions
 */
/** @typedef {{pinned: Row[], rows: Row[], pinnedHeight: number, height: number, byTrack: Map<string, Row>}} Layout */

/**
 * Strips the numbers from a thread's name, such as "tf_XLAEigen/4711" or "thread 12 (pt_autograd_3)".
 * @param {string} name
 */
function threadPoolName(name) {
  const bare = name.slice(0, 200).replace(/^thread -?\d+ \((.*)\)$/, '$1');
  return bare.replace(/\/-?\d+$/, '').replace(/[-_ /#:.\d]+$/, '') || 'Unnamed';
}

/** @param {Track} track @returns {TrackNode} */
function trackItem(track) {
  const folded = track.lanes > DEEP_LANES && !track.lead;
  return { key: track.id, kind: 'track', title: track.name, detail: '', folded, children: [], track };
}

/** @param {string} title @param {Track[]} tracks @param {string} noun @returns {TrackNode} */
function poolItem(title, tracks, noun) {
  const children = tracks.map(trackItem);
  return { key: `p${tracks[0].id}`, kind: 'pool', title, detail: plural(tracks.length, noun), folded: true, children };
}

/** @param {Track[]} threads @param {number} spanNs */
function threadItems(threads, spanNs) {
  const ranked = threads.toSorted((a, b) => Number(b.lead) - Number(a.lead) || (b.busy_ns ?? 0) - (a.busy_ns ?? 0));
  const cut = ranked.findIndex(
    (track, rank) => !track.lead && rank > 0 && (rank >= BUSY_THREADS || (track.busy_ns ?? 0) < BUSY_SHARE * spanNs),
  );
  if (cut < 0 || threads.length <= FEW_TRACKS) return ranked.map(trackItem);
  const stems = [...groupBy(ranked.slice(cut), (track) => threadPoolName(track.name))];
  const pools = stems
    .filter(([, tracks]) => tracks.length > 1)
    .map(([name, tracks]) => poolItem(name, tracks, 'thread'));
  const singles = stems.flatMap(([, tracks]) => (tracks.length === 1 ? tracks : []));
  if (singles.length > FEW_TRACKS) pools.push(poolItem('Other', singles, 'thread'));
  const shown = [...ranked.slice(0, cut), ...(singles.length > FEW_TRACKS ? [] : singles)];
  return [...shown.map(trackItem), ...pools];
}

/**
 * Returns the tracks that hold ops or kernels: those from the file, or else the innermost derived track.
 * @param {Track[]} tracks
 */
export function workTracks(tracks) {
  const work = tracks.filter(({ role }) => role === 'ops' || role === 'stream');
  return work.some(({ derived }) => !derived) ? work.filter(({ derived }) => !derived) : work.slice(-1);
}

/**
 * Returns the first device that is at least half as busy as the busiest.
 * @param {Track[][]} processes
 */
function firstBusyDevice(processes) {
  const busy = processes.map((tracks) => workTracks(tracks).reduce((sum, track) => sum + (track.busy_ns ?? 0), 0));
  const most = Math.max(...busy);
  return processes.find((_, position) => busy[position] >= most / 2);
}

/**
 * Lays out a device compactly: its ops and kernels are shown, and its other tracks are folded. All devices but the
 * first busy one get this layout.
 * @param {Track[]} tracks
 */
function compactDeviceItems(tracks) {
  const work = workTracks(tracks);
  const power = tracks.filter(({ name }) => name === 'Power (W)');
  const rest = tracks.filter((track) => !work.includes(track) && !power.includes(track));
  return [
    ...work.map(trackItem),
    ...power.map((track) => ({ ...trackItem(track), folded: true })),
    poolItem('More', rest, 'track'),
  ];
}

/**
 * Orders processes: devices first, then those with a leading thread, then other busy ones, and last those with only
 * instant events.
 * @param {Track[]} tracks
 */
const rankOf = (tracks) =>
  tracks[0].device ? 0 : tracks.some(({ lead }) => lead) ? 1 : tracks.some((track) => track.busy_ns) ? 2 : 3;

/** @param {Track[]} tracks @param {number} spanNs */
function processItems(tracks, spanNs) {
  const threads = tracks.filter(({ role }) => role === 'thread');
  // These tracks come from a power log.
  const logged = tracks.filter(({ id }) => id.includes('-w'));
  const counters = tracks.filter((track) => track.role === 'counter' && !logged.includes(track));
  const rest = tracks.filter(({ role }) => role !== 'thread' && role !== 'counter');
  const pooled = counters.length > FEW_TRACKS;
  return [
    ...rest.map(trackItem),
    ...logged.map((track, at) => ({ ...trackItem(track), folded: at > 0 })),
    ...(pooled ? [] : counters).map((track) => ({ ...trackItem(track), folded: counters.length > 2 })),
    ...threadItems(threads, spanNs),
    ...(pooled ? [poolItem('Counters', counters, 'track')] : []),
  ];
}

/** @param {Timeline} timeline @param {LayoutOptions} choices @returns {TrackNode[]} */
export function buildTrackTree({ tracks, hosts, focus }, choices) {
  const used = tracks.filter((track) => track.event_count > 0 && inScope(track, choices));
  const stepsByHost = groupBy(
    used.filter(({ role }) => role === 'steps'),
    ({ host }) => host,
  );
  const steps = [...stepsByHost.values()].map((each) => each.find(({ device }) => !device) ?? each[0]);
  const processes = groupBy(
    used.filter((track) => !steps.includes(track)),
    (track) => `${track.host}\n${track.process_id}`,
  );
  const firstWorker = firstBusyDevice([...processes.values()]);
  const groups = [...processes.values()]
    .sort((a, b) => rankOf(a) - rankOf(b))
    .map((members) => {
      const { id, process, host } = members[0];
      const work = workTracks(members).length;
      const brief = members[0].device && work > 0 && members.length > work + 1 && members !== firstWorker;
      const children = brief ? compactDeviceItems(members) : processItems(members, focus.end_ns - focus.start_ns);
      const detail = hosts.length > 1 ? hostLabel(host) : '';
      return /** @type {TrackNode} */ ({
        key: `g${id}`,
        kind: 'group',
        title: process,
        detail,
        folded: false,
        children,
      });
    });
  if (steps.length < 2) return [...steps.map(trackItem), ...groups];
  const stepItems = steps.map((track) => ({ ...trackItem(track), title: hostLabel(track.host) }));
  const detail = plural(steps.length, 'host');
  return [{ key: 'steps', kind: 'group', title: 'Steps', detail, folded: false, children: stepItems }, ...groups];
}

/** @param {TrackNode} item */
export const canFold = ({ track }) => !track || track.lanes > 1 || track.role === 'counter';

/** @param {TrackNode} item @returns {Track[]} */
export const tracksOf = (item) => (item.track ? [item.track] : item.children.flatMap(tracksOf));

/**
 * Returns the nodes from the root down to a track.
 * @param {TrackNode[]} items @param {string} id @returns {TrackNode[]}
 */
export function pathTo(items, id) {
  for (const item of items) {
    const path = pathTo(item.children, id);
    if (path.length > 0 || item.key === id) return [item, ...path];
  }
  return [];
}

/** @param {Track} track @param {LayoutOptions} choices */
export const inScope = (track, { host, device }) =>
  (!host || track.host === host) && (!device || !track.device || track.process === device);

/** @param {Track} track @param {LayoutOptions} choices */
export const passesFilter = (track, { filter }) =>
  !filter ||
  `${hostLabel(track.host)} ${track.host} ${track.process} ${track.name}`.toLowerCase().includes(filter.toLowerCase());

/** @param {TrackNode} item @param {boolean} open */
function measure({ track }, open) {
  if (!track) return { height: HEADER_PX, lanes: 0, laneHeight: 0 };
  if (track.role === 'counter') return { height: open ? COUNTER_PX : LANE_PX + PADDING_PX, lanes: 0, laneHeight: 0 };
  const lanes = Math.max(1, open ? track.lanes : Math.min(track.lanes, FOLDED_LANES));
  return { height: (open ? lanes : 1) * LANE_PX + PADDING_PX, lanes, laneHeight: open ? LANE_PX : LANE_PX / lanes };
}

/**
 * Turns the tree of tracks into rows on screen. In `byTrack`, a track inside a folded node maps to that node's row.
 * @param {TrackNode[]} items @param {LayoutOptions} choices
 */
export function arrangeRows(items, choices) {
  /** @type {Layout} */
  const layout = { pinned: [], rows: [], pinnedHeight: 0, height: 0, byTrack: new Map() };
  /** @param {TrackNode} item @param {number} depth @param {Row | null} foldedInto */
  const visit = (item, depth, foldedInto) => {
    const pinned = choices.pins.has(item.key);
    if (!tracksOf(item).some((track) => choices.pins.has(track.id) || passesFilter(track, choices))) return;
    let row = foldedInto;
    if (pinned || !row) {
      const open = !(choices.folds.get(item.key) ?? (item.folded && !(choices.filter && item.kind === 'pool')));
      row = {
        item,
        depth: pinned ? 0 : depth,
        open,
        pinned,
        top: pinned ? layout.pinnedHeight : layout.height,
        ...measure(item, open),
      };
      layout[pinned ? 'pinned' : 'rows'].push(row);
      layout[pinned ? 'pinnedHeight' : 'height'] += row.height;
    }
    if (item.track) layout.byTrack.set(item.key, row);
    for (const child of item.children) visit(child, depth + 1, row.open ? null : row);
  };
  for (const item of items) visit(item, 0, null);
  return layout;
}
