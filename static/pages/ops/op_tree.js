// op_tree.js - searches the op profile's tree, and chooses which nodes start expanded. This module does not use the
// DOM.

/** @import { OpNode } from './types.js' */

const FIRST_ROWS = 32;

/**
 * Returns the nodes from `node` down to the first descendant that passes the test, or an empty list.
 * @param {OpNode} node @param {(node: OpNode) => boolean} passes @returns {OpNode[]}
 */
export function pathTo(node, passes) {
  if (passes(node)) return [node];
  for (const child of node.children ?? []) {
    const path = pathTo(child, passes);
    if (path.length > 0) return [node, ...path];
  }
  return [];
}

/**
 * Returns the nodes of one op. A tree by scope or by source has one under each scope or line that ran the op.
 * @param {OpNode} node @param {string | undefined} opId @returns {OpNode[]}
 */
export const nodesOfOp = (node, opId) =>
  node.type === 'op'
    ? node.op_id === opId
      ? [node]
      : []
    : timedChildren(node).flatMap((child) => nodesOfOp(child, opId));

/**
 * Returns the path to the node that the URL's `zoom` names: by its id, or by its position at each depth.
 * @param {OpNode} root @param {string | undefined} zoom
 */
export function zoomPath(root, zoom) {
  const named = zoom ? pathTo(root, ({ id }) => id === zoom) : [root];
  if (named.length > 0) return named;
  const path = [root];
  for (const position of zoom?.split('.') ?? []) {
    const child = timedChildren(path[path.length - 1])[Number(position)];
    if (child) path.push(child);
  }
  return path;
}

/** @param {OpNode} node */
export const timedChildren = (node) => (node.type === 'op' ? [] : (node.children ?? []));

/** @param {OpNode} node @returns {number} */
export const depthOf = (node) =>
  1 + timedChildren(node).reduce((deepest, child) => Math.max(deepest, depthOf(child)), 0);

/**
 * Chooses the nodes that start expanded: the costliest branch, and then other nodes by cost while the rows fit on about
 * one screen.
 * @param {OpNode} root
 */
export function initiallyExpanded(root) {
  /** @type {OpNode[]} */
  const opened = [];
  const closed = [...timedChildren(root)];
  let rows = closed.length;
  for (let node = closed.shift(); node; node = closed.shift()) {
    const children = timedChildren(node);
    // An op's fused instructions have no measurements.
    if (node.type === 'op') continue;
    if (opened.length > 0 && rows + children.length > FIRST_ROWS) continue;
    opened.push(node);
    rows += children.length;
    for (const child of children) closed.push(child);
    if (rows > FIRST_ROWS) break;
    closed.sort((a, b) => (b.self_ns ?? 0) - (a.self_ns ?? 0));
  }
  return opened;
}
