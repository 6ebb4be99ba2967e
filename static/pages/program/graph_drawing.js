// graph_drawing.js - draws a laid-out graph as SVG, with pan and zoom.

/** @import { Child } from '../../widgets/dom.js' */
/** @import { Graph, GraphNode } from './types.js' */
import { button, fill, h, onResize, svg, symbolButton } from '../../widgets/dom.js';
import { duration, plural, shorten } from '../../widgets/format.js';
import { clamp } from '../../widgets/math.js';

const LETTER_PX = 7;
const MARGIN_PX = 24;
const DRAG_PX = 4;
const LEAST_READABLE = 0.7;
const KEY_STEP_PX = 60;

/** @typedef {{centre: (name: string) => void, toggle: (name: string) => void}} Actions */

/** @param {number} x @param {number} y @param {string} text @param {string} kind */
const label = (x, y, text, kind) => svg('text', { x, y, class: kind }, text);

/** @param {string} name @param {string} tip @param {() => void} act @param {...Child} children */
function control(name, tip, act, ...children) {
  const onkeydown = (/** @type {KeyboardEvent} */ event) => event.key === 'Enter' && act();
  return svg('g', { role: 'button', tabindex: 0, 'aria-label': name, tip, onclick: act, onkeydown }, ...children);
}

/** @param {GraphNode} node @param {Graph} graph @param {Actions} actions */
function drawNode(node, graph, actions) {
  const { name, width, height, self_ns: ns } = node;
  const [left, top] = [node.x - width / 2, node.y - height / 2];
  const room = Math.floor((width - 14) / LETTER_PX);
  const time = ns === null ? '' : ` · ${duration(ns)}`;
  const kind = [node.opcode, node.detail].filter(Boolean).join(' ');
  const heat = ns && graph.hottest_ns ? 0.1 + 0.6 * Math.sqrt(ns / graph.hottest_ns) : 0;
  const texts = node.is_open
    ? [label(left + 8, top + 16, shorten(name, room - time.length - 2) + time, 'name')]
    : [
        label(left + 8, top + 16, shorten(name, room - (node.can_open ? 1 : 0)), 'name'),
        label(left + 8, top + 30, shorten(kind, room - time.length) + time, 'kind'),
        label(left + 8, top + 44, shorten(node.shape, room), 'shape'),
      ];
  const hidden = [
    node.hidden_operands > 0 && `${plural(node.hidden_operands, 'more operand')}`,
    node.hidden_users > 0 && `${plural(node.hidden_users, 'more user')}`,
  ];
  const tip = [`${shorten(name, 200)} = ${node.shape} ${shorten(kind, 200)}${time}`, ...hidden]
    .filter(Boolean)
    .join('\n');
  const box = svg('rect', {
    x: left,
    y: top,
    width,
    height,
    rx: 5,
    style: { '--warmth': `${100 * heat}%` },
  });
  const well = svg('rect', { class: 'well', x: left + 3, y: top + 23, width: width - 6, height: height - 26, rx: 3 });
  const toggle = node.is_open ? 'Close' : 'Open';
  const classes = [
    'node',
    name === graph.op && 'centre',
    node.is_open && 'open',
    node.opcode === 'parameter' && 'input',
  ];
  return svg(
    'g',
    { class: classes.filter(Boolean).join(' '), 'data-op': name },
    control(name, tip, () => actions.centre(name), box, node.is_open && well, ...texts),
    node.hidden_operands > 0 && label(left + width - 2, top - 3, `+${node.hidden_operands}`, 'more'),
    node.hidden_users > 0 && label(left + width - 2, top + height + 11, `+${node.hidden_users}`, 'more'),
    node.can_open &&
      control(
        `${toggle} ${name}`,
        toggle,
        () => actions.toggle(name),
        svg('rect', { class: 'toggle', x: left + width - 18, y: top + 4, width: 14, height: 14, rx: 3 }),
        label(left + width - 11, top + 15, node.is_open ? '−' : '+', 'sign'),
      ),
  );
}

/** @param {number[]} path */
const drawEdge = ([x, y, ...curves]) =>
  curves.length > 0 && svg('path', { class: 'edge', d: `M${x} ${y}C${curves.join(' ')}`, 'marker-end': 'url(#arrow)' });

export class GraphDrawing {
  #scene = svg('g');
  #view = { x: 0, y: 0, scale: 1 };
  /** @type {Graph | null} */ #graph = null;
  /** @type {{x: number, y: number, moved: boolean} | null} */ #drag = null;
  #actions;
  #canvas;

  /** @param {Actions} actions */
  constructor(actions) {
    this.#actions = actions;
    const arrow = svg(
      'marker',
      { id: 'arrow', viewBox: '0 0 8 8', refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, orient: 'auto' },
      svg('path', { d: 'M0 0L8 4L0 8z' }),
    );
    const canvas = (this.#canvas = svg(
      'svg',
      { tabindex: 0, 'aria-label': 'Graph. Drag or use the arrow keys to move, and W and S to zoom.' },
      arrow,
      this.#scene,
    ));
    canvas.onpointerdown = ({ button: which, clientX, clientY }) => {
      if (which === 0) this.#drag = { x: clientX, y: clientY, moved: false };
    };
    canvas.onpointermove = (event) => this.#dragged(event);
    canvas.onpointerup = canvas.onpointercancel = () => (this.#drag = null);
    canvas.onkeydown = (event) => this.#keyPressed(event);
    canvas.onwheel = (event) => {
      event.preventDefault();
      const box = canvas.getBoundingClientRect();
      if (!event.ctrlKey && !event.metaKey) this.#move(-event.deltaX, -event.deltaY);
      else this.#zoom(2 ** clamp(-event.deltaY / 200, -0.5, 0.5), event.clientX - box.left, event.clientY - box.top);
    };
    const tools = h(
      'div',
      { class: 'actions' },
      symbolButton('−', 'Zoom out (S, or Ctrl and the wheel)', () => this.#zoom(1 / 1.3)),
      symbolButton('+', 'Zoom in (W, or Ctrl and the wheel)', () => this.#zoom(1.3)),
      button('Fit', () => this.#fit(0), { tip: 'Show it all (0)' }),
    );
    this.element = h('div', { class: 'picture' }, canvas, tools);
    onResize(this.element, () => this.#fit(LEAST_READABLE));
  }

  /** @param {Graph} graph */
  show(graph) {
    const draw = (/** @type {boolean} */ open) =>
      graph.nodes.filter((node) => node.is_open === open).map((node) => drawNode(node, graph, this.#actions));
    const hadFocus = this.#canvas.contains(document.activeElement);
    this.#graph = graph;
    fill(
      this.#scene,
      draw(true),
      graph.edges.map(({ path }) => drawEdge(path)),
      draw(false),
    );
    if (hadFocus) this.#canvas.focus();
    this.#fit(LEAST_READABLE);
  }

  /**
   * Fits the whole graph in view. If that needs a scale below `least`, shows as much as fits around the central node.
   * @param {number} least
   */
  #fit(least) {
    const nodes = this.#graph?.nodes;
    if (!nodes) return;
    const { clientWidth: width, clientHeight: height } = this.element;
    const spans = [
      {
        room: width,
        ends: nodes.flatMap((node) => [node.x - node.width / 2, node.x + node.width / 2]),
        middle: nodes[0].x,
      },
      {
        room: height,
        ends: nodes.flatMap((node) => [node.y - node.height / 2, node.y + node.height / 2]),
        middle: nodes[0].y,
      },
    ].map(({ ends, ...span }) => ({ ...span, low: Math.min(...ends), high: Math.max(...ends) }));
    const scale = clamp(
      Math.min(...spans.map(({ room, low, high }) => (room - 2 * MARGIN_PX) / (high - low))),
      least || 0.01,
      1.1,
    );
    const [x, y] = spans.map(({ room, low, high, middle }) => {
      const half = (room / 2 - MARGIN_PX) / scale;
      return room / 2 - scale * (high - low <= 2 * half ? (low + high) / 2 : clamp(middle, low + half, high - half));
    });
    this.#view = { x, y, scale };
    this.#move(0, 0);
  }

  /** @param {number} dx @param {number} dy */
  #move(dx, dy) {
    const { x, y, scale } = (this.#view = { ...this.#view, x: this.#view.x + dx, y: this.#view.y + dy });
    this.#scene.setAttribute('transform', `translate(${x} ${y}) scale(${scale})`);
  }

  /** @param {number} factor @param {number} x @param {number} y (x, y) stays fixed on screen. */
  #zoom(factor, x = this.element.clientWidth / 2, y = this.element.clientHeight / 2) {
    const old = this.#view;
    const scale = clamp(old.scale * factor, 0.01, 4);
    this.#view = { ...old, scale };
    this.#move((x - old.x) * (1 - scale / old.scale), (y - old.y) * (1 - scale / old.scale));
  }

  /**
   * Pans on a drag. The pointer is captured only after it has moved, so that clicks still reach the nodes.
   * @param {PointerEvent} event
   */
  #dragged({ clientX: x, clientY: y, pointerId, buttons }) {
    const drag = this.#drag;
    if (!drag || !buttons || (!drag.moved && Math.hypot(x - drag.x, y - drag.y) < DRAG_PX)) return;
    this.#canvas.setPointerCapture(pointerId);
    this.#move(x - drag.x, y - drag.y);
    this.#drag = { x, y, moved: true };
  }

  /** @param {KeyboardEvent} event */
  #keyPressed(event) {
    /** @type {Record<string, () => void>} */
    const keys = {
      w: () => this.#zoom(1.3),
      s: () => this.#zoom(1 / 1.3),
      a: () => this.#move(KEY_STEP_PX, 0),
      d: () => this.#move(-KEY_STEP_PX, 0),
      ArrowLeft: () => this.#move(KEY_STEP_PX, 0),
      ArrowRight: () => this.#move(-KEY_STEP_PX, 0),
      ArrowUp: () => this.#move(0, KEY_STEP_PX),
      ArrowDown: () => this.#move(0, -KEY_STEP_PX),
      f: () => this.#fit(1),
      0: () => this.#fit(0),
    };
    if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keys[event.key]();
  }
}
