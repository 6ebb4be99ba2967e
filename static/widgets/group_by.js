// group_by.js - groups items by a key, like Map.groupBy, which older browsers lack.

/** @template T @param {T[]} items @param {(item: T) => string} keyOf */
export function groupBy(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return groups;
}
