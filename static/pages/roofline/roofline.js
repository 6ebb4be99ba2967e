// roofline.js - the Roofline page: every op against its device's ceilings.
// URL state: the filters kind, category, bound, only, within and q; memory, intensity (the zoom) and sort; row, or else
// op, program_id and shapes, for the open card; chip, peak and roof.

/** @import { Page, State } from '../../base/types.js' */
/** @import { Child } from '../../widgets/dom.js' */
/** @import { PlotPosition } from '../../widgets/plot.js' */
/** @import { Level } from './roofline_chart.js' */
/** @import { Roofline, RooflineRow } from './types.js' */
import { getJson, signalFactory } from '../../base/api.js';
import { embedded } from '../../base/embedded.js';
import { parseRange, stepParams } from '../../base/query.js';
import { ceilingParams, currentState, goTo, scopeParams, updateState } from '../../base/url.js';
import { colorDot, colorOf } from '../../widgets/colors.js';
import { OP_LIMIT } from '../../widgets/columns.js';
import { BOUNDS, NO_ROOF, opFigure, utilizationPair } from '../../widgets/cost_details.js';
import { factList, fill, h, notes, notice, segmented, stat } from '../../widgets/dom.js';
import { duration, percent, shorten, units } from '../../widgets/format.js';
import { hostLabel } from '../../widgets/host_labels.js';
import { pageLink } from '../../widgets/links.js';
import { closePanel, openPanel } from '../../widgets/panel.js';
import { Plot } from '../../widgets/plot.js';
import { selectBox } from '../../widgets/select.js';
import { Table } from '../../widgets/table.js';
import { figure } from '../../widgets/values.js';
import { filterChip, withinChip } from '../../widgets/within.js';
import { ceilingsEditor } from '../ceilings/ceilings_editor.js';
import { opCard } from '../ops/op_card.js';
import { briefShapes, FAMILIES, INTENSITY } from './op_labels.js';
import { rooflinePlotData } from './roofline_chart.js';
import { COLUMNS, searchText } from './roofline_table.js';

/** @type {Level[]} */
const LEVELS = ['hbm', 'vmem', 'cmem'];

const NO_ROW = { row: null, op: null, program_id: null, shapes: null };

/** @type {Record<string, string>} */
const SUBSETS = { computing: 'Only ops that compute', fp32_products: 'Only products in FP32' };

/** @param {RooflineRow} row */
const openRow = ({ id }) => updateState({ ...NO_ROW, row: id });

/**
 * Returns the parameters that name the card's op. A link may name a row by its op and its shapes instead of by its id.
 * @param {RooflineRow[]} rows @param {State} state
 */
function cardParams(rows, { row: id, op, program_id: programId, shapes }) {
  const row = shapes && rows.find((each) => each.name === op && briefShapes(each.shapes) === shapes);
  return row ? { id: row.id } : op ? { op, program_id: programId } : { id };
}

/**
 * Builds a button that turns a filter on and off.
 * @param {string} key @param {string} value @param {string} tip @param {...Child} content
 */
function toggle(key, value, tip, ...content) {
  const isOn = currentState()[key] === value;
  const onclick = () => updateState({ [key]: isOn ? null : value });
  return h('button', { type: 'button', 'aria-pressed': String(isOn), 'data-filter': value, tip, onclick }, content);
}

/** @param {PlotPosition} spot @param {Roofline} reply */
function describe({ data }, reply) {
  if (data?.ridge)
    return `${data.ridge}: ops above ${INTENSITY.short(data.intensity)} FLOPs a byte can reach the peak.`;
  const item = data?.row ?? data?.step ?? (data?.run && reply.utilization);
  if (!item) return null;
  const title = data.run ? 'Whole run, idle time included' : shorten(item.short_name ?? item.name, 120);
  const { time_ns: time = item.duration_ns, roof_share: share } = item;
  return [
    h('b', {}, data.step ? `Step ${title}` : title),
    factList([
      ['Shapes', shorten(briefShapes(item.shapes), 120)],
      ['Where', item.module ?? (item.host && hostLabel(item.host))],
      ['Time', time != null && duration(time)],
      ['Intensity', item.intensity != null && INTENSITY.short(item.intensity)],
      ['Arithmetic', item.flops_per_s != null && units.flopRate.short(item.flops_per_s)],
      ['Bandwidth', item.hbm_bytes_per_s != null && units.byteRate.short(item.hbm_bytes_per_s)],
      [
        'Of its roof',
        data.row &&
          share != null &&
          h('span', {}, opFigure(item, 'roof_share', units.share), ` · ${BOUNDS[item.bound ?? 'unknown'].phrase}`),
      ],
    ]),
  ];
}

/** @param {Roofline} reply */
const lacksRoof = ({ ceilings }) => ceilings?.flops_per_s == null || ceilings.bytes_per_s == null;

/**
 * Returns the note that says which ceiling is missing, if the summary shows that note for lack of a remedy.
 * @param {Roofline} reply
 */
const missingCeilingNote = (reply) => !reply.utilization.remedy && lacksRoof(reply) && reply.ceilings?.notes.at(-1);

/** @param {Roofline} reply */
function summary(reply) {
  const { utilization: run, coverage, bounds } = reply;
  const why =
    missingCeilingNote(reply) || 'For most of the time, the ops’ costs or the device’s ceilings are not known.';
  const idleShare = 1 - (run.busy_share ?? 1);
  const isIdle = idleShare > 0.5;
  const aside = coverage.early_ns + coverage.handwritten_ns > 0;
  const asideTip = `The second share leaves aside ${duration(coverage.early_ns)} of kernels launched before recording began and ${duration(coverage.handwritten_ns)} of hand-written kernels that state no cost.`;
  const stats = h(
    'div',
    { class: 'stats' },
    utilizationPair(run),
    stat(
      'Lost to the roof',
      'The time of all ops less their ideal time, summed over devices. Idle time is not in it.',
      opFigure(run, 'lost_ns', units.time, NO_ROOF),
      run.roof_share != null && h('span', {}, 'ops reach ', opFigure(run, 'roof_share', units.share)),
    ),
    stat(
      'Cost known for',
      `The share of the compute time in ops with a known cost. ${asideTip}`,
      figure(coverage.share, units.share, 'No op computes.'),
      coverage.eligible_share != null &&
        (aside ? `${percent(coverage.eligible_share)} of what can have one` : 'of compute time'),
    ),
  );
  const split = bounds
    .filter(({ time_ns: time }) => time > 0)
    .map(({ bound, share, time_ns: time, remedy }) => {
      const { title, color } = BOUNDS[bound];
      const bar = h('i', { style: { width: `${100 * (share ?? 0)}%`, background: colorOf(color) } });
      const tip = `${duration(time)}. ${remedy ?? NO_ROOF} Click to see only these ops.`;
      return toggle('bound', bound, tip, h('span', {}, title), h('span', {}, bar), h('span', {}, percent(share ?? 0)));
    });
  return [
    h(
      'h2',
      { tip: 'What bounds the largest part of the ops’ time. Transfers count only where no compute hides them.' },
      run.bound ? BOUNDS[run.bound].phrase : 'No verdict',
      run.bound && isIdle && ', but mostly idle',
    ),
    h(
      'p',
      { class: 'note' },
      isIdle && [
        `The devices are idle for ${percent(idleShare)} of the time. `,
        pageLink({ view: 'idle' }, 'Why →'),
        h('br'),
      ],
      run.remedy ?? why,
      lacksRoof(reply) && !embedded && [' ', pageLink({ view: 'ceilings' }, 'Set the ceilings →')],
    ),
    h('div', { class: 'bounds', role: 'group', 'aria-label': 'Time by bound' }, split),
    stats,
  ];
}

/** @param {Roofline} reply @param {State} state */
function categoryFilter({ categories }, state) {
  /** @type {[string, string][]} */
  const options = categories.toSorted().map((name) => [name, shorten(name, 40)]);
  return selectBox('Category', [['', 'All categories'], ...options], state.category, (category) =>
    updateState({ category }),
  );
}

/** @param {Roofline} reply @param {Level} level */
function legend({ rows, steps, kinds }, level) {
  const levels = LEVELS.filter((each) => each === 'hbm' || rows.some((row) => row[`${each}_bytes`]));
  return [
    FAMILIES.filter(({ key }) => kinds.includes(key)).map(({ key, label, color, tip }) =>
      toggle('kind', key, `${tip} Click to see only these.`, colorDot(color), label),
    ),
    level === 'hbm' && steps.length > 0 && h('small', { tip: 'Each step, idle time included.' }, '○ Steps'),
    h('small', {}, 'Area shows time'),
    levels.length > 1 &&
      segmented(
        'Memory',
        levels.map((each) => [each, each.toUpperCase(), 'The memory whose bytes give the intensity.']),
        level,
        (value) => updateState({ memory: value === 'hbm' ? null : value }),
      ),
  ];
}

/** @param {Page} page */
export async function render({ root, signal, watch }) {
  const base = { ...scopeParams(), ...ceilingParams() };
  const reply = /** @type {Roofline} */ (await getJson('roofline', { ...base, limit: OP_LIMIT }, signal));
  const { ceilings, unavailable } = reply;
  const toolbar = h(
    'div',
    { class: 'toolbar' },
    ceilings && h('small', { class: 'cut', tip: ceilings.source }, ceilings.source),
    ceilings && ceilingsEditor(ceilings),
  );
  const why = notice(
    'No roofline to draw',
    h('p', {}, unavailable),
    pageLink({ view: 'op_profile' }, 'Open the op profile'),
  );
  if (!ceilings || reply.rows.length === 0) return fill(root, toolbar, why);

  const plot = new Plot({
    label: 'Roofline: arithmetic rate against intensity',
    describe: (spot) => describe(spot, reply),
    open: ({ data }) => (data?.row ? openRow(data.row) : data?.step && goTo(stepParams(data.step))),
    zoom: (range) =>
      updateState(
        { intensity: range && [range.from, range.to].map((end) => end.toPrecision(4)).join() },
        { replace: true },
      ),
  });
  const [keys, side, slot] = [
    h('div', { class: 'kinds' }),
    h('aside', { class: 'roof-summary' }),
    h('div', { class: 'roofline-table' }),
  ];
  const cut =
    reply.total > reply.rows.length
      ? [
          `Only the ${units.count.short(reply.rows.length)} ops that lose the most time are drawn at once. The filters and the table reach the others.`,
        ]
      : [];
  const ceilingNotes = ceilings.notes.filter((note) => note !== missingCeilingNote(reply));
  const remarks = notes([[...ceilingNotes, ...(reply.notes ?? []), ...cut].join(' ')].filter(Boolean));
  const top = h(
    'div',
    { class: 'roofline-top' },
    unavailable ? why : h('div', { class: 'figure-box' }, plot.element, keys),
    side,
  );
  fill(root, toolbar, top, slot, remarks.length > 0 && h('footer', {}, remarks));

  let rows = reply.rows;
  /** @type {string | undefined} The id of the card's row, or of its op if the card covers all of the op's rows. */
  let chosen;
  const isChosen = (/** @type {RooflineRow} */ row) => row.id === chosen || row.op_id === chosen;
  /** @type {Table<RooflineRow> | undefined} */
  let table;
  const draw = () => {
    const state = currentState();
    const level = LEVELS.find((each) => each === state.memory) ?? 'hbm';
    const range = parseRange(...(state.intensity ?? '').split(','));
    const zoom = range && range.start_ns > 0 ? { from: range.start_ns, to: range.end_ns } : null;
    const needle = slot.querySelector('input')?.value.toLowerCase() ?? '';
    const shown = rows.filter((row) => !needle || searchText(row).toLowerCase().includes(needle));
    fill(keys, ...legend(reply, level));
    plot.show(rooflinePlotData({ ...reply, ceilings }, shown, { level, zoom, isChosen }));
  };
  slot.oninput = draw;

  /** Selects the card's row, if it has one row. Returns how many rows it has. */
  const selectChosen = async () => {
    const isCut = reply.total > reply.rows.length;
    const asked = { ...base, within: chosen, limit: 2 };
    /** @type {RooflineRow[]} */
    const own = chosen && isCut ? (await getJson('roofline', asked, signal)).rows : reply.rows.filter(isChosen);
    await table?.selectKey(own.length === 1 ? own[0].id : null);
    return own.length;
  };

  const nextSignal = signalFactory(signal);
  await watch(['kind', 'category', 'bound', 'only', 'within'], async (state) => {
    const { kind, category, bound, only, within } = state;
    const params = { ...base, kind, category, bound, only, within, limit: OP_LIMIT };
    const own = nextSignal();
    /** @type {Roofline} */
    const kept = kind || category || bound || only || within ? await getJson('roofline', params, own) : reply;
    const focused = root.querySelector('[data-filter]:focus')?.getAttribute('data-filter');
    rows = kept.rows;
    const sort = rows.some((row) => row.lost_ns != null) ? '-lost_ns' : '-time_ns';
    const tools = [
      categoryFilter(reply, state),
      only && SUBSETS[only] && filterChip(SUBSETS[only], { only: null }),
      withinChip(kept, NO_ROW),
    ];
    table = new Table({
      name: 'roofline',
      columns: COLUMNS,
      dispensable: ['category', 'intensity', 'count', 'hbm_bytes_per_s'],
      rows,
      total: kept.total,
      source: { view: 'roofline', params },
      sort,
      urlPrefix: '',
      tools,
      searchText,
      onOpen: openRow,
    });
    fill(slot, table.element);
    fill(side, summary(reply));
    draw();
    /** @type {HTMLElement | null} */ (root.querySelector(`[data-filter="${focused}"]`))?.focus();
    await selectChosen();
  });
  await watch(['memory', 'intensity'], draw);
  /** @param {State} state @param {AbortSignal} cardSignal */
  const loadCard = async (state, cardSignal) => {
    const named = cardParams(reply.rows, state);
    const card = await opCard({ ...scopeParams(), ...named }, cardSignal);
    chosen = named.id ?? card.op.id;
    draw();
    // The card of an op with several rows covers them all, so the table lists just those.
    if ((await selectChosen()) > 1 && !cardSignal.aborted && currentState().within !== chosen)
      updateState({ within: chosen }, { replace: true });
    return card;
  };
  await watch(Object.keys(NO_ROW), (state) => {
    if (state.row || state.op)
      return openPanel(
        (cardSignal) => loadCard(state, cardSignal),
        () => updateState(NO_ROW),
      );
    closePanel();
    chosen = undefined;
    table?.select(undefined);
    return draw();
  });
}
