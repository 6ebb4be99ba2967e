// ceilings_editor.js - the button and form that override a device's ceilings. URL state: chip, peak and roof.

/** @import { CeilingChoices, CeilingKind, Ceilings, CeilingValue } from './types.js' */
import { getForForm, messageOf } from '../../base/api.js';
import { embedded } from '../../base/embedded.js';
import { whileBusy } from '../../base/ready.js';
import { ceilingParams, currentState, scopeParams, updateState } from '../../base/url.js';
import { button, fill, h, icon, popup, segmented } from '../../widgets/dom.js';
import { units } from '../../widgets/format.js';

/** For each unit of a ceiling: how values are displayed, and the unit in which the user types them. */
export const CEILING_UNITS = {
  flops_per_s: { unit: units.flopRate, typed: 'TFLOP/s', suffix: 'T', size: 1e12 },
  bytes_per_s: { unit: units.byteRate, typed: 'GB/s', suffix: 'G', size: 1e9 },
  bytes: { unit: units.bytes, typed: 'GiB', suffix: 'Gi', size: 2 ** 30 },
};

/** @param {CeilingKind} kind @param {CeilingValue | undefined} figure */
function field({ key, title, unit }, figure) {
  const { typed, size } = CEILING_UNITS[unit];
  const shown = figure ? String(Number((figure.value / size).toPrecision(7))) : '';
  const isInUrl = new RegExp(`(^|,)${key}[:=]`, 'i').test(currentState().peak ?? '');
  const input = h('input', {
    type: 'number',
    name: key,
    step: 'any',
    min: 0.001,
    max: 1e9,
    value: isInUrl && shown,
    placeholder: figure ? String(Number((figure.value / size).toPrecision(4))) : '',
  });
  return { input, element: h('label', {}, h('span', {}, title), input, h('small', {}, typed)) };
}

/** @param {CeilingChoices} choices @param {() => void} close */
function form({ ceilings, chips, known_figures: kinds }, close) {
  const chosen = currentState().chip?.toLowerCase();
  const select = h(
    'select',
    { name: 'chip' },
    h('option', { value: '' }, chosen ? 'As captured' : `As captured (${ceilings.name})`),
    chips.map(({ key, name }) => h('option', { value: key, selected: key === chosen }, name)),
  );
  const fields = kinds.map((kind) =>
    field(
      kind,
      ceilings.figures.find(({ key }) => key === kind.key),
    ),
  );
  /** @param {string | null} chip @param {string | null} peak */
  const apply = (chip, peak) => {
    close();
    updateState({ chip, peak });
  };
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const peaks = kinds.flatMap(({ key, unit }, at) =>
      fields[at].input.value ? `${key}:${fields[at].input.valueAsNumber}${CEILING_UNITS[unit].suffix}` : [],
    );
    apply(select.value, peaks.join(','));
  };
  /** @param {string} title @param {boolean} isArithmetic */
  const column = (title, isArithmetic) =>
    h(
      'div',
      {},
      h('h3', {}, title),
      fields.filter((_, at) => (kinds[at].unit === 'flops_per_s') === isArithmetic).map(({ element }) => element),
    );
  return h(
    'form',
    { class: 'ceilings-form', onsubmit },
    h('label', { class: 'chip-choice' }, h('span', {}, 'Chip'), select),
    column('Arithmetic', true),
    column('Memory and links', false),
    h(
      'div',
      { class: 'actions' },
      h('small', {}, 'For one device of the capture. Empty keeps the figure shown.'),
      button('Reset', () => apply(null, null)),
      h('button', { type: 'submit', class: 'primary' }, 'Apply'),
    ),
  );
}

/** @param {Element} anchor */
async function openForm(anchor) {
  const params = { ...scopeParams(), ...ceilingParams(), limit: 0 };
  const content = await getForForm('ceilings', params).then(
    (choices) => form(choices, () => menu.hidePopover()),
    (error) => h('p', { class: 'note' }, messageOf(error)),
  );
  const menu = popup(anchor, content);
}

/**
 * Builds the toolbar controls: a switch between datasheet and measured ceilings if both exist, and a button that opens
 * the form.
 * @param {Ceilings} ceilings
 */
export function ceilingsEditor(ceilings) {
  if (embedded) return h('b', {}, ceilings.name);
  const { chip, peak, roof } = currentState();
  const open = h('button', {
    type: 'button',
    'aria-haspopup': 'true',
    tip: 'Choose another chip, or override any figure.',
  });
  fill(open, h('span', { class: 'cut' }, ceilings.name), (chip || peak) && h('small', {}, 'changed'), icon('down'));
  open.onclick = () => whileBusy(() => openForm(open));
  const hasBoth = ceilings.figures.some((figure) => figure.measured !== null && figure.datasheet !== null);
  const roofs = segmented(
    'Roof',
    [
      ['datasheet', 'Datasheet', 'Judge by the datasheet’s figures, and by measured ones where it has none.'],
      ['measured', 'Measured', 'Judge by what the microbenchmarks reached, and by the datasheet for the rest.'],
    ],
    roof ?? 'datasheet',
    (value) => updateState({ roof: value === 'measured' ? value : null }),
  );
  return h('div', { class: 'actions ceilings-editor' }, hasBoth && roofs, open);
}

/**
 * Builds a note on which ceilings were inferred, corrected or left out. Returns null if there is nothing to say.
 * @param {Ceilings} ceilings
 */
export const ceilingNotes = ({ notes }) => (notes.length > 0 ? h('p', { class: 'note' }, notes.join(' ')) : null);
