// layout.js - the order, grouping and height of tracks. This module does not use the DOM.
//
// Steps come first, then devices, then the hosts' processes. In a process, leading and busy threads come first. Idle
// threads are folded into pools of threads whose names differ only in their numbers. The main thread of its host follows
// the first busy device, whose gaps that thread explains, and that device is folded until the thread is in sight. The
// profiler's own tracks come last, folded. On a fleet, each host has a row that holds all of these.

/** @import { Host, Range, Track } from '../../base/types.js' */
/** @import { TrackFilter } from './track_filter.js' */
/** @import { TrackList } from './track_list.js' */
import { plural } from '../../widgets/format.js';
import { groupBy } from '../../widgets/group_by.js';
import { hostLabel } from '../../widgets/host_labels.js';

export const LANE_PX = 18;
export const RULER_PX = 22;
const HEADER_PX = 22;
const HOST_PX = 24;
const COUNTER_PX = 42;
const PADDING_PX = 3;
const FOLDED_LANES = 9;
const DEEP_LANES = 12;
const BUSY_SHARE = 0.05;
const BUSY_THREADS = 8;
const FEW_TRACKS = 4;
/** The height that a device may take, so that the thread below it shows in a window of 600 pixels. */
const DEVICE_PX = 340;

/**
 * @typedef {object} TrackNode
 * @property {string} key Identifies the node in the URL.
 * @property {'host' | 'group' | 'pool' | 'track'} kind
 * @property {string} title
 * @property {string} detail
 * @property {boolean} folded Whether the node starts folded.
 * @property {TrackNode[]} children
 * @property {Track} [track]
 * @property {Host} [host]
 */

/**
 * A node on screen. `top` counts from the first pinned row, or from the first row that scrolls.
 * @typedef {{item: TrackNode, depth: number, open: boolean, pinned: boolean, top: number, height: number,
 *   lanes: number,
 *   laneHeight: number}} Row
 */

/** @typedef {{folds: Map<string, boolean>, pins: Set<string>, filter: TrackFilter}} LayoutOptions */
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
  const work = tracks.filter((track) => (track.role === 'ops' || track.role === 'stream') && !isOfOtherStream(track));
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

/** @param {Track} track */
const isOfOtherStream = ({ derived, name }) => derived && /^(Scopes|Ops|Source) of /.test(name);

/**
 * Lists tracks in their order. The insides of kernels stay under the ops, and further streams' derived tracks are folded.
 * @param {Track[]} tracks
 */
function spanItems(tracks) {
  const inside = tracks.filter(({ role }) => role === 'inside_kernel');
  const others = tracks.filter(isOfOtherStream);
  const items = tracks.flatMap((track) => {
    if (track !== inside[0]) return inside.includes(track) || others.includes(track) ? [] : trackItem(track);
    const pool = poolItem('Inside kernels', inside, 'track');
    for (const child of pool.children) child.folded ||= child.title.endsWith(' Instructions');
    return { ...pool, folded: false };
  });
  return others.length > 0 ? [...items, poolItem('Ops of other streams', others, 'track')] : items;
}

/** @param {TrackNode} item @returns {number} */
const heightOf = (item) =>
  measure(item, !item.folded).height + (item.folded ? 0 : item.children.reduce((sum, each) => sum + heightOf(each), 0));

/**
 * Folds a device's rows, the least telling first, until they take no more than DEVICE_PX.
 * @param {TrackNode[]} all
 */
function fitDevice(all) {
  let items = all;
  const fits = () => items.reduce((sum, item) => sum + heightOf(item), 0) <= DEVICE_PX;
  /** @param {string} title @param {Track[]} tracks @param {string} noun */
  const gather = (title, tracks, noun) => {
    if (fits() || tracks.length < 2) return;
    const gathered = new Set(tracks);
    items = [...items.filter(({ track }) => !track || !gathered.has(track)), poolItem(title, tracks, noun)];
  };
  const tracks = items.flatMap(({ track }) => track ?? []);
  const streams = tracks.filter(({ role }) => role === 'stream');
  const busiest = streams.toSorted((a, b) => (b.busy_ns ?? 0) - (a.busy_ns ?? 0)).slice(0, FEW_TRACKS);
  gather(
    'Other streams',
    streams.filter((track) => !busiest.includes(track)),
    'stream',
  );
  gather(
    'More',
    tracks.filter(({ role, name }) => role === 'notes' || (role === 'counter' && name !== 'Power (W)')),
    'track',
  );
  const isScopes = (/** @type {TrackNode} */ { title }) => title.endsWith('Name Scope');
  const foldable = items.filter(({ track }) => track && track.lanes > 1);
  for (const item of foldable.sort((a, b) => Number(isScopes(a)) - Number(isScopes(b)) || heightOf(b) - heightOf(a)))
    item.folded ||= !fits();
  return items;
}

/** @param {Track[]} tracks @param {number} spanNs */
function processItems(tracks, spanNs) {
  const threads = tracks.filter(({ role }) => role === 'thread');
  // These tracks come from a power log.
  const logged = tracks.filter(({ id }) => id.includes('-w'));
  const counters = tracks.filter((track) => track.role === 'counter' && !logged.includes(track));
  const rest = tracks.filter(({ role }) => role !== 'thread' && role !== 'counter');
  const pooled = counters.length > FEW_TRACKS;
  return [
    ...spanItems(rest),
    ...logged.map((track, at) => ({ ...trackItem(track), folded: at > 0 })),
    ...(pooled ? [] : counters).map((track) => ({ ...trackItem(track), folded: counters.length > 2 })),
    ...threadItems(threads, spanNs),
    ...(pooled ? [poolItem('Counters', counters, 'track')] : []),
  ];
}

/**
 * Returns the busiest leading thread of a device's host.
 * @param {Track[][]} processes @param {Track} track A track of the device.
 */
function drivingThread(processes, { host, device }) {
  if (!device) return undefined;
  const onHost = processes.filter(([first]) => first.host === host);
  const leads = onHost.flat().filter(({ lead }) => lead);
  return leads.sort((a, b) => (b.busy_ns ?? 0) - (a.busy_ns ?? 0)).at(0);
}

/** @param {Track[]} used @param {number} spanNs @param {boolean} namesHosts @returns {TrackNode[]} */
function groupItems(used, spanNs, namesHosts) {
  const stepsByHost = groupBy(
    used.filter(({ role }) => role === 'steps'),
    ({ host }) => host,
  );
  const steps = [...stepsByHost.values()].map((each) => each.find(({ device }) => !device) ?? each[0]);
  const processOf = (/** @type {Track} */ track) => `${track.host}\n${track.process_id}`;
  const bookkeeping = used.filter((track) => track.bookkeeping);
  const others = used.filter((track) => !steps.includes(track) && !track.bookkeeping);
  const processes = [...groupBy(others, processOf).values()].sort((a, b) => rankOf(a) - rankOf(b));
  const firstWorker = firstBusyDevice(processes);
  const lead = firstWorker && drivingThread(processes, firstWorker[0]);
  // The thread leaves its process only if something else would come between it and the device.
  const next = firstWorker && processes[processes.indexOf(firstWorker) + 1];
  const driver = next && processItems(next, spanNs)[0]?.key === lead?.id ? undefined : lead;
  const groups = processes.flatMap((members) => {
    const { id, process, host, device } = members[0];
    const work = workTracks(members).length;
    const brief = device && work > 0 && members.length > work + 1 && members !== firstWorker;
    const all = brief ? compactDeviceItems(members) : processItems(members, spanNs);
    const children = (lead && members === firstWorker ? fitDevice(all) : all).filter(({ key }) => key !== driver?.id);
    const detail = namesHosts ? hostLabel(host) : '';
    /** @type {TrackNode[]} */
    const items = children.length
      ? [{ key: `g${id}`, kind: 'group', title: process, detail, folded: false, children }]
      : [];
    if (!driver || members !== firstWorker) return items;
    return [...items, { ...trackItem(driver), detail: driver.process, folded: driver.lanes > DEEP_LANES }];
  });
  if (bookkeeping.length > 0) groups.push(poolItem('Profiler', bookkeeping, 'track'));
  if (steps.length < 2) return [...steps.map(trackItem), ...groups];
  const stepItems = steps.map((track) => ({ ...trackItem(track), title: hostLabel(track.host) }));
  const detail = plural(steps.length, 'host');
  return [{ key: 'steps', kind: 'group', title: 'Steps', detail, folded: false, children: stepItems }, ...groups];
}

/** @param {TrackList} list @param {Range} focus @returns {TrackNode[]} */
export function buildTrackTree(list, focus) {
  const spanNs = focus.end_ns - focus.start_ns;
  if (!list.hasHostRows) return groupItems(list.tracks, spanNs, list.namesHosts);
  return list.hosts.map((host) => ({
    key: host.id,
    kind: 'host',
    title: host.label,
    detail: '',
    folded: true,
    children: groupItems(list.byHost.get(host.name) ?? [], spanNs, false),
    host,
  }));
}

/** @param {Row} row A pinned host shows only how busy it is, and its tracks stay under its own row. */
export const canFold = ({ item: { track }, pinned }) => (track ? track.lanes > 1 || track.role === 'counter' : !pinned);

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

/** @param {TrackNode} item @param {boolean} open */
function measure({ track, host }, open) {
  if (!track) return { height: host ? HOST_PX : HEADER_PX, lanes: 0, laneHeight: 0 };
  if (track.role === 'counter') return { height: open ? COUNTER_PX : LANE_PX + PADDING_PX, lanes: 0, laneHeight: 0 };
  const lanes = Math.max(1, open ? track.lanes : Math.min(track.lanes, FOLDED_LANES));
  return { height: (open ? lanes : 1) * LANE_PX + PADDING_PX, lanes, laneHeight: open ? LANE_PX : LANE_PX / lanes };
}

/**
 * Turns the tree of tracks into rows on screen. In `byTrack`, a track inside a folded node maps to that node's row, and
 * a host's id maps to the host's row. A pinned track is on screen whatever the filter.
 * @param {TrackNode[]} items @param {LayoutOptions} choices
 */
export function arrangeRows(items, { folds, pins, filter }) {
  /** @type {Layout} */
  const layout = { pinned: [], rows: [], pinnedHeight: 0, height: 0, byTrack: new Map() };
  /** @param {TrackNode} item @param {number} depth @param {boolean} pinned */
  const addRow = (item, depth, pinned) => {
    const startsFolded = item.folded && !(filter.narrowsTracks && item.kind === 'pool');
    const open = !(folds.get(item.key) ?? startsFolded) && !(pinned && item.host);
    const top = pinned ? layout.pinnedHeight : layout.height;
    const row = { item, depth, open, pinned, top, ...measure(item, open) };
    layout[pinned ? 'pinned' : 'rows'].push(row);
    layout[pinned ? 'pinnedHeight' : 'height'] += row.height;
    return row;
  };
  /** @param {TrackNode} item @param {number} depth @param {Row | null} foldedInto */
  const visit = (item, depth, foldedInto) => {
    const { key, host, track, children } = item;
    if (pins.has(key) && (host || track)) {
      layout.byTrack.set(key, addRow(item, 0, true));
      if (track) return;
    }
    const kept = host ? filter.keepsHost(host) : tracksOf(item).some((each) => filter.keeps(each));
    const row = kept ? (foldedInto ?? addRow(item, depth, false)) : null;
    if (row && (host || track)) layout.byTrack.set(key, row);
    for (const child of children) visit(child, depth + 1, row?.open ? null : row);
  };
  for (const item of items) visit(item, 0, null);
  return layout;
}

/**
 * Returns the ids of what some rows show: their tracks, those folded into them, and whole hosts that are folded. An
 * open node stands for its tracks only if the rows hold nothing else.
 * @param {Layout} layout @param {Row[]} rows @returns {string[]}
 */
export function trackIdsOf({ byTrack }, rows) {
  const tracksIn = (/** @type {Row} */ row) =>
    tracksOf(row.item)
      .filter(({ id }) => byTrack.get(id) === row)
      .map(({ id }) => id);
  const ids = rows.flatMap((row) => (row.item.host && !row.open ? row.item.host.track : tracksIn(row)));
  const below = () => rows.flatMap(({ item }) => tracksOf(item).map(({ id }) => id)).filter((id) => byTrack.has(id));
  return [...new Set(ids.length > 0 ? ids : below())];
}
